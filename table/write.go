package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// write is one step of a transaction. It is applied to the transaction's own
// view, and again to the latest catalog when it commits.
type write interface {
	apply(context.Context, *draft) error
}

// creation adds a table.
type creation struct{ table *Table }

func (w creation) apply(_ context.Context, d *draft) error { return d.putTable(*w.table) }

// dropping drops a table.
type dropping struct {
	table   *Table
	cascade bool
}

func (w dropping) apply(_ context.Context, d *draft) error {
	t, err := d.latest(w.table, nil)
	if err != nil {
		return err
	}
	delete(d.arrivals, t.id)
	return d.dropSource(t, w.cascade)
}

// addition adds a column, which has the ID that follows the table's others.
type addition struct {
	table  *Table
	column Column
}

func (w addition) apply(_ context.Context, d *draft) error {
	t, err := d.latest(w.table, nil)
	if err != nil {
		return err
	}
	if _, err := t.find(w.column.Name); err == nil {
		return columnError(t.Name, w.column.Name, ErrExists)
	}
	if t.lastColumnID >= w.column.ID {
		return fmt.Errorf("%w: another column has been added to table %q", ErrConflict, t.Name)
	}
	t = d.revise(t.id)
	t.Columns, t.lastColumnID = append(slices.Clip(t.Columns), w.column), w.column.ID
	return t.validate()
}

// insertion adds rows that have the columns of some version of a table.
type insertion struct {
	table *Table
	// batch is nil if the rows have been staged in files. Otherwise segments are
	// made from it when they are first needed.
	batch    *vec.Batch
	segments []*partition.Segment
}

func (w *insertion) build(s *Store) (err error) {
	if w.segments == nil {
		w.segments, err = s.inMemory(w.table, w.batch)
	}
	return err
}

func (w *insertion) apply(_ context.Context, d *draft) error {
	t, err := d.latest(w.table, w.table.Columns)
	if err != nil {
		return err
	}
	if err := w.build(d.store); err != nil {
		return err
	}
	put(&d.unlogged, t.id, true)
	return d.add(t, w.segments, d.lastCommit, d.lastCommit)
}

// deletion kills rows.
type deletion struct {
	table *Table
	rows  []Rows
}

func (w deletion) apply(_ context.Context, d *draft) error {
	t, err := d.latest(w.table, nil)
	if err != nil {
		return err
	}
	groups, err := d.locateAll(t, w.rows)
	for _, group := range groups {
		d.noteChanged(t, nil, group)
		s := group[0].Segment
		dead := s.Dead
		for _, r := range group {
			dead = dead.With(r.Rows)
			d.changesOf(t.id).remove(s, r.Rows)
		}
		d.replace(t, s, s.WithDead(dead))
	}
	return err
}

// update gives rows new values in some columns.
type update struct {
	table   *Table
	columns []Column
	rows    []Rows
	// results holds what has been made of each segment, by its ID, so that the
	// commit rewrites only those that have been replaced meanwhile.
	results map[uint64]*partition.Segment
}

func (w *update) apply(ctx context.Context, d *draft) error {
	t, err := d.latest(w.table, w.columns)
	if err != nil {
		return err
	}
	var fields []partition.Field
	shape := t.shape()
	for _, c := range w.columns {
		i, _ := t.index(c.ID)
		if err := t.refuseKey(i, "updated"); err != nil {
			return err
		}
		fields = append(fields, shape.Fields[i])
	}
	groups, err := d.locateAll(t, w.rows)
	if err != nil {
		return err
	}
	changes, segments := make([]Rows, len(groups)), make([]*partition.Segment, len(groups))
	for i, group := range groups {
		changes[i], segments[i] = join(group), group[0].Segment
	}
	err = d.derive(ctx, w.results, segments, len(fields), func(i int, to *partition.Rewrite) (*partition.Segment, error) {
		return to.Update(ctx, segments[i], changes[i].Rows, fields, changes[i].Values)
	})
	if err != nil {
		return err
	}
	d.noteChanged(t, w.columns, changes)
	for i, s := range segments {
		result := w.results[s.ID]
		d.changesOf(t.id).update(s, result, changes[i].Rows)
		d.succeed(t, s, result, changes[i].Rows, true)
		put(&d.patched, s.ID, result.ID)
		put(&d.origins, result.ID, cmp.Or(d.origins[s.ID], s))
	}
	return nil
}

// join makes one update of several to the same segment.
func join(group []Rows) Rows {
	if len(group) == 1 {
		return group[0]
	}
	rows, values := vec.New(vec.Long), group[0].Values.Like()
	for _, r := range group {
		for _, row := range r.Rows {
			rows.AppendInt(int64(row))
		}
		values.Append(r.Values, 0, r.Values.Rows)
	}
	sorted := vec.Sequence(nil, 0, values.Rows)
	order.Sort(sorted, order.Key{Vector: rows})
	joined := Rows{Segment: group[0].Segment, Rows: sorted, Values: values.Like()}
	joined.Values.AppendRows(values, sorted)
	for i, from := range sorted {
		joined.Rows[i] = uint32(rows.Ints[from])
	}
	return joined
}
