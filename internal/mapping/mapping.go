// Package mapping shares read-only mappings of files and bounds their number.
// It is not public API.
//
// A [Pool] maps a file when it is first asked for. The [View] stays mapped
// while any [Holder] holds it, and afterwards until the pool needs its place,
// or its file is found changed or is about to be removed. Everything is safe
// for concurrent use.
package mapping

import (
	"container/list"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsdb/tsdb/internal/vfs"
)

// ErrFull reports that a pool is at its limit and all its views are held.
var ErrFull = errors.New("too many files are mapped")

// Asking whether a file has changed costs a system call, which is more than
// reading a tiny one. So a holder asks for its first eagerChecks views, and for
// the rest only if nobody has for checkInterval.
const (
	eagerChecks   = 32
	checkInterval = time.Second
)

// Pool is a bounded set of mapped files.
type Pool struct {
	fs      vfs.FS
	holders atomic.Uint64 // how many there have been

	mu     sync.Mutex
	limit  int
	views  map[string]*View
	idle   list.List // of the views that nobody holds, longest idle first
	closed bool
}

// View is a mapped file. Only its holders may touch its bytes.
type View struct {
	vfs.Mapping
	path string
	// lastHolder spares a holder that asks again the locks.
	lastHolder atomic.Uint64

	// The pool's mutex guards the rest.
	holders int
	idle    *list.Element
	checked time.Time // when the file was last known to be unchanged
}

// NewPool returns a pool that maps at most limit files at a time.
func NewPool(fs vfs.FS, limit int) *Pool {
	return &Pool{fs: fs, limit: limit, views: map[string]*View{}}
}

// Len returns the number of mapped files.
func (p *Pool) Len() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.views)
}

// Evict unmaps a file unless it is held.
func (p *Pool) Evict(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if v := p.views[path]; v != nil && v.holders == 0 {
		p.unmap(v)
	}
}

// EvictIdle unmaps every file that is not held.
func (p *Pool) EvictIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.unmapOldest() {
	}
}

// Close unmaps the idle views, and from now on each view as it becomes idle.
// Holders carry on undisturbed.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for p.unmapOldest() {
	}
}

func (p *Pool) unmapOldest() bool {
	oldest := p.idle.Front()
	if oldest != nil {
		p.unmap(oldest.Value.(*View))
	}
	return oldest != nil
}

func (p *Pool) unmap(v *View) {
	p.idle.Remove(v.idle)
	delete(p.views, v.path)
	v.Close() // fails only for a range that is not mapped
}

// current returns the view of a file, or nil. It drops an idle view whose file
// has changed, because what was verified through that view no longer holds.
func (p *Pool) current(path string, asker *Holder) *View {
	v := p.views[path]
	if v == nil || v.holders > 0 || len(asker.held) >= eagerChecks && time.Since(v.checked) < checkInterval {
		return v
	}
	if v.Changed() {
		p.unmap(v)
		return nil
	}
	v.checked = time.Now()
	return v
}

// view returns the view of a file, mapping it if need be.
func (p *Pool) view(path string, asker *Holder) (*View, error) {
	if v := p.current(path, asker); v != nil {
		return v, nil
	}
	if len(p.views) >= p.limit && !p.unmapOldest() {
		return nil, ErrFull
	}
	m, err := p.fs.Map(path)
	if err != nil {
		return nil, err
	}
	v := &View{Mapping: m, path: path, checked: time.Now()}
	v.idle, p.views[path] = p.idle.PushBack(v), v
	return v, nil
}

// Holder keeps views mapped until it is released.
type Holder struct {
	pool *Pool
	id   uint64

	mu   sync.Mutex
	held map[*View]struct{}
}

// NewHolder returns a holder of nothing.
func (p *Pool) NewHolder() *Holder { return &Holder{pool: p, id: p.holders.Add(1)} }

// Map holds the view of a file. It fails with [ErrFull] if there is no room.
func (h *Holder) Map(path string) (*View, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	v, err := h.pool.view(path, h)
	if err != nil {
		return nil, err
	}
	if _, held := h.held[v]; !held {
		h.add(v)
	}
	return v, nil
}

// Hold holds a view that any holder once got from [Holder.Map]. It reports
// false if the view has been unmapped since.
func (h *Holder) Hold(v *View) bool {
	if v.lastHolder.Load() == h.id {
		return true
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, held := h.held[v]; held {
		return true
	}
	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	if h.pool.current(v.path, h) != v {
		return false
	}
	h.add(v)
	return true
}

// ChangedFile returns the path of a held file that has changed, if any has.
func (h *Holder) ChangedFile() (path string, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for v := range h.held {
		if v.Changed() {
			return v.path, true
		}
	}
	return "", false
}

// add needs both mutexes.
func (h *Holder) add(v *View) {
	if h.held == nil {
		h.held = map[*View]struct{}{}
	}
	h.held[v] = struct{}{}
	if v.holders++; v.holders == 1 {
		h.pool.idle.Remove(v.idle)
	}
	v.lastHolder.Store(h.id)
}

// Release lets go of every view.
func (h *Holder) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.held) == 0 {
		return
	}
	p := h.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for v := range h.held {
		v.lastHolder.CompareAndSwap(h.id, 0)
		if v.holders--; v.holders > 0 {
			continue
		}
		if v.idle = p.idle.PushBack(v); p.closed {
			p.unmap(v)
		}
	}
	h.held = nil
}
