package table

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/wal"
)

const (
	manifestMagic = "tsdbmani"
	// minRewriteBytes is how much a manifest grows, at least, between rewrites.
	// Beyond that it doubles, so a commit's share of the rewriting is constant.
	minRewriteBytes = 256 << 10
)

// manifest is the file that records a database's edits, one to a frame of
// package wal. The first makes the catalog from nothing. Its caller serializes
// its use.
type manifest struct {
	fs       vfs.FS
	dir      string
	identity partition.Identity
	number   uint64 // counts the rewrites

	file      *wal.Writer // nil until needed
	end       int64
	torn      bool // as it was last read
	rewriteAt int64
	// trusted says that the disk holds exactly the durable catalog, up to end.
	// Otherwise the file must be rewritten before anything is committed.
	trusted bool
	// keeps says that a rewrite must leave a copy for the change log, and copied is
	// the size of the last.
	keeps  bool
	copied int64
	// outdated, unless zero, is since when old edits may have values that have been replaced.
	outdated time.Time
}

func (m *manifest) path() string { return filepath.Join(m.dir, manifestName) }

// read applies a range of the file's edits to d.
func (m *manifest) read(d *draft, r wal.Range) error {
	edits := 0
	c, err := wal.Read(m.fs, m.path(), manifestMagic, r, func(frame []byte) error {
		if edits++; edits == 1 && r.From == 0 {
			m.scheduleRewrite(wal.Start + int64(len(frame)))
		}
		if err := d.applyEdit(frame); err != nil {
			return fmt.Errorf("%w: %s: edit %d is invalid: %s", ErrCorrupt, m.path(), edits, err.Error())
		}
		return nil
	})
	if err != nil {
		return err
	}
	if edits == 0 && r.From == 0 {
		return fmt.Errorf("%w: %s: it holds no catalog", ErrCorrupt, m.path())
	}
	m.identity, m.number, m.end, m.torn = c.Identity, c.Number, c.End, c.Torn
	return nil
}

func (m *manifest) scheduleRewrite(size int64) { m.rewriteAt = size + max(size, minRewriteBytes) }

// resume opens the file for appending, and makes sure of all that was read.
func (m *manifest) resume() (err error) {
	if m.file == nil {
		m.file, err = wal.Resume(m.fs, m.path(), m.end)
	}
	return err
}

// repair rewrites the file if it must be, or if it has grown and can be. Whole
// returns the edit that makes the durable catalog.
func (m *manifest) repair(whole func() *edit) error {
	if m.trusted && m.end < m.rewriteAt {
		return nil
	}
	err := m.rewrite(whole())
	if err != nil && m.trusted {
		// A full disk may still have room for the edit that frees some of it.
		m.rewriteAt = m.end + minRewriteBytes
		return nil
	}
	return err
}

// append durably records an edit, in a file that is trusted.
func (m *manifest) append(e *edit) error {
	if err := m.resume(); err != nil {
		return err
	}
	err := m.file.Append(e.bytes)
	m.end, m.trusted = m.file.Size(), !m.file.Spent()
	return err
}

// rewrite atomically replaces the file by one that holds one edit.
func (m *manifest) rewrite(e *edit) error {
	if m.keeps {
		if err := m.keepCopy(); err != nil {
			return err
		}
	}
	next := filepath.Join(m.dir, newManifestName)
	if err := m.fs.Remove(next); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	w, err := wal.Create(m.fs, next, wal.Header{Magic: manifestMagic, Identity: m.identity, Number: m.number + 1}, e.bytes)
	if err != nil {
		return err
	}
	// Windows cannot rename or replace an open file.
	w.Abandon()
	if m.file != nil {
		m.file.Abandon()
		m.file = nil
	}
	if err := m.fs.Rename(next, m.path()); err != nil {
		_ = m.fs.Remove(next) // or else the next rewrite does
		return err
	}
	m.number, m.end, m.outdated = m.number+1, w.Size(), time.Time{}
	m.scheduleRewrite(m.end)
	err = m.fs.SyncDir(m.dir)
	m.trusted = err == nil
	return err
}

// scrubManifest rewrites the manifest if it has held replaced values for so long. Those
// of patches are the only ones that it has.
func (s *Store) scrubManifest(age time.Duration) error {
	s.committing.Lock()
	defer s.committing.Unlock()
	m := s.manifest
	if m.outdated.IsZero() || s.options.Now().Sub(m.outdated) < age || s.writable() != nil {
		return nil
	}
	m.keeps = s.durable.history.active()
	if err := m.rewrite(wholeEdit(s.durable, s.ledger.sizes())); err != nil {
		return err
	}
	return s.amendLocked(func(*draft) (Stats, error) { return Stats{}, nil }) // which lists any copy
}

// keepCopy durably copies the file's edits to the name that it has once replaced.
func (m *manifest) keepCopy() error {
	data, err := vfs.ReadFile(m.fs, m.path())
	if err != nil {
		return err
	}
	if int64(len(data)) < m.end {
		return fmt.Errorf("%w: %s has been cut short", ErrCorrupt, m.path())
	}
	path := oldManifestPath(m.dir, m.number)
	if err := m.fs.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := m.fs.Create(path)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(data[:m.end], 0); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = m.fs.Remove(path) // or else the next rewrite does
		return err
	}
	m.copied = m.end
	return m.fs.SyncDir(m.dir)
}

func (m *manifest) close() (err error) {
	if m.file != nil {
		err, m.file = m.file.Close(), nil
	}
	return err
}
