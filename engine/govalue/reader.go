package govalue

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Reader makes a T of each row that passes through a [Batch].
type Reader[T any] struct {
	targets []target
	record  reflect.Type // what T points to, if it is a pointer to a struct
	row     T            // built here, so that no row escapes to the heap
}

// target is the part of a T that one column fills.
type target struct {
	*decoder
	offset uintptr
	field  string // empty if it is the whole T
}

// NewReader matches T with b's columns: by name if T is a struct or points to
// one, and otherwise as the value of the only column.
func NewReader[T any](b *Batch) (*Reader[T], error) {
	r, t := new(Reader[T]), reflect.TypeFor[T]()
	if isOptional(t) && isRecord(t.Elem()) {
		r.record, t = t.Elem(), t.Elem()
	}
	fields, at, err := b.fieldsFor(t)
	if err != nil {
		return nil, err
	}
	for i, f := range fields {
		c := &b.columns[at[i]]
		d, err := newDecoder(c, f.typ)
		if err != nil {
			return nil, placeError(err, f.name, c.name)
		}
		r.targets = append(r.targets, target{d, f.offset, f.name})
	}
	return r, nil
}

func (b *Batch) fieldsFor(t reflect.Type) (fields []field, at []int, err error) {
	if !isRecord(t) {
		if len(b.columns) != 1 {
			return nil, nil, fmt.Errorf("%s holds one column, but the result has %d; use a struct", t, len(b.columns))
		}
		return []field{{typ: t}}, []int{0}, nil
	}
	names := make([]string, len(b.columns))
	for i := range b.columns {
		names[i] = b.columns[i].name
	}
	return matchFields(t, names)
}

// Read returns a row of the batch.
func (r *Reader[T]) Read(row int) (T, error) {
	var zero T
	r.row = zero
	base := unsafe.Pointer(&r.row)
	if r.record != nil {
		fresh := reflect.New(r.record).UnsafePointer()
		*(*unsafe.Pointer)(base), base = fresh, fresh
	}
	for i := range r.targets {
		t := &r.targets[i]
		if err := t.decode(unsafe.Add(base, t.offset), row); err != nil {
			return zero, placeError(err, t.field, t.column.name)
		}
	}
	return r.row, nil
}

// placeError says which field, if any, and which column err is about.
func placeError(err error, field, column string) error {
	if field == "" {
		return fmt.Errorf("column %q: %w", column, err)
	}
	return fmt.Errorf("field %s, column %q: %w", field, column, err)
}
