package fn

import (
	"bytes"
	"strconv"

	"github.com/tsdb/tsdb/vec"
)

// numeral is a number as it is written, such as -12.5e3.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func scanNumeral(text []byte) (n numeral, ok bool) {
	if text, n.negative = cutMinus(text); !n.negative {
		text = bytes.TrimPrefix(text, []byte{'+'})
	}
	n.whole, text = cutLeadingDigits(text)
	if len(text) > 0 && text[0] == '.' {
		n.fraction, text = cutLeadingDigits(text[1:])
	}
	if len(text) > 0 {
		exponent, err := strconv.ParseInt(string(text[1:]), 10, 16)
		if text[0]|0x20 != 'e' || err != nil {
			return numeral{}, false
		}
		n.exponent = int(exponent)
	}
	return n, len(n.whole)+len(n.fraction) > 0
}

func cutLeadingDigits(text []byte) (leading, rest []byte) {
	_, rest = digits(0, text)
	return text[:len(text)-len(rest)], rest
}

// digit returns the digit at a place counted from the first that is written.
func (n *numeral) digit(i int) int64 {
	switch {
	case i < 0 || i >= len(n.whole)+len(n.fraction):
		return 0
	case i < len(n.whole):
		return int64(n.whole[i] - '0')
	}
	return int64(n.fraction[i-len(n.whole)] - '0')
}

// scaled returns n's digits to this many places after the point, with a half
// rounded away from zero, unless they are more than any DECIMAL has.
func (n *numeral) scaled(scale int) (x vec.Int128, ok bool) {
	end := len(n.whole) + n.exponent + scale
	for i := 0; i < end; {
		count, part := min(end-i, vec.NarrowDigits), int64(0)
		if !x.Fits(vec.MaxDigits - count) {
			return vec.Int128{}, false
		}
		for range count {
			part = 10*part + n.digit(i)
			i++
		}
		x, _ = x.Mul(vec.Pow10(count))
		x, _ = x.Add(vec.Int128Of(part))
	}
	if x, _ = x.Add(vec.Int128Of(bit(n.digit(end) >= 5))); n.negative {
		x = x.Neg()
	}
	return x, x.Fits(vec.MaxDigits)
}

func decimalParser(t vec.Type) func(*vec.Vector, []byte) error {
	precision, scale := t.Precision(), t.Scale()
	return func(dst *vec.Vector, text []byte) error {
		n, ok := scanNumeral(bytes.TrimSpace(text))
		if !ok {
			return badText(text, t, nil)
		}
		x, ok := n.scaled(scale)
		if !ok || !x.Fits(precision) {
			return badText(text, t, strconv.ErrRange)
		}
		dst.AppendDecimal(x)
		return nil
	}
}

// decimalOf returns the narrowest DECIMAL that has all the digits of text.
func decimalOf(text string) (vec.Value, bool) {
	n, ok := scanNumeral(bytes.TrimSpace(vec.StringBytes(text)))
	if len(n.whole)+len(n.fraction) > vec.MaxDigits {
		n.fraction = bytes.TrimRight(n.fraction, "0")
	}
	scale := max(len(n.fraction)-n.exponent, 0)
	x, fits := n.scaled(scale)
	if !ok || !fits || scale > vec.MaxDigits {
		return vec.Value{}, false
	}
	return narrowestDecimal(x, scale), true
}

func narrowestDecimal(x vec.Int128, scale int) vec.Value {
	precision := max(scale, 1)
	for !x.Fits(precision) {
		precision++
	}
	return vec.DecimalValue(vec.DecimalOf(precision, scale), x)
}

// Exact returns an integer, or a DOUBLE that has kept its digits, as the
// narrowest DECIMAL that equals it.
func Exact(x vec.Value) (vec.Value, bool) {
	switch {
	case x.Valid && x.Type.IsInteger():
		return narrowestDecimal(x.Decimal(), 0), true
	case x.Valid && x.Type == vec.Double:
		return decimalOf(x.Text)
	}
	return vec.Value{}, false
}
