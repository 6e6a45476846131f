package wal

import (
	"cmp"
	"io/fs"

	"github.com/tsdb/tsdb/internal/vfs"
)

// maxKeptBytes bounds the buffer that a writer keeps between appends. Less
// would have busy writers allocate for each group.
const maxKeptBytes = 4 << 20

// UnsyncedError is a failure to append frames that are in the file, and which a crash
// may therefore bring back.
type UnsyncedError struct{ Cause error }

func (e *UnsyncedError) Error() string { return e.Cause.Error() }
func (e *UnsyncedError) Unwrap() error { return e.Cause }

// Writer appends to one file.
type Writer struct {
	file   vfs.File
	path   string
	seed   uint64
	end    int64
	buffer []byte
	spent  bool
	// marked says that the mark may have moved since the last sync.
	marked bool
}

// Create makes a file that holds frames, and syncs it, though not its name. If
// it fails, it removes the file if it can.
func Create(fsys vfs.FS, path string, h Header, frames ...[]byte) (*Writer, error) {
	data := append(h.encode(), encodeMark(0)...)
	seed := seedOf(data)
	if len(frames) > 0 {
		data = appendGroup(data, seed+Start, frames)
	}
	copy(data[markOffset:], encodeMark(int64(len(data))))

	file, err := fsys.Create(path)
	if err != nil {
		return nil, err
	}
	if err := writeAndSync(file, data, 0); err != nil {
		file.Close()
		_ = fsys.Remove(path)
		return nil, err
	}
	return &Writer{file: file, path: path, seed: seed, end: int64(len(data))}, nil
}

// Resume opens a file for appending at end, which is the [Contents.End] of all
// of it. Frames before that which were not known to be synced then are.
func Resume(fsys vfs.FS, path string, end int64) (*Writer, error) {
	file, err := fsys.Update(path)
	if err != nil {
		return nil, err
	}
	// A writer that was killed may have left its last mark unsynced.
	w := &Writer{file: file, path: path, end: end, marked: true}
	if err := w.resume(); err != nil {
		file.Close()
		return nil, err
	}
	return w, nil
}

func (w *Writer) resume() error {
	c, seed, err := readStart(w.file, w.path)
	if w.seed = seed; err != nil || c.Synced >= w.end {
		return err
	}
	// After a failed sync, the system may show bytes that it no longer means to
	// store. Only writing them again makes a sync vouch for them.
	unmarked := make([]byte, w.end-c.Synced)
	if _, err := w.file.ReadAt(unmarked, c.Synced); err != nil {
		return err
	}
	if err := writeAndSync(w.file, unmarked, c.Synced); err != nil {
		return err
	}
	return w.mark()
}

func writeAndSync(file vfs.File, data []byte, offset int64) error {
	if _, err := file.WriteAt(data, offset); err != nil {
		return err
	}
	return file.Sync()
}

// Append makes frames durable, all or none. If it fails they can never be read,
// unless the error is an [UnsyncedError]. The writer may be spent afterwards even
// if it succeeds.
func (w *Writer) Append(frames ...[]byte) error {
	if w.spent {
		return &fs.PathError{Op: "append", Path: w.path, Err: fs.ErrClosed}
	}
	group := appendGroup(w.buffer[:0], w.seed+uint64(w.end), frames)
	if cap(group) <= maxKeptBytes {
		w.buffer = group
	}
	n, err := w.file.WriteAt(group, w.end)
	if err != nil && n <= len(group)-sumBytes {
		return err // the next group overwrites this torn one
	}
	if err == nil {
		err = w.file.Sync()
	}
	if err != nil {
		// A second sync could succeed without writing what the first dropped.
		w.spent = true
		return &UnsyncedError{err}
	}
	w.end += int64(len(group))
	// The frames stand without the mark, but the next failure could spoil the
	// copy that this one left sound.
	w.spent = w.mark() != nil
	return nil
}

func (w *Writer) mark() error {
	w.marked = true
	_, err := w.file.WriteAt(encodeMark(w.end), markOffset)
	return err
}

// Size returns where the last successful append ended.
func (w *Writer) Size() int64 { return w.end }

// Spent reports whether the writer takes no more frames.
func (w *Writer) Spent() bool { return w.spent }

// Abandon closes a file that is to be replaced, or whose end is recorded
// elsewhere. Its frames are durable, so it has no error to report.
func (w *Writer) Abandon() {
	w.spent = true
	w.file.Close()
}

// SyncMark makes the mark durable, after which no frame so far can pass for a torn
// write. If it fails the writer is spent.
func (w *Writer) SyncMark() error {
	if !w.marked || w.spent {
		return nil
	}
	err := w.file.Sync()
	w.marked, w.spent = false, err != nil
	return err
}

// Close syncs the mark, and closes the file.
func (w *Writer) Close() error {
	err := w.SyncMark()
	w.spent = true
	return cmp.Or(err, w.file.Close())
}
