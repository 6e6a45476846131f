package hash

import (
	"github.com/tsdb/tsdb/vec"
)

// Numbering numbers distinct keys from zero, in the order in which they first
// come. NULL is a value like any other, and with no columns every row has the
// same key.
type Numbering struct {
	count   int
	texts   []textNumbers // by column; unused for numbers
	table   Table         // a word per column, NULL bits, then the number plus one
	tags    tagNumbers
	words   []uint64
	numbers []uint32
	fresh   []uint32
}

// NewNumbering returns an empty numbering of keys with so many columns.
func NewNumbering(columns int) *Numbering {
	keyWords := columns + vec.MaskWords(columns)
	return &Numbering{texts: make([]textNumbers, columns), table: Table{KeyWords: keyWords, Stride: keyWords + 1}}
}

// Len returns the number of distinct keys so far.
func (x *Numbering) Len() int { return x.count }

// Fresh returns the rows whose keys were new in the last call of Number.
func (x *Numbering) Fresh() []uint32 { return x.fresh }

// Size returns about how many bytes x holds.
func (x *Numbering) Size() int {
	size := x.table.Size() + 4*cap(x.tags.numbers)
	for i := range x.texts {
		size += x.texts[i].size()
	}
	return size
}

// Number returns the number of each of the n keys in cols, valid until the
// next call.
func (x *Numbering) Number(cols []*vec.Vector, n int) []uint32 {
	x.numbers, x.fresh = vec.Sized(x.numbers, n), x.fresh[:0]
	switch {
	case n == 0:
	case len(cols) == 0:
		clear(x.numbers)
		x.count = 1
	case len(cols) == 1 && cols[0].Type.InBytes():
		x.fresh = x.texts[0].number(x.numbers, cols[0], x.fresh)
	default:
		x.numberTags(cols)
	}
	x.count += len(x.fresh)
	return x.numbers
}

func (x *Numbering) numberTuples(cols []*vec.Vector) {
	step := x.table.KeyWords
	x.words = vec.Sized(x.words, len(x.numbers)*step)
	clear(x.words)
	for c, v := range cols {
		words := x.words[c:]
		for row, value := range v.Ints {
			words[row*step] = uint64(value)
		}
		for row, value := range v.Floats {
			words[row*step] = uint64(vec.FloatKey(value))
		}
		if v.Type.InBytes() {
			x.fresh = x.texts[c].number(x.numbers, v, x.fresh)[:0]
			for row, number := range x.numbers {
				words[row*step] = uint64(number)
			}
		}
		for row := 0; v.MayHaveNulls() && row < len(x.numbers); row++ {
			if v.IsNull(row) {
				words[row*step] = 0
				vec.Mask(x.words[row*step+len(cols):]).Set(c)
			}
		}
	}
	x.table.Find(x.numbers, x.words, step)
	for row, record := range x.numbers {
		number := &x.table.Records[int(record)+step]
		if *number == 0 {
			x.fresh = append(x.fresh, uint32(row))
			*number = uint64(x.Len() + len(x.fresh))
		}
		x.numbers[row] = uint32(*number - 1)
	}
}

// Index is a [Numbering] that can also give its keys back.
type Index struct {
	Numbering
	// Keys holds each key at the row of its number.
	Keys *vec.Batch
}

// NewIndex returns an empty index of keys with these types.
func NewIndex(types ...vec.Type) *Index {
	return &Index{Numbering: *NewNumbering(len(types)), Keys: vec.NewBatch(types...)}
}

// Size returns about how many bytes x holds.
func (x *Index) Size() int { return x.Numbering.Size() + x.Keys.Size() }

// Number is [Numbering.Number], and keeps the keys that are new.
func (x *Index) Number(cols []*vec.Vector, n int) []uint32 {
	numbers := x.Numbering.Number(cols, n)
	for i, v := range cols {
		x.Keys.Cols[i].AppendRows(v, x.fresh)
	}
	x.Keys.Rows = x.count
	return numbers
}
