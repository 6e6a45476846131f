package asm

import "math"

// AddFloats sets dst, which may be a or b, to a+b.
func AddFloats(dst, a, b []float64) {
	n := avxRows(len(a))
	if n > 0 {
		addFloatsWidest(start(dst, n), start(a, n), start(b, n), n)
	}
	for i := n; i < len(a); i++ {
		dst[i] = a[i] + b[i]
	}
}

// SubtractFloats sets dst to a-b.
func SubtractFloats(dst, a, b []float64) {
	n := avxRows(len(a))
	if n > 0 {
		subtractFloatsWidest(start(dst, n), start(a, n), start(b, n), n)
	}
	for i := n; i < len(a); i++ {
		dst[i] = a[i] - b[i]
	}
}

// MultiplyFloats sets dst to a*b.
func MultiplyFloats(dst, a, b []float64) {
	n := avxRows(len(a))
	if n > 0 {
		multiplyFloatsWidest(start(dst, n), start(a, n), start(b, n), n)
	}
	for i := n; i < len(a); i++ {
		dst[i] = a[i] * b[i]
	}
}

// DivideFloats sets dst to a/b.
func DivideFloats(dst, a, b []float64) {
	n := avxRows(len(a))
	if n > 0 {
		divideFloatsWidest(start(dst, n), start(a, n), start(b, n), n)
	}
	for i := n; i < len(a); i++ {
		dst[i] = a[i] / b[i]
	}
}

// AbsFloats sets dst to the magnitudes of src.
func AbsFloats(dst, src []float64) {
	n := avxRows(len(src))
	if n > 0 {
		absFloatsAVX2(start(dst, n), start(src, n), n)
	}
	for i := n; i < len(src); i++ {
		dst[i] = math.Abs(src[i])
	}
}

// SquareRoots sets dst to the square roots of src.
func SquareRoots(dst, src []float64) {
	n := avxRows(len(src))
	if n > 0 {
		sqrtWidest(start(dst, n), start(src, n), n)
	}
	for i := n; i < len(src); i++ {
		dst[i] = math.Sqrt(src[i])
	}
}

// FloorFloats sets dst to src rounded down.
func FloorFloats(dst, src []float64) {
	n := avxRows(len(src))
	if n > 0 {
		floorWidest(start(dst, n), start(src, n), n)
	}
	for i := n; i < len(src); i++ {
		dst[i] = math.Floor(src[i])
	}
}

// CeilFloats sets dst to src rounded up.
func CeilFloats(dst, src []float64) {
	n := avxRows(len(src))
	if n > 0 {
		ceilWidest(start(dst, n), start(src, n), n)
	}
	for i := n; i < len(src); i++ {
		dst[i] = math.Ceil(src[i])
	}
}

// IntsToFloats sets dst to the floats nearest to src, which may be the same memory.
func IntsToFloats(dst []float64, src []int64) {
	n := avxRows(len(src))
	if n > 0 {
		intsToFloatsAVX2(start(dst, n), start(src, n), n)
	}
	for i := n; i < len(src); i++ {
		dst[i] = float64(src[i])
	}
}
