package column

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// textCoder builds a column's sorted dictionary. Row i gets code codes[keys[i]].
type textCoder struct {
	keys   []uint32
	codes  []uint32
	sorted vec.Vector

	distinct distinctTexts
	flat     vec.Vector
	ranked   []uint32 // ids, in their texts' order
	ranks    []uint32 // new codes, by id
	used     []uint32 // a coded column's old codes
	usedMask vec.Mask
	recoded  []uint32 // new codes, by old code
	block    []int64
}

// code builds the dictionary, unless it would have more than limit entries.
func (c *textCoder) code(v *vec.Vector, limit int) bool {
	if v.Dict == nil {
		if !c.distinct.collect(v, limit) {
			return false
		}
		c.sort(false)
		c.keys, c.codes = c.distinct.ids, c.ranks
		return true
	}
	c.findUsed(v)
	v.Dict.Gather(&c.flat, c.used)
	if !c.distinct.collect(&c.flat, limit) {
		return false
	}
	c.sort(v.Dict.Sorted())
	c.recoded = vec.Sized(c.recoded, v.Dict.Len())
	for i, code := range c.used {
		c.recoded[code] = c.ranks[c.distinct.ids[i]]
	}
	c.keys, c.codes = v.Codes, c.recoded
	return true
}

// findUsed lists the codes of the rows that are not NULL.
func (c *textCoder) findUsed(v *vec.Vector) {
	c.usedMask = c.usedMask.Cleared(v.Dict.Len())
	for i, code := range v.Codes {
		if !c.usedMask.Get(int(code)) && !v.IsNull(i) {
			c.usedMask.Set(int(code))
		}
	}
	c.used = asm.Rows(c.used, c.usedMask)
}

// sort orders the distinct texts, and ranks their ids.
func (c *textCoder) sort(already bool) {
	texts := &c.distinct.texts
	if texts.Len() == 0 {
		// The codes under NULLs must have an entry.
		texts.Texts = append(texts.Texts, vec.Header{})
	}
	c.ranked = vec.Sequence(c.ranked, 0, texts.Len())
	if !already {
		order.Sort(c.ranked, order.Key{Vector: texts})
	}
	c.sorted.Gather(texts, c.ranked)
	c.ranks = vec.Sized(c.ranks, texts.Len())
	for rank, id := range c.ranked {
		c.ranks[id] = uint32(rank)
	}
}

// release lets go of the memory that was borrowed from a column.
func (c *textCoder) release() {
	c.keys = nil
	c.flat.Reset(vec.Varchar)
	c.sorted.Reset(vec.Varchar)
	c.distinct.texts.Reset(vec.Varchar)
}

// distinctTexts numbers flat texts in the order of their first rows.
type distinctTexts struct {
	ids   []uint32   // by row; any under a NULL
	texts vec.Vector // by id; the heap is borrowed
	slots []uint64   // 32 bits of a hash above an id plus one, or zero
	spare []uint64
}

// probeRows is how many rows' slots are prefetched together: a mask word's.
const probeRows = 64

// collect reports whether v has at most limit distinct values.
func (d *distinctTexts) collect(v *vec.Vector, limit int) bool {
	d.ids = vec.Sized(d.ids, len(v.Texts))
	d.texts.Reset(vec.Varchar)
	d.texts.ShareHeap(v.Heap)
	d.slots = vec.Sized(d.slots, 8*probeRows)
	clear(d.slots)
	for lo := 0; lo < len(v.Texts) && len(d.texts.Texts) <= limit; lo += probeRows {
		if 2*(len(d.texts.Texts)+probeRows) > len(d.slots) {
			d.grow()
		}
		d.identifyRows(v, lo, min(lo+probeRows, len(v.Texts)))
	}
	return len(d.texts.Texts) <= limit
}

// identifyRows sets the ids of the rows from lo, a multiple of 64, to hi-1. A
// header that repeats the one before it takes no hash and no probe.
func (d *distinctTexts) identifyRows(v *vec.Vector, lo, hi int) {
	headers, ids := v.Texts[lo:hi], d.ids[lo:hi]
	valid := ^uint64(0)
	if v.MayHaveNulls() {
		valid = v.Valid[lo/64]
	}
	var hashes [probeRows]uint32
	var room [probeRows]uintptr
	var fresh uint64
	addresses := room[:0]
	for i := range headers {
		if valid>>i&1 != 0 && (valid<<1>>i&1 == 0 || headers[i] != headers[i-1]) {
			fresh |= 1 << i
			hashes[i] = hashText(&headers[i], v.Heap)
			addresses = append(addresses, asm.Address(&d.slots[int(hashes[i])&(len(d.slots)-1)]))
		}
	}
	asm.Prefetch(addresses)
	var id uint32
	for i := range headers {
		if fresh>>i&1 != 0 {
			id = d.identify(&headers[i], hashes[i])
		}
		ids[i] = id
	}
}

func hashText(h *vec.Header, heap []byte) uint32 {
	if h.Len > vec.InlineBytes {
		return uint32(xxhash.Sum64(h.Bytes(heap)))
	}
	head := uint64(h.Len)<<32 | uint64(le.Uint32(h.Prefix[:]))
	return uint32(spread(int64(spread(int64(head))^h.Rest)) >> 32)
}

// identify returns a text's id, giving it the next if it has none.
func (d *distinctTexts) identify(h *vec.Header, hash uint32) uint32 {
	for slot := int(hash); ; slot++ {
		slot &= len(d.slots) - 1
		entry := d.slots[slot]
		if entry == 0 {
			d.texts.Texts = append(d.texts.Texts, *h)
			d.slots[slot] = uint64(hash)<<32 | uint64(len(d.texts.Texts))
			return uint32(len(d.texts.Texts) - 1)
		}
		if uint32(entry>>32) != hash {
			continue
		}
		id, heap := uint32(entry)-1, d.texts.Heap
		if known := &d.texts.Texts[id]; *known == *h || bytes.Equal(known.Bytes(heap), h.Bytes(heap)) {
			return id
		}
	}
}

func (d *distinctTexts) grow() {
	old := d.slots
	d.slots, d.spare = vec.Sized(d.spare, 2*len(old)), old
	clear(d.slots)
	for _, entry := range old {
		if entry == 0 {
			continue
		}
		slot := int(entry>>32) & (len(d.slots) - 1)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		d.slots[slot] = entry
	}
}
