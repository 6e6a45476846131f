package table

import (
	"context"
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
)

// target admits a change to a table, and returns its latest version.
func (s *Store) target(ctx context.Context, name string) (*Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	c, err := s.catalog, s.writable()
	s.mu.Unlock()
	if err == nil {
		err = s.admit(ctx, false)
	}
	if err != nil {
		return nil, err
	}
	return c.named(name)
}

// alteration changes a copy of a table's latest version.
type alteration func(d *draft, t *Table) error

// to returns the change that applies a to a table and checks the result.
func (a alteration) to(old *Table) func(*draft) error {
	return func(d *draft) error {
		latest, err := d.latest(old, nil)
		if err != nil {
			return err
		}
		t := *latest
		t.Columns, t.DedupKeys = slices.Clone(t.Columns), slices.Clone(t.DedupKeys)
		if err := a(d, &t); err != nil || d.byID(t.id) == nil {
			return err
		}
		if err := t.validate(); err != nil {
			return err
		}
		return d.putTable(t)
	}
}

// alter commits a change that leaves a table's rows as they are.
func (s *Store) alter(ctx context.Context, name string, a alteration) error {
	t, err := s.target(ctx, name)
	if err != nil {
		return err
	}
	return s.commit(ctx, a.to(t))
}

// Create adds an empty table, in a transaction of its own.
func (s *Store) Create(schema Schema) error {
	tx, err := s.Begin(s.memory)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := tx.Create(schema); err != nil {
		return err
	}
	return tx.Commit(context.Background())
}

// Drop removes a table that no materialized view reads. Its files go when no
// snapshot can read them.
func (s *Store) Drop(name string) error {
	return s.alter(context.Background(), name, func(d *draft, t *Table) error { return d.dropSource(t, false) })
}

// Rename gives a table another name.
func (s *Store) Rename(from, to string) error {
	return s.alter(context.Background(), from, func(_ *draft, t *Table) error {
		t.Name = to
		return nil
	})
}

// RenameColumn gives a column another name.
func (s *Store) RenameColumn(table, from, to string) error {
	return s.alter(context.Background(), table, func(_ *draft, t *Table) error {
		i, err := t.find(from)
		if err != nil {
			return err
		}
		if other, err := t.find(to); err == nil && other != i {
			return columnError(t.Name, to, ErrExists)
		}
		t.Columns[i].Name = to
		return nil
	})
}

// DropColumn removes columns. Their values stay on the disk until compaction or
// [Store.Vacuum] rewrites their segments.
func (s *Store) DropColumn(table string, columns ...string) error {
	return s.alter(context.Background(), table, func(d *draft, t *Table) error {
		for _, column := range columns {
			if err := d.refuseRead(t, column, "dropped"); err != nil {
				return err
			}
			if err := t.dropColumn(column); err != nil {
				return err
			}
		}
		s.chores.noteTables(t)
		return nil
	})
}

func (t *Table) dropColumn(name string) error {
	i, err := t.find(name)
	if err == nil {
		err = t.refuseKey(i, "dropped")
	}
	if err != nil {
		return err
	}
	t.Columns = slices.Delete(t.Columns, i, i+1)
	if t.Time > i {
		t.Time--
	}
	for k, key := range t.DedupKeys {
		if key > i {
			t.DedupKeys[k]--
		}
	}
	return nil
}

// SetTTL sets how long a table keeps partitions, and drops those that are older.
// A stride of zero keeps them for ever.
func (s *Store) SetTTL(ctx context.Context, table string, ttl calendar.Stride) error {
	t, err := s.target(ctx, table)
	if err != nil {
		return err
	}
	set := alteration(func(_ *draft, t *Table) error {
		t.TTL = ttl
		return nil
	})
	return s.commitRows(ctx, nil, func(d *draft) error {
		if err := set.to(t)(d); err != nil {
			return err
		}
		return d.dropExpired(t.id)
	})
}

// SetDedup names the columns by which later rows replace those of a table, or
// with none turns that off. Rows that already repeat stay.
func (s *Store) SetDedup(ctx context.Context, table string, keys []string) error {
	t, err := s.target(ctx, table)
	if err != nil {
		return err
	}
	return s.commitRows(ctx, []uint64{t.id}, alteration(func(d *draft, t *Table) error {
		if len(t.doubts) > 0 { // which must be settled by the present keys
			return t.Readable(t.doubts[0].start)
		}
		put(&d.unlogged, t.id, true) // replay would go by the new keys
		t.DedupKeys = nil
		for _, key := range keys {
			i, err := t.find(key)
			if err != nil {
				return err
			}
			t.DedupKeys = append(t.DedupKeys, i)
		}
		return nil
	}).to(t))
}

// Truncate removes all rows of a table, and of its materialized views.
func (s *Store) Truncate(ctx context.Context, name string) error {
	return s.dropPartitions(ctx, name, func(d *draft, t *Table) []place {
		d.resetRollups(t)
		return placesOf(t)
	})
}

// DropPartitions removes those partitions of a table that have the given starts.
func (s *Store) DropPartitions(ctx context.Context, table string, starts []int64) error {
	return s.dropPartitions(ctx, table, func(d *draft, t *Table) (places []place) {
		for _, start := range starts {
			d.noteDropped(place{t.id, start})
			places = append(places, place{t.id, start})
		}
		return places
	})
}

func (s *Store) dropPartitions(ctx context.Context, name string, choose func(*draft, *Table) []place) error {
	t, err := s.target(ctx, name)
	if err != nil {
		return err
	}
	return s.commitRows(ctx, nil, func(d *draft) error {
		latest, err := d.latest(t, nil)
		if err != nil {
			return err
		}
		for _, p := range choose(d, latest) {
			d.dropPartition(p)
		}
		return nil
	})
}
