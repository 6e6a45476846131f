package group

import (
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

const (
	// maxDirectWords bounds the array for the codes of one dictionary, all of
	// which are in use. Ranges of integers and several keys may leave theirs
	// mostly empty, so they get maxDirectGroups.
	maxDirectWords  = 4 << 20
	maxDirectGroups = 256 << 10

	// emptyPerRow is how many places of the array cost as much to pass over as
	// one row costs to hash.
	emptyPerRow = 8
)

// direct holds states in an array indexed by the key, read as a number with a
// digit for each field: an integer's distance from the least, or a code. The
// digit after the last stands for NULL. It is bound to one batch's
// dictionaries, and drained when they change.
type direct struct {
	*grouping
	bound  bool
	digits []digit
	states []uint64 // all zero while not bound
	next   int      // the first offset not yet drained

	step      int // words in a state
	presence  int // a word of it that is not zero once a row is added
	ownsCount bool
	rows      int
}

type digit struct {
	dict         vec.Dictionary
	null, weight int
}

func newDirect(g *grouping) direct {
	d := direct{grouping: g, digits: make([]digit, len(g.layout.fields)), step: g.state.Words()}
	var counted bool
	if d.presence, counted = g.state.RowCount(mainFeed); !counted {
		d.presence, d.step, d.ownsCount = d.step, d.step+1, true
	}
	return d
}

func (d *direct) fits(b *vec.Batch) bool {
	for i, f := range d.layout.fields {
		if d.digits[i].dict != b.Cols[f.place].Dict {
			return false
		}
	}
	return d.bound
}

// bind shapes the array for b's keys, if there are few enough for the rows.
func (d *direct) bind(b *vec.Batch, expected int) {
	limit := min(emptyPerRow*max(expected, vec.BatchRows), maxDirectWords/d.step)
	if len(d.digits) > 1 || len(d.layout.texts) == 0 {
		limit = min(limit, maxDirectGroups)
	}
	groups := 1
	for i, f := range d.layout.fields {
		dict, last := b.Cols[f.place].Dict, f.spread
		if dict != nil {
			last = uint64(dict.Len() - 1)
		}
		if last >= uint64(limit) {
			return
		}
		d.digits[i] = digit{dict: dict, null: int(last) + 1, weight: groups * d.step}
		if f.nullable {
			last++
		}
		if groups *= int(last) + 1; groups > limit {
			return
		}
	}
	d.note("direct array")
	d.bound, d.next, d.rows = true, 0, 0
	d.states = vec.Sized(d.states, groups*d.step)
}

// find returns the offset of each row's state, reusing offsets.
func (d *direct) find(offsets []uint32, b *vec.Batch) []uint32 {
	offsets = vec.Sized(offsets, b.Rows)
	for i, f := range d.layout.fields {
		v, digit := b.Cols[f.place], d.digits[i]
		if v.Dict != nil {
			addDigits(offsets, v.Codes, 0, v.Valid, digit, i == 0)
		} else {
			addDigits(offsets, v.Ints, f.least, v.Valid, digit, i == 0)
		}
	}
	if d.rows += b.Rows; d.ownsCount {
		present := d.states[d.presence:]
		for _, at := range offsets {
			present[at] = 1
		}
	}
	return offsets
}

func addDigits[T int64 | uint32](offsets []uint32, values []T, least T, valid vec.Mask, d digit, first bool) {
	offsets, weight := offsets[:len(values)], uint32(d.weight)
	if first && len(valid) == 0 {
		for row, x := range values {
			offsets[row] = uint32(x-least) * weight
		}
		return
	}
	if first {
		clear(offsets)
	}
	if len(valid) == 0 {
		for row, x := range values {
			offsets[row] += uint32(x-least) * weight
		}
		return
	}
	for row, x := range values {
		digit := uint32(x - least)
		if !valid.Get(row) {
			digit = uint32(d.null)
		}
		offsets[row] += digit * weight
	}
}

// drain moves states into records, which are zero, until they are full, and
// returns those filled. The array is unbound once it is empty.
func (d *direct) drain(records []uint64, texts *hash.Keeper) []uint64 {
	keyWords, stateWords := d.layout.words(), d.state.Words()
	end := 0
	for ; d.next < len(d.states) && end < len(records); d.next += d.step {
		if d.states[d.next+d.presence] == 0 {
			continue
		}
		state, record := d.states[d.next:][:d.step], records[end:]
		d.encodeKey(record, texts)
		for w := range stateWords {
			record[keyWords+w], state[w] = state[w], 0
		}
		state[d.presence] = 0
		end += keyWords + stateWords
	}
	d.bound = d.next < len(d.states)
	return records[:end]
}

// encodeKey packs the key of the state being drained.
func (d *direct) encodeKey(record []uint64, texts *hash.Keeper) {
	rest := uint32(d.next)
	for i := len(d.digits) - 1; i >= 0; i-- {
		f, digit := &d.layout.fields[i], &d.digits[i]
		value := uint64(rest / uint32(digit.weight))
		rest %= uint32(digit.weight)
		switch null := value == uint64(digit.null); {
		case digit.dict != nil && !null:
			record[f.value.word] = texts.Base(digit.dict) + value
		case digit.dict != nil:
		case null:
			record[f.null.word] |= 1 << f.null.shift
		default:
			record[f.value.word] |= value << f.value.shift
		}
	}
}

// held returns at most how many groups the array has.
func (d *direct) held() int {
	if !d.bound {
		return 0
	}
	return min(len(d.states)/d.step, d.rows)
}
