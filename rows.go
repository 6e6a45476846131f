package tsdb

import (
	"errors"
	"runtime"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/govalue"
)

// Column describes one column of a result.
type Column struct {
	Name string
	Type string // the SQL name, such as "TIMESTAMP" or "DOUBLE"
}

// Rows is a result that is computed as it is read, by one goroutine at a time.
// Everything scanned from it is a copy, which the caller may keep.
//
// It holds a snapshot and memory until its last row is read, it is closed, its
// context ends, or the garbage collector finds it forgotten.
type Rows struct {
	cursor *engine.Cursor
	batch  *govalue.Batch
	lo, hi int // the current rows, within batch
	tx     *Tx // if any: it is not forgotten while its rows are read
	// forgotten closes the cursor if the user does not. It costs a goroutine.
	forgotten runtime.Cleanup
}

var (
	errNoCurrentRow = errors.New("no row to scan: Next or NextBatch must first return true")
	errNeverQueried = errors.New("the rows are not from a query that succeeded")
)

func newRows(cursor *engine.Cursor) *Rows {
	r := &Rows{cursor: cursor, batch: govalue.NewBatch(cursor.Fields())}
	r.batch.SetPlan(cursor.Plan())
	r.forgotten = runtime.AddCleanup(r, func(c *engine.Cursor) { go c.Close() }, cursor)
	return r
}

func (r *Rows) queried() bool { return r != nil && r.cursor != nil }

func (r *Rows) onRow() bool { return r != nil && r.lo < r.hi && !r.cursor.Ended() }

// Columns returns the names and types of the result's columns.
func (r *Rows) Columns() []Column {
	if !r.queried() {
		return nil
	}
	columns := make([]Column, len(r.cursor.Fields()))
	for i, f := range r.cursor.Fields() {
		columns[i] = Column{Name: f.Name, Type: f.Type.String()}
	}
	return columns
}

// Next moves to the next row. After it returns false, check [Rows.Err].
func (r *Rows) Next() bool {
	if !r.queried() || (r.cursor.Ended() || r.hi == r.batch.Rows) && !r.fetch() {
		return false
	}
	r.lo, r.hi = r.hi, r.hi+1
	return true
}

// NextBatch is like [Rows.Next], but moves over up to a few thousand rows at
// once, for [Rows.ScanBatch].
func (r *Rows) NextBatch() bool {
	if !r.Next() {
		return false
	}
	r.hi = r.batch.Rows
	return true
}

func (r *Rows) fetch() bool {
	r.lo, r.hi = 0, 0
	more := r.cursor.Next(r.batch.CopyFrom)
	if !more {
		r.forgotten.Stop()
	}
	runtime.KeepAlive(r)
	return more
}

// Scan copies the current row into dest, which has a pointer for each column,
// or nil to skip it. A pointer may be to a bool, a number, a string, a byte
// slice, a [time.Time], a [time.Duration], an any, an sql.Scanner, or a pointer
// to one of those, which NULL makes nil. A value that does not fit is an error.
func (r *Rows) Scan(dest ...any) error {
	if !r.onRow() {
		return errors.Join(r.Err(), errNoCurrentRow)
	}
	return r.batch.Scan(r.lo, dest)
}

// ScanBatch copies the current batch into dest, which has a pointer to a slice
// for each column, or nil to skip it. Elements may have any type that
// [Rows.Scan] takes. Each slice is resized to the batch, reusing its memory.
func (r *Rows) ScanBatch(dest ...any) error {
	if !r.onRow() {
		return errors.Join(r.Err(), errNoCurrentRow)
	}
	return r.batch.ScanSlices(r.lo, r.hi, dest)
}

// Err returns the error that ended the rows early, if any.
func (r *Rows) Err() error {
	if !r.queried() {
		return errNeverQueried
	}
	return publicError(r.cursor.Err())
}

// Close stops the query and releases what it holds. It may be called more than
// once, and from any goroutine.
func (r *Rows) Close() error {
	if r.queried() {
		r.cursor.Close()
		r.forgotten.Stop()
		runtime.KeepAlive(r)
	}
	return nil
}

// Row is the first row of a result. It holds only memory.
type Row struct {
	batch *govalue.Batch
	err   error
}

func firstRow(rows *Rows, err error) *Row {
	if err != nil {
		return &Row{err: err}
	}
	defer rows.Close()
	if rows.Next() {
		return &Row{batch: rows.batch}
	}
	if err := rows.Err(); err != nil {
		return &Row{err: err}
	}
	return &Row{err: ErrNoRows}
}

// Scan is like [Rows.Scan]. It returns the query's error if there was one, and
// [ErrNoRows] if there was no row.
func (r *Row) Scan(dest ...any) error {
	switch {
	case r == nil || r.batch == nil && r.err == nil:
		return errNeverQueried
	case r.err != nil:
		return r.err
	}
	return r.batch.Scan(0, dest)
}
