package bind

import (
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

const generators = "Row generators"

var generatorEntries = []fn.Entry{{
	Family: generators, Names: []string{"long_sequence"}, Signatures: []string{"long_sequence(rows, [seed1, seed2])"},
	About:   "A table whose column `x` counts from 1. With seeds, the random functions of its rows give the same values every time.",
	Example: "SELECT x * x FROM long_sequence(3)", Gives: "1; 4; 9",
}, {
	Family: generators, Names: []string{"generate_series"}, Signatures: []string{"generate_series([start], end, [step])"},
	About:   "A table of numbers or times from the start through the end. Times step by an INTERVAL, by a stride such as `'15m'` or `'-1d'`, or by a count of their unit.",
	Example: "SELECT hour(t) FROM generate_series('2024-03-04', '2024-03-04T12:00', '6h') t", Gives: "0; 6; 12",
}, {
	Family: generators, Names: []string{"range"}, Signatures: []string{"range([start], end, [step])"},
	About:   "`generate_series` without its end. The start is 0 if left out.",
	Example: "SELECT * FROM range(3)", Gives: "0; 1; 2",
}, {
	Family: generators, Names: []string{"timestamp_sequence"}, Signatures: []string{"timestamp_sequence(constant TIMESTAMP, LONG)"},
	About:   "The start for the first row of FROM, and for each later row the time of the one before plus its step, in microseconds. The step may vary.",
	Example: "SELECT second(timestamp_sequence('2024-03-04', x * 1_000_000)) FROM long_sequence(4)", Gives: "0; 1; 3; 6",
}, {
	Family: generators, Names: []string{"timestamp_sequence_ns"}, Signatures: []string{"timestamp_sequence_ns(constant TIMESTAMP, LONG)"},
	About:   "`timestamp_sequence` in nanoseconds.",
	Example: "SELECT nanos(timestamp_sequence_ns('2024-03-04', 5)) FROM long_sequence(3)", Gives: "0; 5; 10",
}}

// seedSpread is odd and has no pattern in its bits, so its multiples lie far apart.
const seedSpread = 0x9e3779b97f4a7c15

func (b *binder) sequence(call *ast.TableFunc) (*relation, error) {
	if len(call.Args) != 1 && len(call.Args) != 3 || len(call.Options) > 0 {
		return nil, b.src.Errorf(call, "long_sequence takes the number of rows, and perhaps two seeds")
	}
	count, err := b.integer(call.Args[0], "the length of a sequence")
	if err != nil {
		return nil, err
	}
	one := vec.IntValue(vec.Long, 1)
	node := sequenceOf(max(count.Int, 0), one, one)
	node.Progressions[0].Column.Name = "x"
	for _, arg := range call.Args[1:] {
		seed, err := b.integer(arg, "a seed")
		if err != nil {
			return nil, err
		}
		node.Seed, node.Seeded = (node.Seed+uint64(seed.Int))*seedSpread, true
	}
	return newRelation(node), nil
}

// seeded makes a call of a random function repeatable, if the rows come from a
// long_sequence with seeds. It then depends only on the row's number and on a
// seed that differs from call to call.
func (s scope) seeded(e plan.Expr) plan.Expr {
	call, ok := e.(*plan.Call)
	if !ok || call.Func.Seeded == nil {
		return e
	}
	rows := sequenceUnder(s.input.node)
	if rows == nil || !rows.Seeded {
		return e
	}
	rows.Seed = (rows.Seed + 1) * seedSpread
	return &plan.Call{Func: call.Func.Seeded(rows.Seed), Args: append(slices.Clip(call.Args), rows.Progressions[0].Column)}
}

// sequenceUnder returns the sequence whose columns n has, or nil.
func sequenceUnder(n plan.Node) *plan.Sequence {
	switch n := n.(type) {
	case *plan.Sequence:
		return n
	case *plan.Filter, *plan.Accumulate:
		return sequenceUnder(*n.Inputs()[0])
	}
	return nil
}

// readsFrom reports whether an expression is in a SELECT, and sees its rows as
// FROM gives them.
func (s scope) readsFrom() bool {
	return !s.computed && (s.measures != nil || s.clause == aggregateArgument)
}

// timestampSequence adds a column of times to the rows of FROM, and returns it.
func (s scope) timestampSequence(call *ast.Call, t vec.Type) (plan.Expr, error) {
	name := call.Name.Text
	if !s.readsFrom() {
		return nil, s.src.Errorf(call, "%s counts the rows of FROM, so it is not allowed in %s", name, s.clause)
	}
	if len(call.Args) != 2 {
		return nil, s.src.Errorf(call, "%s takes a start and a step", name)
	}
	start, step, err := s.startAndStep(call, t)
	if err != nil || !start.Valid || plan.Equal(step, plan.Null(vec.Long)) {
		return plan.Null(t), err
	}
	column := &plan.Column{Name: name, Type: t}
	rows, direct := s.input.node.(*plan.Sequence)
	even, constant := step.(*plan.Const)
	if !direct || !constant {
		s.input.node = &plan.Accumulate{Input: s.input.node, Output: column, Start: start.Int, Step: step}
		return column, nil
	}
	if _, fits := calendar.Compose(even.Value.Int, rows.Count-1, start.Int); rows.Count > 1 && !fits {
		return nil, s.src.Errorf(call, "%s: %w", name, calendar.ErrRange)
	}
	rows.Progressions = append(rows.Progressions, plan.Progression{Column: column, First: start, Step: even.Value})
	return column, nil
}

func (s scope) startAndStep(call *ast.Call, t vec.Type) (start vec.Value, step plan.Expr, err error) {
	if start, err = s.constant(call.Args[0], "the start of "+call.Name.Text); err != nil {
		return start, nil, err
	}
	first, err := plan.Convert(&plan.Const{Value: start}, t)
	if err != nil {
		return start, nil, s.place(call.Args[0], err)
	}
	if step, err = s.scope(s.input, "the step of "+call.Name.Text).expr(call.Args[1]); err != nil {
		return start, nil, err
	}
	if given := step.ResultType(); !given.IsInteger() && given != vec.Null {
		return start, nil, s.src.Errorf(call.Args[1], "the step of %s must be an integer, not %s", call.Name.Text, given)
	}
	step, err = plan.Convert(asTicks(step, t), vec.Long)
	return first.(*plan.Const).Value, step, err
}
