package tsdb

import (
	"context"
	"iter"

	"github.com/tsdb/tsdb/engine/govalue"
)

// Insert adds rows, which are structs or pointers to structs, to a table in one
// commit. They may be in any time order. A column with no field is written as
// NULL. A value that its column cannot hold, or a zero time as the designated
// timestamp, is an error that names the row and the field.
func Insert[T any](ctx context.Context, db *DB, table string, rows []T) error {
	if err := db.check(); err != nil {
		return err
	}
	return db.engine.Insert(ctx, table, govalue.SliceOf(rows))
}

// Select runs a query each time it is ranged over, and yields its rows. T is a
// struct, a pointer to one, or for a query of one column any type that
// [Rows.Scan] takes. Columns with no field are ignored. An error is yielded
// once, as the last element. Leaving the loop early stops the query.
func Select[T any](ctx context.Context, db *DB, query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rows, err := db.Query(ctx, query, args...)
		if err == nil {
			err = yieldRows(rows, yield)
		}
		if err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

func yieldRows[T any](rows *Rows, yield func(T, error) bool) error {
	defer rows.Close()
	reader, err := govalue.NewReader[T](rows.batch)
	if err != nil {
		return err
	}
	for rows.Next() {
		value, err := reader.Read(rows.lo)
		if err != nil {
			return err
		}
		if !yield(value, nil) {
			return nil
		}
	}
	return rows.Err()
}
