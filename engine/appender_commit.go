package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// Flush returns nil once all the rows that were taken before it are durable.
func (a *Appender) Flush(ctx context.Context) error {
	if err := CheckContext(ctx); err != nil {
		return err
	}
	return a.commitThrough(ctx, a.taken())
}

// Close refuses further rows and flushes. Rows that it cannot commit are lost,
// and its error, which later calls repeat, counts them.
func (a *Appender) Close() error {
	a.closeOnce.Do(func() {
		a.mu.Lock()
		a.closed = true
		a.announce()
		a.mu.Unlock()

		a.turn <- struct{}{}
		defer func() { <-a.turn }()
		err := a.commitInTurn(context.Background(), a.taken())
		if err != nil { // it may only have reported an earlier failure of background work
			err = a.commitInTurn(context.Background(), a.taken())
		}
		if err != nil {
			a.abandon()
		}
		a.timer.Stop()
		a.engine.appenders.remove(a)
	})
	return a.closeErr
}

func (a *Appender) abandon() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closeErr = fmt.Errorf("the last %d rows appended to table %q are lost: %w", a.pending(), a.filling.table.Name, a.failure)
	a.engine.logger.Error("an appender closed with rows that it could not commit", "error", a.closeErr)
}

// taken returns the number of rows that have been accepted.
func (a *Appender) taken() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.committed + a.pending()
}

func (a *Appender) pending() int64 { return int64(a.sealed.Rows + a.filling.Rows) }

func (a *Appender) pendingError() error {
	return fmt.Errorf("%d rows appended to table %q are held until a commit succeeds: %w", a.pending(), a.filling.table.Name, a.failure)
}

// announce wakes those who wait for room.
func (a *Appender) announce() {
	close(a.progress)
	a.progress = make(chan struct{})
}

// sealIfFull starts the commit of a full chunk, unless another is under way.
func (a *Appender) sealIfFull() {
	if a.full() && a.sealed.Rows == 0 && !a.closed {
		a.seal()
		go a.commitInBackground(a.committed + a.pending())
	}
}

func (a *Appender) seal() {
	next := a.spare
	if next == nil || len(next.Cols) != len(a.filling.Cols) {
		next = a.encoder.NewBatch()
	}
	a.sealed, a.filling.Batch, a.spare = a.filling, next, nil
	a.encoder.TextBytes = 0
	a.announce()
}

func (a *Appender) commitInBackground(rows int64) {
	_ = a.commitThrough(context.Background(), rows) // a.failure keeps the error for the next caller
}

// commitThrough makes the first so many rows durable.
func (a *Appender) commitThrough(ctx context.Context, rows int64) error {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if a.closeErr != nil {
		return a.closeErr
	}
	return a.commitInTurn(ctx, rows)
}

func (a *Appender) commitInTurn(ctx context.Context, rows int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.committed < rows {
		if a.sealed.Rows == 0 {
			a.seal()
		}
		c := a.sealed
		a.mu.Unlock()
		err := a.engine.commitBatch(ctx, c.table, c.Batch)
		a.mu.Lock()
		if err != nil {
			return a.fail(ctx, err)
		}
		a.succeed()
	}
	return nil
}

func (a *Appender) succeed() {
	done := a.sealed.Batch
	a.committed += int64(done.Rows)
	a.sealed, a.failure = chunk{Batch: new(vec.Batch)}, nil
	if done.Size() <= 4*maxChunkBytes { // one huge call must not pin its memory
		done.Reset()
		a.spare = done
	}
	a.sealIfFull()
}

// fail keeps the sealed chunk to be tried again.
func (a *Appender) fail(ctx context.Context, err error) error {
	if ended := ctx.Err(); ended != nil && errors.Is(err, ended) {
		go a.commitInBackground(a.committed + a.pending()) // nothing is wrong but the caller's patience
		return err
	}
	a.timer.Reset(retryDelay)
	if a.failure == nil {
		a.engine.logger.Warn("an appender's commit failed, and will be tried again", "table", a.sealed.table.Name, "error", err)
	}
	a.failure = err
	a.announce()
	return a.pendingError()
}

// appenders is the set of an engine's open appenders.
type appenders struct {
	mu     sync.Mutex
	open   map[*Appender]bool
	closed bool
}

func (s *appenders) add(a *Appender) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return table.ErrClosed
	}
	if s.open == nil {
		s.open = map[*Appender]bool{}
	}
	s.open[a] = true
	return nil
}

func (s *appenders) remove(a *Appender) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, a)
}

// pause commits the rows that a table's appenders hold, and keeps them from
// taking more while a change runs after which such rows would not fit.
func (s *appenders) pause(ctx context.Context, t *table.Table, change func() error) error {
	s.mu.Lock()
	open := slices.Collect(maps.Keys(s.open))
	s.mu.Unlock()
	for _, a := range open {
		if !a.pauseFor(t) {
			continue
		}
		defer a.resume()
		if err := a.Flush(ctx); err != nil {
			return err
		}
	}
	return change()
}

// pauseFor stops a from taking rows, if they would go to t.
func (a *Appender) pauseFor(t *table.Table) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	feeds := t.Extends(a.filling.table)
	if feeds {
		a.pauses++
	}
	return feeds
}

func (a *Appender) resume() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pauses--
	a.announce()
}

// close closes them all at once, so that they share syncs.
func (s *appenders) close() error {
	s.mu.Lock()
	s.closed = true
	open := slices.Collect(maps.Keys(s.open))
	s.mu.Unlock()
	errs := make([]error, len(open))
	var closing sync.WaitGroup
	for i, a := range open {
		closing.Go(func() { errs[i] = a.Close() })
	}
	closing.Wait()
	return errors.Join(errs...)
}
