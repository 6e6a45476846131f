package govalue

import (
	"bytes"
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"time"
	"unsafe"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// store puts a row of some column in the variable at dst.
type store func(dst unsafe.Pointer, row int) error

// decoder stores the rows of one column in variables of one Go type.
type decoder struct {
	column      *column
	value, null store
	loop        loop
	pointer     reflect.Type // to that Go type, for Scan to recognize it by
}

func (d *decoder) decode(dst unsafe.Pointer, row int) error {
	if d.column.IsNull(row) {
		return d.null(dst, row)
	}
	return d.value(dst, row)
}

func newDecoder(c *column, t reflect.Type) (*decoder, error) {
	d := &decoder{column: c, loop: loopFor(c, t)}
	var err error
	switch {
	case isSQLNull(t):
		d.value, err = storeSQLNull(c, t)
	case isScanner(t):
		d.value = func(dst unsafe.Pointer, row int) error {
			return callScan(reflect.NewAt(t, dst).Interface().(sql.Scanner), c.value(row))
		}
		d.null = d.value
		return d, nil
	case isOptional(t):
		d.value, err = storePointer(c, t.Elem())
	case isAny(t) && c.Type.IsArray():
		d.value, err = storeAnyArray(c)
	case isAny(t):
		d.value = storeEach(c.value)
	case t.Kind() == reflect.Slice && !isBytes(t) && c.Type.IsArray():
		d.value, err = storeSlice(c, t)
	case t == durationType && c.Type.IsNumeric() && !c.Type.IsElapsed() && c.origin.lostItsUnit():
		err = errLostUnit
	default:
		if d.value = storePlain(c, t); d.value == nil && c.Type != vec.Null {
			err = fmt.Errorf("cannot read %s into %s", c.Type, t)
		}
	}
	d.null = storeNull(t)
	return d, err
}

func storeNull(t reflect.Type) store {
	if isSQLNull(t) || isOptional(t) || isAny(t) || t.Kind() == reflect.Slice {
		return func(dst unsafe.Pointer, _ int) error {
			reflect.NewAt(t, dst).Elem().SetZero()
			return nil
		}
	}
	return func(unsafe.Pointer, int) error {
		return fmt.Errorf("cannot read NULL into %[1]s; use *%[1]s or sql.Null[%[1]s]", t)
	}
}

func storeSQLNull(c *column, t reflect.Type) (store, error) {
	inner, err := newDecoder(c, t.Field(0).Type)
	valid := t.Field(1).Offset
	return func(dst unsafe.Pointer, row int) error {
		*(*bool)(unsafe.Add(dst, valid)) = true
		return inner.value(dst, row)
	}, err
}

func storePointer(c *column, element reflect.Type) (store, error) {
	inner, err := newDecoder(c, element)
	return func(dst unsafe.Pointer, row int) error {
		fresh := reflect.New(element).UnsafePointer()
		*(*unsafe.Pointer)(dst) = fresh
		return inner.value(fresh, row)
	}, err
}

// storeEach stores what get returns.
func storeEach[T any](get func(row int) T) store {
	return func(dst unsafe.Pointer, row int) error {
		*(*T)(dst) = get(row)
		return nil
	}
}

// storePlain returns nil if t cannot hold c's type.
func storePlain(c *column, t reflect.Type) store {
	switch kind := t.Kind(); {
	case kind == reflect.String && c.Type.IsText():
		return func(dst unsafe.Pointer, row int) error {
			*(*string)(dst) = c.text.at(row)
			return nil
		}
	case kind == reflect.String:
		return storeEach(func(row int) string { return string(c.printed(row)) })
	case isIP(t) && c.Type == vec.IPv4:
		return storeEach(func(row int) []byte { return fn.Address(c.Ints[row]).AsSlice() })
	case isBytes(t) && c.Type == vec.UUID:
		return storeEach(func(row int) []byte { return bytes.Clone(c.Bytes(row)) })
	case isBytes(t):
		return storeEach(c.printed)
	case isUUID(t) && c.Type == vec.UUID:
		return storeEach(func(row int) (id [16]byte) { copy(id[:], c.Bytes(row)); return id })
	case t == addressType && c.Type == vec.IPv4:
		return storeEach(func(row int) netip.Addr { return fn.Address(c.Ints[row]) })
	case t == durationType && (c.Type == vec.Interval || c.Type == vec.Micros):
		return storeDuration(c)
	case isBig(t) && c.Type.IsExact():
		return storeBig(c, t)
	case isTime(t) && c.family == times:
		return storeEach[time.Time](c.time)
	case kind == reflect.Bool && c.Type == vec.Bool:
		return storeEach(func(row int) bool { return c.Ints[row] != 0 })
	case c.Type.IsNumeric():
		return storeNumber(c, t)
	case c.family == times && kind == reflect.Int64 && t != durationType:
		return storeInteger[int64](c, t)
	}
	return nil
}

// printed returns a row as text, or BINARY as it is, in new memory.
func (c *column) printed(row int) []byte {
	switch {
	case c.Type.IsText():
		return []byte(c.text.at(row))
	case c.Type == vec.Binary:
		return append([]byte{}, c.Bytes(row)...)
	}
	return fn.AppendText(nil, &c.Vector, row)
}

func storeNumber(c *column, t reflect.Type) store {
	if newStore, ok := numberStores[t.Kind()]; ok {
		return newStore(c, t)
	}
	return nil
}

var numberStores = map[reflect.Kind]func(*column, reflect.Type) store{
	reflect.Int:     storeInteger[int],
	reflect.Int8:    storeInteger[int8],
	reflect.Int16:   storeInteger[int16],
	reflect.Int32:   storeInteger[int32],
	reflect.Int64:   storeInteger[int64],
	reflect.Uint:    storeInteger[uint],
	reflect.Uint8:   storeInteger[uint8],
	reflect.Uint16:  storeInteger[uint16],
	reflect.Uint32:  storeInteger[uint32],
	reflect.Uint64:  storeInteger[uint64],
	reflect.Float32: storeFloat[float32],
	reflect.Float64: storeFloat[float64],
}

// storeInteger refuses any value that T would change, except that a Duration,
// such as a mean latency, rounds to a nanosecond.
func storeInteger[T integer](c *column, t reflect.Type) store {
	put := func(dst unsafe.Pointer, x int64) bool {
		*(*T)(dst) = T(x)
		return int64(T(x)) == x && (T(x) < 0) == (x < 0)
	}
	if c.Type.IsFloat() {
		return func(dst unsafe.Pointer, row int) error {
			x := c.Floats[row]
			if t == durationType {
				x = math.Round(x)
			}
			if x != math.Trunc(x) || x < math.MinInt64 || x >= math.MaxInt64 || !put(dst, int64(x)) {
				return c.misfit(row, t)
			}
			return nil
		}
	}
	if c.Type.IsDecimal() {
		return func(dst unsafe.Pointer, row int) error {
			if x, whole := c.whole(row); !whole || !x.IsInt64() || !put(dst, x.Int64()) {
				return c.misfit(row, t)
			}
			return nil
		}
	}
	return func(dst unsafe.Pointer, row int) error {
		if !put(dst, c.Ints[row]) {
			return c.misfit(row, t)
		}
		return nil
	}
}

// storeFloat rounds, but never to infinity.
func storeFloat[T float32 | float64](c *column, t reflect.Type) store {
	if c.Type.IsInteger() {
		return storeEach(func(row int) T { return T(c.Ints[row]) })
	}
	if c.Type.IsDecimal() {
		return storeEach(func(row int) T { return T(c.Decimal(row).Float(c.Type.Scale())) })
	}
	return func(dst unsafe.Pointer, row int) error {
		x := c.Floats[row]
		if math.IsInf(float64(T(x)), 0) && !math.IsInf(x, 0) {
			return c.misfit(row, t)
		}
		*(*T)(dst) = T(x)
		return nil
	}
}

func (c *column) misfit(row int, t reflect.Type) error {
	return fmt.Errorf("%s does not fit in %s", c.printed(row), t)
}

// whole returns the whole part of a DECIMAL, and whether that is all of it.
func (c *column) whole(row int) (vec.Int128, bool) {
	x, fraction := c.Decimal(row).QuoRem(vec.Pow10(c.Type.Scale()))
	return x, fraction.Sign() == 0
}

func storeBig(c *column, t reflect.Type) store {
	return func(dst unsafe.Pointer, row int) error {
		exact := new(big.Rat).SetFrac(c.Decimal(row).Big(), vec.Pow10(c.Type.Scale()).Big())
		// Each is replaced whole, since a copy of the last one shares its digits.
		switch x := reflect.NewAt(t, dst).Interface().(type) {
		case *big.Rat:
			*x = *exact
		case *big.Float:
			*x = *new(big.Float).SetPrec(128).SetRat(exact)
		case *big.Int:
			if *x = *exact.Num(); !exact.IsInt() {
				return c.misfit(row, t)
			}
		}
		return nil
	}
}

// storeDuration refuses months, whose length varies.
func storeDuration(c *column) store {
	return func(dst unsafe.Pointer, row int) error {
		var months, micros int64
		if c.Type == vec.Interval {
			months, micros = c.Interval(row)
		} else {
			micros = c.Ints[row]
		}
		nanos := vec.Product(micros, int64(time.Microsecond))
		if *(*int64)(dst) = nanos.Int64(); months != 0 || !nanos.IsInt64() {
			return c.misfit(row, durationType)
		}
		return nil
	}
}
