package column

import (
	"encoding/binary"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// textCoder builds a column's sorted dictionary. Row i gets code codes[keys[i]].
type textCoder struct {
	keys   []uint32
	codes  []uint32
	sorted vec.Vector

	distinct Distinct
	ids      []uint32 // in distinct, by row or by used code
	flat     vec.Vector
	ranked   []uint32 // ids, in their texts' order
	ranks    []uint32 // new codes, by id
	used     []uint32 // a coded column's old codes
	usedMask vec.Mask
	recoded  []uint32 // new codes, by old code
	block    []int64
	leading  vec.Vector // see sortKeys
	sorter   order.Sorter
}

// sparseDictionary is how many entries for each row make a dictionary slower
// to go through than the rows' own text.
const sparseDictionary = 64

// code builds the dictionary, unless it would have more than limit entries.
func (c *textCoder) code(v *vec.Vector, limit int) bool {
	if v.Dict == nil || v.Dict.Len() > sparseDictionary*v.Len() {
		flat := v.Flat(&c.flat)
		e := c.estimate(flat)
		// Values that are barely used twice save little, and each row's would lie far from the last.
		if e.even && v.Type != vec.Symbol && e.likely > v.Len()*2/3 || !c.collect(flat, e, limit, 0) {
			return false
		}
		c.sort(&c.distinct.texts, false)
		c.keys, c.codes = c.ids, c.ranks
		return true
	}
	c.findUsed(v)
	v.Dict.Gather(&c.flat, c.used)
	entries := &c.flat
	if _, distinct := v.Dict.(*distinctDictionary); distinct || v.Dict.Sorted() {
		c.ids = vec.Sequence(c.ids, 0, len(c.used))
	} else if c.collect(entries, c.estimate(entries), limit, min(entries.Len(), minSampledRows)) {
		entries = &c.distinct.texts
	} else {
		return false
	}
	if entries.Len() > limit {
		return false
	}
	c.sort(entries, v.Dict.Sorted())
	for i, code := range c.used {
		c.recoded[code] = c.ranks[c.ids[i]]
	}
	c.keys, c.codes = v.Codes, c.recoded
	return true
}

// collect numbers flat text, unless it has more than about limit values. It makes room
// for some at least.
func (c *textCoder) collect(v *vec.Vector, e estimate, limit, some int) bool {
	return e.least <= limit && c.number(v, limit, max(e.likely, some))
}

// number numbers flat text that likely has so many values, and reports whether it
// has at most limit.
func (c *textCoder) number(v *vec.Vector, limit, likely int) bool {
	d := &c.distinct
	c.ids = vec.Sized(c.ids, len(v.Texts))
	d.borrow(v.Heap, min(likely, limit))
	for lo := 0; lo < len(v.Texts) && d.Len() <= limit; lo += probeRows {
		d.numberRows(c.ids, v, lo)
	}
	return d.Len() <= limit
}

// findUsed lists the codes of the rows that are not NULL. The others are recoded as zero.
func (c *textCoder) findUsed(v *vec.Vector) {
	c.recoded = vec.Extended(c.recoded[:0], v.Dict.Len())
	if marks := c.recoded; v.MayHaveNulls() {
		for i, code := range v.Codes {
			marks[code] |= uint32(v.Valid.Bit(i))
		}
	} else {
		for _, code := range v.Codes {
			marks[code] = 1
		}
	}
	c.usedMask = vec.Sized(c.usedMask, vec.MaskWords(len(c.recoded)))
	asm.Range(c.usedMask, c.recoded, 1, 1)
	c.used = asm.Rows(c.used, c.usedMask)
}

// sort orders distinct texts, and ranks their ids.
func (c *textCoder) sort(texts *vec.Vector, already bool) {
	if texts.Len() == 0 {
		// The codes under NULLs must have an entry.
		texts.Texts = append(texts.Texts, vec.Header{})
	}
	c.ranked = vec.Sequence(c.ranked, 0, texts.Len())
	if !already {
		c.sorter.Sort(c.ranked, c.sortKeys(texts)...)
	}
	c.sorted.Gather(texts, c.ranked)
	c.ranks = vec.Sized(c.ranks, texts.Len())
	for rank, id := range c.ranked {
		c.ranks[id] = uint32(rank)
	}
}

// sortKeys returns keys that order texts. If all start alike, as names and identifiers
// do, the first is the word that follows, which spares most a second look.
func (c *textCoder) sortKeys(texts *vec.Vector) []order.Key {
	prefix := texts.Bytes(0)
	for i := 1; i < len(texts.Texts) && len(prefix) > 0; i++ {
		prefix = prefix[:sharedBytes(prefix, texts.Texts[i].Bytes(texts.Heap))]
	}
	if len(prefix) == 0 {
		return []order.Key{{Vector: texts}}
	}
	c.leading.Resize(vec.Long, len(texts.Texts))
	for i := range texts.Texts {
		var word [8]byte
		copy(word[:], texts.Texts[i].Bytes(texts.Heap)[len(prefix):])
		c.leading.Ints[i] = int64(binary.BigEndian.Uint64(word[:]) ^ 1<<63)
	}
	return []order.Key{{Vector: &c.leading}, {Vector: texts}}
}

// release lets go of the memory that was borrowed from a column.
func (c *textCoder) release() {
	c.keys = nil
	c.flat.Reset(vec.Varchar)
	c.sorted.Reset(vec.Varchar)
	c.distinct.texts.Reset(vec.Varchar)
}
