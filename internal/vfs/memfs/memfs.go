// Package memfs is a file system in memory for tests, which can fail any call,
// fill up and lose power. It is not public API, and is safe for concurrent use.
//
// It keeps what programs see apart from what is on the disk. A write reaches
// the disk when its file is synced, and a change of names when its directory
// is. [FS.Crash] and [FS.Kill] return copies, and leave the original running.
package memfs

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/internal/vfs"
)

// Unlimited is the room on a disk that never fills.
const Unlimited = math.MaxInt

var (
	// ErrFull is what a disk without room returns.
	ErrFull = errors.New("no space left on device")
	// ErrLate is a fault that fails a write or a sync after it has had its effect.
	ErrLate = errors.New("though the call took effect")
	// ErrSkip is a fault that makes a sync succeed without any effect.
	ErrSkip = errors.New("the call is skipped")
)

// FS implements [vfs.FS]. Like Windows, it refuses to remove or replace a file
// that is open or mapped.
type FS struct {
	faulting sync.Mutex
	fault    func(op, path string) error

	mu       sync.Mutex
	names    map[string]*node
	durable  map[string]*node
	unsynced []naming
	capacity int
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

// naming is an atomic change of names: a creation, a removal or a rename.
type naming struct {
	from, to string
	node     *node
}

func (c naming) apply(names map[string]*node) {
	delete(names, c.from)
	if c.to != "" {
		names[c.to] = c.node
	}
}

// New returns an empty file system.
func New() *FS {
	return &FS{names: map[string]*node{}, durable: map[string]*node{}, capacity: Unlimited}
}

// SetFault has f called, one call at a time, before each operation: "create",
// "write", "sync" and so on. An error from it fails the operation. A failed
// write stores half its bytes, and a failed sync, as on Linux, forgets that
// the file has any to store. f may call [FS.Crash] and [FS.Kill].
func (m *FS) SetFault(f func(op, path string) error) {
	m.faulting.Lock()
	defer m.faulting.Unlock()
	m.fault = f
}

// SetRoom lets the files grow by so many bytes in all, and by what is removed.
func (m *FS) SetRoom(bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	used := m.used()
	m.capacity = used + min(bytes, Unlimited-used)
}

func (m *FS) used() (bytes int) {
	for _, n := range m.names {
		bytes += len(n.data)
	}
	return bytes
}

func (m *FS) room() int {
	if m.capacity == Unlimited {
		return Unlimited / 2 // which sizes can be added to
	}
	return m.capacity - m.used()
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

func (m *FS) isDir(path string) bool {
	return path == filepath.Dir(path) || m.names[path] != nil && m.names[path].dir
}

// attempt runs an operation under the mutex, and tells it how it is to fail.
func (m *FS) attempt(op, path string, run func(fault error) error) error {
	fault := m.ask(op, path)
	if errors.Is(fault, ErrSkip) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := run(fault); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

func (m *FS) ask(op, path string) error {
	m.faulting.Lock()
	defer m.faulting.Unlock()
	if m.fault == nil {
		return nil
	}
	return m.fault(op, path)
}

func takesEffect(fault error) bool { return fault == nil || errors.Is(fault, ErrLate) }

// do runs an operation under the mutex, unless it is to fail.
func (m *FS) do(op, path string, run func() error) error {
	return m.attempt(op, path, func(fault error) error {
		if fault != nil {
			return fault
		}
		return run()
	})
}

func (m *FS) name(c naming) {
	c.apply(m.names)
	m.unsynced = append(m.unsynced, c)
}

func (m *FS) add(path string, dir bool) error {
	switch {
	case m.names[path] != nil || m.isDir(path):
		return fs.ErrExist
	case !m.isDir(filepath.Dir(path)):
		return fs.ErrNotExist
	case m.room() == 0:
		return ErrFull
	}
	m.name(naming{to: path, node: &node{dir: dir}})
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
			f.mapped = slices.Clone(f.node.data)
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
	return m.do("rename", from, func() error { return m.move(from, to) })
}

// Remove implements [vfs.FS].
func (m *FS) Remove(path string) error {
	return m.do("remove", path, func() error { return m.move(path, "") })
}

func (m *FS) move(from, to string) error {
	switch n, replaced := m.names[from], m.names[to]; {
	case n == nil:
		return fs.ErrNotExist
	case n.users > 0, replaced != nil && replaced.users > 0:
		return fs.ErrPermission
	}
	m.name(naming{from, to, m.names[from]})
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
		slices.Sort(names) // so that a seeded test repeats itself
		return nil
	})
	return names, err
}

// SyncDir implements [vfs.FS]. A rename belongs to the directory it leads to.
func (m *FS) SyncDir(dir string) error {
	return m.attempt("syncdir", dir, func(fault error) error {
		m.unsynced = slices.DeleteFunc(m.unsynced, func(c naming) bool {
			synced := takesEffect(fault) && filepath.Dir(cmp.Or(c.to, c.from)) == dir
			if synced {
				c.apply(m.durable)
			}
			return synced
		})
		return fault
	})
}
