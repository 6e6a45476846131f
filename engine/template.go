package engine

import (
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/rules"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// maxTemplateBytes bounds one template, and is what the cache allows for each
// query. More would let fewer statements be cached; with less, SELECT * of a
// table of a hundred columns would have none.
const maxTemplateBytes = 48 << 10

// template is a query's optimized plan, with blanks among its scans' conditions
// and with tables that have no rows. It never changes: each run gets a copy of
// the nodes, and shares what they hold.
type template struct {
	form   *bind.Form
	root   plan.Node
	fields []vec.Field
	// newestView is as of the plan, which a later materialized view may improve.
	newestView uint64
}

// planned returns the plan for a run of a query and the template that it came
// from, or nil if the run needs a plan of its own.
func (s *Statement) planned(c bind.Context, optimize func(plan.Node) plan.Node) (plan.Node, *template) {
	query, ok := s.syntax.(*ast.Query)
	if !ok {
		return nil, nil
	}
	if root, t := s.fill(c); root != nil {
		return root, t
	}
	// Trying at the 2nd, 4th, 8th… miss costs nothing to a query that runs once,
	// and little to one that can have no template.
	if n := s.misses.Add(1); n == 1 || n&(n-1) != 0 {
		return nil, nil
	}
	s.template.Store(newTemplate(c, query, optimize))
	return s.fill(c)
}

func (s *Statement) fill(c bind.Context) (root plan.Node, t *template) {
	if t = s.template.Load(); t != nil {
		root = t.fill(c)
	}
	if root != nil && s.misses.Load() != 0 {
		s.misses.Store(0)
	}
	return root, t
}

// newTemplate returns nil for a query whose every run needs a plan of its own.
func newTemplate(c bind.Context, s *ast.Query, optimize func(plan.Node) plan.Node) *template {
	query, form, ok := bind.NewForm(c, s)
	if !ok || hasJoin(query.Root) {
		return nil
	}
	t := &template{form: form, root: optimize(query.Root), newestView: newestView(c.Snapshot)}
	if t.root == nil {
		return nil
	}
	t.fields = fieldsOf(t.root, query.Names)
	size := form.Size()
	plan.EachNode(t.root, func(n plan.Node) {
		ok, size = ok && shallowCopy(n) != nil && t.canFill(n), size+nodeBytes(n)
	})
	if !ok || size > maxTemplateBytes {
		return nil
	}
	return t
}

// hasJoin reports whether the best plan depends on values and statistics.
func hasJoin(root plan.Node) (found bool) {
	plan.EachNode(root, func(n plan.Node) {
		_, joins := n.(*plan.Join)
		found = found || joins
	})
	return found
}

// canFill reports whether any blanks in n are conjuncts of a scan. Elsewhere,
// the optimizer could have done more had it known what they say.
func (t *template) canFill(n plan.Node) bool {
	_, scans := n.(*plan.Scan)
	return !slices.ContainsFunc(plan.Expressions(n), func(e *plan.Expr) bool {
		return plan.Contains(*e, t.form.IsBlank) && (!scans || !t.form.IsBlank(*e))
	})
}

// nodeBytes returns about how many bytes a node holds.
func nodeBytes(n plan.Node) int {
	const perNode, perColumn, perPart, perPeriod = 256, 96, 128, 16
	bytes := perNode + perColumn*len(n.Columns())
	if scan, ok := n.(*plan.Scan); ok {
		bytes += perPeriod * len(scan.Periods)
	}
	for _, e := range plan.Expressions(n) {
		plan.Walk(*e, func(part plan.Expr) bool {
			switch part := part.(type) {
			case *plan.Column:
			case *plan.Const:
				bytes += perPart + len(part.Value.Text)
			default:
				bytes += perPart
			}
			return true
		})
	}
	return bytes
}

// fill returns the plan for a run, or nil if the run needs one of its own.
func (t *template) fill(c bind.Context) plan.Node {
	if !t.form.Suits(c.Snapshot) || t.newestView != newestView(c.Snapshot) {
		return nil
	}
	filled, ok := t.form.Fill(c)
	if !ok {
		return nil
	}
	return instantiate(t.root, filled, c.Snapshot)
}

func instantiate(original plan.Node, filled bind.Filled, snapshot *table.Snapshot) plan.Node {
	n := shallowCopy(original)
	if place := tableOf(n); place != nil {
		*place, _ = snapshot.Table((*place).Name)
	}
	if scan, ok := n.(*plan.Scan); ok && slices.ContainsFunc(scan.Where, filled.IsBlank) {
		scan.Where = slices.Clone(scan.Where)
		for i, e := range scan.Where {
			scan.Where[i] = filled.Conjunct(e)
		}
		return rules.OptimizeScan(scan)
	}
	for _, input := range n.Inputs() {
		*input = instantiate(*input, filled, snapshot)
	}
	return n
}

// tableOf returns the place in a node that holds a table, or nil.
func tableOf(n plan.Node) **table.Table {
	switch n := n.(type) {
	case *plan.Scan:
		return &n.Table
	case *plan.Fetch:
		return &n.Table
	}
	return nil
}

// shallowCopy returns a node whose inputs can be replaced without changing n's,
// or nil if n is not of a kind that runs may share.
func shallowCopy(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return new(*n)
	case *plan.Fetch:
		return new(*n)
	case *plan.Values:
		return n
	case *plan.Filter:
		return new(*n)
	case *plan.Project:
		return new(*n)
	case *plan.Aggregate:
		return new(*n)
	case *plan.Fill:
		return new(*n)
	case *plan.Latest:
		return new(*n)
	case *plan.AsofJoin:
		return new(*n)
	case *plan.WindowJoin:
		return new(*n)
	case *plan.Window:
		return new(*n)
	case *plan.Sort:
		return new(*n)
	case *plan.Limit:
		return new(*n)
	case *plan.Union:
		union := *n
		union.Parts = slices.Clone(n.Parts)
		return &union
	}
	return nil
}
