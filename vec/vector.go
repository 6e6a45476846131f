package vec

// BatchRows is the most rows in a batch, and the rows in a stored block. More
// would push a pipeline's vectors out of the L2 cache; fewer would let the
// fixed cost of each batch show.
const BatchRows = 4096

// BatchCount returns how many batches, or stored blocks, hold these rows.
func BatchCount(rows int) int { return (rows + BatchRows - 1) / BatchRows }

// Vector is a run of values of one type, in the fields that the type's layout
// names. Text is either flat (Texts and Heap) or coded (Codes and Dict).
//
// The value under a NULL is unspecified but safe to read: a header lies within
// its heap, and a code within its dictionary.
//
// A vector owns its slices and reuses them after [Vector.Reset]; only a heap
// given to [Vector.ShareHeap] and a dictionary are borrowed.
type Vector struct {
	Type   Type
	Ints   []int64
	Floats []float64
	Texts  []Header
	Heap   []byte
	Codes  []uint32
	Dict   Dictionary

	// Valid has a bit set for each row that is not NULL. It may be empty when
	// there is no NULL. Bits past the last row are zero.
	Valid Mask

	sharesHeap bool
	ownHeap    []byte // set aside while the heap is shared
}

// New returns an empty vector.
func New(t Type) *Vector { return &Vector{Type: t} }

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Ints) + len(v.Floats) + len(v.Texts) + len(v.Codes) }

// Size returns the bytes of memory that v owns.
func (v *Vector) Size() int {
	heap := cap(v.Heap)
	if v.sharesHeap {
		heap = cap(v.ownHeap)
	}
	return 8*(cap(v.Ints)+cap(v.Floats)+cap(v.Valid)) + 16*cap(v.Texts) + 4*cap(v.Codes) + heap
}

// Reset empties v and gives it a type, keeping its memory.
func (v *Vector) Reset(t Type) {
	if v.sharesHeap {
		v.Heap, v.sharesHeap = v.ownHeap, false
	}
	v.Type, v.Dict = t, nil
	v.Ints, v.Floats, v.Valid = v.Ints[:0], v.Floats[:0], v.Valid[:0]
	v.Texts, v.Heap, v.Codes = v.Texts[:0], v.Heap[:0], v.Codes[:0]
}

// Resize makes v n flat rows, none NULL: unspecified numbers, or empty text.
func (v *Vector) Resize(t Type, n int) {
	v.Reset(t)
	switch t.Layout() {
	case IntLayout:
		v.Ints = Sized(v.Ints, n)
	case FloatLayout:
		v.Floats = Sized(v.Floats, n)
	case TextLayout:
		v.Texts = Sized(v.Texts, n)
		clear(v.Texts)
	}
}

// ResizeCoded makes v n unspecified codes into dict, none NULL.
func (v *Vector) ResizeCoded(t Type, dict Dictionary, n int) {
	v.Reset(t)
	v.Dict, v.Codes = dict, Sized(v.Codes, n)
}

// Fill makes v n copies of x.
func (v *Vector) Fill(x Value, n int) {
	v.Resize(x.Type, n)
	fill(v.Ints, x.Int)
	fill(v.Floats, x.Float)
	if len(v.Texts) > 0 {
		v.SetText(0, StringBytes(x.Text))
		fill(v.Texts, v.Texts[0])
	}
	if !x.Valid {
		v.Valid = v.Valid.Cleared(n)
	}
}

func fill[T any](s []T, x T) {
	for i := range s {
		s[i] = x
	}
}

// ShareHeap makes v's headers refer to heap, which v never writes to. Adding
// text to v later first copies out what its headers refer to.
func (v *Vector) ShareHeap(heap []byte) {
	if !v.sharesHeap {
		v.ownHeap, v.sharesHeap = v.Heap, true
	}
	v.Heap = heap
}

// MayHaveNulls reports whether v has a validity mask.
func (v *Vector) MayHaveNulls() bool { return len(v.Valid) > 0 }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.Valid) > 0 && !v.Valid.Get(i) }

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) {
	if len(v.Valid) == 0 {
		v.Valid = v.Valid.Filled(v.Len())
	}
	v.Valid.Clear(i)
}

// AddNulls makes NULL each row that is NULL in other, which is as long as v.
func (v *Vector) AddNulls(other *Vector) {
	if len(v.Valid) == 0 {
		v.Valid = append(v.Valid, other.Valid...)
		return
	}
	for i, word := range other.Valid {
		v.Valid[i] &= word
	}
}

// Bytes returns the text of row i, valid until v changes. Do not modify it.
func (v *Vector) Bytes(i int) []byte {
	if v.Dict != nil {
		return v.Dict.At(v.Codes[i])
	}
	return v.Texts[i].Bytes(v.Heap)
}

// Value returns a copy of row i.
func (v *Vector) Value(i int) Value {
	x := Value{Type: v.Type, Valid: !v.IsNull(i)}
	switch layout := v.Type.Layout(); {
	case !x.Valid:
	case layout == IntLayout:
		x.Int = v.Ints[i]
	case layout == FloatLayout:
		x.Float = v.Floats[i]
	default:
		x.Text = string(v.Bytes(i))
	}
	return x
}

// SetText copies text, which is not a view of that row, into row i.
func (v *Vector) SetText(i int, text []byte) {
	v.Flatten()
	v.store(&v.Texts[i], text)
}

// store makes h stand for text, copying a long value to v's own heap.
func (v *Vector) store(h *Header, text []byte) {
	h.Set(text, len(v.Heap))
	if len(text) > InlineBytes {
		v.Heap = append(Grown(v.Heap, len(text)), text...)
	}
}

// Flatten gives v text of its own, so that it outlives any dictionary or heap.
func (v *Vector) Flatten() {
	if v.Dict != nil || v.sharesHeap {
		v.copyBorrowedText()
	}
}

func (v *Vector) copyBorrowedText() {
	if dict := v.Dict; dict != nil {
		v.Texts = Sized(v.Texts, len(v.Codes))
		for i, code := range v.Codes {
			v.store(&v.Texts[i], dict.At(code))
		}
		v.Dict, v.Codes = nil, v.Codes[:0]
		return
	}
	shared := v.Heap
	v.Heap, v.sharesHeap = v.ownHeap[:0], false
	v.adopt(v.Texts, shared)
}

// adopt copies the long values of headers from heap to v's own heap.
func (v *Vector) adopt(headers []Header, heap []byte) {
	size := 0
	for i := range headers {
		if n := headers[i].Len; n > InlineBytes {
			size += int(n)
		}
	}
	if size == 0 {
		return
	}
	v.Heap = Grown(v.Heap, size)
	var from, to uint64 // the texts not yet copied, which lie side by side
	for i := range headers {
		if h := &headers[i]; h.Len > InlineBytes {
			if h.Rest != to {
				v.Heap, from = append(v.Heap, heap[from:to]...), h.Rest
			}
			to, h.Rest = h.Rest+uint64(h.Len), uint64(len(v.Heap))+h.Rest-from
		}
	}
	v.Heap = append(v.Heap, heap[from:to]...)
}

// Flat returns v if it is not coded, and otherwise its text in scratch.
func (v *Vector) Flat(scratch *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	v.Dict.Gather(scratch, v.Codes)
	scratch.Type = v.Type
	scratch.AddNulls(v)
	return scratch
}
