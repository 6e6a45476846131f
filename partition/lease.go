package partition

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/mapping"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/vec"
)

// Lease opens columns and keeps their bytes readable until it is released. It
// is safe for concurrent use.
type Lease struct {
	dir    *Directory
	holder *mapping.Holder
	cached memory.Holder

	mu        sync.Mutex
	copies    map[*Column]*column.Reader // of cold columns, and of those that could not be mapped
	hasCopies atomic.Bool
	coldHolds
}

// openColumn is a reader that any lease may use for as long as its view lasts.
type openColumn struct {
	view   *mapping.View // nil for a column in memory
	reader *column.Reader
}

// NewLease returns a lease on nothing yet.
func (d *Directory) NewLease() *Lease { return &Lease{dir: d, holder: d.mappings.NewHolder()} }

// Release ends the use of the lease's readers.
func (l *Lease) Release() {
	l.cached.Release()
	l.holder.Release()
	l.releaseCold()
}

// ExplainFault words a fault in reading the lease's columns as corruption, and
// names the file if one has changed.
func (l *Lease) ExplainFault(fault error) error {
	if path, ok := l.holder.ChangedFile(); ok {
		return fmt.Errorf("%w: %s: the file was cut short while it was being read", column.ErrCorrupt, path)
	}
	return fmt.Errorf("%w: %s: %w", column.ErrCorrupt, l.dir.options.Path, fault)
}

// Column returns the reader of a segment's column. A lease always gets the same
// reader, and so the same dictionary, for a stored column.
func (l *Lease) Column(s *Segment, id uint32, t vec.Type) (*column.Reader, error) {
	r, err := l.reader(s, id, t)
	if err != nil {
		return nil, err
	}
	if cached, pool := r.Cached(), l.dir.options.Memory; cached != nil && pool != nil && !r.Remote() {
		l.cached.Hold(pool, cached)
	}
	return r, nil
}

func (l *Lease) reader(s *Segment, id uint32, t vec.Type) (*column.Reader, error) {
	c := s.column(id)
	if c == nil {
		return column.Absent(t, s.Rows), nil
	}
	if c.data != nil {
		return c.openInMemory()
	}
	if r := l.copyOf(c); r != nil {
		return r, nil
	}
	if open := c.opened.Load(); open != nil && l.holder.Hold(open.view) {
		return open.reader, nil
	}
	var r *column.Reader
	err := guard.Run(func() (err error) {
		r, err = l.open(c, s.Rows)
		return err
	})
	return r, l.explain(c.File, err)
}

// guarded runs f, which reads the lease's columns.
func (l *Lease) guarded(f func() error) error {
	err := guard.Run(f)
	if errors.Is(err, guard.ErrFault) {
		return l.ExplainFault(err)
	}
	return err
}

// field is [Lease.Column] for callers that go on to rely on the column's layout.
func (l *Lease) field(s *Segment, f Field) (*column.Reader, error) {
	r, err := l.Column(s, f.ID, f.Type)
	if err == nil && r.Type().Layout() != f.Type.Layout() {
		return nil, l.dir.corrupt(s.column(f.ID).File, fmt.Sprintf("a column holds %s instead of %s", r.Type(), f.Type))
	}
	return r, err
}

// times returns the reader of a segment's times, which are zeros if it has none.
func (l *Lease) times(s *Segment, shape Shape) (*column.Reader, error) {
	if shape.Time < 0 {
		return column.Absent(vec.Timestamp, s.Rows), nil
	}
	return l.field(s, shape.Fields[shape.Time])
}

func (c *Column) openInMemory() (*column.Reader, error) {
	if c.opened.Load() == nil {
		r, err := column.Open(&source{name: "a segment in memory", bytes: c.data})
		if err != nil {
			return nil, err
		}
		c.opened.CompareAndSwap(nil, &openColumn{reader: r})
	}
	return c.opened.Load().reader, nil
}

func (l *Lease) copyOf(c *Column) *column.Reader {
	if !l.hasCopies.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.copies[c]
}

// explain words a failure to open a column in terms of its file.
func (l *Lease) explain(id FileID, err error) error {
	switch {
	case errors.Is(err, objects.ErrUnavailable):
	case errors.Is(err, fs.ErrNotExist):
		return l.dir.corrupt(id, "the file is missing")
	case errors.Is(err, io.EOF), errors.Is(err, guard.ErrFault):
		return l.dir.corrupt(id, "the file is cut short or cannot be read")
	}
	return err
}

func (l *Lease) open(c *Column, rows int) (*column.Reader, error) {
	if c.Remote.Object != nil {
		return l.openCold(c)
	}
	path := l.dir.path(c.File, dataSuffix)
	view, err := l.holder.Map(path)
	if errors.Is(err, mapping.ErrFull) {
		return l.openCopy(c, rows, path)
	}
	if err != nil {
		return nil, err
	}
	file := view.Bytes()
	if int64(len(file)) < max(c.Offset+c.Length, dataHeaderBytes) {
		return nil, io.EOF
	}
	view.Prefetch(0, dataHeaderBytes) // or its fault would read far beyond it
	if err := l.dir.checkHeader(c.File, file[:dataHeaderBytes]); err != nil {
		return nil, err
	}
	r, err := l.openSource(c, rows, &source{
		name:   path,
		bytes:  file[c.Offset : c.Offset+c.Length : c.Offset+c.Length],
		view:   view,
		offset: int(c.Offset),
	})
	if err != nil {
		return nil, err
	}
	return l.keep(c, view, r), nil
}

// openCopy reads a column into memory that lasts as long as the lease.
func (l *Lease) openCopy(c *Column, rows int, path string) (*column.Reader, error) {
	data := make([]byte, c.Length)
	if err := l.dir.readExtent(c.Extent, data); err != nil {
		return nil, err
	}
	r, err := l.openSource(c, rows, &source{name: path, bytes: data})
	if err != nil {
		return nil, err
	}
	return l.keep(c, nil, r), nil
}

func (l *Lease) openSource(c *Column, rows int, src *source) (*column.Reader, error) {
	r, err := column.Open(src)
	if err != nil {
		return nil, err
	}
	if r.Stats().Rows != rows {
		return nil, l.dir.corrupt(c.File, fmt.Sprintf("a column has %d rows instead of %d", r.Stats().Rows, rows))
	}
	return r.Patched(c.Patch)
}

// keep remembers a reader on a view, or on a copy if there is no view. Of two
// goroutines that open a column at once, both get the first one's reader.
func (l *Lease) keep(c *Column, view *mapping.View, r *column.Reader) *column.Reader {
	l.mu.Lock()
	defer l.mu.Unlock()
	if first := l.copies[c]; first != nil {
		return first
	}
	for {
		first := c.opened.Load()
		if first != nil && l.holder.Hold(first.view) {
			return first.reader
		}
		if view == nil {
			break
		}
		if c.opened.CompareAndSwap(first, &openColumn{view, r}) {
			return r
		}
	}
	if !l.hasCopies.Swap(true) {
		l.copies = map[*Column]*column.Reader{}
	}
	l.copies[c] = r
	return r
}
