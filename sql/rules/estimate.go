package rules

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// Statistics estimates what tables hold. A poor estimate costs only time.
type Statistics interface {
	// Rows returns about how many rows a scan yields.
	Rows(scan *plan.Scan) float64
	// Distinct returns about how many values one of a scan's stored columns has,
	// whatever the scan's conditions.
	Distinct(scan *plan.Scan, c *plan.Column) float64
}

// Guesses, for what statistics do not tell.
const (
	unknownRows   = 1 << 20 // of files
	equalShare    = 0.1     // of rows, those that meet an equality
	usualShare    = 0.3     // those that meet any other condition
	groupingShare = 0.1     // the groups for each row, when the keys are unknown
	maxRows       = 1e100   // keeps products finite
)

// estimator guesses at the sizes in one plan. It asks for statistics only when
// there is a choice to make, and only once.
type estimator struct {
	Statistics
	sizes   map[plan.Node]float64
	domains map[*plan.Column]float64
	scans   map[*plan.Column]*plan.Scan
	origins map[*plan.Column]*plan.Column // of columns that copy another
	placed  map[*plan.Join]bool           // the semi joins that have been moved, and ordered within
}

func newEstimator(stats Statistics, root plan.Node) *estimator {
	e := &estimator{
		Statistics: stats, sizes: map[plan.Node]float64{}, domains: map[*plan.Column]float64{},
		scans: map[*plan.Column]*plan.Scan{}, origins: map[*plan.Column]*plan.Column{}, placed: map[*plan.Join]bool{},
	}
	plan.EachNode(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			for _, stored := range n.Stored {
				e.scans[stored.Column] = n
			}
		case *plan.Project:
			e.trace(n.Bindings)
		case *plan.Aggregate:
			e.trace(n.Keys)
		case *plan.Recall:
			e.trace(n.Bindings())
		}
	})
	return e
}

func (e *estimator) trace(bindings []plan.Binding) {
	for _, b := range bindings {
		if origin, ok := b.Expr.(*plan.Column); ok && !b.Passes() {
			e.origins[b.Column] = origin
		}
	}
}

// domain returns how many values x is drawn from, or zero if that is unknown.
func (e *estimator) domain(x plan.Expr) float64 {
	c, _ := x.(*plan.Column)
	switch {
	case e.origins[c] != nil:
		return e.domain(e.origins[c])
	case e.scans[c] != nil && e.domains[c] == 0:
		e.domains[c] = max(e.Distinct(e.scans[c], c), 1)
	}
	return e.domains[c]
}

// tableRows returns the rows of the table that c comes from, or zero.
func (e *estimator) tableRows(c *plan.Column) float64 {
	switch {
	case e.origins[c] != nil:
		return e.tableRows(e.origins[c])
	case e.scans[c] != nil:
		return float64(e.scans[c].Table.Rows())
	}
	return 0
}

// rows returns about how many rows n has, and at least one.
func (e *estimator) rows(n plan.Node) float64 {
	if e.sizes[n] == 0 {
		e.sizes[n] = min(max(e.count(n), 1), maxRows)
	}
	return e.sizes[n]
}

func (e *estimator) count(n plan.Node) (rows float64) {
	switch n := n.(type) {
	case *plan.Scan:
		return e.Rows(n)
	case *plan.Values:
		return float64(n.Rows.Rows)
	case *plan.Sequence:
		return float64(n.Count)
	case *plan.Filter:
		return e.rows(n.Input) * share(plan.Conjuncts(n.Cond)...)
	case *plan.Aggregate:
		return e.groups(n.Input, n.Bucket != nil, n.Keys)
	case *plan.Latest:
		return e.groups(n.Input, false, plan.Pass(n.Keys))
	case *plan.Join:
		return e.joined(n)
	case *plan.Sort:
		return min(e.rows(n.Input), cmp.Or(float64(n.Top), maxRows))
	case *plan.Limit:
		if n.Count >= 0 {
			return min(e.rows(n.Input), float64(n.Count))
		}
	case *plan.Recall:
		if n.With.Shared != nil {
			return e.rows(n.With.Shared)
		}
	case *plan.Union:
		for _, part := range n.Parts {
			rows += e.rows(part.Input)
		}
		return rows
	}
	if inputs := n.Inputs(); len(inputs) > 0 {
		return e.rows(*inputs[0])
	}
	return unknownRows
}

// share guesses how many of the rows meet all the conjuncts.
func share(conjuncts ...plan.Expr) float64 {
	kept := 1.0
	for _, e := range conjuncts {
		if isEquality(e) {
			kept *= equalShare
		} else {
			kept *= usualShare
		}
	}
	return kept
}

func isEquality(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && (call.Func.Name == "=" || call.Func.Name == "not_distinct")
}

func (e *estimator) groups(input plan.Node, byTime bool, keys []plan.Binding) float64 {
	if !byTime && len(keys) == 0 {
		return 1
	}
	rows, groups := e.rows(input), 1.0
	if byTime || slices.ContainsFunc(keys, func(key plan.Binding) bool { return e.domain(key.Expr) == 0 }) {
		return rows * groupingShare
	}
	for _, key := range keys {
		groups = min(groups*e.domain(key.Expr), rows)
	}
	return groups
}

// matches returns how many right rows match the average left row.
func (e *estimator) matches(j *plan.Join) float64 {
	domain := 1.0
	for _, key := range j.Keys {
		domain = max(domain, cmp.Or(max(e.domain(key.Left), e.domain(key.Right)), e.rows(j.Right)))
	}
	return e.rows(j.Right) / domain * share(j.Conditions()...)
}

func (e *estimator) joined(j *plan.Join) float64 {
	left, matches := e.rows(j.Left), e.matches(j)
	switch j.Kind {
	case plan.InnerJoin:
		return left * matches
	case plan.LeftJoin:
		return left * max(matches, 1)
	case plan.RightJoin, plan.FullJoin:
		return max(left*matches, e.rows(j.Right))
	case plan.SemiJoin:
		return left * min(matches, 1)
	case plan.AntiJoin:
		return left * max(1-matches, usualShare)
	default:
		return left
	}
}
