package column

import (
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
	if r.typ.InBytes() {
		return r.gatherText(dst, picks, s)
	}
	dst.Resize(r.typ, len(picks.rows))
	return r.eachPicked(picks, s, func(p payload, b pickedBlock) error {
		rows := picks.rows[b.lo:b.hi]
		if r.typ.IsFloat() {
			readFloats(dst.Floats[b.lo:b.hi], p, rows, s)
		} else {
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
	start := asm.Address(&l.data[0])
	for _, row := range rows {
		if !l.striped() {
			dst = append(dst, start+uintptr(row)*uintptr(l.width)/8)
			continue
		}
		word, skip := asm.StripedPlace(int(l.width), int(l.bits), int(row))
		if dst = append(dst, start+8*uintptr(word)); skip+uint(l.bits) > uint(l.width) {
			dst = append(dst, start+8*uintptr(word+asm.StripeWords))
		}
	}
	return dst
}
