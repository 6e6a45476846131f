package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/engine/govalue"
	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/internal/suggest"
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

// Insert adds Go structs to a table in one commit.
func (e *Engine) Insert(ctx context.Context, name string, rows govalue.Slice) error {
	t, err := e.begin(ctx)
	if err != nil {
		return err
	}
	defer t.end()
	return t.do(func() error {
		into, err := findTable(t.env.Snapshot, name)
		if err != nil {
			return err
		}
		return t.insertStructs(into, rows)
	})
}

func (t *task) insertStructs(into *table.Table, rows govalue.Slice) error {
	mapping, err := rows.MapTo(&into.Schema)
	if err != nil {
		return err
	}
	load, err := t.engine.store.NewLoad(into, t.env.Memory)
	if err != nil {
		return err
	}
	defer load.Abort()

	type worker struct {
		encoder *govalue.Encoder
		writer  *table.Writer
	}
	workers := make([]worker, t.env.Scheduler.Threads())
	err = t.env.Scheduler.Each(t.ctx, rows.Batches(), func(id, i int) error {
		w := &workers[id]
		if w.writer == nil {
			w.encoder, w.writer = mapping.NewEncoder(), load.NewWriter()
		}
		batch, err := w.encoder.Encode(rows, i)
		if err != nil {
			return err
		}
		return w.writer.Write(batch)
	})
	if err == nil {
		_, err = load.Commit(t.ctx)
	}
	return err
}

func findTable(snapshot *table.Snapshot, name string) (*table.Table, error) {
	if found, ok := snapshot.Table(name); ok {
		return found, nil
	}
	var names []string
	for _, t := range snapshot.Tables() {
		names = append(names, t.Name)
	}
	if closest, ok := suggest.Closest(name, names); ok {
		return nil, fmt.Errorf("table %q %w; did you mean %q?", name, table.ErrNotFound, closest)
	}
	return nil, fmt.Errorf("table %q %w", name, table.ErrNotFound)
}
