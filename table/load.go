package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

var errLoadEnded = errors.New("the load has already ended")

// LoadOptions adjust [Tx.NewLoad].
type LoadOptions struct {
	// RefuseExpired fails a load with rows that the TTL would drop at once.
	RefuseExpired bool
}

// Load adds a stream of rows to one table in a transaction. It keeps few rows
// in memory, for the log, and writes many to files. Its writers are safe for
// concurrent use, and it must end with Finish or Abort.
type Load struct {
	tx      *Tx
	table   *Table
	options LoadOptions

	ending sync.RWMutex // held for reading by each Write
	ended  bool

	mu sync.Mutex
	// failure is the first error of a Write, after which no row is added.
	failure   error
	kept      []*vec.Batch
	keptBytes int
	memory    memory.Gauge
	loader    *partition.Loader // nil while the rows are kept
	lastFile  partition.FileID  // from before the loader's files
}

// NewLoad starts a load into t.
func (tx *Tx) NewLoad(t *Table, o LoadOptions) (*Load, error) {
	if err := tx.checkTarget(t); err != nil {
		return nil, err
	}
	return &Load{tx: tx, table: t, options: o, memory: tx.mem.NewGauge()}, nil
}

// stage inserts a large batch by way of files.
func (tx *Tx) stage(t *Table, b *vec.Batch) error {
	l, err := tx.NewLoad(t, LoadOptions{})
	if err != nil {
		return err
	}
	defer l.Abort()
	l.startLoader()
	w, part := l.NewWriter(), b.Like()
	for lo := 0; lo < b.Rows && err == nil; lo += vec.BatchRows {
		part.Reset()
		part.Append(b, lo, min(lo+vec.BatchRows, b.Rows))
		part.Pos = int64(lo)
		err = w.Write(part)
	}
	_, err = l.Finish(context.Background()) // which reports a failed Write
	return err
}

func (l *Load) startLoader() {
	s := l.tx.store
	l.lastFile, l.loader = s.data.LastFile(), s.data.NewLoader(l.table.shape(), s.options.Scheduler, l.tx.mem)
}

// Finish ends the load, adds its rows to the transaction and counts them.
func (l *Load) Finish(ctx context.Context) (rows int64, err error) {
	if !l.end() {
		return 0, errLoadEnded
	}
	err = guard.Run(func() error {
		rows, err = l.finish(ctx)
		return err
	})
	if err != nil {
		l.discard()
	}
	return rows, err
}

func (l *Load) finish(ctx context.Context) (rows int64, err error) {
	tx, w := l.tx, &insertion{table: l.table}
	if err := cmp.Or(l.failure, tx.checkTarget(l.table), ctx.Err()); err != nil {
		return 0, err
	}
	if l.loader != nil {
		if w.segments, err = l.loader.Finish(ctx); err != nil {
			return 0, err
		}
		tx.store.identify(w.segments...)
		for _, s := range w.segments {
			rows += int64(s.Rows)
		}
	} else if len(l.kept) > 0 {
		w.batch = l.joinKept()
		rows = int64(w.batch.Rows)
	}
	if rows == 0 {
		return 0, nil
	}
	if l.options.RefuseExpired && l.table.TTL.N != 0 {
		if err := tx.refuseExpired(w); err != nil {
			return 0, err
		}
	}
	if w.batch == nil {
		tx.staged = tx.staged.with(w.segments, l.lastFile)
		tx.writes, tx.direct = append(tx.writes, w), true
	} else if err := tx.hold(w); err != nil {
		return 0, err
	}
	return rows, nil
}

// joinKept returns the kept rows in the order of their positions.
func (l *Load) joinKept() *vec.Batch {
	slices.SortStableFunc(l.kept, func(a, b *vec.Batch) int { return cmp.Compare(a.Pos, b.Pos) })
	all := l.kept[0]
	for _, b := range l.kept[1:] {
		all.Append(b, 0, b.Rows)
	}
	l.dropKept()
	return all
}

func (l *Load) dropKept() {
	l.kept = nil
	l.memory.Release()
}

// Abort ends the load and removes what it wrote. After Finish it does nothing.
func (l *Load) Abort() {
	if l.end() {
		l.discard()
	}
}

func (l *Load) discard() {
	if l.dropKept(); l.loader != nil {
		l.loader.Discard()
	}
}

// end waits for the writes under way, and reports whether it was the first call.
func (l *Load) end() bool {
	l.ending.Lock()
	defer l.ending.Unlock()
	first := !l.ended
	l.ended = true
	return first
}

// Writer feeds a load from one goroutine.
type Writer struct {
	load  *Load
	stage *partition.Stage // nil while the load keeps its rows
}

// NewWriter returns a writer that works in parallel with the load's others.
func (l *Load) NewWriter() *Writer { return &Writer{load: l} }

// Write copies a batch that has the table's columns, in their order and types.
// Rows may come in any order of time; those that tie are ordered by their
// position. An error fails the whole load.
func (w *Writer) Write(b *vec.Batch) error {
	l := w.load
	l.ending.RLock()
	defer l.ending.RUnlock()
	if l.ended {
		return errLoadEnded
	}
	err := l.table.check(l.table.Columns, b)
	if err == nil && b.Rows > 0 {
		// A batch may point into a mapping, and a fault would leave half of it.
		err = guard.Run(func() error { return w.write(b) })
	}
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.failure = cmp.Or(l.failure, err)
	}
	return err
}

func (w *Writer) write(b *vec.Batch) error {
	if w.stage == nil {
		if kept, err := w.keep(b); kept || err != nil {
			return err
		}
	}
	return w.stage.Write(b)
}

// keep copies b if the load is still small. Otherwise it gives the writer a
// stage, which takes the rows kept so far.
func (w *Writer) keep(b *vec.Batch) (bool, error) {
	l := w.load
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loader == nil {
		b = ownCopy(b)
		l.keptBytes += batchBytes(b)
		if int64(l.tx.held+l.keptBytes) <= l.tx.store.options.Limits.BulkBytes && l.memory.Set(l.keptBytes) == nil {
			l.kept = append(l.kept, b)
			return true, nil
		}
		l.startLoader()
	}
	w.stage = l.loader.Stage()
	kept := l.kept
	l.dropKept()
	for _, b := range kept {
		if err := w.stage.Write(b); err != nil {
			return false, err
		}
	}
	return false, nil
}

// ownCopy returns a copy of b that borrows nothing, not even a dictionary.
func ownCopy(b *vec.Batch) *vec.Batch {
	own := b.Like()
	for i, v := range b.Cols {
		own.Cols[i].Append(v.Flat(&vec.Vector{}), 0, b.Rows)
	}
	own.Rows, own.Pos = b.Rows, b.Pos
	return own
}
