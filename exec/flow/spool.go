package flow

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Router divides a batch among the parts of a spool: it calls to with the rows
// of each part. It belongs to one goroutine.
type Router func(b *vec.Batch, to func(part int, rows []uint32))

// Spool returns src's rows as a source that can be read again and again.
func (o *Op) Spool(src *Source) (*Source, error) {
	s := spool{op: o, stash: o.NewStash(), source: src}
	if err := s.fill(1, nil); err != nil {
		return nil, err
	}
	return s.part(0), nil
}

// Scatter writes src's rows to disk in n parts, each in src's order. The parts do
// not depend on the scope of src.
func (o *Op) Scatter(src *Source, n int, newRouter func() Router) ([]*Source, error) {
	s := spool{op: o, stash: o.NewStash(), source: src}
	s.stash.OnDisk = true
	if err := s.fill(n, newRouter); err != nil {
		return nil, err
	}
	parts := make([]*Source, n)
	for i := range parts {
		parts[i] = s.part(i)
	}
	return parts, nil
}

// Collect returns all of src's rows in order, as one batch that must not be
// changed. If memory is short, that is a mapped file.
func (o *Op) Collect(src *Source) (*vec.Batch, error) {
	s := spool{op: o, stash: o.NewStash(), source: src}
	if err := s.fill(1, nil); err != nil {
		return nil, err
	}
	switch pieces := s.pieces(0); len(pieces) {
	case 0:
		return NewBatch(src.Columns), nil
	case 1:
		return pieces[0], nil
	default:
		defer s.stash.Free()
		whole := o.NewStash()
		all, err := whole.Keep(pieces...)
		if err != nil {
			return nil, err
		}
		return all, whole.Seal()
	}
}

// spool is a source's rows, stashed in pieces.
type spool struct {
	op     *Op
	stash  *Stash
	source *Source

	mu    sync.Mutex
	parts [][]piece
}

// piece is some rows of one morsel. Those of a morsel are listed in order.
type piece struct {
	morsel int
	rows   *vec.Batch
}

func (s *spool) fill(parts int, newRouter func() Router) error {
	s.parts = make([][]piece, parts)
	buffers := s.op.Memory.NewSibling()
	defer buffers.Close()
	err := s.op.Parallel(s.op.Queue(s.source), func(w *Worker) func(int) error {
		sp := &spooler{spool: s, cursor: s.source.NewCursor(w), size: buffers.NewGauge()}
		for range parts {
			sp.pending = append(sp.pending, NewBatch(s.source.Columns))
		}
		if newRouter != nil {
			sp.route = newRouter()
		}
		return sp.read
	})
	if err != nil {
		return err
	}
	return s.stash.Seal()
}

// spooler is one worker's share of filling a spool.
type spooler struct {
	*spool
	cursor  Cursor
	route   Router
	morsel  int
	pending []*vec.Batch // by part
	bytes   int          // of those, once flat
	size    memory.Gauge
}

func (s *spooler) read(morsel int) error {
	s.morsel = morsel
	if err := Read(s.op, s.cursor, morsel, s.add); err != nil {
		return err
	}
	return s.flush()
}

func (s *spooler) add(b *vec.Batch) error {
	if s.route == nil {
		s.pending[0].Append(b, 0, b.Rows)
	} else {
		s.route(b, func(part int, rows []uint32) { s.pending[part].AppendRows(b, rows) })
	}
	if s.bytes += b.FlatSize(); s.bytes < s.op.PieceBytes() {
		return nil
	}
	return s.flush()
}

func (s *spooler) flush() error {
	size := 0
	for part, b := range s.pending {
		if b.Rows == 0 {
			continue
		}
		kept, err := s.stash.Take(b)
		if err != nil {
			return err
		}
		size += b.Size()
		s.mu.Lock()
		s.parts[part] = append(s.parts[part], piece{s.morsel, kept})
		s.mu.Unlock()
	}
	s.bytes = 0
	return s.size.Set(size)
}

// pieces returns a part's rows in order.
func (s *spool) pieces(part int) []*vec.Batch {
	slices.SortStableFunc(s.parts[part], func(a, b piece) int { return cmp.Compare(a.morsel, b.morsel) })
	batches := make([]*vec.Batch, len(s.parts[part]))
	for i, p := range s.parts[part] {
		batches[i] = p.rows
	}
	return batches
}

// part returns a part as a source, which knows what the spool's source knew.
func (s *spool) part(part int) *Source {
	pieces, rows := s.pieces(part), int64(0)
	for _, b := range pieces {
		rows += int64(b.Rows)
	}
	out := Held(s.source.Columns, pieces...)
	known := make(map[*plan.Column]Facts, len(out.Columns))
	for _, c := range out.Columns {
		facts := s.source.Facts(c)
		facts.Rows = rows
		known[c] = facts
	}
	out.Describe = func(c *plan.Column) Facts { return known[c] }
	return out
}
