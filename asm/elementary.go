package asm

import (
	"math"
	"unsafe"
)

// Function is an elementary function of one or two doubles. Its kernel errs by
// less than one unit in the last place, and leaves unusual arguments, such as NaN,
// infinities and those whose results are near overflow, to the twin. The last digit
// may depend on the [Level], but never on a row's place or neighbours.
type Function struct {
	kernel func(dst, a, b unsafe.Pointer, n int) (sum uint64)
	twin   func(a, b float64) float64
}

// The functions. Those of one argument ignore the second.
var (
	Cbrt  = Function{cbrtWidest, func(x, _ float64) float64 { return math.Cbrt(x) }}
	Exp   = Function{expWidest, exp}
	Log   = Function{logWidest, ln}
	Log2  = Function{log2Widest, log2}
	Log10 = Function{log10Widest, log10}
	Pow   = Function{powWidest, pow}
	Sin   = Function{sinWidest, func(x, _ float64) float64 { return math.Sin(x) }}
	Cos   = Function{cosWidest, func(x, _ float64) float64 { return math.Cos(x) }}
	Asin  = Function{asinWidest, func(x, _ float64) float64 { return math.Asin(x) }}
	Acos  = Function{acosWidest, func(x, _ float64) float64 { return math.Acos(x) }}
	Atan  = Function{atanWidest, func(x, _ float64) float64 { return math.Atan(x) }}
	Atan2 = Function{atan2Widest, atan2}
	Tanh  = Function{tanhWidest, func(x, _ float64) float64 { return math.Tanh(x) }}
)

// functionRows is the fewest rows that the kernel of a [Function] takes.
const functionRows = 8

// Apply sets dst, which is neither a nor b, to the function of each row of those.
func (f Function) Apply(dst, a, b []float64) {
	dst, b = dst[:len(a)], b[:len(a)]
	if level < avx2 {
		for i, x := range a {
			dst[i] = f.twin(x, b[i])
		}
	} else if len(a) > 0 && !f.applyKernel(dst, a, b) {
		for i, result := range dst {
			if isNaN(result) {
				dst[i] = f.twin(a[i], b[i])
			}
		}
	}
}

// applyKernel reports whether it has left no row to the twin.
func (f Function) applyKernel(dst, a, b []float64) (complete bool) {
	if len(a) < functionRows {
		var padded [3][functionRows]float64
		copy(padded[1][:], a)
		copy(padded[2][:], b)
		f.applyKernel(padded[0][:], padded[1][:], padded[2][:])
		copy(dst, padded[0][:])
		return false
	}
	run := func(from, n int) float64 {
		return math.Float64frombits(f.kernel(start(dst[from:], n), start(a[from:], n), start(b[from:], n), n))
	}
	sum := run(0, len(a)&^(functionRows-1))
	if len(a)%functionRows != 0 {
		sum += run(len(a)-functionRows, functionRows) // some rows a second time
	}
	return !isNaN(sum)
}

// exp goes up to the greatest double, which [math.Exp] on amd64 stops short of.
func exp(x, _ float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// ln is right for subnormals, which [math.Log] on amd64 takes for normal numbers.
func ln(x, _ float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// log2 keeps the digits that [math.Log2] loses just above one.
func log2(x, _ float64) float64 {
	if x > 1 && x < 2 {
		return math.Log(x) * math.Log2E
	}
	return math.Log2(x)
}

// atan2 has the sign of y, which [math.Atan2] loses when y/x underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// log10 is exact for powers of ten, which [math.Log10] is not.
func log10(x, _ float64) float64 {
	y := ln(x, 0) * math.Log10E
	if whole := math.RoundToEven(y); math.Abs(y) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case x > 0x1p-30 && x < 0x1p30 && math.Abs(y) <= 32:
		return moderatePower(x, y)
	case x > 0 && x < 0x1p-1022 && math.Abs(y) < 2 && math.Abs(y) != 1: // see ln
		return math.Pow(x*0x1p64, y) * math.Pow(0x1p-64, y)
	}
	return math.Pow(x, y)
}

// moderatePower works as [math.Pow] does, but without the guards against
// overflow that take most of its time.
func moderatePower(x, y float64) float64 {
	whole, result := math.Trunc(math.Abs(y)), 1.0
	if fraction := math.Abs(y) - whole; fraction == 0.5 {
		result = math.Sqrt(x)
	} else if fraction != 0 {
		whole += float64(bit(fraction > 0.5))
		result = math.Exp((math.Abs(y) - whole) * math.Log(x))
	}
	for n := int(whole); n > 0; n, x = n>>1, x*x {
		if n&1 != 0 {
			result *= x
		}
	}
	if y < 0 {
		return 1 / result
	}
	return result
}
