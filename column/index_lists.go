package column

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tsdb/tsdb/asm"
)

// Row lists give the rows of each value of a series key: an integer, or a code
// of text. NULL has no list. Offsets count from the section's start.
//
//	+-----------+------+-----+------+------+-----+----------+
//	| values:8B | head | ... | head | list | ... | zeros:8B |
//	+-----------+------+-----+------+------+-----+----------+
//
// There is a head for each value, ascending, and one more for where the lists
// end. A list ends where the next begins. That of a common value is left empty.
//
//	+----------+-----------+---------+
//	| value:8B | offset:4B | rows:4B |
//	+----------+-----------+---------+
//
// A list is an entry for each chunk of 128 rows, and then the chunks' gaps.
//
//	+--------------+-----------+--------------+----------+
//	| first row:4B | offset:4B | least gap:3B | width:1B |
//	+--------------+-----------+--------------+----------+
//
// At that offset from the list's start lies, for each row but the first, its
// distance from the one before, less the least gap, in width bits, lowest
// first. So series that take turns cost under a bit a row.
const (
	listHeadBytes  = 16
	listChunkRows  = 128
	listChunkBytes = 12
	listSlack      = 8 // lets any gap be read as a whole word
	maxLeastGap    = 1<<24 - 1
)

const (
	// listShare is the inverse of the greatest share of a column that is worth
	// reading by list. More rows are found sooner by comparing them all.
	listShare = 32
	// maxLists bounds the lists that serve one test, as each is searched anew
	// for every range of rows.
	maxLists = 4096
)

// RowLists are the rows that pass a test, dead or not.
type RowLists struct {
	// Rows is how many they are.
	Rows  int
	lists []rowList
	lost  []uint32 // those in the lists that a patch has given other values
}

// Len returns the number of values that the rows have.
func (l *RowLists) Len() int { return len(l.lists) }

// rowList is the rows of one value. Its data has been checked, and ends in slack.
type rowList struct {
	data []byte
	rows int
}

// RowLists returns the rows that match, or nil unless the column's index lists
// them and they are few.
func (m *Matcher) RowLists() (*RowLists, error) {
	set, heads := &m.ints, listHeads{r: m.r}
	if !m.r.indexes.lists.exists() || m.negate || m.nulls || len(set.values) > maxLists {
		return nil, nil
	}
	heads.count = int(le.Uint64(heads.read(0, 8)))
	found, few := new(RowLists), true
	if set.values == nil {
		few = heads.add(found, set.lo, set.hi)
	}
	for i := 0; i < len(set.values) && few; i++ {
		few = heads.add(found, set.values[i], set.values[i])
	}
	for i := 0; i < len(found.lists) && few; i++ {
		found.lists[i].data = heads.read(heads.spans[i].Offset, heads.spans[i].Length)
	}
	if heads.err != nil || !few {
		return nil, heads.err
	}
	m.r.overlay.correctLists(found, set)
	return found, nil
}

// listHeads searches a column's row lists. After a failure it reads zeros.
type listHeads struct {
	r     *Reader
	count int
	spans []Span // of the lists found, which are read once all have been asked for
	err   error
}

func (h *listHeads) read(offset, length int) []byte {
	data, err := h.r.indexes.lists.read(&h.r.file, offset, length)
	if err != nil {
		h.err = err
		return zeroLanes[:]
	}
	return data
}

func (h *listHeads) at(i int) (value int64, offset, rows int) {
	head := h.read(8+i*listHeadBytes, listHeadBytes)
	return int64(le.Uint64(head)), int(le.Uint32(head[8:])), int(le.Uint32(head[12:]))
}

// add adds the lists of the values from lo to hi, and reports whether the rows
// are still few.
func (h *listHeads) add(found *RowLists, lo, hi int64) bool {
	first := sort.Search(h.count, func(i int) bool {
		value, _, _ := h.at(i)
		return value >= lo
	})
	for i := first; i < h.count && h.err == nil; i++ {
		value, start, rows := h.at(i)
		if value > hi {
			break
		}
		_, end, _ := h.at(i + 1)
		if found.Rows += rows; start == end || found.Rows > h.r.stats.Rows/listShare || found.Len() == maxLists {
			return false
		}
		h.err = cmp.Or(h.err, h.r.indexes.lists.ask(&h.r.file, start, end-start+listSlack))
		found.lists, h.spans = append(found.lists, rowList{rows: rows}), append(h.spans, Span{start, end - start + listSlack})
	}
	return true
}

// Between returns those of the rows that are from from to to-1, ascending, in
// dst's memory.
func (l *RowLists) Between(dst []uint32, from, to int, s *Scratch) []uint32 {
	dst = dst[:0]
	for _, list := range l.lists {
		dst = list.appendBetween(dst, uint32(from), uint32(to))
	}
	if l.lost != nil {
		dst = slices.DeleteFunc(dst, func(row uint32) bool { _, lost := slices.BinarySearch(l.lost, row); return lost })
	}
	// Sorting a row takes about as long as going through a mask of this many.
	const rowsPerSort = 2048
	switch {
	case len(l.lists) <= 1:
	case len(dst)*rowsPerSort < to-from:
		slices.Sort(dst)
	default:
		s.marks = s.marks.Cleared(to - from)
		for _, row := range dst {
			s.marks.Set(int(row) - from)
		}
		dst = asm.Rows(dst, s.marks)
		for i := range dst {
			dst[i] += uint32(from)
		}
	}
	return dst
}

func (l rowList) firstRow(chunk int) uint32 { return le.Uint32(l.data[chunk*listChunkBytes:]) }

func (l rowList) appendBetween(dst []uint32, from, to uint32) []uint32 {
	chunks, start := (l.rows+listChunkRows-1)/listChunkRows, len(dst)
	first := max(sort.Search(chunks, func(i int) bool { return l.firstRow(i) > from })-1, 0)
	for chunk := first; chunk < chunks && l.firstRow(chunk) < to; chunk++ {
		at, n := len(dst), min(listChunkRows, l.rows-chunk*listChunkRows)
		dst = slices.Grow(dst, n)[:at+n]
		l.decode(dst[at:], chunk)
		if chunk == first {
			early, _ := slices.BinarySearch(dst[at:], from)
			dst = slices.Delete(dst, at, at+early)
		}
	}
	n, _ := slices.BinarySearch(dst[start:], to)
	return dst[:start+n]
}

func (l rowList) decode(dst []uint32, chunk int) {
	entry := l.data[chunk*listChunkBytes:][:listChunkBytes]
	row, gaps := le.Uint32(entry), l.data[le.Uint32(entry[4:]):]
	least, width := le.Uint32(entry[8:])&maxLeastGap, uint(entry[11])
	dst[0] = row
	for i := 1; i < len(dst); i++ {
		row += least + uint32(asm.PackedLane(gaps, width, uint(i-1)))
		dst[i] = row
	}
}
