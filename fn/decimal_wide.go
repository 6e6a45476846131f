package fn

import (
	"math/bits"

	"github.com/tsdb/tsdb/vec"
)

// wideRows is how many rows of wide DECIMALs are unpacked at a time, to stay in the L1 cache.
const wideRows = 256

// wideOperator replaces each of a with its result beside b, and reports whether all fit 128 bits.
type wideOperator func(a, b []vec.Int128) bool

// wideResult is [decimalResult] for an operator whose operands first gain so many digits.
func wideResult(result vec.Type, digits int, gained [2]int, operate wideOperator) binder {
	return perGoroutine(func() binder {
		return decimalResult(result, digits, (&wideLoop{gained: gained, operate: operate}).run)
	})
}

type wideLoop struct {
	gained   [2]int
	operate  wideOperator
	operands [2][]vec.Int128
}

func (w *wideLoop) run(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
	fits := true
	for ; lo < hi; lo += wideRows {
		for i := range w.operands {
			w.operands[i] = vec.Sized(w.operands[i], min(wideRows, hi-lo))
			fits = loadDecimals(w.operands[i], args[i], lo, w.gained[i]) && fits
		}
		fits = w.operate(w.operands[0], w.operands[1]) && fits
		fits = storeDecimals(out, lo, w.operands[0]) && fits
	}
	return fits
}

// loadDecimals sets dst to rows of src from lo on, with some more digits, and reports
// whether they fit.
func loadDecimals(dst []vec.Int128, src *vec.Vector, lo, gained int) bool {
	factor := vec.Pow10(gained)
	if !src.Type.InBytes() && gained > 0 && factor.IsInt64() {
		for i, x := range src.Ints[lo:][:len(dst)] {
			dst[i] = vec.Product(x, factor.Int64())
		}
		return true
	}
	if src.Type.InBytes() {
		src.Decimals(dst, lo)
	} else {
		for i, x := range src.Ints[lo:][:len(dst)] {
			dst[i] = vec.Int128Of(x)
		}
	}
	all := true
	for i := 0; gained > 0 && i < len(dst); i++ {
		var fits bool
		dst[i], fits = dst[i].Mul(factor)
		all = all && fits
	}
	return all
}

// storeDecimals sets rows of out from lo on, and reports whether all fit its type.
func storeDecimals(out *vec.Vector, lo int, src []vec.Int128) bool {
	precision, all := out.Type.Precision(), true
	if out.SetDecimals(lo, src) && precision >= vec.ShortDigits {
		return true
	}
	surely := vec.Pow10(precision).Hi // is above the high half of any number that need not be tested
	for _, x := range src {
		if x.Hi >= surely || x.Hi <= -surely {
			all = all && x.Fits(precision)
		}
	}
	return all
}

func addWide(a, b []vec.Int128) bool {
	all := int64(1)
	for i, y := range b[:len(a)] {
		sum, fits := a[i].Add(y)
		a[i], all = sum, all&bit(fits)
	}
	return all != 0
}

func subtractWide(a, b []vec.Int128) bool {
	all := int64(1)
	for i, y := range b[:len(a)] {
		difference, fits := a[i].Sub(y)
		a[i], all = difference, all&bit(fits)
	}
	return all != 0
}

func multiplyWide(a, b []vec.Int128) bool {
	all := true
	for i := 0; i < len(a); i++ {
		if i += multiplySmall(a[i:], b[i:]); i < len(a) {
			var fits bool
			a[i], fits = a[i].Mul(b[i])
			all = all && fits
		}
	}
	return all
}

// multiplySmall goes on for as long as a has up to 95 bits and b up to 31, when no sign
// or overflow needs care, and returns for how many rows that is.
func multiplySmall(a, b []vec.Int128) int {
	b = b[:len(a)]
	for i, x := range a {
		y := b[i]
		if uint64(x.Hi+1<<31)>>32|uint64(y.Hi)|y.Lo>>31 != 0 {
			return i
		}
		carry, low := bits.Mul64(x.Lo, y.Lo)
		a[i] = vec.Int128{Hi: x.Hi*int64(y.Lo) + int64(carry), Lo: low}
	}
	return len(a)
}
