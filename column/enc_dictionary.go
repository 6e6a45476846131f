package column

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// maxEntries is the most entries that 8-bit lanes can number.
const maxEntries = 256

// distinctInts numbers a block's values in the order of their first rows.
type distinctInts struct {
	slots  [1 << distinctBits]uint16 // an entry's number plus one, or zero
	values [maxEntries]int64
	count  int
	ids    [vec.BatchRows]uint8
}

// distinctBits leaves the table empty enough for the first probe to decide.
const distinctBits = 12

// collect reports whether there are at most limit distinct values.
func (d *distinctInts) collect(values []int64, limit int) bool {
	clear(d.slots[:])
	d.count = 0
	for i, x := range values {
		slot := spread(x) >> (64 - distinctBits)
		for d.slots[slot] != 0 && d.values[uint8(d.slots[slot]-1)] != x {
			slot = (slot + 1) % uint64(len(d.slots))
		}
		if d.slots[slot] == 0 {
			if d.count == limit {
				return false
			}
			d.values[d.count] = x
			d.count++
			d.slots[slot] = uint16(d.count)
		}
		d.ids[i] = uint8(d.slots[slot] - 1)
	}
	return true
}

// encodeDictionary uses a dictionary if that at least halves the block. Lanes
// of 16 bits are left alone, as widening them is faster than a look-up.
func (e *encoder) encodeDictionary(b *block, values []int64) (payload, bool) {
	if b.width < 32 {
		return payload{}, false
	}
	if e.distinct == nil {
		e.distinct = new(distinctInts)
	}
	d, codes := e.distinct, packing{scale: 1, width: 8}
	limit := min(maxEntries, b.words(b.rows)/2-codes.words(b.rows))
	if limit <= 0 || !d.collect(values, limit) {
		return payload{}, false
	}
	b.encoding, b.packing, b.count = encDictionary, codes, d.count
	p := e.allocate(b)
	entries := p.entries()
	copy(entries, d.values[:])
	slices.Sort(entries)
	var ranks [maxEntries]uint8
	for id, x := range d.values[:d.count] {
		rank, _ := slices.BinarySearch(entries, x)
		ranks[id] = uint8(rank)
	}
	lookUp(p.lanes().u8(), ranks[:], d.ids[:b.rows])
	return p, true
}

func decodeDictionary[D asm.Wide](dst []D, p payload) {
	var entries [maxEntries]D
	for j, x := range p.entries() {
		entries[j] = D(x)
	}
	lookUp(dst, entries[:], p.lanes().u8())
}

func pickDictionary[D asm.Wide](dst []D, p payload, rows []uint32) {
	entries, codes := p.entries(), p.lanes().u8()
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = D(entries[codes[row]])
	}
}

func matchDictionary(dst vec.Mask, p payload, set *intSet, s *Scratch) {
	entries := p.entries()
	if set.values == nil {
		first, end := sortedSpan(entries, set.lo, set.hi)
		p.lanes().matchRange(dst, int64(first), int64(end-1), s)
		return
	}
	var wanted [maxEntries / 64]uint64
	plainLanes(entries).match(wanted[:vec.MaskWords(len(entries))], set, s)
	if asm.Count(wanted[:]) > shortList {
		p.lanes().matchBits(dst, wanted[:], s)
		return
	}
	var room [shortList]int64
	codes := room[:0]
	for code := range entries {
		if vec.Mask(wanted[:]).Get(code) {
			codes = append(codes, int64(code))
		}
	}
	p.lanes().matchList(dst, codes, s)
}
