package fn

import (
	"math"
	"strconv"

	"github.com/tsdb/tsdb/vec"
)

// ofDecimal converts from or to a DECIMAL. Halves round away from zero.
func (v conversion) ofDecimal() binder {
	switch from, to := v.from, v.to; {
	case from.IsExact() && to.IsExact(), from == vec.Bool:
		return v.rescaleDecimals()
	case from.IsFloat():
		return checked(to, byRow(floatToDecimal), v.explain)
	case to == vec.Double:
		return plain(to, decimalsToDoubles)
	case to == vec.Float:
		return plain(to, func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
			return decimalsToDoubles(out, args, lo, hi) && narrowFloats(out.Floats[lo:hi], out.Floats[lo:hi])
		})
	case to == vec.Bool:
		return plain(to, byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
			out.Ints[row] = bit(args[0].Decimal(row).Sign() != 0)
			return true
		}))
	}
	return nil
}

func (v conversion) rescaleDecimals() binder {
	from, to := v.from, v.to
	added := to.Scale() - from.Scale()
	factor := vec.Pow10(max(added, -added))
	// Rounding can carry into one more digit, and an integer lacks some values of its last.
	room := wholeDigits(to) - max(wholeDigits(from), int(bit(from == vec.Bool))) - int(bit(added < 0)|bit(to.IsInteger()))
	switch {
	case room >= 0 && from.HeldLike(to):
		return relabel(to)
	case room >= 0 && added > 0 && !to.InBytes():
		return plain(to, unary(func(dst, src []int64) bool { return scaleInts(dst, src, factor.Int64()) }))
	}
	least, greatest := to.Range()
	l := byRow(func(out *vec.Vector, args []*vec.Vector, row int) bool {
		x, ok := args[0].Decimal(row), true
		if added < 0 {
			x = x.DivRound(factor)
		} else {
			x, ok = x.Mul(factor)
		}
		return setDecimal(out, row, x) && ok && (to.InBytes() || x.IsInt64() && least <= x.Int64() && x.Int64() <= greatest)
	})
	if room >= 0 {
		return plain(to, l)
	}
	return checked(to, l, v.explain)
}

func scaleInts(dst, src []int64, factor int64) bool {
	for i, x := range src {
		dst[i] = x * factor
	}
	return true
}

func decimalsToDoubles(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
	src, scale := args[0], args[0].Type.Scale()
	if !src.Type.InBytes() && allWithin(src.Ints[lo:hi], 1<<53) {
		dst, unit := out.Floats[lo:hi], math.Pow10(scale)
		for i, x := range src.Ints[lo:hi] {
			dst[i] = float64(x) / unit
		}
		return true
	}
	for row := lo; row < hi; row++ {
		out.Floats[row] = src.Decimal(row).Float(scale)
	}
	return true
}

// floatToDecimal rounds the digits that a float prints as, so that 1.005 is
// 1.01 although the nearest double is a little less.
func floatToDecimal(out *vec.Vector, args []*vec.Vector, row int) bool {
	x, size := args[0].Floats[row], 64
	if args[0].Type == vec.Float {
		size = 32
	} else if scaled := x * math.Pow10(out.Type.Scale()); math.Abs(scaled) < 1e14 {
		if whole := math.RoundToEven(scaled); math.Abs(scaled-whole) < 0.4 { // too far from a half for any error to matter
			return setDecimal(out, row, vec.Int128Of(int64(whole)))
		}
	}
	var buf [32]byte
	n, ok := scanNumeral(strconv.AppendFloat(buf[:0], x, 'e', -1, size))
	digits, fits := n.scaled(out.Type.Scale())
	return setDecimal(out, row, digits) && ok && fits
}
