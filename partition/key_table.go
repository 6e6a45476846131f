package partition

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// keyRows is the times and DEDUP keys of some rows. Its text is flat.
type keyRows struct {
	times  []int64
	keys   []vec.Vector
	hashes []uint64
}

// reset empties the keys, and gives them the types of fields.
func (r *keyRows) reset(fields []Field) {
	for k := range r.keys {
		r.keys[k].Reset(vec.Null)
	}
	r.keys = slices.Grow(r.keys[:0], len(fields))[:len(fields)]
	for k, f := range fields {
		r.keys[k].Reset(f.Type)
	}
}

// hash sets the hashes by the times and keys.
func (r *keyRows) hash() {
	hashes := vec.Sized(r.hashes, len(r.times))
	r.hashes = hashes
	for i, time := range r.times {
		hashes[i] = hash.Mix(0, uint64(time))
	}
	for k := range r.keys {
		v := &r.keys[k]
		blankNulls(v)
		for i, x := range v.Ints {
			hashes[i] = hash.Mix(hashes[i], uint64(x))
		}
		for i, x := range v.Floats {
			hashes[i] = hash.Mix(hashes[i], uint64(vec.FloatKey(x)))
		}
		for i := range v.Texts {
			hashes[i] = hash.Mix(hashes[i], column.HashText(&v.Texts[i], v.Heap))
		}
	}
}

// blankNulls gives every NULL the same value.
func blankNulls(v *vec.Vector) {
	if !v.MayHaveNulls() {
		return
	}
	n := v.Len()
	for row := v.Valid.Next(0, n, false); row < n; row = v.Valid.Next(row+1, n, false) {
		switch v.Type.Layout() {
		case vec.IntLayout:
			v.Ints[row] = 0
		case vec.FloatLayout:
			v.Floats[row] = 0
		case vec.TextLayout:
			v.Texts[row] = vec.Header{}
		}
	}
}

// equal reports whether row i is the same as row j of other. Both are hashed.
func (r *keyRows) equal(i int, other *keyRows, j int) bool {
	if r.hashes[i] != other.hashes[j] || r.times[i] != other.times[j] {
		return false
	}
	for k := range r.keys {
		a, b := &r.keys[k], &other.keys[k]
		same := a.IsNull(i) == b.IsNull(j)
		switch {
		case len(a.Ints) > 0:
			same = same && a.Ints[i] == b.Ints[j]
		case len(a.Floats) > 0:
			same = same && vec.FloatKey(a.Floats[i]) == vec.FloatKey(b.Floats[j])
		default:
			same = same && bytes.Equal(a.Texts[i].Bytes(a.Heap), b.Texts[j].Bytes(b.Heap))
		}
		if !same {
			return false
		}
	}
	return true
}

// keyTable is a set of keyRows, for lookups that mostly fail.
type keyTable struct {
	keyRows
	slots []uint32 // a row plus one, or zero; chosen by a hash's low bits
	// filter has a bit for each row, chosen by its hash's high bits. It turns
	// most lookups away without a branch, and stays in the cache.
	filter     vec.Mask
	shift      uint
	candidates []uint32
}

// filterBitsPerRow lets one lookup in 16 to 32 past the filter in vain.
const filterBitsPerRow = 16

func (t *keyTable) reset(fields []Field) {
	t.keyRows.reset(fields)
	t.times, t.hashes = t.times[:0], t.hashes[:0]
}

// append copies hashed rows.
func (t *keyTable) append(r *keyRows) {
	t.times = append(grow(t.times, len(r.times)), r.times...)
	t.hashes = append(grow(t.hashes, len(r.hashes)), r.hashes...)
	for k := range t.keys {
		t.keys[k].Append(&r.keys[k], 0, len(r.times))
	}
}

// index readies the table for lookups. It calls repeated for each row, from the
// last to the first, that equals a later one.
func (t *keyTable) index(repeated func(row int)) {
	size := 1 << bits.Len(uint(len(t.hashes)-1))
	t.slots = vec.Sized(t.slots, 4*size)
	clear(t.slots)
	t.filter, t.shift = t.filter.Cleared(filterBitsPerRow*size), uint(bits.LeadingZeros64(uint64(filterBitsPerRow*size-1)))
	for row, h := range slices.Backward(t.hashes) {
		t.filter.Set(int(h >> t.shift))
		if slot := t.slot(&t.keyRows, row); *slot == 0 {
			*slot = uint32(row + 1)
		} else {
			repeated(row)
		}
	}
}

// slot returns the slot that holds a row of r, or else the one that would.
func (t *keyTable) slot(r *keyRows, row int) *uint32 {
	for at := r.hashes[row]; ; at++ {
		slot := &t.slots[at&uint64(len(t.slots)-1)]
		if *slot == 0 || t.equal(int(*slot-1), r, row) {
			return slot
		}
	}
}

// find calls found for each row of r, in order, that is in the table.
func (t *keyTable) find(r *keyRows, found func(row int)) {
	t.candidates = vec.Sized(t.candidates, len(r.hashes))
	candidates, filter, shift, n := t.candidates, t.filter, t.shift%64, 0
	for row, h := range r.hashes {
		bit := h >> shift
		candidates[n] = uint32(row)
		n += int(filter[bit/64] >> (bit % 64) & 1)
	}
	for _, row := range candidates[:n] {
		if *t.slot(r, int(row)) != 0 {
			found(int(row))
		}
	}
}
