package engine

import (
	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

func (t *task) addColumns(s *plan.AddColumns) error {
	for _, c := range s.Columns {
		if err := t.tx.AddColumn(s.Table, c); err != nil {
			return err
		}
	}
	return nil
}

// insert adds all the rows of a plan, or none.
func (t *task) insert(s *plan.Insert) (int64, error) {
	if values, ok := s.Rows.(*plan.Values); ok && values.Rows.Rows <= vec.BatchRows {
		rows := values.Rows.Rows
		return int64(rows), t.tx.Insert(s.Table, values.Rows)
	}
	load, err := t.tx.NewLoad(s.Table, table.LoadOptions{RefuseExpired: s.RefuseExpired})
	if err != nil {
		return 0, err
	}
	defer load.Abort()
	newSink := func() func(*vec.Batch) error { return load.NewWriter().Write }
	if err := exec.Drain(t.ctx, t.env, t.optimize(s.Rows), newSink); err != nil {
		return 0, err
	}
	return load.Finish(t.ctx)
}
