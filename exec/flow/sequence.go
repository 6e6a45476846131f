package flow

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

// A small query, or a small LIMIT, ends without starting any helper.
const (
	// soloItems is how many items of the first morsel are read before helpers start.
	soloItems = 8
	// worthHelp is the least work that must seem to be left. Helpers take about a
	// quarter of that to wake, to make their own buffers, and to stop.
	worthHelp = 200 * time.Microsecond
)

// Sequence yields a producer's items in order to one goroutine. That goroutine
// produces the first morsel itself, and the others for as long as they are quick
// or the cores are busy. Helpers then run a few morsels ahead of it, and copy
// their items.
type Sequence[T any] struct {
	op          *Op
	worker      *Worker
	newProducer func(*Worker) Producer[T]
	copyItem    func(dst, src *T) *T // dst is nil, or an earlier copy to reuse
	depth       int                  // the copies that one morsel may have waiting

	own      Producer[T]
	reading  bool // own is inside a morsel
	produced int
	began    time.Time // when own started
	started  int       // the morsels that own has started

	claimMu   sync.Mutex
	next, end int // the morsels not yet claimed

	helpers sync.WaitGroup
	stop    context.CancelFunc
	ahead   chan *outbox[T] // nil until helpers start; in morsel order
	current *outbox[T]
	lent    *T
	spare   chan *T
}

// outbox carries one morsel's items from a helper.
type outbox[T any] struct {
	items chan *T
	err   error // set before items is closed
	// early ends once the reader waits for this morsel, which then needs no turn:
	// the reader may be a helper itself, and hold the last one.
	early context.Context
	await context.CancelFunc
}

// NewSequence returns the items of morsels first to end-1. It is closed with
// the query, if not before.
func NewSequence[T any](op *Op, w *Worker, first, end int, newProducer func(*Worker) Producer[T], copyItem func(dst, src *T) *T) *Sequence[T] {
	return &Sequence[T]{
		op: op, worker: w, newProducer: newProducer, copyItem: copyItem,
		depth: 2 * MorselRows / vec.BatchRows, next: first, end: end,
	}
}

// InOrder returns src's batches from a morsel on.
func (o *Op) InOrder(w *Worker, src *Source, first int) *Sequence[vec.Batch] {
	s := NewSequence(o, w, first, src.Morsels, src.NewCursor, func(dst, b *vec.Batch) *vec.Batch {
		if dst == nil {
			dst = NewBatch(src.Columns)
		}
		dst.Reset()
		dst.Append(b, 0, b.Rows)
		dst.Pos = b.Pos
		return dst
	})
	const waitingVectors = 256 // a few megabytes for each morsel, however wide
	s.depth = min(s.depth, 2+waitingVectors/(len(src.Columns)+1))
	return s
}

// Next returns nil at the end. An item is valid until the next call.
func (s *Sequence[T]) Next() (*T, error) {
	for {
		if err := s.op.Err(); err != nil {
			return nil, err
		}
		if s.reading {
			if s.produced++; s.produced == soloItems {
				s.startHelpers()
			}
			if item, err := s.own.Next(); item != nil || err != nil {
				return item, err
			}
			s.reading = false
			s.startHelpers()
		}
		if s.ahead != nil {
			return s.receive()
		}
		if s.next >= s.end {
			return nil, nil
		}
		if s.own == nil {
			s.own = s.newProducer(s.worker)
			s.began = time.Now()
		}
		s.op.Scheduler.Pace(&s.worker.slice)
		if err := s.own.Seek(s.next); err != nil {
			s.end = s.next
			return nil, ignoreEnd(err)
		}
		s.next, s.started, s.reading = s.next+1, s.started+1, true
	}
}

func ignoreEnd(err error) error {
	if errors.Is(err, sched.ErrPastEnd) {
		return nil
	}
	return err
}

// Close stops the helpers and waits for them.
func (s *Sequence[T]) Close() {
	if s.stop != nil {
		s.stop()
		s.helpers.Wait()
	}
}

