package column

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// MinPiece is the fewest bytes of a piece that help a [Search].
const MinPiece = trigramBytes

// Search is a condition on text that only values with certain pieces can meet.
type Search struct {
	// Pieces has alternatives. A value that meets the condition has all the pieces
	// of one of them, but for the case of ASCII letters.
	Pieces [][]string
	// Meets returns a mask of the texts, at most a batch, that meet the condition.
	Meets func(texts *vec.Vector) (vec.Mask, error)
	// Negate asks for the values that do not. NULL rows never match.
	Negate bool
	// MaxEntries is the most values that are worth trying.
	MaxEntries int
}

const (
	// searchShare is the inverse of the greatest share of the entries that a search
	// tries. With more, it is as quick to try them all, and workers can share that.
	searchShare = 4
	// searchBytes is how much text is tried at once, while it is in the cache.
	searchBytes = 64 << 10
)

// CompileSearch tries the values that the trigram index does not rule out. It
// returns nil if there is no such index, or if it leaves too many.
func (r *Reader) CompileSearch(search Search, s *Scratch) (_ *Matcher, tried int, err error) {
	t, packed := r.stored().text.(*packedTexts)
	if !packed || !r.indexes.trigrams.exists() {
		return nil, 0, nil
	}
	possible, err := r.stored().groupsWith(search.Pieces)
	tried = min(asm.Count(possible)*groupEntries, t.entries)
	if err != nil || tried > min(search.MaxEntries, t.entries/searchShare) {
		return nil, 0, err
	}
	found, err := t.search(asm.Rows(nil, possible), search.Meets, s)
	if err == nil {
		found, err = r.overlay.correctEntries(found, search.Meets)
	}
	if err != nil {
		return nil, 0, err
	}
	return &Matcher{r: r, negate: search.Negate, byRow: r.dictionary == nil, ints: listSet(found)}, tried, nil
}

// search returns the entries of some groups that meet a condition, ascending.
func (t *packedTexts) search(groups []uint32, meets func(*vec.Vector) (vec.Mask, error), s *Scratch) (found []int64, err error) {
	if err := t.askGroups(groups); err != nil {
		return nil, err
	}
	var n int
	for texts := &s.text; len(groups) > 0; groups = groups[n:] {
		texts.Reset(vec.Varchar)
		for n = 0; n < min(len(groups), vec.BatchRows/groupEntries) && len(texts.Heap) < searchBytes; n++ {
			if n+1 < len(groups) {
				t.prefetch(int(groups[n+1]), s)
			}
			if err := t.appendGroup(texts, int(groups[n])); err != nil {
				return nil, err
			}
		}
		passed, err := meets(texts)
		if err != nil {
			return nil, err
		}
		s.marked = asm.Rows(s.marked, passed)
		for _, i := range s.marked {
			found = append(found, int64(groups[i/groupEntries]*groupEntries+i%groupEntries))
		}
	}
	return found, nil
}

// askGroups asks the disk for all of some groups, before it waits for any.
func (t *packedTexts) askGroups(groups []uint32) error {
	for _, i := range groups {
		if err := t.places.ask(int(i)*placeBytes, int(i+2)*placeBytes); err != nil {
			return err
		}
	}
	for _, i := range groups {
		place, err := t.place(int(i))
		if err == nil {
			err = t.groups.ask(place.from, place.to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prefetch asks memory for a group, of which the processor cannot foresee the place.
func (t *packedTexts) prefetch(i int, s *Scratch) {
	const lineBytes, mostBytes = 64, 4 << 10
	place, _ := t.place(i) // askGroups has checked it
	s.addresses = s.addresses[:0]
	for at := place.from; at < min(place.to, place.from+mostBytes); at += lineBytes {
		s.addresses = append(s.addresses, asm.Address(&t.groups.data[0])+uintptr(at))
	}
	asm.Prefetch(s.addresses)
}
