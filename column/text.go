package column

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tsdb/tsdb/vec"
)

const (
	headerBytes    = 16
	headersPerPage = pageBytes / headerBytes
)

// entriesPerPage is how many entries may be asked for, per page of text,
// before checking all pages is cheaper than going on checking each entry.
const entriesPerPage = 16

// texts is stored headers and their heap. An entry may be touched only after
// one of the need methods has covered it.
type texts struct {
	headers     []vec.Header
	heap        []byte
	headerPages pages
	heapPages   pages
	allowance   atomic.Int64 // the entries that may yet be checked singly
	verified    atomic.Bool  // every page is
}

func (r *Reader) openText(foot *footer) error {
	coded, headers := foot.has(tagDictionary), foot.sections[tagHeaders]
	if coded {
		headers = foot.sections[tagDictionary]
	}
	t := new(texts)
	if err := t.headerPages.open(&r.file, headers); err != nil {
		return err
	}
	if err := t.heapPages.open(&r.file, foot.sections[tagHeap]); err != nil {
		return err
	}
	t.headers, t.heap = vec.View[vec.Header](t.headerPages.data), t.heapPages.data
	t.allowance.Store(int64(entriesPerPage * (pageCount(headers.length) + pageCount(len(t.heap)))))
	r.text = t
	if coded {
		r.dictionary = &dictionary{vec.NewDictionary(&vec.Vector{Texts: t.headers, Heap: t.heap}, true), t}
	}
	if coded && r.whole.max >= int64(len(t.headers)) || !coded && len(t.headers) != foot.rows {
		return r.corrupt("%d text headers do not serve %d rows", len(t.headers), foot.rows)
	}
	if !foot.has(tagBounds) {
		return nil
	}
	return r.readBounds(foot.sections[tagBounds])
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

func (t *texts) needAll() error {
	if err := t.headerPages.needAll(); err != nil {
		return err
	}
	if err := t.heapPages.needAll(); err != nil {
		return err
	}
	t.verified.Store(true)
	return nil
}

// needHeaders covers the headers lo to hi-1, but not what they point to.
func (t *texts) needHeaders(lo, hi int) error {
	if t.verified.Load() {
		return nil
	}
	return t.headerPages.need(lo*headerBytes, hi*headerBytes)
}

// needSpan covers entries lo to hi-1, whose long values lie side by side.
func (t *texts) needSpan(lo, hi int) error {
	if t.verified.Load() {
		return nil
	}
	if err := t.needHeaders(lo, hi); err != nil || len(t.heap) == 0 {
		return err
	}
	isLong := func(h vec.Header) bool { return h.Len > vec.InlineBytes }
	span := t.headers[lo:hi]
	first, last := slices.IndexFunc(span, isLong), len(span)-1
	if first < 0 {
		return nil
	}
	for !isLong(span[last]) {
		last--
	}
	return t.heapPages.need(int(span[first].Rest), int(span[last].Rest)+int(span[last].Len))
}

// needEach covers entry first+i for each i of picks.
func (t *texts) needEach(first int, picks []uint32) error {
	if t.verified.Load() {
		return nil
	}
	if t.allowance.Add(-int64(len(picks))) < 0 {
		return t.needAll()
	}
	for j, i := range picks {
		if j > 0 && i == picks[j-1] {
			continue
		}
		if err := t.needSpan(first+int(i), first+int(i)+1); err != nil {
			return err
		}
	}
	return nil
}

// at covers an entry and returns it, as a view of the stored bytes.
func (t *texts) at(i int) (string, error) {
	if err := t.needSpan(i, i+1); err != nil {
		return "", err
	}
	return vec.BytesString(t.headers[i].Bytes(t.heap)), nil
}

// read makes dst chosen entries of the n from first, or all n if picks is nil.
func (t *texts) read(dst *vec.Vector, typ vec.Type, first, n int, picks []uint32) error {
	dst.Reset(typ)
	dst.ShareHeap(t.heap)
	if picks == nil {
		if err := t.needSpan(first, first+n); err != nil {
			return err
		}
		dst.Texts = append(dst.Texts, t.headers[first:first+n]...)
		return nil
	}
	if err := t.needEach(first, picks); err != nil {
		return err
	}
	dst.Texts = vec.Sized(dst.Texts, len(picks))
	lookUp(dst.Texts, t.headers[first:first+n], picks)
	return nil
}

// search finds where text is, or would be, among ascending entries.
func (t *texts) search(text string) (at int, found bool, err error) {
	at = sort.Search(len(t.headers), func(i int) bool {
		entry, failure := t.at(i)
		if failure != nil {
			err = failure
		}
		found = found || entry == text
		return entry >= text
	})
	return at, found, err
}

// dictionary is a stored [vec.Dictionary]. Codes that came from a vector need
// no checks, since [Reader.Read] covered their entries.
type dictionary struct {
	vec.Dictionary
	*texts
}

func (d *dictionary) At(code uint32) []byte { return d.headers[code].Bytes(d.heap) }

func (d *dictionary) Slice(dst *vec.Vector, lo, hi int) error {
	return d.read(dst, vec.Varchar, lo, hi-lo, nil)
}
