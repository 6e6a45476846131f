package join

import (
	"bytes"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// textTable numbers the texts of a build column, each by one of the rows that
// hold it. Goroutines may add to it at once.
type textTable struct {
	values *vec.Vector
	slots  []uint64 // the high half of a hash, then a row plus one; or zero
	// bloom rules out most of the texts that a large table lacks, with no branch to mispredict.
	bloom vec.Mask
}

const (
	absent   = -1 // the number of a text that the table lacks
	lookOnly = -1 // stands for the build row of a text that is not to be added
)

func newTextTable(op *flow.Op, values *vec.Vector) (*textTable, error) {
	most := values.Len()
	if values.Dict != nil {
		most = min(most, values.Dict.Len())
	}
	n := slotCount(most)
	words, err := allocate[uint64](op, n+n/lineSlots)
	if err != nil {
		return nil, err
	}
	return &textTable{values, words[:n], words[n:]}, nil
}

// slotCount returns a power of two that n entries fill by two thirds at most.
func slotCount(n int) int { return max(1<<bits.Len(uint(n+n/2)), lineSlots) }

// find returns the number of a text, which it adds as that of a build row
// unless that is lookOnly.
func (t *textTable) find(text []byte, sum uint64, row int) int64 {
	mask := uint64(len(t.slots) - 1)
	for at := sum & mask; ; {
		switch slot := atomic.LoadUint64(&t.slots[at]); {
		case slot == 0 && row == lookOnly:
			return absent
		case slot == 0:
			if atomic.CompareAndSwapUint64(&t.slots[at], 0, sum>>32<<32|uint64(row+1)) {
				atomic.OrUint64(bloomBits(t.bloom, int64(sum)))
				return int64(row)
			}
		case slot>>32 == sum>>32 && bytes.Equal(t.values.Bytes(int(uint32(slot)-1)), text):
			return int64(uint32(slot) - 1)
		default:
			at = (at + 1) & mask
		}
	}
}

// textFinder numbers texts for one goroutine, a dictionary's entries only once.
type textFinder struct {
	*textTable
	guesses bool // it may give any number to a text that is likely there
	dict    vec.Dictionary
	byCode  []uint32 // a number plus known, or zero
	fresh   []uint32

	texts, matchTexts              [hash.PrefetchBatch][]byte
	flat, matchFlat                vec.Vector
	matches, places, likely, codes [hash.PrefetchBatch]uint32
	sums                           [hash.PrefetchBatch]uint64
	addresses                      [hash.PrefetchBatch]uintptr
}

// known is added to the numbers in byCode, to keep zero for those not yet found.
const known = 1 - absent

// number sets dst to the numbers of v's rows. They are added to the table as the
// build rows from first on, unless that is lookOnly.
func (f *textFinder) number(dst []int64, v *vec.Vector, first int) {
	if v.Dict == nil {
		f.numberRows(dst, v, everyRow[:len(dst)], first)
		return
	}
	if v.Dict != f.dict {
		f.dict, f.byCode = v.Dict, vec.Extended(f.byCode[:0], v.Dict.Len())
	}
	byCode, fresh := f.byCode, f.fresh[:0]
	for row, code := range v.Codes {
		if byCode[code] == 0 {
			byCode[code], fresh = known, append(fresh, uint32(row))
		}
		dst[row] = int64(byCode[code]) - known
	}
	if f.fresh = fresh; len(fresh) == 0 {
		return
	}
	f.numberRows(dst, v, fresh, first)
	for _, row := range fresh {
		byCode[v.Codes[row]] = uint32(dst[row] + known)
	}
	for row, code := range v.Codes {
		dst[row] = int64(byCode[code]) - known
	}
}

func (f *textFinder) numberRows(dst []int64, v *vec.Vector, rows []uint32, first int) {
	for some := range slices.Chunk(rows, hash.PrefetchBatch) {
		f.readTexts(f.texts[:], v, some, &f.flat)
		for i := range some {
			f.sums[i] = hash.Text(f.texts[i])
		}
		if first == lookOnly && len(f.slots) > cachedSlots {
			f.findAll(dst, some)
			continue
		}
		f.prefetchSlots(everyRow[:len(some)])
		for i, row := range some {
			as := first
			if first != lookOnly {
				as += int(row)
			}
			dst[row] = f.find(f.texts[i], f.sums[i], as)
		}
	}
}

func (f *textFinder) prefetchSlots(places []uint32) {
	for j, i := range places {
		f.addresses[j] = asm.Address(&f.slots[f.sums[i]&uint64(len(f.slots)-1)])
	}
	asm.Prefetch(f.addresses[:len(places)])
}

// cachedSlots is the size of a table whose texts stay in cache.
const cachedSlots = 1 << 15

// findAll numbers the rows whose texts and sums f holds. It takes each step for all
// of them, so that their cache misses overlap.
func (f *textFinder) findAll(dst []int64, probes []uint32) {
	n := 0
	for i, sum := range f.sums[:len(probes)] {
		word, wanted := bloomBits(f.bloom, int64(sum))
		dst[probes[i]], f.likely[n] = absent, uint32(i)
		n += branchless.OneIf(wanted&^*word == 0)
	}
	if f.guesses {
		for _, i := range f.likely[:n] {
			dst[probes[i]] = 0
		}
		return
	}
	f.prefetchSlots(f.likely[:n])
	mask, rows, places := uint64(len(f.slots)-1), f.matches[:0], f.places[:0]
	for _, i := range f.likely[:n] {
		sum := f.sums[i]
		for at := sum & mask; f.slots[at] != 0; at = (at + 1) & mask {
			if slot := f.slots[at]; slot>>32 == sum>>32 {
				rows, places = append(rows, uint32(slot)-1), append(places, i)
				break
			}
		}
	}
	for i, row := range rows {
		if f.values.Dict != nil {
			f.addresses[i] = asm.Address(&f.values.Codes[row])
		} else {
			f.addresses[i] = asm.Address(&f.values.Texts[row])
		}
	}
	asm.Prefetch(f.addresses[:len(rows)])
	f.readTexts(f.matchTexts[:], f.values, rows, &f.matchFlat)
	for j, i := range places {
		if dst[probes[i]] = int64(rows[j]); !bytes.Equal(f.matchTexts[j], f.texts[i]) {
			dst[probes[i]] = f.find(f.texts[i], f.sums[i], lookOnly)
		}
	}
}

// readTexts leaves the bytes of some rows in texts, and on their way into the cache.
func (f *textFinder) readTexts(texts [][]byte, v *vec.Vector, rows []uint32, scratch *vec.Vector) {
	if v.Dict != nil {
		vec.LookUp(f.codes[:], v.Codes, rows)
		v.Dict.Gather(scratch, f.codes[:len(rows)])
		v, rows = scratch, everyRow[:len(rows)]
	}
	for i, row := range rows {
		if texts[i] = v.Texts[row].Bytes(v.Heap); len(texts[i]) > 0 {
			f.addresses[i] = asm.Address(&texts[i][0])
		}
	}
	asm.Prefetch(f.addresses[:len(rows)])
}
