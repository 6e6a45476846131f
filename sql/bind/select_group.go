package bind

import (
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// grouping is the keys of a grouped SELECT.
type grouping struct {
	keys []plan.Binding
	// time is the column that SAMPLE BY divides into buckets, or nil.
	time *plan.Column
}

// add makes e a key. Under SAMPLE BY, an expression of the time is computed
// from the bucket, so its other columns are the keys.
func (g *grouping) add(e plan.Expr) {
	if columns := plan.ColumnsOf(e); slices.Contains(columns, g.time) {
		for _, c := range columns {
			if c != g.time {
				g.add(c)
			}
		}
	} else if !slices.ContainsFunc(g.keys, func(key plan.Binding) bool { return plan.Equal(key.Expr, e) }) {
		g.keys = append(g.keys, plan.Define(e))
	}
}

// reads reports whether the groups depend on c.
func (g *grouping) reads(c *plan.Column) bool {
	return c == g.time || slices.ContainsFunc(g.keys, func(key plan.Binding) bool {
		return slices.Contains(plan.ColumnsOf(key.Expr), c)
	})
}

// groupBy finds the keys, if the rows are grouped.
func (q *selection) groupBy() (err error) {
	if len(q.measures.list) == 0 && q.GroupBy == nil && !q.GroupByAll && q.Having == nil && q.SampleBy == nil {
		return nil
	}
	q.groups = &grouping{}
	if q.SampleBy != nil {
		if q.groups.time, err = q.timeOf(q.rel, q.SampleBy, "SAMPLE BY"); err != nil {
			return err
		}
	}
	for _, written := range q.GroupBy {
		key, err := q.groupKey(written)
		if err != nil {
			return err
		}
		q.groups.add(key)
	}
	if q.GroupBy == nil {
		for _, it := range q.items {
			if !it.aggregated && !q.windows.usedBy(it.expr) && len(plan.ColumnsOf(it.expr)) > 0 {
				q.groups.add(it.expr)
			}
		}
	}
	return nil
}

// groupKey binds one key of GROUP BY, where a column hides an item of its name.
func (q *selection) groupKey(written ast.Expr) (plan.Expr, error) {
	if ref, ok := written.(*ast.Column); ok && len(q.rel.find(ref)) == 1 {
		return q.resolve(q.rel, ref)
	}
	switch it, err := q.itemFor(written); {
	case err != nil:
		return nil, err
	case it == nil:
		return q.rows("GROUP BY").expr(written)
	case it.aggregated:
		return nil, q.src.Errorf(written, "%q holds an aggregate, which is not allowed in GROUP BY", it.name)
	default:
		return it.expr, nil
	}
}

func (q *selection) bindHaving() (err error) {
	if q.Having != nil {
		q.having.at = q.Having
		q.having.expr, err = q.aggregates("HAVING").condition(q.Having)
	}
	return err
}

// group aggregates the rows, and applies HAVING and FILL.
func (q *selection) group() error {
	if q.groups == nil { // ORDER BY may have brought the first aggregate
		if err := q.groupBy(); err != nil || q.groups == nil {
			return err
		}
	}
	node := &plan.Aggregate{Keys: q.groups.keys, Measures: q.measures.list}
	outputs := q.groups.keys
	var sample *sampling
	if q.SampleBy != nil {
		var err error
		if sample, err = q.sample(q.groups.time); err != nil {
			return err
		}
		node.Bucket = sample.Bucket
		outputs = append(slices.Clip(outputs), plan.Binding{Column: sample.Column, Expr: sample.Time})
		q.rel.time = sample.Column
	} else if !slices.Contains(node.Columns(), q.rel.time) {
		q.rel.time = nil
	}
	if node.Bucket == nil && len(node.Keys) == 0 && len(node.Measures) == 0 {
		// The one group still needs a column to be a row.
		node.Measures = []plan.Measure{plan.MustMeasure("count", nil)}
	}
	node.Input, q.rel.node = q.rel.node, node

	if err := q.readGroups(outputs); err != nil {
		return err
	}
	if q.Having != nil {
		q.rel.filter(q.having.expr)
	}
	if sample != nil {
		return q.fill(sample)
	}
	return nil
}

// readGroups rewrites the clauses that follow grouping to read its outputs.
func (q *selection) readGroups(outputs []plan.Binding) error {
	clauses := make([]*clause, 0, len(q.items)+len(q.order)+1)
	for _, it := range q.items {
		clauses = append(clauses, &it.clause)
	}
	if q.Having != nil {
		clauses = append(clauses, &q.having)
	}
	for i := range q.order {
		clauses = append(clauses, &q.order[i])
	}
	clauses = append(clauses, q.windows.clauses()...)
	available := q.available()
	for _, c := range clauses {
		c.expr = plan.Reuse(c.expr, outputs)
		stray := strayColumn(c.expr, available)
		switch {
		case stray == nil:
		case q.GroupBy != nil:
			return q.src.Errorf(c.at, "column %q must be in GROUP BY or inside an aggregate", q.nameOf(stray))
		default:
			return q.src.Errorf(c.at, "column %q must be selected by itself, which makes it a key, or be inside an aggregate", q.nameOf(stray))
		}
	}
	return nil
}

// available returns a test for the columns that the node has or the items will.
func (q *selection) available() func(*plan.Column) bool {
	set := make(map[*plan.Column]bool, 2*len(q.items))
	for _, c := range q.rel.node.Columns() {
		set[c] = true
	}
	for _, it := range q.items {
		set[it.column] = true
	}
	return func(c *plan.Column) bool { return set[c] || q.windows.defines(c) }
}

// nameOf returns the name by which the user knows a column of FROM.
func (q *selection) nameOf(c *plan.Column) string {
	for _, f := range q.rel.fields {
		if f.column == c {
			return f.name
		}
	}
	return c.Name
}
