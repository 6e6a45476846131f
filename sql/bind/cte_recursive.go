package bind

import (
	"cmp"
	"fmt"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// maxWidenings is how often a recursive query's types may grow to hold what its
// step yields. Only the scale of a DECIMAL can go on growing.
const maxWidenings = 3

// recursive binds a query of WITH RECURSIVE, which need not read itself.
func (b *binder) recursive(c *cte) (*relation, error) {
	self := &cte{CTE: c.CTE, outer: b.ctes, unfinished: true}
	b.ctes = self
	s, op := c.Select, c.Select.SetOp
	if op == nil || op.Kind != ast.Union || op.ByName {
		return b.query(s)
	}
	if err := b.introduce(s.Declare, s.With); err != nil {
		return nil, err
	}
	seed, err := b.query(op.Left)
	if err == nil {
		err = b.rename(seed, c.Columns)
	}
	if err != nil {
		return nil, err
	}
	b.serial++
	node := &plan.Recursion{Name: fmt.Sprint(c.Name.Text, "#", b.serial), Distinct: !op.All}
	for _, f := range seed.fields {
		out := &plan.Column{Name: f.name, Type: f.column.Type}
		b.derive(out, f.column)
		node.Output = append(node.Output, out)
	}
	step, err := b.step(self, node)
	switch {
	case err != nil:
		return nil, err
	case !self.used:
		b.reach = c.reach
		return b.query(s)
	case s.OrderBy != nil || s.Limit != nil:
		return nil, b.src.Unsupported(op, "ORDER BY or LIMIT on a recursive query")
	}
	var seedErr, stepErr error
	node.Seed, seedErr = partOf(seed, node.Output)
	node.Step, stepErr = partOf(step, node.Output)
	return newRelation(node), b.place(op, cmp.Or(seedErr, stepErr))
}

// step binds the recursive term, and widens the node's types until they hold it.
func (b *binder) step(self *cte, node *plan.Recursion) (*relation, error) {
	op := self.Select.SetOp
	for range maxWidenings + 1 {
		self.rows = b.copyOf(newRelation(&plan.Previous{Name: node.Name, Output: node.Output}))
		step, err := b.query(op.Right)
		if err != nil || !self.used {
			return step, err
		}
		if len(step.fields) != len(node.Output) {
			return nil, b.src.Errorf(op, "the left side of UNION has %s, and the right %d", plural(len(node.Output), "column"), len(step.fields))
		}
		widened := false
		for i, c := range step.columns() {
			out := node.Output[i]
			common, ok := fn.Common(out.Type, c.Type)
			if !ok {
				return nil, b.src.Errorf(op, "in column %d of UNION: %s and %s cannot be mixed without a cast", i+1, out.Type, c.Type)
			}
			out.Type, widened = common, widened || common != out.Type
		}
		if !widened {
			return step, nil
		}
	}
	return nil, b.src.Errorf(op, "the types of %q grow with each round: cast the columns after UNION", self.Name.Text)
}

// partOf converts a relation's fields to the types of some columns.
func partOf(r *relation, like []*plan.Column) (plan.UnionPart, error) {
	columns := r.columns()
	for i, c := range columns {
		e, err := plan.Convert(c, like[i].Type)
		if err != nil {
			return plan.UnionPart{}, err
		}
		columns[i] = r.compute(e)
	}
	return plan.UnionPart{Input: r.node, Columns: columns}, nil
}
