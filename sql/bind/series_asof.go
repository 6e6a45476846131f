package bind

import (
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// asof sorts the two sides by their times and joins them.
func (j *joining) asof() (plan.Node, error) {
	c, err := j.times()
	if err != nil {
		return nil, err
	}
	node := &plan.AsofJoin{Keys: j.keys, Strict: c.op == ast.Gt || c.op == ast.Lt, Inner: j.inequality != nil && j.Kind == ast.AsofJoin}
	if node.Tolerance, err = j.tolerance(c); err != nil {
		return nil, err
	}
	node.LeftTime, node.RightTime = j.left.compute(c.left), j.right.compute(c.right)
	leftTime, forward := node.LeftTime, c.op == ast.Le || c.op == ast.Lt
	if forward {
		if node.LeftTime, err = j.left.reverse(node.LeftTime); err != nil {
			return nil, j.place(c.at, err)
		}
		if node.RightTime, err = j.right.reverse(node.RightTime); err != nil {
			return nil, j.place(c.at, err)
		}
	}
	j.left.sort(plan.SortKey{Column: node.LeftTime})
	j.right.sort(plan.SortKey{Column: node.RightTime})
	node.Left, node.Right = j.left.node, j.right.node
	if forward {
		return &plan.Sort{Input: node, Keys: []plan.SortKey{{Column: leftTime}}}, nil
	}
	return node, nil
}

// times returns the comparison of the two times, in types that the join takes.
func (j *joining) times() (c comparison, err error) {
	if j.inequality == nil {
		return j.designatedTimes()
	}
	c = *j.inequality
	l, r := c.left.ResultType(), c.right.ResultType()
	common, ok := fn.Common(l, r)
	if !ok || !common.IsInteger() && !common.IsTimestamp() && common != vec.Date {
		return c, j.src.Errorf(c.at, "the inequality of an ASOF JOIN must compare two times or two integers, not %s and %s", l, r)
	}
	// Looking back, the join compares mixed precisions itself, over their whole ranges.
	if common.IsInteger() || common != vec.Date && (c.op == ast.Le || c.op == ast.Lt) {
		l, r = common, common
	} else {
		l, r = max(l, vec.Timestamp), max(r, vec.Timestamp)
	}
	if c.left, err = plan.Convert(c.left, l); err == nil {
		c.right, err = plan.Convert(c.right, r)
	}
	return c, j.place(c.at, err)
}

func (j *joining) designatedTimes() (c comparison, err error) {
	c = comparison{at: j.Join, op: ast.Ge}
	if j.Kind == ast.LtJoin {
		c.op = ast.Gt
	}
	if c.left, err = j.timeOf(j.left, j.Left, "the left side of a time-series join"); err != nil {
		return c, err
	}
	c.right, err = j.timeOf(j.right, j.Right, "the right side of a time-series join")
	return c, err
}

// tolerance returns the greatest age of a match in nanoseconds, or -1 for any.
func (j *joining) tolerance(c comparison) (int64, error) {
	switch {
	case j.Tolerance == nil:
		return -1, nil
	case c.op == ast.Le || c.op == ast.Lt:
		return 0, j.src.Unsupported(j.Tolerance, "TOLERANCE on an ASOF JOIN that looks forward")
	case !c.left.ResultType().IsTimestamp():
		return 0, j.src.Errorf(j.Tolerance, "TOLERANCE needs times, but the join compares %s values", c.left.ResultType())
	}
	stride, err := j.stride(*j.Tolerance)
	if err != nil {
		return 0, err
	}
	nanos, ok := stride.Nanos()
	if !ok {
		return 0, j.src.Errorf(j.Tolerance, "TOLERANCE must be under 292 years and in weeks or a shorter unit, not %s", j.Tolerance.Text)
	}
	return nanos, nil
}

// reverse adds a column that runs opposite to a time, so that looking back in
// it is looking forward. It is -1-t, which unlike -t never overflows.
func (r *relation) reverse(time *plan.Column) (*plan.Column, error) {
	ticks, err := plan.Convert(time, vec.Long)
	if err != nil {
		return nil, err
	}
	return r.compute(plan.MustApply("-", plan.Long(-1), ticks)), nil
}
