package flow

import (
	"time"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

// Worker is what the cursors of one pipeline on one goroutine share.
type Worker struct {
	// ID is below the scheduler's thread count, and unique within one Drain.
	ID int
	// Expected is about how many rows the present segment will yield. It tells
	// operators whether work on a whole dictionary will pay.
	Expected int

	slice   sched.Slice
	running *Op
	since   time.Time
}

// enter charges the time so far to the running operator and starts another,
// which may be nil. It returns the first.
func (w *Worker) enter(op *Op) *Op {
	previous, now := w.running, time.Now()
	if previous != nil {
		previous.nanos.Add(int64(now.Sub(w.since)))
	}
	w.running, w.since = op, now
	return previous
}

// Measure returns src with its rows and time charged to o, under
// [Query.Analyze].
func (o *Op) Measure(src *Source) *Source {
	if !o.Analyze {
		return src
	}
	measured := *src
	measured.NewCursor = func(w *Worker) Cursor { return &measuredCursor{src.NewCursor(w), o, w} }
	return &measured
}

// Charge counts w's time as o's, under [Query.Analyze], until done is called
// with the rows that o yielded other than through a cursor.
func (o *Op) Charge(w *Worker) (done func(rows int)) {
	if !o.Analyze {
		return func(int) {}
	}
	previous := w.enter(o)
	return func(rows int) {
		o.rows.Add(int64(rows))
		w.enter(previous)
	}
}

type measuredCursor struct {
	input  Cursor
	op     *Op
	worker *Worker
}

func (c *measuredCursor) Seek(morsel int) error {
	defer c.op.Charge(c.worker)(0)
	return c.input.Seek(morsel)
}

func (c *measuredCursor) Next() (*vec.Batch, error) {
	defer c.op.Charge(c.worker)(0)
	b, err := c.input.Next()
	if b != nil {
		c.op.rows.Add(int64(b.Rows))
	}
	return b, err
}

// Sink consumes one worker's batches.
type Sink = func(b *vec.Batch) error

// Threads returns how many workers there can be.
func (o *Op) Threads() int { return o.Scheduler.Threads() }

// Queue returns the order in which src's morsels are quickest to read.
func (o *Op) Queue(src *Source) sched.Queue {
	if src.Morsels == Uncounted {
		return sched.InOrder(src.Morsels)
	}
	return sched.Adjacent(src.Morsels, o.Threads())
}

// Parallel runs a queue's tasks. Each worker that gets one calls start first.
func (o *Op) Parallel(queue sched.Queue, start func(w *Worker) func(task int) error) error {
	workers, tasks := make([]*Worker, o.Threads()), make([]func(int) error, o.Threads())
	return o.Scheduler.Run(o.Context, queue, func(id, task int) error {
		if workers[id] == nil {
			workers[id] = &Worker{ID: id}
			tasks[id] = start(workers[id])
		}
		o.Scheduler.Pace(&workers[id].slice)
		defer o.Charge(workers[id])(0)
		return tasks[id](task)
	})
}

// Drain reads the queue's morsels of src in parallel, into a sink per worker.
func (o *Op) Drain(src *Source, queue sched.Queue, newSink func(w *Worker) Sink) error {
	return o.Parallel(queue, func(w *Worker) func(int) error {
		cursor, sink := src.NewCursor(w), newSink(w)
		return func(morsel int) error { return Read(o, cursor, morsel, sink) }
	})
}

// Read passes each item of one morsel to sink.
func Read[T any](o *Op, from Producer[T], morsel int, sink func(*T) error) error {
	if err := from.Seek(morsel); err != nil {
		return err
	}
	return Each(o, from.Next, sink)
}

// Each passes items to sink until next returns nil or the query is cancelled.
func Each[T any](o *Op, next func() (*T, error), sink func(*T) error) error {
	for {
		item, err := next()
		if item == nil || err != nil {
			return err
		}
		if err := sink(item); err != nil {
			return err
		}
		if err := o.Err(); err != nil {
			return err
		}
	}
}

// EachTask runs n short tasks in parallel.
func (o *Op) EachTask(n int, task func(i int)) error {
	return o.Parallel(sched.InOrder(n), func(*Worker) func(int) error {
		return func(i int) error {
			task(i)
			return nil
		}
	})
}

// EachMorsel is [Op.EachTask] for the morsels of so many rows.
func (o *Op) EachMorsel(rows int, task func(lo, hi int)) error {
	return o.EachTask(MorselCount(int64(rows)), func(morsel int) { task(MorselBounds(morsel, rows)) })
}

// Zeros returns a block of n zeros, which the caller counts. Many are cleared in parallel.
func (q *Query) Zeros(n int) (*memory.Block, error) {
	block, err := q.Memory.NewBlock(n)
	if err != nil || block.Pieces() == 0 {
		return block, err
	}
	return block, q.Scheduler.Each(q.Context, block.Pieces(), func(_, piece int) error {
		block.Clear(piece)
		return nil
	})
}
