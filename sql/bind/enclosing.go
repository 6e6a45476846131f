package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// enclosing is the place of a subquery in the query around it, in a list that
// runs outwards.
type enclosing struct {
	scope scope
	outer *enclosing
	// given defines the parameters by which the subquery reads the scope.
	given plan.Arguments
}

func (s scope) enclose(outer *enclosing) *enclosing {
	return &enclosing{scope: s, outer: outer, given: plan.Arguments{}}
}

// pass returns what stands for an expression of e's scope within the subquery.
func (e *enclosing) pass(value plan.Expr) plan.Expr {
	if plan.IsConstant(value) {
		return value
	}
	for p, known := range e.given {
		if plan.Equal(known, value) {
			return p
		}
	}
	p := &plan.Param{Name: plan.ShortName(value.String()), Type: value.ResultType()}
	e.given[p] = value
	e.scope.derive(p, value)
	return p
}

// ownerOf returns the outer query that a name belongs to, or nil if it is for
// s to find or to refuse. The nearest column wins, and then the nearest item.
// After grouping, this query's items hide outer columns.
func (s scope) ownerOf(ref *ast.Column) *enclosing {
	if s.outer == nil || s.hasColumn(ref) || (s.computed || s.groups != nil) && s.hasItem(ref) {
		return nil
	}
	for e := s.outer; e != nil; e = e.outer {
		if e.scope.hasColumn(ref) {
			return e
		}
	}
	for e := s.outer; e != nil && !s.hasItem(ref); e = e.outer {
		if e.scope.hasItem(ref) {
			return e
		}
	}
	return nil
}

// hasColumn reports whether FROM has the column or, if it is named, its table.
func (s scope) hasColumn(ref *ast.Column) bool {
	return len(s.input.find(ref)) > 0 || slices.ContainsFunc(s.input.fields, func(f field) bool { return f.belongsTo(ref.Table) })
}

func (s scope) hasItem(ref *ast.Column) bool {
	return ref.Table.Text == "" && slices.ContainsFunc(s.aliases, func(it *item) bool { return strings.EqualFold(it.name, ref.Name.Text) })
}

// ownedAggregate binds an aggregate call in the query that it belongs to: as in
// the standard, the innermost one whose columns it reads.
func (s scope) ownedAggregate(call *ast.Call) (plan.Expr, error) {
	owner := s.aggregator(call)
	if owner == nil {
		return s.aggregate(call)
	}
	defer s.restore(s.reach)
	s.outer = owner.outer
	e, err := owner.scope.aggregate(call)
	if err != nil {
		return nil, err
	}
	return owner.pass(e), nil
}

// aggregator returns the outer query whose rows a call aggregates, or nil.
func (s scope) aggregator(call *ast.Call) *enclosing {
	if s.outer == nil {
		return nil
	}
	s.measures, s.windows, s.groups, s.computed = nil, nil, nil, false
	m, err := s.measure(call)
	if err != nil || len(plan.ColumnsOf(m.Args...)) > 0 {
		return nil
	}
	for e := s.outer; e != nil; e = e.outer {
		if slices.ContainsFunc(m.Args, e.supplies) {
			return e
		}
	}
	return nil
}

// supplies reports whether an expression reads one of e's parameters.
func (e *enclosing) supplies(expr plan.Expr) bool {
	return plan.Contains(expr, func(part plan.Expr) bool {
		p, ok := part.(*plan.Param)
		return ok && e.given[p] != nil
	})
}

// valuesWithin binds VALUES, whose cells may read an outer query.
func (b *binder) valuesWithin(rows [][]ast.Expr) (*relation, error) {
	if b.outer == nil {
		return b.values(rows)
	}
	s, correlated := b.scope(newRelation(plan.OneRow()), "VALUES"), false
	union, parts := &plan.Union{}, make([]plan.Project, len(rows))
	for i := range rows[0] {
		cells, err := each(rows, func(row []ast.Expr) (plan.Expr, error) { return s.expr(row[i]) })
		if err != nil {
			return nil, err
		}
		if cells, err = unify(cells); err != nil {
			return nil, b.src.Errorf(rows[0][i], "in column %d of VALUES: %w", i+1, err)
		}
		column := plan.Column{Name: "column" + strconv.Itoa(i+1), Type: cells[0].ResultType()}
		for row, cell := range cells {
			own := column
			parts[row].Bindings = append(parts[row].Bindings, plan.Binding{Column: &own, Expr: cell})
		}
		union.Output, correlated = append(union.Output, &column), correlated || slices.ContainsFunc(cells, plan.HasParam)
	}
	if !correlated {
		return b.values(rows)
	}
	for i := range parts {
		parts[i].Input = plan.OneRow()
		union.Parts = append(union.Parts, plan.UnionPart{Input: &parts[i], Columns: parts[i].Columns()})
	}
	return newRelation(union), nil
}
