package column

import (
	"sort"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

// texts is a column's stored entries, raw or packed. It checks stored bytes as
// they are asked for, so a query that needs only codes never reads them.
type texts interface {
	Len() int
	// At is entry for [vec.Dictionary], and fails with [guard.Fail].
	At(i uint32) []byte
	// entry returns one entry, which stays valid while the column is held.
	entry(i int) ([]byte, error)
	// span returns the headers of entries lo to hi-1, which refer to room's heap
	// and last until room changes.
	span(room *vec.Vector, lo, hi int) ([]vec.Header, error)
	// gather makes dst chosen entries.
	gather(dst *vec.Vector, picks []uint32) error
	// measure sets dst to the lengths of chosen entries.
	measure(dst []int64, picks []uint32) error
	// foresee asks for some entries, or with nil for all.
	foresee(entries []uint32) error
	// verify checks every page.
	verify() error
}

func (r *Reader) openText(foot *footer) (err error) {
	coded, entries := foot.has(tagDictionary) || foot.has(tagCodeGroups), foot.rows
	if coded {
		entries = int(max(r.whole.max, 0)) + 1
	}
	switch {
	case foot.has(tagCodeGroups):
		r.text, err = openPacked(&r.file, foot, tagCodeGroups, entries)
	case foot.has(tagRowGroups):
		r.text, err = openPacked(&r.file, foot, tagRowGroups, entries)
	case foot.has(tagRowBlocks):
		r.text, err = openPacked(&r.file, foot, tagRowBlocks, entries)
	case coded:
		r.text, err = openRaw(&r.file, foot, tagDictionary, entries)
	default:
		r.text, err = openRaw(&r.file, foot, tagHeaders, entries)
	}
	if coded {
		r.dictionary = &dictionary{r.text}
	}
	if err != nil || !foot.has(tagBounds) {
		return err
	}
	return r.readBounds(foot.sections[tagBounds])
}

// Cached returns where the column keeps its text unpacked, or nil if none is
// packed. Once anyone has held it, all must hold it while they use the Reader
// or its text. Until then nothing is kept.
func (r *Reader) Cached() *memory.Cached {
	if t, ok := r.stored().text.(*packedTexts); ok {
		return &t.cached
	}
	return nil
}

func (r *Reader) readBounds(s section) error {
	data, err := r.fetchChecked("text bounds", s.offset, s.length, s.checksum)
	if err != nil {
		return err
	}
	if len(data) < 4 || int(le.Uint32(data)) > len(data)-4 {
		return r.corrupt("the text bounds are cut short")
	}
	split := 4 + le.Uint32(data)
	r.stats.setTextBounds(data[4:split], data[split:])
	return nil
}

func (s *Stats) setTextBounds(least, greatest []byte) {
	s.Min.Text, s.Min.Valid = string(least), true
	s.Max.Text, s.Max.Valid = string(greatest), true
}

// readSpan makes dst the n entries from first.
func readSpan(dst *vec.Vector, t texts, first, n int) error {
	headers, err := t.span(dst, first, first+n)
	dst.Texts = append(dst.Texts[:0], headers...)
	return err
}

// search finds where text is, or would be, among ascending entries.
func search(t texts, text string) (at int, found bool, err error) {
	reaches := func(i int) bool {
		entry, failure := t.entry(i)
		if failure != nil {
			err = failure
		}
		found = found || string(entry) == text
		return string(entry) >= text
	}
	// The empty text is sought most, and need not cost a page for each halving.
	if !reaches(0) {
		at = sort.Search(t.Len(), reaches)
	}
	return at, found, err
}

// dictionary is a stored [vec.Dictionary].
type dictionary struct{ texts }

func (d *dictionary) Sorted() bool { return true }

func (d *dictionary) Gather(dst *vec.Vector, codes []uint32) {
	if err := d.gather(dst, codes); err != nil {
		guard.Fail(err)
	}
}

func (d *dictionary) Slice(dst *vec.Vector, lo, hi int) error {
	return readSpan(dst, d.texts, lo, hi-lo)
}

// Lengths sets dst to the bytes that the entries of codes have, without reading them.
func (d *dictionary) Lengths(dst []int64, codes []uint32) error { return d.measure(dst, codes) }

func mustEntry(t texts, i uint32) []byte {
	entry, err := t.entry(int(i))
	if err != nil {
		guard.Fail(err)
	}
	return entry
}
