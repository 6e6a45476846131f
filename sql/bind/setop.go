package bind

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

func (b *binder) setOperation(op *ast.SetOp) (*relation, error) {
	written := arms(nil, op, op)
	parts, err := each(written, b.query)
	if err != nil {
		return nil, err
	}
	if op.ByName {
		if err := b.alignByName(op, parts); err != nil {
			return nil, err
		}
	}
	for i, part := range parts {
		if n := len(parts[0].fields); len(part.fields) != n {
			return nil, b.src.Errorf(written[i], "each side of %s must have as many columns, but the first has %d and this one %d", op.Kind, n, len(part.fields))
		}
	}
	union, err := b.unite(op, parts)
	if err != nil {
		return nil, err
	}
	rel := newRelation(union)
	for i, c := range union.Output {
		if !slices.ContainsFunc(parts, func(part *relation) bool { return part.fields[i].column != part.time }) {
			rel.time = c
		}
	}
	switch {
	case op.Kind != ast.Union:
		rel.node = compareSides(op, union)
	case !op.All:
		rel.node = &plan.Aggregate{Input: union, Keys: plan.Pass(union.Columns())}
	}
	return rel, nil
}

// arms appends the queries that op combines. A chain of unions is one list, so
// long as that changes neither which rows are distinct nor which columns meet.
func arms(list []*ast.Select, op, top *ast.SetOp) []*ast.Select {
	for _, side := range []*ast.Select{op.Left, op.Right} {
		inner := side.SetOp
		bare := side.Declare == nil && side.With == nil && side.OrderBy == nil && side.Limit == nil
		if inner != nil && bare && top.Kind == ast.Union && inner.Kind == ast.Union && inner.ByName == top.ByName && (inner.All || !top.All) {
			list = arms(list, inner, top)
		} else {
			list = append(list, side)
		}
	}
	return list
}

// alignByName gives every part the fields of all, with NULL for those it lacks.
func (b *binder) alignByName(op *ast.SetOp, parts []*relation) error {
	var names []string
	places := map[string]int{}
	for _, part := range parts {
		for _, f := range part.fields {
			if _, known := places[strings.ToLower(f.name)]; !known {
				places[strings.ToLower(f.name)], names = len(names), append(names, f.name)
			}
		}
	}
	for _, part := range parts {
		if err := b.spend(op, len(names)); err != nil {
			return err
		}
		null, fields := part.compute(plan.Null(vec.Null)), make([]field, len(names))
		for i, name := range names {
			fields[i] = field{name: name, column: null}
		}
		for _, f := range part.fields {
			aligned := &fields[places[strings.ToLower(f.name)]]
			if aligned.column != null {
				return b.src.Errorf(op, "%s BY NAME needs distinct names, but one side has %q twice", op.Kind, f.name)
			}
			aligned.column = f.column
		}
		part.fields = fields
	}
	return nil
}

// unite returns the rows of all the parts, each column in their common type.
func (b *binder) unite(op *ast.SetOp, parts []*relation) (*plan.Union, error) {
	union, casts := &plan.Union{Parts: make([]plan.UnionPart, len(parts))}, make([][]plan.Binding, len(parts))
	for i, f := range parts[0].fields {
		values := make([]plan.Expr, len(parts))
		for p, part := range parts {
			values[p] = constantOr(part.node, part.fields[i].column)
		}
		values, err := b.unify(values)
		if err != nil {
			return nil, b.src.Errorf(op, "in column %d of %s: %w", i+1, op.Kind, err)
		}
		union.Output = append(union.Output, &plan.Column{Name: f.name, Type: values[0].ResultType()})
		b.derive(union.Output[i], values...)
		for p, value := range values {
			cast := plan.Define(value)
			if !cast.Passes() {
				casts[p] = append(casts[p], cast)
			}
			union.Parts[p].Columns = append(union.Parts[p].Columns, cast.Column)
		}
	}
	for p, part := range parts {
		union.Parts[p].Input = plan.Extend(part.node, casts[p]...)
	}
	return union, nil
}

// constantOr returns the constant that was selected as c, if one was, and else c.
// Constant text and exact numbers can take the other sides' type.
func constantOr(n plan.Node, c *plan.Column) plan.Expr {
	switch n := n.(type) {
	case *plan.Sort, *plan.Limit:
		return constantOr(*n.Inputs()[0], c)
	case *plan.Project:
		for _, b := range n.Bindings {
			if b.Column == c && b.Passes() {
				return constantOr(n.Input, c)
			} else if b.Column == c && plan.IsConstant(b.Expr) {
				return b.Expr
			}
		}
	}
	return c
}

// compareSides is INTERSECT or EXCEPT: it counts how often each row of a union
// comes from the left and from the right.
func compareSides(op *ast.SetOp, union *plan.Union) plan.Node {
	keys := plan.Pass(union.Columns())
	fromLeft := &plan.Column{Name: "left", Type: vec.Bool}
	for i := range union.Parts {
		part, flag := &union.Parts[i], plan.Define(plan.Bool(i == 0))
		part.Input, part.Columns = plan.Extend(part.Input, flag), append(part.Columns, flag.Column)
	}
	union.Output = append(union.Output, fromLeft)
	all, left := plan.MustMeasure("count", nil), plan.MustMeasure("sum", fromLeft)
	groups := &plan.Aggregate{Input: union, Keys: keys, Measures: []plan.Measure{all, left}}
	right, zero := plan.MustApply("-", all.Column, left.Column), plan.Long(0)
	times := plan.MustApply("least", left.Column, right)
	switch {
	case op.Kind == ast.Except && !op.All:
		return plan.Where(groups, plan.MustApply("=", right, zero))
	case op.Kind == ast.Except:
		times = plan.MustApply("-", left.Column, right)
	case !op.All:
		return plan.Where(groups, plan.MustApply(">", times, zero))
	}
	return &plan.Unnest{Input: groups, Times: times}
}
