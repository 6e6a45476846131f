package govalue

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/tsdb/tsdb/vec"
)

// Batch is a copy of some rows of a result, which outlives their snapshot.
type Batch struct {
	Rows    int
	columns []column
}

// NewBatch returns an empty batch for a result with these columns.
func NewBatch(fields []vec.Field) *Batch {
	b := &Batch{columns: make([]column, len(fields))}
	for i, f := range fields {
		b.columns[i].name, b.columns[i].Type = f.Name, f.Type
	}
	return b
}

// CopyFrom replaces b's rows with a copy of src's.
func (b *Batch) CopyFrom(src *vec.Batch) error {
	for i := range b.columns {
		b.columns[i].copyFrom(src.Cols[i], src.Rows)
	}
	b.Rows = src.Rows
	return nil
}

// Scan stores a row through dest: a pointer, or nil, for each column.
func (b *Batch) Scan(row int, dest []any) error {
	return b.eachDestination(dest, func(c *column, pointer reflect.Value) error {
		d, err := c.decoderTo(pointer.Type())
		if err != nil {
			return err
		}
		return d.decode(pointer.UnsafePointer(), row)
	})
}

// ScanSlices stores rows lo to hi-1 through dest: a pointer to a slice, or
// nil, for each column.
func (b *Batch) ScanSlices(lo, hi int, dest []any) error {
	return b.eachDestination(dest, func(c *column, pointer reflect.Value) error {
		if c.copySlice(pointer.Interface(), lo, hi) {
			return nil
		}
		return c.decodeSlice(pointer.Elem(), lo, hi)
	})
}

func (b *Batch) eachDestination(dest []any, store func(c *column, pointer reflect.Value) error) error {
	if len(dest) != len(b.columns) {
		return fmt.Errorf("the result has %d columns, but %d destinations were given", len(b.columns), len(dest))
	}
	for i, target := range dest {
		if target == nil {
			continue
		}
		c, pointer := &b.columns[i], reflect.ValueOf(target)
		if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
			return fmt.Errorf("column %q: the destination must be a non-nil pointer, not this %s", c.name, pointer.Type())
		}
		if err := store(c, pointer); err != nil {
			return fmt.Errorf("column %q: %w", c.name, err)
		}
	}
	return nil
}

// decoderTo returns the decoder for what a pointer type points to.
func (c *column) decoderTo(pointer reflect.Type) (*decoder, error) {
	if c.last == nil || c.last.pointer != pointer {
		d, err := newDecoder(c, pointer.Elem())
		if err != nil {
			return nil, err
		}
		d.pointer, c.last = pointer, d
	}
	return c.last, nil
}

// copySlice handles the destinations that need no conversion.
func (c *column) copySlice(dest any, lo, hi int) bool {
	if c.MayHaveNulls() {
		return false
	}
	if ints, ok := dest.(*[]int64); ok && (c.Type.IsInteger() || c.isTime()) {
		*ints = append((*ints)[:0], c.Ints[lo:hi]...)
	} else if floats, ok := dest.(*[]float64); ok && c.Type.IsFloat() {
		*floats = append((*floats)[:0], c.Floats[lo:hi]...)
	} else if texts, ok := dest.(*[]string); ok && c.Type.IsText() {
		*texts = append((*texts)[:0], c.texts[lo:hi]...)
	} else {
		return false
	}
	return true
}

func (c *column) decodeSlice(slice reflect.Value, lo, hi int) error {
	if slice.Kind() != reflect.Slice {
		return fmt.Errorf("the destination must point to a slice, not to %s", slice.Type())
	}
	element := slice.Type().Elem()
	d, err := c.decoderTo(reflect.PointerTo(element))
	if err != nil {
		return err
	}
	slice.SetLen(0)
	slice.Grow(hi - lo)
	slice.SetLen(hi - lo)
	slice.Clear()
	first, size := slice.UnsafePointer(), int(element.Size())
	for i := range hi - lo {
		if err := d.decode(unsafe.Add(first, i*size), lo+i); err != nil {
			return err
		}
	}
	return nil
}
