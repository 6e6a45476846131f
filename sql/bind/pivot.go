package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// maxPivotColumns bounds the columns that PIVOT makes, since data may decide them.
const maxPivotColumns = 5000

// pivoting is one PIVOT while it is bound. It first aggregates by the groups and
// the keys, and then spreads those results over a column for each combination.
type pivoting struct {
	*binder
	*ast.Pivot
	groups []ast.Expr
	// cells has the groups, the keys, then the aggregates.
	cells *relation
}

// heading is a column's name, and the condition on the keys that it stands for.
type heading struct {
	name string
	cond plan.Expr
}

func (b *binder) pivot(written *ast.Pivot) (_ *relation, err error) {
	p := &pivoting{binder: b, Pivot: written, groups: written.GroupBy}
	if p.groups == nil && p.GroupsByRest {
		if p.groups, err = p.otherColumns(); err != nil {
			return nil, err
		}
	}
	keys := slices.Clone(p.groups)
	for _, key := range p.Keys {
		keys = append(keys, key.Expr)
	}
	query := p.over(keys...)
	query.GroupBy, query.Items = keys, append(query.Items, p.Aggregates...)
	if p.cells, err = b.query(query); err != nil {
		return nil, err
	}
	headings, err := p.headings()
	if err != nil {
		return nil, err
	}
	return p.spread(headings)
}

// over returns a query of the pivot's input.
func (p *pivoting) over(exprs ...ast.Expr) *ast.Select {
	query := &ast.Select{Span: p.Span, From: p.Input, Where: p.Where}
	for _, e := range exprs {
		query.Items = append(query.Items, ast.Item{Span: e.Pos(), Expr: e})
	}
	return query
}

// otherColumns returns the input's columns that no key or aggregate reads.
func (p *pivoting) otherColumns() (others []ast.Expr, err error) {
	input, err := p.from(p.Input)
	if err != nil {
		return nil, err
	}
	s := p.scope(input, "PIVOT")
	s.measures = newMeasures()
	var read []plan.Expr
	for _, key := range p.Keys {
		e, err := s.expr(key.Expr)
		if err != nil {
			return nil, err
		}
		read = append(read, e)
	}
	for _, item := range p.Aggregates {
		if _, err := s.expr(item.Expr); err != nil {
			return nil, err
		}
	}
	for _, e := range plan.Expressions(&plan.Aggregate{Measures: s.measures.list}) {
		read = append(read, *e)
	}
	used := plan.ColumnsOf(read...)
	for _, f := range input.fields {
		if !slices.Contains(used, f.column) {
			others = append(others, &ast.Column{Span: p.Span, Name: ast.Name{Span: p.Span, Text: f.name}})
		}
	}
	return others, nil
}

// headings returns every combination of the keys' values.
func (p *pivoting) headings() ([]heading, error) {
	all := []heading{{cond: plan.Bool(true)}}
	for i, key := range p.Keys {
		values, names, err := p.valuesOf(key)
		if err != nil {
			return nil, err
		}
		if len(all)*len(values)*len(p.Aggregates) > maxPivotColumns {
			return nil, p.src.Errorf(key, "PIVOT would make more than %d columns", maxPivotColumns)
		}
		var longer []heading
		for _, h := range all {
			for v, value := range values {
				cond, err := plan.Apply("not_distinct", p.cells.fields[len(p.groups)+i].column, value)
				if err != nil {
					return nil, p.place(key, err)
				}
				longer = append(longer, heading{h.name + "_" + names[v], plan.Connect(false, h.cond, cond)})
			}
		}
		all = longer
	}
	return all, nil
}

// valuesOf returns a key's values and their names.
func (p *pivoting) valuesOf(key ast.PivotKey) (values []plan.Expr, names []string, err error) {
	for _, item := range key.Values {
		v, err := p.constant(item.Expr, "PIVOT")
		if err != nil {
			return nil, nil, err
		}
		values, names = append(values, &plan.Const{Value: v}), append(names, cmp.Or(item.Alias.Text, valueName(v)))
	}
	if key.Values != nil {
		return values, names, nil
	}
	found, err := p.findValues(key)
	for row := 0; err == nil && row < found.Len(); row++ {
		values, names = append(values, &plan.Const{Value: found.Value(row)}), append(names, valueName(found.Value(row)))
	}
	return values, names, err
}

// findValues runs a key's query or, if it has none, one for its values in order.
func (p *pivoting) findValues(key ast.PivotKey) (*vec.Vector, error) {
	query := key.Select
	if query == nil {
		query = p.over(key.Expr)
		query.Distinct, query.OrderBy = true, []ast.OrderKey{{Span: key.Span, Expr: key.Expr}}
	}
	rel, err := p.query(query)
	if err != nil {
		return nil, err
	}
	if len(rel.fields) != 1 {
		return nil, p.src.Errorf(query, "the query of PIVOT's values must have one column, not %d", len(rel.fields))
	}
	if key.Select == nil {
		rel.filter(plan.NotNull(rel.fields[0].column))
	}
	rows, err := p.Run(&plan.Limit{Input: rel.visible(), Count: maxPivotColumns + 1})
	if err != nil {
		return nil, p.placer(key)(err)
	}
	if rows.Rows == 0 {
		return nil, p.src.Errorf(key, "PIVOT found no values to make columns of")
	}
	return rows.Cols[0], nil
}

func valueName(v vec.Value) string {
	if !v.Valid {
		return "NULL"
	}
	return fn.Text(v)
}

// spread returns a row for each group, with the cells under their headings.
func (p *pivoting) spread(headings []heading) (*relation, error) {
	columns := p.cells.columns()
	groups, results := columns[:len(p.groups)], columns[len(p.groups)+len(p.Keys):]
	node := &plan.Aggregate{Input: p.cells.node, Keys: plan.Pass(groups)}
	rel := &relation{fields: slices.Clone(p.cells.fields[:len(groups)])}
	var conds []plan.Expr
	var counts []plan.Binding
	for _, h := range headings {
		conds = append(conds, h.cond)
		for i, item := range p.Aggregates {
			m := plan.MustMeasure("any_value", plan.OnlyIf(h.cond, results[i]))
			p.derive(m.Column, results[i])
			f := field{name: h.name[1:] + p.suffix(item), column: m.Column}
			if call, ok := item.Expr.(*ast.Call); ok && isCount(call.Name.Text) {
				counts = append(counts, plan.Define(plan.MustApply("coalesce", m.Column, plan.Long(0))))
				f.column = counts[len(counts)-1].Column
			}
			node.Measures, rel.fields = append(node.Measures, m), append(rel.fields, f)
		}
	}
	if !p.GroupsByRest {
		node.Input = plan.Where(node.Input, plan.Connect(true, conds...))
	}
	rel.node = plan.Extend(node, counts...)
	return rel, nil
}

// isCount reports whether an aggregate is 0 for no rows.
func isCount(name string) bool {
	return slices.Contains(strings.Split(name, "_"), "count") || name == "countif"
}

// suffix tells apart the columns of one heading.
func (p *pivoting) suffix(item ast.Item) string {
	if item.Alias.Text == "" && len(p.Aggregates) == 1 {
		return ""
	}
	return "_" + cmp.Or(item.Alias.Text, p.src.TextOf(item.Expr))
}
