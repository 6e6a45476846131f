package plan

import (
	"fmt"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// JoinKey is an equality between the two sides, whose values are equal exactly
// when their representations are.
type JoinKey struct {
	Left, Right Expr
	// NullsMatch makes it IS NOT DISTINCT FROM.
	NullsMatch bool
}

// NewJoinKey returns the key left = right. It brings the two to one layout and
// unit, without making any values equal that were not.
func NewJoinKey(left, right Expr) (key JoinKey, err error) {
	l, r := left.ResultType(), right.ResultType()
	common, ok := fn.Common(l, r)
	if !ok {
		return key, fmt.Errorf("cannot join %s to %s without a cast", l, r)
	}
	if l.HeldLike(r) {
		return JoinKey{Left: left, Right: right}, nil
	}
	if key.Left, err = exactlyOrNull(left, common); err != nil {
		return key, err
	}
	key.Right, err = exactlyOrNull(right, common)
	return key, err
}

// exactlyOrNull converts e to t. A value that t cannot hold equals no t, and
// so becomes NULL.
func exactlyOrNull(e Expr, t vec.Type) (Expr, error) {
	if e.ResultType().HeldLike(t) {
		return e, nil
	}
	cast, err := fn.Cast(e.ResultType(), t, true)
	if err != nil {
		return nil, err
	}
	converted := Fold(cast, e)
	return OnlyIf(MustApply("=", converted, e), converted), nil
}

// Equality returns the key as a condition.
func (k JoinKey) Equality() Expr {
	if k.NullsMatch {
		return MustApply("not_distinct", k.Left, k.Right)
	}
	return MustApply("=", k.Left, k.Right)
}

func (k JoinKey) String() string {
	if k.NullsMatch {
		return operand(k.Left) + " IS NOT DISTINCT FROM " + operand(k.Right)
	}
	return operand(k.Left) + " = " + operand(k.Right)
}

func keyExpressions(keys []JoinKey) []*Expr {
	var places []*Expr
	for i := range keys {
		places = append(places, &keys[i].Left, &keys[i].Right)
	}
	return places
}

// Side is the columns of one input of a join.
type Side map[*Column]bool

// SideOf returns n's columns.
func SideOf(n Node) Side {
	columns := n.Columns()
	side := make(Side, len(columns))
	for _, c := range columns {
		side[c] = true
	}
	return side
}

// Supplies reports whether e reads the side's columns, and no others.
func (s Side) Supplies(e Expr) bool {
	reads := false
	return !Contains(e, func(e Expr) bool {
		c, ok := e.(*Column)
		reads = reads || ok
		return ok && !s[c]
	}) && reads
}

// Sides is the columns of both inputs of a join.
type Sides struct{ Left, Right Side }

// SidesOf returns the columns of two nodes.
func SidesOf(left, right Node) Sides { return Sides{SideOf(left), SideOf(right)} }

// key returns e as a key, if it is an equality between the sides.
func (s Sides) key(e Expr) (JoinKey, bool) {
	call, ok := e.(*Call)
	if !ok || call.Func.Name != "=" && call.Func.Name != "not_distinct" || Erratic(e) {
		return JoinKey{}, false
	}
	left, right := call.Args[0], call.Args[1]
	if !s.Left.Supplies(left) {
		left, right = right, left
	}
	if !s.Left.Supplies(left) || !s.Right.Supplies(right) {
		return JoinKey{}, false
	}
	if call.Func.Name == "not_distinct" { // a conversion's NULL would match a real one
		return JoinKey{Left: left, Right: right, NullsMatch: true}, left.ResultType().HeldLike(right.ResultType())
	}
	key, err := NewJoinKey(left, right)
	return key, err == nil
}
