package column

import (
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// The trigram index tells which groups of packed text may hold a piece of text.
// Any three bytes that follow one another in an entry have a slot, of which there
// is a power of two. The section has a mask over the groups for each slot in turn,
// so a search reads only a mask for each trigram of what it seeks.
//
//	+----------------------------+----------------------------+-----+
//	| slot 0: a bit for a group  | slot 1: a bit for a group  | ... |
//	+----------------------------+----------------------------+-----+
const (
	trigramBytes = 3
	// minTrigramEntries fill the masks' first words. With fewer, the index would be mostly padding.
	minTrigramEntries = 64 * groupEntries
	// There are about as many slots as a group has bytes, of which a quarter or so
	// then have its bit. Twice as many would spare a search little.
	minSlotBits, maxSlotBits = 9, 14
	// trigramShare is the inverse of the greatest size of the index beside its text.
	trigramShare = 5
	// maxTrigrams is how many of a piece are looked up. More would rule out little more.
	maxTrigrams = 32
)

// trigramSlot returns the slot, among the most that there can be, of the three low
// bytes of x. Fewer slots take its low bits. It ignores the case of ASCII letters.
func trigramSlot(x uint64) uint32 { return (uint32(x) | 0x202020) * 0x3779b100 >> (32 - maxSlotBits) }

func trigramAt(text []byte) uint64 { return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 }

// trigramWriter builds the index, a mask's word of groups at a time.
type trigramWriter struct {
	tile  *[1 << maxSlotBits]uint64 // by slot, those groups' bits
	slots int
	words []uint64
}

// start prepares for so many groups, with so many bytes of text in all.
func (w *trigramWriter) start(groups, textBytes int) {
	if w.tile == nil {
		w.tile = new([1 << maxSlotBits]uint64)
	}
	w.slots = 1 << min(max(bits.Len(uint(textBytes/groups*3/4)), minSlotBits), maxSlotBits)
	w.words = vec.Sized(w.words, w.slots*vec.MaskWords(groups))
	clear(w.tile[:w.slots])
}

// add notes the trigrams of some text of a group.
func (w *trigramWriter) add(group int, text []byte) {
	tile, last, bit := w.tile, uint32(w.slots-1), uint64(1)<<(group&63)
	if len(text) < 8 {
		for ; len(text) >= trigramBytes; text = text[1:] {
			tile[trigramSlot(trigramAt(text))&last] |= bit
		}
		return
	}
	for at := 0; at < len(text)-2; at += 6 {
		x := le.Uint64(text[min(at, len(text)-8):])
		tile[trigramSlot(x)&last] |= bit
		tile[trigramSlot(x>>8)&last] |= bit
		tile[trigramSlot(x>>16)&last] |= bit
		tile[trigramSlot(x>>24)&last] |= bit
		tile[trigramSlot(x>>32)&last] |= bit
		tile[trigramSlot(x>>40)&last] |= bit
	}
}

// endGroup follows the last text of each of so many groups.
func (w *trigramWriter) endGroup(group, groups int) {
	if group%64 != 63 && group != groups-1 {
		return
	}
	words, stride := w.words[group/64:], vec.MaskWords(groups)
	for slot, word := range w.tile[:w.slots] {
		words[slot*stride] = word
	}
	clear(w.tile[:w.slots])
}

// groupsWith returns the groups that may have an entry with all the pieces of any
// one alternative.
func (r *Reader) groupsWith(alternatives [][]string) (vec.Mask, error) {
	x, groups := &r.indexes.trigrams, groupCount(r.text.Len())
	some, all := vec.Mask(nil).Cleared(groups), vec.Mask(nil)
	size := 8 * len(some)
	var offsets []int
	for _, pieces := range alternatives {
		all, offsets = all.Filled(groups), offsets[:0]
		for _, piece := range pieces {
			for at := len(piece) - trigramBytes; at >= 0; at -= len(piece)/maxTrigrams + 1 {
				offsets = append(offsets, int(trigramSlot(trigramAt(vec.StringBytes(piece[at:]))))%(x.length/size)*size)
				if err := x.ask(&r.file, offsets[len(offsets)-1], size); err != nil {
					return nil, err
				}
			}
		}
		for _, offset := range offsets {
			mask, err := x.read(&r.file, offset, size)
			if err != nil {
				return nil, err
			}
			asm.And(all, vec.View[uint64](mask))
		}
		asm.Or(some, all)
	}
	return some, nil
}
