package prove

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// Value is nil, a bool, an int64, a [Decimal], a float64, a time in UTC, an
// [Interval], [Bytes], an array as []Value, or a string, which also stands for a
// UUID or an address.
type Value = any

// Row is a row of a table or of an answer.
type Row []Value

// Decimal is the digits of an exact number that is not an int64.
type Decimal string

// Bytes is a BINARY value.
type Bytes string

// Interval is an INTERVAL, whose days are 24 hours.
type Interval struct{ Months, Micros int64 }

// Exact returns the one [Value] of unscaled / 10^scale.
func Exact(unscaled *big.Int, scale int) Value {
	number := new(big.Rat).SetFrac(unscaled, powerOfTen(scale))
	switch {
	case !number.IsInt():
		return Decimal(strings.TrimRight(number.FloatString(scale), "0"))
	case number.Num().IsInt64():
		return number.Num().Int64()
	}
	return Decimal(number.Num().String())
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// Magnitude returns about the absolute value of a number, and 0 for any other value.
func Magnitude(value Value) float64 {
	var x float64
	switch v := value.(type) {
	case int64:
		x = float64(v)
	case float64:
		x = v
	case Decimal:
		x, _ = strconv.ParseFloat(string(v), 64)
	}
	return math.Abs(x)
}

// Text returns text that can be cast to a value that is not NULL. Bytes are in hexadecimal.
func Text(value Value) string {
	switch v := value.(type) {
	case float64:
		if math.IsInf(v, 0) {
			return strings.TrimPrefix(fmt.Sprint(v), "+") + "inity"
		}
	case time.Time:
		return strings.TrimSuffix(v.Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
	case Interval:
		return fmt.Sprintf("%d months %d microseconds", v.Months, v.Micros)
	case Bytes:
		return fmt.Sprintf("%x", string(v))
	case []Value:
		return "[" + join(v, elementText) + "]"
	}
	return fmt.Sprint(value)
}

func elementText(value Value) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case string:
		return strconv.Quote(v)
	}
	return Text(value)
}

// Literal writes a value as a constant that an INSERT casts to its column's type.
func Literal(value Value) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case bool, int64:
		return Text(v)
	case Bytes:
		return `'\x` + Text(v) + "'" // x'…' would count against the tokens of a long INSERT
	}
	return "'" + strings.ReplaceAll(Text(value), "'", "''") + "'"
}

// Tuples writes rows as the list that follows VALUES.
func Tuples(rows []Row) string {
	return join(rows, func(r Row) string { return "(" + join(r, Literal) + ")" })
}

// describe tells apart all values that differ, even if only in type.
func describe(value Value) string {
	switch v := value.(type) {
	case float64:
		return Text(v) + "d"
	case Decimal:
		return string(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case []Value:
		return "[" + join(v, describe) + "]"
	}
	return Literal(value)
}

func (r Row) String() string { return "(" + join(r, describe) + ")" }

func join[T any](items []T, write func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = write(item)
	}
	return strings.Join(texts, ", ")
}
