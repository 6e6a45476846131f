package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// countDistinct is QuestDB's spelling of count(DISTINCT x).
const countDistinct = "count_distinct"

// measures collects the distinct aggregate calls of one SELECT. In an
// expression, each call stands as the column that will hold its result.
type measures struct {
	list     []plan.Measure
	byName   map[string][]plan.Measure
	byColumn map[*plan.Column]bool
}

func newMeasures() *measures {
	return &measures{byName: map[string][]plan.Measure{}, byColumn: map[*plan.Column]bool{}}
}

// add returns the column of a measure, or of an equal one.
func (ms *measures) add(m plan.Measure) *plan.Column {
	namesakes := ms.byName[m.Column.Name]
	if i := slices.IndexFunc(namesakes, m.Equal); i >= 0 {
		return namesakes[i].Column
	}
	ms.list = append(ms.list, m)
	ms.byName[m.Column.Name] = append(namesakes, m)
	ms.byColumn[m.Column] = true
	return m.Column
}

// usedBy reports whether e holds an aggregate call.
func (ms *measures) usedBy(e plan.Expr) bool {
	return len(ms.list) > 0 && plan.Contains(e, func(e plan.Expr) bool {
		c, ok := e.(*plan.Column)
		return ok && ms.byColumn[c]
	})
}

func (s scope) aggregate(call *ast.Call) (plan.Expr, error) {
	if s.measures == nil {
		return nil, s.src.Errorf(call, "an aggregate is not allowed in %s", s.clause)
	}
	rows := s
	rows.clause, rows.measures, rows.windows, rows.groups, rows.computed = aggregateArgument, nil, nil, nil, false
	if s.input.windowJoins != nil {
		return rows.joinedAggregate(call)
	}
	m, err := rows.measure(call)
	if err != nil {
		return nil, err
	}
	return s.measures.add(m), nil
}

// measure binds an aggregate call, but for its OVER, to the rows of s.
func (s scope) measure(call *ast.Call) (plan.Measure, error) {
	bound := plan.AggregateCall{Name: call.Name.Text, Distinct: call.Distinct, Resolve: s.registeredAggregate(call.Name.Text)}
	if bound.Name == countDistinct {
		bound.Name, bound.Distinct = "count", true
	}
	var err error
	if call.Filter != nil {
		if bound.Filter, err = s.condition(call.Filter); err != nil {
			return plan.Measure{}, err
		}
		s.guarded = true
	}
	if err := cmp.Or(s.aggregateArgs(call, &bound), s.aggregateOrder(call, &bound)); err != nil {
		return plan.Measure{}, err
	}
	if call.IgnoreNulls && call.Over == nil && len(bound.Args) > 0 {
		if err := s.ignoreNulls(call, &bound); err != nil {
			return plan.Measure{}, err
		}
	}
	m, err := plan.NewMeasure(bound)
	if err == nil && len(bound.Args) > 0 && !m.Func.Empty.Valid { // a count has no unit
		s.derive(m.Column, bound.Args[0])
	}
	if err == nil && call.Filter != nil && len(m.Args) > 1 {
		return m, s.repeat(call.Filter, bound.Filter)
	}
	return m, s.place(call, err)
}

func (s scope) aggregateArgs(call *ast.Call, bound *plan.AggregateCall) (err error) {
	switch name, written := bound.Name, call.Args; {
	case bound.Resolve != nil:
	case bound.Distinct && (strings.HasPrefix(name, "first") || strings.HasPrefix(name, "last")):
		return s.src.Unsupported(call, "DISTINCT in "+name)
	case name == "count" && (len(written) > 1 || len(written) == 0 && bound.Distinct):
		return s.src.Errorf(call, "%s takes one argument", call.Name.Text)
	case name == "count" && bound.Distinct:
		if row, ok := written[0].(*ast.Row); ok {
			// count looks at its first argument, and a row is never NULL.
			bound.Args, err = each(row.Items, s.expr)
			bound.Args = append([]plan.Expr{plan.Bool(true)}, bound.Args...)
			return err
		}
	}
	if bound.Args, err = each(call.Args, s.expr); err != nil || !agg.OmitsTime(bound.Name, len(call.Args)) {
		return err
	}
	time, err := s.timeOf(s.input, call, bound.Name+" without a time")
	bound.Args = append(bound.Args, time)
	return err
}

// ignoreNulls has an aggregate skip the rows in which its first argument is NULL.
func (s scope) ignoreNulls(call *ast.Call, bound *plan.AggregateCall) error {
	if bound.Name == "first" || bound.Name == "last" {
		bound.Name += "_not_null"
		return nil
	}
	bound.Filter = plan.Connect(false, cmp.Or(bound.Filter, plan.Expr(plan.Bool(true))), plan.NotNull(bound.Args[0]))
	return s.repeat(call, bound.Args[0])
}

// aggregateOrder binds ORDER BY. WITHIN GROUP, it is an ordered-set function's
// first argument.
func (s scope) aggregateOrder(call *ast.Call, bound *plan.AggregateCall) error {
	terms, err := each(call.OrderBy, func(key ast.OrderKey) (plan.OrderTerm, error) {
		e, err := s.expr(key.Expr)
		return plan.OrderTerm{Expr: e, Desc: key.Desc, NullsFirst: key.NullsFirst}, err
	})
	switch {
	case err != nil:
		return err
	case !call.WithinGroup || bound.Resolve != nil || !agg.IsOrderedSet(bound.Name):
		bound.OrderBy = terms
	case len(terms) != 1:
		return s.src.Errorf(call, "%s takes one key WITHIN GROUP", bound.Name)
	default:
		bound.Args, bound.Descending = slices.Insert(bound.Args, 0, terms[0].Expr), terms[0].Desc
	}
	return nil
}

// isAggregate leaves to a scalar function of the same name the calls that have
// several arguments.
func (b *binder) isAggregate(call *ast.Call) bool {
	name := call.Name.Text
	return agg.Has(name) && (len(call.Args) < 2 || !fn.Has(name)) || b.Registered.function(name).Aggregate != nil
}
