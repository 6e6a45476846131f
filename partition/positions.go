package partition

import (
	"sort"

	"github.com/tsdb/tsdb/vec"
)

// positions gives the place of each of some rows in the stream that is being loaded.
type positions []leap

// leap is a row whose position does not follow that of the row before.
type leap struct {
	row      int
	position int64
}

// at returns the position of a row that is no earlier than the leap, and before the next.
func (l leap) at(row int) int64 { return l.position + int64(row-l.row) }

// with returns p and one more row, from which positions count up. It reports whether
// that row comes after the one before.
func (p positions) with(row int, position int64) (_ positions, ascends bool) {
	if len(p) > 0 && position == p[len(p)-1].at(row) {
		return p, true
	}
	return append(vec.Grown(p, 1), leap{row, position}), len(p) == 0 || position > p[len(p)-1].at(row)
}

// read fills dst with the positions of the rows from one on.
func (p positions) read(dst []int64, row int) {
	for i := sort.Search(len(p), func(i int) bool { return p[i].row > row }); len(dst) > 0; i++ {
		n := len(dst)
		if i < len(p) {
			n = min(n, p[i].row-row)
		}
		countFrom(dst[:n], p[i-1].at(row), 1)
		dst, row = dst[n:], row+n
	}
}
