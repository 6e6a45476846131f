package asm

import (
	"math/bits"
	"slices"
	"unsafe"
)

// Table is a hash table of records that start with their keys.
type Table struct {
	// Slots holds a record's offset plus one, or zero. Its length is a power of
	// two, and some slot is always free.
	Slots []uint32
	// Records are Stride words each. The first KeyWords tell them apart, and a new
	// one is given GivenWords, which are no fewer.
	Records                      []uint64
	Stride, KeyWords, GivenWords int
}

const (
	// maxProbedWords is the widest key that the assembly compares.
	maxProbedWords = 4

	goldenRatio = 0x9e3779b97f4a7c15
)

// Probe sets found[i] to the offset of the record for the key at keys[i*step],
// adding records for new keys. Records must have the capacity for a new one for
// every key. The words that would be given to the next record are overwritten.
//
// Whether a key is new is as good as random, so the assembly does not branch on
// it, and the cache misses of many keys overlap.
func (t *Table) Probe(found []uint32, keys []uint64, step int) {
	n, end := len(found), len(t.Records)
	records, shift := t.Records[:end+n*t.Stride], bits.LeadingZeros64(uint64(len(t.Slots)-1))
	if useAVX2 && n > 0 && t.KeyWords <= maxProbedWords {
		end = probeAVX2(start(found, n), start(keys, (n-1)*step+t.GivenWords), n, step,
			start(t.Slots, len(t.Slots)), len(t.Slots)-1, shift, start(records, len(records)), end, t.Stride, t.KeyWords, t.GivenWords)
		t.Records = records[:end]
		return
	}
	slots, mask := t.Slots, uint64(len(t.Slots)-1)
	for i := range found {
		key := keys[i*step:][:t.KeyWords]
		slot := slotHash(key) >> (shift & 63)
		at := slots[slot]
		for at != 0 && !slices.Equal(records[at-1:][:len(key)], key) {
			slot = (slot + 1) & mask
			at = slots[slot]
		}
		if at == 0 {
			for w, word := range keys[i*step:][:t.GivenWords] {
				records[end+w] = word
			}
			at = uint32(end + 1)
			slots[slot], end = at, end+t.Stride
		}
		found[i] = at - 1
	}
	t.Records = records[:end]
}

func slotHash(key []uint64) (hash uint64) {
	for _, word := range key {
		hi, lo := bits.Mul64(hash^word, goldenRatio)
		hash = hi ^ lo
	}
	return hash
}

// Scatter appends the width words at records[i*step] to the bin that the top
// byte of hashes[i] chooses, after that hash if hashWords is one. There are a
// power of two of bins. It stops at a record whose bin has no capacity for it,
// and returns how many are done.
func Scatter(bins [][]uint64, hashes, records []uint64, step, hashWords, width int) (done int) {
	n, mask := len(hashes), len(bins)-1
	if useAVX2 && n > 0 {
		return scatterAVX2(unsafe.Pointer(&bins[0]), mask, start(hashes, n), start(records, (n-1)*step+width), n, step, hashWords, width)
	}
	for i, hash := range hashes {
		bin := &bins[int(hash>>56)&mask]
		used := len(*bin)
		if used+hashWords+width > cap(*bin) {
			return i
		}
		*bin = (*bin)[:used+hashWords+width]
		to := (*bin)[used:]
		to[0] = hash
		for w, word := range records[i*step:][:width] {
			to[hashWords+w] = word
		}
	}
	return n
}
