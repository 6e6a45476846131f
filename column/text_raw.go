package column

import (
	"slices"
	"sync"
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

// rawTexts is stored headers and their heap, which are used where they lie.
type rawTexts struct {
	headers     []vec.Header
	heap        []byte
	headerPages pages
	heapPages   pages
	allowance   atomic.Int64 // the entries that may yet be checked singly
	verified    atomic.Bool  // every page is
	longest     func() int   // of the headers, once they are checked
}

func openRaw(f *file, foot *footer, headers tag, entries int) (*rawTexts, error) {
	t := new(rawTexts)
	if err := t.headerPages.open(f, foot.sections[headers]); err != nil {
		return nil, err
	}
	if err := t.heapPages.open(f, foot.sections[tagHeap]); err != nil {
		return nil, err
	}
	t.headers, t.heap = vec.View[vec.Header](t.headerPages.data), t.heapPages.data
	if len(t.headers) != entries {
		return nil, f.corrupt("there are %d text headers instead of %d", len(t.headers), entries)
	}
	t.longest = sync.OnceValue(func() (bytes int) {
		for i := range t.headers {
			bytes = max(bytes, int(t.headers[i].Len))
		}
		return bytes
	})
	t.allowance.Store(int64(entriesPerPage * (pageCount(len(t.headerPages.data)) + pageCount(len(t.heap)))))
	return t, nil
}

func (t *rawTexts) Len() int { return len(t.headers) }

func (t *rawTexts) At(i uint32) []byte {
	if t.verified.Load() {
		return t.headers[i].Bytes(t.heap)
	}
	return mustEntry(t, i)
}

func (t *rawTexts) entry(i int) ([]byte, error) {
	if err := t.needEach([]uint32{uint32(i)}); err != nil {
		return nil, err
	}
	return t.headers[i].Bytes(t.heap), nil
}

func (t *rawTexts) span(room *vec.Vector, lo, hi int) ([]vec.Header, error) {
	room.Reset(vec.Varchar)
	room.ShareHeap(t.heap)
	if err := t.needSpan(lo, hi); err != nil {
		return nil, err
	}
	return t.headers[lo:hi], nil
}

func (t *rawTexts) gather(dst *vec.Vector, picks []uint32) error {
	if err := t.needEach(picks); err != nil {
		return err
	}
	shareTexts(dst, t.headers, t.heap, picks)
	return nil
}

func (t *rawTexts) measure(dst []int64, picks []uint32) error {
	if err := t.headerPages.needAll(); err != nil {
		return err
	}
	for i, pick := range picks {
		dst[i] = int64(t.headers[pick].Len)
	}
	return nil
}

// shareTexts makes dst the chosen headers, with their heap.
func shareTexts(dst *vec.Vector, headers []vec.Header, heap []byte, picks []uint32) {
	dst.Reset(vec.Varchar)
	dst.ShareHeap(heap)
	dst.Texts = vec.Sized(dst.Texts, len(picks))
	vec.LookUp(dst.Texts, headers, picks)
}

func (t *rawTexts) verify() error {
	if err := needAll(&t.headerPages, &t.heapPages); err != nil {
		return err
	}
	t.verified.Store(true)
	return nil
}

// needSpan checks entries lo to hi-1, whose long values lie side by side.
func (t *rawTexts) needSpan(lo, hi int) error {
	if t.verified.Load() {
		return nil
	}
	if err := t.headerPages.need(lo*headerBytes, hi*headerBytes); err != nil || len(t.heap) == 0 {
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

// needEach checks chosen entries.
func (t *rawTexts) needEach(picks []uint32) error {
	if t.verified.Load() {
		return nil
	}
	if t.allowance.Add(-int64(len(picks))) < 0 {
		return t.verify()
	}
	for j, i := range picks {
		if j > 0 && i == picks[j-1] {
			continue
		}
		if err := t.needSpan(int(i), int(i)+1); err != nil {
			return err
		}
	}
	return nil
}
