package column

import (
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// codeSet translates a test into the codes of a dictionary.
func codeSet(t texts, test Test) (intSet, error) {
	if test.In == nil {
		first, err := boundary(t, test.Lo.Value, test.Lo.Open, 0)
		if err != nil {
			return emptySet, err
		}
		end, err := boundary(t, test.Hi.Value, !test.Hi.Open, t.Len())
		return intSet{lo: int64(first), hi: int64(end - 1)}, err
	}
	var codes []int64
	for _, v := range test.In {
		code, found, err := search(t, v.Text)
		if err != nil {
			return emptySet, err
		}
		if found && v.Valid {
			codes = append(codes, int64(code))
		}
	}
	return listSet(codes), nil
}

// boundary returns the first code from v on, or after v; and for NULL, otherwise.
func boundary(t texts, v vec.Value, after bool, otherwise int) (int, error) {
	if !v.Valid {
		return otherwise, nil
	}
	code, found, err := search(t, v.Text)
	if found && after {
		code++
	}
	return code, err
}

// shortTextList is the most texts whose headers are compared with every row's.
const shortTextList = 8

// textSet is a test on text that has no dictionary. Kernels on the headers
// decide most rows, and has decides the others.
type textSet struct {
	verdict Verdict // on the whole column's values
	lo, hi  Bound
	values  map[string]bool // if not nil, instead of the range

	headers           []vec.Header // of the values
	shortest, longest uint32
}

func newTextSet(t Test, stats Stats) *textSet {
	if lo, hi := t.Lo, t.Hi; t.In == nil && lo.Value.Valid && lo == hi && !lo.Open {
		t.In = []vec.Value{lo.Value}
	}
	set := &textSet{verdict: Some, lo: t.Lo, hi: t.Hi, shortest: math.MaxUint32}
	least, greatest, bounded := stats.Min.Text, stats.Max.Text, stats.Min.Valid
	switch {
	case t.In != nil:
		set.values = make(map[string]bool, len(t.In))
		for _, v := range t.In {
			if v.Valid && (!bounded || least <= v.Text && v.Text <= greatest) {
				set.add(v.Text)
			}
		}
		if len(set.values) == 0 {
			set.verdict = None
		}
	case !bounded:
	case !set.above(greatest) || !set.below(least):
		set.verdict = None
	case set.above(least) && set.below(greatest):
		set.verdict = All
	}
	return set
}

func (set *textSet) add(text string) {
	h := vec.MakeHeader(vec.StringBytes(text), 0)
	set.values[text] = true
	set.headers = append(set.headers, h)
	set.shortest, set.longest = min(set.shortest, h.Len), max(set.longest, h.Len)
}

// above reports whether text passes the lower bound.
func (set *textSet) above(text string) bool {
	b := &set.lo
	return !b.Value.Valid || text > b.Value.Text || !b.Open && text == b.Value.Text
}

// below reports whether text passes the upper bound.
func (set *textSet) below(text string) bool {
	b := &set.hi
	return !b.Value.Valid || text < b.Value.Text || !b.Open && text == b.Value.Text
}

func (set *textSet) has(text string) bool {
	if set.values != nil {
		return set.values[text]
	}
	return set.above(text) && set.below(text)
}

// match marks those of the n entries from first that are in the set.
func (set *textSet) match(dst vec.Mask, t texts, first, n int, s *Scratch) error {
	entries, err := t.span(&s.text, first, first+n)
	if err == nil {
		set.matchHeaders(dst, entries, s.text.Heap, s)
	}
	return err
}

// matchHeaders marks those of a batch of texts that are in the set.
func (set *textSet) matchHeaders(dst vec.Mask, entries []vec.Header, heap []byte, s *Scratch) {
	var room blockMask
	headers, undecided := vec.View[asm.Header](entries), room.over(len(entries))
	switch {
	case set.values == nil:
		s.Kernels.add(opRange, formText)
		set.matchPrefixes(dst, undecided, headers)
	case len(set.headers) <= shortTextList:
		s.Kernels.add(opIn, formText)
		set.matchEqual(dst, undecided, headers)
	default:
		s.Kernels.add(opProbe, formText)
		clear(dst)
		asm.RangeLengths(undecided, headers, set.shortest, set.longest)
	}
	if s.codes = asm.Rows(s.codes, undecided); set.values == nil {
		s.codes = set.matchShort(dst, entries, s.codes)
	}
	for _, row := range s.codes {
		if set.has(vec.BytesString(entries[row].Bytes(heap))) {
			dst.Set(int(row))
		}
	}
}

// matchEqual decides all rows but those with a long value's length and prefix.
func (set *textSet) matchEqual(dst, undecided vec.Mask, headers []asm.Header) {
	var room blockMask
	equal := room.over(len(headers))
	clear(dst)
	for i, want := range vec.View[asm.Header](set.headers) {
		care, into := asm.Header{math.MaxUint64, math.MaxUint64}, dst
		if set.headers[i].Len > vec.InlineBytes {
			care[1], into = 0, undecided
		}
		asm.EqualHeaders(equal, headers, want, care)
		asm.Or(into, equal)
	}
}

// matchPrefixes decides all rows but those that share a bound's prefix.
func (set *textSet) matchPrefixes(dst, undecided vec.Mask, headers []asm.Header) {
	lo, hi := prefixKey(set.lo.Value, -1), prefixKey(set.hi.Value, math.MaxUint32+1)
	between := func(dst vec.Mask, lo, hi int64) {
		if lo, hi = max(lo, 0), min(hi, math.MaxUint32); lo > hi {
			clear(dst)
			return
		}
		asm.RangePrefixes(dst, headers, uint32(lo), uint32(hi))
	}
	between(dst, lo+1, hi-1)
	between(undecided, lo, hi)
	asm.AndNot(undecided, dst)
}

// matchShort decides those of some rows that lie in their headers and do not tie with a
// bound there, and returns the others. Small DECIMALs all have one prefix.
func (set *textSet) matchShort(dst vec.Mask, entries []vec.Header, rows []uint32) []uint32 {
	lo, hi, left := shortKeyOf(set.lo.Value, 0), shortKeyOf(set.hi.Value, math.MaxUint64), rows[:0]
	for _, row := range rows {
		h := &entries[row]
		if key := (shortKey{uint64(h.PrefixKey()), h.RestKey()}); h.Len > vec.InlineBytes || key == lo || key == hi {
			left = append(left, row)
		} else {
			dst[row/64] |= lo.below(key) & key.below(hi) << (row % 64)
		}
	}
	return left
}

// shortKey is a text's first [vec.InlineBytes] as a number.
type shortKey struct{ prefix, rest uint64 }

// shortKeyOf returns the key of v; and for NULL, one of all these bits.
func shortKeyOf(v vec.Value, otherwise uint64) shortKey {
	if !v.Valid {
		return shortKey{otherwise, otherwise}
	}
	h := vec.MakeHeader(vec.StringBytes(v.Text[:min(len(v.Text), vec.InlineBytes)]), 0)
	return shortKey{uint64(h.PrefixKey()), h.RestKey()}
}

// below returns 1 if k is less than other, and otherwise 0.
func (k shortKey) below(other shortKey) uint64 {
	_, borrow := bits.Sub64(k.rest, other.rest, 0)
	_, borrow = bits.Sub64(k.prefix, other.prefix, borrow)
	return borrow
}

// prefixKey returns the [asm.PrefixKey] of v; and for NULL, otherwise.
func prefixKey(v vec.Value, otherwise int64) int64 {
	if !v.Valid {
		return otherwise
	}
	h := []vec.Header{vec.MakeHeader(vec.StringBytes(v.Text), 0)}
	return int64(asm.PrefixKey(vec.View[asm.Header](h)[0]))
}
