package eval

import (
	"slices"
	"sync/atomic"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

type entriesKey struct {
	expr plan.Expr
	dict vec.Dictionary
}

// entryResults holds an expression's value for each entry of a dictionary.
// The workers that want it compute it together, a batch of entries each.
type entryResults struct {
	entriesKey
	users int // under the scope's lock

	memory *allowance
	held   atomic.Int64 // bytes

	claimed, pending atomic.Int64 // batches
	done             chan struct{}
	// failed says that memory is short, or that some entry raised an error. No row
	// may have that entry, so the error is dropped. Rows are then computed by
	// themselves.
	failed atomic.Bool

	values vec.Vector    // by code; for BOOLEAN, only its Valid
	truth  vec.Mask      // by code, for BOOLEAN
	texts  []*vec.Vector // for text, each batch's values until the last is done
}

// acquire returns the shared results of e over dict, perhaps not yet computed.
func (s *Scope) acquire(e plan.Expr, dict vec.Dictionary) *entryResults {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := entriesKey{e, dict}
	r := s.results[key]
	if r == nil {
		if s.results == nil {
			s.results = map[entriesKey]*entryResults{}
		}
		r = newEntryResults(key, &s.memory)
		s.results[key] = r
	}
	r.users++
	return r
}

// release forgets results once no worker is in their segment.
func (s *Scope) release(r *entryResults) {
	if r == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.users--; r.users == 0 {
		delete(s.results, r.entriesKey)
		r.keepOnly(0)
	}
}

func newEntryResults(key entriesKey, allowed *allowance) *entryResults {
	r := &entryResults{entriesKey: key, memory: allowed, done: make(chan struct{})}
	n, t := key.dict.Len(), key.expr.ResultType()
	if !r.reserve(n * bitsPerEntry(t) / 8) {
		r.failed.Store(true)
		r.claimed.Store(int64(r.batches()))
		close(r.done)
		return r
	}
	r.pending.Store(int64(r.batches()))
	switch {
	case t == vec.Bool:
		r.values.Type, r.truth = t, r.truth.Cleared(n)
	case t.InBytes():
		r.values = vec.Vector{Type: t, Codes: make([]uint32, n)}
		r.texts = make([]*vec.Vector, r.batches())
	default:
		r.values.Resize(t, n)
	}
	r.values.Valid = r.values.Valid.Filled(n)
	return r
}

// bitsPerEntry is the size of a result and its validity, without any text.
func bitsPerEntry(t vec.Type) int {
	switch {
	case t == vec.Bool:
		return 1 + 1
	case t.InBytes():
		return 32 + 1
	}
	return 64 + 1
}

func (r *entryResults) reserve(bytes int) bool {
	granted := r.memory.take(bytes)
	if granted {
		r.held.Add(int64(bytes))
	}
	return granted
}

// keepOnly gives back the memory that was reserved beyond these bytes.
func (r *entryResults) keepOnly(bytes int) {
	r.memory.giveBack(int(r.held.Swap(int64(bytes))) - bytes)
}

func (r *entryResults) batches() int { return vec.BatchCount(r.dict.Len()) }

// compute returns when every entry is computed, or one has failed. The entries
// are of type t, which their dictionary does not know.
func (r *entryResults) compute(op *flow.Op, t vec.Type, eval func(*vec.Vector) (*vec.Vector, error)) {
	var entries vec.Vector
	for {
		batch := int(r.claimed.Add(1) - 1)
		if batch >= r.batches() {
			break
		}
		if r.failed.Load() || op.Err() != nil || guard.Run(func() error { return r.computeBatch(batch, t, &entries, eval) }) != nil {
			r.failed.Store(true)
		}
		if r.pending.Add(-1) == 0 {
			r.finish()
		}
	}
	<-r.done
}

func (r *entryResults) computeBatch(batch int, t vec.Type, entries *vec.Vector, eval func(*vec.Vector) (*vec.Vector, error)) error {
	lo := batch * vec.BatchRows
	if err := r.dict.Slice(entries, lo, min(lo+vec.BatchRows, r.dict.Len())); err != nil {
		return err
	}
	entries.Type = t
	v, err := eval(entries)
	if err != nil {
		return err
	}
	copy(r.values.Valid[lo/64:], v.Valid)
	switch t := r.values.Type; {
	case t == vec.Bool:
		equalTo(r.truth[lo/64:], v, 1)
	case t.InBytes():
		return r.keepTexts(batch, v)
	case t.IsFloat():
		copy(r.values.Floats[lo:], v.Floats)
	default:
		copy(r.values.Ints[lo:], v.Ints)
	}
	return nil
}

// keepTexts keeps a batch's results, without most of their repeats.
func (r *entryResults) keepTexts(batch int, v *vec.Vector) error {
	const headerBytes = 16
	flat := v.Flat(new(vec.Vector))
	texts, codes := &vec.Vector{Type: v.Type, Texts: flat.Texts, Heap: flat.Heap}, r.values.Codes[batch*vec.BatchRows:][:v.Len()]
	if !numberFew(codes, texts) {
		numberRuns(codes, texts)
	}
	rows, size := make([]uint32, 0, slices.Max(codes)+1), 0
	for row, code := range codes {
		if int(code) == len(rows) {
			rows, size = append(rows, uint32(row)), size+headerBytes+int(texts.Texts[row].Len)
		}
	}
	if !r.reserve(2 * size) { // joinTexts copies them once more
		return memory.ErrLimit
	}
	r.texts[batch] = vec.New(v.Type)
	r.texts[batch].AppendRows(texts, rows)
	return nil
}

// numberFew numbers texts in the order in which they first come, if a sample shows that they are few.
func numberFew(numbers []uint32, texts *vec.Vector) bool {
	const sampled = 128
	var distinct column.Distinct
	distinct.Reset()
	if distinct.Number(numbers, &vec.Vector{Texts: texts.Texts[:min(sampled, len(numbers))], Heap: texts.Heap}); distinct.Len() > sampled/2 {
		return false
	}
	distinct.Number(numbers, texts)
	return true
}

// numberRuns gives equal neighbours one number. In a sorted dictionary, entries that
// share a result, such as the addresses of one host, mostly are neighbours.
func numberRuns(numbers []uint32, texts *vec.Vector) {
	numbers[0] = 0
	for row := 1; row < len(numbers); row++ {
		h, previous := &texts.Texts[row], &texts.Texts[row-1]
		if numbers[row] = numbers[row-1]; h.Len != previous.Len || h.Compare(texts.Heap, previous, texts.Heap) != 0 {
			numbers[row]++
		}
	}
}

func (r *entryResults) finish() {
	defer close(r.done)
	if r.failed.Load() {
		r.values, r.truth, r.texts = vec.Vector{}, nil, nil
		r.keepOnly(0)
		return
	}
	if asm.Count(r.values.Valid) == r.dict.Len() {
		r.values.Valid = nil
	}
	if r.texts != nil {
		r.joinTexts()
	}
}

// joinTexts makes one dictionary of every batch's results.
func (r *entryResults) joinTexts() {
	rows, heap := 0, 0
	for _, texts := range r.texts {
		rows, heap = rows+len(texts.Texts), heap+len(texts.Heap)
	}
	all := &vec.Vector{Type: r.values.Type, Texts: make([]vec.Header, 0, rows), Heap: make([]byte, 0, heap)}
	for batch, texts := range r.texts {
		codes := r.values.Codes[batch*vec.BatchRows:]
		for i := range codes[:min(len(codes), vec.BatchRows)] {
			codes[i] += uint32(len(all.Texts))
		}
		all.Append(texts, 0, texts.Len())
	}
	r.values.Dict, r.texts = vec.NewDictionary(all, false), nil
	r.keepOnly(min(r.values.Size()+all.Size(), int(r.held.Load())))
}

// gather makes out the results for codes.
func (r *entryResults) gather(out *vec.Vector, codes []uint32) {
	if r.truth == nil {
		out.Gather(&r.values, codes)
		return
	}
	out.Resize(vec.Bool, len(codes))
	out.Valid = vec.Sized(out.Valid, vec.MaskWords(len(codes)))
	asm.Lookup(out.Valid, codes, r.truth)
	asm.Expand(out.Ints, out.Valid)
	if r.values.Valid == nil {
		out.Valid = out.Valid[:0]
	} else {
		asm.Lookup(out.Valid, codes, r.values.Valid)
	}
}
