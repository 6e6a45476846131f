package series

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// Latest consumes input from its end, and returns the last row of each key.
// It skips the morsels that can hold only keys it already has.
func Latest(op *flow.Op, node *plan.Latest, input *flow.Source) (*flow.Source, error) {
	input, err := eval.Unify(op, input, node.Keys...)
	if err != nil {
		return nil, err
	}
	keys, most := input.Places(node.Keys), mostKeys(input, node.Keys)
	l := &latest{
		op: op, node: node, input: input, keys: keys, chunks: make([]*chunk, op.Threads()),
		numbering: hash.NewNumbering(len(keys)), size: op.Memory.NewGauge(),
	}
	l.skipFoundCodes()
	// Rounds start small, as the last morsel is often enough.
	for end, round := input.Morsels, 1; end > 0 && float64(l.rows) < most; {
		first, err := l.settledFrom(end - 1)
		if err == nil && first == end {
			first, round = max(end-round, 0), min(2*round, 8*op.Threads())
			before := l.rows
			err = l.read(first, end)
			l.lastGain = l.rows - before
		}
		if err != nil {
			return nil, err
		}
		end = first
	}
	slices.Reverse(l.batches)
	return flow.Held(input.Columns, l.batches...), nil
}

// mostKeys returns how many keys there can be, or infinity.
func mostKeys(input *flow.Source, keys []*plan.Column) float64 {
	most := 1.0
	for _, c := range keys {
		dict := input.SoleDictionary(c)
		if dict == nil {
			return math.Inf(1)
		}
		most *= float64(dict.Len() + branchless.OneIf(!input.Facts(c).NotNull))
	}
	return most
}

type latest struct {
	op     *flow.Op
	node   *plan.Latest
	input  *flow.Source
	keys   []int
	chunks []*chunk // by worker

	numbering  *hash.Numbering
	found      []bool       // by key number
	foundCodes vec.Mask     // the same by code, if the key has many in one dictionary
	batches    []*vec.Batch // latest first, and each in time order
	rows       int
	lastGain   int // of those, by the last round
	bytes      int // of batches
	size       memory.Gauge
	flat       vec.Vector
}

// skipFoundCodes drops the rows of keys that earlier rounds have found, by a mask that
// stays in cache where the workers' numberings would not.
func (l *latest) skipFoundCodes() {
	if len(l.keys) != 1 {
		return
	}
	dict := l.input.SoleDictionary(l.node.Keys[0])
	if dict == nil || dict.Len() <= vec.BatchRows {
		return
	}
	l.foundCodes = l.foundCodes.Cleared(dict.Len())
	l.input = eval.Keep(l.input, l.keys, func(*flow.Worker) eval.Test {
		return func(dst vec.Mask, b *vec.Batch) (vec.Mask, error) {
			key := b.Cols[l.keys[0]]
			dst = vec.Sized(dst, vec.MaskWords(b.Rows))
			asm.Lookup(dst, key.Codes, l.foundCodes)
			asm.And(dst, key.Valid)
			asm.Not(dst, b.Rows)
			return dst, nil
		}
	})
}

// settledFrom returns the first of the morsels up to last that hold no key
// still to be found: last+1 if there are none.
func (l *latest) settledFrom(last int) (int, error) {
	if len(l.keys) != 1 || l.input.Candidates == nil || l.lastGain >= vec.BatchRows { // and so more are likely missing
		return last + 1, nil
	}
	lists, first, err := l.input.Candidates(l.node.Keys[0], last)
	if lists == nil || slices.ContainsFunc(lists, func(values *vec.Vector) bool { return !l.foundAll(values) }) {
		return last + 1, err
	}
	return first, nil
}

func (l *latest) foundAll(values *vec.Vector) bool {
	if values.Len() > l.rows {
		return false
	}
	if _, common := values.Dict.(*vec.Union); !common { // which is not worth a table of its codes
		values = values.Flat(&l.flat)
	}
	all, some := &vec.Batch{Cols: []*vec.Vector{values}}, vec.NewBatch(values.Type)
	for lo := 0; lo < values.Len(); lo += vec.BatchRows {
		some.Slice(all, lo, min(lo+vec.BatchRows, values.Len()))
		for _, number := range l.number(some.Cols, some.Rows) {
			if !l.found[number] {
				return false
			}
		}
	}
	return true
}

func (l *latest) number(keys []*vec.Vector, n int) []uint32 {
	numbers := l.numbering.Number(keys, n)
	l.found = vec.Extended(l.found, l.numbering.Len())
	return numbers
}

// read adds the keys that are new in morsels first to end-1. Each worker goes
// backwards, so it need hand over a key only once.
func (l *latest) read(first, end int) error {
	digests := make([]*digest, end-first)
	var held atomic.Int64
	defer func() { l.op.Memory.Release(int(held.Load())) }()
	err := l.op.Parallel(sched.Backwards(len(digests)), func(w *flow.Worker) func(int) error {
		if l.chunks[w.ID] == nil {
			l.chunks[w.ID] = newChunk(l.op, w, l.input, l.input.Places(l.input.Columns), l.keys)
		}
		return func(i int) (err error) {
			if digests[i], err = l.chunks[w.ID].skimNew(first + i); err != nil {
				return err
			}
			if err := l.op.Memory.Reserve(digests[i].size()); err != nil {
				return err
			}
			held.Add(int64(digests[i].size()))
			return nil
		}
	})
	if err != nil {
		return err
	}
	for _, d := range slices.Backward(digests) {
		keys := d.keys.Like()
		for lo := 0; lo < d.keys.Rows; lo += vec.BatchRows {
			keys.Slice(d.keys, lo, min(lo+vec.BatchRows, d.keys.Rows))
			l.keepNew(d.rows, lo, l.number(keys.Cols, keys.Rows))
			if err := cmp.Or(l.size.Set(l.bytes+l.numbering.Size()+cap(l.found)), l.op.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepNew keeps those of a digest's rows, from lo on, whose keys had not been found.
func (l *latest) keepNew(rows *vec.Batch, lo int, numbers []uint32) {
	var fresh []uint32
	for i, number := range slices.Backward(numbers) {
		if !l.found[number] {
			l.found[number], fresh = true, append(fresh, uint32(lo+i))
		}
	}
	if len(fresh) > 0 {
		kept := rows.Like()
		kept.AppendRows(rows, fresh)
		for row := 0; l.foundCodes != nil && row < kept.Rows; row++ {
			if key := kept.Cols[l.keys[0]]; !key.IsNull(row) {
				l.foundCodes.Set(int(key.Codes[row]))
			}
		}
		l.batches, l.rows, l.bytes = append(l.batches, kept), l.rows+kept.Rows, l.bytes+kept.Size()
	}
}
