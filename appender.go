package tsdb

import (
	"context"
	"time"

	"github.com/tsdb/tsdb/engine"
)

// Appender streams rows into one table, from any number of goroutines. It
// commits them in the order that it took them, by size and by time, and makes
// callers wait when the commits fall behind.
//
// A call that returns nil has taken its rows, and one that returns an error has
// not. Rows are durable, and visible to queries, within 100 ms by default, and
// when [Appender.Flush], [Appender.Close] or [DB.Close] returns nil.
//
// If a commit fails, the appender holds its rows and keeps trying. Until it
// succeeds, every call returns the error.
type Appender struct {
	appender *engine.Appender
}

// AppenderOption changes when an [Appender] commits.
type AppenderOption func(*appenderSettings)

type appenderSettings struct{ engine.AppenderOptions }

// WithMaxDelay sets the time within which rows become durable, given a disk
// that keeps up. The default, which zero selects, is 100 ms.
func WithMaxDelay(d time.Duration) AppenderOption {
	return func(s *appenderSettings) { s.MaxDelay = d }
}

// WithCommitRows starts a commit at this many rows, or sooner if they take a
// few megabytes. The default, which zero selects, is 65,536.
func WithCommitRows(n int) AppenderOption { return func(s *appenderSettings) { s.CommitRows = n } }

// Appender returns an appender for a table. The context covers only this call.
// The appender outlives ADD COLUMN, but no other change of the columns' number
// or types.
func (db *DB) Appender(ctx context.Context, table string, options ...AppenderOption) (*Appender, error) {
	if err := db.check(); err != nil {
		return nil, err
	}
	a, err := db.engine.NewAppender(ctx, table, settingsOf(options).AppenderOptions)
	if err != nil {
		return nil, err
	}
	return &Appender{a}, nil
}

// Append checks and copies one row: a value for each column in the table's
// order, or a single struct or pointer to one. Values convert as the fields of
// structs do in [Insert]. Columns added since the appender was opened may be
// left out, and are then NULL.
func (a *Appender) Append(ctx context.Context, row ...any) error {
	if err := a.check(); err != nil {
		return err
	}
	return a.appender.Append(ctx, true, row)
}

// TryAppend is like [Appender.Append], but returns [ErrFull] instead of waiting.
func (a *Appender) TryAppend(row ...any) error {
	if err := a.check(); err != nil {
		return err
	}
	return a.appender.Append(context.Background(), false, row)
}

// AppendColumns checks and copies many rows, which go into one commit. It takes
// a slice for each column in the table's order, all of one length, or nil for a
// column of NULLs.
func (a *Appender) AppendColumns(ctx context.Context, columns ...any) error {
	if err := a.check(); err != nil {
		return err
	}
	return a.appender.AppendColumns(ctx, columns)
}

// Flush returns nil once every row that was taken before it is durable. After
// an error the rows are still held: do not append them again.
func (a *Appender) Flush(ctx context.Context) error {
	if err := a.check(); err != nil {
		return err
	}
	return a.appender.Flush(ctx)
}

// Close flushes, and makes later rows fail with [ErrClosed]. If it cannot commit
// the last rows it gives them up, and its error counts them. Closing again
// returns the same.
func (a *Appender) Close() error {
	if a.check() != nil {
		return nil //nolint:nilerr // An Appender that never opened has no rows.
	}
	return a.appender.Close()
}

func (a *Appender) check() error {
	if a == nil || a.appender == nil {
		return errNeverOpened
	}
	return nil
}
