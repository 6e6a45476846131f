package govalue

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// load appends the variable at src to a vector.
type load func(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error

// Tally counts the text that has been converted.
type Tally struct {
	TextBytes int // of at least the values too long for a header
	Repaired  int // values that were not valid UTF-8
}

// Text counts s, and returns it as valid UTF-8.
func (t *Tally) Text(s string) string {
	t.TextBytes += len(s)
	if utf8.ValidString(s) {
		return s
	}
	t.Repaired++
	return strings.ToValidUTF8(s, string(utf8.RuneError))
}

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
	required   bool
	key        bool // of DEDUP
}

func destinationOf(schema *table.Schema, column int) destination {
	c, designated := schema.Columns[column], column == schema.Time
	return destination{c.Type, designated, designated || c.NotNull, slices.Contains(schema.DedupKeys, column)}
}

var (
	errZeroTime = errors.New("the designated timestamp is the zero time.Time")
	errNull     = errors.New("the column cannot be NULL")
)

func newLoader(t reflect.Type, to destination) (loader, error) {
	plain, isPlain := plainLoaders[t.Kind()]
	switch {
	case isSQLNull(t):
		return sqlNullLoader(t, to)
	case isValuer(t), isBig(t), isIP(t), isBytes(t) && to.typ == vec.UUID:
		return dynamicLoader(to, func(src unsafe.Pointer) any { return heapCopy(t, src) }), nil
	case isAny(t):
		return dynamicLoader(to, func(src unsafe.Pointer) any { return *(*any)(src) }), nil
	case isOptional(t):
		return pointerLoader(t.Elem(), to)
	case isTime(t):
		return timeLoader(to), nil
	case t.Kind() == reflect.Slice && !isBytes(t) && to.typ.IsArray():
		return sliceLoader(t, to)
	case t == durationType && to.typ == vec.Interval:
		return loader{vec.Nanos, loadInteger[int64]}, nil
	case t == addressType:
		return loader{vec.IPv4, loadAddress}, nil
	case isUUID(t):
		return loader{vec.UUID, loadUUID}, nil
	case t.Kind() == reflect.String && to.typ == vec.Binary:
		return loader{vec.Binary, loadRawString}, nil
	case isBytes(t) && to.typ == vec.Binary:
		return loader{vec.Binary, loadRawBytes}, nil
	case isBytes(t):
		return loader{vec.Varchar, loadBytes}, nil
	case isPlain:
		return plain, nil
	case t.Kind() == reflect.Slice:
		return loader{}, fmt.Errorf("the Go type %s is for an array, not %s", t, to.typ)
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

func loadInteger[T integer](dst *vec.Vector, src unsafe.Pointer, _ *Tally) error {
	x := *(*T)(src)
	dst.AppendInt(int64(x))
	if x > 0 {
		return checkUnsigned(uint64(x))
	}
	return nil
}

func loadFloat[T float32 | float64](dst *vec.Vector, src unsafe.Pointer, _ *Tally) error {
	dst.AppendFloat(float64(*(*T)(src)))
	return nil
}

func loadString(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
	dst.AppendText(vec.StringBytes(tally.Text(*(*string)(src))))
	return nil
}

func loadBytes(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
	if text := *(*[]byte)(src); text != nil {
		dst.AppendText(vec.StringBytes(tally.Text(vec.BytesString(text))))
	} else {
		dst.AppendNull()
	}
	return nil
}

func loadRawString(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
	tally.TextBytes += len(*(*string)(src))
	dst.AppendText(vec.StringBytes(*(*string)(src)))
	return nil
}

func loadRawBytes(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
	if raw := *(*[]byte)(src); raw != nil {
		tally.TextBytes += len(raw)
		dst.AppendText(raw)
	} else {
		dst.AppendNull()
	}
	return nil
}

func loadUUID(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
	id := (*[16]byte)(src)[:]
	tally.TextBytes += len(id)
	dst.AppendText(id)
	return nil
}

func loadAddress(dst *vec.Vector, src unsafe.Pointer, _ *Tally) error {
	value, err := addressValue(*(*netip.Addr)(src))
	dst.AppendValue(value)
	return err
}

func timeLoader(to destination) loader {
	as := vec.Timestamp
	if to.typ == vec.TimestampNS {
		as = vec.TimestampNS
	}
	tick, exact := as.TickNanos(), to.key && to.typ == vec.Timestamp
	return loader{as, func(dst *vec.Vector, src unsafe.Pointer, _ *Tally) error {
		t := *(*time.Time)(src)
		if to.designated && t.IsZero() {
			return errZeroTime
		}
		if exact && t.Nanosecond()%int(time.Microsecond) != 0 {
			return refuseRounding(t)
		}
		ticks, err := calendar.FromTime(t, tick)
		dst.AppendInt(ticks)
		return err
	}}
}

// refuseRounding gives a time the refusal that its text would meet in a DEDUP key.
func refuseRounding(t time.Time) error {
	return fn.KeyParser(vec.Timestamp)(vec.New(vec.Timestamp), t.UTC().AppendFormat(nil, time.RFC3339Nano))
}

func pointerLoader(element reflect.Type, to destination) (loader, error) {
	inner, err := newLoader(element, to)
	return loader{inner.as, func(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
		if value := *(*unsafe.Pointer)(src); value != nil {
			return inner.load(dst, value, tally)
		}
		dst.AppendNull()
		return nil
	}}, err
}

func sqlNullLoader(t reflect.Type, to destination) (loader, error) {
	inner, err := newLoader(t.Field(0).Type, to)
	valid := t.Field(1).Offset
	return loader{inner.as, func(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
		if *(*bool)(unsafe.Add(src, valid)) {
			return inner.load(dst, src, tally)
		}
		dst.AppendNull()
		return nil
	}}, err
}

// dynamicLoader is the slow path, for values whose type may differ by row.
func dynamicLoader(to destination, get func(src unsafe.Pointer) any) loader {
	zeroTime, _ := timeValue(time.Time{})
	return loader{to.typ, func(dst *vec.Vector, src unsafe.Pointer, tally *Tally) error {
		x := get(src)
		if text, ok := x.(string); ok && to.typ == vec.Binary {
			x = []byte(text)
		}
		value, err := valueOf(x, tally)
		if err != nil {
			return err
		}
		if to.designated && value == zeroTime {
			return errZeroTime
		}
		if value.Raw != nil && to.typ.IsText() && value.Type == vec.Binary {
			tally.Repaired++
		}
		value = fn.Toward(value, to.typ)
		cast, err := castFor(value.Type, to)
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
func castFor(from vec.Type, column destination) (*fn.Scalar, error) {
	to := column.typ
	if from.IsArray() && to.IsArray() {
		if _, err := castFor(from.Element(), destination{typ: to.Element()}); err != nil {
			return nil, err
		}
	}
	switch widens := from.IsInteger() && to.IsInteger() && from < to; {
	case from == to, from == vec.Null, from.IsText() && to.IsText(), widens:
		return nil, nil
	case (from.IsFloat() || from.Scale() > 0) && to.IsInteger(), to.IsText():
		return nil, fmt.Errorf("cannot write %s into %s", from, to)
	}
	if column.key {
		return fn.AssignKey(from, to)
	}
	return fn.Assign(from, to)
}
