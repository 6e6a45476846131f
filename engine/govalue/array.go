package govalue

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// storeSlice stores each array in a new slice of type t.
func storeSlice(c *column, t reflect.Type) (store, error) {
	elements, unpacked := &column{origin: c.origin}, new(vec.Vector)
	elements.setType(c.Type.Element())
	_, err := elements.decoderTo(reflect.PointerTo(t.Elem()))
	return func(dst unsafe.Pointer, row int) error {
		unpacked.Reset(elements.Type)
		unpacked.AppendElements(c.Bytes(row))
		n := unpacked.Len()
		elements.copyFrom(unpacked, n)
		slice := reflect.NewAt(t, dst).Elem()
		slice.Set(reflect.MakeSlice(t, 0, n))
		return elements.decodeSlice(slice, 0, n)
	}, err
}

// storeAnyArray stores each array in an interface, as a []any.
func storeAnyArray(c *column) (store, error) {
	inner, err := storeSlice(c, reflect.TypeFor[[]any]())
	return func(dst unsafe.Pointer, row int) error {
		var slice []any
		err := inner(unsafe.Pointer(&slice), row)
		*(*any)(dst) = slice
		return err
	}, err
}

// spareElements is the scratch of loaders, which goroutines share.
var spareElements = sync.Pool{New: func() any { return new(vec.Vector) }}

// sliceLoader reads slices as arrays, and a nil one as NULL.
func sliceLoader(t reflect.Type, to destination) (loader, error) {
	inner, err := newLoader(t.Elem(), destination{typ: to.typ.Element(), key: to.key})
	size := int(t.Elem().Size())
	return loader{vec.ArrayOf(inner.as), func(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
		header := *(*[]struct{})(src) // every slice has the same
		if header == nil {
			dst.AppendNull()
			return nil
		}
		elements := spareElements.Get().(*vec.Vector)
		defer spareElements.Put(elements)
		elements.Reset(inner.as)
		for i := range header {
			if err := inner.load(elements, unsafe.Add(unsafe.Pointer(unsafe.SliceData(header)), i*size), tally); err != nil {
				return fmt.Errorf("element %d: %w", i, err)
			}
		}
		before := len(dst.Heap)
		dst.AppendArray(elements, 0, len(header))
		tally.TextBytes += len(dst.Heap) - before
		return nil
	}}, err
}

// arrayValue converts a slice to an array of its elements' common type.
func arrayValue(slice reflect.Value, tally *Tally) (vec.Value, error) {
	values, common := make([]vec.Value, slice.Len()), vec.Null
	for i := range values {
		v, err := unwrap(slice.Index(i).Interface())
		if v.Kind() == reflect.Slice && !isBytes(v.Type()) {
			return vec.Value{}, fn.ErrDimensions
		}
		if err == nil {
			values[i], err = plainValue(v, tally)
		}
		if err != nil {
			return vec.Value{}, fmt.Errorf("element %d: %w", i, err)
		}
		if values[i].Raw != nil {
			values[i] = fn.Toward(values[i], vec.Binary)
		}
		wider, ok := fn.Common(common, values[i].Type)
		if !ok {
			return vec.Value{}, fmt.Errorf("an array cannot hold both %s and %s", common, values[i].Type)
		}
		common = wider
	}
	if common.IsElapsed() {
		common = vec.Interval
	}
	array, err := packValues(values, common)
	tally.TextBytes += len(array.Text)
	return array, err
}

func packValues(values []vec.Value, element vec.Type) (vec.Value, error) {
	elements, array := vec.New(element), vec.New(vec.ArrayOf(element))
	for _, x := range values {
		if x.Valid && x.Type != element {
			cast, err := fn.Assign(x.Type, element)
			if err == nil {
				x, err = cast.Eval(x)
			}
			if err != nil {
				return vec.Value{}, err
			}
		}
		elements.AppendValue(x)
	}
	array.AppendArray(elements, 0, len(values))
	return array.Value(0), nil
}
