package engine

import (
	"context"
	"fmt"

	"github.com/tsdb/tsdb/engine/govalue"
	"github.com/tsdb/tsdb/internal/suggest"
	"github.com/tsdb/tsdb/table"
)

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
