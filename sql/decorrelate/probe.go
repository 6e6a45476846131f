package decorrelate

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// probe asks of an outer row whether some row of a node meets conditions.
// EXISTS is one probe. ANY is true if one succeeds, and otherwise NULL if any of
// some others does.
type probe struct {
	right plan.Node
	on    []plan.Expr
}

func (p probe) and(conds ...plan.Expr) probe { return probe{p.right, slices.Concat(p.on, conds)} }

// keep leaves the outer rows for which the answer is as wanted.
func (u *use) keep(wanted bool) {
	hit, doubts := u.probes(!wanted)
	kind := plan.AntiJoin
	if wanted {
		kind = plan.SemiJoin
	}
	for _, p := range append([]probe{hit}, doubts...) {
		u.rows = orderedJoin(kind, u.rows, p.right, p.on...)
	}
}

// mark returns the answer for each outer row.
func (u *use) mark() plan.Expr {
	hit, doubts := u.probes(true)
	var marks []plan.Expr
	for _, p := range append([]probe{hit}, doubts...) {
		j := orderedJoin(plan.MarkJoin, u.rows, p.right, p.on...)
		u.rows, marks = j, append(marks, j.Mark)
	}
	unknown := plan.Connect(false, plan.Connect(true, marks[1:]...), plan.Null(vec.Bool))
	return plan.Connect(true, marks[0], unknown)
}

// probes returns the probe for a true answer and, if asked, those for NULL.
func (u *use) probes(tellNull bool) (hit probe, doubts []probe) {
	if u.Test == nil {
		hit.right, hit.on = u.flatten(bareRows(u.Root))
		return hit, nil
	}
	hit.right, hit.on = u.flatten(u.Root)
	if outerNull, innerNull := u.nulls(hit.right); tellNull && (mayHold(outerNull) || mayHold(innerNull)) {
		hit.right = plan.Share(u.Name, hit.right)
		doubts = u.doubts(hit, outerNull, innerNull)
	}
	if reduced, ok := u.extremes(hit); ok {
		return reduced, doubts
	}
	return hit.and(plan.Conjuncts(u.Test)...), doubts
}

// bareRows returns a node that has a row exactly when n has.
func bareRows(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project, *plan.Sort:
		return bareRows(*n.Inputs()[0])
	case *plan.Limit:
		if n.Offset == 0 && n.Count != 0 {
			return bareRows(n.Input)
		}
	case *plan.Aggregate:
		if plan.AtMostOneRow(n) {
			return plan.OneRow()
		}
		return bareRows(n.Input)
	}
	return n
}

// nulls returns the conditions that the test meets a NULL on each of its sides.
func (u *use) nulls(right plan.Node) (outerNull, innerNull plan.Expr) {
	anyNull := func(n plan.Node, columns []*plan.Column) plan.Expr {
		var terms []plan.Expr
		for _, c := range among(columns, u.Test) {
			if !plan.NeverNull(n, c) {
				terms = append(terms, isNull(c))
			}
		}
		return plan.Connect(true, terms...)
	}
	written := plan.Contains(u.Test, func(e plan.Expr) bool {
		c, ok := e.(*plan.Const)
		return ok && !c.Value.Valid
	})
	return plan.Connect(true, plan.Bool(written), anyNull(u.rows, u.free)), anyNull(right, u.Outputs)
}

func mayHold(cond plan.Expr) bool { return !plan.Equal(cond, plan.Bool(false)) }

// doubts returns the probes for a row that makes the test NULL. They avoid
// trying every pair, which a join on that condition alone would do.
func (u *use) doubts(all probe, outerNull, innerNull plan.Expr) (doubts []probe) {
	if len(u.Outputs) == 1 {
		// Any NULL will do, so the values themselves do not matter.
		null := plan.Define(isNull(u.Outputs[0]))
		kinds := &plan.Aggregate{Input: all.right, Keys: append(all.keys(), null)}
		return []probe{u.copy(probe{kinds, all.on}.and(plan.Connect(true, outerNull, null.Column)))}
	}
	if mayHold(innerNull) {
		doubts = append(doubts, u.copy(probe{plan.Where(all.right, innerNull), all.on}.and(isNull(u.Test))))
	}
	if mayHold(outerNull) {
		doubts = append(doubts, u.copy(all.and(outerNull, isNull(u.Test))))
	}
	return doubts
}

// keys returns the columns by which the conditions tell the node's rows apart.
func (p probe) keys() []plan.Binding { return plan.Pass(among(p.right.Columns(), p.on...)) }

func (u *use) copy(p probe) probe {
	u.spend(&u.Subquery, p.right)
	var c plan.Copier
	c.Rename(u.rows.Columns(), u.rows.Columns())
	return probe{c.Node(p.right), plan.Conjuncts(c.Expr(plan.And(p.on...)))}
}

// extremesFor names the values among which one passes a test, if any does.
var extremesFor = map[string][]string{"<": {"max"}, "<=": {"max"}, ">": {"min"}, ">=": {"min"}, "<>": {"min", "max"}}

// extremes returns the probe for an inequality, which needs only the least or
// greatest value.
func (u *use) extremes(all probe) (_ probe, ok bool) {
	test, ok := u.Test.(*plan.Call)
	if !ok || len(u.Outputs) > 1 || extremesFor[test.Func.Name] == nil || test.Args[1] != plan.Expr(u.Outputs[0]) {
		return all, false
	}
	value := u.Outputs[0]
	if t := value.Type; !t.IsNumber() && !t.IsTimestamp() && !t.IsText() {
		return all, false
	}
	a := &plan.Aggregate{Input: all.right, Keys: all.keys()}
	var passes []plan.Expr
	for _, name := range extremesFor[test.Func.Name] {
		m := plan.MustMeasure(name, value)
		a.Measures, passes = append(a.Measures, m), append(passes, plan.MustApply(test.Func.Name, test.Args[0], m.Column))
	}
	return probe{a, all.on}.and(plan.Connect(true, passes...)), true
}
