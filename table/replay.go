package table

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/wal"
)

// replayLog applies a range of one log file.
func (d *draft) replayLog(number uint64, r wal.Range) (c wal.Contents, err error) {
	s, path := d.store, logPath(d.store.dir, number)
	if c, err = wal.Read(s.options.FS, path, logMagic, wal.Range{}, nil); errors.Is(err, fs.ErrNotExist) {
		return c, fmt.Errorf("%w: %s is missing: %w", ErrCorrupt, path, fs.ErrNotExist)
	}
	if err != nil {
		return c, err
	}
	if c.Identity != s.manifest.identity || c.Number != number {
		return c, fmt.Errorf("%w: %s is not this database's log file %d", ErrCorrupt, path, number)
	}
	d.replaying = true
	err = guard.Run(func() error {
		c, err = wal.Read(s.options.FS, path, logMagic, r, func(frame []byte) error {
			record, err := wal.DecodeRecord(frame)
			if err != nil {
				return fmt.Errorf("%w: %s: a commit is invalid: %s", ErrCorrupt, path, err.Error())
			}
			if err := d.replay(record); err != nil {
				return fmt.Errorf("replaying %s: %w", path, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return d.sealAll()
	})
	return c, err
}

// replay applies one record, as its commit did, but for the tables and columns
// that have gone and the rows that have been flushed. Call [draft.sealAll]
// after the last.
func (d *draft) replay(r *wal.Record) error {
	// The manifest may know of later commits than this one.
	latest := max(d.lastCommit, r.Commit)
	defer func() { d.lastCommit = latest }()
	d.lastCommit = r.Commit
	for _, p := range r.Positions {
		if stored, ok := d.positions[p.Source]; !ok || p.Position > stored {
			d.setPosition(p.Source, p.Position)
		}
	}
	for _, rows := range r.Rows {
		t := d.byID(rows.Table)
		if t == nil || r.Commit <= t.flushed {
			continue
		}
		if !slices.IsSorted(rows.Columns) || t.check(t.Columns, t.conform(rows.Columns, rows.Batch)) != nil {
			return fmt.Errorf("%w: commit %d does not fit table %q", ErrCorrupt, r.Commit, t.Name)
		}
		if err := d.gather(t, rows.Columns, rows.Batch); err != nil {
			return err
		}
	}
	return nil
}
