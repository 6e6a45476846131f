package column

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

const (
	// cutRows is the most rows of a word that is cut. A search for a word that is not
	// there may read as many in vain.
	cutRows = 8
	// Rare words without a digit are cut only if they come to more than the inverse
	// of rareShare of the text, since whole ones can be searched within.
	rareShare = 32
	// filteredWords is the most whole words that a vocabulary has without trigrams.
	filteredWords = 1024
)

// wordWriter builds a text index. It numbers words by their rank.
type wordWriter struct {
	wordCollector
	sorter order.Sorter
	ranked []uint32 // ids, by rank
	ranks  []uint32 // by id
	counts []uint32 // of rows, by rank

	uses     []uint32 // rows, by entry
	someIDs  []uint32 // ids and ends, with only the words of one pass
	someEnds []int
	next     []int    // in rows, by rank within the pass
	rows     []uint32 // by rank, and then ascending

	vocabularies [2]vocabularyWriter
	lists        []byte
	shared       map[uint64]int // where each list starts, by its hash
	dense        vec.Mask
}

// wordRows is a column's rows, as entries of text.
type wordRows struct {
	*vec.Vector
	entries *vec.Vector
	entryOf func(row int) uint32
}

func (w *wordWriter) write(out *output, column wordRows) {
	w.collect(column.entries)
	w.rank()
	textBytes := w.count(column)
	for i := range w.vocabularies {
		w.vocabularies[i].reset()
	}
	w.vocabularies[0].cuts, w.vocabularies[1].cuts = w.rareBytes() > textBytes/rareShare, true
	w.lists, w.shared = w.lists[:0], map[uint64]int{}
	// Entries that repeat have more rows than memory need hold at once.
	room := max(len(w.ids), 4*column.Len())
	for lo, hi := 0, 0; lo < len(w.counts); lo = hi {
		for w.next = append(w.next[:0], 0); hi < len(w.counts) && w.next[hi-lo]+int(w.counts[hi]) <= room; hi++ {
			w.next = append(vec.Grown(w.next, 1), w.next[hi-lo]+int(w.counts[hi]))
		}
		w.arrange(column, lo, hi)
		for rank := lo; rank < hi; rank++ {
			end := w.next[rank-lo]
			w.addWord(rank, w.rows[end-int(w.counts[rank]):end], column.Len())
		}
	}
	w.finish(out)
}

func (w *wordWriter) rank() {
	texts := &w.distinct.texts
	w.ranked, w.ranks = vec.Sequence(w.ranked, 0, texts.Len()), vec.Sized(w.ranks, texts.Len())
	w.sorter.Sort(w.ranked, order.Key{Vector: texts})
	for rank, id := range w.ranked {
		w.ranks[id] = uint32(rank)
	}
	for i, id := range w.ids {
		w.ids[i] = w.ranks[id]
	}
}

func (w *wordWriter) word(rank int) []byte {
	if rank < 0 || rank >= len(w.ranked) {
		return nil
	}
	return w.distinct.texts.Bytes(int(w.ranked[rank]))
}

// count counts each word's rows, and returns the size of the rows' text.
func (w *wordWriter) count(column wordRows) (textBytes int) {
	w.uses, w.counts = vec.Extended(w.uses[:0], len(w.ends)), vec.Extended(w.counts[:0], len(w.ranked))
	for row := range column.Len() {
		if column.IsNull(row) {
			w.counts[w.ranks[nullID]]++
		} else {
			w.uses[column.entryOf(row)]++
		}
	}
	start := 0
	for entry, end := range w.ends {
		for _, rank := range w.ids[start:end] {
			w.counts[rank] += w.uses[entry]
		}
		start, textBytes = end, textBytes+int(w.uses[entry])*int(column.entries.Texts[entry].Len)
	}
	return textBytes
}

// rareBytes returns the size of the rare words without a digit.
func (w *wordWriter) rareBytes() (size int) {
	for id, rank := range w.ranks {
		if word := w.distinct.texts.Bytes(id); w.counts[rank] <= cutRows && vocabularyOf(word) == 0 {
			size += len(word)
		}
	}
	return size
}

// arrange lists the rows of the words ranked lo to hi-1, and moves next from where
// each word's start to where they end.
func (w *wordWriter) arrange(column wordRows, lo, hi int) {
	ids, ends := w.ids, w.ends
	if hi-lo < len(w.counts) {
		ids, ends = w.keepRanks(lo, hi)
	}
	w.rows = vec.Sized(w.rows, w.next[hi-lo])
	rows, next, null := w.rows, w.next, w.ranks[nullID:][:1]
	for row := range column.Len() {
		ranks := null
		if !column.IsNull(row) {
			entry, start := column.entryOf(row), 0
			if entry > 0 {
				start = ends[entry-1]
			}
			ranks = ids[start:ends[entry]]
		} else if rank := int(null[0]); rank < lo || rank >= hi {
			continue
		}
		for _, rank := range ranks {
			rows[next[int(rank)-lo]] = uint32(row)
			next[int(rank)-lo]++
		}
	}
}

