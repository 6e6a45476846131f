package bind

import (
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// windowJoined is a WINDOW JOIN whose SELECT may still add aggregates to it. Only
// those can read its right side.
type windowJoined struct {
	node  *plan.WindowJoin
	right *relation
}

func (j *joining) windowJoin() (plan.Node, error) {
	finest := vec.Timestamp
	if j.Frame.Start.Unit == "n" || j.Frame.End.Unit == "n" {
		finest = vec.TimestampNS
	}
	c, err := j.alikeTimes(finest)
	if err != nil {
		return nil, err
	}
	node := &plan.WindowJoin{Left: j.left.node, LeftTime: c.left, Keys: j.keys, Prevailing: !j.ExcludePrevailing}
	if err := j.bindRange(node); err != nil {
		return nil, err
	}
	if err := j.placeConditions(node); err != nil {
		return nil, err
	}
	node.RightTime = j.right.seriesBy(c.right)
	node.Right = j.right.node
	j.right.fields, j.both.fields = j.both.fields[len(j.left.fields):], j.both.fields[:len(j.left.fields):len(j.left.fields)]
	j.both.windowJoins = append(slices.Clip(j.left.windowJoins), windowJoined{node, j.right})
	return node, nil
}

func (j *joining) bindRange(node *plan.WindowJoin) (err error) {
	if j.Frame.Mode != ast.Range || j.Frame.Exclude != ast.ExcludeNoOthers {
		return j.src.Errorf(j.Frame, "WINDOW JOIN takes a RANGE, without EXCLUDE")
	}
	if node.From, err = j.bound(j.Frame.Start, node.LeftTime.ResultType()); err != nil {
		return err
	}
	if node.To, err = j.bound(j.Frame.End, node.LeftTime.ResultType()); err != nil {
		return err
	}
	if plan.IsTrue(plan.MustApply(">", node.From, node.To)) {
		return j.src.Errorf(j.Frame, "this window ends before it starts")
	}
	return nil
}

// bound returns how long after a left row's time a bound is, in the unit of a type.
func (j *joining) bound(written ast.Bound, time vec.Type) (plan.Expr, error) {
	zero := plan.Long(0)
	switch written.Kind {
	case ast.CurrentRow:
		return zero, nil
	case ast.UnboundedPreceding, ast.UnboundedFollowing:
		return nil, j.src.Unsupported(written, "UNBOUNDED in WINDOW JOIN")
	}
	count, err := j.scope(j.left, "the range of WINDOW JOIN").expr(written.Offset)
	if err != nil {
		return nil, err
	}
	unit, err := j.unitNanos(written)
	if err != nil {
		return nil, err
	}
	if c, ok := count.(*plan.Const); ok && c.Value.Valid && c.Value.Type == vec.Interval && written.Unit == "" {
		if months, micros := c.Value.Interval(); months == 0 {
			count, unit = plan.Long(micros), vec.Timestamp.TickNanos()
		}
	}
	if t := count.ResultType(); t.IsElapsed() {
		if written.Unit != "" {
			return nil, j.place(written, errTwoUnits)
		}
		count, unit = asTicks(count, time), time.TickNanos()
	}
	if !count.ResultType().IsInteger() {
		return nil, j.src.Errorf(written, "a bound of WINDOW JOIN must be an integer, or an INTERVAL without months, not %s", count.ResultType())
	}
	if c, ok := count.(*plan.Const); ok && c.Value.Int < 0 {
		return nil, j.src.Errorf(written, "a bound of WINDOW JOIN cannot be negative")
	}
	if unit /= time.TickNanos(); written.Kind == ast.Preceding {
		unit = -unit
	}
	if count, err = plan.Convert(count, vec.Long); err != nil {
		return nil, err
	}
	count = plan.OnlyIf(plan.NotNull(count), plan.MustApply("greatest", count, zero))
	return j.scope(j.left, "").apply(written, "*", count, plan.Long(unit))
}

// unitNanos returns the length of a bound's unit, which by default is the left time's.
func (j *joining) unitNanos(written ast.Bound) (int64, error) {
	if written.Unit == "" {
		return j.left.time.Type.TickNanos(), nil
	}
	stride, err := calendar.ParseStride(written.Unit)
	nanos, fixed := stride.Nanos()
	if err != nil || !fixed {
		return 0, j.src.Errorf(written, "a bound of WINDOW JOIN must be in weeks or a shorter unit")
	}
	return nanos, nil
}

// placeConditions finds a place for each part of ON that is not a key.
func (j *joining) placeConditions(node *plan.WindowJoin) error {
	var both []plan.Expr
	for _, c := range j.conditions {
		switch {
		case j.right.supplies(c.expr):
			j.right.filter(c.expr)
		case j.left.supplies(c.expr) || plan.IsConstant(c.expr):
			node.From = plan.OnlyIf(c.expr, node.From)
		case node.Prevailing:
			return j.src.Unsupported(c.at, "without EXCLUDE PREVAILING, a condition on both sides of WINDOW JOIN other than =")
		default:
			both = append(both, c.expr)
		}
	}
	if len(both) > 0 {
		node.Cond = plan.And(both...)
	}
	return nil
}

// joinedAggregate binds an aggregate call of a SELECT that has WINDOW JOINs. It
// belongs to the one whose right side it reads.
func (s scope) joinedAggregate(call *ast.Call) (plan.Expr, error) {
	if q := s.selection; q.keysWritten() || q.GroupByAll || q.Having != nil || q.SampleBy != nil || q.LatestOn != nil {
		return nil, s.src.Errorf(call, "the aggregates of a WINDOW JOIN are for each row: group them in an outer query")
	}
	joins, all := s.input.windowJoins, &relation{fields: slices.Clone(s.input.fields), time: s.input.windowJoins[0].right.time}
	for _, j := range joins {
		all.fields = append(all.fields, j.right.fields...)
	}
	s.input, s.aliases = all, nil
	m, err := s.measure(call)
	if err != nil {
		return nil, err
	}
	read := slices.DeleteFunc(slices.Clone(joins), func(j windowJoined) bool {
		return !slices.ContainsFunc(plan.ColumnsOf(m.Args...), func(c *plan.Column) bool { return slices.Contains(j.right.columns(), c) })
	})
	switch {
	case len(joins) > 1 && len(read) != 1:
		return nil, s.src.Errorf(call, "an aggregate must read the right side of exactly one of the WINDOW JOINs")
	case slices.ContainsFunc(m.Args, plan.HasSubquery):
		return nil, s.src.Unsupported(call, "a correlated subquery in an aggregate of WINDOW JOIN")
	}
	node := append(read, joins[0])[0].node
	if i := slices.IndexFunc(node.Measures, m.Equal); i >= 0 {
		return node.Measures[i].Column, nil
	}
	node.Measures = append(node.Measures, m)
	return m.Column, nil
}

// refuseJoinedColumn explains a reference to the right side of a WINDOW JOIN.
func (b *binder) refuseJoinedColumn(r *relation, ref *ast.Column) error {
	for _, j := range r.windowJoins {
		if len(j.right.find(ref)) > 0 {
			return b.src.Errorf(ref, "%s is on the right of a WINDOW JOIN, so it must be inside an aggregate", b.src.TextOf(ref))
		}
	}
	return nil
}
