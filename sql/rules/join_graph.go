package rules

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// graph is a group of inner joins taken apart: their inputs, the classes of
// columns that they hold equal, and their other conditions.
type graph struct {
	*estimator
	leaves []plan.Node
	leafOf map[*plan.Column]int
	// ordered keeps the first leaf leftmost, and the rows in its order.
	ordered bool

	classOf    map[*plan.Column]*class
	classes    []*class
	predicates []*predicate
}

// class is columns that are all equal, any of which can stand for the others.
type class struct {
	members []*plan.Column
	number  int
}

// predicate is a conjunct that is not a plain equality of two columns.
type predicate struct {
	plan.Expr
	leaves []int
	share  float64
	// risky ones can fail or are volatile. They run after all the others and in
	// their own order, unless nothing else connects two inputs.
	risky  bool
	placed bool
}

func (e *estimator) newGraph(top *plan.Join) *graph {
	g := &graph{estimator: e, leafOf: map[*plan.Column]int{}, classOf: map[*plan.Column]*class{}, ordered: top.Ordered}
	for _, conjunct := range g.addJoin(top, nil) {
		g.addConjunct(conjunct)
	}
	g.classes = slices.DeleteFunc(g.classes, func(c *class) bool { return c.members == nil })
	for i, c := range g.classes {
		c.number = i
	}
	return g
}

// addJoin adds the leaves under a join, and appends the conjuncts among them. A
// join with a risky condition stays whole, since moving it would change its rows.
func (g *graph) addJoin(j *plan.Join, conjuncts []plan.Expr) []plan.Expr {
	for _, input := range j.Inputs() {
		if inner, ok := bare(*input).(*plan.Join); ok && inner.Kind == plan.InnerJoin && allHarmless(inner) {
			conjuncts = g.addJoin(inner, conjuncts)
			continue
		}
		leaf := g.orderJoins(*input)
		for _, c := range leaf.Columns() {
			g.leafOf[c] = len(g.leaves)
		}
		g.leaves = append(g.leaves, leaf)
	}
	return append(conjuncts, j.Conjuncts()...)
}

func (g *graph) addConjunct(e plan.Expr) {
	if call, ok := e.(*plan.Call); ok && call.Func.Name == "=" {
		a, _ := call.Args[0].(*plan.Column)
		b, _ := call.Args[1].(*plan.Column)
		if a != nil && b != nil && a != b && a.Type.HeldLike(b.Type) {
			g.equate(a, b)
			return
		}
	}
	p := &predicate{Expr: e, share: share(e), risky: !harmless(e)}
	for _, c := range plan.ColumnsOf(e) {
		if !slices.Contains(p.leaves, g.leafOf[c]) {
			p.leaves = append(p.leaves, g.leafOf[c])
		}
	}
	if len(p.leaves) == 2 && isEquality(e) {
		p.share = 1 / min(g.rows(g.leaves[p.leaves[0]]), g.rows(g.leaves[p.leaves[1]]))
	}
	g.predicates = append(g.predicates, p)
}

func (g *graph) equate(a, b *plan.Column) {
	for _, c := range []*plan.Column{a, b} {
		if g.classOf[c] == nil {
			g.classOf[c] = &class{members: []*plan.Column{c}}
			g.classes = append(g.classes, g.classOf[c])
		}
	}
	into, from := g.classOf[a], g.classOf[b]
	if into == from {
		return
	}
	for _, c := range from.members {
		g.classOf[c] = into
	}
	into.members, from.members = append(into.members, from.members...), nil
}

// tree is a way to join some of a graph's leaves.
type tree struct {
	leaf         int
	probe, build *tree // nil in a leaf
	cost         float64
	*extent
}

// extent is what holds for some leaves, however they are joined.
type extent struct {
	leaves big.Int // a bit for each
	count  int
	rows   float64
	keys   []key // one for each class with a member here, in the classes' order
}

// key is the member that stands for a class in an extent.
type key struct {
	class  int
	column *plan.Column
	domain float64
}

func (x *extent) has(leaf int) bool { return x.leaves.Bit(leaf) != 0 }

// covers reports whether a and b together have all the leaves that p reads.
func (p *predicate) covers(a, b *extent) bool {
	return !slices.ContainsFunc(p.leaves, func(leaf int) bool { return !a.has(leaf) && !b.has(leaf) })
}

// links reports whether p needs both a and b, and nothing else.
func (p *predicate) links(a, b *extent) bool {
	return slices.ContainsFunc(p.leaves, a.has) && slices.ContainsFunc(p.leaves, b.has) && p.covers(a, b)
}

// leafTrees returns a tree for each leaf. Members of one class in the same leaf
// are compared there.
func (g *graph) leafTrees() []*tree {
	trees := make([]*tree, len(g.leaves))
	for i, leaf := range g.leaves {
		trees[i] = &tree{leaf: i, extent: &extent{count: 1, rows: g.rows(leaf)}}
		trees[i].leaves.SetBit(&trees[i].leaves, i, 1)
	}
	for _, class := range g.classes {
		for _, c := range class.members {
			leaf := g.leafOf[c]
			t := trees[leaf]
			if n := len(t.keys); n > 0 && t.keys[n-1].class == class.number {
				g.leaves[leaf] = plan.Where(g.leaves[leaf], plan.MustApply("=", t.keys[n-1].column, c))
			} else {
				t.keys = append(t.keys, key{class.number, c, cmp.Or(g.domain(c), t.rows)})
			}
		}
	}
	return trees
}

// eachShared visits the classes that have a member in both extents.
func eachShared(a, b *extent, visit func(a, b key)) {
	for x, y := a.keys, b.keys; len(x) > 0 && len(y) > 0; {
		switch {
		case x[0].class < y[0].class:
			x = x[1:]
		case x[0].class > y[0].class:
			y = y[1:]
		default:
			visit(x[0], y[0])
			x, y = x[1:], y[1:]
		}
	}
}

// assemble makes the joins of a tree, each with the conditions that it can run.
func (g *graph) assemble(t *tree) plan.Node {
	if t.probe == nil {
		return g.leaves[t.leaf]
	}
	left, right := g.assemble(t.probe), g.assemble(t.build)
	var on []plan.Expr
	eachShared(t.probe.extent, t.build.extent, func(a, b key) { on = append(on, plan.MustApply("=", a.column, b.column)) })
	on = g.takePredicates(on, t, false)
	if t.count == len(g.leaves) || g.linkOf(t.probe.extent, t.build.extent) == byRisk {
		on = g.takePredicates(on, t, true)
	}
	j := plan.NewJoin(plan.InnerJoin, left, right, on...)
	j.Ordered, g.sizes[j] = g.ordered && t.has(0), t.rows
	return j
}

func (g *graph) takePredicates(on []plan.Expr, t *tree, risky bool) []plan.Expr {
	for _, p := range g.predicates {
		if !p.placed && p.risky == risky && p.covers(t.probe.extent, t.build.extent) {
			on, p.placed = append(on, p.Expr), true
		}
	}
	return on
}
