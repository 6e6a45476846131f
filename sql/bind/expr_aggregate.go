package bind

import (
	"cmp"
	"slices"
	"strings"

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

// add returns the column of an aggregate call. The argument is nil for count(*).
func (ms *measures) add(name string, arg plan.Expr, distinct bool) (*plan.Column, error) {
	m, err := plan.NewMeasure(name, arg, distinct)
	if err != nil {
		return nil, err
	}
	namesakes := ms.byName[m.Column.Name]
	if i := slices.IndexFunc(namesakes, m.Equal); i >= 0 {
		return namesakes[i].Column, nil
	}
	ms.list = append(ms.list, m)
	ms.byName[m.Column.Name] = append(namesakes, m)
	ms.byColumn[m.Column] = true
	return m.Column, nil
}

// usedBy reports whether e holds an aggregate call.
func (ms *measures) usedBy(e plan.Expr) bool {
	return len(ms.list) > 0 && plan.Contains(e, func(e plan.Expr) bool {
		c, ok := e.(*plan.Column)
		return ok && ms.byColumn[c]
	})
}

func (s scope) aggregate(call *ast.Call) (plan.Expr, error) {
	name, distinct := call.Name.Text, call.Distinct
	if name == countDistinct {
		name, distinct = "count", true
	}
	switch {
	case s.measures == nil:
		return nil, s.src.Errorf(call, "an aggregate is not allowed in %s", s.clause)
	case len(call.Args) > 1 || len(call.Args) == 0 && (name != "count" || distinct):
		return nil, s.src.Errorf(call, "%s takes one argument", call.Name.Text)
	case distinct && (strings.HasPrefix(name, "first") || strings.HasPrefix(name, "last")):
		return nil, s.src.Unsupported(call, "DISTINCT in "+name)
	}

	rows := s.scope(s.input, "another aggregate")
	rows.aliases, rows.guarded = s.aliases, s.guarded || call.Filter != nil
	var arg plan.Expr
	var err error
	if len(call.Args) == 1 {
		if arg, err = rows.expr(call.Args[0]); err != nil {
			return nil, err
		}
	}
	if call.Filter != nil {
		cond, err := rows.condition(call.Filter)
		if err != nil {
			return nil, err
		}
		if name == "first" || name == "last" {
			return s.filteredEnd(call, arg, cond)
		}
		arg = only(cond, cmp.Or(arg, plan.And()))
	}
	column, err := s.measures.add(name, arg, distinct)
	return column, s.place(call, err)
}

// filteredEnd binds first or last with FILTER. Those two do not skip NULLs, so
// the rows filtered out cannot simply become NULL. Instead, one measure finds
// whether the end row's value is NULL, and another the value if it is not.
func (s scope) filteredEnd(call *ast.Call, arg, cond plan.Expr) (plan.Expr, error) {
	if err := cmp.Or(s.repeat(call.Args[0], arg), s.repeat(call.Filter, cond)); err != nil {
		return nil, err
	}
	ends, err := each([]plan.Expr{isNotNull(arg), arg}, func(e plan.Expr) (*plan.Column, error) {
		return s.measures.add(call.Name.Text+"_not_null", only(cond, e), false)
	})
	if err != nil {
		return nil, s.place(call, err)
	}
	return only(ends[0], ends[1]), nil
}

func isAggregate(call *ast.Call) bool {
	return call.Name.Text == countDistinct || agg.Has(call.Name.Text)
}
