package partition

import (
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/vec"
)

// sieveRowsPerEntry is how many tied rows for each entry of a dictionary make
// it quicker to judge the entries first.
const sieveRowsPerEntry = 2

// sieve rules out rows of an older segment by the codes of one DEDUP key. Where
// many series share each time, a few late rows tie with a great many.
type sieve struct {
	reader *column.Reader // nil if no key is worth it
	wanted vec.Mask       // the codes whose text may be an added row's

	filter, mask vec.Mask
	entries      vec.Vector
	hashes       []uint64
	rows         []uint32
}

// prepare chooses among the readers of a segment's keys, for its ties with added.
func (s *sieve) prepare(keys []*column.Reader, added *keyRows, ties []tie) error {
	tied := 0
	for _, t := range ties {
		tied += int(t.hi - t.lo)
	}
	s.reader = nil
	key, entries := -1, 0
	for k, r := range keys {
		if dict := r.Dictionary(); dict != nil && dict.Len() > entries && dict.Len()*sieveRowsPerEntry <= tied {
			key, entries = k, dict.Len()
		}
	}
	lo, _ := slices.BinarySearch(added.times, ties[0].time)
	hi := after(added.times, lo, ties[len(ties)-1].time)
	if key < 0 || hi-lo > entries/2 {
		return nil
	}
	s.reader = keys[key]
	return s.markWanted(added.keys[key].Texts[lo:hi], added.keys[key].Heap)
}

func (s *sieve) markWanted(texts []vec.Header, heap []byte) error {
	size := filterBits << bits.Len(uint(len(texts)))
	s.filter = s.filter.Cleared(size)
	for _, h := range s.hash(texts, heap) {
		s.filter.Set(int(h) & (size - 1))
	}
	dict := s.reader.Dictionary()
	s.wanted = s.wanted.Cleared(dict.Len())
	for lo := 0; lo < dict.Len(); lo += vec.BatchRows {
		if err := dict.Slice(&s.entries, lo, min(lo+vec.BatchRows, dict.Len())); err != nil {
			return err
		}
		for i, h := range s.hash(s.entries.Texts, s.entries.Heap) {
			if s.filter.Get(int(h) & (size - 1)) {
				s.wanted.Set(lo + i)
			}
		}
	}
	return nil
}

func (s *sieve) hash(texts []vec.Header, heap []byte) []uint64 {
	s.hashes = vec.Sized(s.hashes, len(texts))
	clear(s.hashes)
	column.HashTexts(s.hashes, texts, heap)
	return s.hashes
}

// pass returns the rows of the key that are NULL or have a wanted code.
func (s *sieve) pass(v *vec.Vector) []uint32 {
	s.mask = vec.Sized(s.mask, vec.MaskWords(v.Len()))
	asm.Lookup(s.mask, v.Codes, s.wanted)
	if v.MayHaveNulls() {
		asm.Not(s.mask, v.Len())
		asm.And(s.mask, v.Valid)
		asm.Not(s.mask, v.Len())
	}
	s.rows = asm.Rows(s.rows, s.mask)
	return s.rows
}

// release lets go of the segment.
func (s *sieve) release() {
	s.reader = nil
	s.entries.Reset(vec.Null)
}
