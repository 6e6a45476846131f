package vec

import "github.com/tsdb/tsdb/asm"

// TouchedAtOnce is how many texts are brought into the cache together: enough to
// hide the wait for memory, and few enough to stay in the L1 cache.
const TouchedAtOnce = 128

// Touch brings text into the cache, if its result is used. It reads the text, as
// the CPU drops many of a long burst of prefetch hints.
func Touch(text []byte) byte {
	if n := len(text); n > InlineBytes {
		return text[0] + text[n/2] + text[n-1]
	}
	return 0
}

// TouchRows brings the flat text of some rows from first on into the cache, if it
// may lie anywhere in a shared heap. The result means nothing.
//
//go:noinline
func (v *Vector) TouchRows(first int) (sum byte) {
	for i := first; v.sharesHeap && i < min(first+TouchedAtOnce, len(v.Texts)); i++ {
		sum += Touch(v.Texts[i].Bytes(v.Heap))
	}
	return sum
}

// PrefetchedAtOnce is how many hints the CPU takes in a row.
const PrefetchedAtOnce = 32

// PrefetchAfter hints at the flat text of some rows that come a while after one.
func (v *Vector) PrefetchAfter(row int) {
	const ahead = 2 * PrefetchedAtOnce
	if row+ahead+PrefetchedAtOnce > len(v.Texts) || len(v.Heap) == 0 || !v.sharesHeap {
		return
	}
	var addresses [PrefetchedAtOnce]uintptr
	heap, headers := asm.Address(&v.Heap[0]), (*[PrefetchedAtOnce]Header)(v.Texts[row+ahead:])
	for i := range addresses {
		addresses[i] = heap + uintptr(headers[i].Rest) // anywhere at all for a short text, which is harmless
	}
	asm.Prefetch(addresses[:])
}
