package memory

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"
)

// cacheTime is how long a cached block outlasts its last use. Filling one costs
// several times as much as faulting it in, so this is longer than idleTime.
const cacheTime = 30 * time.Second

// cache is a pool's cached blocks, under the pool's mutex. Those that are held
// count as used, and may take a quarter of the limit. The others take only what
// statements leave free.
type cache struct {
	heldBytes, idleBytes int64
	idle                 list.List   // of *Cached, longest idle first
	expiry               *time.Timer // runs while any is idle
}

// Cached is a place for a block whose contents can be made again. The block
// stays while the place has a [Holder], and afterwards until the pool needs the
// room or it has long been unused. The zero Cached has no block.
type Cached struct {
	pool atomic.Pointer[Pool] // of its holders
	// lastHolder spares a holder that asks again the locks.
	lastHolder atomic.Pointer[Holder]

	// The pool's mutex guards the rest.
	holders  int
	block    *Block
	publish  func([]uint64)
	idle     *list.Element
	lastUsed time.Time
}

func (c *Cached) bytes() int64 { return 8 * int64(len(c.block.Words)) }

// Allocate gives c a block of n words, if it is held, has none, and there is
// room. It then calls publish with the words, and with nil when they go. Publish
// runs under the pool's lock.
func (c *Cached) Allocate(n int, publish func(words []uint64)) {
	p := c.pool.Load()
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.holders == 0 || c.block != nil || !p.countHeld(8*int64(n)) {
		return
	}
	p.makeRoom()
	block, err := newBlock(n)
	if err != nil {
		p.addHeld(-8 * int64(n))
		return
	}
	c.block, c.publish = block, publish
	publish(block.Words)
}

func (c *Cached) free() {
	c.publish(nil)
	c.block.Free()
	c.block, c.publish = nil, nil
}

// Holder keeps the blocks of cached places until it is released. The zero Holder
// holds nothing. It is safe for concurrent use.
type Holder struct {
	mu   sync.Mutex
	held map[*Cached]struct{}
}

// Hold adds c, all of whose holders name the same pool.
func (h *Holder) Hold(p *Pool, c *Cached) {
	if c.lastHolder.Load() == h {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, held := h.held[c]; held {
		return
	}
	if h.held == nil {
		h.held = map[*Cached]struct{}{}
	}
	h.held[c] = struct{}{}
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.holders++; c.idle != nil {
		if p.removeIdle(c); !p.countHeld(c.bytes()) {
			c.free()
		}
	}
	c.pool.Store(p)
	c.lastHolder.Store(h)
}

// Release lets go of every place.
func (h *Holder) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c := range h.held {
		c.lastHolder.CompareAndSwap(h, nil)
		c.pool.Load().letGo(c)
	}
	h.held = nil
}

func (p *Pool) letGo(c *Cached) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.holders--; c.holders > 0 || c.block == nil {
		return
	}
	p.addHeld(-c.bytes())
	if p.closed {
		c.free()
		return
	}
	c.idle, c.lastUsed = p.cache.idle.PushBack(c), time.Now()
	p.cache.idleBytes += c.bytes()
	p.makeRoom()
	if p.cache.expiry == nil {
		p.cache.expiry = time.AfterFunc(cacheTime, p.expire)
	}
}

// countHeld counts a block as held, unless statements may need the room.
func (p *Pool) countHeld(bytes int64) bool {
	if p.cache.heldBytes+bytes > p.limit/4 || p.used.Load()+bytes > p.limit/2 {
		return false
	}
	p.addHeld(bytes)
	return true
}

func (p *Pool) addHeld(bytes int64) {
	p.cache.heldBytes += bytes
	p.used.Add(bytes)
}

func (p *Pool) removeIdle(c *Cached) {
	p.cache.idle.Remove(c.idle)
	p.cache.idleBytes -= c.bytes()
	c.idle = nil
}

// evictWhile frees the longest idle block for as long as it should go.
func (p *Pool) evictWhile(should func(*Cached) bool) {
	for p.cache.idle.Len() > 0 {
		c := p.cache.idle.Front().Value.(*Cached)
		if !should(c) {
			return
		}
		p.removeIdle(c)
		c.free()
	}
}

// makeRoom keeps what is idle, with what is used, to three quarters of the
// limit. Cached blocks get no more than half, and outlast free slabs and spare blocks.
func (p *Pool) makeRoom() {
	spare := max(p.limit-p.limit/4-p.used.Load(), 0)
	p.evictWhile(func(*Cached) bool { return p.cache.idleBytes > min(spare, p.limit/2-p.cache.heldBytes) })
	spare -= p.cache.idleBytes
	p.discard(max(len(p.free)-int(spare/slabBytes), 0))
	p.spare.keepOnly(spare - int64(len(p.free))*slabBytes)
}

func (p *Pool) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cache.expiry = nil
	p.evictWhile(func(c *Cached) bool {
		left := cacheTime - time.Since(c.lastUsed)
		if left > 0 {
			p.cache.expiry = time.AfterFunc(max(left, time.Second), p.expire)
		}
		return left <= 0
	})
}

func (p *Pool) closeCache() {
	if p.cache.expiry != nil {
		p.cache.expiry.Stop()
	}
	p.evictWhile(func(*Cached) bool { return true })
}
