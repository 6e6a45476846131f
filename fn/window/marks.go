package window

import (
	"math/bits"
	"sort"

	"github.com/tsdb/tsdb/vec"
)

// blockWords is how many words of a mask share a running count. More would
// make counting slow; fewer would make the counts as large as the mask.
const blockWords = 4

// marks is a set of rows that can be counted and indexed. With no mask, it
// holds every row.
type marks struct {
	mask   vec.Mask
	counts []uint32 // of the marks before each block, and then of all
	rows   int
}

func newMarks(mask vec.Mask, rows int) marks {
	if len(mask) == 0 {
		return marks{rows: rows}
	}
	counts := make([]uint32, len(mask)/blockWords+2)
	for i, word := range mask {
		counts[i/blockWords+1] += uint32(bits.OnesCount64(word))
	}
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
	return marks{mask, counts, rows}
}

func (m *marks) has(row int) bool { return m.mask == nil || m.mask.Get(row) }

// before counts the marks before a row.
func (m *marks) before(row int) int {
	if m.mask == nil {
		return row
	}
	last := row >> 6
	n := int(m.counts[last/blockWords])
	for _, word := range m.mask[last&^(blockWords-1) : last] {
		n += bits.OnesCount64(word)
	}
	if row&63 != 0 {
		n += bits.OnesCount64(m.mask[last] << (64 - row&63))
	}
	return n
}

// nth returns the row of the mark that has n before it: -1 if n is negative,
// and the number of rows if there are too few. It is quickest close to near.
func (m *marks) nth(n, near int) int {
	switch {
	case n < 0:
		return -1
	case m.mask == nil:
		return min(n, m.rows)
	case n >= int(m.counts[len(m.counts)-1]):
		return m.rows
	}
	block := gallop(0, len(m.counts), near>>6/blockWords, func(i int) bool { return int(m.counts[i]) > n }) - 1
	n -= int(m.counts[block])
	for i := block * blockWords; ; i++ {
		if count := bits.OnesCount64(m.mask[i]); n >= count {
			n -= count
			continue
		}
		return i<<6 + nthBit(m.mask[i], n)
	}
}

// nthBit returns the place of the set bit that has n below it.
func nthBit(word uint64, n int) (place int) {
	for width := 32; width > 0; width >>= 1 {
		if count := bits.OnesCount64(word >> place & (1<<width - 1)); n >= count {
			n, place = n-count, place+width
		}
	}
	return place
}

// next returns the first mark at or after a row, or the number of rows.
func (m *marks) next(row int) int {
	if m.mask == nil || row >= m.rows {
		return min(row, m.rows)
	}
	if word := m.mask[row>>6] >> (row & 63); word != 0 {
		return row + bits.TrailingZeros64(word)
	}
	return m.nth(m.before(row), row)
}

// previous returns the last mark at or before a row, or -1.
func (m *marks) previous(row int) int {
	if m.mask == nil || row < 0 {
		return row
	}
	if word := m.mask[row>>6] << (63 - row&63); word != 0 {
		return row - bits.LeadingZeros64(word)
	}
	return m.nth(m.before(row)-1, row)
}

// gallop returns the first of lo to hi-1 that is reached, or hi, in a time
// logarithmic in its distance from near.
func gallop(lo, hi, near int, reached func(int) bool) int {
	near = min(max(near, lo), hi)
	if near == hi || reached(near) {
		hi = near
		for step := 1; hi-step >= lo; step *= 2 {
			if !reached(hi - step) {
				lo = hi - step + 1
				break
			}
			hi -= step
		}
	} else {
		lo = near + 1
		for step := 1; lo+step <= hi; step *= 2 {
			if reached(lo + step - 1) {
				hi = lo + step - 1
				break
			}
			lo += step
		}
	}
	return lo + sort.Search(hi-lo, func(i int) bool { return reached(lo + i) })
}

// between counts the marks among rows lo to hi-1.
func (m *marks) between(lo, hi int) int {
	if m.mask == nil {
		return hi - lo
	}
	return m.before(hi) - m.before(lo)
}
