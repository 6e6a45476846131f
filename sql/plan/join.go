package plan

import "slices"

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

// JoinKey is an equality between the two sides, whose values are equal exactly
// when their representations are.
type JoinKey struct {
	Left, Right Expr
	// NullsMatch makes it IS NOT DISTINCT FROM.
	NullsMatch bool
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

// Join matches the rows that agree on Keys and meet Cond. Its columns are the
// left's, then the right's or Mark.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey
	Cond        Expr    // may be nil
	Mark        *Column // a BOOLEAN that is never NULL
	// Ordered keeps the left's order, with each row's matches in the right's.
	// Otherwise the rows are in no order. It is never set for a right or full join.
	Ordered bool
}

// NewJoin returns a join on conjuncts, of which it makes keys where it can.
func NewJoin(kind JoinKind, left, right Node, on ...Expr) *Join {
	j := &Join{Kind: kind, Left: left, Right: right}
	if len(on) > 0 {
		j.Cond = And(on...)
	}
	if kind == MarkJoin {
		j.Mark = &Column{Name: "mark", Type: And().ResultType()}
	}
	return j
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
	return string(line("Join "+j.Kind.String()).keys(list(j.Keys)).when(j.Cond != nil, "on %s", j.Cond))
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
	if j.Kind == RightJoin || j.Kind == FullJoin {
		return nil
	}
	return j.Left.Columns()
}
