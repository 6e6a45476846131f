// Package vfs is the one way to the database's files, so that tests can fail
// any call and forget whatever was not synced. It is not public API.
//
// A file's bytes are durable after [File.Sync], and its name after
// [FS.SyncDir] of its directory; neither implies the other. Everything here is
// safe for concurrent use, and whoever opens a file, mapping or lock closes it.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"path/filepath"
)

// ErrLocked reports a lock that someone else holds.
var ErrLocked = errors.New("the database is already open for writing")

// FS is a file system. Its errors name the path and match those of [io/fs].
type FS interface {
	// Create makes a file that does not exist yet, for writing and reading.
	Create(path string) (File, error)
	// Open opens a file for reading.
	Open(path string) (File, error)
	// Update opens a file for writing and reading.
	Update(path string) (File, error)
	// Map maps a whole file for reading. It keeps no descriptor.
	Map(path string) (Mapping, error)
	// Rename atomically moves a file, replacing any at the new path.
	Rename(from, to string) error
	// Remove deletes a file.
	Remove(path string) error
	// Mkdir makes a directory in one that exists.
	Mkdir(path string) error
	// List returns the names in a directory, in no order.
	List(dir string) ([]string, error)
	// SyncDir makes the changes to a directory's names durable.
	SyncDir(dir string) error
	// Lock takes an exclusive lock on a file, which it creates if need be. It
	// fails at once with [ErrLocked] if any process, this one too, holds a lock
	// on it. Locks exclude only each other, not reads or writes.
	Lock(path string) (io.Closer, error)
	// LockShared takes a lock that only exclusive ones exclude, on a file that
	// exists. It needs no permission to write, and fails as Lock does.
	LockShared(path string) (io.Closer, error)
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// Sync makes what has been written durable.
	Sync() error
}

// Mapping is a file's contents in read-only memory.
type Mapping interface {
	// Bytes is valid until Close. Reading it faults if the file has shrunk or
	// the disk fails.
	Bytes() []byte
	// Prefetch starts to read a range from the disk. It is only a hint.
	Prefetch(offset, length int)
	// Changed reports whether the file's size or time of modification differs
	// from when it was mapped. A file that is gone has not changed.
	Changed() bool
	io.Closer
}

// ReadFile returns a file's contents, read from its start to wherever it ends
// by then.
func ReadFile(fsys FS, path string) ([]byte, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.NewSectionReader(f, 0, math.MaxInt64))
}

// MkdirAll makes dir and its missing parents, durably.
func MkdirAll(fsys FS, dir string) error {
	parent := filepath.Dir(dir)
	_, err := fsys.List(dir)
	if errors.Is(err, fs.ErrPermission) {
		err = nil // whoever uses it will say what is refused
	}
	// The parent comes first even if it exists, so that a directory is proof
	// that those above it are durable.
	if errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err = MkdirAll(fsys, parent); err == nil {
			err = fsys.Mkdir(dir)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// A directory that exists may be the work of a process that was killed
	// before this step. A parent that we may not read is not of our making.
	if err := fsys.SyncDir(parent); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}
