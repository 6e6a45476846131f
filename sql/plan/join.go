package plan

import (
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// JoinKind says what a join makes of a left row and its matches.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin  JoinKind = iota // a row for each match
	LeftJoin                   // also a row with NULLs for a left row with none
	RightJoin                  // also a row with NULLs for a right row with none
	FullJoin                   // both of those
	SemiJoin                   // the left rows with a match, and only their columns
	AntiJoin                   // the left rows with none, and only their columns
	MarkJoin                   // every left row, then Mark: whether it has a match
	SingleJoin                 // a left join in which a second match is an error
)

var joinNames = [...]string{"inner", "left", "right", "full", "semi", "anti", "mark", "single"}

func (k JoinKind) String() string { return joinNames[k] }

// Pairs reports whether the join yields the right side's columns.
func (k JoinKind) Pairs() bool { return k != SemiJoin && k != AntiJoin && k != MarkJoin }

// PadsLeft reports whether the join yields right rows with NULLs for the left's columns.
func (k JoinKind) PadsLeft() bool { return k == RightJoin || k == FullJoin }

// PadsRight reports whether the join yields left rows with NULLs for the right's columns.
func (k JoinKind) PadsRight() bool { return k == LeftJoin || k == FullJoin || k == SingleJoin }

// Join matches the rows that agree on Keys and meet Cond. Its columns are the
// left's, then the right's or Mark.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey
	// Cond may be nil. Each of its conjuncts sees only the pairs of rows that
	// agree on the keys and meet the conjuncts before it.
	Cond Expr
	Mark *Column // a BOOLEAN that is never NULL
	// Ordered keeps the left's order, with each row's matches in the right's.
	// Otherwise the rows are in no order. It is never set for a right or full join.
	Ordered bool
	// HoldLeft reads the left rows into memory first, so that only the right
	// rows with their keys are read. It is never set for a right or full join.
	HoldLeft bool
}

// NewJoin returns a join on conjuncts, of which it makes keys where it can.
func NewJoin(kind JoinKind, left, right Node, on ...Expr) *Join {
	j := &Join{Kind: kind, Left: left, Right: right}
	if kind == MarkJoin {
		j.Mark = &Column{Name: "mark", Type: vec.Bool}
	}
	j.SetOn(on...)
	return j
}

// Conjuncts returns the join's keys and then its conditions.
func (j *Join) Conjuncts() []Expr {
	var on []Expr
	for _, key := range j.Keys {
		on = append(on, key.Equality())
	}
	return append(on, j.Conditions()...)
}

// Conditions returns the conjuncts of Cond.
func (j *Join) Conditions() []Expr {
	if j.Cond == nil {
		return nil
	}
	return Conjuncts(j.Cond)
}

// SetOn replaces the join's keys and condition.
//
// A key is computed for every row of its side. So an equality that can fail
// becomes one only for want of any other, and is then computed only for the
// rows that meet the earlier conjuncts on that side.
func (j *Join) SetOn(on ...Expr) {
	j.Keys, j.Cond = nil, nil
	sides := SidesOf(j.Left, j.Right)
	var rest []Expr
	for _, e := range Conjuncts(Connect(false, on...)) {
		if key, ok := sides.key(e); ok && !CanFail(e) {
			j.Keys = append(j.Keys, key)
		} else if !IsTrue(e) {
			rest = append(rest, e)
		}
	}
	for i := 0; i < len(rest) && len(j.Keys) == 0; i++ {
		if key, ok := sides.key(rest[i]); ok {
			key.Left, key.Right = shield(key.Left, rest[:i], sides.Left), shield(key.Right, rest[:i], sides.Right)
			j.Keys, rest = []JoinKey{key}, slices.Delete(rest, i, i+1)
		}
	}
	if len(rest) > 0 {
		j.Cond = And(rest...)
	}
}

// shield makes e NULL, rather than let it fail, for rows that fail one of the
// conjuncts on its side.
func shield(e Expr, conjuncts []Expr, side Side) Expr {
	for _, guard := range slices.Backward(conjuncts) {
		if CanFail(e) && side.Supplies(guard) && !Volatile(guard) {
			e = OnlyIf(guard, e)
		}
	}
	return e
}

// Columns implements [Node].
func (j *Join) Columns() []*Column {
	switch {
	case j.Kind.Pairs():
		return slices.Concat(j.Left.Columns(), j.Right.Columns())
	case j.Kind == MarkJoin:
		return append(slices.Clip(j.Left.Columns()), j.Mark)
	}
	return j.Left.Columns()
}

// Inputs implements [Node].
func (j *Join) Inputs() []*Node { return []*Node{&j.Left, &j.Right} }

func (j *Join) String() string {
	return string(line("Join "+j.Kind.String()).keys(list(j.Keys)).when(j.Cond != nil, "on %s", j.Cond).
		when(j.HoldLeft, "holding the left"))
}

// Expressions implements [Computer].
func (j *Join) Expressions() []*Expr {
	if j.Cond == nil {
		return keyExpressions(j.Keys)
	}
	return append(keyExpressions(j.Keys), &j.Cond)
}

// Trim implements [Trimmer].
func (*Join) Trim(func(*Column) bool) []*Column { return nil }

// Order implements [Orderer].
func (j *Join) Order() []SortKey {
	if !j.Ordered {
		return nil
	}
	return Order(j.Left)
}

// Carried implements [Carrier].
func (j *Join) Carried() []*Column {
	if j.Kind.PadsLeft() {
		return nil
	}
	return j.Left.Columns()
}
