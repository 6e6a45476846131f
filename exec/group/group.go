// Package group is GROUP BY and SAMPLE BY. It is not public API.
//
// A group is a record of plain words: its packed key, then its aggregate state.
// GROUP BY has two phases. First each worker adds its rows to a table that fits
// its cache, and evicts that table's records, whenever it fills, into 256
// append-only shards chosen by hash. Then each shard is a morsel: one worker
// merges every worker's part of it, in cache, and yields its groups. Keys of a
// small range index an array instead of the table, and groups without state need
// only a cache of recent keys.
//
// A DISTINCT aggregate first groups by the keys and its argument. The records
// of that set, once merged, are the rows that the aggregate sees.
//
// Under a LIMIT, most rows can often be dropped before they are grouped: those
// whose keys come too late in the order, or are too rare to have a top count or sum.
//
// SAMPLE BY, and functions of consecutive samples such as rate, read sorted
// input: workers aggregate their morsels, and the reader merges those in order.
// Holistic functions such as median have the rows put side by side by group.
package group

import (
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// method is how a node's measures must meet their rows.
type method uint8

const (
	anyhow     method = iota // states take rows, and merge, in any order
	inSequence               // they do so in the order of the input
	sideBySide               // all of a group's rows are needed at once
)

func methodOf(node *plan.Aggregate) method {
	found := anyhow
	for _, m := range node.Measures {
		switch f := m.Func; {
		case !f.Holistic || f.Sketched:
		case f.Sequential && sortedBy(node, m.Args[f.Order[0].Arg]) && !slices.ContainsFunc(node.Measures, needsSet):
			found = inSequence
		default:
			return sideBySide
		}
	}
	return found
}

func sortedBy(node *plan.Aggregate, time plan.Expr) bool {
	c, ok := time.(*plan.Column)
	return ok && (node.Bucket != nil && node.Bucket.Time == c || plan.Sorted(node.Input, plan.SortKey{Column: c}))
}

// Open consumes input and returns its groups.
func Open(op *flow.Op, node *plan.Aggregate, input *flow.Source, need flow.Need) (*flow.Source, error) {
	if node.Bucket != nil {
		return openSample(op, node, input, need)
	}
	if node.Exact {
		return openExact(op, node, input)
	}
	switch methodOf(node) {
	case inSequence:
		return openSequential(op, node, input)
	case sideBySide:
		return openHolistic(op, node, input, rereadable(node, need))
	}
	if groups, err := openFrequent(op, node, input, need); groups != nil || err != nil {
		return groups, err
	}
	input, err := unify(op, input, groupedBy(node))
	if err != nil {
		return nil, err
	}
	groups, err := hashAll(op, node, input)
	if err != nil {
		return nil, err
	}
	return groups(need), nil
}

// groupedBy returns a node's keys, and the arguments of its sets.
func groupedBy(node *plan.Aggregate) (exprs []plan.Expr) {
	for _, key := range node.Keys {
		exprs = append(exprs, key.Expr)
	}
	for _, m := range node.Measures {
		if needsSet(m) {
			exprs = append(exprs, m.Args...)
		}
	}
	return exprs
}

// hashAll consumes input, and returns a way to read its groups for any need.
func hashAll(op *flow.Op, node *plan.Aggregate, input *flow.Source) (func(flow.Need) *flow.Source, error) {
	m := newMeasures(op, node, input)
	main := newGrouping(op, newLayout(m.input, m.keyPlaces), &m.state)
	main.sketched = slices.ContainsFunc(node.Measures, func(m plan.Measure) bool { return m.Func.Sketched })
	var sets []*grouping
	for _, places := range m.distinct {
		sets = append(sets, newGrouping(op, main.layout.with(m.input, places), &agg.State{Sketches: m.state.Sketches}))
	}
	if err := m.consume(op, main, sets); err != nil {
		return nil, err
	}
	for i, set := range sets {
		if err := set.feed(main, 1+i); err != nil {
			return nil, err
		}
	}
	if err := main.seal(); err != nil {
		return nil, err
	}
	return func(need flow.Need) *flow.Source { return main.source(m, node.Columns(), need) }, nil
}

// consume adds every row to the sets and, unless they will bring every group
// and nothing else needs the rows, to the main grouping.
func (m *measures) consume(op *flow.Op, main *grouping, sets []*grouping) error {
	if needs, ok := m.summaryNeeds(); ok {
		main.note("from block summaries")
		return op.Parallel(op.Queue(m.input), func(w *flow.Worker) func(int) error {
			summarize, state := m.input.NewSummarizer(w, needs), main.partial(w).onlyGroup().Words
			absorb := func(column int, s *agg.Summary) { m.state.Absorb(state, column, s) }
			return func(morsel int) error { return summarize(morsel, absorb) }
		})
	}
	targets := sets
	if len(sets) == 0 || len(m.plain) > 0 {
		targets = append(slices.Clone(sets), main)
	}
	return op.Drain(m.input, op.Queue(m.input), func(w *flow.Worker) flow.Sink {
		return func(b *vec.Batch) error {
			for _, g := range targets {
				if err := g.partial(w).add(b, mainFeed, b, w.Expected); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// summaryNeeds reports whether the input's summaries can stand for its rows.
func (m *measures) summaryNeeds() (map[int]agg.Needs, bool) {
	if m.input.NewSummarizer == nil || len(m.keyPlaces) > 0 || len(m.distinct) > 0 {
		return nil, false
	}
	all := map[int]agg.Needs{}
	for _, place := range m.plain {
		if place == agg.NoColumn {
			continue
		}
		needs, ok := m.state.Needs(place)
		if !ok || m.input.Columns[place].Type.InBytes() {
			return nil, false
		}
		all[place] = needs
	}
	return all, true
}

// feed merges a set, and adds its records to main as rows of the fields that
// follow main's keys.
func (g *grouping) feed(main *grouping, feed int) error {
	if err := g.seal(); err != nil {
		return err
	}
	defer g.free()
	values := g.layout.fields[len(main.layout.fields):]
	types := make([]vec.Type, len(values))
	for i, value := range values {
		types[i] = value.typ
	}
	expected := g.held() / g.op.Threads()
	return g.op.Parallel(sched.InOrder(g.shardCount()), func(w *flow.Worker) func(int) error {
		merger, to, rows := g.newMerger(), main.partial(w), vec.NewBatch(types...)
		// A count needs no values, only to know whether there are any.
		counting := main.state.OnlyCounts(feed)
		return func(shard int) error {
			if err := merger.merge(shard); err != nil {
				return err
			}
			for offsets := merger.next(); len(offsets) > 0; offsets = merger.next() {
				rows.Rows = len(offsets)
				for i, value := range values {
					if counting {
						value.decodeValidity(rows.Cols[i], merger.keys(), offsets)
					} else {
						value.decode(rows.Cols[i], merger.keys(), offsets, merger.texts)
					}
				}
				if err := to.addPacked(merger.keys(), offsets, feed, rows, expected); err != nil {
					return err
				}
			}
			return nil
		}
	})
}
