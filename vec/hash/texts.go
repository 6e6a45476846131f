package hash

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

// Texts lets one word, a reference, stand for text: a dictionary's number in
// the high half and a code in the low. Reference zero stands for NULL, and
// reads as empty. The zero Texts is ready to use.
type Texts struct {
	mu      sync.Mutex
	bases   map[vec.Dictionary]uint64
	sources atomic.Pointer[[]*source] // by number
}

// source is a dictionary that references point into.
type source struct {
	vec.Dictionary
	entries int
	page    *vec.Vector              // its entries, if a keeper has copied them
	hashes  atomic.Pointer[[]uint64] // by code, once someone has wanted them all
	hashing atomic.Bool
}

// onlyNull is the sources before any is added: number zero, for NULL.
var onlyNull = func() []*source {
	null := &source{Dictionary: vec.NewDictionary(&vec.Vector{Texts: make([]vec.Header, 1)}, true)}
	null.hashes.Store(&[]uint64{0})
	return []*source{null}
}()

func (t *Texts) all() []*source {
	if sources := t.sources.Load(); sources != nil {
		return *sources
	}
	return onlyNull
}

// Base returns the reference of dict's first entry; the others follow it.
func (t *Texts) Base(dict vec.Dictionary) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	base, known := t.bases[dict]
	if !known {
		if t.bases == nil {
			t.bases = map[vec.Dictionary]uint64{}
		}
		base = uint64(len(t.all())) << 32
		t.bases[dict] = base
		t.sources.Store(new(append(t.all(), &source{Dictionary: dict, entries: dict.Len()})))
	}
	return base
}

// Bytes returns the text that ref stands for. Do not modify it.
func (t *Texts) Bytes(ref uint64) []byte {
	s := t.all()[ref>>32]
	if s.page != nil {
		return s.page.Texts[uint32(ref)].Bytes(s.page.Heap)
	}
	return s.At(uint32(ref))
}

// Compare orders the text of two references that are not NULL.
func (t *Texts) Compare(a, b uint64) int {
	if a>>32 == b>>32 && (a == b || t.all()[a>>32].Sorted()) {
		return cmp.Compare(a, b)
	}
	return vec.CompareBytes(t.Bytes(a), t.Bytes(b))
}

// Append adds the text of ref, or NULL, to v.
func (t *Texts) Append(v *vec.Vector, ref uint64) {
	if ref == 0 {
		v.AppendNull()
	} else {
		v.AppendText(t.Bytes(ref))
	}
}

const (
	// recentTexts is how many flat values a Keeper remembers, so that common
	// ones are copied once and get one reference.
	recentTexts = 1 << 12

	// Pages of copied text start small, for the many queries that keep little.
	firstPageBytes, lastPageBytes = 4 << 10, 256 << 10
)

// Keeper makes references for one goroutine. It refers to coded text where it
// lies, and copies flat text into dictionaries of its own.
type Keeper struct {
	*Texts
	contents
	account *memory.Account
	arena   *memory.Arena // nil until it is needed
	err     error

	dict vec.Dictionary // the last one asked about
	base uint64

	scratch vec.Vector

	recent *[recentTexts]keptText
	short  *[recentTexts]keptShort
	page   vec.Vector // shared with a dictionary, and so never grown
	hashes []uint64   // of the page's entries
	next   uint64     // the reference of the page's next entry
}

type keptText struct{ hash, ref uint64 }

// keptShort is a text of up to shortBytes, by its length and words that cover it.
type keptShort struct{ length, first, middle, last, ref uint64 }

const shortBytes = 24

// NewKeeper returns a keeper whose copies count against account.
func (t *Texts) NewKeeper(account *memory.Account) *Keeper {
	return &Keeper{Texts: t, account: account}
}

// Scratch returns a vector for the keeper's goroutine, which the keeper never touches.
func (k *Keeper) Scratch() *vec.Vector { return &k.scratch }

// Err reports whether the copies so far have passed the memory limit.
func (k *Keeper) Err() error { return k.err }

// Base is [Texts.Base], but quick when asked about one dictionary repeatedly.
func (k *Keeper) Base(dict vec.Dictionary) uint64 {
	if dict != k.dict {
		k.dict, k.base = dict, k.Texts.Base(dict)
	}
	return k.base
}

