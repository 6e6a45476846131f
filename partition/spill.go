package partition

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/vfs"
)

// spill stores the bytes of a load's runs: in memory up to a limit, and the
// rest in one temporary file that is never synced. Any number of goroutines
// may put, and once they are done any number may read.
type spill struct {
	dir   *Directory
	limit int

	mu        sync.Mutex
	kept      [][]byte
	keptBytes int
	memory    memory.Gauge
	id        FileID
	file      vfs.File
	end       int64
}

// address is an offset in the file, or the complement of an index in kept.
type address int64

func (s *spill) put(data []byte) (address, error) {
	if len(data) == 0 {
		return 0, nil
	}
	at, err := s.place(data)
	if err == nil && at >= 0 {
		_, err = s.file.WriteAt(data, int64(at))
	}
	return at, err
}

// place keeps a copy of data, or makes room for it in the file.
func (s *spill) place(data []byte) (at address, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size := s.keptBytes + len(data); size <= s.limit && s.memory.Set(size) == nil {
		s.kept, s.keptBytes = append(s.kept, bytes.Clone(data)), size
		return ^address(len(s.kept) - 1), nil
	}
	if s.file == nil {
		if s.id, s.file, err = s.dir.create(spillSuffix); err != nil {
			return 0, err
		}
	}
	at = address(s.end)
	s.end += int64(len(data))
	return at, nil
}

// read fills dst from an offset within what was put at an address.
func (s *spill) read(dst []byte, at address, offset int) (err error) {
	switch {
	case len(dst) == 0:
	case at < 0:
		copy(dst, s.kept[^at][offset:])
	default:
		_, err = s.file.ReadAt(dst, int64(at)+int64(offset))
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("the temporary file %s was cut short", s.dir.path(s.id, spillSuffix))
	}
	return err
}

func (s *spill) close() {
	if s.file != nil {
		s.file.Close()
		s.dir.discard(s.id, spillSuffix)
	}
	s.file, s.kept = nil, nil
	_ = s.memory.Set(0)
}
