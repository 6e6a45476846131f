package group

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// source returns the groups of a sealed grouping, a shard to a morsel.
func (g *grouping) source(m *measures, columns []*plan.Column, need flow.Need) *flow.Source {
	if g.layout.words() == 0 {
		return flow.Serial(columns, func(*flow.Worker) (flow.Stream, error) { return g.total(m, columns) })
	}
	return flow.Generate(columns, g.shardCount(), func(*flow.Worker) func(int) (flow.Stream, error) {
		o := &output{merger: g.newMerger(), measures: m, out: flow.NewBatch(columns)}
		if o.ranked = slices.Index(columns, need.CutoffColumn); o.ranked >= 0 {
			o.cutoff = need.Cutoff
		}
		return func(shard int) (flow.Stream, error) { return o.nextBatch, o.seek(shard) }
	})
}

// total returns the one row of a grouping without keys.
func (g *grouping) total(m *measures, columns []*plan.Column) (flow.Stream, error) {
	all := agg.Groups{Words: make([]uint64, g.state.Words()), Offsets: []uint32{0}, Texts: g.op.Texts.NewKeeper(g.op.Memory)}
	for _, p := range g.partials {
		g.state.Merge(all, p.onlyGroup().Words, 0)
	}
	out := flow.NewBatch(columns)
	out.Rows = 1
	return new(flow.Window).Stream(out, all.Offsets), cmp.Or(g.state.Sketches.Err(), m.finish(out.Cols, all))
}

// output turns merged records into batches.
type output struct {
	*merger
	measures *measures
	out      *vec.Batch

	cutoff *flow.Cutoff
	ranked int // the column that the cutoff is of
	mask   vec.Mask
	kept   []uint32
}

// seek merges a shard.
func (o *output) seek(shard int) error {
	word, byCount := o.measures.counts[o.ranked-len(o.layout.fields)]
	if byCount && o.cutoff.Desc && o.cutoff.Value() != nil {
		return o.mergeFrequent(shard, word, uint64(o.cutoff.Value().Int)+uint64(oneIf(o.cutoff.OnlyKey)))
	}
	return o.merge(shard)
}

func (o *output) nextBatch() (*vec.Batch, error) {
	for offsets := o.next(); len(offsets) > 0; offsets = o.next() {
		if o.cutoff != nil && o.cutoff.Value() != nil {
			if err := o.decode(o.ranked, offsets); err != nil {
				return nil, err
			}
			// Groups have no order, so a tie loses unless another key may break it.
			o.mask = o.cutoff.Keep(o.mask, o.out.Cols[o.ranked], !o.cutoff.OnlyKey)
			o.kept = eval.KeepRows(o.kept, offsets, o.mask)
			if offsets = o.kept; len(offsets) == 0 {
				continue
			}
		}
		for i := range o.out.Cols {
			if err := o.decode(i, offsets); err != nil {
				return nil, err
			}
		}
		o.out.Rows = len(offsets)
		return o.out, nil
	}
	return nil, nil
}

// decode fills one column of the output.
func (o *output) decode(column int, offsets []uint32) error {
	fields := o.layout.fields
	if column >= len(fields) {
		return o.measures.finishOne(column-len(fields), o.out.Cols[column], o.groups(offsets))
	}
	fields[column].decode(o.out.Cols[column], o.keys(), offsets, &o.op.Texts)
	return nil
}
