package column

import (
	"fmt"
	"math"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Stats describes a column or a block.
type Stats struct {
	Rows, Nulls int
	// Min and Max are exact, or NULL if unknown or if every row is NULL. They
	// are always known for numbers, among which NaN is the greatest.
	Min, Max vec.Value
}

// Reader reads a stored column. Block i has the rows from i*[vec.BatchRows].
type Reader struct {
	file
	typ      vec.Type
	stats    Stats
	whole    block    // the rows, nulls, min and max of all blocks together
	words    []uint64 // all the file
	blocks   []block
	verified flags // by block
	indexes  indexes
	overlay  *overlay // nil without a patch

	text       texts          // an entry for each code, or else for each row
	dictionary vec.Dictionary // of text, if it is by code
}

// Open reads and checks a column's metadata.
func Open(src Source) (*Reader, error) {
	r := &Reader{file: file{src, src.Bytes()}}
	foot, err := r.readFooter()
	if err != nil {
		return nil, err
	}
	if asm.Address(&r.data[0])%8 != 0 {
		return nil, fmt.Errorf("%s: the column is not aligned in memory", src.Name())
	}
	r.typ, r.words = foot.typ, vec.View[uint64](r.data)
	for _, s := range foot.optional {
		r.indexes.place(s)
	}
	if err := r.readDirectory(foot); err != nil {
		return nil, err
	}
	r.whole = summarize(r.blocks)
	r.stats = r.whole.stats(r.typ)
	if r.typ.InBytes() {
		if err := r.openText(foot); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Reopen returns a reader of the same bytes and patch that shares nothing with r.
func (r *Reader) Reopen() (*Reader, error) {
	fresh, err := Open(r.src)
	if err != nil || r.overlay == nil {
		return fresh, err
	}
	return fresh.Patched(r.overlay.patch)
}

// Absent returns a column in which every row is NULL.
func Absent(t vec.Type, rows int) *Reader {
	r := &Reader{typ: t}
	r.makeBlocks(rows)
	for i := range r.blocks {
		r.blocks[i].nulls = r.blocks[i].rows
		r.verified.set(i)
	}
	r.whole = summarize(r.blocks)
	r.stats = r.whole.stats(t)
	return r
}

func (r *Reader) makeBlocks(rows int) {
	r.blocks = make([]block, vec.BatchCount(rows))
	r.verified = newFlags(len(r.blocks))
	for i := range r.blocks {
		r.blocks[i].first, r.blocks[i].rows = i*vec.BatchRows, min(vec.BatchRows, rows-i*vec.BatchRows)
	}
}

func (r *Reader) readDirectory(foot *footer) error {
	s := foot.sections[tagDirectory]
	if foot.rows < 0 || s.length != vec.BatchCount(foot.rows)*entryBytes {
		return r.corrupt("the directory does not describe %d rows", foot.rows)
	}
	entries, err := r.fetchChecked("directory", s.offset, s.length, s.checksum)
	if err != nil {
		return err
	}
	r.makeBlocks(foot.rows)
	for i := range r.blocks {
		if !r.blocks[i].readEntry(entries[i*entryBytes:]) {
			return r.corrupt("block %d has an impossible encoding", i)
		}
	}
	return nil
}

// summarize joins the statistics of blocks.
func summarize(blocks []block) block {
	whole := block{min: math.MaxInt64, max: math.MinInt64}
	for i := range blocks {
		b := &blocks[i]
		whole.rows += b.rows
		whole.nulls += b.nulls
		if !b.allNull() {
			whole.min, whole.max = min(whole.min, b.min), max(whole.max, b.max)
		}
	}
	return whole
}

func (b *block) stats(t vec.Type) Stats {
	if b.allNull() || t.InBytes() {
		return Stats{b.rows, b.nulls, vec.Value{Type: t}, vec.Value{Type: t}}
	}
	return Stats{b.rows, b.nulls, keyValue(t, b.min), keyValue(t, b.max)}
}

// keyValue returns the number for which a block's min or max stands.
func keyValue(t vec.Type, key int64) vec.Value {
	if t.IsFloat() {
		return vec.FloatValue(t, vec.KeyFloat(key))
	}
	return vec.IntValue(t, key)
}

// Type returns the type with which the column was written.
func (r *Reader) Type() vec.Type { return r.typ }

// Bytes returns the column as it is stored, checked or not, and without its patch.
func (r *Reader) Bytes() []byte { return r.data }

// Stats describes the whole column.
func (r *Reader) Stats() Stats { return r.stats }

// BlockStats describes one block. For text, Min and Max are unknown.
func (r *Reader) BlockStats(block int) Stats { return r.blocks[block].stats(r.typ) }

// SpanStats is [Reader.BlockStats] for blocks lo to hi-1 together.
func (r *Reader) SpanStats(lo, hi int) Stats {
	span := summarize(r.blocks[lo:hi])
	return span.stats(r.typ)
}

// Dictionary returns the sorted dictionary of coded text, and otherwise nil.
// Unless every row is NULL or there is a patch, each entry is the value of some row.
func (r *Reader) Dictionary() vec.Dictionary { return r.dictionary }

// load returns a block's payload, which it checks the first time.
func (r *Reader) load(i int, s *Scratch) (payload, error) {
	if !r.verified.has(i) {
		if err := r.verify(i); err != nil {
			return payload{}, err
		}
	}
	return r.payload(i, s), nil
}

func (r *Reader) verify(i int) error {
	if r.verified.has(i) {
		return nil
	}
	blocks := r.stored().blocks
	b, last := &blocks[i], &blocks[len(blocks)-1]
	data, err := r.fetchAmong(b.offset, 8*b.size, last.offset+8*last.size)
	if err == nil {
		err = r.check("block", b.offset, data, b.checksum)
	}
	if err == nil {
		r.verified.set(i)
	}
	return err
}

// payload returns that of a block which has been checked, valid until s is given another.
// Its capacity reaches to the column's end, unless it is patched.
func (r *Reader) payload(i int, s *Scratch) payload {
	b := &r.blocks[i]
	if b.patched {
		return r.overlay.payload(b, s)
	}
	return payload{b, r.words[b.offset/8:][:b.size]}
}

// Verify checks every checksum that has not been checked yet.
func (r *Reader) Verify() error {
	for i := range r.blocks {
		if err := r.verify(i); err != nil {
			return err
		}
	}
	if err := r.verifyIndexes(); err != nil || r.text == nil {
		return err
	}
	return r.text.verify()
}
