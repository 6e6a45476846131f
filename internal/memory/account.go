package memory

import (
	"sync"
	"sync/atomic"
)

// Account is what one statement holds. It is safe for concurrent use.
type Account struct {
	pool *Pool
	held atomic.Int64

	mu     sync.Mutex
	arenas []*Arena
}

// NewAccount returns an empty account, which must be closed.
func (p *Pool) NewAccount() *Account { return &Account{pool: p} }

// Limit returns the limit that this account shares with the pool's others.
func (a *Account) Limit() int64 { return a.pool.limit }

// Reserve counts bytes that the caller holds on the Go heap, or fails with
// [ErrLimit].
func (a *Account) Reserve(bytes int) error {
	if err := a.pool.reserve(int64(bytes)); err != nil {
		return err
	}
	a.held.Add(int64(bytes))
	return nil
}

// Release undoes [Account.Reserve].
func (a *Account) Release(bytes int) {
	a.held.Add(-int64(bytes))
	a.pool.used.Add(-int64(bytes))
}

// Close frees the account's arenas and releases all that it holds. The
// statement's goroutines must have ended.
func (a *Account) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, arena := range a.arenas {
		arena.Free()
	}
	a.arenas = nil
	a.pool.used.Add(-a.held.Swap(0))
}

// Gauge counts something on the Go heap whose size changes. It belongs to one
// goroutine.
type Gauge struct {
	account *Account
	bytes   int
}

// NewGauge returns a gauge at zero.
func (a *Account) NewGauge() Gauge { return Gauge{account: a} }

// Set records the present size, or fails with [ErrLimit] if it grew too much.
func (g *Gauge) Set(bytes int) error {
	if bytes < g.bytes {
		g.account.Release(g.bytes - bytes)
	} else if bytes > g.bytes {
		if err := g.account.Reserve(bytes - g.bytes); err != nil {
			return err
		}
	}
	g.bytes = bytes
	return nil
}

// Release sets the gauge to zero.
func (g *Gauge) Release() {
	g.account.Release(g.bytes)
	g.bytes = 0
}
