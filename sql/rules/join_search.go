package rules

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// maxExhaustive is the most trees among which every arrangement is tried. Each
// one more triples the time that takes.
const maxExhaustive = 9

// What a row costs a join, beside one that it yields. Probe rows are cheap,
// since most of those that match nothing are dropped by their scans.
const buildCost, probeCost = 3, 0.4

// link says how two extents are connected.
type link uint8

const (
	byCondition link = iota
	byRisk           // only by a risky predicate
	unlinked
)

// arrange returns the graph's cheapest joins that it can find. It makes the
// joins with the fewest rows one by one, until the rest can be searched in full.
func (g *graph) arrange() plan.Node {
	trees := g.leafTrees()
	if len(trees) > maxExhaustive {
		trees = g.joinGreedily(trees)
	}
	return g.assemble(g.search(trees))
}

func (g *graph) linkOf(a, b *extent) link {
	l := unlinked
	eachShared(a, b, func(_, _ key) { l = byCondition })
	for i := 0; i < len(g.predicates) && l != byCondition; i++ {
		if p := g.predicates[i]; p.links(a, b) {
			if l = byCondition; p.risky {
				l = byRisk
			}
		}
	}
	return l
}

// joinedRows estimates the rows of a join, taking its conditions as independent.
// Keys that all come from one table on each side are not: together they have no
// more values than the smaller table has rows.
func (g *graph) joinedRows(a, b *extent) float64 {
	domain, largest, together := 1.0, 1.0, true
	var first [2]*plan.Column
	eachShared(a, b, func(x, y key) {
		if first[0] == nil {
			first = [2]*plan.Column{x.column, y.column}
		}
		together = together && g.leafOf[x.column] == g.leafOf[first[0]] && g.leafOf[y.column] == g.leafOf[first[1]]
		domain, largest = min(domain*max(x.domain, y.domain), maxRows), max(largest, x.domain, y.domain)
	})
	if together && domain > largest {
		domain = min(domain, max(largest, min(g.tableRows(first[0]), g.tableRows(first[1]))))
	}
	rows := a.rows * b.rows / domain
	for _, p := range g.predicates {
		if p.links(a, b) {
			rows *= p.share
		}
	}
	return min(max(rows, 1), maxRows)
}

// combine returns the extent of a join. The member of a class that stands for it
// is the one from the largest table, whose scan gains most from a filter on it.
func (g *graph) combine(a, b *extent) *extent {
	x := &extent{count: a.count + b.count, rows: g.joinedRows(a, b), keys: slices.Concat(a.keys, b.keys)}
	x.leaves.Or(&a.leaves, &b.leaves)
	slices.SortStableFunc(x.keys, func(p, q key) int {
		if p.class != q.class {
			return p.class - q.class
		}
		return cmp.Compare(g.tableRows(q.column), g.tableRows(p.column))
	})
	keys := x.keys[:0]
	for _, k := range x.keys {
		if n := len(keys); n > 0 && keys[n-1].class == k.class {
			keys[n-1].domain = min(keys[n-1].domain, k.domain)
		} else {
			keys = append(keys, k)
		}
	}
	x.keys = keys
	return x
}

// pair returns the join of two trees, which builds on the smaller.
func (g *graph) pair(a, b *tree, x *extent) tree {
	if g.ordered && b.has(0) || (!g.ordered || !a.has(0)) && b.rows > a.rows {
		a, b = b, a
	}
	return tree{probe: a, build: b, extent: x, cost: a.cost + b.cost + probeCost*a.rows + buildCost*b.rows + x.rows}
}

// search finds the best tree for each subset of the trees, smaller ones first.
// Subsets are joined without a condition only when none leads out of either.
func (g *graph) search(trees []*tree) *tree {
	best := make([]*tree, 1<<len(trees))
	near := make([]int, len(best)) // the trees that a condition links to a subset
	for i, a := range trees {
		best[1<<i] = a
		for k, b := range trees {
			if k != i && g.linkOf(a.extent, b.extent) == byCondition {
				near[1<<i] |= 1 << k
			}
		}
	}
	for set := 1; set < len(best); set++ {
		lowest := set & -set
		near[set] = near[lowest] | near[set^lowest]
		for b := set ^ lowest; b > 0; b = (b - 1) & (set ^ lowest) {
			a := set ^ b
			if best[a] == nil || best[b] == nil || near[a]&b == 0 && near[a]&^a|near[b]&^b != 0 {
				continue
			}
			best[set] = g.better(best[set], best[a], best[b])
		}
	}
	return best[len(best)-1]
}

// better returns the join of a and b if it is cheaper than t, which may be nil.
func (g *graph) better(t, a, b *tree) *tree {
	if t == nil {
		return new(g.pair(a, b, g.combine(a.extent, b.extent)))
	}
	if other := g.pair(a, b, t.extent); other.cost <= t.cost {
		*t = other
	}
	return t
}

// joinGreedily joins trees until few are left.
func (g *graph) joinGreedily(leaves []*tree) (trees []*tree) {
	type option struct {
		a, b *tree
		link link
		rows float64
	}
	var options []option
	add := func(t *tree) {
		for _, other := range trees {
			options = append(options, option{other, t, g.linkOf(other.extent, t.extent), g.joinedRows(other.extent, t.extent)})
		}
		trees = append(trees, t)
	}
	for _, t := range leaves {
		add(t)
	}
	for len(trees) > maxExhaustive {
		chosen := slices.MinFunc(options, func(p, q option) int { return cmp.Or(cmp.Compare(p.link, q.link), cmp.Compare(p.rows, q.rows)) })
		used := func(t *tree) bool { return t == chosen.a || t == chosen.b }
		trees = slices.DeleteFunc(trees, used)
		options = slices.DeleteFunc(options, func(o option) bool { return used(o.a) || used(o.b) })
		add(new(g.pair(chosen.a, chosen.b, g.combine(chosen.a.extent, chosen.b.extent))))
	}
	return trees
}
