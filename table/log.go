package table

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tsdb/tsdb/wal"
)

const (
	logMagic = "tsdbwlog"
	logName  = "tsdb.%08d.log"
	// logFiles is how many files a full log has. With fewer, more tables must be
	// flushed to retire one; each costs three syncs to start.
	logFiles = 4
)

// logFile is one file of the log. No record goes into a file before the
// manifest lists it.
type logFile struct {
	number uint64
	// end is where the last commit ends, or zero while the file may grow. What
	// lies beyond it was never acknowledged.
	end        int64
	lastCommit uint64 // set with end
}

func logPath(dir string, number uint64) string {
	return filepath.Join(dir, fmt.Sprintf(logName, number))
}

// logNumber returns the number in the name of a log file, or else zero.
func logNumber(name string) (number uint64) {
	if _, err := fmt.Sscanf(name, "tsdb.%d.log", &number); err != nil || fmt.Sprintf(logName, number) != name {
		return 0
	}
	return number
}

// readyLog makes sure that what is appended to s.log will be replayed, and on
// the catalog that it was applied to.
func (s *Store) readyLog() error {
	if s.closed {
		return ErrClosed
	}
	var err error
	if s.log == nil {
		err = s.startLog()
	} else if !s.manifest.trusted {
		err = s.save(s.newDraft(s.catalog), Stats{})
	}
	if u, ok := errors.AsType[*wal.UnsyncedError](err); ok {
		return u.Cause // the commit itself has not been written
	}
	return err
}

func (s *Store) startLog() error {
	s.lastLog++
	path := logPath(s.dir, s.lastLog)
	w, err := wal.Create(s.options.FS, path, wal.Header{Magic: logMagic, Identity: s.manifest.identity, Number: s.lastLog})
	if err != nil {
		return err
	}
	d := s.newDraft(s.catalog)
	d.logs = append(slices.Clip(d.logs), logFile{number: s.lastLog})
	if err = s.options.FS.SyncDir(s.dir); err == nil {
		err = s.save(d, Stats{})
	}
	if err != nil {
		w.Abandon()
		s.limbo.paths = append(s.limbo.paths, path)
		return err
	}
	s.log, s.logStarted = w, s.options.Now()
	return nil
}

// closeLog ends the current file, if any. The manifest learns where with its
// next edit, which comes before the next commit.
func (s *Store) closeLog() {
	if s.log == nil {
		return
	}
	d := s.newDraft(s.catalog)
	d.logs = slices.Clone(d.logs)
	last := &d.logs[len(d.logs)-1]
	last.end, last.lastCommit = s.log.Size(), d.lastCommit
	_ = s.log.Close() // whose failure loses only the mark
	s.log, s.logStarted = nil, time.Time{}
	s.publish(d, d.build(), Stats{})
}

// logBytes returns the size of the files that c needs.
func (s *Store) logBytes(c *catalog) (bytes int64) {
	if s.log != nil {
		bytes = s.log.Size()
	}
	for _, l := range c.logs {
		bytes += l.end
	}
	return bytes
}

// pinning returns the tables that need the log up to a commit.
func (c *catalog) pinning(commit uint64) (ids []uint64) {
	for _, t := range c.tables {
		if t.tail.since != 0 && t.tail.since <= commit {
			ids = append(ids, t.id)
		}
	}
	return ids
}

// canRetireLog reports whether the oldest file has ended, and no table needs it.
func (c *catalog) canRetireLog() bool {
	return len(c.logs) > 0 && c.logs[0].end != 0 && len(c.pinning(c.logs[0].lastCommit)) == 0
}

// retireLogs drops the files that no table needs, and returns their paths.
func (d *draft) retireLogs() (paths []string) {
	for d.canRetireLog() {
		paths, d.logs = append(paths, logPath(d.store.dir, d.logs[0].number)), d.logs[1:]
	}
	return paths
}
