package govalue

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// structType is a type that an encoder has been given as a whole row. Its
// mapping is nil if it is a single value after all.
type structType struct {
	boxedType
	mapping *Mapping
}

// Row appends one row: a struct, a pointer to one, or the values of the leading
// columns, at least the given number. It keeps no reference to the values, so
// the caller need not allocate to box them.
func (e *Encoder) Row(dst *vec.Batch, row []any, least int) error {
	done := 0
	if len(row) == len(e.recent) {
		if done = appendShort(dst.Cols, e.recent, 0, row, nil); done == len(dst.Cols) {
			dst.Rows++
			return nil
		}
	}
	before := e.Tally
	if err := e.appendRow(dst, row, least, done); err != nil {
		e.undo(dst, before)
		return err
	}
	dst.Rows++
	return nil
}

// appendRow goes on from the given column.
func (e *Encoder) appendRow(dst *vec.Batch, row []any, least, column int) error {
	if len(row) == 1 && row[0] != nil {
		switch t, err := e.structTypeOf(row[0]); {
		case err != nil:
			return err
		case t.mapping != nil:
			return e.appendStruct(dst, t.mapping, borrow(row[0]))
		}
	}
	if err := e.checkWidth(len(row), least); err != nil {
		return err
	}
	for column < len(dst.Cols) {
		var x any
		if column < len(row) {
			x = row[column]
		}
		if err := e.appendValue(dst.Cols[column], column, x); err != nil {
			return placeError(err, "", e.schema.Columns[column].Name)
		}
		column = appendShort(dst.Cols, e.recent[:min(len(row), len(e.recent))], column+1, row, nil)
	}
	return nil
}

func (e *Encoder) checkWidth(given, least int) error {
	if most := len(e.schema.Columns); given < least || given > most {
		return fmt.Errorf("table %q has %d columns, not %d", e.schema.Name, most, given)
	}
	return nil
}

func (e *Encoder) appendStruct(dst *vec.Batch, m *Mapping, record unsafe.Pointer) error {
	if record == nil {
		return errors.New("the row is a nil pointer")
	}
	for i := 0; ; i++ {
		if i = appendShort(dst.Cols, m.sources, i, nil, record); i == len(m.sources) {
			return nil
		}
		if err := e.appendOne(dst.Cols[i], &m.sources[i], record); err != nil {
			return placeError(err, m.sources[i].name, e.schema.Columns[i].Name)
		}
	}
}

func (e *Encoder) appendValue(dst *vec.Vector, column int, x any) error {
	if x == nil {
		return e.appendNulls(dst, column, 1)
	}
	s, err := e.sourceOf(column, x)
	if err != nil {
		return err
	}
	if !e.recent[column].boxed.holds(x) {
		e.recent[column] = *s
	}
	if variable := borrow(x); variable != nil {
		return e.appendOne(dst, s, variable)
	}
	return e.appendNulls(dst, column, 1)
}

// appendOne is [Encoder.appendColumn] for one record, which may be borrowed.
func (e *Encoder) appendOne(dst *vec.Vector, s *source, record unsafe.Pointer) error {
	if s.cast == nil {
		return e.load(dst, s, record)
	}
	err := e.appendColumn(dst, s, []unsafe.Pointer{record})
	if failed, ok := err.(*fn.RowError); ok { //nolint:errorlint // It is never wrapped.
		return failed.Err
	}
	return err
}

func (e *Encoder) appendNulls(dst *vec.Vector, column, n int) error {
	if destinationOf(e.schema, column).required {
		return errNull
	}
	for range n {
		dst.AppendNull()
	}
	return nil
}

func (e *Encoder) structTypeOf(x any) (*structType, error) {
	for _, t := range e.structs {
		if t.holds(x) {
			return t, nil
		}
	}
	boxed, err := boxedTypeOf(x)
	t := &structType{boxedType: boxed}
	if err == nil && isRecord(boxed.variable) {
		t.mapping, err = Slice{element: boxed.variable}.MapTo(e.schema)
	}
	if err == nil {
		e.structs = append(e.structs, t)
	}
	return t, err
}

// sourceOf returns how values of x's type fill a column.
func (e *Encoder) sourceOf(column int, x any) (*source, error) {
	if e.values == nil {
		e.values, e.recent = make([][]*source, len(e.schema.Columns)), make([]source, len(e.schema.Columns))
	}
	for _, s := range e.values[column] {
		if s.boxed.holds(x) {
			return s, nil
		}
	}
	boxed, err := boxedTypeOf(x)
	if err != nil {
		return nil, err
	}
	s, err := newSource(field{typ: boxed.variable}, destinationOf(e.schema, column))
	if err != nil {
		return nil, err
	}
	s.boxed = boxed
	e.values[column] = append(e.values[column], &s)
	return &s, nil
}
