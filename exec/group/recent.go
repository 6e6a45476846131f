package group

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// recentKeys is how many keys are remembered: the words of two or three columns
// stay in the L2 cache.
const recentKeys = 1 << 14

// recent drops most of the rows that repeat a key, for groups that have no state.
// It remembers only the last key with each hash, which takes no probing and no
// packing, and costs a sixth of what a table does.
type recent struct {
	columns []recentColumn
	keys    *vec.Batch

	hashes, rows []uint32
	changed      []uint8
	fresh, mask  vec.Mask
}

// recentColumn is a word of each key.
type recentColumn struct {
	cache, words []uint64
	room         []int64
}

func (r *recent) size() int { return 8 * recentKeys * len(r.columns) }

// keepFresh returns the keys of b, less some that have come before. It returns
// nil if one of them is flat text, or spelled out.
func (r *recent) keepFresh(l *layout, b *vec.Batch, texts *hash.Keeper) *vec.Batch {
	if slices.ContainsFunc(l.fields, func(f field) bool { return len(b.Cols[f.place].Texts) > 0 || f.spelled > 0 }) {
		return nil
	}
	r.readWords(l, b, texts)
	r.hashes, r.changed = vec.Sized(r.hashes, b.Rows), vec.Sized(r.changed, b.Rows)
	asm.Hash(r.hashes, r.columns[0].words, 0, 32)
	for _, c := range r.columns[1:] {
		asm.HashOn(r.hashes, c.words)
	}
	r.fresh, r.mask = r.fresh.Cleared(b.Rows), r.mask.Cleared(b.Rows)
	if r.keys == nil { // so that the cache only ever holds keys that have come
		r.keys = l.newKeys()
		for i, c := range r.columns {
			r.columns[i].cache = slices.Repeat(c.words[:1], recentKeys)
		}
		r.fresh.Set(0)
	}
	for _, c := range r.columns {
		asm.Remember(r.changed, c.cache, c.words, r.hashes)
		asm.Range(r.mask, r.changed, 1, 1)
		asm.Or(r.fresh, r.mask)
	}
	r.rows = asm.Rows(r.rows, r.fresh)
	for _, f := range l.fields {
		r.keys.Cols[f.place].Gather(b.Cols[f.place], r.rows)
	}
	r.keys.Rows = len(r.rows)
	return r.keys
}

// readWords finds words that differ wherever keys do. Equal keys may differ in
// them too, as under a NULL.
func (r *recent) readWords(l *layout, b *vec.Batch, texts *hash.Keeper) {
	n := 0
	next := func() *recentColumn {
		if n++; n > len(r.columns) {
			r.columns = append(r.columns, recentColumn{})
		}
		return &r.columns[n-1]
	}
	for _, f := range l.fields {
		switch v, c := b.Cols[f.place], next(); {
		case v.Dict != nil:
			asm.Widen(c.own(b.Rows), v.Codes, int64(texts.Base(v.Dict)), 1, 0)
		case v.Type.IsFloat():
			c.words = vec.View[uint64](v.Floats)
		default:
			c.words = vec.View[uint64](v.Ints)
		}
		if f.nullable {
			r.mask = r.mask.Cleared(b.Rows)
			r.mask.SetValid(0, b.Cols[f.place])
			asm.Expand(next().own(b.Rows), r.mask)
		}
	}
}

// own gives c words of its own, and returns them to be filled.
func (c *recentColumn) own(n int) []int64 {
	c.room = vec.Sized(c.room, n)
	c.words = vec.View[uint64](c.room)
	return c.room
}
