package join

import (
	"math/bits"
	"sync/atomic"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/vec/hash"
)

// wordSet gives a small number to each distinct packed key.
type wordSet interface {
	// add adds the words of some rows. Goroutines may call it at once.
	add(words []uint64, rows []uint32)
	// seal follows the last add. It counts the words, and bounds their numbers.
	seal() (distinct, numbers int)
	// find stores those of rows whose words are in the set, and their numbers.
	// It returns how many there are. There is room for all.
	find(found, numbers []uint32, words []uint64, rows []uint32) int
	String() string
}

// A bit for every possible word is quicker than a hash table until most cache
// lines of them are empty, or clearing them takes longer than filling a table.
const bitsPerRow, freeBits = 128, 1 << 16

// suitsBits reports whether n words below size are best kept as bits.
func suitsBits(size uint64, n int) bool { return size <= min(freeBits+bitsPerRow*uint64(n), 1<<31) }

func newWordSet(op *flow.Op, p *packing, rows int) (wordSet, error) {
	if p.exact && suitsBits(p.size, rows) {
		groups, err := allocate[bitGroup](op, int(p.size+63)>>6)
		return &denseSet{groups: groups, size: int(p.size)}, err
	}
	slots, err := allocate[uint64](op, slotCount(rows))
	return &hashedSet{slots: slots, shift: 64 - bits.Len(uint(slotCount(rows)-1))}, err
}

// denseSet has a bit for each possible word, and numbers a word by its rank.
type denseSet struct {
	groups []bitGroup
	size   int
	full   bool // every word is there, and so is its own number
}

type bitGroup struct {
	bits   uint64
	before uint32 // the bits set in earlier groups
}

func (*denseSet) String() string { return "a direct array" }

// cachedGroups is how many groups stay in the cache. More are prefetched.
const cachedGroups = 1 << 18

// prefetch asks for the groups of the first few rows, and returns those rows.
func (s *denseSet) prefetch(words []uint64, rows []uint32) []uint32 {
	if len(s.groups) <= cachedGroups {
		return rows
	}
	var addresses [hash.PrefetchBatch]uintptr
	rows = rows[:min(len(rows), len(addresses))]
	for i, row := range rows {
		addresses[i] = asm.Address(&s.groups[words[row]>>6])
	}
	asm.Prefetch(addresses[:len(rows)])
	return rows
}

func (s *denseSet) add(words []uint64, rows []uint32) {
	for len(rows) > 0 {
		some := s.prefetch(words, rows)
		s.addAll(words, some)
		rows = rows[len(some):]
	}
}

func (s *denseSet) addAll(words []uint64, rows []uint32) {
	var group, pending uint64 // neighbouring rows often share a group
	flush := func() {
		if at := &s.groups[group].bits; pending&^atomic.LoadUint64(at) != 0 {
			atomic.OrUint64(at, pending)
		}
	}
	for _, row := range rows {
		word := words[row]
		if word>>6 != group {
			flush()
			group, pending = word>>6, 0
		}
		pending |= 1 << (word & 63)
	}
	flush()
}

func (s *denseSet) seal() (distinct, numbers int) {
	for i := range s.groups {
		s.groups[i].before = uint32(distinct)
		distinct += bits.OnesCount64(s.groups[i].bits)
	}
	s.full = distinct == s.size
	return distinct, distinct
}

func (s *denseSet) find(found, numbers []uint32, words []uint64, rows []uint32) (n int) {
	if s.full {
		for i, row := range rows {
			numbers[i] = uint32(words[row])
		}
		return copy(found, rows)
	}
	for groups := s.groups; len(rows) > 0; {
		some := s.prefetch(words, rows)
		rows = rows[len(some):]
		for _, row := range some {
			word := words[row]
			group := &groups[word>>6]
			upTo := group.bits << (^word & 63)
			found[n], numbers[n] = row, group.before+uint32(bits.OnesCount64(upTo))-1
			n += int(upTo >> 63)
		}
	}
	return n
}

// lineSlots is how many slots fill a cache line.
const lineSlots = 8

// hashedSet is an open-addressed table, and numbers a word by its slot. A search
// starts at the beginning of a cache line, and so seldom needs a second.
type hashedSet struct {
	slots    []uint64 // a word plus one, or zero
	shift    int
	distinct atomic.Int64
}

func (*hashedSet) String() string { return "a hash table" }

// homes holds where the search for each of a few words starts.
type homes struct {
	slots     [hash.PrefetchBatch]uint32
	addresses [hash.PrefetchBatch]uintptr
}

// prefetch finds the homes of the first few rows, and returns those rows.
func (s *hashedSet) prefetch(h *homes, words []uint64, rows []uint32) []uint32 {
	rows = rows[:min(len(rows), hash.PrefetchBatch)]
	for i, row := range rows {
		at := hash.Mix(0, words[row]) >> s.shift &^ (lineSlots - 1)
		h.slots[i], h.addresses[i] = uint32(at), asm.Address(&s.slots[at])
	}
	asm.Prefetch(h.addresses[:len(rows)])
	return rows
}

func (s *hashedSet) add(words []uint64, rows []uint32) {
	var h homes
	var added int64
	for mask := uint32(len(s.slots) - 1); len(rows) > 0; {
		some := s.prefetch(&h, words, rows)
		rows = rows[len(some):]
		for i, row := range some {
			for at, want := h.slots[i], words[row]+1; ; {
				if slot := atomic.LoadUint64(&s.slots[at]); slot == want {
					break
				} else if slot != 0 {
					at = (at + 1) & mask
				} else if atomic.CompareAndSwapUint64(&s.slots[at], 0, want) {
					added++
					break
				}
			}
		}
	}
	s.distinct.Add(added)
}

func (s *hashedSet) seal() (distinct, numbers int) { return int(s.distinct.Load()), len(s.slots) }

func (s *hashedSet) find(found, numbers []uint32, words []uint64, rows []uint32) (n int) {
	var h homes
	for slots, mask := s.slots, uint32(len(s.slots)-1); len(rows) > 0; {
		some := s.prefetch(&h, words, rows)
		rows = rows[len(some):]
		for i, row := range some {
			at, want := h.slots[i], words[row]+1
			place := placeIn((*[lineSlots]uint64)(slots[at:]), want)
			for slots[at+lineSlots-1] != 0 && place == lineSlots {
				at = (at + lineSlots) & mask
				place = placeIn((*[lineSlots]uint64)(slots[at:]), want)
			}
			found[n], numbers[n] = row, at+place
			n += 1 - int(place/lineSlots)
		}
	}
	return n
}

// placeIn returns where a line holds x, or lineSlots. It is free of branches, since
// none could be predicted.
func placeIn(line *[lineSlots]uint64, x uint64) uint32 {
	bit := func(i int) (b uint32) {
		if line[i] == x {
			b = 1
		}
		return b << i
	}
	return uint32(bits.TrailingZeros32(bit(0) | bit(1) | bit(2) | bit(3) | bit(4) | bit(5) | bit(6) | bit(7) | 1<<lineSlots))
}
