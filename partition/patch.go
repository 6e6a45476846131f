package partition

import (
	"context"
	"slices"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

// A column's patch may have the inverse of patchShare of its rows, but from minPatchRows
// to maxPatchRows, and patchRowBytes for each. With more, the manifest and every update
// would grow; with fewer, updates would more often write the column again.
const (
	patchShare                 = 128
	minPatchRows, maxPatchRows = 16, 1024
	patchRowBytes              = 64
)

// Patched reports whether any column of s has a patch.
func (s *Segment) Patched() bool {
	for i := range s.Columns {
		if s.Columns[i].Patch != nil {
			return true
		}
	}
	return false
}

// Update returns s with other values in some rows: rows[i] gets row i of values, which
// has a vector for each of fields. A column in a local file gets a patch while its
// changed rows are few, and is otherwise written again.
func (r *Rewrite) Update(ctx context.Context, s *Segment, rows []uint32, fields []Field, values *vec.Batch) (*Segment, error) {
	if err := checkBatch(fields, values, len(rows)); err != nil {
		return nil, err
	}
	var rewritten []Field
	patches := map[uint32]column.Patch{}
	for i, f := range fields {
		if patch := s.patchOf(f.ID, rows, values.Cols[i]); patch != nil {
			patches[f.ID] = patch
		} else {
			rewritten = append(rewritten, f)
		}
	}
	next, err := r.replaceColumns(ctx, s, rewritten, rewritten, func(w *workbench, c *Column, f Field) error {
		if err := r.loadColumn(ctx, w, f, s.Rows+len(rows), s); err != nil {
			return err
		}
		if err := w.replace(rows, values.Cols[slices.Index(fields, f)]); err != nil {
			return err
		}
		return w.finish(c, nil)
	})
	for _, f := range fields {
		if patch := patches[f.ID]; patch != nil && err == nil {
			err = r.lease.patch(s, f, next.column(f.ID), patch)
		}
	}
	return next, err
}

// patchOf returns a column's patch with more rows, or nil if it can have no such patch.
func (s *Segment) patchOf(id uint32, rows []uint32, values *vec.Vector) column.Patch {
	c, most := s.column(id), min(max(s.Rows/patchShare, minPatchRows), maxPatchRows)
	if c == nil || s.inMemory || c.Remote.Object != nil || len(rows) > most {
		return nil
	}
	if patch, count := c.Patch.With(rows, values); count <= most && len(patch) <= most*patchRowBytes {
		return patch
	}
	return nil
}

// patch gives c, which shares a column of s, another patch. It reads what opening c
// will, so that damage fails the update.
func (l *Lease) patch(s *Segment, f Field, c *Column, patch column.Patch) error {
	old, err := l.field(s, f)
	if err != nil {
		return err
	}
	var reader *column.Reader
	err = l.guarded(func() (err error) {
		reader, err = old.Patched(patch)
		return err
	})
	c.Patch = patch
	c.opened.Store(nil)
	if open := s.column(f.ID).opened.Load(); err == nil && open != nil && open.reader == old {
		c.opened.Store(&openColumn{open.view, reader})
	}
	return err
}
