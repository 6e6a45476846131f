package vec

import "math/bits"

// Dictionary holds the text that a coded [Vector] refers to. It never changes,
// is safe for concurrent use, and stays readable until the statement that met
// it ends, so operators keep codes instead of text and remember work by the
// dictionary's identity. Implementations are pointers.
type Dictionary interface {
	// Len returns the number of entries.
	Len() int
	// Sorted reports whether the entries are distinct and ascending, so that
	// codes compare as their text does.
	Sorted() bool
	// At returns an entry, which stays valid as long as the dictionary. Do not
	// modify it. A damaged stored entry fails like a fault in its mapping: with a
	// panic that guard.Run turns into an error.
	At(code uint32) []byte
	// Gather makes dst the flat text of codes, valid until dst changes. It fails
	// as At does.
	Gather(dst *Vector, codes []uint32)
	// Slice makes dst the flat text of entries lo to hi-1, likewise.
	Slice(dst *Vector, lo, hi int) error
}

// NewDictionary returns a dictionary that takes over the flat text of entries.
func NewDictionary(entries *Vector, sorted bool) Dictionary {
	return &memoryDictionary{entries.Texts, entries.Heap, sorted}
}

type memoryDictionary struct {
	texts  []Header
	heap   []byte
	sorted bool
}

func (d *memoryDictionary) Len() int              { return len(d.texts) }
func (d *memoryDictionary) Sorted() bool          { return d.sorted }
func (d *memoryDictionary) At(code uint32) []byte { return d.texts[code].Bytes(d.heap) }

func (d *memoryDictionary) Gather(dst *Vector, codes []uint32) {
	dst.Reset(Varchar)
	dst.Texts = appendRows(dst.Texts, d.texts, codes)
	dst.ShareHeap(d.heap)
}

func (d *memoryDictionary) Slice(dst *Vector, lo, hi int) error {
	dst.Reset(Varchar)
	dst.Texts = append(dst.Texts, d.texts[lo:hi]...)
	dst.ShareHeap(d.heap)
	return nil
}

// FindEntry returns the code of text in a sorted dictionary, if it has one. The
// codes that it tries are as round as can be, since stored entries cost less to
// read at the start of their groups.
func FindEntry(dict Dictionary, text string) (code uint32, found bool) {
	n := uint32(dict.Len())
	for bit := uint32(1) << bits.Len32(n) >> 1; bit > 0; bit >>= 1 {
		if code|bit < n && BytesString(dict.At(code|bit)) <= text {
			code |= bit
		}
	}
	return code, n > 0 && BytesString(dict.At(code)) == text
}
