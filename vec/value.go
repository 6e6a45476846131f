package vec

import (
	"cmp"
	"math"
	"strings"
)

// Value is one SQL value, in the field that its type's layout names.
// The zero Value is an untyped NULL.
type Value struct {
	Type  Type
	Valid bool // false for NULL
	// Raw marks bytes from Go, which are text or BINARY as their place asks.
	Raw   *Raw
	Int   int64
	Float float64
	// Text also keeps the digits of a DOUBLE literal, which is exact beside a DECIMAL.
	Text string
}

// Raw goes with a [Value] whose type is not settled until it is used.
type Raw struct {
	// OnRepair, if set, is called when the bytes become text but are not UTF-8.
	OnRepair func()
}

// IntValue returns a value of a type with [IntLayout].
func IntValue(t Type, x int64) Value { return Value{Type: t, Valid: true, Int: x} }

// FloatValue returns a FLOAT or DOUBLE.
func FloatValue(t Type, x float64) Value { return Value{Type: t, Valid: true, Float: x} }

// TextValue returns a VARCHAR.
func TextValue(s string) Value { return Value{Type: Varchar, Valid: true, Text: s} }

// BoolValue returns a BOOLEAN.
func BoolValue(b bool) Value {
	if b {
		return IntValue(Bool, 1)
	}
	return IntValue(Bool, 0)
}

// Compare orders two values of one layout, neither of them NULL.
func (v Value) Compare(w Value) int {
	switch v.Type.Layout() {
	case FloatLayout:
		return cmp.Compare(FloatKey(v.Float), FloatKey(w.Float))
	case TextLayout:
		return strings.Compare(v.Text, w.Text)
	}
	return cmp.Compare(v.Int, w.Int)
}

// FloatKey maps a float to an integer with SQL's order and equality: the two
// zeros are one value, and every NaN is one value above all others.
func FloatKey(x float64) int64 {
	if math.IsNaN(x) {
		return math.MaxInt64
	}
	bits := int64(math.Float64bits(x))
	if bits < 0 {
		return math.MinInt64 - bits
	}
	return bits
}

// KeyFloat is the inverse of [FloatKey].
func KeyFloat(key int64) float64 {
	if key < 0 {
		key = math.MinInt64 - key
	}
	return math.Float64frombits(uint64(key))
}
