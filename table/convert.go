package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// Retype gives a column another type, to which cast converts its values. If any
// of them fails, nothing changes. Calls of cast may be concurrent.
func (s *Store) Retype(ctx context.Context, table, column string, to vec.Type, cast func(out, in *vec.Vector) error, mem *memory.Account) error {
	return s.convert(ctx, table, column, cast, mem, func(c *Column) { c.Type, c.TextIndex = to, c.TextIndex && to.IsText() })
}

// SetTextIndex writes a column again, with an index of its words or without.
func (s *Store) SetTextIndex(ctx context.Context, table, column string, indexed bool, mem *memory.Account) error {
	unchanged := func(out, in *vec.Vector) error {
		out.Append(in, 0, in.Len())
		return nil
	}
	return s.convert(ctx, table, column, unchanged, mem, func(c *Column) { c.TextIndex = indexed })
}

// convert writes a column again, as redefine leaves it.
func (s *Store) convert(ctx context.Context, table, column string, cast func(out, in *vec.Vector) error, mem *memory.Account, redefine func(*Column)) error {
	t, err := s.target(ctx, table)
	if err != nil {
		return err
	}
	i, err := t.find(column)
	if err != nil {
		return err
	}
	s.compacting.Lock() // which would write the column in its old type
	defer s.compacting.Unlock()
	c := &conversion{table: t, column: t.Columns[i], redefine: redefine, cast: cast, results: map[uint64]*partition.Segment{}}
	staged := fileSizes{}
	defer func() {
		s.discard(staged)
		s.collect()
	}()
	change := func(d *draft) error {
		d.mem, d.staged = mem, staged
		return c.apply(ctx, d)
	}
	if err := s.rehearse(ctx, []uint64{t.id}, change); err != nil {
		return err
	}
	return s.fetching(ctx, change, func() error { return s.commitRows(ctx, []uint64{t.id}, change) })
}

// conversion gives a column another type or index.
type conversion struct {
	table    *Table
	column   Column
	redefine func(*Column)
	cast     func(out, in *vec.Vector) error
	// results holds what has been made of each segment, by its ID.
	results map[uint64]*partition.Segment
}

func (c *conversion) apply(ctx context.Context, d *draft) error {
	t, err := d.latest(c.table, []Column{c.column})
	if err != nil {
		return err
	}
	i, _ := t.index(c.column.ID)
	next := t.Columns[i]
	c.redefine(&next)
	const change = "given another type"
	if err := cmp.Or(t.refuseKey(i, change), d.refuseRead(t, t.Columns[i].Name, change)); err != nil && next.Type != c.column.Type {
		return err
	}
	t = d.revise(t.id)
	t.Columns = slices.Clone(t.Columns)
	t.Columns[i] = next
	if err := t.validate(); err != nil {
		return err
	}
	put(&d.unlogged, t.id, true)
	segments, field := slices.Collect(t.partitions.Segments()), t.shape().Fields[i]
	err = d.derive(ctx, c.results, segments, 1, func(i int, to *partition.Rewrite) (*partition.Segment, error) {
		return to.Convert(ctx, segments[i], c.column.field(), field, c.cast)
	})
	if err != nil {
		return err
	}
	for _, s := range segments {
		d.succeed(t, s, c.results[s.ID], nil, next.Type != c.column.Type)
	}
	return nil
}
