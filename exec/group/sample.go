package group

import (
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// openSample returns the groups of rows that are sorted by time. Workers
// aggregate their morsels bucket by bucket, and the reader joins the buckets
// that cross from one morsel to the next. Nothing is held but those.
func openSample(op *flow.Op, node *plan.Aggregate, input *flow.Source, need flow.Need) (*flow.Source, error) {
	grid, err := sampleGrid(op, node.Bucket, input)
	if err != nil {
		return nil, err
	}
	if methodOf(node) == sideBySide {
		if groups, err := sampleByPeriod(op, node, input, grid); groups != nil || err != nil {
			return groups, err
		}
	}
	if methodOf(node) == sideBySide || slices.ContainsFunc(node.Measures, needsSet) {
		return sampleByHash(op, node, input, grid, need)
	}
	if need.Groups == 0 {
		if input, err = unify(op, input, groupedBy(node)); err != nil {
			return nil, err
		}
	}
	op.Note(func() string { return "runs of sorted time" })
	s := newSampling(op, node, newMeasures(op, node, input))
	s.grid, s.time = grid, s.input.Index(node.Bucket.Time)
	if need.Groups > 0 && need.CutoffColumn == node.Bucket.Column && need.Cutoff.Desc && !plan.ReadOnce(node.Input) {
		return s.lastGroups(node.Columns(), need.Groups)
	}
	return s.source(node.Columns(), 0), nil
}

// lastGroups returns the groups of the last buckets, at least n if there are so
// many. It reads the last morsel, and then ever more of them.
func (s *sampling) lastGroups(columns []*plan.Column, n int) (*flow.Source, error) {
	s.op.Note(func() string { return "only the last buckets" })
	for morsels := 1; ; morsels *= 4 {
		first := max(s.input.Morsels-morsels, 0)
		if first < morsels { // so that little is read twice
			return s.source(columns, 0), nil
		}
		groups, err := s.op.Collect(s.source(columns, first))
		if err != nil {
			return nil, err
		}
		// The first bucket may lack rows, and is not among the last n groups.
		if buckets := groups.Cols[0].Ints; len(buckets) > n && buckets[len(buckets)-n] > buckets[0] {
			return flow.Held(columns, groups), nil
		}
	}
}

// openSequential is GROUP BY as a SAMPLE BY that has one bucket.
func openSequential(op *flow.Op, node *plan.Aggregate, input *flow.Source) (*flow.Source, error) {
	op.Note(func() string { return "morsels merged in order" })
	columns := append([]*plan.Column{{Type: vec.Long}}, node.Columns()...)
	groups, err := op.Collect(eval.Project(op, newSampling(op, node, newMeasures(op, node, input)).source(columns, 0), plan.Pass(columns[1:])))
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
func sampleByHash(op *flow.Op, node *plan.Aggregate, input *flow.Source, grid calendar.Grid, need flow.Need) (*flow.Source, error) {
	bucket := plan.Binding{Column: node.Bucket.Column, Expr: plan.BucketOf(node.Bucket.Time, grid)}
	hashed := &plan.Aggregate{Keys: append([]plan.Binding{bucket}, node.Keys...), Measures: node.Measures}
	if methodOf(node) == sideBySide { // which keeps the order
		return openHolistic(op, hashed, input, rereadable(node, need))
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

func newSampling(op *flow.Op, node *plan.Aggregate, m *measures) *sampling {
	s := &sampling{measures: m, op: op, time: noTime, stride: max(m.state.Words(), 1)}
	for _, key := range node.Keys {
		s.keyColumns = append(s.keyColumns, key.Column)
	}
	return s
}

// source returns the groups of the morsels from one on: a bucket, the keys, then
// the measures.
func (s *sampling) source(columns []*plan.Column, first int) *flow.Source {
	return flow.Serial(columns, func(w *flow.Worker) (flow.Stream, error) {
		return s.newStitcher(w, columns, s.cut(first)).next, nil
	})
}

// stints divides morsels among workers.
type stints struct{ first, end, each int }

// cut makes stints long enough that joining their groups costs little beside their
// rows, yet so many that all workers end together.
func (s *sampling) cut(first int) stints {
	const longest, perThread = 8, 4
	each := (s.input.Morsels - first) / (perThread * s.op.Threads())
	if s.input.Morsels == flow.Uncounted {
		each = 1
	}
	return stints{first, s.input.Morsels, min(max(each, 1), longest)}
}

func (s stints) count() int { return (s.end - s.first + s.each - 1) / s.each }

// start returns the first morsel of a stint, or the end of the last.
func (s stints) start(i int) int { return min(s.first+i*s.each, s.end) }
