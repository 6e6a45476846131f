package column

import (
	"cmp"
	"sync"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/fn/words"
	"github.com/tsdb/tsdb/vec"
)

// Found is what text indexes tell of a condition on a stretch of rows, dead ones
// too: those that are Sure to meet it are among those that Possibly do. A nil
// *Found tells nothing.
type Found struct {
	Sure, Possible vec.Mask
	rows           int
	listed         []uint32 // scratch
}

var founds = sync.Pool{New: func() any { return new(Found) }}

// Release gives back the memory of f, which must not be used again.
func (f *Found) Release() {
	if f != nil {
		founds.Put(f)
	}
}

// Combine returns the AND, or the OR, of what part finds for each number below n.
func Combine(or bool, n int, part func(i int) (*Found, error)) (all *Found, err error) {
	combine, untold := asm.And, false
	if or {
		combine = asm.Or
	}
	for i := 0; i < n && (or || all == nil || asm.Count(all.Possible) > 0); i++ {
		f, err := part(i)
		switch {
		case err != nil || f == nil && or:
			all.Release()
			return nil, err
		case f == nil:
			untold = true
		case all == nil:
			all = f
		default:
			combine(all.Sure, f.Sure)
			combine(all.Possible, f.Possible)
			f.Release()
		}
	}
	if untold {
		all.doubt()
	}
	return all, nil
}

func (f *Found) doubt() {
	if f != nil {
		clear(f.Sure)
	}
}

func (f *Found) negate() {
	if f != nil {
		f.Sure, f.Possible = f.Possible, f.Sure
		asm.Not(f.Sure, f.rows)
		asm.Not(f.Possible, f.rows)
	}
}

// Search finds a query in rows from to to-1, where from starts a block. No NULL
// meets it.
func (x *WordIndex) Search(q *words.Query, from, to int) (*Found, error) {
	s := wordSearch{x, from, to}
	if x.r.stats.Nulls > 0 {
		nulls := &words.Query{Words: []words.Word{{Text: words.Null}}}
		q = &words.Query{Op: words.And, Parts: []*words.Query{q, nulls.Negated()}}
	}
	if x.r.Remote() {
		if err := cmp.Or(x.foresee(q, x.askPage), x.foresee(q, x.askLists)); err != nil {
			return nil, err
		}
	}
	f, err := s.query(q)
	x.r.overlay.correctWords(f, from)
	return f, err
}

// foresee calls ask for each whole word of a query, so that all are fetched at once.
func (x *WordIndex) foresee(q *words.Query, ask func(*vocabulary, words.Word) error) (err error) {
	for _, w := range q.Words {
		if v := &x.vocabularies[vocabularyOf(vec.StringBytes(w.Text))]; !w.Before && w.Text != "" && v.mayHave(vec.StringBytes(w.Text)) {
			err = cmp.Or(err, ask(v, w))
		}
	}
	for _, part := range q.Parts {
		err = cmp.Or(err, x.foresee(part, ask))
	}
	return err
}

func (x *WordIndex) askPage(v *vocabulary, w words.Word) error {
	lo, hi := v.pagesOf(w)
	return x.r.indexes.words.ask(&x.r.file, v.starts[lo], v.starts[hi]-v.starts[lo])
}

func (x *WordIndex) askLists(v *vocabulary, w words.Word) (failure error) {
	err := x.lookUp(v, w, func(e *entry, _ bool) {
		if e.inline == nil {
			failure = cmp.Or(failure, x.r.indexes.wordRows.ask(&x.r.file, e.offset, e.size+listSlack))
		}
	})
	return cmp.Or(err, failure)
}

type wordSearch struct {
	*WordIndex
	from, to int
}

func (s wordSearch) query(q *words.Query) (f *Found, err error) {
	if q.Op == words.Phrase {
		f, err = Combine(false, len(q.Words), func(i int) (*Found, error) { return s.word(q.Words[i]) })
	} else {
		f, err = Combine(q.Op == words.Or, len(q.Parts), func(i int) (*Found, error) { return s.query(q.Parts[i]) })
	}
	switch {
	case q.Op == words.Not:
		f.negate()
	case q.Op == words.Hint, len(q.Words) > 1: // the index has no positions
		f.doubt()
	}
	return f, err
}

func (s wordSearch) word(w words.Word) (_ *Found, err error) {
	if w.Text == "" {
		return nil, nil
	}
	f := founds.Get().(*Found)
	f.rows = s.to - s.from
	f.Sure, f.Possible = f.Sure.Cleared(f.rows), f.Possible.Cleared(f.rows)
	var failure error
	visit := func(e *entry, sure bool) {
		if dst := f.Possible; failure == nil {
			if sure {
				dst = f.Sure
			}
			failure = s.mark(dst, e, &f.listed)
		}
	}
	first, last := vocabularyOf(vec.StringBytes(w.Text)), len(s.vocabularies)-1
	if !w.Before && !w.After {
		last = first
	}
	done := true
	for i := first; i <= last && done && err == nil; i++ {
		if v := &s.vocabularies[i]; w.Before {
			done, err = s.lookWithin(v, w, visit)
		} else {
			err = s.lookUp(v, w, visit)
		}
	}
	if err = cmp.Or(err, failure); err != nil || !done {
		f.Release()
		return nil, err
	}
	asm.Or(f.Possible, f.Sure)
	return f, nil
}

// mark adds an entry's rows to dst.
func (s wordSearch) mark(dst vec.Mask, e *entry, listed *[]uint32) error {
	switch lists := &s.r.indexes.wordRows; {
	case e.inline != nil:
		*listed = appendUngapped((*listed)[:0], &varints{e.inline}, e.count)
	case e.count*denseShare >= s.r.stats.Rows:
		bits, err := lists.read(&s.r.file, e.offset+s.from/8, 8*len(dst))
		if err == nil {
			asm.Or(dst, vec.View[uint64](bits))
			dst[len(dst)-1] &= ^uint64(0) >> (uint(s.from-s.to) % 64)
		}
		return err
	default:
		data, err := lists.read(&s.r.file, e.offset, e.size+listSlack)
		if err != nil {
			return err
		}
		*listed = rowList{data, e.count}.appendBetween((*listed)[:0], uint32(s.from), uint32(s.to))
	}
	for _, row := range *listed {
		if i := int(row) - s.from; uint(i) < uint(s.to-s.from) {
			dst.Set(i)
		}
	}
	return nil
}
