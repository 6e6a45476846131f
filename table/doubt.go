package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// doubt is a partition whose upserts could not be resolved when the log was
// replayed, because a file that they may replace rows in is damaged or out of reach.
// It may hold both versions of a row, so it is neither read nor compacted. Each Open
// tries again, in case the file is back, and so does each round of cold storage.
type doubt struct {
	start int64
	since uint64 // the first commit that is not resolved
	cause string
}

func (t *Table) doubtOf(start int64) int {
	return slices.IndexFunc(t.doubts, func(d doubt) bool { return d.start == start })
}

// Readable returns an [ErrCorrupt] or [ErrUnavailable] if a partition must not be read.
func (t *Table) Readable(start int64) error {
	i := t.doubtOf(start)
	if i < 0 {
		return nil
	}
	cause := t.doubts[i].cause
	if strings.HasPrefix(cause, ErrUnavailable.Error()) {
		return fmt.Errorf("%w: a partition of table %q has upserts that wait for it (%s)", ErrUnavailable, t.Name, cause)
	}
	return fmt.Errorf("%w: a partition of table %q has upserts that could not be applied; "+
		"restore the file and reopen the database, or drop the partition (%s)", ErrCorrupt, t.Name, cause)
}

// tolerate turns damage that replay meets into a doubt, so that the rest of the
// database opens.
func (d *draft) tolerate(err error, p place, commit uint64) error {
	if !d.replaying || !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrUnavailable) {
		return err
	}
	if t := d.revise(p.table); t.doubtOf(p.start) < 0 {
		t.doubts = append(slices.Clip(t.doubts), doubt{p.start, commit, err.Error()})
	}
	return nil
}

func (d *draft) clearDoubt(p place) {
	if i := d.byID(p.table).doubtOf(p.start); i >= 0 {
		t := d.revise(p.table)
		t.doubts = slices.Delete(slices.Clone(t.doubts), i, i+1)
	}
}

// settleDoubts resolves the upserts of chosen tables' partitions that can now be read.
func (s *Store) settleDoubts(ctx context.Context, chosen func(*Table) bool) {
	for _, t := range s.published().tables {
		if len(t.doubts) == 0 || !chosen(t) {
			continue
		}
		for _, doubted := range t.doubts {
			settle := func(d *draft) error { return d.settle(t, doubted) }
			err := s.fetching(ctx, settle, func() error {
				s.flushing.Lock()
				defer s.flushing.Unlock()
				return s.edit(ctx, settle)
			})
			if err != nil {
				s.noteFailure(fmt.Errorf("a partition of table %q stays unreadable: %w", t.Name, err))
			}
		}
	}
}

func (d *draft) settle(t *Table, doubted doubt) error {
	if t = d.byID(t.id); t == nil || t.doubtOf(doubted.start) < 0 {
		return nil
	}
	p := place{t.id, doubted.start}
	for i := range d.segments(p) {
		s := d.segments(p)[i]
		if s.LastCommit < doubted.since {
			continue
		}
		own, err := d.supersede(t, p, i, s)
		if err != nil {
			return err
		}
		d.splice(p, i, 1, s.WithDead(s.Dead.With(own)))
	}
	d.clearDoubt(p)
	put(&d.unlogged, t.id, true)
	return nil
}
