package column

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// encodeFloats completes b, whose rows and nulls are set.
func (e *encoder) encodeFloats(b *block, values []float64) payload {
	p := e.chooseFloats(b, values)
	lo, hi := asm.MinMaxFloats(values, nil)
	b.min, b.max = vec.FloatKey(lo), vec.FloatKey(hi)
	return p
}

func (e *encoder) chooseFloats(b *block, values []float64) payload {
	bits := vec.View[int64](values)
	if lo, hi := asm.MinMaxInts(bits, nil); lo == hi {
		b.packing = packing{base: lo, scale: 1}
		return e.store(b, encFloat, nil)
	}
	raw := block{rows: b.rows, nulls: b.nulls, encoding: encFloat, packing: plain}
	if fitFloat32(values) {
		raw.packing = newPacking(0, 1, 32)
	}
	e.decimals = vec.Sized(e.decimals, len(values))
	if exponent, ok := ToDecimals(e.decimals, values); ok {
		b.exponent = exponent
		p := e.encodeInts(b, e.decimals)
		if len(p.data) < raw.payloadWords() {
			return p
		}
	}
	if *b = raw; b.width == 64 {
		return e.store(b, encFloat, bits)
	}
	p := e.allocate(b)
	narrow := p.float32s()
	for i, x := range values {
		narrow[i] = float32(x)
	}
	return p
}

func sameBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

func fitFloat32(values []float64) bool {
	for _, x := range values {
		if !sameBits(float64(float32(x)), x) {
			return false
		}
	}
	return true
}

// decimalAtLeast returns the least integer that decodes to x or more.
func decimalAtLeast(x, power float64) int64 {
	k := int64(x*power) - 2 // below the answer, however the product was rounded
	for float64(k)/power < x {
		k++
	}
	return k
}

func (p payload) power() float64      { return powersOfTen[p.exponent] }
func (p payload) float32s() []float32 { return vec.View[float32](p.data)[:p.rows] }

// readFloats decodes the chosen rows.
func readFloats(dst []float64, p payload, c *selection, s *Scratch) {
	ints := vec.View[int64](dst)
	switch {
	case p.encoding != encFloat:
		readInts(ints, p, c, s)
		asm.Decimals(dst, ints, p.power())
	case p.width != 32:
		readInts(ints, p, c, s)
	case c.count == p.rows:
		s.Kernels.add(opWiden, formF32)
		asm.WidenFloats(dst, p.float32s())
	default:
		src := p.float32s()
		for i, row := range c.listed() {
			dst[i] = float64(src[row])
		}
	}
}

// floats returns all the block's rows, for reading until s is next used.
func (p payload) floats(s *Scratch) []float64 {
	if p.encoding == encFloat && p.width == 64 {
		return vec.View[float64](p.data)[:p.rows]
	}
	dst := vec.View[float64](s.rowInts(p.rows))
	readFloats(dst, p, &selection{count: p.rows}, s)
	return dst
}

// matchFloats marks the rows whose vec.FloatKey is in set, which has been
// narrowed to the block's bounds.
func matchFloats(dst vec.Mask, p payload, set *intSet, s *Scratch) {
	lo, hi := vec.KeyFloat(set.lo), vec.KeyFloat(set.hi)
	if math.IsNaN(hi) && set.hi != math.MaxInt64 {
		hi = math.Inf(1) // an open bound at NaN
	}
	switch {
	case set.values != nil:
		floats, keys := p.floats(s), s.rowInts(p.rows)
		for i, x := range floats {
			keys[i] = vec.FloatKey(x)
		}
		plainLanes(keys).match(dst, set, s)
	case p.encoding != encFloat:
		matchInts(dst, p, &intSet{lo: decimalAtLeast(lo, p.power()), hi: -decimalAtLeast(-hi, p.power())}, s)
	case p.width == 32:
		s.Kernels.add(opRange, formF32)
		asm.RangeFloat(dst, p.float32s(), float32AtLeast(lo), -float32AtLeast(-hi))
	default:
		s.Kernels.add(opRange, formF64)
		asm.RangeFloat(dst, p.floats(s), lo, hi)
	}
}

func float32AtLeast(x float64) float32 {
	near := float32(x)
	if float64(near) < x {
		return math.Nextafter32(near, float32(math.Inf(1)))
	}
	return near
}
