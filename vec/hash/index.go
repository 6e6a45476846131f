package hash

import (
	"github.com/tsdb/tsdb/vec"
)

// Index numbers distinct keys from zero, in the order in which they first
// come. NULL is a value like any other, and with no columns every row has the
// same key.
type Index struct {
	// Keys holds each key at the row of its number.
	Keys *vec.Batch

	texts   []textNumbers // by column; unused for numbers
	table   Table         // a word per column, NULL bits, then the number plus one
	words   []uint64
	numbers []uint32
	fresh   []uint32
}

// NewIndex returns an empty index of keys with these types.
func NewIndex(types ...vec.Type) *Index {
	keyWords := len(types) + vec.MaskWords(len(types))
	return &Index{
		Keys:  vec.NewBatch(types...),
		texts: make([]textNumbers, len(types)),
		table: Table{KeyWords: keyWords, Stride: keyWords + 1},
	}
}

// Len returns the number of distinct keys so far.
func (x *Index) Len() int { return x.Keys.Rows }

// Size returns about how many bytes x holds.
func (x *Index) Size() int { return 3*x.Keys.Size() + x.table.Size() }

// Number returns the number of each of the n keys in cols, valid until the
// next call.
func (x *Index) Number(cols []*vec.Vector, n int) []uint32 {
	x.numbers, x.fresh = vec.Sized(x.numbers, n), x.fresh[:0]
	switch {
	case n == 0:
	case len(cols) == 0:
		clear(x.numbers)
		x.Keys.Rows = 1
	case len(cols) == 1 && cols[0].Type.InBytes():
		x.fresh = x.texts[0].number(x.numbers, cols[0], x.fresh)
	default:
		x.numberTuples(cols)
	}
	if len(x.fresh) > 0 {
		for i, v := range cols {
			x.Keys.Cols[i].AppendRows(v, x.fresh)
		}
		x.Keys.Rows += len(x.fresh)
	}
	return x.numbers
}

func (x *Index) numberTuples(cols []*vec.Vector) {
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

// rememberedDictionaries bounds the dictionaries whose codes are translated by
// table. A join alternates between two; old segments do not come back.
const rememberedDictionaries = 8

// textNumbers numbers the distinct values of one text column. The numbers
// that it stores are one too high, so that zero means none.
type textNumbers struct {
	count  uint32
	null   uint32
	byText map[string]uint32
	byCode map[vec.Dictionary][]uint32
}

// number fills numbers, and adds to fresh the rows whose values are new.
func (t *textNumbers) number(numbers []uint32, v *vec.Vector, fresh []uint32) []uint32 {
	var byCode []uint32
	if v.Dict != nil {
		byCode = t.codeTable(v.Dict)
	}
	plain := v.Dict != nil && !v.MayHaveNulls()
	for row := 0; row < len(numbers); row++ {
		if plain {
			if row = translate(numbers, v.Codes, byCode, row); row == len(numbers) {
				break
			}
		}
		count := t.count
		numbers[row] = t.lookUp(v, row, byCode) - 1
		if t.count > count {
			fresh = append(fresh, uint32(row))
		}
	}
	return fresh
}

// translate numbers codes from row on, and returns the first row that it cannot.
func translate(numbers, codes, byCode []uint32, row int) int {
	numbers = numbers[:len(codes)]
	for ; row+4 <= len(codes); row += 4 {
		from, to := (*[4]uint32)(codes[row:row+4]), (*[4]uint32)(numbers[row:row+4])
		a, b, c, d := byCode[from[0]]-1, byCode[from[1]]-1, byCode[from[2]]-1, byCode[from[3]]-1
		if int32(a|b|c|d) < 0 {
			break
		}
		to[0], to[1], to[2], to[3] = a, b, c, d
	}
	for ; row < len(codes); row++ {
		number := byCode[codes[row]]
		if number == 0 {
			break
		}
		numbers[row] = number - 1
	}
	return row
}

func (t *textNumbers) codeTable(dict vec.Dictionary) []uint32 {
	byCode, known := t.byCode[dict]
	if !known {
		if len(t.byCode)%rememberedDictionaries == 0 {
			t.byCode = map[vec.Dictionary][]uint32{}
		}
		byCode = make([]uint32, dict.Len())
		t.byCode[dict] = byCode
	}
	return byCode
}

func (t *textNumbers) lookUp(v *vec.Vector, row int, byCode []uint32) uint32 {
	switch {
	case v.IsNull(row):
		if t.null == 0 {
			t.count++
			t.null = t.count
		}
		return t.null
	case byCode == nil:
		return t.lookUpText(v.Bytes(row))
	}
	number := &byCode[v.Codes[row]]
	if *number == 0 {
		*number = t.lookUpText(v.Bytes(row))
	}
	return *number
}

func (t *textNumbers) lookUpText(text []byte) uint32 {
	number := t.byText[string(text)]
	if number == 0 {
		if t.byText == nil {
			t.byText = map[string]uint32{}
		}
		t.count++
		number = t.count
		t.byText[string(text)] = number
	}
	return number
}
