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
	rows, size := 0, 0
	for _, b := range pieces {
		rows += b.Rows
	}
	flatSizes := make([]int, len(pieces[0].Cols)) // zero for a column that stays coded
	for i := range flatSizes {
		flatSizes[i] = joinedSize(pieces, i)
		size += cmp.Or(flatSizes[i], 4*rows)
	}
	if !s.reserve(size) {
		return s.store(pieces, rows)
	}
	all := pieces[0].Like()
	all.Rows = rows
	for i, v := range all.Cols {
		if flatSizes[i] > 0 {
			v.Grow(rows)
			v.Heap = make([]byte, 0, max(flatSizes[i]-16*rows, 0)*9/8) // the size is an estimate
		}
		for _, b := range pieces {
			if err := s.op.Err(); err != nil {
				return nil, err
			}
			v.Append(b.Cols[i], 0, b.Rows)
		}
	}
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
