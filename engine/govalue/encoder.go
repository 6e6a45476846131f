package govalue

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// Encoder appends Go values to batches of a table's columns. A call that fails
// leaves the batch and the tally as they were.
type Encoder struct {
	Tally
	schema *table.Schema

	casts        map[*fn.Scalar]fn.Body
	uncast, cast vec.Vector
	arguments    []*vec.Vector // of a cast: uncast
	records      []unsafe.Pointer

	// What has been worked out for the types that were met in interfaces.
	structs []*structType
	values  [][]*source // by column
	recent  []source    // by column: the last of them that was used
}

// NewEncoder returns an encoder for one goroutine to use.
func NewEncoder(schema *table.Schema) *Encoder { return &Encoder{schema: schema} }

// NewBatch returns an empty batch of the table's columns.
func (e *Encoder) NewBatch() *vec.Batch {
	types := make([]vec.Type, 0, 16)
	for _, c := range e.schema.Columns {
		types = append(types, c.Type)
	}
	return vec.NewBatch(types...)
}

// Structs appends one of the batches of the slice that m was made for.
func (e *Encoder) Structs(dst *vec.Batch, m *Mapping, rows Slice, batch int) error {
	lo := batch * vec.BatchRows
	hi := min(lo+vec.BatchRows, rows.len)
	records, err := e.addresses(rows, lo, hi)
	if err != nil {
		return err
	}
	before := e.Tally
	for i, v := range dst.Cols {
		v.Grow(hi - lo)
		if err := e.appendColumn(v, &m.sources[i], records); err != nil {
			e.undo(dst, before)
			return placeInRows(err, lo, m.sources[i].name, e.schema.Columns[i].Name)
		}
	}
	dst.Rows += hi - lo
	return nil
}

// addresses returns those of the variables that rows lo to hi-1 stand for.
func (e *Encoder) addresses(rows Slice, lo, hi int) (_ []unsafe.Pointer, err error) {
	e.records, err = rows.appendRecords(vec.Sized(e.records, hi-lo)[:0], lo, hi)
	return e.records, err
}

// appendColumn appends s's value from each record. An error that concerns one
// of them is an [fn.RowError].
func (e *Encoder) appendColumn(dst *vec.Vector, s *source, records []unsafe.Pointer) error {
	if s.cast == nil {
		return e.loadAll(dst, s, records)
	}
	e.uncast.Reset(s.as)
	if err := e.loadAll(&e.uncast, s, records); err != nil {
		return err
	}
	return e.appendCast(dst, s.cast)
}

func (e *Encoder) loadAll(dst *vec.Vector, s *source, records []unsafe.Pointer) error {
	for row, record := range records {
		if err := e.load(dst, s, record); err != nil {
			return &fn.RowError{Row: row, Err: err}
		}
	}
	return nil
}

func (e *Encoder) load(dst *vec.Vector, s *source, record unsafe.Pointer) (err error) {
	if s.load == nil {
		dst.AppendNull()
	} else {
		err = s.load(dst, unsafe.Add(record, s.offset), &e.Tally)
	}
	if err == nil && s.required && dst.MayHaveNulls() && dst.IsNull(dst.Len()-1) {
		return errNull
	}
	return err
}

// appendCast appends the cast of the values in e.uncast.
func (e *Encoder) appendCast(dst *vec.Vector, cast *fn.Scalar) error {
	body := e.casts[cast]
	if body == nil {
		if e.casts == nil {
			e.casts, e.arguments = map[*fn.Scalar]fn.Body{}, []*vec.Vector{&e.uncast}
		}
		body = cast.New()
		e.casts[cast] = body
	}
	n := e.uncast.Len()
	if err := body(&e.cast, e.arguments, n); err != nil {
		return err
	}
	dst.Append(&e.cast, 0, n)
	return nil
}

// undo removes what a failed call has appended.
func (e *Encoder) undo(dst *vec.Batch, before Tally) {
	e.Tally = before
	for _, v := range dst.Cols {
		v.Truncate(dst.Rows)
	}
}

// placeInRows says where in a slice, from its element first on, err arose.
func placeInRows(err error, first int, field, column string) error {
	if failed, ok := errors.AsType[*fn.RowError](err); ok {
		return fmt.Errorf("rows[%d], %w", first+failed.Row, placeError(failed.Err, field, column))
	}
	return placeError(err, field, column)
}
