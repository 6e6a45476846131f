package vec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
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
	case v.Texts[row].Len > 9:
		return decodeLong(v.Texts[row].Bytes(v.Heap))
	}
	return v.Texts[row].shortDecimal()
}

// Decimals sets dst to the digits of flat rows of wide DECIMALs, from lo on.
func (v *Vector) Decimals(dst []Int128, lo int) {
	headers, heap := v.Texts[lo:][:len(dst)], v.Heap
	for i := range headers {
		if h := &headers[i]; h.Len > 9 {
			dst[i] = decodeLong(h.Bytes(heap))
		} else {
			dst[i] = h.shortDecimal()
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

// SetDecimals is [Vector.SetDecimal] for rows of wide DECIMALs from lo on.
func (v *Vector) SetDecimals(lo int, src []Int128) {
	v.Flatten()
	headers, heap := v.Texts[lo:][:len(src)], v.Heap
	for i, x := range src {
		h, sign := &headers[i], x.Hi>>63
		size := (bits.Len64(x.Lo^uint64(sign)) + 7) / 8
		first, second := x.Lo<<uint(64-8*size), uint64(0) // the digits, from the top
		if x.Hi != sign {
			high := (bits.Len64(uint64(x.Hi^sign)) + 7) / 8
			size, first, second = 8+high, uint64(x.Hi)<<(-8*high&63)|x.Lo>>1>>((8*high-1)&63), x.Lo<<(-8*high&63)
		}
		tag := byte(0x80+size) ^ byte(sign)
		h.Len = uint32(1 + size)
		binary.BigEndian.PutUint32(h.Prefix[:], uint32(tag)<<24|uint32(first>>40))
		if size < InlineBytes {
			binary.BigEndian.PutUint64(h.inline()[4:], first<<24|second>>40)
			continue
		}
		at := len(heap)
		if cap(heap)-at < wideBytes {
			heap = Grown(heap, wideBytes*(len(src)-i))
		}
		encoded := (*[wideBytes]byte)(heap[at : at+wideBytes])
		encoded[0] = tag
		binary.BigEndian.PutUint64(encoded[1:], first)
		binary.BigEndian.PutUint64(encoded[9:], second)
		h.Rest, heap = uint64(at), heap[:at+1+size]
	}
	v.Heap = heap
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

// A DECIMAL of more than [NarrowDigits] is held as the n low bytes of its two's
// complement that are not all sign, so up to 26 digits stay in a [Header]:
//
//	+--------------------------------+----------------------+
//	| 0x80+n, or 0x7f-n if negative  | digits:n, big-endian |
//	+--------------------------------+----------------------+
const wideBytes = 1 + 16

// shortDecimal decodes up to 8 bytes of digits.
func (h *Header) shortDecimal() Int128 {
	b, size := h.inline(), 8*uint(max(h.Len, 1)-1)
	sign := int64(b[0]>>7) - 1
	return Int128{sign, binary.BigEndian.Uint64(b[1:])>>(64-size) | uint64(sign)<<size}
}

// decodeLong decodes more.
func decodeLong(b []byte) Int128 {
	sign := uint64(b[0]>>7) - 1
	high := (binary.BigEndian.Uint64(b[1:])^sign)>>(8*(wideBytes-len(b))&63) ^ sign
	return Int128{int64(high), binary.BigEndian.Uint64(b[len(b)-8:])}
}

func decodeWide(b []byte) Int128 {
	if len(b) > 9 {
		return decodeLong(b)
	}
	if len(b) == 0 { // under a NULL
		return Int128{}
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
