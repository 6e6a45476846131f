package memory

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// Account is what one statement holds. It is safe for concurrent use.
type Account struct {
	pool *Pool
	held atomic.Int64
	// frugal keeps it from taking the last quarter of the pool.
	frugal atomic.Bool

	mu     sync.Mutex
	arenas []*Arena
	blocks []*Block
}

// NewAccount returns an empty account, which must be closed.
func (p *Pool) NewAccount() *Account { return &Account{pool: p} }

// NewSibling returns another empty account of the same pool.
func (a *Account) NewSibling() *Account { return a.pool.NewAccount() }

// SetFrugal makes reservations fail once three quarters of the pool are in use,
// for a holder who has another way, so that those who have none find room.
func (a *Account) SetFrugal(frugal bool) { a.frugal.Store(frugal) }

// Limit returns the limit that this account shares with the pool's others.
func (a *Account) Limit() int64 { return a.pool.limit }

// Reserve counts bytes that the caller holds on the Go heap, or fails with
// [ErrLimit].
func (a *Account) Reserve(bytes int) error {
	ceiling := a.pool.limit
	if a.frugal.Load() {
		ceiling -= ceiling / 4
	}
	if !a.reserve(bytes, ceiling) {
		return fmt.Errorf("%w: the statement needs more than is left of the limit of %.1f MB", ErrLimit, float64(a.pool.limit)/1e6)
	}
	return nil
}

// ReserveSpare is [Account.Reserve] for what could as well be on disk. It fails
// once half the pool is in use.
func (a *Account) ReserveSpare(bytes int) bool { return a.reserve(bytes, a.pool.limit/2) }

func (a *Account) reserve(bytes int, ceiling int64) bool {
	ok := a.pool.reserve(int64(bytes), ceiling)
	if ok {
		a.held.Add(int64(bytes))
	}
	return ok
}

// Release undoes [Account.Reserve].
func (a *Account) Release(bytes int) {
	a.held.Add(-int64(bytes))
	a.pool.used.Add(-int64(bytes))
}

// Close frees the account's arenas and blocks, and releases all that it holds. The
// statement's goroutines must have ended.
func (a *Account) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, arena := range a.arenas {
		arena.Free()
	}
	for _, block := range a.blocks {
		block.Free()
	}
	a.arenas, a.blocks = nil, nil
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
