package table

import (
	"errors"
	"io/fs"
	"time"

	"github.com/tsdb/tsdb/partition"
)

// fileSizes holds the bytes of columns that were written to each of some files.
type fileSizes map[partition.FileID]int64

// with adds the columns of new segments that lie in files after a given one.
func (sizes fileSizes) with(segments []*partition.Segment, after partition.FileID) fileSizes {
	for _, s := range segments {
		for i := range s.Columns {
			if c := &s.Columns[i]; !s.InMemory() && c.File > after {
				put(&sizes, c.File, sizes[c.File]+c.Length)
			}
		}
	}
	return sizes
}

// writeFiles makes durable the files of the segments that write returns, and
// stages them. If it fails they are gone.
func (d *draft) writeFiles(write func(*partition.Rewrite) ([]*partition.Segment, error)) (segments []*partition.Segment, err error) {
	s, finished := d.store, false
	before, files := s.data.LastFile(), s.data.NewRewrite(d.reader(), s.options.Scheduler, d.mem)
	defer func() {
		if !finished {
			files.Discard()
		}
	}()
	if segments, err = write(files); err == nil {
		err = files.Finish()
	}
	if err != nil {
		return nil, err
	}
	d.staged, finished = d.staged.with(segments, before), true
	return segments, nil
}

// ledger counts what the durable catalog uses of each data file.
type ledger struct {
	files map[partition.FileID]*fileUse
	// garbage holds the files that are used only in part, and since when.
	garbage  map[partition.FileID]time.Time
	bytes    int64
	segments int
}

type fileUse struct {
	size, live int64
	users      map[place]int64 // the live bytes of each
}

// record counts an edit, whose new files have the given sizes, and returns the
// files that it leaves unused.
func (l *ledger) record(e *edit, sizes fileSizes, now time.Time) (unused []partition.FileID) {
	changed := map[partition.FileID]bool{}
	count := func(segments []placed, sign int64) {
		for _, s := range segments {
			p := place{s.table, s.segment.Partition}
			for i := range s.segment.Columns {
				c := &s.segment.Columns[i]
				l.use(c.File, sizes).add(p, sign*c.Length)
				changed[c.File] = true
			}
		}
	}
	count(e.added, +1)
	count(e.removed, -1)
	l.segments += len(e.added) - len(e.removed)
	for _, id := range sortedKeys(changed) {
		f := l.files[id]
		if _, known := l.garbage[id]; f.live == 0 {
			unused, l.bytes = append(unused, id), l.bytes-f.size
			delete(l.files, id)
			delete(l.garbage, id)
		} else if f.live < f.size && !known {
			put(&l.garbage, id, now)
		}
	}
	return unused
}

// recordAll counts a whole durable catalog.
func (l *ledger) recordAll(c *catalog, sizes fileSizes, now time.Time) {
	l.record(&edit{added: c.placed()}, sizes, now)
}

func (l *ledger) use(id partition.FileID, sizes fileSizes) *fileUse {
	if l.files[id] == nil {
		put(&l.files, id, &fileUse{size: sizes[id]})
		l.bytes += sizes[id]
	}
	return l.files[id]
}

func (f *fileUse) add(p place, bytes int64) {
	f.live += bytes
	if put(&f.users, p, f.users[p]+bytes); f.users[p] == 0 {
		delete(f.users, p)
	}
}

func (l *ledger) sizes() fileSizes {
	sizes := make(fileSizes, len(l.files))
	for id, f := range l.files {
		sizes[id] = f.size
	}
	return sizes
}

// obsolete is files that the catalog does not need.
type obsolete struct {
	data  []partition.FileID
	paths []string // of log files, and of whatever Open found left over
}

func (o *obsolete) add(more obsolete) {
	o.data, o.paths = append(o.data, more.data...), append(o.paths, more.paths...)
}

func (o *obsolete) empty() bool { return len(o.data)+len(o.paths) == 0 }

// discard gives up staged files, which a transaction's snapshots may be reading.
func (s *Store) discard(staged fileSizes) {
	if len(staged) > 0 {
		s.mu.Lock()
		s.endEpoch(obsolete{data: sortedKeys(staged)})
		s.mu.Unlock()
		clear(staged)
	}
}

// remove deletes files that no snapshot can read, and returns those that have
// to be tried again. No file that a manifest has listed goes any other way.
func (s *Store) remove(files obsolete) (left obsolete) {
	s.removing.Lock()
	defer s.removing.Unlock()
	stays := func(err error) bool {
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return false
		}
		s.options.Logger.Debug("an unused file cannot be removed yet", "error", err)
		return true
	}
	for _, id := range files.data {
		// Once unlocked, names that the manifest has not used may be another writer's.
		if (!s.unlocked || id <= s.durable.lastFile) && stays(s.data.Remove(id)) {
			left.data = append(left.data, id)
		}
	}
	for _, path := range files.paths {
		if !s.unlocked && stays(s.options.FS.Remove(path)) {
			left.paths = append(left.paths, path)
		}
	}
	return left
}
