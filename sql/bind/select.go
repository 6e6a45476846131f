package bind

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// selection is one SELECT while it is bound. Its steps build rel upwards.
type selection struct {
	*binder
	*ast.Select
	// rel has the fields of FROM until the last step.
	rel      *relation
	items    []*item
	measures *measures
	windows  *windows
	groups   *grouping // nil unless the rows are grouped
	// The expr of each of these is nil if there is no such clause.
	having, qualify clause
	// order has the keys of ORDER BY, one for each of directions, and then those
	// of DISTINCT ON.
	order         []clause
	directions    []ast.OrderKey
	groupingCalls []groupingCall
	unnestCalls   []unnestCall
}

// clause is a bound expression with its place in the text.
type clause struct {
	at   ast.Node
	expr plan.Expr
}

func (b *binder) query(s *ast.Select) (*relation, error) {
	defer b.restore(b.reach)
	b.lateral = b.outer
	if err := b.introduce(s.Declare, s.With); err != nil {
		return nil, err
	}
	q := &selection{binder: b, Select: s, measures: newMeasures(), windows: newWindows(s.Windows)}
	steps := []func() error{
		// Bind expressions to the rows of FROM.
		q.source, q.selectList, q.where, q.latest, q.groupBy, q.bindHaving, q.bindQualify, q.bindOrder,
		// Group those rows, and rewrite the expressions to read the groups.
		q.group,
		// Compute the result.
		q.window, q.applyQualify, q.applyUnnest, q.project, q.sort, q.distinctOn, q.limit,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return q.output(), nil
}

func (q *selection) source() (err error) {
	switch {
	case q.Values != nil:
		q.rel, err = q.valuesWithin(q.Values)
	case q.SetOp != nil:
		q.rel, err = q.setOperation(q.SetOp)
	default:
		q.rel, err = q.from(q.From)
	}
	return err
}

// rows returns the scope of a clause that sees single rows.
func (q *selection) rows(clause string) scope {
	s := q.scope(q.rel, clause)
	s.aliases = q.items
	return s
}

// aggregates returns the scope of a clause that may aggregate rows.
func (q *selection) aggregates(clause string) scope {
	s := q.rows(clause)
	s.measures, s.groups, s.windows, s.selection = q.measures, q.groups, q.windows, q
	return s
}

func (q *selection) where() error {
	if q.Where == nil {
		return nil
	}
	cond, err := q.rows("WHERE").filter(q.Where)
	if err == nil {
		q.rel.filter(cond)
	}
	return err
}

func (q *selection) latest() error {
	on := q.LatestOn
	if on == nil {
		return nil
	}
	time, err := q.resolve(q.rel, on.Time)
	if err != nil {
		return err
	}
	if err := q.requireTimestamp(on.Time, time.Type); err != nil {
		return err
	}
	keys, err := each(on.Keys, func(key ast.Expr) (plan.Expr, error) {
		e, err := q.rows("LATEST ON").expr(key)
		return e, cmp.Or(err, q.refuseTextKey(key, "LATEST ON"))
	})
	if err != nil {
		return err
	}
	q.rel.makeSeries(time)
	latest := &plan.Latest{Time: time}
	for _, key := range keys {
		if c := q.rel.compute(key); !slices.Contains(latest.Keys, c) {
			latest.Keys = append(latest.Keys, c)
		}
	}
	latest.Input, q.rel.node = q.rel.node, latest
	q.rel.time = cmp.Or(q.rel.time, time)
	return nil
}

func (q *selection) bindQualify() (err error) {
	if q.Qualify == nil {
		return nil
	}
	q.qualify.at = q.Qualify
	q.qualify.expr, err = q.aggregates("QUALIFY").condition(q.Qualify)
	return err
}

func (q *selection) applyQualify() error {
	if q.Qualify == nil {
		return nil
	}
	if !q.windows.usedBy(q.qualify.expr) && !slices.ContainsFunc(q.items, func(it *item) bool { return it.windowed }) {
		return q.src.Errorf(q.Qualify, "QUALIFY needs a window function, in itself or in the select list: use WHERE or HAVING")
	}
	q.rel.filter(q.qualify.expr)
	return nil
}

// project computes the items. It keeps its input's columns for ORDER BY,
// unless DISTINCT does away with them.
func (q *selection) project() error {
	var copies, computed []plan.Binding
	passed := make(map[*plan.Column]bool, len(q.items))
	for _, it := range q.items {
		binding := plan.Binding{Column: it.column, Expr: it.expr}
		switch c, plain := it.expr.(*plan.Column); {
		case !plain:
			computed = append(computed, binding)
		case passed[c]:
			copies = append(copies, binding)
		default:
			q.reuseInOrder(plan.Binding{Column: c, Expr: it.column})
			q.derive(c, it.column) // c may be a key of the groups
			it.column, passed[c] = c, true
		}
	}
	if len(copies)+len(computed) > 0 {
		q.rel.node = &plan.Project{Input: q.rel.node, Bindings: slices.Concat(plan.Pass(q.rel.node.Columns()), copies, computed)}
	}
	q.reuseInOrder(computed...)
	if q.Distinct && q.DistinctOn == nil {
		return q.distinct()
	}
	return nil
}

// reuseInOrder makes ORDER BY read columns in place of what they hold.
func (q *selection) reuseInOrder(bindings ...plan.Binding) {
	for i, key := range q.order {
		q.order[i].expr = plan.Reuse(key.expr, bindings)
	}
}

func (q *selection) distinct() error {
	columns := make([]*plan.Column, len(q.items))
	for i, it := range q.items {
		columns[i] = it.column
	}
	q.rel.node = &plan.Aggregate{Input: q.rel.node, Keys: plan.Pass(columns)}
	for _, key := range q.order {
		if stray := strayColumn(key.expr, func(c *plan.Column) bool { return slices.Contains(columns, c) }); stray != nil {
			return q.src.Errorf(key.at, "with DISTINCT, ORDER BY can use only what is selected, and %s is not", stray)
		}
	}
	if !slices.Contains(columns, q.rel.time) {
		q.rel.time = nil
	} else if q.SampleBy != nil {
		q.rel.sort(plan.SortKey{Column: q.rel.time})
	}
	return nil
}

// strayColumn returns a column that e reads but may not, or nil.
func strayColumn(e plan.Expr, allowed func(*plan.Column) bool) *plan.Column {
	for _, c := range plan.ColumnsOf(e) {
		if !allowed(c) {
			return c
		}
	}
	return nil
}

// output returns the result, with the time that it hands to an outer query.
func (q *selection) output() *relation {
	out := &relation{node: q.rel.node, time: q.rel.time, displaced: q.rel.displaced, fields: make([]field, len(q.items))}
	for i, it := range q.items {
		out.fields[i] = field{name: it.name, column: it.column}
		if it.displacesTime {
			out.time, out.displaced = nil, it.name
		}
	}
	if len(q.directions) > 0 {
		if lead, ok := q.order[0].expr.(*plan.Column); ok && lead.Type.IsTimestamp() {
			out.time = lead
		}
	}
	return out
}
