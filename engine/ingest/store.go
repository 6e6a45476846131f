package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/govalue"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// wholeCells bounds the rows of a table, times its columns, that are inserted as
// one batch. More are loaded in parts, since most of those cells may be NULLs
// that take no memory yet.
const wholeCells = 1 << 20

// AddTo adds the rows to a transaction, with the tables and columns that they
// need. After a [LineError] the transaction is as it was, and after any other
// error it must be rolled back. The rows may be added to another.
func (r *Rows) AddTo(ctx context.Context, tx *engine.Tx) error {
	fittings, err := r.fitTo(ctx, tx)
	if err != nil {
		return err
	}
	return store(ctx, tx, fittings)
}

// lostRace reports whether a commit failed because another changed one of its
// tables first. The rows should then be added to a new transaction.
func lostRace(err error) bool {
	return errors.Is(err, table.ErrConflict) || errors.Is(err, table.ErrExists) || errors.Is(err, table.ErrNotFound)
}

func (r *Rows) fitTo(ctx context.Context, x *engine.Tx) (fittings []*fitting, err error) {
	err = x.Do(ctx, func(tx *table.Tx) (err error) {
		fittings, err = r.fit(tx)
		return err
	})
	return fittings, err
}

func store(ctx context.Context, x *engine.Tx, fittings []*fitting) error {
	var large []*fitting
	err := x.Do(ctx, func(tx *table.Tx) error {
		for _, f := range fittings { // first, since each would apply the inserts before it
			if err := f.alter(tx); err != nil {
				return err
			}
		}
		for _, f := range fittings {
			if len(f.lines)*len(f.sources) > wholeCells {
				large = append(large, f)
			} else if err := f.insert(tx); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; i < len(large) && err == nil; i++ {
		_, err = x.Load(ctx, large[i].schema.Name, &feed{fitting: large[i]})
	}
	return err
}

func (f *fitting) alter(tx *table.Tx) error {
	if f.existing == 0 {
		return tx.Create(f.schema)
	}
	for _, c := range f.schema.Columns[f.existing:] {
		if err := tx.AddColumn(f.schema.Name, c); err != nil {
			return err
		}
	}
	return nil
}

func (f *fitting) insert(tx *table.Tx) error {
	b := &vec.Batch{Rows: len(f.lines), Cols: make([]*vec.Vector, len(f.sources))}
	for i := range b.Cols {
		if b.Cols[i] = f.whole(i); b.Cols[i] == nil {
			b.Cols[i] = new(vec.Vector)
			f.spread(b.Cols[i], i, 0, b.Rows)
		}
	}
	t, _ := tx.Table(f.schema.Name)
	return tx.Insert(t, b)
}

// whole returns a column's values if one source has them all, and otherwise nil.
func (f *fitting) whole(column int) *vec.Vector {
	if sources := f.sources[column]; len(sources) == 1 && sources[0].values.Len() == len(f.lines) {
		return sources[0].values
	}
	return nil
}

// spread makes dst rows lo to hi-1 of a column.
func (f *fitting) spread(dst *vec.Vector, column, lo, hi int) {
	dst.Fill(vec.Value{Type: f.schema.Columns[column].Type}, hi-lo)
	for _, from := range f.sources[column] {
		for i, end := from.search(lo), from.search(hi); i < end; i++ {
			if !from.values.IsNull(i) {
				set(dst, from.rowOf(i)-lo, from.values, i)
			}
		}
	}
}

// search returns the number of values that come before a row.
func (f *field) search(row int) int {
	if f.rows == nil {
		return min(row, f.values.Len())
	}
	n, _ := slices.BinarySearch(f.rows, uint32(row))
	return n
}

func set(dst *vec.Vector, row int, from *vec.Vector, i int) {
	switch {
	case len(dst.Ints) > 0:
		dst.Ints[row] = from.Ints[i]
	case len(dst.Floats) > 0:
		dst.Floats[row] = from.Floats[i]
	default:
		dst.SetText(row, from.Bytes(i))
	}
	if dst.MayHaveNulls() {
		dst.Valid.Set(row)
	}
}

// feed is a fitting's rows as one round of an [engine.Feed].
type feed struct {
	*fitting
	given bool
}

func (*feed) Start(*table.Schema) error { return nil }

func (f *feed) Next() (batches int, err error) {
	if !f.given {
		batches, f.given = vec.BatchCount(len(f.lines)), true
	}
	return batches, nil
}

func (f *feed) Encode(_ *govalue.Encoder, dst *vec.Batch, batch int) error {
	lo := batch * vec.BatchRows
	hi := min(lo+vec.BatchRows, len(f.lines))
	for i, v := range dst.Cols {
		if whole := f.whole(i); whole != nil {
			v.Append(whole, lo, hi)
		} else {
			f.spread(v, i, lo, hi)
		}
	}
	dst.Rows = hi - lo
	return nil
}
