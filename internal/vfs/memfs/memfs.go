// Package memfs is a file system in memory for tests, which can fail any call
// and lose power. It is not public API, and is safe for concurrent use.
package memfs

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/internal/vfs"
)

// FS implements [vfs.FS]. Like Windows, it refuses to remove or replace a file
// that is open or mapped.
type FS struct {
	mu      sync.Mutex
	names   map[string]*node
	durable map[string]*node
	fault   func(op, path string) error
}

// node is a file or a directory.
type node struct {
	dir      bool
	data     []byte
	synced   []byte
	unsynced []write
	users    int
	// locks is the number of shared locks, or -1 for an exclusive one.
	locks int
}

type write struct {
	offset int
	data   []byte
}

func (w write) apply(data []byte) []byte {
	data = append(data, make([]byte, max(0, w.offset+len(w.data)-len(data)))...)
	copy(data[w.offset:], w.data)
	return data
}

// New returns an empty file system.
func New() *FS { return &FS{names: map[string]*node{}, durable: map[string]*node{}} }

// SetFault has f called, one call at a time, before each operation: "create",
// "write", "sync" and so on. An error from it fails the operation. A failed
// write stores half its bytes, and a failed sync, as on Linux, forgets that
// the file has any to store.
func (m *FS) SetFault(f func(op, path string) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fault = f
}

// Users returns the number of open files, mappings and locks.
func (m *FS) Users() (n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, node := range m.names {
		n += node.users
	}
	return n
}

// Crash returns what a loss of power would leave: all that was synced, and
// each other write and change of name with a given chance. A write longer than
// a few words may be torn.
func (m *FS) Crash(random *rand.Rand, chance float64) *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	after, paths := New(), maps.Clone(m.durable)
	maps.Copy(paths, m.names)
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		n := m.durable[path]
		if random.Float64() < chance {
			n = m.names[path]
		}
		if n == nil || !after.isDir(filepath.Dir(path)) {
			continue
		}
		data := bytes.Clone(n.synced)
		for _, w := range n.unsynced {
			if len(w.data) > 16 && random.Float64() >= chance {
				w.data = w.data[:random.IntN(len(w.data))]
			}
			if random.Float64() < chance {
				data = w.apply(data)
			}
		}
		after.names[path] = &node{dir: n.dir, data: data, synced: bytes.Clone(data)}
	}
	after.durable = maps.Clone(after.names)
	return after
}

func (m *FS) isDir(path string) bool {
	return path == filepath.Dir(path) || m.names[path] != nil && m.names[path].dir
}

// do runs an operation under the mutex, unless it is to fail.
func (m *FS) do(op, path string, run func() error) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fault != nil {
		err = m.fault(op, path)
	}
	if err == nil {
		err = run()
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

func (m *FS) add(path string, dir bool) error {
	switch {
	case m.names[path] != nil || m.isDir(path):
		return fs.ErrExist
	case !m.isDir(filepath.Dir(path)):
		return fs.ErrNotExist
	}
	m.names[path] = &node{dir: dir}
	return nil
}

// open runs prepare, which may add the file, and then opens it.
func (m *FS) open(op, path string, prepare func() error) (*file, error) {
	f := &file{fs: m, path: path, locked: op == "lock"}
	return f, m.do(op, path, func() error {
		if err := prepare(); err != nil {
			return err
		}
		if f.node = m.names[path]; f.node == nil {
			return fs.ErrNotExist
		}
		f.node.users++
		if op == "map" {
			f.mapped = bytes.Clone(f.node.data)
		}
		return nil
	})
}

func asIs() error { return nil }

func asFile(f *file, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Create implements [vfs.FS].
func (m *FS) Create(path string) (vfs.File, error) {
	return asFile(m.open("create", path, func() error { return m.add(path, false) }))
}

// Open implements [vfs.FS].
func (m *FS) Open(path string) (vfs.File, error) { return asFile(m.open("open", path, asIs)) }

// Update implements [vfs.FS].
func (m *FS) Update(path string) (vfs.File, error) { return asFile(m.open("update", path, asIs)) }

// Map implements [vfs.FS]. Closing the mapping zeroes it, so that later use shows.
func (m *FS) Map(path string) (vfs.Mapping, error) { return m.open("map", path, asIs) }

// Lock implements [vfs.FS].
func (m *FS) Lock(path string) (io.Closer, error) {
	return m.open("lock", path, func() error {
		if err := m.add(path, false); m.names[path] == nil {
			return err
		}
		if m.names[path].locks != 0 {
			return vfs.ErrLocked
		}
		m.names[path].locks = -1
		return nil
	})
}

// LockShared implements [vfs.FS].
func (m *FS) LockShared(path string) (io.Closer, error) {
	return m.open("lock", path, func() error {
		switch n := m.names[path]; {
		case n == nil:
			return fs.ErrNotExist
		case n.locks < 0:
			return vfs.ErrLocked
		}
		m.names[path].locks++
		return nil
	})
}

// Rename implements [vfs.FS].
func (m *FS) Rename(from, to string) error {
	return m.do("rename", from, func() error {
		n := m.names[from]
		if old := m.names[to]; old != nil && old.users > 0 {
			return fs.ErrPermission
		}
		err := m.unlink(from)
		if err == nil {
			m.names[to] = n
		}
		return err
	})
}

// Remove implements [vfs.FS].
func (m *FS) Remove(path string) error {
	return m.do("remove", path, func() error { return m.unlink(path) })
}

func (m *FS) unlink(path string) error {
	switch n := m.names[path]; {
	case n == nil:
		return fs.ErrNotExist
	case n.users > 0:
		return fs.ErrPermission
	}
	delete(m.names, path)
	return nil
}

// Mkdir implements [vfs.FS].
func (m *FS) Mkdir(path string) error {
	return m.do("mkdir", path, func() error { return m.add(path, true) })
}

// List implements [vfs.FS].
func (m *FS) List(dir string) (names []string, err error) {
	err = m.do("list", dir, func() error {
		if !m.isDir(dir) {
			return fs.ErrNotExist
		}
		for path := range m.names {
			if filepath.Dir(path) == dir {
				names = append(names, filepath.Base(path))
			}
		}
		return nil
	})
	return names, err
}

// SyncDir implements [vfs.FS].
func (m *FS) SyncDir(dir string) error {
	return m.do("syncdir", dir, func() error {
		maps.DeleteFunc(m.durable, func(path string, _ *node) bool { return filepath.Dir(path) == dir })
		for path, n := range m.names {
			if filepath.Dir(path) == dir {
				m.durable[path] = n
			}
		}
		return nil
	})
}
