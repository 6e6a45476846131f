package vec

import "slices"

// Union is a sorted dictionary of the entries of several others.
type Union struct{ memoryDictionary }

// Recoder moves codes from sorted dictionaries into their union, by walking each
// beside it. That reads memory in order and hashes nothing. The zero Recoder has an
// empty union.
type Recoder struct {
	// Stop, unless nil, is asked between batches of entries.
	Stop func() error

	union *Union
	from  Dictionary
	codes []uint32 // in union, of from's entries

	missing        []uint32 // the entries of from that union lacked
	added, entries Vector
	out            Vector
}

// NewRecoder returns a recoder that starts with a union, which others may share.
func NewRecoder(union *Union, stop func() error) *Recoder { return &Recoder{Stop: stop, union: union} }

// Union returns the texts so far. A later dictionary with more of them changes
// what this returns, and not what it has returned.
func (r *Recoder) Union() *Union {
	if r.union == nil {
		r.union = &Union{memoryDictionary{sorted: true}}
	}
	return r.union
}

// Size returns the bytes that r holds, apart from its union.
func (r *Recoder) Size() int {
	return 4*(cap(r.codes)+cap(r.missing)) + r.added.Size() + r.entries.Size() + r.out.Size()
}

// Size returns the bytes that u holds.
func (u *Union) Size() int { return 16*cap(u.texts) + cap(u.heap) }

// Recode returns v in codes of the union, valid until the next call. It is coded in a
// sorted dictionary, or else all NULL, and then the union must not be empty.
func (r *Recoder) Recode(v *Vector) (*Vector, error) {
	if v.Dict != nil {
		if err := r.Learn(v.Dict); err != nil {
			return nil, err
		}
	}
	if r.out.ResizeCoded(v.Type, r.union, v.Len()); v.Dict == nil {
		clear(r.out.Codes)
	}
	LookUp(r.out.Codes, r.codes, v.Codes)
	r.out.AddNulls(v)
	return &r.out, nil
}

// Learn adds the entries of a sorted dictionary to the union.
func (r *Recoder) Learn(dict Dictionary) error {
	if dict == r.from {
		return nil
	}
	r.from, r.codes, r.missing = nil, Sized(r.codes, dict.Len()), r.missing[:0]
	r.added.Reset(Varchar)
	for lo, at := 0, 0; lo < dict.Len(); lo += BatchRows {
		err := dict.Slice(&r.entries, lo, min(lo+BatchRows, dict.Len()))
		if err == nil && r.Stop != nil && lo > 0 {
			err = r.Stop()
		}
		if err != nil {
			return err
		}
		at = r.walk(lo, at)
	}
	if r.from = dict; len(r.missing) > 0 {
		r.grow()
	}
	return nil
}

// walk gives the entries, which start at a code, the places where the union has or
// would have them. Those are not before at, and the next entries' are not before next.
func (r *Recoder) walk(first, at int) (next int) {
	known, heap := r.Union().texts, r.union.heap
	codes, missed := r.codes[first:][:len(r.entries.Texts)], len(r.missing)
	for i := range codes {
		h, order := &r.entries.Texts[i], -1
		for ; at < len(known); at++ {
			if order = 0; h.Len <= InlineBytes && *h == known[at] {
				break
			}
			if order = known[at].Compare(heap, h, r.entries.Heap); order >= 0 {
				break
			}
		}
		if codes[i] = uint32(at); order == 0 {
			at++
		} else {
			r.missing = append(r.missing, uint32(i))
		}
	}
	r.added.AppendRows(&r.entries, r.missing[missed:])
	for i := missed; i < len(r.missing); i++ {
		r.missing[i] += uint32(first)
	}
	return at
}

// grow replaces the union by one with the missing entries, and corrects the codes.
func (r *Recoder) grow() {
	old := r.union
	texts, moved := make([]Header, len(old.texts)+len(r.missing)), 0
	for i, entry := range r.missing {
		place, h := int(r.codes[entry]), r.added.Texts[i]
		if moved < place {
			moved += copy(texts[moved+i:], old.texts[moved:place])
		}
		if h.Len > InlineBytes {
			h.Rest += uint64(len(old.heap))
		}
		texts[place+i] = h
	}
	copy(texts[moved+len(r.missing):], old.texts[moved:])

	before := 0 // of the missing entries, those before this one
	for entry := range r.codes {
		r.codes[entry] += uint32(before)
		if before < len(r.missing) && int(r.missing[before]) == entry {
			before++
		}
	}
	r.union = &Union{memoryDictionary{texts, slices.Concat(old.heap, r.added.Heap), true}}
}
