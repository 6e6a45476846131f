package column

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Picks is chosen rows of a segment, arranged by block.
type Picks struct {
	rows   []uint32 // within their blocks
	blocks []pickedBlock
}

// pickedBlock is the block of picks lo to hi-1.
type pickedBlock struct{ block, lo, hi int }

// Set makes p some rows, which ascend.
func (p *Picks) Set(rows []uint32) {
	p.rows, p.blocks = vec.Sized(p.rows, len(rows)), p.blocks[:0]
	for lo, hi := 0, 0; lo < len(rows); lo = hi {
		block := rows[lo] / vec.BatchRows
		for ; hi < len(rows) && rows[hi]/vec.BatchRows == block; hi++ {
			p.rows[hi] = rows[hi] % vec.BatchRows
		}
		p.blocks = append(p.blocks, pickedBlock{int(block), lo, hi})
	}
}

// Gather is [Reader.Read] for rows of any blocks.
func (r *Reader) Gather(dst *vec.Vector, picks *Picks, s *Scratch) error {
	switch {
	case r.dictionary != nil:
		dst.ResizeCoded(r.typ, r.dictionary, len(picks.rows))
	case r.typ.InBytes():
		return r.gatherText(dst, picks, s)
	default:
		dst.Resize(r.typ, len(picks.rows))
	}
	return r.eachPicked(picks, s, func(p payload, b pickedBlock) error {
		rows := picks.rows[b.lo:b.hi]
		switch {
		case r.dictionary != nil:
			readInts(dst.Codes[b.lo:b.hi], p, rows, s)
		case r.typ.IsFloat():
			readFloats(dst.Floats[b.lo:b.hi], p, rows, s)
		default:
			readInts(dst.Ints[b.lo:b.hi], p, rows, s)
		}
		if valid := p.valid(); valid != nil {
			for i, row := range rows {
				if !valid.Get(int(row)) {
					dst.SetNull(b.lo + i)
				}
			}
		}
		return nil
	})
}

func (r *Reader) gatherText(dst *vec.Vector, picks *Picks, s *Scratch) error {
	dst.Reset(r.typ)
	return r.eachPicked(picks, s, func(_ payload, b pickedBlock) error {
		if err := r.Read(&s.part, b.block, picks.rows[b.lo:b.hi], s); err != nil {
			return err
		}
		dst.Append(&s.part, 0, b.hi-b.lo)
		return nil
	})
}

// prefetchRows is about how many scattered rows are asked of memory together.
// Read one by one, each would wait for its own miss of the cache.
const prefetchRows = 128

// eachPicked calls f with each block of picks, once its rows are on their way.
func (r *Reader) eachPicked(picks *Picks, s *Scratch, f func(payload, pickedBlock) error) error {
	for rest := picks.blocks; len(rest) > 0; {
		s.addresses, s.payloads = s.addresses[:0], s.payloads[:0]
		for _, b := range rest {
			p, err := r.load(b.block)
			if err != nil {
				return err
			}
			s.payloads, s.addresses = append(s.payloads, p), p.appendAddresses(s.addresses, picks.rows[b.lo:b.hi])
			if b.hi-rest[0].lo >= prefetchRows {
				break
			}
		}
		asm.Prefetch(s.addresses)
		for i, p := range s.payloads {
			if err := f(p, rest[i]); err != nil {
				return err
			}
		}
		rest = rest[len(s.payloads):]
	}
	return nil
}

// appendAddresses adds where some rows are stored, unless they are so many that
// the processor will foresee them.
func (p payload) appendAddresses(dst []uintptr, rows []uint32) []uintptr {
	if len(p.data) == 0 || len(rows) >= prefetchRows {
		return dst
	}
	switch p.encoding {
	case encSparse, encRuns, encMasked:
		return append(dst, asm.Address(&p.data[0]), asm.Address(&p.data[len(p.data)-1]))
	case encDictionary:
		return p.codes().appendAddresses(dst, rows)
	}
	return p.lanes().appendAddresses(dst, rows)
}

func (l lanes) appendAddresses(dst []uintptr, rows []uint32) []uintptr {
	start, size := asm.Address(&l.data[0]), uintptr(l.width/8)
	if !l.striped() {
		for _, row := range rows {
			dst = append(dst, start+uintptr(row)*uintptr(l.width)/8)
		}
		return dst
	}
	g := newGeometry(uint32(l.width), l.bits)
	for _, row := range rows {
		first, last, _ := g.place(row)
		dst = append(dst, start+uintptr(first)*size, start+uintptr(last)*size)
	}
	return dst
}

// geometry finds striped lanes with no branch.
type geometry struct {
	bits                    uint32
	widthShift, stripeShift uint32 // the logarithms of the width, and of the lanes in a stripe
}

func newGeometry(width uint32, stored uint8) geometry {
	const stripeBitsShift = 12
	widthShift := uint32(bits.TrailingZeros32(width))
	return geometry{uint32(stored), widthShift, stripeBitsShift - widthShift}
}

// place returns the stored lanes in which a row begins and ends, and the bits
// before it in the first.
func (g geometry) place(row uint32) (first, last, skip uint32) {
	w, s := g.widthShift&31, g.stripeShift&31
	bit, within := row>>s*g.bits, row&(1<<s-1)
	return bit>>w<<s | within, (bit+g.bits-1)>>w<<s | within, bit & (1<<w - 1)
}

// pickStriped is pick for striped lanes.
func pickStriped[D asm.Wide](dst []D, l lanes, rows []uint32) {
	switch l.width {
	case 8:
		pickStripes(dst, vec.View[uint8](l.data), l, rows)
	case 16:
		pickStripes(dst, vec.View[uint16](l.data), l, rows)
	case 32:
		pickStripes(dst, vec.View[uint32](l.data), l, rows)
	default:
		for i, row := range rows {
			dst[i] = D(l.at(int(row)))
		}
	}
}

func pickStripes[D asm.Wide, T asm.Narrow](dst []D, src []T, l lanes, rows []uint32) {
	var zero T
	width := uint32(bits.Len32(uint32(^zero))) // a constant, unlike l's
	g := newGeometry(width, l.bits)
	base, scale, mask := D(l.base), D(l.scale), uint64(1)<<l.bits-1
	dst = dst[:len(rows)]
	for i, row := range rows {
		first, last, skip := g.place(row)
		dst[i] = base + scale*D((uint64(src[first])|uint64(src[last])<<width)>>(skip&63)&mask)
	}
}
