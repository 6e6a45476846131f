package flow

import (
	"fmt"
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
	for i := range pieces[0].Cols {
		size += joinedSize(pieces, i)
	}
	if s.OnDisk || !s.op.Memory.ReserveSpare(size) {
		return s.store(pieces, rows)
	}
	all := pieces[0].Like()
	all.Rows = rows
	for i, v := range all.Cols {
		for j, b := range pieces {
			if err := s.op.Err(); err != nil {
				return nil, err
			}
			if j == 0 && !v.Type.InBytes() {
				v.Grow(rows)
			}
			v.Append(b.Cols[i], 0, b.Rows)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held += size
	return all, nil
}

// joinedSize returns about how much memory a column of pieces takes when joined.
func joinedSize(pieces []*vec.Batch, column int) int {
	flat, codes, dict := 0, 0, pieces[0].Cols[column].Dict
	for _, b := range pieces {
		v := b.Cols[column]
		if flat, codes = flat+v.FlatSize(), codes+4*b.Rows; v.Dict != dict {
			dict = nil
		}
	}
	if dict != nil {
		return codes
	}
	return flat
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
