package plan

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// Sequence yields Count rows, each of which follows from its number alone.
type Sequence struct {
	Count        int64
	Progressions []Progression
	// Seed, if Seeded, makes the random functions of these rows repeatable.
	Seed   uint64
	Seeded bool
}

// Progression is a column that rises or falls, and fits its type throughout.
type Progression struct {
	Column *Column
	// First and Step have the column's layout.
	First, Step vec.Value
	// Listed holds every value if their steps differ, and Step only their sign.
	Listed []int64
}

// Columns implements [Node].
func (s *Sequence) Columns() []*Column {
	columns := make([]*Column, len(s.Progressions))
	for i, p := range s.Progressions {
		columns[i] = p.Column
	}
	return columns
}

// Inputs implements [Node].
func (*Sequence) Inputs() []*Node { return nil }

func (s *Sequence) String() string {
	return fmt.Sprintf("Sequence [%s] rows %d", list(s.Columns()), s.Count)
}

// Order implements [Orderer]. Any column could lead, and the last is a time if any is.
func (s *Sequence) Order() []SortKey {
	var keys []SortKey
	for _, p := range slices.Backward(s.Progressions) {
		keys = append(keys, SortKey{Column: p.Column, Desc: p.Step.Int < 0 || p.Step.Float < 0})
	}
	return keys
}

// Trim implements [Trimmer].
func (s *Sequence) Trim(needed func(*Column) bool) []*Column {
	s.Progressions = slices.DeleteFunc(s.Progressions, func(p Progression) bool { return !needed(p.Column) })
	return nil
}

// Accumulate adds, after its input's columns, a time: Start plus the steps of
// all earlier rows, of which a NULL counts as zero. It keeps its input's order.
type Accumulate struct {
	Input  Node
	Output *Column
	Start  int64
	Step   Expr // an integer
}

// Columns implements [Node].
func (a *Accumulate) Columns() []*Column { return append(slices.Clip(a.Input.Columns()), a.Output) }

// Inputs implements [Node].
func (a *Accumulate) Inputs() []*Node { return []*Node{&a.Input} }

func (a *Accumulate) String() string {
	return fmt.Sprintf("Accumulate %s from %s by %s", a.Output, literal(vec.IntValue(a.Output.Type, a.Start)), a.Step)
}

// Expressions implements [Computer].
func (a *Accumulate) Expressions() []*Expr { return []*Expr{&a.Step} }

// Trim implements [Trimmer].
func (*Accumulate) Trim(func(*Column) bool) []*Column { return nil }

// Carried implements [Carrier].
func (a *Accumulate) Carried() []*Column { return a.Input.Columns() }

// Order implements [Orderer].
func (a *Accumulate) Order() []SortKey {
	if step, ok := a.Step.(*Const); ok {
		return []SortKey{{Column: a.Output, Desc: step.Value.Int < 0}}
	}
	return Order(a.Input)
}
