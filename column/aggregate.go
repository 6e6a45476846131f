package column

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Sum is the total of Count values: Float for a float column, and otherwise
// the 128-bit integer Hi, Lo.
type Sum struct {
	Hi    int64
	Lo    uint64
	Float float64
	Count int
}

// Sum adds the numbers that mask selects in a block, skipping NULLs. A nil
// mask selects all. Stored decimals are added exactly, then rounded.
func (r *Reader) Sum(block int, mask vec.Mask, s *Scratch) (Sum, error) {
	p, err := r.load(block, s)
	if err != nil {
		return Sum{}, err
	}
	var room blockMask
	mask, count := p.present(mask, &room)
	sum := Sum{Count: count}
	switch {
	case count == 0:
	case p.encoding == encFloat:
		s.Kernels.add(opSum, formF64)
		sum.Float = asm.SumFloats(p.floats(s), mask)
	case r.typ.IsFloat():
		// A block of integers below asm.DecimalLimit cannot overflow 64 bits.
		sum.addInts(p, mask, s)
		sum = Sum{Float: float64(int64(sum.Lo)) / p.power(), Count: count}
	default:
		sum.addInts(p, mask, s)
	}
	return sum, nil
}

// SumSpan is [Reader.Sum] for all the rows of blocks lo to hi-1.
func (r *Reader) SumSpan(lo, hi int, s *Scratch) (total Sum, err error) {
	for block := lo; block < hi && err == nil; block++ {
		var sum Sum
		sum, err = r.Sum(block, nil, s)
		total.add(sum.Hi, sum.Lo)
		total.Float, total.Count = total.Float+sum.Float, total.Count+sum.Count
	}
	return total, err
}

// addInts adds the sum.Count rows that mask selects.
func (sum *Sum) addInts(p payload, mask vec.Mask, s *Scratch) {
	switch {
	case p.hasExceptions():
		var room blockMask
		chosen, count := p.chosenLanes(mask, &room)
		sum.addLanes(p.lanes(), chosen, count, s)
		sum.addTimes(p.param, sum.Count-count)
	case p.encoding == encRuns && mask == nil:
		sum.addRuns(p, s)
	default:
		sum.addLanes(p.rowLanes(s), mask, sum.Count, s)
	}
}

// addLanes adds the integers of the count lanes that mask selects.
func (sum *Sum) addLanes(l lanes, mask vec.Mask, count int, s *Scratch) {
	l = l.whole(s)
	sum.addTimes(l.base, count)
	var total uint64
	switch l.width {
	case 0:
		return
	case 1:
		total = uint64(l.countOnes(mask))
	case 8:
		total = asm.SumLanes(l.u8(), mask)
	case 16:
		total = asm.SumLanes(l.u16(), mask)
	case 32:
		total = asm.SumLanes(l.u32(), mask)
	default:
		sum.add(asm.SumInts(l.i64(), mask))
	}
	s.Kernels.add(opSum, l.form())
	hi, lo := bits.Mul64(total, uint64(l.scale))
	sum.add(int64(hi), lo)
}

func (sum *Sum) add(hi int64, lo uint64) {
	var carry uint64
	sum.Lo, carry = bits.Add64(sum.Lo, lo, 0)
	sum.Hi += hi + int64(carry)
}

func (sum *Sum) addTimes(x int64, times int) {
	hi, lo := bits.Mul64(uint64(x), uint64(times))
	sum.add(int64(hi)-x>>63&int64(times), lo)
}

// countOnes counts the selected lanes of one bit that are set.
func (l lanes) countOnes(mask vec.Mask) int {
	var room blockMask
	ones := room.over(l.n)
	copy(ones, l.mask())
	asm.And(ones, mask)
	return asm.Count(ones)
}

// MinMax returns the least and greatest of the numbers that mask selects in a
// block, or NULLs if it selects none. A nil mask selects all.
func (r *Reader) MinMax(block int, mask vec.Mask, s *Scratch) (lo, hi vec.Value, err error) {
	if len(mask) == 0 {
		stats := r.BlockStats(block)
		return stats.Min, stats.Max, nil
	}
	p, err := r.load(block, s)
	if err != nil {
		return lo, hi, err
	}
	var room blockMask
	mask, count := p.present(mask, &room)
	switch {
	case count == 0:
		return vec.Value{Type: r.typ}, vec.Value{Type: r.typ}, nil
	case count == p.rows-p.nulls || p.min == p.max:
		return keyValue(r.typ, p.min), keyValue(r.typ, p.max), nil
	case p.encoding == encFloat:
		s.Kernels.add(opMinMax, formF64)
		least, greatest := asm.MinMaxFloats(p.floats(s), mask)
		return vec.FloatValue(r.typ, least), vec.FloatValue(r.typ, greatest), nil
	}
	least, greatest := minMaxInts(p, mask, count, s)
	if r.typ.IsFloat() {
		return vec.FloatValue(r.typ, float64(least)/p.power()), vec.FloatValue(r.typ, float64(greatest)/p.power()), nil
	}
	return vec.IntValue(r.typ, least), vec.IntValue(r.typ, greatest), nil
}

// minMaxInts returns the extremes of the count rows that mask selects.
func minMaxInts(p payload, mask vec.Mask, count int, s *Scratch) (lo, hi int64) {
	if p.hasExceptions() {
		var room blockMask
		chosen, exceptions := p.chosenLanes(mask, &room)
		if exceptions == 0 {
			return p.param, p.param
		}
		if lo, hi = p.lanes().minMax(chosen, exceptions, s); exceptions < count {
			return min(lo, p.param), max(hi, p.param)
		}
		return lo, hi
	}
	return p.rowLanes(s).minMax(mask, count, s)
}

// minMax returns the extremes of the count lanes that mask selects.
func (l lanes) minMax(mask vec.Mask, count int, s *Scratch) (lo, hi int64) {
	s.Kernels.add(opMinMax, l.form())
	switch l = l.whole(s); l.width {
	case 1:
		ones := l.countOnes(mask)
		return l.value(uint64(ones / count)), l.value(uint64(min(ones, 1)))
	case 0, 8:
		return minMaxLanes(l.u8(), l.packing, mask)
	case 16:
		return minMaxLanes(l.u16(), l.packing, mask)
	case 32:
		return minMaxLanes(l.u32(), l.packing, mask)
	}
	return asm.MinMaxInts(l.i64(), mask)
}

func minMaxLanes[T asm.Narrow](src []T, p packing, mask vec.Mask) (lo, hi int64) {
	least, greatest := asm.MinMaxLanes(src, mask)
	return p.value(uint64(least)), p.value(uint64(greatest))
}
