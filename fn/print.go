package fn

import (
	"fmt"
	"math"
	"strconv"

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
	}
	return strconv.AppendInt(dst, v.Ints[row], 10)
}

// appendFloat appends the fewest digits that read back as x, with an exponent
// where JSON encoders would use one.
func appendFloat(dst []byte, x float64, size int) []byte {
	switch magnitude := math.Abs(x); {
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
	if v.Type.IsText() || isTime(v.Type) {
		return fmt.Sprintf("'%.80s'", text)
	}
	return string(text)
}
