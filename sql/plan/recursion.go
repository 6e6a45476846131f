package plan

import (
	"fmt"
	"slices"
)

// Recursion yields the rows of Seed, and then round after round those of Step,
// until a round has none. Step reads the round before through a [Previous].
type Recursion struct {
	// Name is unique in the statement.
	Name       string
	Seed, Step UnionPart
	Output     []*Column
	// Distinct drops from each round the rows that have been yielded already.
	Distinct bool
}

// Previous yields the last round of the [Recursion] of that name above it.
type Previous struct {
	Name   string
	Output []*Column
}

// Columns implements [Node].
func (r *Recursion) Columns() []*Column { return slices.Clip(r.Output) }

// Inputs implements [Node].
func (r *Recursion) Inputs() []*Node { return []*Node{&r.Seed.Input, &r.Step.Input} }

func (r *Recursion) String() string {
	return string(line(fmt.Sprintf("Recursion %s [%s]", r.Name, list(r.Output))).when(r.Distinct, "distinct"))
}

// Trim implements [Trimmer].
func (r *Recursion) Trim(func(*Column) bool) []*Column {
	return slices.Concat(r.Seed.Columns, r.Step.Columns)
}

// Columns implements [Node].
func (p *Previous) Columns() []*Column { return slices.Clip(p.Output) }

// Inputs implements [Node].
func (*Previous) Inputs() []*Node { return nil }

func (p *Previous) String() string { return fmt.Sprintf("Previous %s [%s]", p.Name, list(p.Output)) }

// Trim implements [Trimmer].
func (*Previous) Trim(func(*Column) bool) []*Column { return nil }

// Unsettled reports whether n's rows change within one run of a statement: with
// the row of an outer query, or with the round of a recursion above n.
func Unsettled(n Node) bool {
	var read, own []string
	EachWithin(n, func(n Node) {
		switch n := n.(type) {
		case *Previous:
			read = append(read, n.Name)
		case *Recursion:
			own = append(own, n.Name)
		}
	})
	return AnyExpr(n, HasParam) || slices.ContainsFunc(read, func(name string) bool { return !slices.Contains(own, name) })
}
