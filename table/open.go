package table

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/wal"
)

// Open opens the database in dir, creating it unless o.ReadOnly; or what a location
// in cold storage has of one.
func Open(dir string, o Options) (*Store, error) {
	if objects.IsLocation(dir) {
		return openStateless(dir, o.withDefaults())
	}
	dir, err := filepath.Abs(dir) // the host may change its working directory
	if err != nil {
		return nil, err
	}
	s := newStore(dir, o.withDefaults())
	if o.ReadOnly {
		err = s.openReadOnly()
	} else {
		err = s.openWritable()
	}
	if err != nil {
		if s.data != nil {
			s.data.Close()
		}
		return nil, err
	}
	return s, nil
}

func newStore(dir string, o Options) *Store {
	s := &Store{options: o, dir: dir, memory: unlimited(), manifest: &manifest{fs: o.FS, dir: dir}, epochs: []*epoch{{}}}
	s.cold.moving = semaphore.NewWeighted(1)
	return s
}

func (s *Store) openWritable() (err error) {
	if err := vfs.MkdirAll(s.options.FS, s.dir); err != nil {
		return err
	}
	if s.lock, err = s.options.FS.Lock(filepath.Join(s.dir, lockName)); err != nil {
		return err
	}
	// Until the writer is announced, readers see what recovery is about to keep.
	if err = s.recover(); err == nil {
		s.live, err = announceWriter(s.options.FS, s.dir)
	}
	if err != nil {
		s.manifest.close()
		s.lock.Close()
		return err
	}
	// Only now, so that whoever has found no writer has had its lease read.
	if err := s.tendHistory(); err != nil {
		s.noteFailure(fmt.Errorf("the change log could not be tended: %w", err))
	}
	s.startBackground()
	return nil
}

// recover arrives at the catalog of the last commit. It writes nothing until it
// has read everything, and opens a database on a full disk too.
func (s *Store) recover() error {
	err := s.readManifest()
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		err = s.initialize()
	} else if err == nil {
		err = s.replayLogs()
	}
	if err != nil {
		return err
	}
	s.claimLineage()
	if s.sweeper, err = newSweeper(s.options.FS, s.dir); err != nil {
		return err
	}
	// This also syncs the manifest's name, which a killed rewrite may not have.
	if err := vfs.MkdirAll(s.options.FS, filepath.Join(s.dir, dataName)); err != nil {
		return err
	}
	if s.limbo, err = s.strays(); err != nil {
		return err
	}
	// No file may go on the word of a manifest that power loss could change.
	if s.manifest.trusted = !isNew && s.manifest.resume() == nil; s.manifest.trusted {
		s.unremoved, s.limbo = s.remove(s.sweeper.due(s.limbo)), obsolete{}
		_ = s.options.FS.Remove(filepath.Join(s.dir, newManifestName)) // or else the next rewrite does
	}
	if err := s.checkpoint(); err != nil {
		if isNew {
			return err
		}
		s.noteFailure(fmt.Errorf("the log could not be flushed: %w", err))
	}
	s.settleDoubts(objects.UnlessDown(context.Background()), func(*Table) bool { return true })
	s.collect()
	return nil
}

// readManifest makes the manifest's catalog the store's.
func (s *Store) readManifest() error {
	d := s.newDraft(&catalog{})
	if err := s.manifest.read(d, wal.Range{}); err != nil {
		return err
	}
	if m := s.manifest; m.torn {
		s.warnTorn(m.path())
		m.rewriteAt = 0 // or what later edits leave of that write would look torn again
	}
	if s.adopt(d.build(), d.staged); d.readPatch {
		s.manifest.outdated = s.options.Now()
	}
	return nil
}

// initialize starts a new database, unless the directory holds one that has
// lost its manifest.
func (s *Store) initialize() error {
	orphans, err := partition.HasData(s.options.FS, filepath.Join(s.dir, dataName))
	if err != nil {
		return err
	}
	names, err := s.options.FS.List(s.dir)
	if err != nil {
		return err
	}
	if orphans || slices.ContainsFunc(names, func(name string) bool { return logNumber(name) != 0 }) {
		return fmt.Errorf("%w: %s is missing, but there are data files", ErrCorrupt, s.manifest.path())
	}
	rand.Read(s.manifest.identity[:])
	s.adopt(&catalog{}, nil)
	return nil
}

func (s *Store) adopt(c *catalog, sizes fileSizes) {
	s.catalog, s.durable, s.lastLog = c, c, c.lastLog
	s.lastTable.Store(c.lastTable)
	s.lastSegment.Store(c.lastSegment)
	path, cache := filepath.Join(s.dir, dataName), s.options.Cold.Cache
	if !s.options.ReadOnly {
		cache.Dir = cmp.Or(cache.Dir, s.dir)
	}
	if s.dir == "" {
		path = ""
	}
	s.data = partition.NewDirectory(partition.DirectoryOptions{
		FS:          s.options.FS,
		Path:        path,
		Identity:    s.manifest.identity,
		Memory:      s.options.Memory,
		LastFile:    c.lastFile,
		MaxMappings: s.options.maxMappings,
		Buckets:     s.options.Cold.Buckets,
		Cache:       cache,
	})
	s.ledger.recordAll(c, sizes, s.options.Now())
	s.chores.noteTables(c.tables...)
	s.keeper.pin(c.history.kept)
	s.keeper.logsUpTo = c.lastLog
}

// replayLogs adds the logged commits to the catalog, and ends the last file.
func (s *Store) replayLogs() error {
	d := s.newDraft(s.catalog)
	d.ctx = objects.UnlessDown(context.Background())
	defer d.release()
	d.logs = slices.Clone(d.logs)
	for i, l := range d.logs {
		c, err := d.replayLog(l.number, wal.Range{To: l.end})
		if err != nil {
			return err
		}
		if l.end == 0 {
			d.logs[i].end, d.logs[i].lastCommit = c.End, d.lastCommit
			if c.End > c.Synced {
				s.unsureLog = l.number
			}
			if c.Torn {
				s.warnTorn(logPath(s.dir, l.number))
			}
		}
	}
	s.publish(d, d.build(), Stats{})
	s.stats.Commits, s.stats.RowsWritten = 0, 0
	return nil
}

func (s *Store) warnTorn(path string) {
	s.options.Logger.Warn("recovery dropped a last write that was unfinished or damaged", "file", path)
}

// strays returns what unfinished work has left behind.
func (s *Store) strays() (found obsolete, err error) {
	live := map[partition.FileID]bool{}
	for id := range s.ledger.files {
		live[id] = true
	}
	for f := range s.keeper.pins {
		if f.kind == dataFile {
			live[partition.FileID(f.number)] = true
		}
	}
	if found.paths, err = s.data.Strays(live); err != nil {
		return found, err
	}
	names, err := s.options.FS.List(s.dir)
	for _, name := range names {
		number := logNumber(name)
		listed := slices.ContainsFunc(s.catalog.logs, func(l logFile) bool { return l.number == number })
		if number != 0 && !listed && s.keeper.pins[fileName{loggedFile, number}] == 0 || s.isStrayManifest(name) {
			found.paths, s.lastLog = append(found.paths, filepath.Join(s.dir, name)), max(s.lastLog, number)
		}
	}
	slices.Sort(found.paths)
	return found, err
}
