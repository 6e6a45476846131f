package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column/symbols"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

// packedTexts is compressed text, any group of which can be decoded alone. If it
// is much used and there is memory to spare, it is read through [unpackedTexts].
type packedTexts struct {
	file                    *file
	entries                 int
	inBlocks                bool // rather than by symbols
	symbols, places, groups pages
	lengths                 pages
	longest                 func() uint16               // of the lengths, once they are checked
	table                   atomic.Pointer[asm.Symbols] // once it is checked

	cached   memory.Cached
	unpacked atomic.Pointer[unpackedTexts]
	asked    atomic.Int64 // entries decoded since memory was last sought
	scanned  flags        // the blocks of entries that a span has begun in
}

func openPacked(f *file, foot *footer, places tag, entries int) (*packedTexts, error) {
	t := &packedTexts{file: f, entries: entries, inBlocks: places == tagRowBlocks, scanned: newFlags(vec.BatchCount(entries) + 1)}
	if size := foot.sections[places].length; size != (groupCount(entries)+1)*placeBytes || foot.sections[tagLengths].length != 2*entries {
		return nil, f.corrupt("%d bytes cannot place %d texts", size, entries)
	}
	t.longest = sync.OnceValue(func() uint16 {
		_, longest := asm.MinMaxLanes(vec.View[uint16](t.lengths.data), nil)
		return longest
	})
	return t, cmp.Or(t.symbols.open(f, foot.sections[tagSymbols]), t.places.open(f, foot.sections[places]),
		t.groups.open(f, foot.sections[tagPacked]), t.lengths.open(f, foot.sections[tagLengths]))
}

func (t *packedTexts) Len() int { return t.entries }

func (t *packedTexts) verify() error { return needAll(&t.symbols, &t.places, &t.groups, &t.lengths) }

func (t *packedTexts) loadTable() (*asm.Symbols, error) {
	if table := t.table.Load(); table != nil || t.inBlocks {
		return table, nil
	}
	if err := t.symbols.needAll(); err != nil {
		return nil, err
	}
	table, ok := symbols.Open(t.symbols.data)
	if !ok {
		return nil, t.file.corrupt("the table of symbols is impossible")
	}
	t.table.Store(table)
	return table, nil
}

// place is where a group lies, and where its text does among that of all groups.
type place struct{ from, to, start, size int }

func (t *packedTexts) place(i int) (place, error) {
	data, err := t.places.slice(i*placeBytes, (i+2)*placeBytes)
	if err != nil {
		return place{}, err
	}
	words := vec.View[int64](data)
	return place{int(words[0]), int(words[2]), int(words[1]), int(words[3] - words[1])}, nil
}

// load makes g group i.
func (t *packedTexts) load(g *group, i int) (err error) {
	if g.table, err = t.loadTable(); err != nil {
		return err
	}
	if g.place, err = t.place(i); err != nil {
		return err
	}
	data, err := t.groups.slice(g.from, g.to)
	if err != nil {
		return err
	}
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return t.badGroup(i)
	}
	g.list, g.body = data[n:][:size], data[n:][size:]
	return nil
}

func (t *packedTexts) badGroup(i int) error {
	return t.file.corrupt("group %d of the text cannot be decoded", i)
}

// groupRange returns the entries of group i.
func (t *packedTexts) groupRange(i int) (lo, hi int) {
	return i * groupEntries, min((i+1)*groupEntries, t.entries)
}

func (t *packedTexts) At(i uint32) []byte {
	if u := t.unpacked.Load(); u != nil {
		if h := u.known(int(i)); h != nil {
			return h.Bytes(u.heap)
		}
	}
	return mustEntry(t, i)
}

func (t *packedTexts) entry(i int) (_ []byte, err error) {
	if u := t.want(1); u != nil {
		h := u.known(i)
		if h == nil {
			if h, err = u.decode(i, true); err != nil {
				return nil, err
			}
		}
		return h.Bytes(u.heap), nil
	}
	var room [1024]byte
	text, err := t.appendEntry(room[:0], i, new(lastBlock))
	return bytes.Clone(text), err
}

// lastBlock spares neighbouring entries the decoding of their block again.
type lastBlock struct {
	group int
	texts vec.Vector
}

// appendEntry decodes entry i onto dst. Only blocks need a last one.
func (t *packedTexts) appendEntry(dst []byte, i int, last *lastBlock) ([]byte, error) {
	if !t.inBlocks {
		var g group
		if err := t.load(&g, i/groupEntries); err != nil {
			return nil, err
		}
		return g.appendText(dst, i%groupEntries), nil
	}
	if last.texts.Len() == 0 || last.group != i/groupEntries {
		last.group = i / groupEntries
		last.texts.Reset(vec.Varchar)
		if err := t.appendGroup(&last.texts, last.group); err != nil {
			return nil, err
		}
	}
	return append(dst, last.texts.Bytes(i%groupEntries)...), nil
}

func (t *packedTexts) span(room *vec.Vector, lo, hi int) ([]vec.Header, error) {
	room.Reset(vec.Varchar)
	if u := t.wantSpan(lo, hi); u != nil {
		room.ShareHeap(u.heap)
		return u.span(lo, hi)
	}
	for i := lo / groupEntries; i < groupCount(hi); i++ {
		if err := t.appendGroup(room, i); err != nil {
			return nil, err
		}
	}
	return room.Texts[lo%groupEntries:][:hi-lo], nil
}

// appendGroup decodes group i onto the end of flat text.
func (t *packedTexts) appendGroup(dst *vec.Vector, i int) error {
	var g group
	if err := t.load(&g, i); err != nil {
		return err
	}
	from, to := t.groupRange(i)
	texts, at := len(dst.Texts), len(dst.Heap)
	dst.Texts, dst.Heap = slices.Grow(dst.Texts, to-from)[:texts+to-from], slices.Grow(dst.Heap, g.room())[:at+g.size]
	if !g.unpack(dst.Texts[texts:], dst.Heap, at) {
		return t.badGroup(i)
	}
	return nil
}

// maxStoredLength stands for any length from itself up.
const maxStoredLength = math.MaxUint16

func (t *packedTexts) measure(dst []int64, picks []uint32) error {
	if err := t.lengths.needAll(); err != nil {
		return err
	}
	pickLanes(dst, vec.View[uint16](t.lengths.data), picks, 0, 1)
	if t.longest() < maxStoredLength {
		return nil
	}
	for i, length := range dst {
		if length == maxStoredLength {
			text, err := t.entry(int(picks[i]))
			if err != nil {
				return err
			}
			dst[i] = int64(len(text))
		}
	}
	return nil
}

func (t *packedTexts) gather(dst *vec.Vector, picks []uint32) error {
	if u := t.want(len(picks)); u != nil {
		return u.gather(dst, picks)
	}
	dst.Resize(vec.Varchar, len(picks))
	var long map[uint32]vec.Header // so that repeats cannot make the heap huge
	var last lastBlock
	for row, pick := range picks {
		h, known := long[pick]
		switch {
		case known:
		case row > 0 && pick == picks[row-1]:
			h = dst.Texts[row-1]
		default:
			at := len(dst.Heap)
			heap, err := t.appendEntry(dst.Heap, int(pick), &last)
			if err != nil {
				return err
			}
			dst.Heap = heap
			if h.Set(heap[at:], at); h.Len > longText {
				if long == nil {
					long = map[uint32]vec.Header{}
				}
				long[pick] = h
			}
		}
		dst.Texts[row] = h
	}
	return nil
}
