package ingest

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/engine"
)

// Writer commits streams of lines. It is safe for concurrent use.
type Writer struct {
	engine *engine.Engine
	// altering is held by the write that may create tables and columns. Without it,
	// many would outrun the limits together, or make one another start again.
	altering chan struct{}
}

// NewWriter returns a writer into an engine's tables.
func NewWriter(e *engine.Engine) *Writer {
	return &Writer{engine: e, altering: make(chan struct{}, 1)}
}

// Write stores all the lines of a stream in one commit, and counts their rows.
func (w *Writer) Write(ctx context.Context, from io.Reader, o Options) (int, error) {
	rows := NewRows(w.engine, o)
	defer rows.Close()
	if err := rows.Read(from); err != nil {
		return 0, err
	}
	for mayAlter := false; ; mayAlter = true {
		if done, err := w.attempt(ctx, rows, mayAlter); err != nil {
			return 0, err
		} else if done {
			return rows.Len(), nil
		}
	}
}

// attempt commits the rows, unless they lose a race, or alter a table and may not.
func (w *Writer) attempt(ctx context.Context, rows *Rows, mayAlter bool) (done bool, err error) {
	release := func() {}
	if mayAlter {
		select {
		case w.altering <- struct{}{}:
			release = sync.OnceFunc(func() { <-w.altering })
			defer release()
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	tx, err := w.engine.Begin(ctx)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }() // which after Commit has nothing to do
	fittings, err := rows.fitTo(ctx, tx)
	switch {
	case err != nil:
		return false, err
	case !slices.ContainsFunc(fittings, (*fitting).alters):
		release()
	case !mayAlter:
		return false, nil
	}
	if err := store(ctx, tx, fittings); err != nil {
		return false, err
	}
	if err = tx.Commit(ctx); lostRace(err) {
		return false, nil
	}
	return true, err
}
