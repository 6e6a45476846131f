package tsdb

import (
	"cmp"
	"database/sql/driver"
	"io"
	"math"
	"reflect"

	"github.com/tsdb/tsdb/engine/govalue"
	"github.com/tsdb/tsdb/vec"
)

// sqlRows is a result for database/sql. Its values are those that a Scanner gets.
type sqlRows struct {
	rows   *Rows
	values []driver.Value //nolint:unused // the present row's, from Go 1.27 on
}

func (r *sqlRows) Columns() []string {
	names := make([]string, len(r.rows.cursor.Fields()))
	for i, f := range r.rows.cursor.Fields() {
		names[i] = f.Name
	}
	return names
}

func (r *sqlRows) Next(dest []driver.Value) error {
	if !r.rows.Next() {
		return cmp.Or(r.rows.Err(), io.EOF)
	}
	r.rows.batch.Values(r.rows.lo, dest)
	return nil
}

func (r *sqlRows) Close() error { return r.rows.Close() }

func (r *sqlRows) typeOf(column int) vec.Type { return r.rows.cursor.Fields()[column].Type }

func (r *sqlRows) ColumnTypeDatabaseTypeName(column int) string {
	if r.typeOf(column).IsDecimal() {
		return "DECIMAL" // database/sql asks for its size apart
	}
	return r.typeOf(column).String()
}

func (r *sqlRows) ColumnTypePrecisionScale(column int) (precision, scale int64, ok bool) {
	if t := r.typeOf(column); t.IsDecimal() {
		return int64(t.Precision()), int64(t.Scale()), true
	}
	return 0, 0, false
}

func (r *sqlRows) ColumnTypeLength(column int) (length int64, ok bool) {
	if t := r.typeOf(column); t.IsText() || t == vec.Binary {
		return math.MaxInt64, true
	}
	return 0, false
}

func (r *sqlRows) ColumnTypeScanType(column int) reflect.Type {
	return govalue.ValueType(r.typeOf(column))
}
