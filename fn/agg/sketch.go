package agg

import (
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/internal/memory"
)

// A sketch turns each value into a code of 32 bits that is never zero, and holds
// the set of those codes or the count of each. Sketches merge by union or by
// addition, so neither they nor their results depend on the order of the rows,
// and the codes, sorted, are all that there is to store.
//
// The first few codes lie in the state itself. More go to a hash table on the
// Go heap, which the state refers to by number.
type sketchState struct {
	table uint64 // zero for none
	few   [4]uint32
}

// codeTable is a hash table of codes, at most half full.
type codeTable struct {
	codes  []uint32
	counts []uint64 // nil for a set
	used   int
	// registers replaces the codes of a large HyperLogLog.
	registers []uint8
	foreign   *foreignState
}

const (
	firstSlots = 16
	// Tables are allotted in pages, which never move.
	pageTables = 256
	tableBytes = 88
)

func (t *codeTable) size() int {
	if t.foreign != nil {
		return t.foreign.bytes
	}
	return 4*len(t.codes) + 8*len(t.counts) + len(t.registers)
}

// home returns where the search for a code starts. Those of a histogram are mostly
// consecutive, and then seldom collide.
func (t *codeTable) home(code uint32) int {
	return int(uint64(code*0x9e3779b9) * uint64(len(t.codes)) >> 32)
}

// slot returns where a code is, or else the empty place where it belongs.
func (t *codeTable) slot(code uint32) int {
	mask, i := len(t.codes)-1, t.home(code)
	for t.codes[i] != code && t.codes[i] != 0 {
		i = (i + 1) & mask
	}
	return i
}

// Sketches holds the tables of sketch states. It is safe for concurrent use,
// though each table has one writer.
type Sketches struct {
	account *memory.Account
	size    atomic.Int64
	err     atomic.Pointer[error]
	pages   atomic.Pointer[[]*[pageTables]codeTable]

	mu   sync.Mutex
	free []uint64
	last uint64 // the highest number so far
}

// NewSketches returns a store whose tables count against account.
func NewSketches(account *memory.Account) *Sketches {
	s := &Sketches{account: account}
	s.pages.Store(new([]*[pageTables]codeTable))
	return s
}

// Err reports whether the tables so far have passed the memory limit, or a
// [Foreign] has failed.
func (s *Sketches) Err() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Size returns the bytes that the tables hold.
func (s *Sketches) Size() int { return int(s.size.Load()) }

// count records that the tables have grown, or shrunk.
func (s *Sketches) count(bytes int) {
	s.size.Add(int64(bytes))
	switch {
	case s.Err() != nil: // not all was reserved, so nothing can be released
	case bytes < 0:
		s.account.Release(-bytes)
	default:
		if err := s.account.Reserve(bytes); err != nil {
			s.err.Store(new(err))
		}
	}
}

func (s *Sketches) table(number uint64) *codeTable {
	return &(*s.pages.Load())[number/pageTables][number%pageTables]
}

// allot returns the number of a table without slots.
func (s *Sketches) allot() (number uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.free); n > 0 {
		number, s.free = s.free[n-1], s.free[:n-1]
		return number
	}
	s.last++
	if pages := *s.pages.Load(); s.last/pageTables == uint64(len(pages)) {
		s.count(pageTables * tableBytes)
		s.pages.Store(new(append(pages, new([pageTables]codeTable))))
	}
	return s.last
}

// replace makes t another table.
func (s *Sketches) replace(t *codeTable, with codeTable) {
	s.count(with.size() - t.size())
	*t = with
}

// release empties a state.
func (s *Sketches) release(state *sketchState) {
	if state.table != 0 {
		s.replace(s.table(state.table), codeTable{})
		s.mu.Lock()
		s.free = append(s.free, state.table)
		s.mu.Unlock()
	}
	*state = sketchState{}
}

// sketcher is what the accumulators of all sketches share.
type sketcher struct {
	store *Sketches
	// registerBits is a HyperLogLog's precision. Without it, codes are counted.
	registerBits int
}

func (sketcher) words() int { return wordsOf[sketchState]() }

// onlyTable returns the table of the group that all the rows go to, if there is such.
func (k sketcher) onlyTable(to Groups) *codeTable {
	if !isRun(to) || stateAt[sketchState](to.Words, 0).table == 0 {
		return nil
	}
	return k.tableOf(stateAt[sketchState](to.Words, 0))
}

func (k sketcher) insert(state *sketchState, code uint32) {
	if state.table != 0 {
		k.put(k.store.table(state.table), code, 1)
		return
	}
	for i, known := range &state.few {
		if known == 0 || known == code && k.registerBits > 0 {
			state.few[i] = code
			return
		}
	}
	k.put(k.tableOf(state), code, 1)
}

// tableOf returns a state's table, which it makes if need be.
func (k sketcher) tableOf(state *sketchState) *codeTable {
	if state.table != 0 {
		return k.store.table(state.table)
	}
	few := state.few
	*state = sketchState{table: k.store.allot()}
	t := k.store.table(state.table)
	k.resize(t, firstSlots)
	k.putAll(t, &codeTable{codes: few[:]})
	return t
}

func (k sketcher) put(t *codeTable, code uint32, count uint64) {
	if t.registers != nil {
		raise(t.registers, k.registerBits, code)
		return
	}
	i := t.slot(code)
	if t.counts != nil {
		t.counts[i] += count
	}
	if t.codes[i] == 0 {
		t.codes[i] = code
		if t.used++; 2*t.used > len(t.codes) {
			k.resize(t, 2*len(t.codes))
		}
	}
}

// putAll adds the codes of from, each once if it has no counts.
func (k sketcher) putAll(t, from *codeTable) {
	for i, code := range from.codes {
		switch {
		case code == 0:
		case from.counts == nil:
			k.put(t, code, 1)
		default:
			k.put(t, code, from.counts[i])
		}
	}
}

// resize gives t so many slots, or registers once those are the smaller.
func (k sketcher) resize(t *codeTable, slots int) {
	var larger codeTable
	switch {
	case k.registerBits == 0:
		larger = codeTable{codes: make([]uint32, slots), counts: make([]uint64, slots)}
	case slots <= max(1<<k.registerBits/4, firstSlots):
		larger = codeTable{codes: make([]uint32, slots)}
	default:
		larger = codeTable{registers: make([]uint8, 1<<k.registerBits)}
	}
	k.putAll(&larger, t)
	k.store.replace(t, larger)
}

func (k sketcher) merge(to Groups, from []uint64, step int) {
	for i, at := range to.Offsets {
		state, other := stateAt[sketchState](to.Words, at), stateAt[sketchState](from[i*step:], 0)
		if other.table != 0 {
			k.mergeTables(k.tableOf(state), k.store.table(other.table))
		}
		for _, code := range &other.few {
			if code != 0 {
				k.insert(state, code)
			}
		}
	}
}

func (k sketcher) mergeTables(t, from *codeTable) {
	// A smaller table would take the codes in long clusters.
	if slots := len(from.codes) + len(from.registers)*firstSlots; t.registers == nil && len(t.codes) < slots {
		k.resize(t, slots)
	}
	k.putAll(t, from)
	for i, rank := range from.registers {
		t.registers[i] = max(t.registers[i], rank)
	}
}

// view returns a state's codes as a table that is only to be read.
func (k sketcher) view(state *sketchState) codeTable {
	if state.table != 0 {
		return *k.store.table(state.table)
	}
	few := codeTable{codes: state.few[:]}
	for few.used < len(few.codes) && few.codes[few.used] != 0 {
		few.used++
	}
	return few
}
