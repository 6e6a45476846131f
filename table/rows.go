package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// Rows names some rows of one segment of a snapshot.
type Rows struct {
	Segment *partition.Segment
	Rows    []uint32 // ascending
	// Values holds, for an update, one row of new values for each of Rows.
	Values *vec.Batch
}

// add puts new segments, written by a range of commits, after a table's others.
// Every row enters a table here, so this is where DEDUP is resolved.
func (d *draft) add(t *Table, segments []*partition.Segment, first, last uint64) error {
	for _, s := range segments {
		p := place{t.id, s.Partition}
		s = s.WithDead(s.Dead) // a copy, since other drafts may add it too
		s.FirstCommit, s.LastCommit = first, last
		if len(t.DedupKeys) > 0 {
			own, err := d.supersede(t, p, len(d.segments(p)), s)
			if err := d.tolerate(err, p, first); err != nil {
				return err
			}
			if len(own) > 0 {
				s = s.WithDead(s.Dead.With(own))
			}
		}
		d.splice(p, len(d.segments(p)), 0, s)
		if !t.hidden {
			d.rowsWritten += int64(s.Rows)
		}
		d.changesOf(t.id).add(s)
	}
	d.noteAdded(t, segments, last)
	if t.TTL.N != 0 && !t.hidden {
		put(&d.arrivals, t.id, append(d.arrivals[t.id], segments...))
	}
	return nil
}

// supersede kills the rows that a newer segment replaces in a partition's first
// n, and returns those of its own that it does.
func (d *draft) supersede(t *Table, p place, n int, added *partition.Segment) (own []uint32, err error) {
	keys := make([]partition.Field, 0, len(t.DedupKeys))
	for _, i := range t.DedupKeys {
		if i != t.Time {
			keys = append(keys, t.Columns[i].field())
		}
	}
	older := d.segments(p)[:n]
	deaths, own, err := d.reader().Supersede(t.shape(), keys, older, added)
	if err != nil {
		return nil, err
	}
	for i, rows := range deaths {
		if s := older[i]; len(rows) > 0 {
			d.changesOf(t.id).remove(s, rows)
			d.splice(p, i, 1, s.WithDead(s.Dead.With(rows)))
		}
	}
	return own, nil
}

// replace puts what DELETE or UPDATE has made of a segment in its place, unless
// no row of it lives.
func (d *draft) replace(t *Table, old, now *partition.Segment) {
	p := place{t.id, old.Partition}
	if i := position(d.segments(p), old.ID); now.Live() > 0 {
		d.splice(p, i, 1, now)
	} else {
		d.splice(p, i, 1)
	}
	if old.InMemory() {
		put(&d.unlogged, t.id, true)
	}
}

// derive adds to results, by the IDs of the segments that lack one, what rewrite
// makes of each: the same rows with other values in so many columns.
func (d *draft) derive(ctx context.Context, results map[uint64]*partition.Segment, segments []*partition.Segment, columns int, rewrite rewriter) error {
	var lacking []int
	rows := 0
	for i, s := range segments {
		if results[s.ID] != nil {
			continue
		}
		if lacking = append(lacking, i); columns == 1 { // or else a segment's columns are the parallel work
			rows = max(rows, s.Rows)
		}
	}
	made, err := d.writeFiles(func(files *partition.Rewrite) ([]*partition.Segment, error) {
		made := make([]*partition.Segment, len(lacking))
		return made, files.Each(ctx, len(lacking), rows, func(n int) (err error) {
			made[n], err = rewrite(lacking[n], files)
			return err
		})
	})
	d.store.identify(made...)
	for n, result := range made {
		results[segments[lacking[n]].ID] = result
	}
	return err
}

// rewriter makes another segment of one of several.
type rewriter func(i int, to *partition.Rewrite) (*partition.Segment, error)

// succeed replaces a segment by what was derived from some version of it.
// Transactions that name the changed rows will conflict.
func (d *draft) succeed(t *Table, s, derived *partition.Segment, changed []uint32, revises bool) {
	result := derived.WithDead(s.Dead)
	result.FirstCommit, result.LastCommit, result.Revised = s.FirstCommit, s.LastCommit, s.Revised
	if revises {
		result.Revised = d.lastCommit
	}
	d.replace(t, s, result)
	d.forwards = append(d.forwards, func() { s.ForwardTo(result, changed) })
}

// dropPartition removes a partition's rows.
func (d *draft) dropPartition(p place) {
	d.clearDoubt(p)
	segments := d.segments(p)
	if hasTail(segments) {
		put(&d.unlogged, p.table, true)
	}
	if len(segments) > 0 {
		d.changesOf(p.table).drop(segments)
		d.splice(p, 0, len(segments))
	}
}

// locate returns where rows of an older snapshot are now.
func (d *draft) locate(t *Table, r Rows) (Rows, error) {
	now := d.current(t, r.Segment)
	if now == nil {
		if moved, at, ok := partition.Locate(r.Segment, r.Rows); ok {
			now, r.Rows = d.current(t, moved), at
		}
	}
	if now == nil || slices.ContainsFunc(r.Rows, func(row uint32) bool { return now.Dead.Has(int(row)) }) {
		return r, fmt.Errorf("%w: a row of table %q has been changed or deleted since it began", ErrConflict, t.Name)
	}
	r.Segment = now
	return r, nil
}

// current returns the draft's version of a segment, or nil.
func (d *draft) current(t *Table, s *partition.Segment) *partition.Segment {
	id := s.ID
	for d.patched[id] != 0 {
		id = d.patched[id]
	}
	segments := d.segments(place{t.id, s.Partition})
	if i := position(segments, id); i >= 0 {
		return segments[i]
	}
	return nil
}

// locateAll locates rows, and groups them by the segments that hold them now.
func (d *draft) locateAll(t *Table, rows []Rows) (groups [][]Rows, err error) {
	numbers := map[uint64]int{}
	for _, r := range rows {
		if r, err = d.locate(t, r); err != nil {
			return nil, err
		}
		n, seen := numbers[r.Segment.ID]
		if !seen {
			n, numbers[r.Segment.ID], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[n] = append(groups[n], r)
	}
	return groups, nil
}
