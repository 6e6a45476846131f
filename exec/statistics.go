package exec

import (
	"context"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/scan"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/sql/plan"
)

// Statistics tells the optimizer about the tables in an environment's snapshot.
type Statistics struct {
	Context context.Context
	Env     Env
}

// Rows returns about how many rows a scan yields.
func (s Statistics) Rows(node *plan.Scan) float64 {
	return s.estimate(node, func(op *flow.Op) (float64, error) { return scan.EstimateRows(op, node) })
}

// Distinct returns about how many values a stored column of a scan has.
func (s Statistics) Distinct(node *plan.Scan, c *plan.Column) float64 {
	return s.estimate(node, func(op *flow.Op) (float64, error) { return scan.EstimateDistinct(op, node, c) })
}

// estimate falls back on the table's rows. An error is the query's to report, if
// it reaches the row that raised it.
func (s Statistics) estimate(node *plan.Scan, run func(*flow.Op) (float64, error)) (estimate float64) {
	query := flow.NewQuery(s.Context, s.Env)
	defer query.Close()
	err := guard.Run(func() (err error) {
		estimate, err = run(query.NewOp())
		return err
	})
	if err != nil {
		return float64(node.Table.Rows())
	}
	return estimate
}
