package group

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// mainFeed is the feed of the input's own rows. Set i feeds i+1.
const mainFeed = 0

// operands is a node's input with a column for each key and argument.
type operands struct {
	input     *flow.Source
	keyPlaces []int
	argPlaces [][]int // by measure
}

func newOperands(op *flow.Op, node *plan.Aggregate, input *flow.Source) operands {
	var exprs []plan.Expr
	for _, key := range node.Keys {
		exprs = append(exprs, key.Expr)
	}
	for _, measure := range node.Measures {
		exprs = append(exprs, measure.Args...)
	}
	input, places := eval.Extend(op, input, exprs)
	o := operands{input: input, keyPlaces: places[:len(node.Keys)]}
	places = places[len(node.Keys):]
	for _, measure := range node.Measures {
		o.argPlaces, places = append(o.argPlaces, places[:len(measure.Args)]), places[len(measure.Args):]
	}
	return o
}

// measures is a node's aggregate functions, laid out in a state.
type measures struct {
	operands
	state     agg.State
	finishers []agg.Finisher
	counts    map[int]int // by measure, the state's word, for those that are counts
	plain     []int       // the places of the main feed's arguments, or NoColumn
	distinct  [][]int     // the places of each set's arguments
}

func newMeasures(op *flow.Op, node *plan.Aggregate, input *flow.Source) *measures {
	m := &measures{operands: newOperands(op, node, input), counts: map[int]int{}}
	m.state.Sketches = agg.NewSketches(op.Memory)
	for i, measure := range node.Measures {
		args := m.arguments(m.argPlaces[i], needsSet(measure))
		m.finishers = append(m.finishers, m.state.Add(measure.Func, args...))
		if measure.Func.Name == "count" {
			m.counts[i] = m.state.Count(args[0])
		}
	}
	return m
}

// needsSet reports whether repeated values must be kept from a measure.
func needsSet(m plan.Measure) bool { return m.Distinct && len(m.Args) > 0 && m.Func.CountsRepeats }

// arguments describes a measure's arguments, and notes which feed brings them.
func (m *measures) arguments(places []int, distinct bool) []agg.Arg {
	if len(places) == 0 {
		m.plain = append(m.plain, agg.NoColumn)
		return []agg.Arg{{Feed: mainFeed, Column: agg.NoColumn}}
	}
	args := make([]agg.Arg, len(places))
	for i, place := range places {
		args[i] = m.describe(place)
	}
	if !distinct {
		m.plain = append(m.plain, places...)
		return args
	}
	set := slices.IndexFunc(m.distinct, func(known []int) bool { return slices.Equal(known, places) })
	if set < 0 {
		set, m.distinct = len(m.distinct), append(m.distinct, places)
	}
	for i := range args {
		args[i].Feed, args[i].Column = 1+set, i
	}
	return args
}

func (m *measures) describe(place int) agg.Arg {
	c := m.input.Columns[place]
	facts := m.input.Facts(c)
	largest := max(-float64(facts.Min), float64(facts.Max))
	return agg.Arg{
		Feed: mainFeed, Column: place, Type: c.Type, NotNull: facts.NotNull,
		SmallSum: facts.Rows > 0 && largest*float64(facts.Rows) < math.MaxInt64/2,
	}
}

// finish makes each vector of out a measure's results for some groups.
func (m *measures) finish(out []*vec.Vector, groups agg.Groups) error {
	for i, v := range out {
		if err := m.finishOne(i, v, groups); err != nil {
			return err
		}
	}
	return nil
}

func (m *measures) finishOne(i int, out *vec.Vector, groups agg.Groups) error {
	out.Resize(out.Type, len(groups.Offsets))
	return m.finishers[i](out, groups)
}
