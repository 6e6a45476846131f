package column

import (
	"sync/atomic"

	"github.com/tsdb/tsdb/vec"
)

// IndexedRows is the fewest rows for which a column gets an index. Fewer are
// scanned in about the time that it takes to consult one.
const IndexedRows = 4 * vec.BatchRows

// index is an optional paged section. It is not touched until a query needs it.
type index struct {
	section
	opened atomic.Pointer[pages]
}

// indexes are those that a column may have. An index is never needed for an
// answer, and knows nothing of dead rows.
type indexes struct {
	lists, filter, trigrams    index
	wordHeads, words, wordRows index
	wordIndex                  atomic.Pointer[WordIndex] // once its heads are read
}

// place notes where an index lies, if s is one.
func (x *indexes) place(s section) {
	switch s.tag {
	case tagRowLists:
		x.lists.section = s
	case tagFilter:
		x.filter.section = s
	case tagTrigrams:
		x.trigrams.section = s
	case tagWordHeads:
		x.wordHeads.section = s
	case tagWords:
		x.words.section = s
	case tagWordRows:
		x.wordRows.section = s
	}
}

func (x *index) exists() bool { return x.length > 0 }

func (x *index) open(f *file) (*pages, error) {
	if x.opened.Load() == nil {
		p := new(pages)
		if err := p.open(f, x.section); err != nil {
			return nil, err
		}
		x.opened.CompareAndSwap(nil, p)
	}
	return x.opened.Load(), nil
}

// read checks and returns length bytes of an index.
func (x *index) read(f *file, offset, length int) ([]byte, error) {
	p, err := x.open(f)
	if err != nil {
		return nil, err
	}
	return p.slice(offset, offset+length)
}

// ask starts length bytes of a remote index on their way.
func (x *index) ask(f *file, offset, length int) error {
	if !f.src.Remote() {
		return nil
	}
	p, err := x.open(f)
	if err != nil {
		return err
	}
	return p.ask(offset, offset+length)
}

func (x *indexes) all() []*index {
	return []*index{&x.lists, &x.filter, &x.trigrams, &x.wordHeads, &x.words, &x.wordRows}
}

func (r *Reader) verifyIndexes() error {
	for _, x := range r.indexes.all() {
		if !x.exists() {
			continue
		}
		if _, err := x.read(&r.file, 0, x.length); err != nil {
			return err
		}
	}
	return nil
}

// indexer is the working memory for building indexes.
type indexer struct {
	lists  listWriter
	filter filterWriter
	words  wordWriter
}

// intRows returns rows lo to hi-1 of a column, at most a block of them, until
// it is next called.
type intRows func(lo, hi int) []int64

// indexInts adds an index, if one pays, to the blocks just written: those of v's
// integers or, for text, of its codes. Row lists tell all that a filter would,
// and a dictionary much of it.
func (b *Buffers) indexInts(v *vec.Vector, rows intRows) {
	identifies := v.Type == vec.Int || v.Type == vec.Long || v.Type == vec.IPv4
	if b.Brief || v.Len() < IndexedRows {
		return
	}
	whole := summarize(b.blocks)
	if whole.allNull() || uint64(whole.max-whole.min) < minListKeys-1 {
		return
	}
	if (b.Key || v.Type == vec.Symbol) && b.indexer.lists.write(&b.out, v, rows, &whole) {
		return
	}
	if identifies && scattered(b.blocks, &whole) {
		b.indexer.filter.writeInts(&b.out, v.Len(), rows, uint64(whole.max-whole.min))
	}
}

// indexTexts adds a filter, if it pays, to flat text that has no dictionary.
func (b *Buffers) indexTexts(v *vec.Vector) {
	if !b.Brief && v.Len() >= IndexedRows && (v.Type.IsText() || v.Type == vec.UUID || v.Type == vec.Binary) {
		b.indexer.filter.writeTexts(&b.out, v)
	}
}

// indexWords adds the text index, if it was asked for.
func (b *Buffers) indexWords(column wordRows) {
	if b.Words && !b.Brief {
		b.indexer.words.write(&b.out, column)
	}
}

// scattered reports whether the blocks' bounds are too wide to find a value by:
// on average an eighth of the column's, or more.
func scattered(blocks []block, whole *block) bool {
	var spans float64
	for i := range blocks {
		if b := &blocks[i]; !b.allNull() {
			spans += float64(uint64(b.max - b.min))
		}
	}
	return 8*spans >= float64(len(blocks))*float64(uint64(whole.max-whole.min))
}

// eachBlock calls f with the bounds of each block of rows lo to hi-1, where lo
// starts one, until f returns false. It reports whether f never did.
func eachBlock(lo, hi int, f func(lo, hi int) bool) bool {
	for ; lo < hi; lo += vec.BatchRows {
		if !f(lo, min(lo+vec.BatchRows, hi)) {
			return false
		}
	}
	return true
}
