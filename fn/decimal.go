package fn

import (
	"fmt"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// narrowScale is the greatest scale at which a product of narrow DECIMALs stays
// narrow, and so fast. With more, too few digits would be left before its point.
const narrowScale = 8

func wholeDigits(t vec.Type) int { return t.Precision() - t.Scale() }

// decimalHolding returns the DECIMAL with these digits before and after its
// point, or with as many before it as there is room for.
func decimalHolding(whole, scale int) vec.Type {
	return vec.DecimalOf(min(max(whole+scale, 1), vec.MaxDigits), scale)
}

// exactType returns the type of an argument beside a DECIMAL: its own, or for
// a constant integer the narrowest DECIMAL that holds it.
func (c *call) exactType(i int) vec.Type {
	if x := c.Args[i].Const; x != nil && x.Type.IsInteger() {
		if exact, ok := Exact(*x); ok {
			return exact.Type
		}
	}
	return c.Params[i]
}

// summing implements the addition or subtraction of DECIMALs.
func summing(narrow func(dst, a, b []int64) bool, wide wideOperator) binder {
	return func(c *call) (*Scalar, error) {
		a, b := c.exactType(0), c.exactType(1)
		whole, scale := max(wholeDigits(a), wholeDigits(b)), max(a.Scale(), b.Scale())
		if whole+scale > vec.NarrowDigits {
			result := decimalHolding(whole+1, scale)
			return wideResult(result, whole+1+scale, [2]int{scale - a.Scale(), scale - b.Scale()}, wide)(c)
		}
		c.Params = []vec.Type{decimalHolding(wholeDigits(a), scale), decimalHolding(wholeDigits(b), scale)}
		result := vec.DecimalOf(min(whole+1+scale, vec.NarrowDigits), scale)
		return narrowResult(result, whole+1+scale, narrow)(c)
	}
}

// setDecimal sets a row, and reports whether x fits it.
func setDecimal(out *vec.Vector, row int, x vec.Int128) bool {
	out.SetDecimal(row, x)
	return x.Fits(out.Type.Precision())
}

func bindDecimalProduct(c *call) (*Scalar, error) {
	a, b := c.exactType(0), c.exactType(1)
	digits, scale := a.Precision()+b.Precision(), a.Scale()+b.Scale()
	switch narrow := max(a.Precision(), b.Precision()) <= vec.NarrowDigits; {
	case scale > vec.MaxDigits:
		return nil, fmt.Errorf("%s * %s would have %d digits after its point: cast one of them to a smaller scale, or to DOUBLE", a, b, scale)
	case digits <= vec.NarrowDigits, narrow && scale <= narrowScale:
		return narrowResult(vec.DecimalOf(min(digits, vec.NarrowDigits), scale), digits, asm.MultiplyInts)(c)
	}
	return wideResult(decimalHolding(digits-scale, scale), digits, [2]int{}, multiplyWide)(c)
}

func bindDecimalRemainder(c *call) (*Scalar, error) {
	result, _ := Common(c.exactType(0), c.exactType(1))
	left, right := vec.Pow10(result.Scale()-c.Params[0].Scale()), vec.Pow10(result.Scale()-c.Params[1].Scale())
	return unlessByZero(result, func(out *vec.Vector, args []*vec.Vector, row int) bool {
		a, aFits := args[0].Decimal(row).Mul(left)
		b, bFits := args[1].Decimal(row).Mul(right)
		if !aFits || !bFits {
			return false
		}
		_, rest := a.QuoRem(b)
		return setDecimal(out, row, rest)
	})(c)
}

// decimalResult implements a function whose results have up to this many
// digits, and so can fail only if its type has fewer.
func decimalResult(result vec.Type, digits int, l loop) binder {
	if digits <= result.Precision() {
		return plain(result, l)
	}
	return checked(result, l, func(c *call, args []*vec.Vector, row int) error {
		wider := "DOUBLE"
		if !result.InBytes() {
			wider = "a DECIMAL of more than 18 digits"
		}
		return fmt.Errorf("%w for %s: cast an operand to %s", overflow(c, args, row), result, wider)
	})
}

// narrowResult is [decimalResult] for a loop over integers that knows no precision.
func narrowResult(result vec.Type, digits int, f func(dst, a, b []int64) bool) binder {
	if digits <= result.Precision() {
		return plain(result, binary(f))
	}
	_, limit := result.Range()
	return decimalResult(result, digits, binary(func(dst, a, b []int64) bool { return f(dst, a, b) && allWithin(dst, limit) }))
}

// allWithin reports whether no value is further from zero than limit.
func allWithin(values []int64, limit int64) bool {
	least, greatest := asm.MinMaxInts(values, nil)
	return least >= -limit && greatest <= limit
}

// mappingDecimals implements a function that keeps the type of a DECIMAL.
func mappingDecimals(f func(vec.Int128) vec.Int128) binder {
	return func(c *call) (*Scalar, error) {
		return plain(c.Params[0], byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
			return setDecimal(out, row, f(args[0].Decimal(row)))
		}))(c)
	}
}
