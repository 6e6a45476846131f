package exec

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Explain describes a plan, a node to a line with its inputs indented below.
// With analyze it first runs the plan, and adds what each node did.
func Explain(ctx context.Context, env Env, n plan.Node, analyze bool) ([]string, error) {
	o := newOpener(flow.NewQuery(ctx, env), new(sync.Map))
	defer o.query.Close()
	if !analyze {
		err := guard.Run(func() error { return o.openScans(n) })
		return o.describe(nil, n, ""), err
	}
	o.query.Analyze = true
	start := time.Now()
	err := o.drain(n, func() func(*vec.Batch) error { return func(*vec.Batch) error { return nil } })
	return append(o.describe(nil, n, ""), "Total time: "+milliseconds(time.Since(start))), err
}

// openScans lets each scan prune its table, and runs nothing.
func (o *opener) openScans(n plan.Node) error {
	if _, ok := n.(*plan.Scan); ok {
		_, err := o.query.Open(n, flow.Need{AnyOrder: true})
		return err
	}
	for _, input := range n.Inputs() {
		if err := o.openScans(*input); err != nil {
			return err
		}
	}
	return nil
}

func (o *opener) describe(lines []string, n plan.Node, indent string) []string {
	known, _ := o.ops.Load(n)
	op, _ := known.(*flow.Op)
	line := indent + n.String()
	if op != nil && op.Analyze {
		rows, spent := op.Measured()
		line += fmt.Sprintf("  (rows: %d, time: %s)", rows, milliseconds(spent))
	}
	lines = append(lines, line)
	if op != nil {
		for _, note := range op.Notes() {
			lines = append(lines, indent+"  - "+note)
		}
	}
	for _, input := range n.Inputs() {
		lines = o.describe(lines, *input, indent+"  ")
	}
	return lines
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1e3) }