func (w *wordWriter) keepRanks(lo, hi int) (ids []uint32, ends []int) {
	ids, ends = w.someIDs[:0], w.someEnds[:0]
	start := 0
	for _, end := range w.ends {
		for _, rank := range w.ids[start:end] {
			if int(rank) >= lo && int(rank) < hi {
				ids = append(vec.Grown(ids, 1), rank)
			}
		}
		start, ends = end, append(vec.Grown(ends, 1), len(ids))
	}
	w.someIDs, w.someEnds = ids, ends
	return ids, ends
}

func (w *wordWriter) addWord(rank int, rows []uint32, columnRows int) {
	if len(rows) == 0 {
		return
	}
	word, keep := w.word(rank), math.MaxInt
	v := &w.vocabularies[vocabularyOf(word)]
	if v.cuts && len(rows) <= cutRows {
		keep = max(sharedBytes(word, w.word(rank-1)), sharedBytes(word, w.word(rank+1))) + 2
	}
	v.addWord(word, keep, len(rows) > 1)
	switch {
	case len(rows) == 1:
		v.pages = appendVarints(v.pages, int(rows[0]))
	case len(rows) <= inlineRows:
		var room [inlineRows * binary.MaxVarintLen32]byte
		v.pages = appendSized(appendVarints(v.pages, len(rows)), appendGapped(room[:0], rows))
	default:
		offset, size := w.addList(rows, columnRows)
		v.pages = appendVarints(v.pages, len(rows), size, offset/8)
	}
}

// addList stores a word's rows, unless another word's are the same.
func (w *wordWriter) addList(rows []uint32, columnRows int) (offset, size int) {
	start := len(w.lists)
	if w.lists = vec.Grown(w.lists, 4*len(rows)); len(rows)*denseShare < columnRows {
		w.lists = appendList(w.lists, rows)
	} else {
		w.dense = w.dense.Cleared(columnRows)
		for _, row := range rows {
			w.dense.Set(int(row))
		}
		w.lists = append(w.lists, vec.View[byte](w.dense)...)
	}
	list := w.lists[start:]
	hash := xxhash.Sum64(list)
	if earlier, ok := w.shared[hash]; ok && bytes.HasPrefix(w.lists[earlier:start], list) {
		w.lists = w.lists[:start]
		return earlier, len(list)
	}
	w.shared[hash], w.lists = start, vec.Extended(w.lists, roundUp(len(w.lists), 8))
	return start, len(list)
}

func (w *wordWriter) finish(out *output) {
	alphabet := asm.Rows(nil, w.folded.Seen)
	heads := appendVarints(appendGapped(appendVarints(nil, len(alphabet)), alphabet), alphabetChecksum(alphabet))
	pages := out.startPaged(tagWords)
	for i := range w.vocabularies {
		heads = w.vocabularies[i].appendHead(heads)
		pages.addLong(w.vocabularies[i].pages)
	}
	pages.finish()
	out.putPaged(tagWordRows, vec.Extended(w.lists, len(w.lists)+listSlack))
	out.putPaged(tagWordHeads, heads)
}

// vocabularyWriter takes words in order, each followed by its rows.
type vocabularyWriter struct {
	cuts            bool
	words, cutWords int
	trigrams        vec.Mask
	pages           []byte
	pageStart       int
	pageCount       int
	heads           []byte // of the pages, but for the last one's size
	previous        []byte
}

func (v *vocabularyWriter) reset() {
	*v = vocabularyWriter{trigrams: v.trigrams.Cleared(1 << maxSlotBits), pages: v.pages[:0], heads: v.heads[:0]}
}

// addWord starts an entry with at most so many bytes of a word.
func (v *vocabularyWriter) addWord(word []byte, keep int, several bool) {
	for rest := word; len(rest) >= trigramBytes; rest = rest[1:] {
		v.trigrams.Set(int(trigramSlot(trigramAt(rest))))
	}
	var flags int
	if v.words++; keep < len(word) {
		word, flags = word[:keep], cutFlag
		v.cutWords++
	}
	if several {
		flags |= severalFlag
	}
	if v.pageCount == 0 || len(v.pages)-v.pageStart >= wordPageBytes {
		v.endPage()
		v.heads, v.previous = appendSized(v.heads, word), nil
		v.pageCount++
	}
	shared := sharedBytes(word, v.previous)
	v.pages = appendVarints(vec.Grown(v.pages, len(word)+wordPageBytes), (len(word)-shared)<<suffixShift|flags|min(shared, longShared))
	if shared >= longShared {
		v.pages = appendVarints(v.pages, shared-longShared)
	}
	v.pages, v.previous = append(v.pages, word[shared:]...), word
}

func (v *vocabularyWriter) endPage() {
	if v.pageCount > 0 {
		v.heads, v.pageStart = appendVarints(v.heads, len(v.pages)-v.pageStart), len(v.pages)
	}
}

func (v *vocabularyWriter) appendHead(dst []byte) []byte {
	v.endPage()
	var trigrams []byte
	if v.cutWords > 0 || v.words > filteredWords {
		trigrams = vec.View[byte](v.trigrams)
	}
	return append(appendVarints(appendSized(appendVarints(dst, v.cutWords), trigrams), v.pageCount), v.heads...)
}
