package views

import (
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// match is how to answer a grouping from a view.
type match struct {
	request
	query *grouping // in the view's columns
	// keyRow has a column for each of the request's keys, and the measures are in
	// those and the store's columns.
	keyRow    []*plan.Column
	groupKeys []plan.Binding
	measures  []plan.Measure
	// grids are those within whose buckets each of the view's must lie.
	grids []calendar.Grid
	// servable has the buckets whose stored states the query can use.
	servable calendar.Ranges
}

// matchGroups returns nil unless the view's states give the keys and measures of
// a grouping of its source. It does not look at the conditions.
func (v *View) matchGroups(g *grouping) *match {
	columns := map[*plan.Column]plan.Expr{}
	for _, s := range g.scan.Stored {
		if input := v.inputs[g.scan.Table.Columns[s.Index].ID]; input != nil {
			columns[s.Column] = input
		}
	}
	m := &match{request: request{View: v, times: g.scan.Times()}}
	if m.query = g.mapped(func(e plan.Expr) plan.Expr { return replace(e, columns) }); g.bucket != nil {
		m.grid, m.grids = &g.bucket.Grid, []calendar.Grid{g.bucket.Grid}
	}
	for _, key := range m.query.keys {
		c, ok := m.addKey(key.Expr)
		if !ok {
			return nil
		}
		m.groupKeys = append(m.groupKeys, plan.Binding{Column: key.Column, Expr: c})
	}
	for _, measure := range m.query.measures {
		if !m.addMerged(measure) && !m.addFiltered(measure) && !m.addOfKeys(measure) {
			return nil
		}
	}
	return m
}

// matchWhere reports whether the query has all of the view's conditions, and no
// others but on its keys.
func (m *match) matchWhere() bool {
	m.where = m.query.where
	own := m.View.query.where
	for _, cond := range own {
		if !slices.ContainsFunc(m.where, func(e plan.Expr) bool { return implies(e, cond) }) {
			return false
		}
	}
	for _, cond := range m.where {
		if slices.ContainsFunc(own, func(e plan.Expr) bool { return plan.Equal(e, cond) }) {
			continue
		}
		stored, ok := m.restate(cond)
		if !ok {
			return false
		}
		m.storedWhere = append(m.storedWhere, stored)
	}
	return true
}

// implies reports whether cond is the same as goal, or lists values of a column
// that each meet it.
func implies(cond, goal plan.Expr) bool {
	call, ok := cond.(*plan.Call)
	if plan.Equal(cond, goal) || !ok || call.Func.Name != "=" && call.Func.Name != "in" {
		return plan.Equal(cond, goal)
	}
	c, ok := call.Args[0].(*plan.Column)
	return ok && !c.Type.IsFloat() && !slices.ContainsFunc(call.Args[1:], func(arg plan.Expr) bool {
		value, ok := arg.(*plan.Const)
		if !ok || !sameKind(value.Value.Type, c.Type) {
			return true
		}
		converted, err := plan.Convert(value, c.Type)
		return err != nil || !plan.Equal(fold(replace(goal, map[*plan.Column]plan.Expr{c: converted})), plan.And())
	})
}

func sameKind(a, b vec.Type) bool {
	return a == b || a.IsText() && b.IsText() || a.IsInteger() && b.IsInteger()
}

// fold computes the calls and connectives whose operands are constants.
func fold(e plan.Expr) plan.Expr {
	return plan.Rewrite(e, func(e plan.Expr) plan.Expr {
		switch e := e.(type) {
		case *plan.Call:
			return plan.Fold(e.Func, e.Args...)
		case *plan.Logic:
			return plan.Connect(e.Or, e.Terms...)
		}
		return e
	})
}

// restate returns e in the store's columns, if it has one value in all the rows of
// a bucket and key. A float key serves only whole, as its 0 may stand for -0 too.
func (m *match) restate(e plan.Expr) (_ plan.Expr, ok bool) {
	ok = !plan.Volatile(e)
	restated := plan.Substitute(e, func(part plan.Expr) plan.Expr {
		if plan.IsConstant(part) {
			return part
		}
		for i, key := range m.View.query.keys {
			if plan.Equal(key.Expr, part) && (part == e || !key.Column.Type.IsFloat() || compares(e, part)) {
				return m.keyColumns[i]
			}
		}
		if grid, steady := m.steadyOver(part); steady {
			m.grids = append(m.grids, grid)
			return replace(part, map[*plan.Column]plan.Expr{m.time: m.start})
		}
		_, reads := part.(*plan.Column)
		ok = ok && !reads
		return nil
	})
	return restated, ok
}

// compares reports whether e compares an operand with constants.
func compares(e, operand plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && slices.Contains([]string{"=", "<>", "<", "<=", ">", ">=", "between", "in"}, call.Func.Name) &&
		call.Args[0] == operand && !slices.ContainsFunc(call.Args[1:], plan.IsVariable)
}

// steadyOver returns the buckets in each of which a function of the time alone has
// one value.
func (d *definition) steadyOver(e plan.Expr) (_ calendar.Grid, ok bool) {
	call, ok := e.(*plan.Call)
	if !ok || !slices.Contains(call.Args, plan.Expr(d.time)) || len(slices.DeleteFunc(slices.Clone(call.Args), plan.IsConstant)) > 1 {
		return calendar.Grid{}, false
	}
	if call.Func.Grid != nil {
		return *call.Func.Grid, call.Args[1] == plan.Expr(d.time)
	}
	span := calendar.Stride{N: steadyNanos(call.Func), Unit: calendar.Nanosecond}
	grid, err := calendar.NewGrid(calendar.GridSpec{Stride: span, Tick: d.time.Type.TickNanos()})
	return grid, err == nil
}

func steadyNanos(f *fn.Scalar) int64 {
	if f.Result == vec.Date && len(f.Params) == 1 && (f.Name == "cast" || f.Name == "date") {
		return vec.Date.TickNanos()
	}
	return f.Plateau
}

// addKey has the states divided by an expression, and returns its column.
func (m *match) addKey(e plan.Expr) (*plan.Column, bool) {
	if i := slices.IndexFunc(m.keys, func(key plan.Expr) bool { return plan.Equal(key, e) }); i >= 0 {
		return m.keyRow[i], true
	}
	stored, ok := m.restate(e)
	if !ok {
		return nil, false
	}
	m.keys, m.storedKeys, m.keyRow = append(m.keys, e), append(m.storedKeys, stored), append(m.keyRow, newColumn(e))
	return m.keyRow[len(m.keyRow)-1], true
}

// addMerged adds a measure whose fields the view has.
func (m *match) addMerged(measure plan.Measure) bool {
	merge, ok := m.mergerOf(measure)
	if !ok {
		return false
	}
	args := mapAll(merge.fields, func(field plan.Measure) plan.Expr {
		if field.Func != nil && !slices.ContainsFunc(m.fields, func(f plan.Measure) bool { return f.Column == field.Column }) {
			m.fields = append(m.fields, field)
		}
		return field.Column
	})
	m.measures = append(m.measures, plan.Measure{Column: measure.Column, Func: merge.Func, Args: args})
	return true
}

// addFiltered adds a measure with a FILTER on the view's keys, which merges the
// states of only those keys.
func (m *match) addFiltered(measure plan.Measure) bool {
	var cond plan.Expr
	measure.Args = slices.Clone(measure.Args)
	for i, arg := range measure.Args {
		c, ok := arg.(*plan.Case)
		if !ok || len(c.Branches) > 1 || !plan.Equal(c.Else, plan.Null(c.ResultType())) || plan.CanFail(c) ||
			i > 0 && !plan.Equal(cond, c.Branches[0].When) {
			return false
		}
		cond, measure.Args[i] = c.Branches[0].When, c.Branches[0].Then
	}
	if cond == nil || measure.Func.KeepsNulls {
		return false
	}
	holds, ok := m.addKey(cond)
	if !ok || !m.addMerged(measure) {
		return false
	}
	merged := &m.measures[len(m.measures)-1]
	merged.Args = mapAll(merged.Args, func(field plan.Expr) plan.Expr { return plan.OnlyIf(holds, field) })
	return true
}

// addOfKeys adds a measure of the view's keys to which neither their order nor their
// repeats matter, such as count(DISTINCT key).
func (m *match) addOfKeys(measure plan.Measure) bool {
	f := measure.Func
	ok := len(measure.Args) > 0 && (measure.Distinct || !f.CountsRepeats) && !f.Ordered && (!f.Holistic || f.Sketched)
	measure.Args = mapAll(measure.Args, func(arg plan.Expr) plan.Expr {
		if ok && plan.IsVariable(arg) {
			arg, ok = m.addKey(arg)
		}
		return arg
	})
	if ok {
		m.measures = append(m.measures, measure)
	}
	return ok
}

// merge returns the query's groups, from the states of a stretch. The states' times
// may be out of order within a bucket of the query, where that does not matter.
func (m *match) merge(s stretch) *plan.Aggregate {
	a := &plan.Aggregate{Input: m.states(s), Note: "from view " + m.Name()}
	row, columns := a.Input.Columns(), map[*plan.Column]plan.Expr{}
	for i, c := range slices.Concat(m.keyRow, measureColumns(m.fields), []*plan.Column{m.epoch}) {
		columns[c] = row[1+i]
	}
	merged := grouping{keys: m.groupKeys, measures: m.measures}.mapped(func(e plan.Expr) plan.Expr { return replace(e, columns) })
	if a.Keys, a.Measures = merged.keys, merged.measures; m.grid != nil {
		a.Bucket = &plan.Bucket{Column: m.query.bucket.Column, Time: row[0], Grid: *m.grid}
	}
	return a
}
