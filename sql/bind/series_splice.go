package bind

import (
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// splice merges the two sides. The result has no time, since either may be NULL.
func (j *joining) splice() (plan.Node, error) {
	c, err := j.alikeTimes(vec.Timestamp)
	if err != nil {
		return nil, err
	}
	node := &plan.SpliceJoin{LeftTime: j.left.seriesBy(c.left), RightTime: j.right.seriesBy(c.right), Keys: j.keys}
	node.Left, node.Right = j.left.node, j.right.node
	j.both.time, j.both.displaced = nil, ""
	return node, nil
}
