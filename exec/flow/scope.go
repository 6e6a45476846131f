package flow

import (
	"context"
	"slices"

	"github.com/tsdb/tsdb/vec/spill"
)

// NewScope returns a part of the query whose memory, files and goroutines can be
// freed before the rest. It is closed with the query, if not before. Sources
// opened in it, and the dictionaries that they make, end with it.
func (q *Query) NewScope() *Query {
	scope := &Query{Env: q.Env, statement: q.statement, parent: q}
	scope.Memory = q.Memory.NewSibling()
	scope.Context, scope.cancel = context.WithCancel(q.Context)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.scopes = append(q.scopes, scope)
	return scope
}

// NewFile returns a temporary file that is closed with the query.
func (q *Query) NewFile() (*spill.File, error) {
	f, err := q.Disk.Create()
	if err != nil {
		return nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.files = append(q.files, f)
	return f, nil
}

func (q *Query) closeFile(f *spill.File) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.files = slices.DeleteFunc(q.files, func(other *spill.File) bool { return other == f })
	f.Close()
}

// Defer has Close call cleanup, before the cleanups deferred earlier.
func (q *Query) Defer(cleanup func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cleanups = append(q.cleanups, cleanup)
}

// Close stops the query's goroutines, waits for them, and frees what they read.
func (q *Query) Close() {
	q.cancel()
	// Until a goroutine has stopped, it may start others and open scopes.
	for cleanup, ok := pop(q, &q.cleanups); ok; cleanup, ok = pop(q, &q.cleanups) {
		cleanup()
	}
	for scope, ok := pop(q, &q.scopes); ok; scope, ok = pop(q, &q.scopes) {
		scope.Close()
	}
	for f, ok := pop(q, &q.files); ok; f, ok = pop(q, &q.files) {
		f.Close()
	}
	p := q.parent
	if p == nil {
		q.repay()
		return
	}
	q.Memory.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scopes = slices.DeleteFunc(p.scopes, func(scope *Query) bool { return scope == q })
}

// pop takes the last of one of q's lists.
func pop[T any](q *Query, list *[]T) (last T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := len(*list)
	if n > 0 {
		last = (*list)[n-1]
		*list = slices.Delete(*list, n-1, n)
	}
	return last, n > 0
}
