package engine

import (
	"context"
	"errors"
	"time"

	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// Imported is the outcome of [Engine.Import].
type Imported struct {
	Rows int64
	// Design is nil unless the table was created.
	Design *format.Design
	// Skipped says why each row that was passed over was bad.
	Skipped []string
}

// Import loads files in one commit, which creates their table if there is none.
// Of the request it heeds only Progress, Stdin, StdinName, Replace and Rights.
func (e *Engine) Import(ctx context.Context, load *bind.Import, r Request) (done Imported, err error) {
	if err := r.Rights.CheckWrite(); err != nil {
		return done, err
	}
	err = e.run(ctx, func(t *task) error {
		t.enlist("import into "+load.Table, r.Rights, time.Now())
		t.env.Progress, t.files.Retries = r.Progress, true
		var c Cursor
		err := t.runAndCommit(&c, func() (bound plan.Statement, err error) {
			if r.Replace {
				if err := t.tx.Drop(t.ctx, load.Table, false); err != nil && !errors.Is(err, table.ErrNotFound) {
					return nil, err
				}
			}
			if err := t.takeSnapshot(); err != nil {
				return nil, err
			}
			context := t.bindContext(r)
			context.Snapshot = t.env.Snapshot
			bound, done.Design, err = load.Bind(context)
			return bound, err
		})
		done.Rows, done.Skipped = c.written, t.files.Skipped.Take()
		return err
	})
	return done, err
}

// lendToFiles readies what the task's next attempt at binding may read files with.
func (t *task) lendToFiles(r Request) *format.Env {
	f := &t.files
	f.Context, f.Scheduler, f.TempDir, f.Skipped = t.ctx, t.env.Scheduler, t.env.Disk.Dir, nil
	f.Stdin, f.StdinName = r.Stdin, r.StdinName
	return f
}

// reportSkipped makes the bad rows that a write was allowed to skip its result.
// It logs them too, for a caller who reads no result.
func (t *task) reportSkipped(c *Cursor) error {
	if t.files.Skipped == nil {
		return nil
	}
	reasons := t.files.Skipped.Take()
	for _, reason := range reasons {
		t.engine.logger.Warn("a load skipped a bad row", "reason", reason)
	}
	c.reports = true
	err := t.showLines(vec.Field{Name: "skipped", Type: vec.Varchar}, reasons, c)
	if t.ctx.Err() != nil {
		return nil //nolint:nilerr // the write stands, so only its report is lost
	}
	return err
}
