package vfs

import (
	"io"
	"io/fs"
	"os"
	"time"
)

// OS is the operating system's file system.
type OS struct{}

// Create implements [FS].
func (OS) Create(path string) (File, error) { return open(path, os.O_RDWR|os.O_CREATE|os.O_EXCL) }

// Open implements [FS].
func (OS) Open(path string) (File, error) { return open(path, os.O_RDONLY) }

// Update implements [FS].
func (OS) Update(path string) (File, error) { return open(path, os.O_RDWR) }

func open(path string, flags int) (File, error) {
	f, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

type osFile struct{ *os.File }

// Remove implements [FS].
func (OS) Remove(path string) error { return os.Remove(path) }

// Mkdir implements [FS].
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o777) }

// List implements [FS].
func (OS) List(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// Lock implements [FS].
func (OS) Lock(path string) (io.Closer, error) {
	return openLocked(path, os.O_RDWR|os.O_CREATE, exclusive)
}

// LockShared implements [FS].
func (OS) LockShared(path string) (io.Closer, error) { return openLocked(path, os.O_RDONLY, shared) }

func openLocked(path string, flags, kind int) (io.Closer, error) {
	f, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	if err := lock(f, kind); err != nil {
		f.Close()
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return osLock{f}, nil
}

type osLock struct{ file *os.File }

// Close unlocks first, because a child process that is just being started
// shares the descriptor and would keep the lock.
func (l osLock) Close() error {
	defer l.file.Close()
	return unlock(l.file)
}

// Map implements [FS].
func (OS) Map(path string) (Mapping, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	m := &osMapping{path: path, modified: info.ModTime()}
	if info.Size() == 0 {
		return m, nil
	}
	if m.data, err = mapFile(f, int(info.Size())); err != nil {
		return nil, &fs.PathError{Op: "map", Path: path, Err: err}
	}
	return m, nil
}

type osMapping struct {
	data     []byte
	path     string
	modified time.Time
}

func (m *osMapping) Bytes() []byte { return m.data }

func (m *osMapping) Prefetch(offset, length int) {
	prefetch(m.data[offset-offset%os.Getpagesize() : offset+length])
}

func (m *osMapping) Changed() bool {
	info, err := os.Stat(m.path)
	return err == nil && (info.Size() != int64(len(m.data)) || !info.ModTime().Equal(m.modified))
}

func (m *osMapping) Close() error {
	if len(m.data) == 0 {
		return nil
	}
	return unmap(m.data)
}
