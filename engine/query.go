package engine

import (
	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/rules"
	"github.com/tsdb/tsdb/vec"
)

func (t *task) optimize(n plan.Node) plan.Node {
	switch {
	case t.env.Snapshot != nil && len(t.env.Snapshot.Rollups()) > 0:
		return t.useViews(n)
	case t.engine.skipOptimizer:
		return n
	}
	return t.optimizer().Optimize(n)
}

func (t *task) optimizer() rules.Optimizer {
	return rules.Optimizer{Statistics: exec.Statistics{Context: t.ctx, Env: t.env}}
}

// collect returns a copy of a plan's rows, which the task's account counts.
func (t *task) collect(n plan.Node) (*vec.Batch, error) {
	all, size := flow.NewBatch(n.Columns()), t.env.Memory.NewGauge()
	err := exec.Each(t.ctx, t.env, t.optimize(n), func(b *vec.Batch) error {
		all.Append(b, 0, b.Rows)
		for _, v := range all.Cols {
			v.Flatten()
		}
		return size.Set(all.Size())
	})
	return all, err
}

func (t *task) query(root plan.Node, fields []vec.Field, c *Cursor) (err error) {
	c.root, c.fields = root, fields
	c.stream, err = exec.Open(t.ctx, t.env, root)
	return err
}

func fieldsOf(root plan.Node, names []string) (fields []vec.Field) {
	for i, column := range root.Columns() {
		fields = append(fields, vec.Field{Name: names[i], Type: column.Type})
	}
	return fields
}

// showPlan answers EXPLAIN with a row for each line.
func (t *task) showPlan(s *plan.Explain, c *Cursor) error {
	lines, err := exec.Explain(t.ctx, t.env, t.optimize(s.Query.Root), s.Analyze)
	if err != nil {
		return err
	}
	return t.showLines(planField, lines, c)
}

// showLines makes some text the rows of a statement.
func (t *task) showLines(f vec.Field, lines []string, c *Cursor) error {
	rows := vec.NewBatch(f.Type)
	for _, line := range lines {
		rows.Cols[0].AppendText(vec.StringBytes(line))
	}
	rows.Rows = len(lines)
	return t.query(&plan.Values{Output: []*plan.Column{{Name: f.Name, Type: f.Type}}, Rows: rows}, []vec.Field{f}, c)
}
