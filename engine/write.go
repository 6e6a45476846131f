package engine

import (
	"errors"

	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

func (t *task) createTable(s *plan.CreateTable) (written int64, err error) {
	if _, exists := t.env.Snapshot.Table(s.Schema.Name); exists && s.IfNotExists {
		return 0, nil
	}
	if s.Rows == nil {
		err = t.engine.store.Create(s.Schema)
	} else {
		written, err = t.createTableAs(s)
	}
	if s.IfNotExists && errors.Is(err, table.ErrExists) {
		return 0, nil // another statement created it since the snapshot
	}
	return written, err
}

func (t *task) createTableAs(s *plan.CreateTable) (int64, error) {
	load, err := t.engine.store.NewTableLoad(s.Schema, t.env.Memory)
	if err != nil {
		return 0, err
	}
	return t.commitRows(load, s.Rows)
}

func (t *task) dropTable(s *plan.DropTable) error {
	err := t.engine.store.Drop(s.Name)
	if s.IfExists && errors.Is(err, table.ErrNotFound) {
		return nil
	}
	return err
}

func (t *task) insert(s *plan.Insert) (int64, error) {
	load, err := t.engine.store.NewLoad(s.Table, t.env.Memory)
	if err != nil {
		return 0, err
	}
	return t.commitRows(load, s.Rows)
}

// commitRows commits all the rows of a plan, or none.
func (t *task) commitRows(load *table.Load, rows plan.Node) (int64, error) {
	defer load.Abort()
	newSink := func() func(*vec.Batch) error { return load.NewWriter().Write }
	if err := exec.Drain(t.ctx, t.env, t.optimize(rows), newSink); err != nil {
		return 0, err
	}
	return load.Commit(t.ctx)
}