// needsHelp judges the morsels that are left by those so far. Tests, whose tables
// are small, get helpers whenever they ask for short batches.
func (s *Sequence[T]) needsHelp() bool {
	left := s.end - s.next
	return left >= 2 && s.op.Scheduler.CanHelp() &&
		(s.op.BatchRows > 0 || time.Since(s.began)/time.Duration(s.started) >= worthHelp/time.Duration(left))
}

func (s *Sequence[T]) startHelpers() {
	if s.ahead != nil || !s.needsHelp() {
		return
	}
	threads := s.op.Threads()
	ctx, stop := context.WithCancel(s.op.Context)
	s.stop, s.ahead, s.spare = stop, make(chan *outbox[T], 2*threads), make(chan *T, s.depth)
	s.op.Defer(s.Close)
	for id := range min(threads, s.end-s.next) {
		// The first stands in for the reader, which now mostly waits.
		h := helper[T]{Sequence: s, ctx: ctx, worker: &Worker{ID: id}, takesTurns: id > 0}
		s.helpers.Go(h.run)
	}
}

func (s *Sequence[T]) receive() (*T, error) {
	if s.lent != nil {
		select {
		case s.spare <- s.lent:
		default:
		}
		s.lent = nil
	}
	if s.op.Analyze {
		defer s.worker.enter(s.worker.enter(nil)) // waiting is nobody's time
	}
	for {
		if s.current == nil {
			select {
			case s.current = <-s.ahead:
			case <-s.op.Context.Done():
				return nil, s.op.Err()
			}
			if s.current == nil {
				return nil, nil
			}
			s.current.await()
		}
		if s.lent = <-s.current.items; s.lent != nil {
			return s.lent, nil
		}
		if s.current.err != nil {
			return nil, ignoreEnd(s.current.err)
		}
		s.current = nil
	}
}

// helper produces morsels ahead of a sequence's reader.
type helper[T any] struct {
	*Sequence[T]
	ctx        context.Context
	worker     *Worker
	producer   Producer[T]
	takesTurns bool
	hasTurn    bool
}

func (h *helper[T]) run() {
	for {
		morsel, box := h.claim()
		if box == nil {
			return
		}
		err := guard.Run(func() error { return h.produce(morsel, box) })
		h.endTurn()
		box.err = err
		close(box.items)
		if err != nil {
			return
		}
	}
}

// claim waits until the reader is near enough, and takes the next morsel.
func (h *helper[T]) claim() (int, *outbox[T]) {
	h.claimMu.Lock()
	defer h.claimMu.Unlock()
	if h.next >= h.end || h.ctx.Err() != nil {
		return 0, nil
	}
	box := &outbox[T]{items: make(chan *T, h.depth)}
	box.early, box.await = context.WithCancel(h.ctx)
	select {
	case h.ahead <- box:
	case <-h.ctx.Done():
		return 0, nil
	}
	if h.next++; h.next == h.end {
		close(h.ahead)
	}
	return h.next - 1, box
}

func (h *helper[T]) produce(morsel int, box *outbox[T]) error {
	if err := h.takeTurn(box); err != nil {
		return err
	}
	if h.producer == nil {
		h.producer = h.newProducer(h.worker)
	}
	h.op.Scheduler.Pace(&h.worker.slice)
	defer h.op.Charge(h.worker)(0)
	return Read(h.op, h.producer, morsel, func(item *T) error {
		var reused *T
		select {
		case reused = <-h.spare:
		default:
		}
		return h.send(box, h.copyItem(reused, item))
	})
}

// send gives up the helper's turn for as long as it waits for the reader.
func (h *helper[T]) send(box *outbox[T], item *T) error {
	if len(box.items) == cap(box.items) {
		h.endTurn()
	}
	select {
	case box.items <- item:
		return h.takeTurn(box)
	case <-h.ctx.Done():
		return context.Cause(h.ctx)
	}
}

func (h *helper[T]) takeTurn(box *outbox[T]) error {
	if h.takesTurns && !h.hasTurn {
		h.hasTurn = h.op.Scheduler.TakeTurn(box.early)
	}
	return context.Cause(h.ctx)
}

func (h *helper[T]) endTurn() {
	if h.hasTurn {
		h.op.Scheduler.EndTurn()
		h.hasTurn = false
	}
}
