package column

import (
	"slices"
	"sync"

	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// patchedTexts is stored entries and some of a patch's own. Those replace the entries of
// their rows or, in a dictionary, are inserted where they belong.
//
// Blocks keep their stored codes, and inserted entries have those that follow the last.
// Codes are ranked as they are read.
type patchedTexts struct {
	stored   texts
	own      vec.Vector
	places   []uint32 // of its own entries among all, ascending
	inserted bool
	ranks    func() []uint32 // by stored code
}

// patchText gives r the entries of its patch.
func (r *Reader) patchText() error {
	o := r.overlay
	if r.dictionary == nil {
		o.text = &patchedTexts{stored: r.text, own: o.values, places: o.rows}
		r.text = o.text
		return nil
	}
	t := &patchedTexts{stored: r.text, inserted: true}
	t.own.Reset(vec.Varchar)
	sorted := slices.DeleteFunc(vec.Sequence(nil, 0, len(o.rows)), func(i uint32) bool { return o.values.IsNull(int(i)) })
	order.Sort(sorted, order.Key{Vector: &o.values})
	for n, i := range sorted {
		text := o.values.Bytes(int(i))
		if n > 0 && string(text) == string(o.values.Bytes(int(sorted[n-1]))) {
			o.ints[i] = o.ints[sorted[n-1]]
			continue
		}
		code, found, err := search(t.stored, vec.BytesString(text))
		if err != nil {
			return err
		}
		if o.ints[i] = int64(code); !found {
			o.ints[i], t.places = int64(t.Len()), append(t.places, uint32(code+len(t.places)))
			t.own.AppendText(text)
		}
	}
	if len(t.places) > 0 {
		t.ranks = sync.OnceValue(t.rank)
		o.text, r.text, r.dictionary = t, t, &dictionary{t}
	}
	return nil
}

func (t *patchedTexts) rank() []uint32 {
	ranks, next := make([]uint32, 0, t.Len()), t.places
	for rank := range uint32(t.Len()) {
		if len(next) > 0 && next[0] == rank {
			next = next[1:]
		} else {
			ranks = append(ranks, rank)
		}
	}
	return append(ranks, t.places...)
}

// inserted returns the entries that a patch adds to the dictionary, or nil.
func (r *Reader) inserted() *patchedTexts {
	if o := r.overlay; o != nil && o.text != nil && o.text.inserted {
		return o.text
	}
	return nil
}

// withCodes adds to a set of stored codes those of the inserted entries that pass a test.
func (t *patchedTexts) withCodes(set intSet, test Test) intSet {
	wanted := newTextSet(test, Stats{})
	var codes []int64
	for i := range t.places {
		if wanted.has(vec.BytesString(t.own.Bytes(i))) {
			codes = append(codes, int64(t.stored.Len()+i))
		}
	}
	if codes == nil {
		return set
	}
	all := slices.Clone(set.values)
	for code := set.lo; set.values == nil && code <= set.hi; code++ {
		all = append(all, code)
	}
	return listSet(append(all, codes...))
}

func (t *patchedTexts) Len() int {
	if t.inserted {
		return t.stored.Len() + len(t.places)
	}
	return t.stored.Len()
}

// locate returns the number of an entry among its own, or else among the stored ones.
func (t *patchedTexts) locate(entry uint32) (_ uint32, own bool) {
	before, own := slices.BinarySearch(t.places, entry)
	switch {
	case own:
		return uint32(before), true
	case t.inserted:
		return entry - uint32(before), false
	}
	return entry, false
}

func (t *patchedTexts) At(entry uint32) []byte {
	i, own := t.locate(entry)
	if own {
		return t.own.Bytes(int(i))
	}
	return t.stored.At(i)
}

func (t *patchedTexts) entry(entry int) ([]byte, error) {
	i, own := t.locate(uint32(entry))
	if own {
		return t.own.Bytes(int(i)), nil
	}
	return t.stored.entry(int(i))
}

func (t *patchedTexts) span(room *vec.Vector, lo, hi int) ([]vec.Header, error) {
	first, _ := slices.BinarySearch(t.places, uint32(lo))
	end, _ := slices.BinarySearch(t.places, uint32(hi))
	from, to := lo, hi
	if t.inserted {
		from, to = lo-first, hi-end
	}
	if first == end {
		return t.stored.span(room, from, to)
	}
	if room.Reset(vec.Varchar); from < to {
		if err := readSpan(room, t.stored, from, to-from); err != nil {
			return nil, err
		}
	}
	for i := first; i < end; i++ {
		at := int(t.places[i]) - lo
		if t.inserted {
			room.Texts = slices.Insert(room.Texts, at, vec.Header{})
		}
		t.set(room, at, i)
	}
	return room.Texts, nil
}

// set makes a row of dst one of its own entries. Only a long one costs dst its shared heap.
func (t *patchedTexts) set(dst *vec.Vector, row, entry int) {
	if h := t.own.Texts[entry]; h.Len <= vec.InlineBytes {
		dst.Texts[row] = h
	} else {
		dst.SetText(row, t.own.Bytes(entry))
	}
}

// ownPick is a pick of one of the patch's own entries.
type ownPick struct{ at, entry int }

// split returns picks as stored entries, with any in place of the patch's own, and those.
func (t *patchedTexts) split(picks []uint32, s *Scratch) (stored []uint32, own []ownPick) {
	s.places = vec.Sized(s.places, len(picks))
	for at, pick := range picks {
		i, isOwn := t.locate(pick)
		if isOwn {
			i, own = min(pick, uint32(t.stored.Len()-1)), append(own, ownPick{at, int(i)})
		}
		s.places[at] = i
	}
	return s.places, own
}

func (t *patchedTexts) gather(dst *vec.Vector, picks []uint32) error {
	s := scratches.Get().(*Scratch)
	defer scratches.Put(s)
	stored, own := t.split(picks, s)
	if err := t.stored.gather(dst, stored); err != nil {
		return err
	}
	for _, pick := range own {
		t.set(dst, pick.at, pick.entry)
	}
	return nil
}

func (t *patchedTexts) measure(dst []int64, picks []uint32) error {
	s := scratches.Get().(*Scratch)
	defer scratches.Put(s)
	stored, own := t.split(picks, s)
	err := t.stored.measure(dst, stored)
	for _, pick := range own {
		dst[pick.at] = int64(t.own.Texts[pick.entry].Len)
	}
	return err
}

// foresee has nothing to do, as a column in cold storage has no patch.
func (t *patchedTexts) foresee([]uint32) error { return nil }

func (t *patchedTexts) verify() error { return t.stored.verify() }