// Keep returns a reference to one row of v.
func (k *Keeper) Keep(v *vec.Vector, row int) uint64 {
	switch {
	case v.IsNull(row):
		return 0
	case v.Dict != nil:
		return k.Base(v.Dict) + uint64(v.Codes[row])
	}
	if k.recent == nil {
		k.recent = new([recentTexts]keptText)
	}
	text := v.Bytes(row)
	hash := Text(text)
	kept := &k.recent[hash%recentTexts]
	if kept.hash != hash || kept.ref == 0 || !bytes.Equal(k.Bytes(kept.ref), text) {
		*kept = keptText{hash, k.copy(text, hash)}
	}
	return kept.ref
}

// KeepAll stores a reference to each row of v in every step'th word of refs.
func (k *Keeper) KeepAll(refs []uint64, step int, v *vec.Vector) {
	if v.Dict == nil && len(v.Texts) >= recentTexts/4 {
		k.keepFlat(refs, step, v)
		return
	}
	if v.Dict == nil || v.MayHaveNulls() {
		for row := range v.Len() {
			refs[row*step] = k.Keep(v, row)
		}
		return
	}
	base := k.Base(v.Dict)
	for row, code := range v.Codes {
		refs[row*step] = base + uint64(code)
	}
}

// keepFlat is KeepAll for many rows, of which the short ones may repeat.
func (k *Keeper) keepFlat(refs []uint64, step int, v *vec.Vector) {
	if k.short == nil {
		k.short = new([recentTexts]keptShort)
	}
	for row := range v.Texts {
		h := &v.Texts[row]
		if h.Len > shortBytes || v.IsNull(row) {
			refs[row*step] = k.Keep(v, row)
			continue
		}
		length, first, middle, last := uint64(h.Len), uint64(h.PrefixKey()), uint64(0), h.Rest
		if length > vec.InlineBytes {
			text, e := v.Heap[h.Rest:][:length], binary.NativeEndian
			first, middle, last = e.Uint64(text), e.Uint64(text[min(8, length-8):]), e.Uint64(text[length-8:])
		}
		kept := &k.short[Mix(Mix(middle, first*0x9e3779b97f4a7c15), last)>>32%recentTexts]
		if (kept.length^length)|(kept.first^first)|(kept.middle^middle)|(kept.last^last) != 0 || kept.ref == 0 {
			*kept = keptShort{length, first, middle, last, k.Keep(v, row)}
		}
		refs[row*step] = kept.ref
	}
}

func (k *Keeper) copy(text []byte, hash uint64) uint64 {
	page := &k.page
	if len(page.Texts) == cap(page.Texts) || len(text) > cap(page.Heap)-len(page.Heap) {
		k.turnPage(len(text))
	}
	k.hashes[len(page.Texts)] = hash
	page.AppendText(text)
	k.next++
	return k.next - 1
}

// turnPage starts a dictionary with room for at least so many bytes.
func (k *Keeper) turnPage(least int) {
	const entryBytes = 24 // a hash and a header, which come before the text
	size := min(max(2*(cap(k.page.Heap)+entryBytes*cap(k.page.Texts)), firstPageBytes), lastPageBytes)
	entries := size/(entryBytes+(len(k.page.Heap)+least)/(len(k.page.Texts)+1)) + 1 // for texts like the last
	n := 3*entries + (max(size-entryBytes*entries, least)+7)/8
	words, err := k.allocate(n)
	if err != nil { // which ends the statement, once this batch is done
		k.err, words = cmp.Or(k.err, err), make([]uint64, n)
	}
	whole := vec.Vector{Texts: vec.View[vec.Header](words[entries : 3*entries]), Heap: vec.View[byte](words[3*entries:])}
	k.next, k.hashes = k.Texts.Base(vec.NewDictionary(&whole, false)), words[:entries]
	s := k.all()[k.next>>32]
	s.page = &whole
	s.hashes.Store(new(k.hashes))
	k.page = vec.Vector{Type: vec.Varchar, Texts: whole.Texts[:0], Heap: whole.Heap[:0]}
}
