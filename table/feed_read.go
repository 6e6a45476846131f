package table

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tsdb/tsdb/wal"
)

// readAheadBytes is how much of the log a feed reads at a time.
const readAheadBytes = 256 << 10

var errEnoughRead = errors.New("enough has been read")

// editReader reads the edits of the old manifests, and then of the present one.
type editReader struct {
	generation uint64
	end        int64 // of what has been read of it
	started    bool
	queue      [][]byte

	// The last manifest, and where it ended at some time after a snapshot.
	measured       *Snapshot
	lastGeneration uint64
	lastEnd        int64
}

// newEditReader starts at a manifest whose first edit is not after a commit.
func newEditReader(snap *Snapshot, commit uint64) editReader {
	h := &snap.catalog.history
	if i := slices.IndexFunc(h.kept, func(f keptFile) bool { return f.kind == manifestFile && f.commit > commit }); i >= 0 {
		return editReader{generation: h.kept[i].number}
	}
	return editReader{generation: h.generation}
}

func commitOfEdit(edit []byte) uint64 { return (&decoder{rest: edit}).uint() }

// peek returns the next edit, unless it comes after a commit.
func (r *editReader) peek(snap *Snapshot, commit uint64) ([]byte, error) {
	if s := snap.store; r.measured != snap {
		s.committing.Lock()
		r.measured, r.lastGeneration, r.lastEnd = snap, s.manifest.number, s.manifest.end
		s.committing.Unlock()
	}
	for len(r.queue) == 0 && (r.generation < r.lastGeneration || r.end < r.lastEnd) {
		if err := r.read(snap.store); err != nil {
			return nil, err
		}
	}
	if len(r.queue) == 0 || commitOfEdit(r.queue[0]) > commit {
		return nil, nil
	}
	return r.queue[0], nil
}

func (r *editReader) pop() (edit []byte) {
	edit, r.queue = r.queue[0], r.queue[1:]
	return edit
}

// read queues the rest of one manifest.
func (r *editReader) read(s *Store) error {
	part, last := wal.Range{From: r.end}, r.generation == r.lastGeneration
	read := func(path string) (wal.Contents, error) {
		r.queue = nil
		return wal.Read(s.options.FS, path, manifestMagic, part, func(edit []byte) error {
			r.queue = append(r.queue, edit)
			return nil
		})
	}
	var c wal.Contents
	var err error
	if last {
		part.To = r.lastEnd
		c, err = read(s.manifest.path())
	}
	if !last || c.Magic != "" && c.Number != r.generation { // it has been copied and replaced
		c, err = read(oldManifestPath(s.dir, r.generation))
	}
	if err == nil && (c.Identity != s.manifest.identity || c.Number != r.generation || r.end == 0 && len(r.queue) == 0) {
		err = fs.ErrNotExist
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: manifest %d of the change log is missing", ErrCorrupt, r.generation)
	}
	if err != nil {
		return err
	}
	if r.end == 0 && r.started {
		r.pop() // which makes anew the catalog that the last manifest ended with
	}
	if r.end, r.started = c.End, true; !last {
		r.generation, r.end = r.generation+1, 0
	}
	return nil
}

// logReader reads the groups of the log files that are kept or still in use.
type logReader struct {
	number uint64
	end    int64      // of what has been read of that file
	queue  [][][]byte // groups of frames
}

// peek returns the next group, unless it ends after a commit of the snapshot.
func (r *logReader) peek(snap *Snapshot, commit uint64) ([][]byte, error) {
	for more := true; len(r.queue) == 0 && more; {
		l, ok := snap.catalog.logFrom(r.number)
		if !ok {
			break
		}
		if l.number != r.number {
			r.number, r.end = l.number, 0
		}
		if err := r.read(snap, l); err != nil {
			return nil, err
		}
		more = r.number != l.number
	}
	if len(r.queue) == 0 || wal.CommitOf(r.queue[0][len(r.queue[0])-1]) > commit {
		return nil, nil
	}
	return r.queue[0], nil
}

func (r *logReader) pop() (group [][]byte) {
	group, r.queue = r.queue[0], r.queue[1:]
	return group
}

// logFrom returns the first log file with at least some number. Those that are
// neither kept nor in use had no rows of followed tables.
func (c *catalog) logFrom(number uint64) (logFile, bool) {
	for _, f := range c.history.kept {
		if f.kind == loggedFile && f.number >= number {
			return logFile{number: f.number, end: f.bytes}, true
		}
	}
	if i := slices.IndexFunc(c.logs, func(l logFile) bool { return l.number >= number }); i >= 0 {
		return c.logs[i], true
	}
	return logFile{}, false
}

// read queues some groups of a file, and moves on if that has ended. It reads no
// commit after the snapshot's, since that may yet fail.
func (r *logReader) read(snap *Snapshot, l logFile) error {
	s, start := snap.store, r.end
	var group [][]byte
	part := wal.Range{From: r.end, To: l.end, AfterGroup: func(end int64) error {
		r.queue, r.end, group = append(r.queue, group), end, nil
		if end-start >= readAheadBytes {
			return errEnoughRead
		}
		return nil
	}}
	path := logPath(s.dir, l.number)
	c, err := wal.Read(s.options.FS, path, logMagic, part, func(frame []byte) error {
		if group = append(group, frame); wal.CommitOf(frame) > snap.Commit() {
			return errEnoughRead
		}
		return nil
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.number, r.end = l.number+1, 0
		return s.explainMissingLog(snap, l.number)
	case c.Magic != "" && (c.Identity != s.manifest.identity || c.Number != l.number):
		return fmt.Errorf("%w: %s is not this database's log file %d", ErrCorrupt, path, l.number)
	case errors.Is(err, errEnoughRead):
		return nil
	case err == nil && l.end != 0:
		r.number, r.end = l.number+1, 0
	}
	return err
}

// explainMissingLog returns nil if a log file has gone since a snapshot because
// no followed table had rows in it.
func (s *Store) explainMissingLog(snap *Snapshot, number uint64) error {
	latest := s.published()
	l, listed := latest.logFrom(number)
	wasKept := !slices.ContainsFunc(snap.catalog.logs, func(l logFile) bool { return l.number == number })
	if wasKept || listed && l.number == number {
		return fmt.Errorf("%w: %s is missing", ErrCorrupt, logPath(s.dir, number))
	}
	if !latest.history.covers(snap.catalog) {
		return ErrPositionExpired
	}
	return nil
}
