package partition

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"sync"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/vec"
)

// A spill starts another file after minSpillBytes, or the inverse of spillShare of all
// so far if that is more. Smaller files can go sooner, but each takes a descriptor.
const minSpillBytes, spillShare = 16 << 20, 8

// spill stores the bytes of a load's runs: in memory up to a limit, and the
// rest in temporary files that are never synced. Any number of goroutines
// may put, and once they are done any number may read.
type spill struct {
	dir   *Directory
	limit int

	mu      sync.Mutex
	kept    [][]byte
	arena   *memory.Arena // of kept
	files   []spillFile
	removed int // the first so many files
	end     address
}

// spillFile holds a spill's bytes from start up to the next file's.
type spillFile struct {
	vfs.File
	id    FileID
	start address
}

// address is an offset in the files, as if they lay end to end, or the complement
// of an index in kept.
type address int64

// size returns an address that all later ones in files are at or beyond.
func (s *spill) size() address {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end
}

func (s *spill) put(data []byte) (address, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if at, room := s.keep(len(data)); room != nil {
		copy(room, data)
		return at, nil
	}
	at, file, err := s.place(len(data))
	if err == nil {
		_, err = file.WriteAt(data, int64(at-file.start))
	}
	return at, err
}

// keep returns room in memory for so many bytes, or nil.
func (s *spill) keep(bytes int) (at address, room []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.arena.Size()+bytes > s.limit {
		return 0, nil
	}
	words, err := s.arena.Words((bytes + 7) / 8)
	if err != nil {
		return 0, nil
	}
	s.kept = append(s.kept, vec.View[byte](words)[:bytes])
	return ^address(len(s.kept) - 1), s.kept[len(s.kept)-1]
}

// place makes room in a file for so many bytes.
func (s *spill) place(bytes int) (at address, file spillFile, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.files); n == 0 || s.end-s.files[n-1].start >= max(minSpillBytes, s.end/spillShare) {
		if file.id, file.File, err = s.dir.create(spillSuffix); err != nil {
			return 0, file, err
		}
		file.start = s.end
		s.files = append(s.files, file)
	}
	at = s.end
	s.end += address(bytes)
	return at, s.files[len(s.files)-1], nil
}

// read fills dst from an offset within what was put at an address.
func (s *spill) read(dst []byte, at address, offset int) error {
	if len(dst) == 0 {
		return nil
	}
	if at < 0 {
		copy(dst, s.kept[^at][offset:])
		return nil
	}
	file := s.files[s.fileOf(at)]
	_, err := file.ReadAt(dst, int64(at-file.start)+int64(offset))
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("the temporary file %s was cut short", s.dir.path(file.id, spillSuffix))
	}
	return err
}

func (s *spill) fileOf(at address) int {
	return sort.Search(len(s.files), func(i int) bool { return s.files[i].start > at }) - 1
}

// removeBefore removes the files that hold nothing from an address on. That frees the
// disk, and the system's cache, for the segments that are made of them.
func (s *spill) removeBefore(at address) { s.removeFirst(s.fileOf(at)) }

func (s *spill) removeFirst(files int) {
	for ; s.removed < files; s.removed++ {
		s.files[s.removed].Close()
		s.dir.discard(s.files[s.removed].id, spillSuffix)
	}
}

func (s *spill) close() {
	s.removeFirst(len(s.files))
	s.kept = nil
	s.arena.Free()
}
