package column

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// packing maps a lane to the integer base + scale*lane. Lanes and scale are
// unsigned, so lanes are in their integers' order. Lanes of 64 bits are the
// exception: they are the integers themselves.
//
// Lanes lie side by side, as [asm.Pack] has them, so one load finds any. Kernels
// that compare or add work on lanes of a whole width. Those stored in fewer bits
// are packed, and are unpacked for such kernels.
type packing struct {
	base, scale int64
	bits        uint8 // that a lane takes as stored
	width       uint8 // 0, 1, 8, 16, 32 or 64
}

// plain is the packing of int64s as they are.
var plain = newPacking(0, 1, 64)

// newPacking returns the packing for lanes that need so many bits. Unpacking takes
// time, so they are packed only if that saves about a quarter and a kernel can.
func newPacking(base, scale int64, need int) packing {
	stored, width := need, need
	switch {
	case need <= 1:
	case need <= 4, need == 9, need == 10:
		width = 16
	case need == 11, need == 12:
		stored, width = 12, 16
	case 16 < need && need <= 25:
		width = 32
	case 32 < need && need <= 48:
		width = 64
	default:
		width = 1 << bits.Len(uint(need-1))
		stored = width
	}
	if stored == 64 {
		base, scale = 0, 1
	}
	return packing{base, scale, uint8(stored), uint8(width)}
}

func (p packing) packed() bool { return p.bits < p.width }

func (p packing) maxLane() uint64 { return 1<<p.bits - 1 }

// words returns the 64-bit words that n lanes take.
func (p packing) words(n int) int { return vec.MaskWords(n * int(p.bits)) }

func (p packing) value(lane uint64) int64 { return p.base + p.scale*int64(lane) }

// slackWords is how much must be readable after stored lanes. A column's
// directory, which follows its blocks, is longer.
const slackWords = asm.PackedSlack / 8

// lanes is n integers of one packing.
type lanes struct {
	packing
	data []uint64
	n    int
}

func plainLanes(values []int64) lanes { return lanes{plain, vec.View[uint64](values), len(values)} }

// whole returns l at a whole width, which lasts until s next unpacks any.
func (l lanes) whole(s *Scratch) lanes {
	if !l.packed() {
		return l
	}
	w := lanes{packing: newPacking(l.base, l.scale, int(l.width)), n: l.n}
	s.lanes = vec.Sized(s.lanes, w.words(l.n))
	switch w.data = s.lanes; l.width {
	case 16:
		asm.UnpackNarrow(w.u16(), l.bytes(), int(l.bits))
	case 32:
		asm.Unpack(w.u32(), l.bytes(), int(l.bits), 0, 0)
	default:
		asm.Unpack(w.i64(), l.bytes(), int(l.bits), l.base, 0)
	}
	return w
}

// ints returns the integers, which last until s is next used.
func (l lanes) ints(s *Scratch) []int64 {
	if l.bits == 64 {
		return l.i64()
	}
	ints := s.rowInts(l.n)
	widen(ints, l, 0, s)
	return ints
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

// bytes returns stored lanes with the slack that follows them.
func (l lanes) bytes() []byte {
	if l.width == 0 {
		return zeroLanes[:]
	}
	return vec.View[byte](l.data[:l.words(l.n)+slackWords])
}

// at returns integer j.
func (l lanes) at(j int) int64 {
	if l.bits == 64 {
		return int64(l.data[j])
	}
	return l.value(asm.PackedLane(l.bytes(), uint(l.bits), uint(j)))
}

// widen sets dst[j] to integer j, plus slope*j. Lanes of 1 or 64 bits have no slope.
func widen[D asm.Wide](dst []D, l lanes, slope int64, s *Scratch) {
	if l.packed() && l.scale == 1 {
		asm.Unpack(dst, l.bytes(), int(l.bits), D(l.base), D(slope))
		return
	}
	base, scale := D(l.base), D(l.scale)
	switch l = l.whole(s); l.width {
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

// pick sets dst[i] to integer at[i].
func pick[D asm.Wide](dst []D, l lanes, at []uint32) {
	base, scale := D(l.base), D(l.scale)
	switch l.bits {
	case 8:
		pickLanes(dst, l.u8(), at, base, scale)
	case 16:
		pickLanes(dst, l.u16(), at, base, scale)
	case 32:
		pickLanes(dst, l.u32(), at, base, scale)
	case 64:
		vec.LookUp(vec.View[int64](dst), l.i64(), at)
	default:
		pickPacked(dst, l.bytes(), uint(l.bits), at, base, scale)
	}
}

func pickLanes[D asm.Wide, T asm.Narrow](dst []D, src []T, at []uint32, base, scale D) {
	dst = dst[:len(at)]
	i := 0
	for ; i+4 <= len(at); i += 4 {
		d, a := (*[4]D)(dst[i:i+4]), (*[4]uint32)(at[i:i+4])
		d[0], d[1] = base+scale*D(src[a[0]]), base+scale*D(src[a[1]])
		d[2], d[3] = base+scale*D(src[a[2]]), base+scale*D(src[a[3]])
	}
	for ; i < len(at); i++ {
		dst[i] = base + scale*D(src[at[i]])
	}
}

func pickPacked[D asm.Wide](dst []D, src []byte, bits uint, at []uint32, base, scale D) {
	dst = dst[:len(at)]
	for i, j := range at {
		dst[i] = base + scale*D(asm.PackedLane(src, bits, uint(j)))
	}
}

// PickBits sets bit i of dst to bit rows[i] of src.
func PickBits[I uint16 | uint32](dst, src vec.Mask, rows []I) {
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
