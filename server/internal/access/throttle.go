package access

import (
	"context"
	"errors"
	"hash/maphash"
	"net/netip"
	"sync"
	"time"
)

const (
	// freeMistakes is how many wrong passwords in a row delay nobody. With fewer, a
	// pool that opens its connections with an old password would be kept waiting.
	freeMistakes = 10
	// guessInterval is the time between the further ones. Less helps those who guess,
	// and more delays whoever shares their address.
	guessInterval = 250 * time.Millisecond
	// lanes bounds the memory, and the rate of guessing from any number of addresses.
	// With fewer, more strangers would share one.
	lanes = 1024
	// maxProven bounds the connections that a lane remembers.
	maxProven = 1024
)

// ErrThrottled says that a client gave up its place before its password was checked.
var ErrThrottled = errors.New("too many wrong passwords have come from this address: try again later")

// Throttle slows the guessing of passwords. After a few wrong ones from an address,
// its clients take turns to be checked. Those with the right password wait too, or
// else the lack of a quick answer would tell a guesser all it needs. A connection
// whose last password was right does not wait.
//
// It is safe for concurrent use.
type Throttle struct {
	closing  context.Context
	patience time.Duration
	seed     maphash.Seed
	lanes    [lanes]lane
}

// lane is what is known of the addresses that have one hash.
type lane struct {
	mu sync.Mutex
	// forgiven is when the wrong passwords so far stop counting.
	forgiven time.Time
	// proven has the connections whose last password was right.
	proven map[string]bool
	// turn is full while a client waits. It is nil until one has had to.
	turn chan struct{}
}

// NewThrottle returns a throttle in which a client waits for at most some time,
// and not after closing has ended.
func NewThrottle(closing context.Context, patience time.Duration) *Throttle {
	return &Throttle{closing: closing, patience: patience, seed: maphash.MakeSeed()}
}

// Admit calls check when a client, named by its host and port, has its turn. That
// must be quick, and return nil for a wrong password. The only error is [ErrThrottled].
func (t *Throttle) Admit(ctx context.Context, client string, check func() *User) (*User, error) {
	l := &t.lanes[t.laneOf(client)]
	user, turn := l.checkAtOnce(client, check)
	if turn == nil {
		return user, nil
	}
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	defer context.AfterFunc(t.closing, cancel)()
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return nil, ErrThrottled
	}
	for {
		user, wait := l.checkInTurn(client, check)
		if wait <= 0 {
			return user, nil
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ErrThrottled
		}
	}
}

// laneOf takes a /64 of IPv6 for one address, since one host commonly has all of it.
func (t *Throttle) laneOf(client string) uint64 {
	const hostBits = 64
	from, err := netip.ParseAddrPort(client)
	if err != nil { // as from a host's own listener, or its middleware
		return maphash.String(t.seed, client) % lanes
	}
	address := from.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), hostBits))
	return maphash.Comparable(t.seed, network.Addr().As16()) % lanes
}

// checkAtOnce returns the lane's turn if the client must wait for that instead.
func (l *lane) checkAtOnce(client string, check func() *User) (_ *User, turn chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.proven[client] || len(l.turn) == 0 && l.delay() <= 0 {
		return l.judge(client, check), nil
	}
	if l.turn == nil {
		l.turn = make(chan struct{}, 1)
	}
	return nil, l.turn
}

// checkInTurn returns how long the client must wait, if it is too early to check.
func (l *lane) checkInTurn(client string, check func() *User) (user *User, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if wait = l.delay(); wait > 0 {
		return nil, wait
	}
	return l.judge(client, check), 0
}

// delay returns the time until another password may be wrong.
func (l *lane) delay() time.Duration {
	return time.Until(l.forgiven.Add(-(freeMistakes - 1) * guessInterval))
}

func (l *lane) judge(client string, check func() *User) *User {
	user := check()
	switch {
	case user == nil:
		if now := time.Now(); l.forgiven.Before(now) {
			l.forgiven = now
		}
		l.forgiven = l.forgiven.Add(guessInterval)
		delete(l.proven, client)
	case !l.proven[client]:
		if l.proven == nil || len(l.proven) == maxProven {
			l.proven = map[string]bool{}
		}
		l.proven[client] = true
	}
	return user
}
