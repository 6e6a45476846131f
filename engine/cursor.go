package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Cursor is the outcome of a statement. It releases its task as soon as it
// ends: at its last row, at an error, on Close, or when its context ends even
// though nobody is reading. Its methods are safe for concurrent use.
type Cursor struct {
	task      *task
	statement *Statement
	began     time.Time
	root      plan.Node // nil without rows
	fields    []vec.Field
	written   int64
	// reports says that the rows only describe a write, which stands whatever
	// becomes of them. An error would tell the caller that it had not.
	reports bool

	closed atomic.Bool // by the reader, so that cancellation is no error
	ended  atomic.Bool

	// mu is held while the stream's batches, which may be mapped, are in use.
	mu      sync.Mutex
	stream  *exec.Stream
	batch   *vec.Batch // the stream's latest
	unwatch func() bool
	err     error
	rows    int64
	busy    time.Duration // without the time between calls of Next
}

// newCursor must be followed by start or fail.
func newCursor(t *task, s *Statement) *Cursor {
	t.engine.activity.running.Add(1)
	return &Cursor{task: t, statement: s, began: time.Now()}
}

// fail ends a statement that could not start.
func (c *Cursor) fail(err error) {
	c.busy, c.written = time.Since(c.began), 0
	c.finish(err)
}

func (c *Cursor) finish(err error) {
	c.ended.Store(true)
	c.task.end()
	c.task.engine.activity.record(c, err)
}

// start ends a cursor that has no rows, and ties any other to its context.
func (c *Cursor) start() {
	if c.busy = time.Since(c.began); c.stream == nil {
		c.finish(nil)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unwatch = context.AfterFunc(c.task.ctx, c.abandon)
}

// Fields describes the columns. It is empty for a statement that returns no
// rows by nature.
func (c *Cursor) Fields() []vec.Field { return c.fields }

// Plan returns what computes the rows, or nil. Nobody may change it.
func (c *Cursor) Plan() plan.Node { return c.root }

// Time returns the index of the timestamp by which the rows ascend, or -1.
func (c *Cursor) Time() int {
	if keys := plan.Order(c.root); len(keys) > 0 && !keys[0].Desc && keys[0].Column.Type.IsTimestamp() {
		return slices.Index(c.root.Columns(), keys[0].Column)
	}
	return -1
}

// Written returns the number of rows that the statement committed.
func (c *Cursor) Written() int64 { return c.written }

// Ended reports whether the cursor has ended. It is cheap enough for each row.
func (c *Cursor) Ended() bool { return c.ended.Load() }

// Next hands the next batch to consume, or returns false and leaves any error
// for [Cursor.Err]. The batch may be mapped memory: consume must copy what it
// keeps, and must not call the cursor.
func (c *Cursor) Next(consume func(*vec.Batch) error) bool { return c.visit(true, consume) }

// Again is [Cursor.Next] for the batch that it last handed over. So a reader can
// take a batch in parts, and hold no thread while it waits between them.
func (c *Cursor) Again(consume func(*vec.Batch) error) bool { return c.visit(false, consume) }

func (c *Cursor) visit(advance bool, consume func(*vec.Batch) error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Ended() {
		return false
	}
	c.task.env.Scheduler.Enter()
	defer c.task.env.Scheduler.Leave()
	began := time.Now()
	err := c.task.do(func() (err error) {
		if advance {
			if c.batch, err = c.stream.Next(); c.batch == nil || err != nil {
				return err
			}
			c.rows += int64(c.batch.Rows)
		}
		return consume(c.batch)
	})
	if c.busy += time.Since(began); c.batch == nil || err != nil {
		c.end(err)
	}
	return !c.Ended()
}

// Each calls [Cursor.Next] until the cursor ends, and returns its error.
func (c *Cursor) Each(consume func(*vec.Batch) error) error {
	for !c.Ended() {
		c.Next(consume)
	}
	return c.Err()
}

// Err returns the error that ended the cursor, if any.
func (c *Cursor) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Close ends the cursor, interrupting a call of Next.
func (c *Cursor) Close() {
	c.closed.Store(true)
	c.task.cancel()
	c.abandon()
}

// abandon ends a cursor whose context has ended.
func (c *Cursor) abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.Ended() {
		c.end(c.task.explain(c.task.ctx.Err()))
	}
}

func (c *Cursor) end(err error) {
	c.unwatch()
	if !c.closed.Load() && !c.reports {
		c.err = err
	}
	closeErr := guard.Run(func() error {
		c.stream.Close()
		return nil
	})
	if c.err == nil {
		c.err = closeErr
	}
	c.stream, c.batch = nil, nil
	c.finish(c.err)
}
