package plan

import (
	"fmt"
	"slices"
)

// Union yields the rows of each of its parts in turn.
type Union struct {
	Parts  []UnionPart
	Output []*Column
}

// UnionPart is an input of a [Union], with its column for each of the output's.
// They have the output's types.
type UnionPart struct {
	Input   Node
	Columns []*Column
}

// Columns implements [Node].
func (u *Union) Columns() []*Column { return slices.Clip(u.Output) }

// Inputs implements [Node].
func (u *Union) Inputs() []*Node {
	inputs := make([]*Node, len(u.Parts))
	for i := range u.Parts {
		inputs[i] = &u.Parts[i].Input
	}
	return inputs
}

func (u *Union) String() string { return fmt.Sprintf("Union [%s]", list(u.Output)) }

// Trim implements [Trimmer].
func (u *Union) Trim(needed func(*Column) bool) []*Column {
	var read []*Column
	for i := range u.Parts {
		part := &u.Parts[i]
		part.Columns = keepBeside(part.Columns, u.Output, needed)
		read = append(read, part.Columns...)
	}
	u.Output = keepBeside(u.Output, u.Output, needed)
	return read
}

// keepBeside returns the columns whose counterparts in others are needed.
func keepBeside(columns, others []*Column, needed func(*Column) bool) []*Column {
	var kept []*Column
	for i, other := range others {
		if needed(other) {
			kept = append(kept, columns[i])
		}
	}
	return kept
}

// With yields Body's rows. It computes Shared once, for each [Recall] of it
// within Body.
type With struct {
	Name         string
	Body, Shared Node
}

// Recall yields, in order, the rows that a [With] above it shares.
type Recall struct {
	With *With
	// Output has a new column for each of Of, which are columns of the shared node.
	Output, Of []*Column
}

// Recalls returns the recalls of w.
func (w *With) Recalls() []*Recall {
	var found []*Recall
	EachNode(w.Body, func(n Node) {
		if r, ok := n.(*Recall); ok && r.With == w {
			found = append(found, r)
		}
	})
	return found
}

// EachNode visits n and all the nodes under it.
func EachNode(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		EachNode(*input, visit)
	}
}

// Columns implements [Node].
func (w *With) Columns() []*Column { return w.Body.Columns() }

// Inputs implements [Node].
func (w *With) Inputs() []*Node { return []*Node{&w.Body, &w.Shared} }

func (w *With) String() string { return "With " + w.Name }

// Order implements [Orderer].
func (w *With) Order() []SortKey { return Order(w.Body) }

// Carried implements [Carrier].
func (w *With) Carried() []*Column { return w.Columns() }

// Sifted implements [Sieve].
func (w *With) Sifted() []*Column { return w.Columns() }

// Columns implements [Node].
func (r *Recall) Columns() []*Column { return slices.Clip(r.Output) }

// Inputs implements [Node].
func (*Recall) Inputs() []*Node { return nil }

func (r *Recall) String() string { return fmt.Sprintf("Recall %s [%s]", r.With.Name, list(r.Output)) }

// Trim implements [Trimmer].
func (r *Recall) Trim(needed func(*Column) bool) []*Column {
	r.Of, r.Output = keepBeside(r.Of, r.Output, needed), keepBeside(r.Output, r.Output, needed)
	return nil
}

// Order implements [Orderer].
func (r *Recall) Order() []SortKey { return projectOrder(Order(r.With.Shared), r.Bindings()) }

// Bindings defines r's columns by those of the shared node.
func (r *Recall) Bindings() []Binding {
	bindings := make([]Binding, len(r.Output))
	for i, c := range r.Output {
		bindings[i] = Binding{Column: c, Expr: r.Of[i]}
	}
	return bindings
}
