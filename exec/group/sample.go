package group

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// longRun is the length from which a run of rows is quicker to aggregate with
// a kernel than row by row.
const longRun = 32

// openSample returns the groups of rows that are sorted by time. Workers
// aggregate their morsels bucket by bucket, and the reader joins the buckets
// that cross from one morsel to the next. Nothing is held but those.
func openSample(op *flow.Op, node *plan.Aggregate, input *flow.Source) (*flow.Source, error) {
	grid, err := sampleGrid(op, node.Bucket, input)
	if err != nil {
		return nil, err
	}
	if methodOf(node) == sideBySide || slices.ContainsFunc(node.Measures, needsSet) {
		return sampleByHash(op, node, input, grid)
	}
	op.Note(func() string { return "runs of sorted time" })
	s := newSampling(op, node, input)
	s.grid, s.time = grid, s.input.Index(node.Bucket.Time)
	return s.source(node.Columns()), nil
}

// openSequential is GROUP BY as a SAMPLE BY that has one bucket.
func openSequential(op *flow.Op, node *plan.Aggregate, input *flow.Source) (*flow.Source, error) {
	op.Note(func() string { return "morsels merged in order" })
	columns := append([]*plan.Column{{Type: vec.Long}}, node.Columns()...)
	groups, err := op.Collect(eval.Project(op, newSampling(op, node, input).source(columns), plan.Pass(columns[1:])))
	if err != nil {
		return nil, err
	}
	if groups.Rows == 0 && len(node.Keys) == 0 {
		groups = flow.NewBatch(node.Columns())
		for i, m := range node.Measures {
			groups.Cols[i].AppendValue(m.Func.Empty)
		}
		groups.Rows = 1
	}
	return flow.Held(node.Columns(), groups), nil
}

func sampleGrid(op *flow.Op, bucket *plan.Bucket, input *flow.Source) (calendar.Grid, error) {
	if !bucket.FromFirst {
		return bucket.Grid, nil
	}
	rows := op.InOrder(new(flow.Worker), input, 0)
	defer rows.Close()
	first, err := rows.Next()
	if first == nil {
		return bucket.Grid, err
	}
	return bucket.Grid.From(first.Cols[input.Index(bucket.Time)].Ints[0]), nil
}

// sampleByHash treats the bucket as one more key, and sorts the groups.
func sampleByHash(op *flow.Op, node *plan.Aggregate, input *flow.Source, grid calendar.Grid) (*flow.Source, error) {
	t := node.Bucket.Column.Type
	floor := &fn.Scalar{Name: "bucket", Params: []vec.Type{t}, Result: t, Strict: true, Total: true, New: func() fn.Body {
		return func(out *vec.Vector, args []*vec.Vector, n int) error {
			out.Resize(t, n)
			grid.Floor(out.Ints, args[0].Ints)
			return nil
		}
	}}
	bucket := plan.Binding{Column: node.Bucket.Column, Expr: &plan.Call{Func: floor, Args: []plan.Expr{node.Bucket.Time}}}
	hashed := &plan.Aggregate{Keys: append([]plan.Binding{bucket}, node.Keys...), Measures: node.Measures}
	if methodOf(node) == sideBySide { // which keeps the order
		return openHolistic(op, hashed, input)
	}
	groups, err := Open(op, hashed, input, flow.Need{})
	if err != nil {
		return nil, err
	}
	var order []plan.SortKey
	for _, key := range hashed.Keys {
		order = append(order, plan.SortKey{Column: key.Column})
	}
	return sorting.Sort(op, groups, order)
}

// sampling is what the workers of one SAMPLE BY share.
type sampling struct {
	*measures
	op         *flow.Op
	grid       calendar.Grid
	time       int // its place in the input, or noTime
	keyColumns []*plan.Column
	stride     int
}

// noTime puts all rows in one bucket.
const noTime = -1

