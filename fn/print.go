package fn

import (
	"fmt"
	"math"
	"strconv"

	"github.com/tsdb/tsdb/internal/ascii"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// AppendText appends a row that is not NULL in the form that [Parser] reads.
func AppendText(dst []byte, v *vec.Vector, row int) []byte {
	switch t := v.Type; t {
	case vec.Varchar, vec.Symbol:
		return append(dst, v.Bytes(row)...)
	case vec.Float:
		return appendFloat(dst, v.Floats[row], 32)
	case vec.Double:
		return appendFloat(dst, v.Floats[row], 64)
	case vec.Bool:
		return strconv.AppendBool(dst, v.Ints[row] != 0)
	case vec.Date:
		return calendar.AppendDate(dst, v.Ints[row])
	case vec.Timestamp, vec.TimestampNS:
		return calendar.AppendTime(dst, v.Ints[row], t.TickNanos())
	case vec.Interval:
		return appendInterval(dst, v, row)
	case vec.UUID:
		return appendUUID(dst, v.Bytes(row))
	case vec.Binary:
		return ascii.AppendHex(append(dst, `\x`...), v.Bytes(row))
	case vec.IPv4:
		return Address(v.Ints[row]).AppendTo(dst)
	}
	switch t := v.Type; {
	case t.IsDecimal() && !t.InBytes():
		return ascii.AppendScaled(dst, v.Ints[row], t.Scale())
	case t.IsDecimal():
		return v.Decimal(row).Append(dst, t.Scale())
	case t.IsArray():
		return AppendArray(dst, v, row, appendElement)
	}
	return ascii.AppendInt(dst, v.Ints[row])
}

// Text is [AppendText] for a value that is not NULL.
func Text(x vec.Value) string { return string(AppendText(nil, single(x), 0)) }

// IsBare reports whether the text of a t needs no quotes in SQL or JSON.
func IsBare(t vec.Type) bool { return t.IsNumeric() || t == vec.Bool }

// appendFloat appends the fewest digits that read back as x, with an exponent
// where JSON encoders would use one.
func appendFloat(dst []byte, x float64, size int) []byte {
	switch magnitude := math.Abs(x); {
	case size == 64 && magnitude >= 1e-6 && magnitude < 1e21:
		return ascii.AppendShortest(dst, x)
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case magnitude >= 1e21, magnitude < 1e-6 && x != 0:
		return strconv.AppendFloat(dst, x, 'e', -1, size)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, size)
}

// quote writes a row for an error message.
func quote(v *vec.Vector, row int) string {
	text := AppendText(nil, v, row)
	if !IsBare(v.Type) {
		return fmt.Sprintf("'%.80s'", text)
	}
	return string(text)
}
