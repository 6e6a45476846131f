package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Read makes dst the chosen rows of a block. They ascend, each at most once,
// and nil means all. Text with a dictionary comes out coded.
func (r *Reader) Read(dst *vec.Vector, block int, rows []uint32, s *Scratch) error {
	one := [1]part{{selection{count: len(rows), rows: rows}, block, 0}}
	if rows == nil {
		one[0].count = r.blocks[block].rows
	}
	return r.Gather(dst, &Picks{count: one[0].count, parts: one[:]}, s)
}

// Gather is [Reader.Read] for rows of any blocks.
func (r *Reader) Gather(dst *vec.Vector, picks *Picks, s *Scratch) error {
	err := r.gatherStored(dst, picks, s)
	if t := r.inserted(); t != nil && err == nil {
		vec.LookUp(dst.Codes, t.ranks(), dst.Codes)
	}
	return err
}

// gatherStored is [Reader.Gather], except that codes are as blocks and matchers have them.
func (r *Reader) gatherStored(dst *vec.Vector, picks *Picks, s *Scratch) error {
	switch {
	case r.dictionary != nil:
		dst.ResizeCoded(r.typ, r.dictionary, picks.count)
	case r.text != nil:
		if err := r.gatherText(dst, picks, s); err != nil {
			return err
		}
	default:
		dst.Resize(r.typ, picks.count)
	}
	return r.readParts(dst, picks.parts, s)
}

// GatherCoarsely is [Reader.Gather] for integers with no NULLs, except that a block
// whose bounds are alike is not read: the lower one stands for its rows.
func (r *Reader) GatherCoarsely(dst *vec.Vector, picks *Picks, alike func(lo, hi int64) bool, s *Scratch) error {
	dst.Resize(r.typ, picks.count)
	s.parts = s.parts[:0]
	for i := range picks.parts {
		part := &picks.parts[i]
		if b := &r.blocks[part.block]; alike(b.min, b.max) {
			fill(dst.Ints[part.at:][:part.count], b.min)
		} else {
			s.parts = append(s.parts, *part)
		}
	}
	return r.readParts(dst, s.parts, s)
}

func (r *Reader) readParts(dst *vec.Vector, rest []part, s *Scratch) error {
	for len(rest) > 0 && dst.Len() > 0 {
		n, err := r.prefetch(rest, s)
		if err != nil {
			return err
		}
		for i := range rest[:n] {
			r.readPart(dst, &rest[i], s)
		}
		rest = rest[n:]
	}
	return nil
}

// gatherText reads text that has no dictionary, but for its NULLs.
func (r *Reader) gatherText(dst *vec.Vector, picks *Picks, s *Scratch) (err error) {
	if parts := picks.parts; len(parts) == 1 && picks.count == r.blocks[parts[0].block].rows {
		err = readSpan(dst, r.text, parts[0].block*vec.BatchRows, picks.count)
	} else {
		s.places = vec.Sized(s.places, picks.count)
		Number(s.places, picks, 0)
		err = r.text.gather(dst, s.places)
	}
	dst.Type = r.typ
	return err
}

// prefetchRows is about how many scattered rows are asked of memory together.
// Read one by one, each would wait for its own miss of the cache. If a block has
// more, the processor foresees them.
const prefetchRows = 128

// prefetch checks the blocks of the first few parts, starts their rows on their
// way, and returns how many parts that is.
func (r *Reader) prefetch(parts []part, s *Scratch) (n int, err error) {
	addresses := s.addresses[:0]
	for ; n < len(parts) && parts[n].at-parts[0].at < prefetchRows; n++ {
		part := &parts[n]
		if !r.verified.has(part.block) {
			if err := r.verify(part.block); err != nil {
				return 0, err
			}
		}
		if b := &r.blocks[part.block]; part.count < min(prefetchRows, b.rows) && b.size > 0 {
			addresses = b.appendAddresses(addresses, asm.Address(&r.data[b.offset]), &part.selection)
		}
	}
	s.addresses = addresses
	asm.Prefetch(addresses)
	return n, nil
}

// appendAddresses adds where some rows are stored, in a payload at start.
func (b *block) appendAddresses(dst []uintptr, start uintptr, c *selection) []uintptr {
	bits := b.bits
	switch b.encoding {
	case encSparse, encRuns, encMasked:
		return append(dst, start, start+uintptr(8*b.size-1))
	case encDictionary:
		start, bits = start+uintptr(8*b.words(b.count)), codePacking(b.count).bits
	}
	for _, row := range c.listed() {
		dst = append(dst, start+uintptr(row)*uintptr(bits)/8)
	}
	return dst
}

// readPart decodes a part, whose block has been checked, into its place in dst.
func (r *Reader) readPart(dst *vec.Vector, part *part, s *Scratch) {
	p, c := r.payload(part.block, s), &part.selection
	switch {
	case len(dst.Ints) > 0:
		readInts(dst.Ints[part.at:][:c.count], p, c, s)
	case len(dst.Codes) > 0:
		readInts(dst.Codes[part.at:][:c.count], p, c, s)
	case len(dst.Floats) > 0:
		readFloats(dst.Floats[part.at:][:c.count], p, c, s)
	}
	if p.nulls > 0 {
		setNulls(dst, p, part)
	}
}

func setNulls(dst *vec.Vector, p payload, part *part) {
	var room blockMask
	nulls := room.over(part.count)
	if part.count == p.rows {
		copy(nulls, p.valid())
	} else {
		part.bitsOf(p.valid(), &room)
	}
	if asm.Not(nulls, part.count); !dst.MayHaveNulls() {
		dst.Valid = dst.Valid.Filled(dst.Len())
	}
	valid, skip := dst.Valid[part.at/64:], part.at%64
	for w, word := range nulls {
		valid[w] &^= word << skip
		if over := word >> (64 - skip); over != 0 {
			valid[w+1] &^= over
		}
	}
}
