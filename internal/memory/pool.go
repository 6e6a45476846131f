// Package memory counts what statements hold against one limit per database,
// and lends them pooled memory from outside the Go heap. It is not public API.
//
// A [Pool] belongs to the database, an [Account] to a statement, and an [Arena]
// to one of the statement's goroutines. Arena memory is invisible to the
// garbage collector: it may hold no pointers, and no slice of it may be used
// after its arena is freed or its account closed.
package memory

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// slabBytes is one huge page. Fresh memory in smaller pages costs seven
	// times as much to touch.
	slabBytes = 2 << 20

	// idleTime is how long unused slabs and blocks stay pooled. Shorter, and a dashboard's
	// next refresh would fault them all in again.
	idleTime = 10 * time.Second
)

// ErrLimit reports a statement that needs more than the memory limit allows.
var ErrLimit = errors.New("memory limit exceeded")

// Pool is safe for concurrent use.
type Pool struct {
	limit int64
	used  atomic.Int64

	mu     sync.Mutex
	free   []slab
	unused int         // slabs that nobody has taken since the last trim
	trim   *time.Timer // runs while there are free slabs or spare blocks
	spare  spareBlocks
	cache  cache
	closed bool
}

// NewPool returns a pool that lets its accounts hold limit bytes in all.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Limit returns the most bytes that the pool's accounts may hold.
func (p *Pool) Limit() int64 { return p.limit }

// Used returns the bytes that the pool's accounts hold.
func (p *Pool) Used() int64 { return p.used.Load() }

// Close returns pooled memory to the system, now and as accounts close.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.trim != nil {
		p.trim.Stop()
	}
	p.awaitTrim()
	p.closeCache()
}

func (p *Pool) reserve(bytes, ceiling int64) bool {
	used := p.used.Add(bytes)
	if used > ceiling {
		p.used.Add(-bytes)
		return false
	}
	if used > p.limit/4 { // idle slabs and cached blocks are memory too
		p.mu.Lock()
		defer p.mu.Unlock()
		p.makeRoom()
	}
	return true
}

func (p *Pool) takeSlab() (slab, error) {
	p.mu.Lock()
	last := len(p.free) - 1
	if last < 0 {
		p.mu.Unlock()
		return newSlab()
	}
	s := p.free[last]
	p.free, p.unused = p.free[:last], min(p.unused, last)
	p.mu.Unlock()
	return s, nil
}

func (p *Pool) returnSlabs(slabs []slab) {
	if len(slabs) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, slabs...)
	p.awaitTrim()
}

// awaitTrim sees to it that what is free goes back to the system unless it is used.
func (p *Pool) awaitTrim() {
	switch {
	case p.closed:
		p.discard(len(p.free))
		p.spare.keepOnly(0)
	case p.trim == nil:
		p.unused, p.spare.unused = len(p.free), len(p.spare.blocks)
		p.trim = time.AfterFunc(idleTime, p.discardUnused)
	}
}

func (p *Pool) discardUnused() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.discard(p.unused)
	p.spare.discardUnused()
	if p.unused = len(p.free); p.unused+p.spare.unused > 0 {
		p.trim.Reset(idleTime)
	} else {
		p.trim = nil
	}
}

// discard returns n free slabs to the system.
func (p *Pool) discard(n int) {
	keep := len(p.free) - n
	for _, s := range p.free[keep:] {
		s.release()
	}
	clear(p.free[keep:])
	p.free, p.unused = p.free[:keep], min(p.unused, keep)
}
