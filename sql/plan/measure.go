package plan

import (
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
)

// Measure defines a column by an aggregate function. The call's FILTER and
// ORDER BY are part of the function and its arguments.
type Measure struct {
	Column   *Column
	Func     *agg.Func
	Args     []Expr // of the types Func.Params; none for count(*)
	Distinct bool
}

// AggregateCall is a call of an aggregate function, as it is written.
type AggregateCall struct {
	Name     string
	Args     []Expr
	Distinct bool
	Filter   Expr // optional
	OrderBy  []OrderTerm
	// Descending says that the first argument is WITHIN GROUP (ORDER BY ... DESC).
	Descending bool
	// Resolve, if set, returns the function in place of [agg.Resolve].
	Resolve func([]fn.Arg) (*agg.Func, error)
}

// OrderTerm is one key of the ORDER BY in an aggregate call.
type OrderTerm struct {
	Expr             Expr
	Desc, NullsFirst bool
}

// NewMeasure returns an aggregate call with a new column, named after it.
func NewMeasure(call AggregateCall) (Measure, error) {
	if call.Name == "count" && len(call.Args) == 0 && call.Filter != nil {
		call.Args = []Expr{Bool(true)}
	}
	if call.Resolve == nil {
		call.Resolve = func(args []fn.Arg) (*agg.Func, error) { return agg.Resolve(call.Name, args) }
	}
	f, args, err := resolveAggregate(call.Resolve, call.Args)
	if err != nil {
		return Measure{}, err
	}
	if call.Descending {
		f = f.Descending()
	}
	var keys []agg.Key
	var types []vec.Type
	for _, term := range call.OrderBy {
		if f.TakesOrder() && IsVariable(term.Expr) {
			keys = append(keys, agg.Key{Arg: len(args), Desc: term.Desc, NullsFirst: term.NullsFirst})
			args, types = append(args, term.Expr), append(types, term.Expr.ResultType())
		}
	}
	f = f.With(keys, types, call.Filter != nil && f.KeepsNulls)
	if call.Filter != nil {
		args = filtered(f, args, call.Filter)
	}
	m := Measure{Func: f, Args: args, Distinct: call.Distinct && f.CountsRepeats}
	m.Column = &Column{Name: ShortName(m.Call()), Type: f.Result}
	return m, nil
}

// filtered returns arguments that are NULL, and raise no error, unless cond holds.
func filtered(f *agg.Func, args []Expr, cond Expr) []Expr {
	if f.KeepsNulls {
		args = append(args, Bool(true))
	}
	for i, arg := range args {
		// A time that stays a column is still known to be in order.
		if _, column := arg.(*Column); !column || i == 0 || !f.Sequential {
			args[i] = OnlyIf(cond, arg)
		}
	}
	return args
}

// resolveAggregate returns a function, and the arguments that it is passed.
func resolveAggregate(resolve func([]fn.Arg) (*agg.Func, error), written []Expr) (*agg.Func, []Expr, error) {
	f, err := resolve(Describe(written))
	if err != nil {
		return nil, nil, err
	}
	args := make([]Expr, len(f.Params))
	for i, t := range f.Params {
		if args[i], err = Convert(written[i], t); err != nil {
			return nil, nil, err
		}
	}
	return f, args, nil
}

// Equal reports whether two measures are the same computation.
func (m Measure) Equal(other Measure) bool {
	return m.Func.Same(other.Func) && m.Distinct == other.Distinct && slices.EqualFunc(m.Args, other.Args, Equal)
}

// MustMeasure is [NewMeasure] for a plain call that the planner makes up. The
// argument is nil for count(*). An error is a bug.
func MustMeasure(name string, arg Expr) Measure {
	call := AggregateCall{Name: name}
	if arg != nil {
		call.Args = []Expr{arg}
	}
	return must(NewMeasure(call))
}

func (m Measure) String() string { return named(m.Call(), m.Column) }

// Call returns the measure's aggregate call as SQL.
func (m Measure) Call() string {
	args := make([]string, len(m.Args))
	for i, arg := range m.Args {
		args[i] = arg.String()
	}
	return m.Func.Spell(args, m.Distinct, literal)
}

// Expressions returns the places in m that hold expressions. A copy of m shares them.
func (m *Measure) Expressions() []*Expr {
	places := make([]*Expr, len(m.Args))
	for i := range m.Args {
		places[i] = &m.Args[i]
	}
	return places
}
