package column

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

const (
	// minListKeys is the fewest values that get row lists. With fewer, a value's
	// rows take about as long to read as the whole key does to compare.
	minListKeys = 128
	// minListRows is the least mean length of lists. Shorter ones would be mostly heads.
	minListRows = 16
	// maxListRun is the greatest mean length of runs. Longer ones are compared a run at a time.
	maxListRun = 64
	// maxListedRows keeps offsets within 32 bits.
	maxListedRows = 1 << 28
)

// listWriter builds row lists.
type listWriter struct {
	values []int64  // by id; some may have no rows
	ids    []uint32 // by row; one past the values' for NULL
	counts []uint32 // by id
	used   []uint32 // the ids that have rows, by ascending value
	ends   []uint32 // by id, in rows
	rows   []uint32 // by id, and then ascending

	heads, lists []byte
}

// write adds row lists if the column is like a series key, and reports whether it did.
func (w *listWriter) write(out *output, v *vec.Vector, rows intRows, whole *block) bool {
	if whole.rows > maxListedRows || !w.number(rows, whole) || !w.count(v) {
		return false
	}
	w.arrange()
	start := 8 + (len(w.used)+1)*listHeadBytes
	w.heads, w.lists = le.AppendUint64(w.heads[:0], uint64(len(w.used))), w.lists[:0]
	addHead := func(value int64, rows uint32) {
		w.heads = appendWords(w.heads, uint64(value), uint64(start+len(w.lists))|uint64(rows)<<32)
	}
	for _, id := range w.used {
		count := w.counts[id]
		if addHead(w.values[id], count); int(count) <= whole.rows/listShare {
			w.lists = appendList(w.lists, w.rows[w.ends[id]-count:w.ends[id]])
		}
	}
	addHead(0, 0)
	w.lists = append(w.lists, make([]byte, listSlack)...)
	section := out.startPaged(tagRowLists)
	section.add(w.heads)
	section.add(w.lists)
	section.finish()
	return true
}

// number gives each row the id of its value, unless there are too many values.
func (w *listWriter) number(rows intRows, whole *block) bool {
	w.ids = vec.Sized(w.ids, whole.rows)
	if span := uint64(whole.max - whole.min); span < uint64(whole.rows/4) {
		w.values = vec.Sized(w.values, int(span)+1)
		for id := range w.values {
			w.values[id] = whole.min + int64(id)
		}
		return eachBlock(0, whole.rows, func(lo, hi int) bool {
			Subtract(w.ids[lo:hi], rows(lo, hi), whole.min)
			return true
		})
	}
	index := hash.NewIndex(vec.Long)
	few := eachBlock(0, whole.rows, func(lo, hi int) bool {
		copy(w.ids[lo:], index.Number([]*vec.Vector{{Type: vec.Long, Ints: rows(lo, hi)}}, hi-lo))
		return index.Len() <= whole.rows/minListRows
	})
	w.values = index.Keys.Cols[0].Ints
	return few
}

// count counts each value's rows, and reports whether lists would pay.
func (w *listWriter) count(v *vec.Vector) bool {
	n, null := len(w.ids), uint32(len(w.values))
	if v.MayHaveNulls() {
		for row := v.Valid.Next(0, n, false); row < n; row = v.Valid.Next(row+1, n, false) {
			w.ids[row] = null
		}
	}
	w.counts = vec.Extended(w.counts[:0], len(w.values)+1)
	counts, runs, previous := w.counts, 0, null
	for _, id := range w.ids {
		if counts[id]++; id != previous {
			runs++
		}
		previous = id
	}
	w.used = w.used[:0]
	for id, count := range counts[:null] {
		if count > 0 {
			w.used = append(w.used, uint32(id))
		}
	}
	return len(w.used) >= minListKeys && len(w.used) <= n/minListRows && runs >= n/maxListRun
}

// arrange sorts the values, and the rows by id.
func (w *listWriter) arrange() {
	slices.SortFunc(w.used, func(a, b uint32) int { return cmp.Compare(w.values[a], w.values[b]) })
	w.ends, w.rows = vec.Sized(w.ends, len(w.counts)), vec.Sized(w.rows, len(w.ids))
	next, rows, place := w.ends, w.rows, uint32(0)
	for id, count := range w.counts {
		next[id], place = place, place+count
	}
	for row, id := range w.ids {
		rows[next[id]] = uint32(row)
		next[id]++
	}
}

func appendList(dst []byte, rows []uint32) []byte {
	start, entry := len(dst), len(dst)
	dst = append(dst, make([]byte, (len(rows)+listChunkRows-1)/listChunkRows*listChunkBytes)...)
	var room [listChunkRows]uint32
	for chunk := range slices.Chunk(rows, listChunkRows) {
		gaps := room[:len(chunk)-1]
		for i := range gaps {
			gaps[i] = chunk[i+1] - chunk[i]
		}
		least, most := asm.MinMaxLanes(gaps, nil)
		least = min(least, most, maxLeastGap)
		width := bits.Len32(most - least)
		le.PutUint32(dst[entry:], chunk[0])
		le.PutUint32(dst[entry+4:], uint32(len(dst)-start))
		le.PutUint32(dst[entry+8:], least|uint32(width)<<24)
		dst, entry = appendGaps(dst, gaps, least, width), entry+listChunkBytes
	}
	return dst
}

func appendGaps(dst []byte, gaps []uint32, least uint32, width int) []byte {
	size := (len(gaps)*width + 7) / 8
	dst = slices.Grow(dst, size+asm.PackedSlack)
	asm.Pack(dst[len(dst):cap(dst)], gaps, width, least)
	return dst[:len(dst)+size]
}
