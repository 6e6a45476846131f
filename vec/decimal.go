package vec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/tsdb/tsdb/asm"
)

const (
	// MaxDigits is the greatest precision of a DECIMAL.
	MaxDigits = 38
	// NarrowDigits is the greatest precision of a DECIMAL with [IntLayout].
	NarrowDigits = 18
)

// DecimalOf returns the type of numbers with precision digits, of which scale
// follow the point. A value is held as the integer that its digits spell.
func DecimalOf(precision, scale int) Type {
	kind := narrowDecimal
	if precision > NarrowDigits {
		kind = wideDecimal
	}
	return kind | Type(precision)<<8 | Type(scale)<<16
}

// IsDecimal reports whether t is a DECIMAL.
func (t Type) IsDecimal() bool { return t&kindBits == narrowDecimal || t&kindBits == wideDecimal }

// Precision returns the most digits in a DECIMAL or an integer.
func (t Type) Precision() int {
	if t.IsInteger() {
		return [...]int{Byte: 3, Short: 5, Int: 10, Long: 19}[t&kindBits]
	}
	return int(t >> 8 & 0xff)
}

// Scale returns the digits after the point of a DECIMAL, and 0 for other types.
func (t Type) Scale() int {
	if !t.IsDecimal() {
		return 0
	}
	return int(t >> 16 & 0xff)
}

// DecimalValue returns the DECIMAL with the digits of x, which fit t.
func DecimalValue(t Type, x Int128) Value {
	if !t.InBytes() {
		return IntValue(t, x.Int64())
	}
	v := New(t)
	v.AppendDecimal(x)
	return v.Value(0)
}

// Decimal returns the digits of a DECIMAL or an integer.
func (v Value) Decimal() Int128 {
	if !v.Type.InBytes() {
		return Int128Of(v.Int)
	}
	return decodeWide(StringBytes(v.Text))
}

// Decimal returns the digits of a row of DECIMALs or integers.
func (v *Vector) Decimal(row int) Int128 {
	switch {
	case len(v.Ints) > 0:
		return Int128Of(v.Ints[row])
	case v.Dict != nil:
		return decodeWide(v.Bytes(row))
	case v.Texts[row].Len != InlineBytes:
		return decodeLong(v.Texts[row].Bytes(v.Heap))
	}
	return v.Texts[row].shortDecimal()
}

// Decimals sets dst to the digits of flat rows of wide DECIMALs, from lo on.
func (v *Vector) Decimals(dst []Int128, lo int) {
	headers := v.Texts[lo:][:len(dst)]
	if asm.UnpackDecimals(View[asm.Int128](dst), View[asm.Header](headers)) {
		return
	}
	for i := range headers {
		if h := &headers[i]; h.Len != InlineBytes {
			dst[i] = decodeLong(h.Bytes(v.Heap))
		}
	}
}

// SetDecimal gives a row the digits of x, which fit v's type.
func (v *Vector) SetDecimal(row int, x Int128) {
	if len(v.Ints) > 0 {
		v.Ints[row] = x.Int64()
		return
	}
	v.SetDecimals(row, []Int128{x})
}

// ShortDigits is the most that a DECIMAL which lies in its [Header] has.
const ShortDigits = 29

// SetDecimals is [Vector.SetDecimal] for rows of wide DECIMALs from lo on. It reports
// whether all lie in their headers.
func (v *Vector) SetDecimals(lo int, src []Int128) (short bool) {
	v.Flatten()
	headers := v.Texts[lo:][:len(src)]
	if asm.PackDecimals(View[asm.Header](headers), View[asm.Int128](src)) {
		return true
	}
	for i, x := range src {
		if !asm.IsShortDecimal(x.Hi) {
			v.setLongDecimal(&headers[i], x)
		}
	}
	return false
}

func (v *Vector) setLongDecimal(h *Header, x Int128) {
	at, sign := len(v.Heap), ^byte(x.Hi>>63)
	v.Heap = Grown(v.Heap, longBytes)[:at+longBytes]
	encoded := (*[longBytes]byte)(v.Heap[at:])
	encoded[0] = sign
	binary.BigEndian.PutUint64(encoded[1:], uint64(x.Hi))
	binary.BigEndian.PutUint64(encoded[9:], x.Lo)
	h.Len, h.Rest = longBytes, uint64(at)
	binary.BigEndian.PutUint32(h.Prefix[:], uint32(sign)<<24|uint32(uint64(x.Hi)>>40))
}

// AppendDecimal adds a row with the digits of x, which fit v's type.
func (v *Vector) AppendDecimal(x Int128) {
	if !v.Type.InBytes() {
		v.AppendInt(x.Int64())
		return
	}
	v.AppendText(nil)
	v.SetDecimal(len(v.Texts)-1, x)
}

// A DECIMAL of more than [NarrowDigits] is held as its big-endian two's complement, in
// one of two sizes. The short one has any 28 digits, and just fills a [Header]:
//
//	+-----------------------------------------------+
//	| digits:12B, with the sign bit flipped         |  if its first byte is 01 to fe
//	+----------------------------------+------------+
//	| 00 if negative, and otherwise ff | digits:16B |  if not
//	+----------------------------------+------------+
const longBytes = 1 + 16

func (h *Header) shortDecimal() Int128 {
	hi, lo := asm.UnpackDecimal(uint64(binary.LittleEndian.Uint32(h.Prefix[:]))<<32, h.Rest)
	return Int128{int64(hi), lo}
}

func decodeLong(b []byte) Int128 {
	if len(b) != longBytes { // under a NULL
		return Int128{}
	}
	return Int128{int64(binary.BigEndian.Uint64(b[1:])), binary.BigEndian.Uint64(b[9:])}
}

func decodeWide(b []byte) Int128 {
	if len(b) != InlineBytes {
		return decodeLong(b)
	}
	h := MakeHeader(b, 0)
	return h.shortDecimal()
}

// Append appends x as a number with scale digits after its point.
func (x Int128) Append(dst []byte, scale int) []byte {
	const zeros = "000000000000000000000000000000000000000"
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	var buf [MaxDigits + 2]byte
	digits := buf[:0]
	if x.Hi == 0 {
		digits = strconv.AppendUint(digits, x.Lo, 10)
	} else {
		high, low := bits.Div64(uint64(x.Hi), x.Lo, 1e19)
		var lowBuf [19]byte
		lowDigits := strconv.AppendUint(lowBuf[:0], low, 10)
		digits = append(append(strconv.AppendUint(digits, high, 10), zeros[:19-len(lowDigits)]...), lowDigits...)
	}
	switch whole := len(digits) - scale; {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	default:
		return append(append(append(dst, "0."...), zeros[:-whole]...), digits...)
	}
}

// Float returns the double nearest to x with scale digits after its point.
func (x Int128) Float(scale int) float64 {
	if n := x.Int64(); x.IsInt64() && -1<<53 <= n && n <= 1<<53 && scale <= 22 {
		return float64(n) / math.Pow10(scale) // both are exact, so this rounds once
	}
	var buf [MaxDigits + 4]byte
	f, _ := strconv.ParseFloat(BytesString(x.Append(buf[:0], scale)), 64)
	return f
}
