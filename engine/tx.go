package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/engine/govalue"
	"github.com/tsdb/tsdb/table"
)

// Tx is a transaction. It is safe for concurrent use, and its calls take turns.
// It is rolled back when its context ends or the engine closes.
type Tx struct {
	task *task // holds its memory, and keeps the engine open

	mu      sync.Mutex
	tx      *table.Tx
	queries []txQuery
	unwatch func() bool
	done    error // why it takes no more calls
}

// txQuery is a cursor that reads what the transaction holds, so must end first.
type txQuery struct {
	*Cursor
	release func()
}

// Begin starts a transaction.
func (e *Engine) Begin(ctx context.Context) (*Tx, error) {
	t, err := e.newTask(ctx)
	if err != nil {
		return nil, err
	}
	x := &Tx{task: t}
	if x.tx, err = e.store.Begin(t.env.Memory); err != nil {
		t.end()
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.unwatch = context.AfterFunc(t.ctx, func() { _ = x.Rollback() })
	return x, nil
}

// Exec is [Engine.Exec] within the transaction.
func (x *Tx) Exec(ctx context.Context, script []*Statement, r Request) (written int64, err error) {
	err = x.call(ctx, func(ctx context.Context) (err error) {
		r.Tx = x.tx
		written, err = x.task.engine.Exec(ctx, script, r)
		return err
	})
	return written, err
}

// Query is [Engine.Query] within the transaction, whose end ends the cursor.
func (x *Tx) Query(ctx context.Context, script []*Statement, r Request) (c *Cursor, err error) {
	if err := CheckContext(ctx); err != nil {
		return nil, err
	}
	ctx, release := x.within(ctx) // it must outlive the call
	err = x.call(ctx, func(context.Context) (err error) {
		r.Tx = x.tx
		if c, err = x.task.engine.Query(ctx, script, r); err == nil {
			x.queries = append(slices.DeleteFunc(x.queries, txQuery.releaseIfEnded), txQuery{c, release})
		}
		return err
	})
	if err != nil {
		release()
	}
	return c, err
}

func (q txQuery) releaseIfEnded() bool {
	ended := q.Ended()
	if ended {
		q.release()
	}
	return ended
}

// Insert is [Engine.Insert] within the transaction.
func (x *Tx) Insert(ctx context.Context, name string, rows govalue.Slice) error {
	return x.call(ctx, func(ctx context.Context) error {
		return x.task.do(func() error {
			repaired, err := x.task.engine.insertStructs(ctx, x.tx, name, rows)
			x.task.engine.CountRepaired(repaired)
			return err
		})
	})
}

// SetPosition makes the commit carry a source's position.
func (x *Tx) SetPosition(source string, position int64) error {
	return x.call(context.Background(), func(context.Context) error {
		x.tx.SetPosition(source, position)
		return nil
	})
}

// Commit ends the transaction. After any error but [table.ErrCommitUnknown],
// nothing was written.
func (x *Tx) Commit(ctx context.Context) error {
	if err := CheckContext(ctx); err != nil {
		_ = x.Rollback()
		return err
	}
	return x.call(ctx, func(ctx context.Context) error {
		x.endQueries(table.ErrTxDone)
		defer x.end(table.ErrTxDone)
		return x.task.do(func() error {
			for _, name := range x.tx.Written() {
				if err := x.task.engine.reservations.await(ctx, name); err != nil {
					return err
				}
			}
			return x.tx.Commit(ctx)
		})
	})
}

// Rollback ends the transaction, or returns [table.ErrTxDone].
func (x *Tx) Rollback() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.check(); err != nil {
		return err
	}
	x.end(table.ErrTxDone)
	return nil
}

// call runs work in its turn, under a context that also ends with x's.
func (x *Tx) call(ctx context.Context, work func(context.Context) error) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.check(); err != nil {
		return err
	}
	if err := CheckContext(ctx); err != nil {
		return err
	}
	ctx, release := x.within(ctx)
	defer release()
	err := work(ctx)
	if err != nil && x.done == nil && x.check() != nil {
		return x.done
	}
	return err
}

func (x *Tx) within(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(x.task.ctx, cancel)
	return ctx, func() {
		detach()
		cancel()
	}
}

// check rolls x back if its context has ended, and says why it is over, if so.
func (x *Tx) check() error {
	if err := x.task.ctx.Err(); err != nil && x.done == nil {
		x.end(fmt.Errorf("%w: it was rolled back: %w", table.ErrTxDone, x.task.explain(err)))
	}
	return x.done
}

func (x *Tx) end(reason error) {
	x.done = reason
	x.unwatch()
	x.endQueries(reason)
	x.tx.Rollback()
	x.task.end()
}

func (x *Tx) endQueries(reason error) {
	for _, q := range x.queries {
		q.mu.Lock()
		if !q.Ended() {
			q.end(reason)
		}
		q.mu.Unlock()
		q.release()
	}
	x.queries = nil
}