func newSampling(op *flow.Op, node *plan.Aggregate, input *flow.Source) *sampling {
	m := newMeasures(op, node, input)
	s := &sampling{measures: m, op: op, time: noTime, stride: max(m.state.Words(), 1)}
	for _, key := range node.Keys {
		s.keyColumns = append(s.keyColumns, key.Column)
	}
	return s
}

// source returns the groups: a bucket, the keys, then the measures.
func (s *sampling) source(columns []*plan.Column) *flow.Source {
	return flow.Serial(columns, func(w *flow.Worker) (flow.Stream, error) {
		return s.newStitcher(w, columns).next, nil
	})
}

// slice is the groups of consecutive rows, in bucket order. Its first and last
// buckets may have more rows in the slices beside it.
type slice struct {
	buckets []int64
	keys    *vec.Batch
	states  []uint64
}

func (s *sampling) copySlice(dst, src *slice) *slice {
	if dst == nil {
		dst = &slice{keys: flow.NewBatch(s.keyColumns)}
	}
	dst.buckets, dst.states = append(dst.buckets[:0], src.buckets...), append(dst.states[:0], src.states...)
	dst.keys.Reset()
	dst.keys.Append(src.keys, 0, src.keys.Rows)
	return dst
}

// slicer gathers groups in bucket order, a state for each key in each bucket.
type slicer struct {
	*sampling
	slice
	index *hash.Index
	texts *hash.Keeper
	size  memory.Gauge

	numbers []uint32 // of each group's key
	latest  []int64  // by key number, its last group, counted from the slicer's first
	taken   int64    // groups in earlier slices, plus one so that zero is none
	current int      // the last bucket's first group
	offsets []uint32
}

func (s *sampling) newSlicer() slicer {
	return slicer{
		sampling: s, slice: slice{keys: flow.NewBatch(s.keyColumns)}, taken: 1,
		index: hash.NewIndex(flow.Types(s.keyColumns)...),
		texts: s.op.Texts.NewKeeper(s.op.Memory), size: s.op.Memory.NewGauge(),
	}
}

// restart drops the groups so far.
func (s *slicer) restart() {
	s.taken += int64(len(s.buckets))
	s.buckets, s.numbers, s.states, s.current = s.buckets[:0], s.numbers[:0], s.states[:0], 0
}

// take returns the groups so far, valid until a restart.
func (s *slicer) take() *slice {
	s.keys.Gather(s.index.Keys, s.numbers)
	return &s.slice
}

// number returns the numbers of n keys.
func (s *slicer) number(keys []*vec.Vector, n int) []uint32 {
	numbers := s.index.Number(keys, n)
	s.latest = vec.Extended(s.latest, s.index.Len())
	return numbers
}

// find sets offsets to the states of keys in a bucket that is the last or later.
func (s *slicer) find(offsets, numbers []uint32, bucket int64) {
	if n := len(s.buckets); n > 0 && s.buckets[n-1] != bucket {
		s.current = n
	}
	for row := 0; ; {
		if row += s.findKnown(offsets[row:], numbers[row:]); row == len(numbers) {
			return
		}
		s.latest[numbers[row]] = s.taken + int64(len(s.buckets))
		s.buckets, s.numbers = append(s.buckets, bucket), append(s.numbers, numbers[row])
	}
}

// findKnown is find up to the first key that the last bucket lacks, which it returns.
func (s *slicer) findKnown(offsets, numbers []uint32) int {
	first, latest, taken, stride := s.taken+int64(s.current), s.latest, s.taken, int64(s.stride)
	offsets = offsets[:len(numbers)]
	for row, number := range numbers {
		if latest[number] < first {
			return row
		}
		offsets[row] = uint32((latest[number] - taken) * stride)
	}
	return len(numbers)
}

// groups returns the states at offsets, making room for those that are new.
func (s *slicer) groups(offsets []uint32) agg.Groups {
	s.states = vec.Extended(s.states, len(s.buckets)*s.stride)
	return agg.Groups{Words: s.states, Offsets: offsets, Texts: s.texts}
}

