package plan

import "slices"

// Share returns a node with n's columns and rows whose copies all yield the same
// rows, at little cost. Unless n is cheap that is a [Recall], whose [With] is
// in no plan until [PlaceShared] puts it there. Rows that are [Unsettled]
// cannot be held, so each copy computes them again.
func Share(name string, n Node) Node {
	if Cheap(n) || Unsettled(n) {
		return n
	}
	var c Copier
	columns := n.Columns()
	return &Recall{With: &With{Name: name, Shared: c.Node(n)}, Output: columns, Of: c.Columns(columns)}
}

// Cheap reports whether computing n again is better than holding its rows: it
// only filters and projects rows that are at hand, and the same way each time.
func Cheap(n Node) bool {
	switch n.(type) {
	case *Scan, *Values, *Sequence, *Recall:
		return true
	case *Filter, *Project, *Union:
		return !Holds(n, Volatile) && !Holds(n, HasSubquery) &&
			!slices.ContainsFunc(n.Inputs(), func(input *Node) bool { return !Cheap(*input) })
	}
	return false
}

// PlaceShared completes a plan that holds results of [Share]. What is recalled
// only once takes the place of its recall, and the rest is put above the plan.
func PlaceShared(root Node) Node {
	p := placer{recalls: map[*With]int{}}
	p.count(root, 1)
	root = p.inline(root)
	for _, w := range slices.Backward(p.withs) {
		if p.recalls[w] > 1 {
			w.Body, w.Shared, root = root, p.inline(w.Shared), w
		}
	}
	return root
}

type placer struct {
	recalls map[*With]int
	// withs lists those to be placed, each after those that it recalls.
	withs []*With
}

// count notes the recalls under a node that is run so many times: 1, or 2 for more.
func (p *placer) count(n Node, times int) {
	switch n := n.(type) {
	case *Recall:
		if p.recalls[n.With] == 0 {
			p.count(n.With.Shared, 1)
			p.withs = append(p.withs, n.With)
		}
		p.recalls[n.With] += times
	case *Recursion:
		p.count(n.Seed.Input, times)
		p.count(n.Step.Input, 2)
	default:
		for _, input := range n.Inputs() {
			p.count(*input, times)
		}
	}
}

func (p *placer) inline(n Node) Node {
	if r, ok := n.(*Recall); ok && p.recalls[r.With] == 1 {
		var c Copier
		c.Rename(r.Of, r.Output)
		return p.inline(Exactly(c.Node(r.With.Shared), r.Output))
	}
	for _, input := range n.Inputs() {
		*input = p.inline(*input)
	}
	return n
}

// Exactly returns a node that yields just the given columns of n, in order.
func Exactly(n Node, columns []*Column) Node {
	if slices.Equal(n.Columns(), columns) {
		return n
	}
	return &Project{Input: n, Bindings: Pass(columns)}
}
