// Package spill keeps batches in temporary files, and reads them where they lie
// through read-only mappings. It is not public API.
//
// A batch is stored as it is in memory, so reading it costs nothing but page
// faults. Each column is its values, then its validity mask if it has one, then
// its heap, each padded to 8 bytes. Coded text is written out flat, since its
// dictionary may not live as long. What is where is known only in memory.
//
// Many goroutines may write to a [File], each through its own [Writer]. Once
// they are done it is mapped, and then any may read it.
package spill

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/vec"
)

// Disk is where the files of one database go. It is safe for concurrent use.
type Disk struct {
	Dir string

	open    atomic.Int64
	closing sync.WaitGroup
}

// Files returns how many files have not been freed yet.
func (d *Disk) Files() int64 { return d.open.Load() }

// Wait returns when every file that was closed has been freed.
func (d *Disk) Wait() { d.closing.Wait() }

// File is a temporary file of batches.
type File struct {
	disk *Disk
	temp *vfs.Temp
	size atomic.Int64
	data []byte
}

// Create makes an empty file, which must be closed.
func (d *Disk) Create() (*File, error) {
	temp, err := vfs.NewTemp(d.Dir)
	if err != nil {
		return nil, failure(err)
	}
	d.open.Add(1)
	return &File{disk: d, temp: temp}, nil
}

func failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the statement needs more than the memory limit, and could not spill to disk: %w", err)
}

// Size returns the bytes written so far.
func (f *File) Size() int64 { return f.size.Load() }

// Map ends the writing.
func (f *File) Map() (err error) {
	f.data, err = f.temp.Map()
	return failure(err)
}

// Close frees the file in the background, since the system takes a while over a
// large one. Nothing read from it may be used again.
func (f *File) Close() {
	f.disk.closing.Go(func() {
		_ = f.temp.Close() // it held nothing that anyone still wants
		f.disk.open.Add(-1)
	})
}

// Extent is where a batch lies in a file.
type Extent struct {
	offset  int64
	rows    int
	columns []shape
}

// shape is what a column's size depends on, besides its rows.
type shape struct {
	typ      vec.Type
	nullable bool
	heap     int
}

// offsets returns where a column's mask and heap start, and where it ends.
func (s shape) offsets(rows int) (mask, heap, end int) {
	mask = rows * valueBytes(s.typ)
	if heap = mask; s.nullable {
		heap += 8 * vec.MaskWords(rows)
	}
	return mask, heap, heap + (s.heap+7)&^7
}

func valueBytes(t vec.Type) int {
	if t.InBytes() {
		return 16
	}
	return 8
}

// reserve gives e its place in the file.
func (f *File) reserve(e *Extent) {
	size := 0
	for _, s := range e.columns {
		_, _, end := s.offsets(e.rows)
		size += end
	}
	e.offset = f.size.Add(int64(size)) - int64(size)
}

// Read returns a batch of a mapped file. It must not be changed or reused.
func (f *File) Read(e Extent) *vec.Batch {
	b, data := &vec.Batch{Rows: e.rows}, f.data[min(e.offset, int64(len(f.data))):]
	for _, s := range e.columns {
		mask, heap, end := s.offsets(e.rows)
		v := &vec.Vector{Type: s.typ, Valid: vec.View[uint64](data[mask:heap])}
		switch s.typ.Layout() {
		case vec.IntLayout:
			v.Ints = vec.View[int64](data[:mask])
		case vec.FloatLayout:
			v.Floats = vec.View[float64](data[:mask])
		case vec.TextLayout:
			v.Texts = vec.View[vec.Header](data[:mask])
			v.ShareHeap(data[heap:end:end])
		}
		b.Cols, data = append(b.Cols, v), data[end:]
	}
	return b
}
