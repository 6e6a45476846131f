package column

import (
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// packing maps a lane to the integer base + scale*lane. Lanes and scale are
// unsigned, so lanes are in their integers' order. Lanes of 64 bits are the
// exception: they are the integers themselves.
//
// Kernels work on lanes of a whole width. A full block's lanes may be stored in
// fewer bits, as [asm.PackStripes] has them, and are then unpacked for the
// kernels. Striped lanes of 64 bits do count from base.
type packing struct {
	base, scale int64
	width       uint8 // in bits: 0, 1, 8, 16, 32 or 64
	bits        uint8 // that a lane takes as stored
}

// unpacked is the packing of plain int64s.
var unpacked = packing{scale: 1, width: 64, bits: 64}

func (p packing) striped() bool { return p.bits < p.width }

// whole returns the packing of p's lanes when they are not striped.
func (p packing) whole() packing {
	if p.width == 64 {
		return unpacked
	}
	p.bits = p.width
	return p
}

// over returns how n lanes are stored. Unpacking takes time, so they are striped
// only if that saves an eighth.
func (p packing) over(n int) packing {
	if n == vec.BatchRows && p.bits <= p.width-p.width/8 {
		return p
	}
	return p.whole()
}

// widthOf returns the narrowest width that holds a lane.
func widthOf(lane uint64) uint8 {
	switch {
	case lane <= 1:
		return uint8(lane)
	case lane <= math.MaxUint8:
		return 8
	case lane <= math.MaxUint16:
		return 16
	case lane <= math.MaxUint32:
		return 32
	}
	return 64
}

func (p packing) maxLane() uint64 { return 1<<p.width - 1 }

// words returns the 64-bit words that n lanes take.
func (p packing) words(n int) int { return vec.MaskWords(n * int(p.bits)) }

func (p packing) value(lane uint64) int64 { return p.base + p.scale*int64(lane) }

// lanes is n packed integers.
type lanes struct {
	packing
	data []uint64
	n    int
}

func plainLanes(values []int64) lanes { return lanes{unpacked, vec.View[uint64](values), len(values)} }

// unstriped returns l at its whole width, which lasts until s next unpacks any.
func (l lanes) unstriped(s *Scratch) lanes {
	if !l.striped() {
		return l
	}
	var base uint64
	if l.width == 64 {
		base = uint64(l.base)
	}
	s.lanes = vec.Sized(s.lanes, l.whole().words(l.n))
	asm.UnpackStripes(s.lanes, l.data, int(l.width), int(l.bits), base)
	return lanes{l.whole(), s.lanes, l.n}
}

// zeroLanes stands in for lanes of no width, which so need no kernels.
var zeroLanes [vec.BatchRows]uint8

func (l lanes) u8() []uint8 {
	if l.width == 0 {
		return zeroLanes[:l.n]
	}
	return vec.View[uint8](l.data)[:l.n]
}

func (l lanes) mask() vec.Mask { return l.data[:vec.MaskWords(l.n)] }
func (l lanes) u16() []uint16  { return vec.View[uint16](l.data)[:l.n] }
func (l lanes) u32() []uint32  { return vec.View[uint32](l.data)[:l.n] }
func (l lanes) i64() []int64   { return vec.View[int64](l.data)[:l.n] }

// at returns integer j.
func (l lanes) at(j int) int64 {
	if l.width == 0 {
		return l.base
	}
	if l.striped() {
		return l.value(asm.StripedLane(l.data, int(l.width), int(l.bits), j))
	}
	bit := j * int(l.width)
	return l.value(l.data[bit>>6] >> (bit & 63) & l.maxLane())
}

// widen sets dst[j] to integer j, plus slope*j. Lanes of 1 or 64 bits have no slope.
// Like the other kernels, but for pick and at, it takes no striped lanes.
func widen[D asm.Wide](dst []D, l lanes, slope int64) {
	base, scale := D(l.base), D(l.scale)
	switch l.width {
	case 1:
		asm.WidenBits(dst, l.mask(), base, scale)
	case 0, 8:
		asm.Widen(dst, l.u8(), base, scale, D(slope))
	case 16:
		asm.Widen(dst, l.u16(), base, scale, D(slope))
	case 32:
		asm.Widen(dst, l.u32(), base, scale, D(slope))
	default: // too wide for codes, so D is int64
		copy(vec.View[int64](dst), l.i64())
	}
}

// pick sets dst[i] to integer rows[i].
func pick[D asm.Wide](dst []D, l lanes, rows []uint32) {
	if l.striped() {
		pickStriped(dst, l, rows)
		return
	}
	base, scale := D(l.base), D(l.scale)
	switch l.width {
	case 0:
		fill(dst, base)
	case 1:
		pickBits(dst, l.mask(), rows, base, scale)
	case 8:
		pickLanes(dst, l.u8(), rows, base, scale)
	case 16:
		pickLanes(dst, l.u16(), rows, base, scale)
	case 32:
		pickLanes(dst, l.u32(), rows, base, scale)
	default:
		lookUp(vec.View[int64](dst), l.i64(), rows)
	}
}

func pickLanes[D asm.Wide, T asm.Narrow](dst []D, src []T, rows []uint32, base, scale D) {
	dst = dst[:len(rows)]
	i := 0
	for ; i+4 <= len(rows); i += 4 {
		d, r := (*[4]D)(dst[i:i+4]), (*[4]uint32)(rows[i:i+4])
		d[0], d[1] = base+scale*D(src[r[0]]), base+scale*D(src[r[1]])
		d[2], d[3] = base+scale*D(src[r[2]]), base+scale*D(src[r[3]])
	}
	for ; i < len(rows); i++ {
		dst[i] = base + scale*D(src[rows[i]])
	}
}

func pickBits[D asm.Wide](dst []D, src vec.Mask, rows []uint32, base, scale D) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = base + scale*D(src[row>>6]>>(row&63)&1)
	}
}

// lookUp sets dst[i] to table[at[i]].
func lookUp[T any, I asm.Narrow](dst, table []T, at []I) {
	dst = dst[:len(at)]
	i := 0
	for ; i+4 <= len(at); i += 4 {
		d, a := (*[4]T)(dst[i:i+4]), (*[4]I)(at[i:i+4])
		d[0], d[1], d[2], d[3] = table[a[0]], table[a[1]], table[a[2]], table[a[3]]
	}
	for ; i < len(at); i++ {
		dst[i] = table[at[i]]
	}
}

// pickMask sets bit i of dst to bit rows[i] of src.
func pickMask[I uint16 | uint32](dst, src vec.Mask, rows []I) {
	for w := range dst {
		var word uint64
		for i, row := range rows[w*64 : min(w*64+64, len(rows))] {
			word |= src[row>>6] >> (row & 63) & 1 << (i & 63)
		}
		dst[w] = word
	}
}

// fill sets up to a block's rows to x.
func fill[D asm.Wide](dst []D, x D) { asm.Widen(dst, zeroLanes[:], x, 1, 0) }
