package group

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// layout packs a row's keys into as few words as their ranges allow. An integer
// takes the bits of its distance from the least value, as does a code of a column's
// only dictionary, and a float a word. Each that may be NULL takes one bit more.
// Other text is spelled out if it is short, and otherwise takes a word that refers to it.
type layout struct {
	fields []field
	used   []uint // the bits taken of each word
	texts  []int  // the words that refer to text
}

// field is one key.
type field struct {
	place    int // in the input
	typ      vec.Type
	least    int64
	spread   uint64 // the greatest distance from least
	nullable bool
	dict     vec.Dictionary // the only one, if the key is its codes
	spelled  int            // the words of text that is spelled out

	value, null slot
}

// refers reports whether the key is a word that refers to text.
func (f *field) refers() bool { return f.typ.InBytes() && f.dict == nil && f.spelled == 0 }

// slot is some bits of a word.
type slot struct {
	word  int
	shift uint
	mask  uint64
}

func (s slot) get(record []uint64) uint64 { return record[s.word] >> (s.shift & 63) & s.mask }

func newLayout(input *flow.Source, places []int) *layout {
	l := new(layout)
	for _, place := range places {
		l.add(input, place, 0)
	}
	return l
}

// with returns l and more keys in words of their own, so that a key of the
// result starts with a key of l.
func (l *layout) with(input *flow.Source, places []int) *layout {
	longer := &layout{slices.Clone(l.fields), slices.Clone(l.used), slices.Clone(l.texts)}
	for _, place := range places {
		longer.add(input, place, l.words())
	}
	return longer
}

func (l *layout) words() int { return len(l.used) }

// newKeys returns a batch that has only the keys, at their places.
func (l *layout) newKeys() *vec.Batch {
	keys := new(vec.Batch)
	for _, f := range l.fields {
		keys.Cols = vec.Extended(keys.Cols, max(len(keys.Cols), f.place+1))
		keys.Cols[f.place] = vec.New(f.typ)
	}
	return keys
}

func (l *layout) isText(word int) bool { return slices.Contains(l.texts, word) }

func (l *layout) add(input *flow.Source, place, firstWord int) {
	c := input.Columns[place]
	facts := input.Facts(c)
	f := field{place: place, typ: c.Type, spread: ^uint64(0), nullable: !facts.NotNull, dict: input.SoleDictionary(c)}
	switch {
	case c.Type.Layout() == vec.IntLayout:
		f.least, f.spread = facts.Min, uint64(facts.Max-facts.Min)
	case f.dict != nil:
		f.spread = uint64(f.dict.Len() - 1)
	case c.Type.InBytes() && facts.Longest > 0 && facts.Longest < 8*maxSpelledWords:
		f.value.word, f.spelled = len(l.used), facts.Longest/8+1
		l.used, l.fields = append(l.used, slices.Repeat([]uint{64}, f.spelled)...), append(l.fields, f)
		return
	}
	f.value = l.take(uint(bits.Len64(f.spread|1)), firstWord)
	if f.refers() {
		l.texts = append(l.texts, f.value.word)
	} else if f.nullable {
		f.null = l.take(1, firstWord)
	}
	l.fields = append(l.fields, f)
}

func (l *layout) take(width uint, word int) slot {
	for word < len(l.used) && l.used[word]+width > 64 {
		word++
	}
	if word == len(l.used) {
		l.used = append(l.used, 0)
	}
	l.used[word] += width
	return slot{word, l.used[word] - width, ^uint64(0) >> (64 - width)}
}

func (l *layout) String() string {
	if len(l.texts) > 0 {
		return fmt.Sprintf("%d-bit keys with text", 64*l.words())
	}
	return fmt.Sprintf("packed %d-bit keys", 64*l.words())
}

// encode writes the key of each row of b at every step'th word of records.
func (l *layout) encode(records []uint64, step int, b *vec.Batch, texts *hash.Keeper) {
	for _, f := range l.fields {
		switch v, words := b.Cols[f.place], records[f.value.word:]; {
		case f.refers():
			texts.KeepAll(words, step, v)
			continue
		case f.spelled > 0:
			spell(words, step, f.spelled, v.Flat(texts.Scratch()))
			continue
		case f.dict != nil:
			pack(words, step, v.Codes, 0, f.value)
		case v.Type.IsFloat():
			for row, x := range v.Floats {
				words[row*step] = uint64(vec.FloatKey(x))
			}
		default:
			pack(words, step, v.Ints, f.least, f.value)
		}
		if f.nullable {
			f.encodeNulls(records, step, b.Rows, b.Cols[f.place].Valid)
		}
	}
}

// encodeNulls sets the NULL bits of so many rows, and clears the values beside them.
func (f *field) encodeNulls(records []uint64, step, rows int, valid vec.Mask) {
	values, flags := records[f.value.word:], records[f.null.word:]
	for row := 0; f.null.shift == 0 && row < rows; row++ {
		flags[row*step] = 0
	}
	value, flag := f.value.mask<<f.value.shift, uint64(1)<<f.null.shift
	for row := 0; len(valid) > 0 && row < rows; row++ {
		null := valid.Bit(row) - 1
		values[row*step] &^= value & null
		flags[row*step] |= flag & null
	}
}

// pack sets the words if s is their first slot, and otherwise adds to them.
// Inlined, its loops would run short of registers.
//
//go:noinline
func pack[T asm.Wide](words []uint64, step int, values []T, least T, s slot) {
	at, mask, factor := 0, s.mask, uint64(1)<<s.shift
	if factor == 1 {
		for _, x := range values {
			words[at] = uint64(x-least) & mask
			at += step
		}
		return
	}
	for _, x := range values {
		words[at] |= uint64(x-least) & mask * factor
		at += step
	}
}

//go:noinline
func unpack[T asm.Wide](values []T, words []uint64, offsets []uint32, least T, s slot) {
	for i, at := range offsets[:len(values)] {
		values[i] = least + T(words[at]>>(s.shift&63)&s.mask)
	}
}

// decode makes out this key of the records at offsets.
func (f *field) decode(out *vec.Vector, records []uint64, offsets []uint32, texts *hash.Keeper) {
	words := records[f.value.word:]
	if out.Reset(f.typ); f.refers() {
		texts.AppendAll(out, words, offsets)
		return
	}
	f.decodeValidity(out, records, offsets)
	switch {
	case f.spelled > 0:
		unspell(out, words, offsets, f.spelled)
	case f.dict != nil:
		unpack(out.Codes, words, offsets, 0, f.value)
	case f.typ.IsFloat():
		for i, at := range offsets {
			out.Floats[i] = vec.KeyFloat(int64(words[at]))
		}
	default:
		unpack(out.Ints, words, offsets, f.least, f.value)
	}
}

// decodeValidity is decode, but leaves the values unspecified.
func (f *field) decodeValidity(out *vec.Vector, records []uint64, offsets []uint32) {
	if f.dict != nil {
		out.ResizeCoded(f.typ, f.dict, len(offsets))
	} else {
		out.Resize(f.typ, len(offsets))
	}
	for i := 0; f.nullable && i < len(offsets); i++ {
		if f.isNull(records[offsets[i]:]) {
			out.SetNull(i)
		}
	}
}

func (f *field) isNull(record []uint64) bool {
	if f.typ.InBytes() && f.dict == nil {
		return record[f.value.word+max(f.spelled-1, 0)] == 0
	}
	return f.null.get(record) != 0
}
