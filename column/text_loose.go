package column

import (
	"math"
	"sync/atomic"

	"github.com/tsdb/tsdb/vec"
)

// looseShare is the inverse of the room for loose texts beside that for all. Once it is
// full, the texts are so many that their groups are worth decoding.
const looseShare = 16

// looseTexts keeps single entries side by side, in the order in which they come. In their
// own places, a few thousand would each need a group decoded, and between them every page
// of the memory. Each is its header, and then its text in as many more as that takes.
type looseTexts struct {
	room   []vec.Header
	offset int      // of the room, in the heap
	places []uint32 // by entry, one more than where in the room it is, or zero
	used   atomic.Int64
}

// looseWords returns the memory for the loose texts beside groups of so many words. Blocks
// have none, as they are decoded whole anyway.
func (t *packedTexts) looseWords(groupWords int) int {
	if t.inBlocks {
		return 0
	}
	return min(groupWords/looseShare, math.MaxInt32/2) + (t.entries+1)/2
}

// start takes the words of a heap from first on, which are zeros.
func (l *looseTexts) start(heap []uint64, first, entries int) {
	if end := len(heap) - (entries+1)/2; first < len(heap) {
		l.room, l.offset, l.places = vec.View[vec.Header](heap[first:end]), 8*first, vec.View[uint32](heap[end:])
	}
}

func (l *looseTexts) hasRoom() bool { return int(l.used.Load()) < len(l.room) }

// header returns nil if the entry is not there.
func (l *looseTexts) header(entry int) *vec.Header {
	if entry < len(l.places) {
		if place := atomic.LoadUint32(&l.places[entry]); place > 0 {
			return &l.room[place-1]
		}
	}
	return nil
}

// add returns nil if the text does not fit. Workers that add one entry at once each keep a copy.
func (l *looseTexts) add(entry int, text []byte) *vec.Header {
	size := 1 + (len(text)+vec.InlineBytes+headerBytes-1)/headerBytes // functions may read that far past a text
	end := int(l.used.Add(int64(size)))
	if end > len(l.room) {
		return nil
	}
	at := end - size
	copy(vec.View[byte](l.room[at+1:end]), text)
	l.room[at].Set(text, l.offset+(at+1)*headerBytes)
	atomic.StoreUint32(&l.places[entry], uint32(at+1))
	return &l.room[at]
}
