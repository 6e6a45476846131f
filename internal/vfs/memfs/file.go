package memfs

import (
	"bytes"
	"io"
)

// file is an open file, a mapping or a lock.
type file struct {
	fs     *FS
	path   string
	node   *node
	mapped []byte
	locked bool
}

func (f *file) ReadAt(dst []byte, offset int64) (n int, err error) {
	err = f.fs.do("read", f.path, func() error {
		n = copy(dst, f.node.data[min(int(offset), len(f.node.data)):])
		return nil
	})
	if err == nil && n < len(dst) {
		err = io.EOF
	}
	return n, err
}

func (f *file) WriteAt(data []byte, offset int64) (int, error) {
	err := f.fs.do("write", f.path, asIs)
	if err != nil {
		data = data[:len(data)/2]
	}
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	w := write{int(offset), bytes.Clone(data)}
	f.node.data, f.node.unsynced = w.apply(f.node.data), append(f.node.unsynced, w)
	return len(data), err
}

func (f *file) Sync() error {
	err := f.fs.do("sync", f.path, asIs)
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if err == nil {
		for _, w := range f.node.unsynced {
			f.node.synced = w.apply(f.node.synced)
		}
	}
	f.node.unsynced = nil
	return err
}

func (f *file) Bytes() []byte { return f.mapped }

func (f *file) Prefetch(offset, length int) { _ = f.mapped[offset : offset+length] }

// Changed is false because a mapping here is a copy.
func (f *file) Changed() bool { return false }

func (f *file) Close() error {
	err := f.fs.do("close", f.path, asIs)
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	f.node.users--
	if f.locked {
		f.node.locks = max(0, f.node.locks-1)
	}
	clear(f.mapped)
	return err
}
