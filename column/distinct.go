package column

import (
	"bytes"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Distinct numbers texts in the order in which they first come. Call
// [Distinct.Reset] before its first use.
type Distinct struct {
	texts    vec.Vector // by number
	borrowed bool       // every text comes with the heap that texts shares
	slots    []uint64   // 32 bits of a hash above a number plus one, or zero
	spare    []uint64
}

// probeRows is how many rows' slots are prefetched together: a mask word's.
const probeRows = 64

// Reset forgets every text, and keeps the memory.
func (d *Distinct) Reset() {
	d.texts.Reset(vec.Varchar)
	d.borrowed = false
	d.slots = vec.Sized(d.slots, 4*probeRows)
	clear(d.slots)
}

// borrow is Reset for texts of one heap, which then need no copying.
func (d *Distinct) borrow(heap []byte) {
	d.Reset()
	d.texts.ShareHeap(heap)
	d.borrowed = true
}

// Len returns the number of texts.
func (d *Distinct) Len() int { return len(d.texts.Texts) }

// Texts returns the texts by number, valid until d next changes.
func (d *Distinct) Texts() *vec.Vector { return &d.texts }

// Number sets dst[i] to the number of row i of flat text, which it copies if it
// is new. A NULL gets zero or the number of another row.
func (d *Distinct) Number(dst []uint32, v *vec.Vector) {
	for lo := 0; lo < len(v.Texts); lo += probeRows {
		d.numberRows(dst, v, lo)
	}
}

// numberRows numbers up to probeRows rows from lo, a multiple of that. A header
// that repeats the one before it takes no hash and no probe.
func (d *Distinct) numberRows(dst []uint32, v *vec.Vector, lo int) {
	if 2*(d.Len()+probeRows) > len(d.slots) {
		d.grow()
	}
	hi := min(lo+probeRows, len(v.Texts))
	headers, ids := v.Texts[lo:hi], dst[lo:hi]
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
			hashes[i] = uint32(HashText(&headers[i], v.Heap))
			addresses = append(addresses, asm.Address(&d.slots[int(hashes[i])&(len(d.slots)-1)]))
		}
	}
	asm.Prefetch(addresses)
	var id uint32
	for i := range headers {
		if fresh>>i&1 != 0 {
			id = d.number(&headers[i], v.Heap, hashes[i])
		}
		ids[i] = id
	}
}

// HashText returns a hash of text that is never stored.
func HashText(h *vec.Header, heap []byte) uint64 {
	if h.Len > vec.InlineBytes {
		return xxhash.Sum64(h.Bytes(heap))
	}
	head := uint64(h.Len)<<32 | uint64(le.Uint32(h.Prefix[:]))
	return bits.RotateLeft64(spread(int64(spread(int64(head))^h.Rest)), 32)
}

// number returns a text's number, giving it the next if it has none.
func (d *Distinct) number(h *vec.Header, heap []byte, hash uint32) uint32 {
	for slot := int(hash); ; slot++ {
		slot &= len(d.slots) - 1
		entry := d.slots[slot]
		if entry == 0 {
			d.add(h, heap)
			d.slots[slot] = uint64(hash)<<32 | uint64(d.Len())
			return uint32(d.Len() - 1)
		}
		if uint32(entry>>32) != hash {
			continue
		}
		id := uint32(entry) - 1
		known := &d.texts.Texts[id]
		if (d.borrowed || h.Len <= vec.InlineBytes) && *known == *h || bytes.Equal(known.Bytes(d.texts.Heap), h.Bytes(heap)) {
			return id
		}
	}
}

func (d *Distinct) add(h *vec.Header, heap []byte) {
	if d.borrowed || h.Len <= vec.InlineBytes {
		d.texts.Texts = append(d.texts.Texts, *h)
	} else {
		d.texts.AppendText(h.Bytes(heap))
	}
}

func (d *Distinct) grow() {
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
