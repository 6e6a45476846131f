// Package live follows a query: it yields the results at one commit, and then what
// each later commit adds to them and takes from them. It is not public API.
//
// A [Subscription] has no operators of its own, and needs no state but its [Position].
// For each step of a [table.Feed] it runs the query's ordinary plan on just the
// rows that the step adds or removes or, where results depend on one another, on
// a stretch of time before the step and after it (delta.go). The same step always
// gives the same rows in the same order, so a position is a commit and a count.
//
// Writers know nothing of subscribers. One that is slow merely reads older commits,
// from the change log once they have left memory.
package live

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

const (
	// defaultHeartbeat is well within the time for which proxies leave a silent
	// connection open.
	defaultHeartbeat = 5 * time.Second
	// patience is the heartbeats for which a subscriber may stay away before its
	// snapshot and memory are released. What it was reading is then computed again.
	patience = 12
)

// Options say where a subscription starts.
type Options struct {
	From Position
	// SkipHistory starts at the latest commit, unless there is a position. It also does
	// without the retraction of expired rows, if the log no longer says what they looked up.
	SkipHistory bool
	// Heartbeat is about the longest that [Subscription.Next] waits. Zero selects 5 seconds.
	Heartbeat time.Duration
}

// Host is what the engine lends to a subscription.
type Host struct {
	// Context ends the subscription.
	Context context.Context
	Store   *table.Store
	// Env has no snapshot, and an account that only makes others.
	Env exec.Env
	// Asked identifies the query's text and arguments.
	Asked string
	Bind  func(snapshot *table.Snapshot, now time.Time) (*plan.Query, error)
	// Do runs work unless the context has ended, and turns a fault into an error.
	Do func(work func() error) error
	// End is called once, when the subscription holds nothing any more.
	End func()
}

// Subscription is a query's changes. One goroutine reads them, and any may close it.
// It ends by itself when its context does.
type Subscription struct {
	host    Host
	whole   bool // the changes must add up to the results, as they do from a history
	query   *query
	beat    chan struct{}
	changed <-chan struct{} // nil unless there is nothing to do before it closes
	out     Changes

	mu   sync.Mutex
	feed *table.Feed
	env  exec.Env // of the step being computed, if it has an account
	at   Position // after the rows that have been handed out
	// inHistory says that the history has yet to end, even if it has yet to begin.
	inHistory bool
	caughtUp  bool
	delivery  *delivery // nil between steps
	heldBytes int       // see [heldBytes]
	memo      memo
	beats     int // since Next last returned
	timer     *time.Timer
	unwatch   func() bool
	err       error
}

// Open starts a subscription. It ends the host if it fails.
func Open(host Host, o Options) (*Subscription, error) {
	s := &Subscription{host: host, whole: !o.SkipHistory, env: host.Env, heldBytes: heldBytes, beat: make(chan struct{}, 1)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.env.Memory = nil
	period := cmp.Or(max(o.Heartbeat, 0), defaultHeartbeat)
	s.timer = time.AfterFunc(period, func() { s.tend(period) })
	s.unwatch = context.AfterFunc(host.Context, func() { s.abandon(nil) })
	err := s.do(func() error {
		if o.From.IsZero() {
			return s.start(o.SkipHistory)
		}
		return s.resume(o.From)
	})
	if err != nil {
		return nil, err
	}
	s.out.Rows = &vec.Batch{}
	for _, f := range s.query.fields {
		s.out.Rows.Cols = append(s.out.Rows.Cols, vec.New(f.Type))
	}
	return s, nil
}

// Fields describes the columns.
func (s *Subscription) Fields() []vec.Field { return s.query.fields }

// Plan returns what computes the results, from tables that have no rows. Nobody may change it.
func (s *Subscription) Plan() plan.Node { return s.query.root }

// Next waits for changes, which are valid until the next call. It returns some
// without rows when it has first caught up, and at each heartbeat. Any error is the last.
func (s *Subscription) Next() (*Changes, error) {
	for {
		if s.changed != nil {
			select {
			case <-s.changed:
			case <-s.beat:
			case <-s.host.Context.Done():
			}
			s.changed = nil
		}
		if ready, err := s.poll(); err != nil {
			return nil, err
		} else if ready {
			return &s.out, nil
		}
	}
}

// poll does a bounded amount of work, and reports whether s.out is to be returned.
func (s *Subscription) poll() (ready bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out.Rows.Reset()
	s.out = Changes{Rows: s.out.Rows, Live: !s.inHistory}
	wasCaughtUp := s.caughtUp
	err = s.do(func() error {
		s.env.Scheduler.Enter()
		defer s.env.Scheduler.Leave()
		if s.delivery == nil {
			if err := s.advance(); err != nil || s.delivery == nil {
				return err
			}
		}
		return s.deliver()
	})
	s.out.end, s.out.CaughtUp = s.at, s.caughtUp
	if ready = s.out.Rows.Rows > 0 || s.caughtUp != wasCaughtUp || s.beats > 0; ready {
		s.beats = 0
	}
	return ready, err
}

// do runs work unless the subscription has ended, and ends it if that fails.
func (s *Subscription) do(work func() error) error {
	if s.err == nil {
		err := s.host.Do(work)
		if errors.Is(err, guard.ErrFault) && !errors.Is(err, table.ErrCorrupt) && s.env.Snapshot != nil {
			err = s.env.Snapshot.ExplainFault(err)
		}
		if err != nil {
			s.end(err)
		}
	}
	return s.err
}

// tend is the heartbeat. It sees to it that nothing is held for long.
func (s *Subscription) tend(period time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.do(func() error {
		if s.beats++; s.beats > patience {
			s.endDelivery()
			s.feed.Seek(s.at.commit)
		}
		if s.delivery == nil {
			s.feed.Release()
		}
		return s.feed.Tend()
	})
	if err == nil {
		s.timer.Reset(period)
	}
	select {
	case s.beat <- struct{}{}:
	default:
	}
}

var errClosed = errors.New("the subscription is closed")

// Close ends the subscription. To interrupt [Subscription.Next], end the context.
func (s *Subscription) Close() { s.abandon(errClosed) }

// abandon ends the subscription for a reason, unless its context gives another.
func (s *Subscription) abandon(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.do(func() error { return reason }) // which Next returns
}

func (s *Subscription) end(err error) {
	s.err = err
	s.timer.Stop()
	s.unwatch()
	if s.endDelivery(); s.feed != nil {
		s.feed.Close()
	}
	s.host.End()
}
