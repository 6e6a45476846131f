package column

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// selection is count rows of a block. Some encodings are read soonest by a mask
// and some by a list, so it may have either or both; with neither, it is all rows.
type selection struct {
	count int
	mask  vec.Mask
	rows  []uint32 // empty until they are listed, and with room for that
}

// listed returns the rows, ascending.
func (c *selection) listed() []uint32 {
	switch {
	case len(c.rows) == c.count:
	case c.mask != nil:
		c.rows = asm.Rows(c.rows, c.mask)
	default:
		c.rows = vec.Sequence(c.rows, 0, c.count)
	}
	return c.rows
}

// maskedRows is the fewest chosen rows of a block that are read by their mask.
// Fewer take less time one by one than going through its words does.
const maskedRows = 64

// byMask reports whether the rows have a mask that is worth using.
func (c *selection) byMask() bool { return c.mask != nil && c.count >= maskedRows }

// bitsOf returns the bits that src has for the rows, in room.
func (c *selection) bitsOf(src vec.Mask, room *blockMask) vec.Mask {
	if c.byMask() {
		return asm.Extract(room[:], src, c.mask)
	}
	PickBits(room.over(c.count), src, c.listed())
	return room.over(c.count)
}

// Picks is chosen rows of a segment, arranged by block.
type Picks struct {
	count int
	parts []part
	rows  []uint32 // has the room of every part's list
	masks []uint64 // holds the parts' masks
}

// part is the picks in one block, which are those from at on.
type part struct {
	selection
	block, at int
}

// Len returns the number of rows.
func (p *Picks) Len() int { return p.count }

// Reset makes p no rows.
func (p *Picks) Reset() { p.count, p.parts, p.masks = 0, p.parts[:0], p.masks[:0] }

// Add adds count rows of a later block: those of a mask, which it copies, or all
// if that is nil. The picks may come to a batch.
func (p *Picks) Add(block, count int, mask vec.Mask) {
	p.rows = vec.Sized(p.rows, vec.BatchRows)
	if mask != nil {
		p.masks = append(p.masks, mask...)
		mask = p.masks[len(p.masks)-len(mask):]
	}
	p.parts = append(p.parts, part{selection{count, mask, p.rows[p.count:p.count]}, block, p.count})
	p.count += count
}

// Set makes p some rows of the segment, which ascend.
func (p *Picks) Set(rows []uint32) {
	p.Reset()
	within := vec.Sized(p.rows, len(rows))
	for lo, hi := 0, 0; lo < len(rows); lo = hi {
		block := rows[lo] / vec.BatchRows
		for ; hi < len(rows) && rows[hi]/vec.BatchRows == block; hi++ {
			within[hi] = rows[hi] % vec.BatchRows
		}
		p.parts = append(p.parts, part{selection{hi - lo, nil, within[lo:hi]}, int(block), lo})
	}
	p.count, p.rows = len(rows), within
}

// Keep keeps the picks that a mask over them marks.
func (p *Picks) Keep(passed vec.Mask) {
	count := asm.Count(passed)
	if count == 0 {
		p.Reset()
		return
	}
	if first := &p.parts[0]; len(p.parts) == 1 && first.mask == nil && len(first.rows) == 0 {
		p.Reset()
		p.Add(first.block, count, passed)
		return
	}
	for i := range p.parts {
		p.parts[i].listed()
	}
	asm.Compress(p.rows[:count], p.rows[:p.count], passed)
	kept := p.parts[:0]
	p.count = 0
	for _, old := range p.parts {
		if n := countRange(passed, old.at, old.at+old.count); n > 0 {
			kept = append(kept, part{selection{n, nil, p.rows[p.count : p.count+n]}, old.block, p.count})
			p.count += n
		}
	}
	p.parts = kept
}

// countRange counts the bits that are set for rows lo to hi-1, of which there are some.
func countRange(mask vec.Mask, lo, hi int) int {
	first, last := lo>>6, (hi-1)>>6
	return asm.Count(mask[first:last+1]) - bits.OnesCount64(mask[first]&(1<<(lo&63)-1)) - bits.OnesCount64(mask[last]>>((hi-1)&63)>>1)
}

// Number sets dst[i] to base plus the row in the segment of pick i.
func Number[D asm.Wide](dst []D, p *Picks, base D) {
	for i := range p.parts {
		part := &p.parts[i]
		asm.Widen(dst[part.at:][:part.count], part.listed(), base+D(part.block*vec.BatchRows), 1, 0)
	}
}
