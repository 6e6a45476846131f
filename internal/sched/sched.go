// Package sched shares a database's threads among its statements. It is not
// public API.
//
// A statement always runs on its caller's goroutine, so it never waits to
// start, and nested parallel work cannot deadlock. It may add helper
// goroutines, each of which holds one of the scheduler's turns for one morsel
// at a time. Turns are granted in the order asked for, so a long statement
// cannot keep the threads from a short one.
package sched

import (
	"context"
	"errors"
	"sync"

	"github.com/tsdb/tsdb/internal/guard"
)

// ErrPastEnd is returned by a task that turns out to lie past the last one,
// where their number is not known beforehand.
var ErrPastEnd = errors.New("past the last task")

// Scheduler is safe for concurrent use.
type Scheduler struct {
	turns chan struct{}
}

// New returns a scheduler that runs a statement on at most threads goroutines.
func New(threads int) *Scheduler {
	return &Scheduler{turns: make(chan struct{}, max(threads, 1)-1)}
}

// Threads returns the most goroutines that work for one statement.
func (s *Scheduler) Threads() int { return cap(s.turns) + 1 }

// TakeTurn waits until a helper may run, and reports false if ctx ends first.
func (s *Scheduler) TakeTurn(ctx context.Context) bool {
	select {
	case s.turns <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// EndTurn gives back the turn that [Scheduler.TakeTurn] granted.
func (s *Scheduler) EndTurn() { <-s.turns }

// Each runs tasks 0 to n-1 in parallel, starting them in order. See
// [Scheduler.Run].
func (s *Scheduler) Each(ctx context.Context, n int, task func(worker, i int) error) error {
	return s.Run(ctx, InOrder(n), task)
}

// Run runs a queue's tasks in parallel and returns when all that started have
// ended. Calls with one worker number, which is below [Scheduler.Threads],
// never overlap. A task that returns an error stops others from starting;
// [ErrPastEnd] does only that, and of other errors the lowest task's is returned.
func (s *Scheduler) Run(ctx context.Context, queue Queue, task func(worker, i int) error) error {
	r := run{queue: queue, task: task}
	r.open, r.stop = context.WithCancel(ctx)
	defer r.stop()

	var helpers sync.WaitGroup
	for worker := 1; worker < min(s.Threads(), queue.Len()); worker++ {
		helpers.Go(func() {
			for more := true; more && s.TakeTurn(r.open); {
				more = r.step(worker)
				s.EndTurn()
			}
		})
	}
	for r.step(0) {
		continue
	}
	r.stop()
	helpers.Wait()
	if r.err != nil {
		return r.err
	}
	return context.Cause(ctx)
}

// run is the state of one call to [Scheduler.Run].
type run struct {
	open context.Context // ends when no more tasks may start
	stop context.CancelFunc
	task func(worker, i int) error

	mu     sync.Mutex
	queue  Queue
	err    error
	failed int // the task that returned err
}

// step runs one task, and reports whether there may be more.
func (r *run) step(worker int) bool {
	if r.open.Err() != nil {
		return false
	}
	r.mu.Lock()
	i, ok := r.queue.Take(worker)
	r.mu.Unlock()
	if !ok {
		return false
	}
	err := guard.Run(func() error { return r.task(worker, i) })
	if err == nil {
		return true
	}
	r.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !errors.Is(err, ErrPastEnd) && (r.err == nil || i < r.failed) {
		r.err, r.failed = err, i
	}
	return false
}
