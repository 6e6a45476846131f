package govalue

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/tsdb/tsdb/vec"
)

// Columns appends rows given as a slice for each of the leading columns, at
// least the given number. A nil in place of a slice is all NULL.
func (e *Encoder) Columns(dst *vec.Batch, columns []any, least int) error {
	if err := e.checkWidth(len(columns), least); err != nil {
		return err
	}
	rows, err := e.commonLength(columns)
	if rows == 0 || err != nil {
		return err
	}
	before := e.Tally
	for i, v := range dst.Cols {
		v.Grow(rows)
		if i < len(columns) && columns[i] != nil {
			err = e.appendSlice(v, i, columns[i])
		} else if err = e.appendNulls(v, i, rows); err != nil {
			err = placeError(err, "", e.schema.Columns[i].Name)
		}
		if err != nil {
			e.undo(dst, before)
			return err
		}
	}
	dst.Rows += rows
	return nil
}

func (e *Encoder) commonLength(columns []any) (int, error) {
	rows := -1
	for i, column := range columns {
		v, name := reflect.ValueOf(column), e.schema.Columns[i].Name
		switch {
		case column == nil:
		case v.Kind() != reflect.Slice:
			return 0, fmt.Errorf("column %q needs a slice, not %s", name, v.Type())
		case rows >= 0 && v.Len() != rows:
			return 0, fmt.Errorf("column %q has %d values, but those before it have %d", name, v.Len(), rows)
		default:
			rows = v.Len()
		}
	}
	if rows < 0 {
		return 0, errors.New("every column is nil")
	}
	return rows, nil
}

func (e *Encoder) appendSlice(dst *vec.Vector, column int, slice any) error {
	if appendPlain(dst, slice) {
		return nil
	}
	v, name := reflect.ValueOf(slice), e.schema.Columns[column].Name
	// A pointer to an element is a value for the column, and is cached as one.
	s, err := e.sourceOf(column, reflect.Zero(reflect.PointerTo(v.Type().Elem())).Interface())
	if err != nil {
		return placeError(err, "", name)
	}
	first, size := v.UnsafePointer(), int(v.Type().Elem().Size())
	for lo := 0; lo < v.Len(); lo += vec.BatchRows {
		e.records = vec.Sized(e.records, min(v.Len()-lo, vec.BatchRows))
		for i := range e.records {
			e.records[i] = unsafe.Add(first, (lo+i)*size)
		}
		if err := e.appendColumn(dst, s, e.records); err != nil {
			return placeInRows(err, lo, "", name)
		}
	}
	return nil
}

// appendPlain handles the slices that need no conversion.
func appendPlain(dst *vec.Vector, slice any) bool {
	if ints, ok := slice.([]int64); ok && dst.Type == vec.Long {
		dst.Append(&vec.Vector{Ints: ints}, 0, len(ints))
	} else if floats, ok := slice.([]float64); ok && dst.Type == vec.Double {
		dst.Append(&vec.Vector{Floats: floats}, 0, len(floats))
	} else {
		return false
	}
	return true
}
