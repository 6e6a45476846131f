package bind

import (
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// grouping is the keys of a grouped SELECT.
type grouping struct {
	keys []plan.Binding
	// written has the expressions of GROUP BY, repeats included.
	written []clause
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
	} else if !g.has(e) {
		g.keys = append(g.keys, plan.Define(e))
	}
}

// has reports whether e is a key.
func (g *grouping) has(e plan.Expr) bool {
	return e == plan.Expr(g.time) || slices.ContainsFunc(g.keys, func(key plan.Binding) bool { return plan.Equal(key.Expr, e) })
}

// definition returns the expression of a key, given its column.
func (g *grouping) definition(c *plan.Column) plan.Expr {
	return g.keys[slices.IndexFunc(g.keys, func(key plan.Binding) bool { return key.Column == c })].Expr
}

// reads reports whether the groups depend on c.
func (g *grouping) reads(c *plan.Column) bool {
	return c == g.time || slices.ContainsFunc(g.keys, func(key plan.Binding) bool {
		return slices.Contains(plan.ColumnsOf(key.Expr), c)
	})
}

// groupBy finds the keys, if the rows are grouped.
func (q *selection) groupBy() (err error) {
	if len(q.measures.list)+len(q.groupingCalls) == 0 && !q.keysWritten() && !q.GroupByAll && q.Having == nil && q.SampleBy == nil {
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
		if err == nil {
			err = q.checkKeyIsApart(key)
		}
		if err != nil {
			return err
		}
		q.groups.add(key.expr)
		q.groups.written = append(q.groups.written, key)
	}
	if !q.keysWritten() {
		for _, it := range q.items {
			if !it.aggregated && !it.windowed && !it.unnested && len(plan.ColumnsOf(it.expr)) > 0 {
				q.groups.add(it.expr)
			}
		}
	}
	return nil
}

func (q *selection) keysWritten() bool { return q.GroupBy != nil || q.GroupingSets != nil }

// groupKey binds one key of GROUP BY, where a column hides an item of its name.
func (q *selection) groupKey(written ast.Expr) (clause, error) {
	if ref, ok := written.(*ast.Column); ok && len(q.rel.find(ref)) == 1 {
		e, err := q.resolve(q.rel, ref)
		return clause{written, e}, err
	}
	switch it, err := q.itemFor(written); {
	case err != nil:
		return clause{}, err
	case it == nil:
		e, err := q.rows("GROUP BY").expr(written)
		return clause{written, e}, err
	default:
		return it.clause, q.rows("GROUP BY").admit(written, it)
	}
}

func (q *selection) bindHaving() (err error) {
	if q.Having != nil {
		q.having.at = q.Having
		s := q.aggregates("HAVING")
		s.windows = nil
		q.having.expr, err = s.condition(q.Having)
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
		outputs = append(slices.Clip(outputs), plan.Binding{Column: sample.Column, Expr: sample.Time})
		q.rel.time = sample.Column
	} else if !slices.Contains(node.Columns(), q.rel.time) {
		q.rel.time = nil
	}
	if q.GroupingSets == nil {
		q.spanBuckets(node, q.rel, sample != nil)
	}
	if sample != nil {
		q.divide(node, sample)
	}
	node.Input = q.rel.node
	if err := q.aggregateBySets(node); err != nil {
		return err
	}
	if sample != nil && node.Bucket == nil {
		q.rel.sort(plan.SortKey{Column: sample.Column})
	}
	if err := q.readGroups(outputs); err != nil {
		return err
	}
	if q.Having != nil {
		q.rel.filter(q.having.expr)
	}
	if sample != nil {
		return q.fillGroups(sample)
	}
	return nil
}

// fillGroups applies FILL, after which only the selected aggregates are left.
// Windows come later, and so see the filled rows.
func (q *selection) fillGroups(sample *sampling) error {
	var filled []plan.Binding
	for _, it := range q.items {
		if it.aggregated = it.aggregated && !it.windowed && !it.unnested; it.aggregated {
			filled = append(filled, plan.Binding{Column: it.column, Expr: it.expr})
		}
	}
	groups := q.rel.node
	if err := q.fill(sample); err != nil || q.rel.node == groups {
		return err
	}
	if q.GroupingSets != nil {
		return q.src.Unsupported(q.SampleBy, "FILL with grouping sets")
	}
	available := q.available()
	for _, c := range q.laterClauses() {
		c.expr = plan.Reuse(c.expr, filled)
		if stray := strayColumn(c.expr, available); stray != nil {
			return q.src.Errorf(c.at, "with FILL, only the aggregates that are selected can be used here, and %s is not", stray)
		}
	}
	return nil
}

// laterClauses returns the expressions that are computed after HAVING.
func (q *selection) laterClauses() []*clause {
	var clauses []*clause
	for _, it := range q.items {
		clauses = append(clauses, &it.clause)
	}
	if q.Qualify != nil {
		clauses = append(clauses, &q.qualify)
	}
	for i := range q.order {
		clauses = append(clauses, &q.order[i])
	}
	for i := range q.unnestCalls {
		clauses = append(clauses, &q.unnestCalls[i].array)
	}
	return append(clauses, q.windows.clauses()...)
}

// readGroups rewrites the clauses that follow grouping to read its outputs.
func (q *selection) readGroups(outputs []plan.Binding) error {
	clauses := q.laterClauses()
	if q.Having != nil {
		clauses = append(clauses, &q.having)
	}
	available := q.available()
	for _, c := range clauses {
		c.expr = plan.Reuse(c.expr, outputs)
		stray := strayColumn(c.expr, available)
		switch {
		case stray == nil:
		case q.keysWritten():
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
	return func(c *plan.Column) bool { return set[c] || q.windows.defines(c) || q.isUnnestCall(c) }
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
