package table

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

var errLoadEnded = errors.New("the load has already ended")

// Load adds rows to one table in one commit. It is safe for concurrent use, and
// must end with Commit or Abort.
type Load struct {
	store   *Store
	table   *Table
	creates bool
	loader  *partition.Loader
	// failure is the first error of a Write, after which nothing is committed.
	failure atomic.Pointer[error]

	ending sync.RWMutex // held for reading by each Write
	ended  bool
}

// NewLoad starts a load into t, whose memory counts against mem.
func (s *Store) NewLoad(t *Table, mem *memory.Account) (*Load, error) {
	return s.newLoad(t, false, mem)
}

// NewTableLoad starts a load into a table that appears with the commit.
func (s *Store) NewTableLoad(schema Schema, mem *memory.Account) (*Load, error) {
	t, err := newTable(schema)
	if err != nil {
		return nil, err
	}
	return s.newLoad(t, true, mem)
}

func (s *Store) newLoad(t *Table, creates bool, mem *memory.Account) (*Load, error) {
	c, err := s.writable()
	if err != nil {
		return nil, err
	}
	l := &Load{store: s, table: t, creates: creates}
	if _, err := l.changes(c, nil); err != nil { // fail before the work, not after it
		return nil, err
	}
	shape := partition.Shape{Fields: make([]partition.Field, len(t.Columns)), Time: t.Time, Period: t.PartitionBy}
	for i, c := range t.Columns {
		shape.Fields[i] = partition.Field{ID: c.ID, Type: c.Type}
	}
	l.loader = s.data.NewLoader(shape, s.options.Scheduler, mem)
	return l, nil
}

// changes returns what committing segments would do to c.
func (l *Load) changes(c *catalog, segments []*partition.Segment) (changes []change, err error) {
	if l.creates {
		if changes, err = c.creation(l.table); err != nil {
			return nil, err
		}
	} else if _, ok := c.index(l.table.id); !ok {
		return nil, fmt.Errorf("%w: it was dropped during the load", tableError(l.table.Name, ErrNotFound))
	}
	if len(segments) == 0 {
		return changes, nil
	}
	for _, s := range segments {
		s.FirstCommit, s.LastCommit = c.lastCommit+1, c.lastCommit+1
	}
	return append(changes, addSegments{l.table.id, segments}), nil
}

// Commit ends the load and returns the number of its rows, which by then are
// durable and visible. After any error but [ErrCommitUnknown] none of them is.
func (l *Load) Commit(ctx context.Context) (rows int64, err error) {
	if !l.end() {
		return 0, errLoadEnded
	}
	segments, err := l.finish(ctx)
	if err == nil {
		err = l.store.commit(func(c *catalog) ([]change, error) { return l.changes(c, segments) })
	}
	if err != nil {
		if !errors.Is(err, ErrCommitUnknown) { // or else the manifest may name the files
			l.loader.Discard()
		}
		return 0, err
	}
	for _, s := range segments {
		rows += int64(s.Rows)
	}
	return rows, nil
}

func (l *Load) finish(ctx context.Context) ([]*partition.Segment, error) {
	if failure := l.failure.Load(); failure != nil {
		return nil, *failure
	}
	segments, err := l.loader.Finish(ctx)
	if err != nil {
		return nil, err
	}
	return segments, ctx.Err()
}

// Abort ends the load and removes what it wrote. After Commit it does nothing.
func (l *Load) Abort() {
	if l.end() {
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
	stage *partition.Stage
}

// NewWriter returns a writer that works in parallel with the load's others.
func (l *Load) NewWriter() *Writer { return &Writer{load: l, stage: l.loader.Stage()} }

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
	err := l.table.check(b)
	if err == nil && b.Rows > 0 {
		// A batch may point into a mapping, and a fault would leave half of it.
		err = guard.Run(func() error { return w.stage.Write(b) })
	}
	if err != nil {
		l.failure.CompareAndSwap(nil, new(err))
	}
	return err
}

// check returns an error unless a batch's rows can be stored in the table.
func (s *Schema) check(b *vec.Batch) error {
	if len(b.Cols) != len(s.Columns) {
		return fmt.Errorf("table %q has %d columns, but the rows have %d", s.Name, len(s.Columns), len(b.Cols))
	}
	for i, v := range b.Cols {
		c := s.Columns[i]
		switch {
		case v.Type.Layout() != c.Type.Layout() || v.Len() != b.Rows:
			return fmt.Errorf("column %q needs %d values of type %s, but got %d of type %s", c.Name, b.Rows, c.Type, v.Len(), v.Type)
		case !v.MayHaveNulls() || asm.Count(v.Valid) == b.Rows:
		case i == s.Time:
			return fmt.Errorf("column %q is the designated timestamp of table %q and cannot be NULL", c.Name, s.Name)
		case c.NotNull:
			return fmt.Errorf("column %q of table %q is NOT NULL, but a row has NULL in it", c.Name, s.Name)
		}
	}
	return nil
}