func (s *slicer) checkMemory() error {
	return cmp.Or(s.texts.Err(), s.state.Sketches.Err(), s.size.Set(s.index.Size()+8*(cap(s.states)+2*cap(s.buckets)+cap(s.latest))))
}

// sampler turns morsels of rows into slices.
type sampler struct {
	slicer
	rows       flow.Cursor
	done       bool
	start, end int64 // of the last bucket met
	keyVectors []*vec.Vector
	runs       []run
}

// run is the rows of a batch, up to end, that share a bucket.
type run struct {
	end    int
	bucket int64
}

func (s *sampling) newSampler(w *flow.Worker) flow.Producer[slice] {
	made := &sampler{slicer: s.newSlicer(), rows: s.input.NewCursor(w)}
	samplerShelf.Lend(s.op.Query, made.trade)
	return made
}

// samplerBuffers is the memory that a sampler passes on to a later statement's.
type samplerBuffers struct {
	runs             []run
	offsets, numbers []uint32
	buckets          []int64
	states           []uint64
}

var samplerShelf flow.Shelf[samplerBuffers]

func (s *sampler) trade(b *samplerBuffers) {
	flow.Swap(&s.runs, &b.runs)
	flow.Swap(&s.offsets, &b.offsets)
	if cap(s.states) <= vec.BatchRows { // more would count against the next statement's memory
		s.restart()
		flow.Swap(&s.numbers, &b.numbers)
		flow.Swap(&s.buckets, &b.buckets)
		flow.Swap(&s.states, &b.states)
	}
}

func (s *sampler) Seek(morsel int) error {
	s.done = false
	return s.rows.Seek(morsel)
}

func (s *sampler) Next() (*slice, error) {
	s.restart()
	for !s.done && s.current < vec.BatchRows {
		b, err := s.rows.Next()
		if s.done = b == nil; !s.done {
			s.add(b)
			err = cmp.Or(s.checkMemory(), s.op.Err())
		}
		if err != nil {
			return nil, err
		}
	}
	if len(s.buckets) == 0 {
		return nil, nil
	}
	return s.take(), nil
}

func (s *sampler) add(b *vec.Batch) {
	if s.time == noTime {
		s.runs = append(s.runs[:0], run{end: b.Rows})
	} else {
		s.findRuns(b.Cols[s.time].Ints)
	}
	s.keyVectors, s.offsets = flow.Pick(s.keyVectors, b, s.keyPlaces), vec.Sized(s.offsets, b.Rows)
	numbers, from := s.number(s.keyVectors, b.Rows), 0
	if len(s.keyVectors) == 0 && len(s.runs)*longRun <= b.Rows {
		for _, r := range s.runs {
			s.find(s.offsets, numbers[:1], r.bucket)
			group := s.groups(nil)
			group.Words = group.Words[s.offsets[0]:]
			s.state.UpdateRun(group, mainFeed, b, from, r.end)
			from = r.end
		}
		return
	}
	for _, r := range s.runs {
		s.find(s.offsets[from:], numbers[from:r.end], r.bucket)
		from = r.end
	}
	s.state.Update(s.groups(s.offsets), mainFeed, b)
}

// findRuns finds the bucket boundaries in sorted times, by galloping search.
func (s *sampler) findRuns(times []int64) {
	s.runs = s.runs[:0]
	for row := 0; row < len(times); {
		if t := times[row]; t < s.start || t >= s.end {
			s.start, s.end = s.grid.Bucket(t)
		}
		step := 1
		for row+step < len(times) && times[row+step] < s.end {
			row, step = row+step, 2*step
		}
		rest := times[row+1 : min(row+step, len(times))]
		row += 1 + sort.Search(len(rest), func(i int) bool { return rest[i] >= s.end })
		s.runs = append(s.runs, run{row, s.start})
	}
}
