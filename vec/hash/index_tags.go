package hash

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// maxTagBits bounds the array of combinations. A larger one would miss the cache.
const maxTagBits = 16

// tagNumbers remembers the numbers of keys whose columns have few values each, in an
// array by those values side by side: a text's own number, or an integer's distance
// from the least.
type tagNumbers struct {
	tags    []tag    // by column
	tooMany bool     // they have outgrown the array
	packed  []uint32 // for each row of the last batch
	numbers []uint32 // one too high, so that zero means none
}

// tag is a column's part of a place in the array.
type tag struct {
	least, greatest int64
	width           int
}

// numberTags numbers keys by that array if it can. It then hashes only a batch that
// has a combination which the array lacks.
func (x *Numbering) numberTags(cols []*vec.Vector) {
	t := &x.tags
	if t.tooMany || slices.ContainsFunc(cols, isNoTag) || !x.packTags(cols) {
		x.numberTuples(cols)
		return
	}
	if Translate(x.numbers, t.packed, t.numbers, 0) == len(x.numbers) {
		return
	}
	x.numberTuples(cols)
	for row, number := range x.numbers {
		t.numbers[t.packed[row]] = number + 1
	}
}

func isNoTag(v *vec.Vector) bool { return v.Dict == nil && (len(v.Ints) == 0 || v.MayHaveNulls()) }

// packTags finds each row's place in the array, unless there are too many values. Few
// rows are quicker to hash than to clear an array for.
func (x *Numbering) packTags(cols []*vec.Vector) bool {
	t, total := &x.tags, 0
	if t.tags == nil {
		if len(x.numbers) < vec.BatchRows/16 {
			return false
		}
		t.tags = slices.Repeat([]tag{{least: math.MaxInt64, greatest: math.MinInt64}}, len(cols))
	}
	t.packed = vec.Sized(t.packed, len(x.numbers))
	for c, v := range cols {
		old := t.tags[c]
		if v.Dict != nil {
			x.fresh = x.texts[c].number(x.numbers, v, x.fresh)[:0]
			t.tags[c].cover(0, int64(x.texts[c].count-1))
			asm.AddDigits(t.packed, x.numbers, 0, 1<<total, c == 0)
		} else {
			t.tags[c].cover(asm.MinMaxInts(v.Ints, nil))
			asm.AddDigits(t.packed, vec.View[uint64](v.Ints), uint64(t.tags[c].least), 1<<total, c == 0)
		}
		if t.tags[c].least != old.least || t.tags[c].width != old.width {
			t.numbers = t.numbers[:0]
		}
		if total += t.tags[c].width; total > maxTagBits {
			t.tooMany, t.numbers = true, nil
			return false
		}
	}
	t.numbers = vec.Extended(t.numbers, 1<<total)
	return true
}

func (t *tag) cover(least, greatest int64) {
	t.least, t.greatest = min(t.least, least), max(t.greatest, greatest)
	t.width = bits.Len64(uint64(t.greatest - t.least))
}
