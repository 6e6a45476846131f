// Package hash finds the rows of vectors that have equal keys. It is not
// public API.
//
// [Table] groups keys of whole words. Text becomes such a word in one of two
// ways: [Keeper] refers to it where it lies, which is quick but may give equal
// text different words, and [Index] numbers each distinct key.
//
// Only [Texts] is safe for concurrent use.
package hash

import (
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// Mix folds a word into a hash. Both the high bits, which choose a shard, and
// the low bits, which choose a slot, depend on all of the word.
func Mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xd6e8feb86659fd93
}

// Words returns the hash of a key.
func Words(key []uint64) uint64 {
	var hash uint64
	for _, word := range key {
		hash = Mix(hash, word)
	}
	return hash
}

// slotShift skips a hash's lowest bits, which the last multiplication mixes
// least, and leaves the highest to the shards.
const slotShift = 22

// Table holds one record for each distinct key. A record is Stride words, of
// which the first KeyWords are its key and the rest start as zero. A record is
// named by the offset of its first word.
type Table struct {
	KeyWords, Stride int
	// Records are in the order in which their keys first came.
	Records []uint64

	slots []uint32 // a record's offset plus one, or zero; at most half are used
}

// Len returns the number of records.
func (t *Table) Len() int { return len(t.Records) / t.Stride }

// Size returns the bytes that t holds.
func (t *Table) Size() int { return 8*cap(t.Records) + 4*cap(t.slots) }

// Reset empties t and makes room for n records.
func (t *Table) Reset(n int) {
	t.Records, t.slots = t.Records[:0], t.slots[:0]
	t.reserve(n)
}

// reserve makes room for n more records.
func (t *Table) reserve(n int) {
	if cap(t.Records)-len(t.Records) < n*t.Stride {
		t.Records = slices.Grow(t.Records, max(n*t.Stride, len(t.Records)))
	}
	need := 2 * (t.Len() + n)
	if need <= len(t.slots) {
		return
	}
	t.slots = vec.Sized(t.slots, 1<<bits.Len(uint(need)))
	clear(t.slots)
	mask := uint64(len(t.slots) - 1)
	for at := 0; at < len(t.Records); at += t.Stride {
		slot := Words(t.Records[at:at+t.KeyWords]) >> slotShift & mask
		for t.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		t.slots[slot] = uint32(at + 1)
	}
}

// Find sets found[i] to the record of the key at keys[i*step], adding records
// for new keys.
func (t *Table) Find(found []uint32, keys []uint64, step int) {
	t.reserve(len(found))
	end := len(t.Records)
	records := t.Records[:end+len(found)*t.Stride]
	clear(records[end:])
	switch t.KeyWords {
	case 1:
		end = find1(found, keys, step, t.slots, records, end, t.Stride)
	case 2:
		end = find2(found, keys, step, t.slots, records, end, t.Stride)
	default:
		end = findWide(found, keys, step, t.slots, records, end, t.Stride, t.KeyWords)
	}
	t.Records = records[:end]
}

func find1(found []uint32, keys []uint64, step int, slots []uint32, records []uint64, end, stride int) int {
	mask := uint64(len(slots) - 1)
	for i := range found {
		key := keys[i*step]
		slot := Mix(0, key) >> slotShift & mask
		at := slots[slot]
		for at != 0 && records[at-1] != key {
			slot = (slot + 1) & mask
			at = slots[slot]
		}
		if at == 0 {
			records[end] = key
			at = uint32(end + 1)
			slots[slot], end = at, end+stride
		}
		found[i] = at - 1
	}
	return end
}

func find2(found []uint32, keys []uint64, step int, slots []uint32, records []uint64, end, stride int) int {
	mask := uint64(len(slots) - 1)
	for i := range found {
		first, second := keys[i*step], keys[i*step+1]
		slot := Mix(Mix(0, first), second) >> slotShift & mask
		at := slots[slot]
		for at != 0 && (records[at-1]^first)|(records[at]^second) != 0 {
			slot = (slot + 1) & mask
			at = slots[slot]
		}
		if at == 0 {
			records[end], records[end+1] = first, second
			at = uint32(end + 1)
			slots[slot], end = at, end+stride
		}
		found[i] = at - 1
	}
	return end
}

func findWide(found []uint32, keys []uint64, step int, slots []uint32, records []uint64, end, stride, width int) int {
	mask := uint64(len(slots) - 1)
	for i := range found {
		key := keys[i*step:][:width]
		slot := Words(key) >> slotShift & mask
		at := slots[slot]
		for at != 0 && !slices.Equal(records[at-1:][:width], key) {
			slot = (slot + 1) & mask
			at = slots[slot]
		}
		if at == 0 {
			for w, word := range key {
				records[end+w] = word
			}
			at = uint32(end + 1)
			slots[slot], end = at, end+stride
		}
		found[i] = at - 1
	}
	return end
}
