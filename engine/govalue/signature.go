package govalue

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/tsdb/tsdb/vec"
)

// Parameter is a place in which a user's function takes a value.
type Parameter struct {
	Name string
	Type reflect.Type
}

// Parameters returns the fields of a struct as a [Reader] finds them, or else
// the type itself under the given name.
func Parameters(t reflect.Type, name string) ([]Parameter, error) {
	record, err := recordIn(t)
	if err != nil {
		return []Parameter{{name, t}}, nil //nolint:nilerr // It is one value.
	}
	fields, err := fieldsOf(record)
	parameters := make([]Parameter, len(fields))
	for i, f := range fields {
		parameters[i] = Parameter{f.column, f.typ}
	}
	return parameters, err
}

// TakesNull reports whether t exists to tell NULL from a value.
func TakesNull(t reflect.Type) bool { return isSQLNull(t) || isOptional(t) || isAny(t) }

// SQLType returns the type that holds the values of a Go type, if one does. Unlike a
// column's, it knows the unit of a time.Duration.
func SQLType(t reflect.Type) (vec.Type, bool) {
	value, _ := valueIn(t)
	if value == durationType {
		return vec.Nanos, true
	}
	return naturalType(value)
}

// CanRead returns an error unless Scan could read a SQL type into a Go type.
func CanRead(from vec.Type, to reflect.Type) error {
	var c column
	c.setType(from)
	_, err := newDecoder(&c, to)
	return err
}

// CanWrite returns an error unless a field of a Go type could fill a column.
func CanWrite(from reflect.Type, to vec.Type) error {
	_, err := newSource(field{typ: from}, destination{typ: to})
	return err
}

// Addresses returns a pointer to each field of a struct, in the order of [Define].
func Addresses[T any](record *T) ([]any, error) {
	if !isRecord(reflect.TypeFor[T]()) {
		return nil, fmt.Errorf("rows must be structs, not %s", reflect.TypeFor[T]())
	}
	fields, err := fieldsOf(reflect.TypeFor[T]())
	pointers := make([]any, len(fields))
	for i, f := range fields {
		pointers[i] = reflect.NewAt(f.typ, unsafe.Add(unsafe.Pointer(record), f.offset)).Interface()
	}
	return pointers, err
}

// Natural returns a value as database/sql's drivers give it.
func Natural(x vec.Value) any {
	v := vec.New(x.Type)
	v.AppendValue(x)
	var c column
	c.setType(x.Type)
	c.copyFrom(v, 1)
	return c.value(0)
}
