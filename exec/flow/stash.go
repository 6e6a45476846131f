package flow

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/spill"
)

// Stash holds batches that no longer change: in memory while there is plenty,
// and otherwise in a temporary file. It is safe for concurrent use.
type Stash struct {
	op *Op
	// OnDisk sends every batch to the file.
	OnDisk bool

	mu      sync.Mutex
	held    int // bytes of memory
	file    *spill.File
	writers []*spill.Writer // idle ones
	stored  map[*vec.Batch]spill.Extent
}

// NewStash returns an empty stash, which lasts as long as the operator's scope.
func (o *Op) NewStash() *Stash { return &Stash{op: o, OnDisk: o.ForceSpill} }

// PieceBytes is how much a worker should gather before it stashes it.
func (o *Op) PieceBytes() int {
	if o.ForceSpill {
		return 1
	}
	return int(min(o.Memory.Limit()/int64(32*o.Threads()), 64<<20))
}

// Keep returns a copy of pieces, joined. Its columns may be read only after Seal.
func (s *Stash) Keep(pieces ...*vec.Batch) (*vec.Batch, error) {
	rows := 0
	for _, b := range pieces {
		rows += b.Rows
	}
	all, err := s.allocate(pieces, rows)
	if all == nil && err == nil {
		return s.store(pieces, rows)
	} else if err != nil {
		return nil, err
	}
	join := func(i int) {
		for j := 0; j < len(pieces) && s.op.Err() == nil; j++ {
			all.Cols[i].Append(pieces[j].Cols[i], 0, pieces[j].Rows)
		}
	}
	return all, cmp.Or(s.op.EachTask(len(all.Cols), join), s.op.Err())
}

// KeepRows is [Stash.Keep] for all the rows of b in another order.
func (s *Stash) KeepRows(b *vec.Batch, rows []uint32) (*vec.Batch, error) {
	all, err := s.allocate([]*vec.Batch{b}, b.Rows)
	if all == nil && err == nil {
		return s.store([]*vec.Batch{new(Window).Rows(b, rows)}, b.Rows)
	}
	for i := 0; err == nil && i < len(all.Cols); i++ {
		all.Cols[i].AppendRows(b.Cols[i], rows)
		err = s.op.Err()
	}
	return all, err
}

// allocate returns a batch whose empty vectors have room for the rows of pieces, in one
// block. It returns nil if those must go to disk.
func (s *Stash) allocate(pieces []*vec.Batch, rows int) (*vec.Batch, error) {
	type room struct{ values, heap int } // words
	all, words := pieces[0].Like(), 0
	rooms := make([]room, len(all.Cols))
	for i, v := range all.Cols {
		switch flat := joinedSize(pieces, i); {
		case flat == 0:
			rooms[i].values = (rows + 1) / 2
		case v.Type.InBytes():
			rooms[i] = room{2 * rows, (flat - 16*rows) / 7} // with some to spare, as that size is an estimate
		default:
			rooms[i].values = rows
		}
		words += rooms[i].values + rooms[i].heap
	}
	if !s.reserve(8 * words) {
		return nil, nil
	}
	block, err := s.op.Memory.NewBlock(words)
	if err != nil {
		return nil, err
	}
	rest := block.Words
	for i, v := range all.Cols {
		values, heap := rest[:rooms[i].values], rest[rooms[i].values:][:rooms[i].heap]
		switch rest = rest[len(values)+len(heap):]; {
		case v.Type.IsFloat():
			v.Floats = vec.View[float64](values)[:0]
		case !v.Type.InBytes():
			v.Ints = vec.View[int64](values)[:0]
		case len(values) < 2*rows:
			v.Codes = vec.View[uint32](values)[:0]
		default:
			v.Texts, v.Heap = vec.View[vec.Header](values)[:0], vec.View[byte](heap)[:0]
		}
	}
	all.Rows = rows
	return all, nil
}

// Take is [Stash.Keep] for a batch that owns its text, and which it empties. In
// memory it copies nothing.
func (s *Stash) Take(b *vec.Batch) (*vec.Batch, error) {
	if !s.reserve(b.Size()) {
		defer b.Reset()
		return s.store([]*vec.Batch{b}, b.Rows)
	}
	kept := *b
	*b = *b.Like()
	for _, v := range b.Cols {
		if !v.Type.InBytes() {
			v.Grow(kept.Rows) // the next is likely as long
		}
	}
	return &kept, nil
}

// reserve reports whether the stash may hold so much more in memory.
func (s *Stash) reserve(bytes int) bool {
	if s.OnDisk || !s.op.Memory.ReserveSpare(bytes) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held += bytes
	return true
}

// joinedSize returns about how much memory a column of pieces takes when joined,
// or zero if all have codes of one dictionary.
func joinedSize(pieces []*vec.Batch, column int) (size int) {
	dict := pieces[0].Cols[column].Dict
	if dict != nil && !slices.ContainsFunc(pieces, func(b *vec.Batch) bool { return b.Cols[column].Dict != dict }) {
		return 0
	}
	for _, b := range pieces {
		size += b.Cols[column].FlatSize()
	}
	return size
}

func (s *Stash) store(pieces []*vec.Batch, rows int) (*vec.Batch, error) {
	w, err := s.takeWriter()
	if err != nil {
		return nil, err
	}
	extent, err := w.Write(pieces...)
	b := &vec.Batch{Rows: rows}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writers, s.stored[b] = append(s.writers, w), extent
	return b, err
}

func (s *Stash) takeWriter() (w *spill.Writer, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = s.op.NewFile(); err != nil {
			return nil, err
		}
		s.stored = map[*vec.Batch]spill.Extent{}
	}
	if last := len(s.writers) - 1; last >= 0 {
		w, s.writers = s.writers[last], s.writers[:last]
		return w, nil
	}
	return s.file.NewWriter(s.op.Err), nil
}

// Seal ends the keeping, and makes all the batches readable.
func (s *Stash) Seal() error {
	if s.file == nil {
		return nil
	}
	if err := s.file.Map(); err != nil {
		return err
	}
	for b, extent := range s.stored {
		b.Cols = s.file.Read(extent).Cols
	}
	s.writers, s.stored = nil, nil
	line := fmt.Sprintf("spilled %.1f MB", float64(s.file.Size())/1e6)
	s.op.Note(func() string { return line })
	return nil
}

// Free gives back what the stash holds. Its batches must not be used again.
func (s *Stash) Free() {
	s.op.Memory.Release(s.held)
	if s.file != nil {
		s.op.closeFile(s.file)
	}
	s.held, s.file = 0, nil
}
