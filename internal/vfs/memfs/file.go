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
	err := f.fs.attempt("write", f.path, func(fault error) error {
		if !takesEffect(fault) {
			data = data[:len(data)/2]
		}
		if excess := int(offset) + len(data) - len(f.node.data) - f.fs.room(); excess > 0 {
			data, fault = data[:max(0, len(data)-excess)], ErrFull
		}
		if len(data) > 0 {
			w := write{int(offset), bytes.Clone(data)}
			f.node.data, f.node.unsynced = w.apply(f.node.data), append(f.node.unsynced, w)
		}
		return fault
	})
	return len(data), err
}

func (f *file) Sync() error {
	return f.fs.attempt("sync", f.path, func(fault error) error {
		if takesEffect(fault) {
			f.node.synced = f.node.withUnsynced(f.node.synced)
		}
		f.node.unsynced = nil
		return fault
	})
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

type write struct {
	offset int
	data   []byte
}

func (w write) apply(data []byte) []byte {
	data = append(data, make([]byte, max(0, w.offset+len(w.data)-len(data)))...)
	copy(data[w.offset:], w.data)
	return data
}

func (n *node) withUnsynced(data []byte) []byte {
	for _, w := range n.unsynced {
		data = w.apply(data)
	}
	return data
}
