package plan

import (
	"fmt"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
)

// Measure defines a column by an aggregate function.
type Measure struct {
	Column   *Column
	Func     *agg.Func
	Arg      Expr // nil for count(*)
	Distinct bool
}

// NewMeasure returns an aggregate call with a new column, named after it. The
// argument is nil for count(*).
func NewMeasure(name string, arg Expr, distinct bool) (Measure, error) {
	var types []vec.Type
	if arg != nil {
		types = []vec.Type{arg.ResultType()}
	}
	f, err := agg.Resolve(name, types)
	if err == nil && arg != nil {
		arg, err = Convert(arg, f.Param)
	}
	if err != nil {
		return Measure{}, err
	}
	m := Measure{Func: f, Arg: arg, Distinct: distinct && f.CountsRepeats}
	m.Column = &Column{Name: m.call(), Type: f.Result}
	return m, nil
}

// Equal reports whether two measures are the same computation.
func (m Measure) Equal(other Measure) bool {
	return m.Func.Name == other.Func.Name && m.Distinct == other.Distinct && Equal(m.Arg, other.Arg)
}

// MustMeasure is [NewMeasure], without DISTINCT, for a call that the planner
// makes up. An error is a bug.
func MustMeasure(name string, arg Expr) Measure { return must(NewMeasure(name, arg, false)) }

func (m Measure) String() string { return named(m.call(), m.Column) }

// call returns the measure's aggregate call as SQL.
func (m Measure) call() string {
	switch {
	case m.Arg == nil:
		return m.Func.Name + "(*)"
	case m.Distinct:
		return fmt.Sprintf("%s(DISTINCT %s)", m.Func.Name, m.Arg)
	}
	return fmt.Sprintf("%s(%s)", m.Func.Name, m.Arg)
}

// Expressions returns the places in m that hold expressions.
func (m *Measure) Expressions() []*Expr {
	if m.Arg == nil {
		return nil
	}
	return []*Expr{&m.Arg}
}
