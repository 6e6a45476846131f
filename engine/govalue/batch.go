package govalue

import (
	"fmt"
	"reflect"
	"time"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Batch is a copy of some rows of a result, which outlives their snapshot.
type Batch struct {
	Rows    int
	columns []column

	// boxed holds rows boxedLo to boxedHi-1 of each column.
	boxed            []boxedRows
	boxedLo, boxedHi int
}

// windowRows returns how many rows of a size are converted at a time, column by
// column. More would leave the first-level cache before they are read, and let a
// kept value pin more memory; fewer would cost more allocations.
func windowRows(rowBytes int) int { return min(max(16<<10/max(rowBytes, 1), 16), 256) }

// NewBatch returns an empty batch for a result with these columns.
func NewBatch(fields []vec.Field) *Batch {
	b := &Batch{columns: make([]column, len(fields))}
	for i, f := range fields {
		b.columns[i].name = f.Name
		b.columns[i].setType(f.Type)
	}
	return b
}

// SetPlan says what computes the batch's columns, which tells the units of some numbers.
func (b *Batch) SetPlan(root plan.Node) {
	for i := range b.columns {
		b.columns[i].origin = origin{root, i}
	}
}

// CopyFrom replaces b's rows with a copy of src's.
func (b *Batch) CopyFrom(src *vec.Batch) error {
	for i := range b.columns {
		b.columns[i].copyFrom(src.Cols[i], src.Rows)
	}
	b.Rows, b.boxedHi = src.Rows, 0
	return nil
}

// Scan stores a row through dest: a pointer, or nil, for each column.
func (b *Batch) Scan(row int, dest []any) error {
	if len(dest) != len(b.columns) {
		return b.wrongWidth(dest)
	}
	if len(dest) > 0 && isInterface(dest[0]) && b.scanBoxes(row, dest) {
		return nil
	}
	for i, target := range dest {
		c := &b.columns[i]
		switch c.plainFamily(row) { // the commonest destinations cost no call
		case integers:
			if p, _ := target.(*int64); p != nil {
				*p = c.Ints[row]
				continue
			}
		case floats:
			if p, _ := target.(*float64); p != nil {
				*p = c.Floats[row]
				continue
			}
		case texts:
			if p, _ := target.(*string); p != nil {
				*p = c.text.at(row)
				continue
			}
		case times:
			if p, _ := target.(*time.Time); p != nil {
				*p = c.time(row)
				continue
			}
		}
		if err := c.scan(target, row); err != nil {
			return placeError(err, "", c.name)
		}
	}
	return nil
}

// plainFamily returns the column's family, unless the row is NULL.
func (c *column) plainFamily(row int) family {
	if c.IsNull(row) {
		return others
	}
	return c.family
}

func (c *column) scan(target any, row int) error {
	pointer, err := destinationIn(target)
	if !pointer.IsValid() {
		return err
	}
	d, err := c.decoderTo(pointer.Type())
	if err != nil {
		return err
	}
	return d.decode(pointer.UnsafePointer(), row)
}

// ScanSlices stores rows lo to hi-1 through dest: a pointer to a slice, or
// nil, for each column.
func (b *Batch) ScanSlices(lo, hi int, dest []any) error {
	if len(dest) != len(b.columns) {
		return b.wrongWidth(dest)
	}
	for i, target := range dest {
		pointer, err := destinationIn(target)
		if pointer.IsValid() {
			err = b.columns[i].decodeSlice(pointer.Elem(), lo, hi)
		}
		if err != nil {
			return placeError(err, "", b.columns[i].name)
		}
	}
	return nil
}

func (b *Batch) wrongWidth(dest []any) error {
	return fmt.Errorf("the result has %d columns, but %d destinations were given", len(b.columns), len(dest))
}

// destinationIn returns the pointer in target, which is not valid if there is none.
func destinationIn(target any) (reflect.Value, error) {
	pointer := reflect.ValueOf(target)
	if target != nil && (pointer.Kind() != reflect.Pointer || pointer.IsNil()) {
		return reflect.Value{}, fmt.Errorf("the destination must be a non-nil pointer, not this %s", pointer.Type())
	}
	return pointer, nil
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

func (c *column) decodeSlice(slice reflect.Value, lo, hi int) error {
	if slice.Kind() != reflect.Slice {
		return fmt.Errorf("the destination must point to a slice, not to %s", slice.Type())
	}
	element := slice.Type().Elem()
	d, err := c.decoderTo(reflect.PointerTo(element))
	if err != nil {
		return err
	}
	Resize(slice, hi-lo)
	_, err = d.decodeRun(run{slice.UnsafePointer(), int(element.Size())}, lo, hi)
	return err
}

// Resize makes a slice n zeros, reusing its memory.
func Resize(slice reflect.Value, n int) {
	slice.SetLen(0)
	slice.Grow(n)
	slice.SetLen(n)
	slice.Clear()
}
