package group

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

const (
	// maxDirectWords bounds the array for the codes of one dictionary, all of
	// which are in use. Ranges of integers and several keys may leave theirs
	// mostly empty, so they get maxDirectGroups, or a place for each row.
	maxDirectWords  = 4 << 20
	maxDirectGroups = 256 << 10

	// emptyPerRow is how many places of the array cost as much to pass over as
	// one row costs to hash.
	emptyPerRow = 8

	// Up to fewGroups, the array has a copy for each of so many rows in turn. A row
	// would otherwise wait for the one before to update the same state.
	fewGroups, copies = 32, 8
)

// direct holds states in an array indexed by the key, read as a number with a
// digit for each field: an integer's distance from the least, or a code. The
// digit after the last stands for NULL. It is bound to one batch's
// dictionaries, and drained when they change.
type direct struct {
	*grouping
	bound  bool
	digits []digit
	states []uint64
	zeros  *zeros // has the array while it is not bound
	size   int    // the most words that it has had
	next   int    // the first offset not yet drained

	step     int  // words in a state
	marks    bool // the last of them is only to tell a group from an empty place
	rows     int
	seen     int      // rows so far, in or out of the array
	turns    []uint32 // if there are copies, the offset of that for each row
	copySize int      // words

	mask     vec.Mask
	occupied []uint32
}

type digit struct {
	dict         vec.Dictionary
	null, weight int
}

