package table

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tsdb/tsdb/internal/vfs"
)

// Reading processes keep the files that they use by locks alone.
//
// A reader takes a shared lock on one of two pin files before it reads the
// manifest, and keeps it while its snapshot lives. The writer removes a file
// once it has found each pin unlocked, at any two moments after the manifest
// stopped naming that file: whoever pins later reads the later manifest.
//
// Which pin a reader takes matters only to progress. The writer sends readers
// to one so that the other drains, and so overlapping readers do not hold files
// for ever. It does that by the one byte in the live file, whose lock also tells
// readers that there is a writer.
var pinNames = [2]string{"tsdb.pin0", "tsdb.pin1"}

const (
	liveName = "tsdb.live"

	// These bound the wait for a lock that others take only for a moment.
	lockAttempts = 2000
	lockPause    = time.Millisecond
)

// patiently calls take again while it finds its lock held.
func patiently(take func(attempt int) (io.Closer, error)) (io.Closer, error) {
	for attempt := 0; ; attempt++ {
		lock, err := take(attempt)
		if !errors.Is(err, vfs.ErrLocked) || attempt == lockAttempts {
			return lock, err
		}
		time.Sleep(lockPause)
	}
}

// pin keeps, until it is closed, every file that the manifest names from now on.
// In a copy of a database that lacks the pin files, it keeps nothing.
func pin(fsys vfs.FS, dir string) (io.Closer, error) {
	turn := readTurn(fsys, dir)
	lock, err := patiently(func(attempt int) (io.Closer, error) {
		return fsys.LockShared(filepath.Join(dir, pinNames[(turn+attempt)%2]))
	})
	if errors.Is(err, fs.ErrNotExist) {
		return io.NopCloser(nil), nil
	}
	return lock, err
}

// readTurn returns the pin that the writer would have readers take.
func readTurn(fsys vfs.FS, dir string) int {
	if turn, _ := vfs.ReadFile(fsys, filepath.Join(dir, liveName)); len(turn) > 0 {
		return int(turn[0] % 2)
	}
	return 0
}

// announceWriter tells readers, until the result is closed, that whatever lies
// past a mark may not have been synced yet.
func announceWriter(fsys vfs.FS, dir string) (io.Closer, error) {
	return patiently(func(int) (io.Closer, error) { return fsys.Lock(filepath.Join(dir, liveName)) })
}

// hasWriter reports whether a writer has announced itself.
func hasWriter(fsys vfs.FS, dir string) (bool, error) {
	lock, err := fsys.LockShared(filepath.Join(dir, liveName))
	switch {
	case err == nil:
		lock.Close()
		return false, nil
	case errors.Is(err, vfs.ErrLocked):
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	}
	return false, err
}

// sweeper holds files back until no reading process can need them. It is safe
// for concurrent use.
type sweeper struct {
	fs  vfs.FS
	dir string

	mu      sync.Mutex
	waiting []*removal // oldest first
}

// removal is files that the manifest no longer names.
type removal struct {
	files obsolete
	// unpinned says which pins have been found unlocked since.
	unpinned [2]bool
}

// newSweeper makes the files that readers lock, if they are missing.
func newSweeper(fsys vfs.FS, dir string) (*sweeper, error) {
	s := &sweeper{fs: fsys, dir: dir}
	for _, name := range append(pinNames[:], liveName) {
		if err := s.probe(name); err != nil && !errors.Is(err, vfs.ErrLocked) {
			return nil, err
		}
	}
	return s, nil
}

// probe fails unless a file is unlocked.
func (s *sweeper) probe(name string) error {
	lock, err := s.fs.Lock(filepath.Join(s.dir, name))
	if err == nil {
		lock.Close()
	}
	return err
}

// due takes more files, and returns those that may go now.
func (s *sweeper) due(more obsolete) (due obsolete) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !more.empty() {
		s.waiting = append(s.waiting, &removal{files: more})
	}
	for pin, name := range pinNames {
		if n := len(s.waiting); n > 0 && !s.waiting[n-1].unpinned[pin] && s.probe(name) == nil {
			for _, r := range s.waiting {
				r.unpinned[pin] = true
			}
		}
	}
	for len(s.waiting) > 0 && s.waiting[0].unpinned == [2]bool{true, true} {
		due.add(s.waiting[0].files)
		s.waiting = s.waiting[1:]
	}
	if len(s.waiting) > 0 {
		if turn := slices.Index(s.waiting[0].unpinned[:], true); turn >= 0 {
			s.steer(turn)
		}
	}
	return due
}

// steer sends readers to a pin. If it fails, the next call tries again.
func (s *sweeper) steer(turn int) {
	if readTurn(s.fs, s.dir) == turn {
		return
	}
	if file, err := s.fs.Update(filepath.Join(s.dir, liveName)); err == nil {
		_, _ = file.WriteAt([]byte{byte(turn)}, 0)
		file.Close()
	}
}
