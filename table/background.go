package table

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/objects"
)

const (
	// roundInterval is how often background work looks for what time has made due.
	roundInterval = time.Second
	// After a failure it waits for minBackOff, and twice as long after each more.
	minBackOff = 20 * time.Millisecond
	maxBackOff = 2 * time.Second
	// expiryInterval is how often tables without commits are checked against their
	// TTL, as their rows from the future become present.
	expiryInterval = time.Minute
)

// background is the goroutines that flush, compact and move to cold storage, and what writers know
// of them. Its zero value has no goroutines.
type background struct {
	cancel                  context.CancelFunc
	running                 sync.WaitGroup
	flush, compaction, cold chan struct{} // wake the goroutines

	// behind says that inserts must wait.
	behind atomic.Bool
	// failure is an error that no caller has been given yet.
	failure atomic.Pointer[error]

	mu      sync.Mutex
	changed chan struct{} // closed when writers that wait should look again
	failing [2]error      // of each goroutine's last round
}

func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (s *Store) startBackground() {
	if s.options.Manual {
		return
	}
	b := &s.background
	ctx, cancel := context.WithCancel(context.Background())
	b.cancel, b.flush, b.compaction = cancel, make(chan struct{}, 1), make(chan struct{}, 1)
	b.cold = make(chan struct{}, 1)
	swept := s.options.Now()
	flushDue := func(ctx context.Context) error {
		return s.flushAndExpire(ctx, func(c *catalog) []uint64 {
			if now := s.options.Now(); now.Sub(swept) >= expiryInterval {
				s.chores.noteTTL(c.tables...)
				swept = now
			}
			return s.dueTails(c)
		})
	}
	b.running.Go(func() { s.repeat(ctx, b.flush, &b.failing[0], flushDue) })
	b.running.Go(func() { s.repeat(objects.UnlessDown(ctx), b.compaction, &b.failing[1], s.compact) })
	b.running.Go(func() { s.keepChilling(ctx) })
}

func (b *background) stop() {
	if b.cancel != nil {
		b.cancel()
		b.running.Wait()
	}
}

// repeat runs rounds of work until ctx ends.
func (s *Store) repeat(ctx context.Context, wake chan struct{}, failing *error, round func(context.Context) error) {
	b, backOff, lastDamage := &s.background, time.Duration(0), ""
	for pause(ctx, wake, backOff) {
		err := guard.Run(func() error { return round(ctx) })
		if ctx.Err() != nil {
			return
		}
		switch {
		case err == nil:
			backOff = 0
		case isLocal(err): // which must not slow the work on other partitions
			if err.Error() != lastDamage {
				// Neither memory that queries hold nor a store that is down should fail a write.
				s.report(err, !errors.Is(err, memory.ErrLimit) && !errors.Is(err, ErrUnavailable))
			}
			backOff, lastDamage, err = 0, err.Error(), nil
		default:
			s.report(err, backOff == 0) // a retry that fails is no news
			backOff = min(max(2*backOff, minBackOff), maxBackOff)
		}
		b.mu.Lock()
		*failing = err
		b.mu.Unlock()
		b.progress()
	}
}

// pause waits for the next round, and reports whether there is one.
func pause(ctx context.Context, wake chan struct{}, backOff time.Duration) bool {
	wait := roundInterval
	if backOff > 0 {
		wait, wake = backOff, nil
	}
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(wait):
	}
	return ctx.Err() == nil
}

// report logs a failure, and may keep it for the next writer.
func (s *Store) report(err error, toWriter bool) {
	if s.noteFailure(err); toWriter {
		s.background.failure.Store(&err)
	}
}

func (s *Store) noteFailure(err error) {
	s.options.Logger.Error("background work failed, and will be tried again", "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.BackgroundError = err
}

// takeFailure returns the failure, if any, that nobody has been given yet.
func (b *background) takeFailure() error {
	if b.failure.Load() != nil {
		if err := b.failure.Swap(nil); err != nil {
			return fmt.Errorf("background work failed: %w", *err)
		}
	}
	return nil
}

// progress has the writers that wait look again.
func (b *background) progress() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// watch returns a channel that the next progress closes, and why there may be none.
func (b *background) watch() (<-chan struct{}, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed, errors.Join(b.failing[:]...)
}

// review wakes the flusher if the catalog calls for it, and says whether inserts
// must wait. The caller holds the commit lock, and has just written some places.
func (s *Store) review(written map[place]bool) {
	b, c, limits := &s.background, s.catalog, s.options.Limits
	logBytes := s.logBytes(c)
	due := c.tailBytes >= limits.TailBytes/2 || logBytes > limits.LogBytes
	for p := range written {
		t := c.byID(p.table)
		due = due || t != nil && t.tail.full(limits)
	}
	if due {
		signal(b.flush)
	}
	behind := c.tailBytes >= limits.TailBytes || logBytes > 2*limits.LogBytes && len(c.logs) > 1 || len(s.chores.crowded) > 0
	if b.behind.Swap(behind) && !behind {
		b.progress()
	}
}

// admit lets a write through once no failure is left to report and, if it
// inserts, once background work has caught up.
func (s *Store) admit(ctx context.Context, inserts bool) error {
	err := s.background.takeFailure()
	if err == nil && inserts && s.background.behind.Load() {
		err = s.stall(ctx)
	}
	return err
}

func (s *Store) stall(ctx context.Context) error {
	b := &s.background
	s.mu.Lock()
	s.stats.Stalls++
	s.mu.Unlock()
	if s.options.Manual {
		return s.Maintain(ctx)
	}
	for {
		changed, failing := b.watch()
		s.mu.Lock()
		err := s.writable()
		s.mu.Unlock()
		if err != nil || !b.behind.Load() {
			return err
		}
		if failing != nil {
			b.failure.Store(nil)
			return fmt.Errorf("writes must wait for background work, which failed: %w", failing)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// flushAndExpire is one round of the flusher's work.
func (s *Store) flushAndExpire(ctx context.Context, choose func(*catalog) []uint64) error {
	defer s.collect()
	err := func() error {
		s.flushing.Lock()
		defer s.flushing.Unlock()
		return s.flushTables(ctx, choose)
	}()
	// On a full disk, it is expiry that makes room.
	return errors.Join(err, s.expire(ctx), s.tendHistory(), s.scrubManifest(s.options.Limits.GarbageAge))
}

// Maintain flushes every tail, and does the expiry, compaction, moves and syncs that are due.
func (s *Store) Maintain(ctx context.Context) error {
	err := guard.Run(func() error {
		err := s.flushAndExpire(ctx, func(c *catalog) []uint64 {
			s.chores.noteTTL(c.tables...)
			s.dueTails(c) // which also ends a log file that is old
			return everyTail(c)
		})
		if err != nil {
			return err
		}
		return errors.Join(s.compact(ctx), s.chillAll(ctx))
	})
	if err != nil {
		s.noteFailure(err)
	}
	s.syncMarks()
	return err
}
