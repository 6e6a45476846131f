package govalue

import (
	"errors"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// load appends the variable at src to a vector.
type load func(dst *vec.Vector, src unsafe.Pointer) error

// loader reads one Go type, as the SQL type nearest to it. The cast from there
// to the column's type is SQL's own, a batch at a time.
type loader struct {
	as   vec.Type
	load load
}

// destination is what a loader needs to know about its column.
type destination struct {
	typ        vec.Type
	designated bool
}

var errZeroTime = errors.New("the designated timestamp is the zero time.Time")

func newLoader(t reflect.Type, to destination) (loader, error) {
	plain, isPlain := plainLoaders[t.Kind()]
	switch {
	case isSQLNull(t):
		return sqlNullLoader(t, to)
	case isValuer(t):
		return dynamicLoader(to, func(src unsafe.Pointer) any { return reflect.NewAt(t, src).Interface() }), nil
	case isAny(t):
		return dynamicLoader(to, func(src unsafe.Pointer) any { return *(*any)(src) }), nil
	case isOptional(t):
		return pointerLoader(t.Elem(), to)
	case isTime(t):
		return timeLoader(to), nil
	case isBytes(t):
		return loader{vec.Varchar, loadBytes}, nil
	case isPlain:
		return plain, nil
	}
	return loader{}, fmt.Errorf("the Go type %s has no SQL type", t)
}

var plainLoaders = map[reflect.Kind]loader{
	reflect.Bool:    {vec.Bool, loadInteger[uint8]},
	reflect.Int:     {vec.Long, loadInteger[int]},
	reflect.Int8:    {vec.Byte, loadInteger[int8]},
	reflect.Int16:   {vec.Short, loadInteger[int16]},
	reflect.Int32:   {vec.Int, loadInteger[int32]},
	reflect.Int64:   {vec.Long, loadInteger[int64]},
	reflect.Uint:    {vec.Long, loadInteger[uint]},
	reflect.Uint8:   {vec.Short, loadInteger[uint8]},
	reflect.Uint16:  {vec.Int, loadInteger[uint16]},
	reflect.Uint32:  {vec.Long, loadInteger[uint32]},
	reflect.Uint64:  {vec.Long, loadInteger[uint64]},
	reflect.Float32: {vec.Float, loadFloat[float32]},
	reflect.Float64: {vec.Double, loadFloat[float64]},
	reflect.String:  {vec.Varchar, loadString},
}

func loadInteger[T integer](dst *vec.Vector, src unsafe.Pointer) error {
	x := *(*T)(src)
	dst.AppendInt(int64(x))
	if x > 0 {
		return checkUnsigned(uint64(x))
	}
	return nil
}

func loadFloat[T float32 | float64](dst *vec.Vector, src unsafe.Pointer) error {
	dst.AppendFloat(float64(*(*T)(src)))
	return nil
}

func loadString(dst *vec.Vector, src unsafe.Pointer) error {
	dst.AppendText(vec.StringBytes(validText(*(*string)(src))))
	return nil
}

func loadBytes(dst *vec.Vector, src unsafe.Pointer) error {
	if text := *(*[]byte)(src); text != nil {
		dst.AppendText(vec.StringBytes(validText(vec.BytesString(text))))
	} else {
		dst.AppendNull()
	}
	return nil
}

func timeLoader(to destination) loader {
	as := vec.Timestamp
	if to.typ == vec.TimestampNS {
		as = vec.TimestampNS
	}
	return loader{as, func(dst *vec.Vector, src unsafe.Pointer) error {
		t := *(*time.Time)(src)
		if to.designated && t.IsZero() {
			return errZeroTime
		}
		ticks, err := calendar.FromTime(t, as.TickNanos())
		dst.AppendInt(ticks)
		return err
	}}
}

func pointerLoader(element reflect.Type, to destination) (loader, error) {
	inner, err := newLoader(element, to)
	return loader{inner.as, func(dst *vec.Vector, src unsafe.Pointer) error {
		if value := *(*unsafe.Pointer)(src); value != nil {
			return inner.load(dst, value)
		}
		dst.AppendNull()
		return nil
	}}, err
}

func sqlNullLoader(t reflect.Type, to destination) (loader, error) {
	inner, err := newLoader(t.Field(0).Type, to)
	valid := t.Field(1).Offset
	return loader{inner.as, func(dst *vec.Vector, src unsafe.Pointer) error {
		if *(*bool)(unsafe.Add(src, valid)) {
			return inner.load(dst, src)
		}
		dst.AppendNull()
		return nil
	}}, err
}

// dynamicLoader is the slow path, for values whose type may differ by row.
func dynamicLoader(to destination, get func(src unsafe.Pointer) any) loader {
	zeroTime, _ := timeValue(time.Time{})
	return loader{to.typ, func(dst *vec.Vector, src unsafe.Pointer) error {
		value, err := valueOf(get(src))
		if err != nil {
			return err
		}
		if to.designated && value == zeroTime {
			return errZeroTime
		}
		cast, err := castFor(value.Type, to.typ)
		if cast != nil {
			value, err = cast.Eval(value)
		}
		dst.AppendValue(value)
		return err
	}}
}

// castFor returns the cast from a field to its column, or nil if none is
// needed. It is stricter than INSERT: a field's type is a choice that holds for
// every row, so one that rounds or prints its values is taken for a mistake.
func castFor(from, to vec.Type) (*fn.Scalar, error) {
	switch {
	case from == to, from == vec.Null, from.IsText() && to.IsText():
		return nil, nil
	case from.IsFloat() && to.IsInteger(), to.IsText():
		return nil, fmt.Errorf("cannot write %s into %s", from, to)
	}
	if err := fn.Assignable(from, to); err != nil {
		return nil, err
	}
	return fn.Assign(from, to)
}
