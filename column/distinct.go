package column

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Distinct numbers texts in the order in which they first come. Call
// [Distinct.Reset] before its first use.
type Distinct struct {
	texts     vec.Vector // by number
	borrowed  bool       // every text comes with the heap that texts shares
	slots     []uint64   // 32 bits of a hash above a number plus one, or zero
	spare     []uint64
	addresses []uintptr
}

const (
	// probeRows is how many rows are looked up together: a mask word's.
	probeRows = 64
	// cachedSlots is how many fit in the cache, with their texts.
	cachedSlots = 1 << 15
)

// Reset forgets every text, and keeps the memory.
func (d *Distinct) Reset() { d.reset(0) }

// reset makes room for so many texts.
func (d *Distinct) reset(texts int) {
	d.texts.Reset(vec.Varchar)
	d.texts.Texts, d.borrowed = slices.Grow(d.texts.Texts, texts+texts/8), false
	d.slots = vec.Sized(d.slots, 2<<bits.Len(uint(texts+probeRows)))
	clear(d.slots)
}

// borrow is reset for texts of one heap, which then need no copying.
func (d *Distinct) borrow(heap []byte, texts int) {
	d.reset(texts)
	d.texts.ShareHeap(heap)
	d.borrowed = true
}

// Len returns the number of texts.
func (d *Distinct) Len() int { return len(d.texts.Texts) }

// HeapBytes returns the size of the texts that do not fit in their headers.
func (d *Distinct) HeapBytes() int { return len(d.texts.Heap) }

// Dictionary returns the texts by number, valid until d next changes. Since
// NULLs need a code too, it adds the empty text if there is no other.
func (d *Distinct) Dictionary() vec.Dictionary {
	if d.Len() == 0 {
		d.Number(make([]uint32, 1), &vec.Vector{Texts: make([]vec.Header, 1)})
	}
	return &distinctDictionary{vec.NewDictionary(&d.texts, false)}
}

// distinctDictionary tells [Write] that it need not look for repeated entries.
type distinctDictionary struct{ vec.Dictionary }

// Number sets dst[i] to the number of row i of flat text, which it copies if it
// is new. A NULL gets zero or the number of another row.
func (d *Distinct) Number(dst []uint32, v *vec.Vector) {
	for lo := 0; lo < len(v.Texts); lo += probeRows {
		d.numberRows(dst, v, lo)
	}
}

// numberRows numbers up to probeRows rows from lo, a multiple of that. It works
// in passes whose loads do not wait on one another, so that their misses of the
// cache overlap.
func (d *Distinct) numberRows(dst []uint32, v *vec.Vector, lo int) {
	if d.crowded() {
		d.grow()
	}
	hi := min(lo+probeRows, len(v.Texts))
	headers, ids := v.Texts[lo:hi], dst[lo:hi]
	var room [probeRows]uint64
	hashes := room[:len(headers)]
	HashTexts(hashes, headers, v.Heap)
	d.guess(ids, hashes)
	wrong := d.check(ids, headers)
	if v.MayHaveNulls() {
		for nulls := wrong &^ v.Valid[lo/64]; nulls != 0; nulls &= nulls - 1 {
			ids[bits.TrailingZeros64(nulls)] = 0
		}
		wrong &= v.Valid[lo/64]
	}
	if len(d.slots) > cachedSlots {
		d.prefetch(ids, headers, wrong)
	}
	for rest := wrong; rest != 0; rest &= rest - 1 {
		if i := bits.TrailingZeros64(rest); wrong<<1>>i&1 != 0 && headers[i] == headers[i-1] {
			ids[i] = ids[i-1]
		} else {
			ids[i] = d.number(&headers[i], v.Heap, uint32(hashes[i]))
		}
	}
}

// crowded reports whether the slots should grow before more rows come. While
// they fit in the cache they are kept emptier, for more guesses to be right.
func (d *Distinct) crowded() bool {
	return 2*(d.Len()+probeRows) > len(d.slots) || len(d.slots) < cachedSlots && 8*d.Len() > len(d.slots)
}

// guess sets each id by the first two slots that its hash leads to.
func (d *Distinct) guess(ids []uint32, hashes []uint64) {
	slots, mask := d.slots, uint64(len(d.slots)-1)
	ids = ids[:len(hashes)]
	for i, hash := range hashes {
		entry, second := slots[hash&mask], slots[(hash+1)&mask]
		_, differs := bits.Sub64(0, uint64(uint32(entry>>32^hash)), 0)
		ids[i] = uint32(entry^(entry^second)&-differs) - 1
	}
}

// check returns a bit for each id that headers alone do not prove right.
func (d *Distinct) check(ids []uint32, headers []vec.Header) (wrong uint64) {
	if d.Len() == 0 {
		return 1<<len(ids) - 1
	}
	known, words := vec.View[[2]uint64](d.texts.Texts), vec.View[[2]uint64](headers)
	longest := uint64(vec.InlineBytes) // that its header identifies
	if d.borrowed {
		longest = math.MaxUint32
	}
	for i := len(ids) - 1; i >= 0; i-- {
		ids[i] = min(ids[i], uint32(len(known)-1))
		a, b := &known[ids[i]], &words[i]
		_, differs := bits.Sub64(0, (a[0]^b[0])|(a[1]^b[1])|(longest-uint64(uint32(b[0])))>>63, 0)
		wrong, _ = bits.Add64(wrong, wrong, differs)
	}
	return wrong
}

// prefetch asks for the long texts that some rows are about to be compared with.
func (d *Distinct) prefetch(ids []uint32, headers []vec.Header, rows uint64) {
	d.addresses = d.addresses[:0]
	for ; rows != 0 && len(d.texts.Heap) > 0; rows &= rows - 1 {
		i := bits.TrailingZeros64(rows)
		if h := &headers[i]; h.Len > vec.InlineBytes && int(ids[i]) < d.Len() {
			text := asm.Address(&d.texts.Heap[0]) + uintptr(d.texts.Texts[ids[i]].Rest)
			d.addresses = append(d.addresses, text, text+uintptr(h.Len-1))
		}
	}
	asm.Prefetch(d.addresses)
}

// HashTexts folds text into a hash for each row, whose low half is the better.
// Hashes are never stored.
func HashTexts(hashes []uint64, headers []vec.Header, heap []byte) {
	words := vec.View[[2]uint64](headers)
	hashes = hashes[:len(words)]
	for i := 0; i < len(words); {
		for ; i < len(words) && uint32(words[i][0]) <= vec.InlineBytes; i++ {
			hashes[i] = fold(hashes[i], words[i][0], words[i][1])
		}
		if i == len(words) {
			return
		}
		sum := xxhash.Sum64(headers[i].Bytes(heap))
		for first := words[i]; i < len(words) && words[i] == first; i++ {
			hashes[i] = fold(hashes[i], 0, sum)
		}
	}
}

// fold mixes two words into a hash.
func fold(hash, a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x2d358dccaa6c78a5, b^0x8bb84b93962eacc9)
	return bits.RotateLeft64(((hi^lo)+hash)*0x9e3779b97f4a7c15, 32)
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
	if n := d.Len(); n == cap(d.texts.Texts) {
		d.texts.Texts = slices.Grow(d.texts.Texts, n) // append would add only a quarter
	}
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
