package tsdb

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/extension"
	"github.com/tsdb/tsdb/engine/govalue"
)

// Table is rows that a program supplies to SQL. [TableOf] makes one of structs,
// and package connect/sqltable of a table in another database.
type Table interface {
	// Columns is called once, by [DB.RegisterTable].
	Columns(ctx context.Context) ([]TableColumn, error)
	// Rows yields a value, or a pointer to one, for each of the scan's columns.
	// They convert as in [Appender.Append], and are copied at once. Scans may run
	// at the same time, and each must stop when its context ends.
	Rows(ctx context.Context, scan TableScan) iter.Seq2[[]any, error]
}

// TableColumn is a column of a [Table]. The first timestamp that is NotNull
// is the designated one, though the rows may come in any order.
type TableColumn struct {
	Name    string
	Type    string // as in CREATE TABLE
	NotNull bool
}

// TableScan is what a statement wants of a [Table].
type TableScan struct {
	// Columns names those that it reads, of which a count may need none.
	Columns []string
	// Filters are hints, which the statement applies again. A table may ignore any
	// of them, but must yield every row that passes them all.
	Filters []TableFilter
}

// TableFilter is a condition on a column, with the meaning that it has in tsdb: text
// is ordered by its bytes, and NaN is above every number. One on a TIMESTAMP
// allows for the rounding of finer times, so it is never =, <= or IN.
type TableFilter struct {
	Column string
	// Op is =, <>, <, <=, > or >= with one value, IN with one or more, or IS NULL
	// or IS NOT NULL with none.
	Op string
	// Values are int64, float64, bool, string, []byte or time.Time, as the column's
	// would be if scanned into an any. None is nil.
	Values []any
}

// RegisterTable lets this DB's later statements read a table. It replaces any
// that was registered under that name, and returns [ErrExists] for that of a
// stored table or view. The table's error, panic or [runtime.Goexit] fails the
// statement alone.
func (db *DB) RegisterTable(ctx context.Context, name string, t Table) error {
	if err := errors.Join(db.check(), engine.CheckContext(ctx)); err != nil {
		return err
	}
	if t == nil {
		return errors.New("the table is nil")
	}
	var columns []extension.Column
	err := extension.Isolate("table", name, func() error {
		described, err := t.Columns(ctx)
		for _, c := range described {
			columns = append(columns, extension.Column(c))
		}
		return err
	})
	if err != nil {
		return err
	}
	external, err := extension.NewTable(name, columns, func(ctx context.Context, columns []string, filters []extension.Filter) iter.Seq2[[]any, error] {
		scan := TableScan{Columns: columns}
		for _, f := range filters {
			scan.Filters = append(scan.Filters, TableFilter(f))
		}
		return t.Rows(ctx, scan)
	})
	if err != nil {
		return fmt.Errorf("table %s: %w", name, err)
	}
	return db.engine.RegisterTable(ctx, external)
}

// TableOf returns a table of structs, with the columns that [CreateTable] would
// give them. Only the fields of a scan's columns need be filled.
func TableOf[T any](rows func(ctx context.Context, scan TableScan) iter.Seq2[T, error]) Table {
	return structTable[T](rows)
}

type structTable[T any] func(context.Context, TableScan) iter.Seq2[T, error]

func (t structTable[T]) Columns(context.Context) (columns []TableColumn, _ error) {
	if t == nil {
		return nil, errors.New("its function is nil")
	}
	if _, err := govalue.Addresses(new(T)); err != nil {
		return nil, err
	}
	fields, err := govalue.Define[T]()
	for _, f := range fields {
		columns = append(columns, TableColumn{f.Name, f.Type, f.NotNull})
	}
	return columns, err
}

func (t structTable[T]) Rows(ctx context.Context, scan TableScan) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		var record T
		wanted, err := t.fields(ctx, &record, scan.Columns)
		if err != nil {
			yield(nil, err)
			return
		}
		for record, err = range t(ctx, scan) {
			if !yield(wanted, err) {
				return
			}
		}
	}
}

// fields returns pointers to those of a record's fields that have these names.
func (t structTable[T]) fields(ctx context.Context, record *T, names []string) (wanted []any, _ error) {
	columns, err := t.Columns(ctx)
	if err != nil {
		return nil, err
	}
	all, err := govalue.Addresses(record)
	for _, name := range names {
		i := slices.IndexFunc(columns, func(c TableColumn) bool { return c.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no column %q", name)
		}
		wanted = append(wanted, all[i])
	}
	return wanted, err
}
