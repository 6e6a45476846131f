package govalue

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// Params converts a statement's arguments. Those made by [sql.Named] go by
// name, and the others by their order.
func Params(args []any, tally *Tally) (positional []vec.Value, named map[string]vec.Value, err error) {
	for i, arg := range args {
		name := ""
		if n, ok := arg.(sql.NamedArg); ok {
			name, arg = n.Name, n.Value
		}
		value, err := valueOf(arg, tally)
		_, repeated := named[name]
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("argument %d: %w", i+1, err)
		case repeated:
			return nil, nil, fmt.Errorf("argument %d: :%s is given twice", i+1, name)
		case name == "":
			positional = append(positional, value)
		case named == nil:
			named = map[string]vec.Value{name: value}
		default:
			named[name] = value
		}
	}
	return positional, named, nil
}

// valueOf converts a Go value whose type is known only now.
func valueOf(x any, tally *Tally) (vec.Value, error) {
	v := reflect.ValueOf(x)
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return vec.Value{}, nil
	}
	if valuer, ok := x.(driver.Valuer); ok {
		plain, err := valuer.Value()
		if err != nil {
			return vec.Value{}, err
		}
		v = reflect.ValueOf(plain)
	}
	return plainValue(reflect.Indirect(v), tally)
}

func plainValue(v reflect.Value, tally *Tally) (vec.Value, error) {
	switch {
	case !v.IsValid(), isBytes(v.Type()) && v.IsNil():
		return vec.Value{}, nil
	case v.Kind() == reflect.Bool:
		return vec.BoolValue(v.Bool()), nil
	case v.CanInt():
		return vec.IntValue(vec.Long, v.Int()), nil
	case v.CanUint():
		return vec.IntValue(vec.Long, int64(v.Uint())), checkUnsigned(v.Uint())
	case v.Kind() == reflect.Float32:
		return vec.FloatValue(vec.Float, v.Float()), nil
	case v.Kind() == reflect.Float64:
		return vec.FloatValue(vec.Double, v.Float()), nil
	case v.Kind() == reflect.String:
		return vec.TextValue(tally.text(v.String())), nil
	case isBytes(v.Type()):
		return vec.TextValue(tally.text(string(v.Bytes()))), nil
	case isTime(v.Type()):
		return timeValue(v.Convert(timeType).Interface().(time.Time))
	}
	return vec.Value{}, fmt.Errorf("the Go type %s has no SQL type", v.Type())
}

// timeValue returns a TIMESTAMP, unless only a TIMESTAMP_NS holds t exactly.
func timeValue(t time.Time) (vec.Value, error) {
	if int64(t.Nanosecond())%vec.Timestamp.TickNanos() != 0 {
		if nanos, err := calendar.FromTime(t, vec.TimestampNS.TickNanos()); err == nil {
			return vec.IntValue(vec.TimestampNS, nanos), nil
		}
	}
	micros, err := calendar.FromTime(t, vec.Timestamp.TickNanos())
	return vec.IntValue(vec.Timestamp, micros), err
}

func checkUnsigned(x uint64) error {
	if x > math.MaxInt64 {
		return fmt.Errorf("%d is out of range for LONG", x)
	}
	return nil
}
