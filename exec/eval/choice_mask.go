package eval

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// masking is a CASE that only makes some numbers NULL, as an aggregate's FILTER does.
type masking struct {
	when, then Expr
	mask       vec.Mask
	out        vec.Vector
}

// masking returns nil unless e has that form, and its result costs nothing to compute.
func (c compiler) masking(e *plan.Case) *masking {
	otherwise, ok := e.Else.(*plan.Const)
	if !ok || otherwise.Value.Valid || len(e.Branches) != 1 || e.ResultType().InBytes() {
		return nil
	}
	switch only := e.Branches[0]; only.Then.(type) {
	case *plan.Column, *plan.Const:
		return &masking{when: c.compile(only.When), then: c.compile(only.Then), out: vec.Vector{Type: e.ResultType()}}
	}
	return nil
}

func (m *masking) Eval(b *vec.Batch) (_ *vec.Vector, err error) {
	if m.mask, err = Select(m.mask, m.when, b); err != nil {
		return nil, err
	}
	values, err := m.then.Eval(b)
	if err != nil {
		return nil, err
	}
	asm.And(m.mask, values.Valid)
	m.out.Ints, m.out.Floats, m.out.Valid = values.Ints, values.Floats, m.mask
	return &m.out, nil
}
