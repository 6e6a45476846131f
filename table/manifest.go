package table

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/partition"
)

// minRewriteBytes is how much a manifest grows, at least, between rewrites.
// Beyond that it doubles, so a commit's share of the rewriting is constant.
const minRewriteBytes = 256 << 10

// manifest is the file that records a database's edits. Its caller serializes
// its use.
type manifest struct {
	fs       vfs.FS
	dir      string
	identity partition.Identity

	file      vfs.File
	end       int64 // where the next frame goes
	rewriteAt int64
	// trusted says that the disk holds exactly the current catalog, up to end.
	// Otherwise the file must be rewritten before anything is added to it.
	trusted bool
	// marked says that the mark has moved since the last sync.
	marked bool
}

func (m *manifest) path() string { return filepath.Join(m.dir, manifestName) }

// read returns the catalog that the file holds.
func (m *manifest) read() (*catalog, error) {
	r, err := m.replay()
	if errors.Is(err, ErrCorrupt) {
		// A read beside a writer may have caught both the mark and the last
		// frame half written. Real damage will still be there.
		r, err = m.replay()
	}
	if err != nil {
		return nil, err
	}
	m.identity, m.end, m.trusted = r.identity, int64(r.end), r.clean
	m.scheduleRewrite(r.firstEnd)
	return r.catalog, nil
}

func (m *manifest) replay() (*replayed, error) {
	data, err := vfs.ReadFile(m.fs, m.path())
	if err != nil {
		return nil, err
	}
	return replay(m.path(), data)
}

func (m *manifest) scheduleRewrite(size int) { m.rewriteAt = int64(size + max(size, minRewriteBytes)) }

// initialize returns the catalog of a new database, unless the directory holds
// one that has lost its manifest.
func (m *manifest) initialize() (*catalog, error) {
	orphans, err := partition.HasData(m.fs, filepath.Join(m.dir, dataName))
	if err != nil {
		return nil, err
	}
	if orphans {
		return nil, fmt.Errorf("%w: %s is missing, but there are data files", ErrCorrupt, m.path())
	}
	rand.Read(m.identity[:])
	return newCatalog(), nil
}

// resume readies the file, which holds c if it exists, for appending.
func (m *manifest) resume(c *catalog) (err error) {
	if !m.trusted {
		return m.rewrite(c)
	}
	m.file, err = m.fs.Update(m.path())
	return err
}

// append durably records an edit of the current catalog.
func (m *manifest) append(current *catalog, e *edit) error {
	if !m.trusted || m.end >= m.rewriteAt {
		if err := m.rewrite(current); err != nil {
			return err
		}
	}
	frame := appendFrame(nil, e)
	// What a failed write leaves is a torn frame, which the next one overwrites.
	if _, err := m.file.WriteAt(frame, m.end); err != nil {
		return err
	}
	if err := m.file.Sync(); err != nil {
		// A second sync could succeed without writing what the first dropped.
		m.trusted = false
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	m.end += int64(len(frame))
	// The commit stands even if this fails, but the mark may then be unsound.
	_, err := m.file.WriteAt(encodeMark(m.end), markOffset)
	m.trusted, m.marked = err == nil, true
	return nil
}

// rewrite atomically replaces the file by one that holds only c.
func (m *manifest) rewrite(c *catalog) (err error) {
	m.trusted = false
	m.closeFile() // Windows cannot replace an open file
	data, next := encodeManifest(m.identity, c.asEdit()), filepath.Join(m.dir, newManifestName)
	if err = m.writeNew(next, data); err == nil {
		err = m.fs.Rename(next, m.path())
	}
	if err != nil {
		_ = m.fs.Remove(next) // or else the next Open does
		return err
	}
	if err := m.fs.SyncDir(m.dir); err != nil {
		return err
	}
	if m.file, err = m.fs.Update(m.path()); err != nil {
		return err
	}
	m.end, m.trusted, m.marked = int64(len(data)), true, false
	m.scheduleRewrite(len(data))
	return nil
}

func (m *manifest) writeNew(path string, data []byte) error {
	if err := m.fs.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f, err := m.fs.Create(path)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(data, 0); err == nil {
		err = f.Sync()
	}
	return cmp.Or(err, f.Close())
}

// close leaves the disk with exactly the current catalog, all of it marked.
func (m *manifest) close(current *catalog) error {
	defer m.closeFile()
	switch {
	case !m.trusted:
		return m.rewrite(current)
	case m.marked:
		return m.file.Sync()
	}
	return nil
}

// closeFile has no error to report: all that matters has been synced.
func (m *manifest) closeFile() {
	if m.file != nil {
		m.file.Close()
		m.file = nil
	}
}
