package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
)

// CreateRollup adds a materialized view that has stored nothing yet. Source is a
// table, or the store of a view, and stored describes the new view's own store.
func (s *Store) CreateRollup(ctx context.Context, def *RollupDefinition, refresh Refresh, source *Table, stored Schema) error {
	store, err := newTable(stored)
	if err != nil {
		return err
	}
	store.id, store.hidden = s.lastTable.Add(1), true
	def.store, def.source, def.root = store.id, source.id, source.id
	return s.commit(ctx, func(d *draft) error {
		if old, taken := d.views[fold(def.Name())]; taken {
			return viewError(old.Name, ErrExists)
		}
		if parent := d.rollup(source.id); parent != nil {
			def.root, def.Reads = parent.root, parent.Reads
		} else if _, err := d.latest(source, def.columnsRead(source)); err != nil {
			return err
		}
		d.addRollup(&Rollup{RollupDefinition: def, Refresh: refresh, Stale: calendar.Always(), Floor: never, KeptBefore: never})
		if err := d.putTable(*store); err != nil {
			return err
		}
		return d.putView(&View{Name: def.Name(), Query: def.Query, store: store.id})
	})
}

func (r *RollupDefinition) columnsRead(root *Table) []Column {
	return slices.DeleteFunc(slices.Clone(root.Columns), func(c Column) bool { return !r.reads(c) })
}

func (r *RollupDefinition) reads(c Column) bool { return slices.Contains(r.Reads, c.ID) }

func (d *draft) addRollup(r *Rollup) {
	i, _ := d.rollupIndex(r.store)
	d.rollups = slices.Insert(slices.Clone(d.rollups), i, r)
}

// forgetRollup goes with the dropping of a store.
func (d *draft) forgetRollup(id uint64) {
	if i, ok := d.rollupIndex(id); ok {
		d.rollups = slices.Delete(slices.Clone(d.rollups), i, i+1)
	}
}

// DropRollup removes a materialized view and, with cascade, those that read it.
func (s *Store) DropRollup(ctx context.Context, r *Rollup, cascade bool) error {
	return s.alterRollup(ctx, r, func(d *draft, store *Table) error { return d.dropSource(store, cascade) })
}

// DropWithRollups removes a table and the materialized views that depend on it.
func (s *Store) DropWithRollups(ctx context.Context, name string) error {
	return s.alter(ctx, name, func(d *draft, t *Table) error { return d.dropSource(t, true) })
}

// dropSource drops a table, or a store and its view.
func (d *draft) dropSource(t *Table, cascade bool) error {
	for _, r := range d.rollupsOn(t.id) {
		if !cascade {
			return fmt.Errorf("materialized view %q reads %q: drop the view first, or add CASCADE", r.Name(), t.Name)
		}
		if err := d.dropSource(d.byID(r.store), true); err != nil {
			return err
		}
	}
	if d.dropTable(t); t.hidden {
		return d.dropView(t.Name)
	}
	return nil
}

// SetRollupTTL sets how long a view keeps buckets. The next [Upkeep] drops the older.
func (s *Store) SetRollupTTL(ctx context.Context, r *Rollup, ttl calendar.Stride) error {
	return s.alterRollup(ctx, r, func(_ *draft, store *Table) error {
		store.TTL = ttl
		return nil
	})
}

// SetRefresh sets when a view's buckets are stored.
func (s *Store) SetRefresh(ctx context.Context, r *Rollup, refresh Refresh) error {
	return s.alterRollup(ctx, r, func(d *draft, _ *Table) error {
		d.reviseRollup(r.store, func(r *Rollup) { r.Refresh = refresh })
		return nil
	})
}

func (s *Store) alterRollup(ctx context.Context, r *Rollup, a alteration) error {
	return s.commit(ctx, a.to(&Table{id: r.store, Schema: Schema{Name: r.Name()}}))
}

// refuseRead returns an error if a view depends on a column, which therefore
// cannot be dropped or given another type.
func (c *catalog) refuseRead(t *Table, column, change string) error {
	i, err := t.find(column)
	if err != nil {
		return err
	}
	for _, r := range c.rollupsOn(t.id) {
		if r.reads(t.Columns[i]) {
			return fmt.Errorf("column %q of table %q cannot be %s, since materialized view %q reads it: drop the view first",
				t.Columns[i].Name, t.Name, change, r.Name())
		}
	}
	return nil
}

// resetRollups empties the views of a table that is being truncated, of what
// they have kept of its expired rows too.
func (d *draft) resetRollups(root *Table) {
	d.reviseRollups(func(r *Rollup) bool { return r.root == root.id }, func(r *Rollup) {
		for _, p := range placesOf(d.byID(r.store)) {
			d.dropPartition(p)
		}
		r.Stale, r.Floor, r.KeptBefore = nil, never, never
		r.resets++
	})
}

// withStores returns a table's id, and those of the stores of its views.
func (s *Store) withStores(t *Table) []uint64 {
	ids := []uint64{t.id}
	for _, r := range s.published().rollups {
		if r.root == t.id {
			ids = append(ids, r.store)
		}
	}
	return ids
}
