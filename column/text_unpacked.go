package column

import (
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// unpackShare says when text is worth keeping unpacked: once one entry in so
// many has been decoded. Sooner, and point queries would evict what scans keep.
const unpackShare = 64

// unpackedTexts has a place for every entry of packed text, in the form that
// vectors share. Groups are decoded into it on their first use, except for a few
// entries that are asked for alone.
type unpackedTexts struct {
	packed  *packedTexts
	headers []vec.Header
	heap    []byte // with a gap after each group, which decoding may overrun
	filled  flags  // by group
	missing atomic.Int64
	filling [64]sync.Mutex
	loose   looseTexts // at the end of heap
}

// want returns the unpacked text for a caller who is about to read n entries,
// or nil if they must be decoded just for it.
func (t *packedTexts) want(n int) *unpackedTexts {
	if u := t.unpacked.Load(); u != nil {
		return u
	}
	if t.asked.Add(int64(n)) <= int64(t.entries/unpackShare) {
		return nil
	}
	t.asked.Store(0)
	groups := groupCount(t.entries)
	end, err := t.places.slice(groups*placeBytes, (groups+1)*placeBytes)
	if err != nil { // reported to those who need that page
		return nil
	}
	headerWords, groupWords := t.entries*headerBytes/8, (int(le.Uint64(end[8:]))+groups*asm.TextRoom+7)/8
	t.cached.Allocate(headerWords+groupWords+t.looseWords(groupWords), func(words []uint64) {
		if words == nil {
			t.unpacked.Store(nil)
			return
		}
		u := &unpackedTexts{packed: t, filled: newFlags(groups)}
		u.headers, u.heap = vec.View[vec.Header](words[:headerWords]), vec.View[byte](words[headerWords:])
		u.loose.start(words[headerWords:], groupWords, t.entries)
		u.missing.Store(int64(groups))
		t.unpacked.Store(u)
	})
	return t.unpacked.Load()
}

// wantSpan is want for entries lo to hi-1. A first scan does not count: it is
// faster through one small buffer than into fresh memory, and may be the last.
func (t *packedTexts) wantSpan(lo, hi int) *unpackedTexts {
	if block := lo / vec.BatchRows; !t.scanned.has(block) {
		t.scanned.set(block)
		return t.unpacked.Load()
	}
	return t.want(hi - lo)
}

// fill decodes group i, unless that has been done.
func (u *unpackedTexts) fill(i int) error {
	if u.filled.has(i) {
		return nil
	}
	var g group
	if err := u.packed.load(&g, i); err != nil {
		return err
	}
	// Workers take a block's entries each, and so seldom meet at a lock.
	lock := &u.filling[i/(vec.BatchRows/groupEntries)%len(u.filling)]
	lock.Lock()
	defer lock.Unlock()
	if u.filled.has(i) {
		return nil
	}
	lo, hi := u.packed.groupRange(i)
	if !g.unpack(u.headers[lo:hi], u.heap, g.start+i*asm.TextRoom) {
		return u.packed.badGroup(i)
	}
	u.filled.set(i)
	u.missing.Add(-1)
	return nil
}

func (u *unpackedTexts) span(lo, hi int) ([]vec.Header, error) {
	for i := lo / groupEntries; i < groupCount(hi); i++ {
		if err := u.fill(i); err != nil {
			return nil, err
		}
	}
	return u.headers[lo:hi], nil
}

func (u *unpackedTexts) gather(dst *vec.Vector, picks []uint32) error {
	if u.missing.Load() == 0 {
		shareTexts(dst, u.headers, u.heap, picks)
		return nil
	}
	dst.Reset(vec.Varchar)
	dst.ShareHeap(u.heap)
	dst.Texts = vec.Sized(dst.Texts, len(picks))
	for row, pick := range picks {
		h := u.known(int(pick))
		if h == nil {
			next := picks[min(row+1, len(picks)-1)]
			var err error
			if h, err = u.decode(int(pick), next == pick || next/groupEntries != pick/groupEntries); err != nil {
				return err
			}
		}
		dst.Texts[row] = *h
	}
	return nil
}

// known returns the header of an entry, or nil if it has yet to be decoded.
func (u *unpackedTexts) known(i int) *vec.Header {
	if u.filled.has(i / groupEntries) {
		return &u.headers[i]
	}
	return u.loose.header(i)
}

// decode returns the header of an entry. Unless that is wanted alone, it fills its group.
func (u *unpackedTexts) decode(i int, alone bool) (*vec.Header, error) {
	if alone && u.loose.hasRoom() {
		var room [1024]byte
		text, err := u.packed.appendEntry(room[:0], i, nil)
		if err != nil {
			return nil, err
		}
		if h := u.loose.add(i, text); h != nil {
			return h, nil
		}
	}
	return &u.headers[i], u.fill(i / groupEntries)
}
