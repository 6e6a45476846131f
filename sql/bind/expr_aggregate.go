package bind

import (
	"slices"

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
	rows.clause, rows.measures, rows.windows, rows.groups, rows.computed = "another aggregate", nil, nil, nil, false
	m, err := rows.measure(call)
	if err != nil {
		return nil, err
	}
	return s.measures.add(m), nil
}

// measure binds an aggregate call, but for its OVER, to the rows of s.
func (s scope) measure(call *ast.Call) (plan.Measure, error) {
	bound := plan.AggregateCall{Name: call.Name.Text, Distinct: call.Distinct}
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
	if bound.Args, err = s.aggregateArgs(call, bound); err != nil {
		return plan.Measure{}, err
	}
	bound.OrderBy, err = each(call.OrderBy, func(key ast.OrderKey) (plan.OrderTerm, error) {
		e, err := s.expr(key.Expr)
		return plan.OrderTerm{Expr: e, Desc: key.Desc, NullsFirst: key.NullsFirst}, err
	})
	if err != nil {
		return plan.Measure{}, err
	}
	m, err := plan.NewMeasure(bound)
	if err == nil && call.Filter != nil && len(m.Args) > 1 {
		return m, s.repeat(call.Filter, bound.Filter)
	}
	return m, s.place(call, err)
}

func (s scope) aggregateArgs(call *ast.Call, bound plan.AggregateCall) ([]plan.Expr, error) {
	if bound.Name == "count" && (len(call.Args) > 1 || len(call.Args) == 0 && bound.Distinct) {
		return nil, s.src.Errorf(call, "%s takes one argument", call.Name.Text)
	}
	args, err := each(call.Args, s.expr)
	if err != nil || !agg.OmitsTime(bound.Name, len(args)) {
		return args, err
	}
	time, err := s.timeOf(s.input, call, bound.Name+" without a time")
	return append(args, time), err
}

func isAggregate(call *ast.Call) bool {
	return call.Name.Text == countDistinct || agg.Has(call.Name.Text)
}
