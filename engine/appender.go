package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tsdb/tsdb/engine/govalue"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

const (
	// defaultCommitRows spreads a sync over enough rows that it costs each a few
	// nanoseconds.
	defaultCommitRows = 1 << 16
	// maxChunkBytes keeps wide rows from making a chunk slow to commit.
	maxChunkBytes = 4 << 20
	// valueBytes is the most that a value takes in a chunk, apart from its text.
	valueBytes = 16

	defaultMaxDelay = 100 * time.Millisecond
	// retryDelay is the longest that rows wait once a full disk has room again.
	retryDelay = 100 * time.Millisecond
)

// ErrFull reports an appender whose commits have fallen behind.
var ErrFull = errors.New("the appender is full until a commit ends")

// appenderClosed is a [table.ErrClosed] that does not blame the database.
type appenderClosed struct{}

func (appenderClosed) Error() string { return "the appender is closed" }
func (appenderClosed) Unwrap() error { return table.ErrClosed }

// AppenderOptions adjusts an [Appender]. The zero value gives the defaults.
type AppenderOptions struct {
	CommitRows int           // the number of rows that starts a commit
	MaxDelay   time.Duration // the time within which a row should be durable
}

// Appender gathers rows for one table from many goroutines, in two chunks: one
// fills while the other, which is sealed, commits. A chunk whose commit fails
// stays sealed and is tried again, so rows commit once and in order.
//
// It has no goroutine of its own. Whoever wants rows durable, be it Flush, the
// timer or a goroutine started for a full chunk, takes the turn and commits.
type Appender struct {
	engine  *Engine
	options AppenderOptions
	// least is the table's width at the start. Columns added since are optional.
	least int
	turn  chan struct{}
	timer *time.Timer

	mu      sync.Mutex
	encoder *govalue.Encoder
	filling chunk
	sealed  chunk      // has no rows if there is none
	spare   *vec.Batch // of an earlier chunk, to be used again
	// fullRows and fullText say when the filling chunk is full.
	fullRows, fullText int
	// committed counts the rows that are durable, and so numbers the others.
	committed int64
	failure   error         // of the last commit
	progress  chan struct{} // closed, and replaced, when room may have been made
	closed    bool
	pauses    int // the changes of columns that are under way

	closeOnce sync.Once
	closeErr  error
}

// chunk is rows in the columns of one version of a table.
type chunk struct {
	table *table.Table
	*vec.Batch
}

// NewAppender returns an appender, which the engine closes if nobody else does.
func (e *Engine) NewAppender(ctx context.Context, name string, o AppenderOptions) (*Appender, error) {
	switch err := e.admit(ctx); {
	case err != nil:
		return nil, err
	case o.CommitRows < 0 || o.MaxDelay < 0:
		return nil, errors.New("an appender's rows and delay cannot be negative")
	case e.readOnly:
		return nil, table.ErrReadOnly
	}
	t, err := e.Table(name)
	if err != nil {
		return nil, err
	}
	a := &Appender{
		engine:   e,
		options:  AppenderOptions{cmp.Or(o.CommitRows, defaultCommitRows), cmp.Or(o.MaxDelay, defaultMaxDelay)},
		least:    len(t.Columns),
		turn:     make(chan struct{}, 1),
		progress: make(chan struct{}),
		sealed:   chunk{Batch: new(vec.Batch)},
	}
	a.adopt(t)
	a.timer = time.AfterFunc(time.Hour, func() { a.commitInBackground(a.taken()) })
	a.timer.Stop()
	return a, e.appenders.add(a)
}

// Append takes one row, as [govalue.Encoder.Row] does. If there is no room it
// waits, or if told not to returns [ErrFull].
func (a *Appender) Append(ctx context.Context, wait bool, row []any) error {
	if err := CheckContext(ctx); err != nil {
		return err
	}
	a.mu.Lock()
	if a.filling.Rows > 0 && a.ready() && a.encoder.Row(a.filling.Batch, row, a.least) == nil {
		if a.encoder.Repaired > 0 || a.full() {
			a.afterRows()
		}
		a.mu.Unlock()
		return nil
	}
	defer a.mu.Unlock()
	return a.take(ctx, wait, func() error { return a.encoder.Row(a.filling.Batch, row, a.least) })
}

// AppendColumns takes many rows or none, as [govalue.Encoder.Columns] does.
func (a *Appender) AppendColumns(ctx context.Context, columns []any) error {
	if err := CheckContext(ctx); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.take(ctx, true, func() error { return a.encoder.Columns(a.filling.Batch, columns, a.least) })
}

// take calls encode once the filling chunk has room, and has the table's latest
// columns: rows that did not fit may be for one that has just been added.
func (a *Appender) take(ctx context.Context, wait bool, encode func() error) error {
	if err := a.awaitRoom(ctx, wait); err != nil {
		return err
	}
	if err := a.followTable(); err != nil {
		return err
	}
	first := a.filling.Rows == 0
	if err := encode(); err != nil {
		return err
	}
	if first {
		a.timer.Reset(a.options.MaxDelay / 2) // the other half is for the commit
	}
	a.afterRows()
	return nil
}

func (a *Appender) afterRows() {
	a.engine.CountRepaired(a.encoder.Repaired)
	a.encoder.Repaired = 0
	a.sealIfFull()
}

func (a *Appender) ready() bool { return !a.closed && a.failure == nil && a.hasRoom() }

func (a *Appender) hasRoom() bool { return a.pauses == 0 && !a.full() }

func (a *Appender) full() bool {
	return a.filling.Rows >= a.fullRows || a.encoder.TextBytes >= a.fullText
}

// awaitRoom is called with a.mu held, and lets go of it while it waits.
func (a *Appender) awaitRoom(ctx context.Context, wait bool) error {
	for {
		switch {
		case a.closed:
			return appenderClosed{}
		case a.failure != nil:
			return a.pendingError()
		case a.hasRoom():
			return nil
		case !wait:
			return ErrFull
		}
		progress := a.progress
		a.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
		}
		a.mu.Lock()
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// followTable takes up the table's current version, if the rows that callers
// give still fit it.
func (a *Appender) followTable() error {
	old := a.filling.table
	t, err := a.engine.Table(old.Name)
	switch {
	case err != nil:
		return err
	case !t.Extends(old):
		return fmt.Errorf("%w: table %q has been replaced, or has lost or retyped a column; open a new appender", table.ErrConflict, old.Name)
	case govalue.SameRules(&t.Schema, &old.Schema):
		a.filling.table = t // so as not to keep old segments from the collector
	default:
		a.adopt(t)
	}
	return nil
}

// adopt makes t the version that is filled. Rows so far get NULL in its added
// columns.
func (a *Appender) adopt(t *table.Table) {
	encoder := govalue.NewEncoder(new(t.Schema))
	batch := encoder.NewBatch()
	if old := a.filling.Batch; old != nil {
		encoder.Tally, batch.Rows = a.encoder.Tally, old.Rows
		for _, v := range batch.Cols[copy(batch.Cols, old.Cols):] {
			for range old.Rows {
				v.AppendNull()
			}
		}
	}
	a.encoder, a.filling = encoder, chunk{t, batch}
	a.fullText = int(max(min(maxChunkBytes, a.engine.memory.Limit()/16), 1))
	a.fullRows = min(a.options.CommitRows, a.fullText/(valueBytes*len(t.Columns))+1)
}
