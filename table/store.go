// Package table is the catalog of a database: its tables, the commits that
// change them, and the snapshots that read them. It is not public API.
//
// The state of a database is an immutable catalog. A commit describes its
// change as an edit, makes the edit durable in the manifest, and publishes the
// catalog that results; Open arrives at the same catalog by replaying the
// edits. A [Snapshot] is a catalog and a hold on its files.
//
// A [Store] and its snapshots are safe for concurrent use. Commits take turns,
// but only for the manifest: they write their data files beforehand, and
// readers never wait for them.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/partition"
)

// The names in a database's directory.
const (
	lockName        = "tsdb.lock"
	manifestName    = "tsdb.manifest"
	newManifestName = "tsdb.manifest.new"
	dataName        = "data"
)

// Options adjust [Open]. The zero value of each is its default.
type Options struct {
	// ReadOnly opens an existing database as it is now, beside any writer,
	// without locking or writing anything.
	ReadOnly  bool
	Scheduler *sched.Scheduler
	Logger    *slog.Logger
	FS        vfs.FS

	maxMappings int
}

// Store is an open database.
type Store struct {
	options Options
	data    *partition.Directory
	lock    io.Closer

	committing sync.Mutex
	manifest   *manifest // nil if read-only

	// Changing catalog or closed takes both mutexes, and reading them either.
	mu      sync.Mutex
	catalog *catalog
	closed  bool
	epochs  []*epoch // oldest first; the last is the current one
}

// Open opens the database in dir, creating it unless o.ReadOnly.
func Open(dir string, o Options) (*Store, error) {
	dir, err := filepath.Abs(dir) // the host may change its working directory
	if err != nil {
		return nil, err
	}
	if o.FS == nil {
		o.FS = vfs.OS{}
	}
	if o.Scheduler == nil {
		o.Scheduler = sched.New(runtime.GOMAXPROCS(0))
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	s := &Store{options: o, epochs: []*epoch{{}}}
	if o.ReadOnly {
		err = s.openReadOnly(dir)
	} else {
		err = s.openWritable(dir)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Store) openReadOnly(dir string) error {
	m := &manifest{fs: s.options.FS, dir: dir}
	c, err := m.read()
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no database in %s: %w", dir, fs.ErrNotExist)
	}
	if err != nil {
		return err
	}
	s.adopt(m, c)
	return nil
}

func (s *Store) openWritable(dir string) (err error) {
	fsys := s.options.FS
	if err := vfs.MkdirAll(fsys, dir); err != nil {
		return err
	}
	if s.lock, err = fsys.Lock(filepath.Join(dir, lockName)); err != nil {
		return err
	}
	s.manifest = &manifest{fs: fsys, dir: dir}
	if err := s.recover(); err != nil {
		s.manifest.closeFile()
		s.lock.Close()
		return err
	}
	return nil
}

// recover reads or creates the manifest, and removes what unfinished commits
// left behind.
func (s *Store) recover() error {
	m := s.manifest
	c, err := m.read()
	if errors.Is(err, fs.ErrNotExist) {
		c, err = m.initialize()
	}
	if err != nil {
		return err
	}
	s.adopt(m, c)
	// This also syncs the manifest's name, which a killed rewrite may not have.
	if err := vfs.MkdirAll(m.fs, filepath.Join(m.dir, dataName)); err != nil {
		return err
	}
	// No file may go on the word of a manifest that power loss could change.
	if err := m.resume(c); err != nil {
		return err
	}
	strays, err := s.data.Strays(dataFiles(c.tables...))
	for _, path := range append(strays, filepath.Join(m.dir, newManifestName)) {
		s.noteRemoval(m.fs.Remove(path))
	}
	return err
}

func (s *Store) adopt(m *manifest, c *catalog) {
	s.catalog = c
	s.data = partition.NewDirectory(partition.DirectoryOptions{
		FS:          m.fs,
		Path:        filepath.Join(m.dir, dataName),
		Identity:    m.identity,
		LastFile:    c.lastFile,
		ReadOnly:    s.options.ReadOnly,
		MaxMappings: s.options.maxMappings,
	})
}

// noteRemoval logs a failure to remove a file, which harms nothing.
func (s *Store) noteRemoval(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.options.Logger.Warn("an unused file stays until the database is next opened", "error", err)
	}
}

// Close waits for a commit that is being recorded, fails later ones, and
// unlocks the database. Snapshots stay readable until they are released.
// Closing again does nothing.
func (s *Store) Close() error {
	s.committing.Lock()
	defer s.committing.Unlock()
	if s.closed {
		return nil
	}
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.data.Close()
	if s.options.ReadOnly {
		return nil
	}
	return errors.Join(s.manifest.close(s.catalog), s.lock.Close())
}

// Create adds an empty table. It gives the columns their IDs.
func (s *Store) Create(schema Schema) error {
	t, err := newTable(schema)
	if err != nil {
		return err
	}
	return s.commit(func(c *catalog) ([]change, error) { return c.creation(t) })
}

// Drop removes a table. Its files go when no snapshot can read them.
func (s *Store) Drop(name string) error {
	return s.commit(func(c *catalog) ([]change, error) {
		t, ok := c.table(name)
		if !ok {
			return nil, tableError(name, ErrNotFound)
		}
		return []change{dropTable{t.id}}, nil
	})
}

// commit makes durable, and then visible, the changes that plan chooses for
// the current catalog.
func (s *Store) commit(plan func(*catalog) ([]change, error)) error {
	defer s.collect()
	s.committing.Lock()
	defer s.committing.Unlock()
	old, err := s.writable()
	if err != nil {
		return err
	}
	changes, err := plan(old)
	if err != nil || len(changes) == 0 {
		return err
	}
	e := &edit{counters: old.counters, changes: changes}
	e.lastCommit, e.lastFile = old.lastCommit+1, s.data.LastFile()
	next := old.clone()
	obsolete, err := next.apply(e)
	if err != nil {
		return err
	}
	if err := s.manifest.append(old, e); err != nil {
		return err
	}
	s.publish(next, obsolete)
	return nil
}

// writable returns the current catalog, if it may be changed.
func (s *Store) writable() (*catalog, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, ErrClosed
	case s.options.ReadOnly:
		return nil, ErrReadOnly
	}
	return s.catalog, nil
}
