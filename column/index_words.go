package column

import (
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/fn/words"
	"github.com/tsdb/tsdb/vec"
)

// The text index gives the rows of each word. It has two sorted vocabularies: the
// words without an ASCII digit, which are mostly few, and those with one. Numbers
// are unsigned varints, and text is behind its length.
//
// The section tagWordHeads is read whole:
//
//	heads       alphabet vocabulary vocabulary
//	alphabet    count gap... checksum
//	vocabulary  cutWords trigrams:text count page...
//	page        firstWord:text bytes
//
// The alphabet is the column's characters beyond ASCII, and its checksum is of what
// [words.Class] made of them: under a version of Unicode that makes something else,
// the index is not used. Trigrams has a bit for each [trigramSlot] of the words, or
// is empty. The pages lie end to end in tagWords, and are entries:
//
//	entry  head shared? suffix rows
//	head   suffixBytes<<5 | cut<<4 | several<<3 | min(sharedBytes, 7)
//	rows   row                     unless there are several
//	       count bytes gap...      up to inlineRows
//	       count bytes offset/8    more, in tagWordRows
//
// An entry shares a prefix with the one before in its page, whose length past 7
// follows the head. A rare word may be cut a byte after where it differs from its
// neighbours, so its rows must be read to confirm it. That spares the index most of
// each identifier.
//
// In tagWordRows a word has a bit for each row if it is in one of every denseShare,
// and otherwise a list, as drawn at [listHeadBytes]. Words with the same rows, as
// those of one kind of message have, share them.
const (
	wordPageBytes = 2 << 10
	inlineRows    = 32
	denseShare    = 8

	longShared  = 7
	severalFlag = 1 << 3
	cutFlag     = 1 << 4
	suffixShift = 5
)

// WordIndex is a column's text index. It is safe for concurrent use.
type WordIndex struct {
	r            *Reader
	vocabularies [2]vocabulary
}

type vocabulary struct {
	cutWords int
	trigrams []byte
	firsts   []string // of each page
	starts   []int    // of each page, and the end of the last
}

// vocabularyOf returns the number of the vocabulary that has a word.
func vocabularyOf(word []byte) int {
	for _, c := range word {
		if c-'0' < 10 {
			return 1
		}
	}
	return 0
}

// Words returns the column's text index, or nil if it has none that can be used.
func (r *Reader) Words() (*WordIndex, error) {
	x := &r.indexes
	if !x.wordHeads.exists() {
		return nil, nil
	}
	if x.wordIndex.Load() == nil {
		heads, err := x.wordHeads.read(&r.file, 0, x.wordHeads.length)
		if err != nil {
			return nil, err
		}
		index, in := &WordIndex{r: r}, varints{heads}
		if !in.sameAlphabet() {
			index.r = nil
		}
		index.readHeads(&in)
		x.wordIndex.Store(index)
	}
	if index := x.wordIndex.Load(); index.r != nil {
		return index, nil
	}
	return nil, nil
}

func (x *WordIndex) readHeads(in *varints) {
	end := 0
	for i := range x.vocabularies {
		v := &x.vocabularies[i]
		v.cutWords, v.trigrams, v.starts = in.int(), []byte(in.text()), []int{end}
		for range in.int() {
			v.firsts = append(v.firsts, in.text())
			end += in.int()
			v.starts = append(v.starts, end)
		}
	}
}

func (in *varints) sameAlphabet() bool {
	alphabet := appendUngapped(nil, in, in.int())
	return in.int() == alphabetChecksum(alphabet)
}

func alphabetChecksum(alphabet []uint32) int {
	var classes []byte
	for _, r := range alphabet {
		classes = le.AppendUint32(classes, uint32(words.Class(rune(r))))
	}
	return int(xxhash.Sum64(classes) >> 33)
}

// entry is a word of a vocabulary, and its rows.
type entry struct {
	word         []byte
	cut          bool
	count        int
	inline       []byte // the gaps, if the entry has them
	offset, size int    // otherwise
}

// next makes e the entry that follows it.
func (e *entry) next(in *varints) {
	head := in.int()
	shared := head & longShared
	if shared == longShared {
		shared += in.int()
	}
	e.word, e.cut = append(e.word[:shared], in.bytes(head>>suffixShift)...), head&cutFlag != 0
	if head&severalFlag == 0 {
		e.count, e.inline = 1, in.rest
		in.int()
	} else if e.count, e.size = in.int(), in.int(); e.count <= inlineRows {
		e.inline = in.bytes(e.size)
	} else {
		e.inline, e.offset = nil, 8*in.int()
	}
}

// each calls visit for the entries of pages lo to hi-1, until it returns false.
func (x *WordIndex) each(v *vocabulary, lo, hi int, visit func(*entry) bool) error {
	data, err := x.r.indexes.words.read(&x.r.file, v.starts[lo], v.starts[hi]-v.starts[lo])
	var e entry
	for in := (varints{data}); len(in.rest) > 0; {
		if e.next(&in); !visit(&e) {
			break
		}
	}
	return err
}

// past reports whether a word comes after w, and after all that start with it if it
// is a prefix.
func past(word string, w words.Word) bool {
	return word > w.Text && (!w.After || !strings.HasPrefix(word, w.Text))
}

// pagesOf returns the pages lo to hi-1 that may have a word or a prefix.
func (v *vocabulary) pagesOf(w words.Word) (lo, hi int) {
	lo = sort.Search(len(v.firsts), func(i int) bool { return v.firsts[i] > w.Text })
	return max(lo-1, 0), sort.Search(len(v.firsts), func(i int) bool { return past(v.firsts[i], w) })
}

// lookUp visits the entries that are, or may be, a word or the words that start with it.
func (x *WordIndex) lookUp(v *vocabulary, w words.Word, visit func(e *entry, sure bool)) error {
	lo, hi := v.pagesOf(w)
	if hi == 0 || !v.mayHave(vec.StringBytes(w.Text)) {
		return nil
	}
	return x.each(v, lo, hi, func(e *entry) bool {
		switch word := vec.BytesString(e.word); {
		case past(word, w):
			return false
		case word >= w.Text && (w.After || !e.cut):
			visit(e, true)
		case e.cut && len(word) < len(w.Text) && strings.HasPrefix(w.Text, word):
			visit(e, false)
		}
		return true
	})
}

// mayHave reports whether a word of the vocabulary may have some bytes within it.
func (v *vocabulary) mayHave(part []byte) bool {
	for ; len(part) >= trigramBytes && len(v.trigrams) > 0; part = part[1:] {
		if slot := trigramSlot(trigramAt(part)); v.trigrams[slot/8]>>(slot%8)&1 == 0 {
			return false
		}
	}
	return len(v.firsts) > 0
}

// lookWithin visits the words that have a part, unless the vocabulary cannot tell
// which they are, or would take longer to read than the column.
func (x *WordIndex) lookWithin(v *vocabulary, w words.Word, visit func(e *entry, sure bool)) (done bool, err error) {
	const alwaysRead = 64 << 10
	if !v.mayHave(vec.StringBytes(w.Text)) {
		return true, nil
	}
	if v.cutWords > 0 || v.starts[len(v.firsts)]-v.starts[0] > x.r.stats.Rows+alwaysRead {
		return false, nil
	}
	has := strings.HasSuffix
	if w.After {
		has = strings.Contains
	}
	return true, x.each(v, 0, len(v.firsts), func(e *entry) bool {
		if has(vec.BytesString(e.word), w.Text) {
			visit(e, true)
		}
		return true
	})
}
