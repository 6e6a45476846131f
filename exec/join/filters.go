package join

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

const (
	// maxListed is the most keys that a filter lists. A list rules out whole
	// blocks, but is translated anew for each segment.
	maxListed = 128
	// maxSieved is the most keys in a bitmap or Bloom filter. A larger one misses
	// the cache as often as the join itself does.
	maxSieved = 1 << 22
	// smallBitmap is the size, in bits, of a bitmap that stays in the cache.
	smallBitmap = 1 << 23
)

// inheritedFilters returns those filters of the joins above that a side may apply.
func (j *join) inheritedFilters(s *side) []flow.KeyFilter {
	isLeft := s.node == j.Left
	padded, otherPadded := j.Kind.PadsRight(), j.Kind.PadsLeft()
	if isLeft {
		padded, otherPadded = otherPadded, padded
	}
	return flow.Restate(j.need.Keys, func(c *plan.Column) *plan.Column {
		if s.has[c] && !padded {
			return c
		}
		for i, key := range j.Keys { // a row could match only those that the filter drops
			if twin, ok := s.keys[i].(*plan.Column); ok && !s.has[c] && !otherPadded && (key.Left == c || key.Right == c) {
				return twin
			}
		}
		return nil
	})
}

// ownFilters describes the probe rows that can match.
func (j *join) ownFilters(keys []field, bounds []*bound) (filters []flow.KeyFilter) {
	for i := range keys {
		if c, ok := j.probe.keys[i].(*plan.Column); ok && !keys[i].matchesNull {
			filters = append(filters, keys[i].filter(j.op, c))
		}
	}
	for _, b := range bounds {
		if c, ok := b.probe.(*plan.Column); ok && !c.Type.InBytes() {
			filters = append(filters, b.filter(c))
		}
	}
	return filters
}

// valueOf is the inverse of a number's digit, or of its rank before any flip.
func valueOf(t vec.Type, x int64) vec.Value {
	if t.IsFloat() {
		return vec.FloatValue(t, vec.KeyFloat(x))
	}
	return vec.IntValue(t, x)
}

func (b *bound) filter(c *plan.Column) flow.KeyFilter {
	_, greatest := extremes(b.ranks, b.valid)
	if b.strict && !c.Type.IsFloat() && greatest > math.MinInt64 {
		greatest--
	}
	if b.flip == 0 {
		return flow.KeyFilter{Column: c, Max: valueOf(c.Type, greatest)}
	}
	return flow.KeyFilter{Column: c, Min: valueOf(c.Type, ^greatest)}
}

func (f *field) filter(op *flow.Op, c *plan.Column) flow.KeyFilter {
	filter := flow.KeyFilter{Column: c, Values: f.list()}
	if f.texts == nil {
		filter.Min, filter.Max = valueOf(c.Type, f.min), valueOf(c.Type, f.max)
	}
	switch span := uint64(f.max - f.min); {
	case filter.Values != nil:
	case f.texts != nil:
		filter.Method, filter.NewSieve = "a set of texts", f.newTextSieve
	case len(f.digits) > maxSieved:
	case span < smallBitmap || suitsBits(span, len(f.digits)):
		filter.Method, filter.NewSieve = "a bitmap", f.sieves(op, vec.MaskWords(int(span)+1), f.fillBitmap, f.newBitmapTest)
	default:
		filter.Method, filter.NewSieve = "a Bloom filter", f.sieves(op, 1<<bits.Len(uint(len(f.digits)/4)), f.fillBloom, newBloomTest)
	}
	return filter
}

// list returns the distinct values, or nil if there may be more than maxListed.
func (f *field) list() (values []vec.Value) {
	if len(f.digits) > vec.BatchRows {
		return nil
	}
	var seen []int64
	for row, digit := range f.digits {
		if f.values.IsNull(row) || slices.Contains(seen, digit) {
			continue
		}
		if len(seen) == maxListed {
			return nil
		}
		seen, values = append(seen, digit), append(values, f.values.Value(row))
	}
	return values
}

func (f *field) newTextSieve() flow.Sieve {
	return f.sieve(func(dst vec.Mask, digits []int64) { asm.Range(dst, vec.View[uint64](digits), 0, math.MaxInt64) })
}

// digitTest sets dst to a mask of the digits that may be in a set.
type digitTest func(dst vec.Mask, digits []int64)

func (f *field) sieve(test digitTest) flow.Sieve {
	reader := f.newReader()
	reader.finder.guesses = true
	return func(dst vec.Mask, v *vec.Vector) vec.Mask {
		dst = vec.Sized(dst, vec.MaskWords(v.Len()))
		if test(dst, reader.read(v)); v.MayHaveNulls() {
			asm.And(dst, v.Valid)
		}
		return dst
	}
}

// sieves returns a maker of sieves that share a set of so many words, which is
// filled when the first is made. It returns nil if there is no room for that.
func (f *field) sieves(op *flow.Op, words int, fill func(set vec.Mask), newTest func(set vec.Mask) digitTest) func() flow.Sieve {
	if op.Memory.Reserve(8*words) != nil {
		return nil
	}
	shared := sync.OnceValue(func() vec.Mask {
		set := make(vec.Mask, words)
		fill(set)
		return set
	})
	return func() flow.Sieve { return f.sieve(newTest(shared())) }
}

func (f *field) fillBitmap(set vec.Mask) {
	for row, digit := range f.digits {
		if !f.values.IsNull(row) {
			set.Set(int(digit - f.min))
		}
	}
}

func (f *field) newBitmapTest(set vec.Mask) digitTest {
	return func(dst vec.Mask, digits []int64) { asm.LookupInts(dst, digits, f.min, set) }
}

// bloomBits returns the word of a Bloom filter that a digit is in, and its bits.
func bloomBits(set vec.Mask, digit int64) (word *uint64, wanted uint64) {
	h := hash.Mix(0, uint64(digit))
	return &set[h>>40&uint64(len(set)-1)], 1<<(h>>34&63) | 1<<(h>>28&63) | 1<<(h>>22&63)
}

func (f *field) fillBloom(set vec.Mask) {
	for _, digit := range f.digits {
		word, wanted := bloomBits(set, digit)
		*word |= wanted
	}
}

func newBloomTest(set vec.Mask) digitTest {
	var missing []uint64
	return func(dst vec.Mask, digits []int64) {
		missing = vec.Sized(missing, len(digits))
		for i, digit := range digits {
			word, wanted := bloomBits(set, digit)
			missing[i] = wanted &^ *word
		}
		asm.Range(dst, missing, 0, 0)
	}
}
