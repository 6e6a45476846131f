package vec

import "github.com/tsdb/tsdb/internal/branchless"

// Union is a sorted dictionary of the entries of several others.
type Union struct{ memoryDictionary }

// Size returns the bytes that u holds.
func (u *Union) Size() int { return 16*cap(u.texts) + cap(u.heap) }

// Uniter merges sorted dictionaries, by walking each beside the union of those before.
// That reads memory in order and hashes nothing. The zero Uniter has an empty union.
type Uniter struct {
	// Stop, unless nil, is asked between batches of entries.
	Stop func() error

	union   *Union
	missing []uint32 // the entries of the last dictionary that the union lacked
	added   Vector   // their text, after the union's in its heap
	entries Vector
}

// Union returns the texts so far. What it has once returned never changes.
func (u *Uniter) Union() *Union {
	if u.union == nil {
		u.union = &Union{memoryDictionary{sorted: true}}
	}
	return u.union
}

// Size returns the bytes that u holds, apart from its union.
func (u *Uniter) Size() int { return 4*cap(u.missing) + 16*cap(u.added.Texts) + u.entries.Size() }

// Add merges in a sorted dictionary, and sets codes to those of its entries in the union.
// If that has had to grow, moved has the new code for each of its old ones.
func (u *Uniter) Add(codes []uint32, dict Dictionary) (moved []uint32, err error) {
	u.missing, u.added = u.missing[:0], Vector{Type: Varchar, Texts: u.added.Texts[:0], Heap: u.Union().heap}
	for lo, at := 0, 0; lo < len(codes); lo += BatchRows {
		hi := min(lo+BatchRows, len(codes))
		if err = dict.Slice(&u.entries, lo, hi); err == nil && u.Stop != nil && lo > 0 {
			err = u.Stop()
		}
		if err != nil {
			return nil, err
		}
		at = u.walk(codes[lo:hi], lo, at)
	}
	if len(u.missing) == 0 {
		return nil, nil
	}
	return u.grow(codes), nil
}

// walk gives the entries, which start at a code, the places where the union has or
// would have them. Those are not before at, and the next entries' are not before next.
func (u *Uniter) walk(places []uint32, first, at int) (next int) {
	known, heap, missed := u.union.texts, u.union.heap, len(u.missing)
	for i := range places {
		h, order := &u.entries.Texts[i], -1
		for ; at < len(known); at++ {
			if order = 0; h.Len <= InlineBytes && *h == known[at] {
				break
			}
			if order = known[at].Compare(heap, h, u.entries.Heap); order >= 0 {
				break
			}
		}
		if places[i] = uint32(at); order == 0 {
			at++
		} else {
			u.missing = append(Grown(u.missing, 1), uint32(i))
		}
	}
	u.added.AppendRows(&u.entries, u.missing[missed:])
	for i := missed; i < len(u.missing); i++ {
		u.missing[i] += uint32(first)
	}
	return at
}

// grow replaces the union by one with the missing entries, and makes codes of their places.
func (u *Uniter) grow(places []uint32) (moved []uint32) {
	old := u.union.texts
	moved = make([]uint32, len(old)+1)
	for _, entry := range u.missing {
		moved[places[entry]]++
	}
	texts, added := make([]Header, len(old)+len(u.missing)), uint32(0)
	for code, h := range old {
		added += moved[code]
		moved[code] = uint32(code) + added
		texts[moved[code]] = h
	}
	for i, entry := range u.missing {
		texts[int(places[entry])+i] = u.added.Texts[i]
	}
	u.missing = append(u.missing, uint32(len(places))) // past every entry
	missing, before := u.missing, 0
	for entry := range places {
		places[entry] += uint32(before)
		before += branchless.OneIf(missing[before] == uint32(entry))
	}
	u.union = &Union{memoryDictionary{texts, u.added.Heap, true}}
	return moved[:len(old)]
}

// Recode makes v the rows of src in a dictionary that has, at codes, the entries of
// src's own. If src has none it is all NULL.
func (v *Vector) Recode(src *Vector, dict Dictionary, codes []uint32) {
	if v.ResizeCoded(src.Type, dict, src.Len()); src.Dict == nil {
		clear(v.Codes)
	}
	LookUp(v.Codes, codes, src.Codes)
	v.AddNulls(src)
}