func newDirect(g *grouping) direct {
	d := direct{grouping: g, zeros: new(zeros), digits: make([]digit, len(g.layout.fields)), step: g.state.Words()}
	if _, counted := g.state.RowCount(mainFeed); !counted {
		d.step, d.marks = d.step+1, true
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
	if d.seen += b.Rows; len(d.digits) > 1 || !d.layout.fields[0].typ.InBytes() {
		limit = min(limit, max(maxDirectGroups, expected, d.seen))
	}
	groups := 1
	for i, f := range d.layout.fields {
		dict, last := b.Cols[f.place].Dict, f.spread
		if dict != nil {
			last = uint64(dict.Len() - 1)
		}
		if last >= uint64(limit) || f.spelled > 0 {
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
	d.next, d.rows = 0, 0
	if d.copySize, d.turns = groups*d.step, d.turns[:0]; groups <= fewGroups && expected >= flow.MorselRows && !d.sketched {
		for row := range vec.BatchRows {
			d.turns = append(d.turns, uint32(row%copies*d.copySize))
		}
		groups *= copies
	}
	words := groups * d.step
	d.states = d.zeros.take(d.op.Query, words)
	if d.bound = len(d.states) == words; d.bound {
		d.size = max(d.size, words)
		d.note("direct array")
	}
}

// zeros keeps an array, while it is empty, from one statement for the next. Fresh
// memory would cost a query of few rows and large dictionaries a third of its time.
type zeros struct {
	words []uint64
	block *memory.Block // that the words are in, if they are too many to pass on
	lent  bool
}

// Arrays of fewer words are quick to make, and those of more are too much to keep.
const minShelvedWords, maxShelvedWords = 4 << 10, 512 << 10

var shelf flow.Shelf[[]uint64]

// take returns n zeros, which are to be put back in z.words once they are zeros again.
// It returns nil if the statement is cancelled, or the system has no memory for them.
func (z *zeros) take(q *flow.Query, n int) []uint64 {
	if !z.lent && n >= minShelvedWords {
		z.lent = true
		shelf.Lend(q, func(words *[]uint64) {
			if flow.Swap(words, &z.words); cap(*words) > maxShelvedWords {
				*words = nil
			}
		})
	}
	words := z.words
	if z.words = nil; cap(words) < n {
		if n <= maxShelvedWords {
			return make([]uint64, n)
		}
		block, err := q.Zeros(n) // huge pages spare each row a walk of the page table
		if err != nil {
			return nil
		}
		if z.block != nil {
			z.block.Free()
		}
		z.block = block
		return block.Words
	}
	return words[:n]
}

// find returns the offset of each row's state, reusing offsets.
func (d *direct) find(offsets []uint32, b *vec.Batch) []uint32 {
	offsets = vec.Sized(offsets, b.Rows)
	plain := copy(offsets, d.turns) == 0
	for i, f := range d.layout.fields {
		v, digit := b.Cols[f.place], d.digits[i]
		if v.Dict != nil {
			addDigits(offsets, v.Codes, 0, v.Valid, digit, plain && i == 0)
		} else {
			addDigits(offsets, vec.View[uint64](v.Ints), uint64(f.least), v.Valid, digit, plain && i == 0)
		}
	}
	if d.rows += b.Rows; d.marks {
		present := d.states[d.step-1:]
		for _, at := range offsets {
			present[at] = 1
		}
	}
	return offsets
}

func addDigits[T asm.Digit](offsets []uint32, values []T, least T, valid vec.Mask, d digit, first bool) {
	weight := uint32(d.weight)
	asm.AddDigits(offsets, values, least, weight, first)
	null := uint32(d.null) + uint32(least)
	for i, word := range valid {
		some := values[64*i : min(64*i+64, len(values))]
		at := offsets[64*i:][:len(some)]
		for nulls := ^word & (1<<len(some) - 1); nulls != 0; nulls &= nulls - 1 {
			row := bits.TrailingZeros64(nulls)
			at[row] += (null - uint32(some[row])) * weight
		}
	}
}

// drain moves the states of the next batch of places into records, whose memory it
// reuses. The array is unbound once it is empty.
func (d *direct) drain(records []uint64, texts *hash.Keeper) []uint64 {
	keyWords, stride := d.layout.words(), d.layout.words()+d.state.Words()
	offsets := d.nextOccupied()
	records = vec.Sized(records, len(offsets)*stride)
	clear(records)
	moveWords(records[min(keyWords, len(records)):], stride, d.states, offsets, d.state.Words())
	for i := 0; d.marks && i < len(offsets); i++ {
		d.states[int(offsets[i])+d.step-1] = 0
	}
	for i := 0; len(d.turns) > 0 && i < len(offsets); i++ {
		offsets[i] %= uint32(d.copySize)
	}
	for i, f := range slices.Backward(d.layout.fields) {
		d.digits[i].encode(records, stride, f, offsets, texts)
	}
	if !d.bound {
		d.zeros.words, d.states = d.states, nil
	}
	return records
}

// nextOccupied returns the offsets of the next states that are not all zero.
func (d *direct) nextOccupied() []uint32 {
	first, step := uint32(d.next), uint32(d.step)
	words := d.states[d.next:min(d.next+vec.BatchRows*d.step, len(d.states))]
	d.next += len(words)
	d.bound = d.next < len(d.states)
	d.mask = vec.Sized(d.mask, vec.MaskWords(len(words)))
	asm.Range(d.mask, words, 1, math.MaxUint64)
	d.occupied = asm.Rows(d.occupied, d.mask)
	offsets, end := d.occupied[:0], uint32(0)
	for _, word := range d.occupied {
		if word >= end {
			end = word - word%step + step
			offsets = append(offsets, first+end-step)
		}
	}
	return offsets
}

// encode takes this digit, which is the highest left, off each offset, and packs
// it into the key of every stride'th record.
func (d digit) encode(records []uint64, stride int, f field, offsets []uint32, texts *hash.Keeper) {
	var base uint64
	if f.refers() {
		base = texts.Base(d.dict)
	}
	for i, rest := range offsets {
		value := rest / uint32(d.weight)
		offsets[i] = rest % uint32(d.weight)
		if value != uint32(d.null) {
			records[i*stride+f.value.word] |= (base + uint64(value)) << (f.value.shift & 63)
		} else if !f.refers() {
			records[i*stride+f.null.word] |= 1 << f.null.shift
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
