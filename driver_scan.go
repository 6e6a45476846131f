//go:build go1.27

package tsdb

import (
	"database/sql"
	"database/sql/driver"
	"time"
)

var _ driver.RowsColumnScanner = (*sqlRows)(nil)

func (r *sqlRows) NextRow() error {
	if r.values == nil {
		r.values = make([]driver.Value, len(r.rows.cursor.Fields()))
	}
	return r.Next(r.values)
}

// ScanColumn leaves all to database/sql but a Duration, which that would fill with a
// number of any unit.
func (r *sqlRows) ScanColumn(ctx driver.ScanContext, column int, dest any) error {
	switch dest.(type) {
	case *time.Duration, **time.Duration, *sql.Null[time.Duration]:
		all := make([]any, len(r.values))
		all[column] = dest
		return r.rows.Scan(all...)
	}
	return sql.ConvertAssign(ctx, dest, r.values[column])
}
