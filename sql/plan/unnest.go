package plan

import (
	"fmt"
	"slices"
)

// Unnest yields each input row, in order, once for each element of its longest
// array. Its columns are the input's, the elements, then Ordinal.
type Unnest struct {
	Input Node
	// Arrays defines a column by the elements of each array, then NULLs.
	Arrays []Binding
	// Times, if set, is a LONG that says how often in place of the arrays.
	Times Expr
	// Ordinal, if set, counts a row's elements from 1.
	Ordinal *Column
	// Outer yields a row that has no elements once, with NULLs.
	Outer bool
}

// Columns implements [Node].
func (u *Unnest) Columns() []*Column {
	columns := appendBound(slices.Clip(u.Input.Columns()), u.Arrays)
	if u.Ordinal != nil {
		columns = append(columns, u.Ordinal)
	}
	return columns
}

// Inputs implements [Node].
func (u *Unnest) Inputs() []*Node { return []*Node{&u.Input} }

func (u *Unnest) String() string {
	if u.Times != nil {
		return "Repeat " + u.Times.String()
	}
	return string(line(fmt.Sprintf("Unnest [%s]", list(u.Arrays))).when(u.Outer, "outer"))
}

// Expressions implements [Computer].
func (u *Unnest) Expressions() (places []*Expr) {
	for i := range u.Arrays {
		places = append(places, &u.Arrays[i].Expr)
	}
	if u.Times != nil {
		places = append(places, &u.Times)
	}
	return places
}

// Trim implements [Trimmer]. Every array stays, since it may be the longest.
func (u *Unnest) Trim(needed func(*Column) bool) []*Column {
	if !needed(u.Ordinal) {
		u.Ordinal = nil
	}
	return nil
}

// Order implements [Orderer].
func (u *Unnest) Order() []SortKey { return Order(u.Input) }

// Carried implements [Carrier].
func (u *Unnest) Carried() []*Column { return u.Input.Columns() }

// Sifted implements [Sieve].
func (u *Unnest) Sifted() []*Column { return u.Input.Columns() }
