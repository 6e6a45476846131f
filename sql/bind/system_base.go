package bind

import (
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// base says what an array's first subscript is. PostgreSQL's catalog has some that
// count from 0, and so does whatever is made of those, but for a slice.
type base uint8

const (
	fromOne base = iota
	fromZero
	fromEither // it depends on the row
)

// noteBase remembers an array that is made of others, if any of those counts from 0.
func (p *postgres) noteBase(e plan.Expr, parts []plan.Expr) {
	if len(p.bases) == 0 || !e.ResultType().IsArray() {
		return
	}
	var bases []base
	for _, part := range parts {
		c, constant := part.(*plan.Const)
		if empty := constant && c.Value.Text == ""; part.ResultType().IsArray() && !empty {
			bases = append(bases, p.bases[part])
		}
	}
	switch bases = slices.Compact(bases); {
	case slices.Contains(parts, e):
	case len(bases) > 1:
		p.bases[e] = fromEither
	case len(bases) == 1:
		p.bases[e] = bases[0]
	}
}

// subscriptShift returns what makes a position from 1 of an array's subscript.
func (b *binder) subscriptShift(at ast.Node, array plan.Expr) (plan.Expr, error) {
	switch b.bases[array] {
	case fromOne:
		return plan.Long(0), nil
	case fromZero:
		return plan.Long(1), nil
	}
	return nil, b.src.Errorf(at, "this array is made of some that count from 0 and some that count from 1: slice the former, as in indkey[:]")
}

// applyFromZero binds a call whose first argument is an array that may count from 0.
func (s scope) applyFromZero(call *ast.Call, args []plan.Expr) (plan.Expr, error) {
	name := call.Name.Text
	takesSubscripts, givesOne := name == "array_extract" || name == "array_slice", name == "array_position" || name == "list_position"
	if !takesSubscripts && !givesOne {
		return s.applyFunction(call, args)
	}
	shift, err := s.subscriptShift(call, args[0])
	for i := 1; takesSubscripts && i < len(args) && err == nil; i++ {
		args[i], err = s.apply(call, "+", args[i], shift)
	}
	if err != nil {
		return nil, err
	}
	e, err := s.apply(call, name, args...)
	if err != nil || takesSubscripts {
		return e, err
	}
	return s.apply(call, "-", e, shift)
}
