package column

import (
	"sort"

	"github.com/tsdb/tsdb/vec"
)

// Search returns the first row that is at least x, or the number of rows if
// none is. The column holds ascending integers and no NULL.
func (r *Reader) Search(x int64) (int, error) {
	i := r.searchBlocks(0, x)
	if i == len(r.blocks) || r.blocks[i].min >= x {
		return min(i*vec.BatchRows, r.stats.Rows), nil
	}
	var s Scratch
	p, err := r.load(i, &s)
	if err != nil {
		return 0, err
	}
	return i*vec.BatchRows + sort.Search(p.rows, func(row int) bool {
		var value [1]int64
		decodeRows(value[:], p, []uint32{uint32(row)}, &s)
		return value[0] >= x
	}), nil
}

// searchBlocks returns the first block, from a given one on, that reaches x.
func (r *Reader) searchBlocks(from int, x int64) int {
	return from + sort.Search(len(r.blocks)-from, func(i int) bool { return r.blocks[from+i].max >= x })
}

// Find reports where ascending values occur in a column of ascending integers
// with no NULL. It calls found in row order, with the index of a value's first
// mention and its rows lo to hi-1 in one block.
func (r *Reader) Find(values []int64, s *Scratch, found func(i, lo, hi int)) error {
	for block, i := 0, 0; i < len(values); block++ {
		if block = r.searchBlocks(block, values[i]); block == len(r.blocks) {
			break
		}
		b, first := &r.blocks[block], block*vec.BatchRows
		if i = gallop(values, i, b.min); i == len(values) || values[i] > b.max {
			continue
		}
		if b.min == b.max {
			found(i, first, first+b.rows)
			continue
		}
		p, err := r.load(block, s)
		if err != nil {
			return err
		}
		rows := s.rowInts(b.rows)
		decode(rows, p, s)
		for lo := 0; i < len(values) && values[i] < b.max; i = gallop(values, i+1, values[i]+1) {
			if lo = gallop(rows, lo, values[i]); rows[lo] == values[i] {
				hi := gallop(rows, lo+1, values[i]+1)
				found(i, first+lo, first+hi)
				lo = hi
			}
		}
		if i < len(values) && values[i] == b.max { // which may go on in the next block
			found(i, first+gallop(rows, 0, b.max), first+b.rows)
		}
	}
	return nil
}

// gallop returns the first of ascending values, from an index on, that is at
// least x. It is quick when that is near.
func gallop(values []int64, from int, x int64) int {
	n := 1
	for ; from+n <= len(values) && values[from+n-1] < x; n *= 2 {
		from += n
	}
	for n = min(n-1, len(values)-from); n > 0; {
		half := (n + 1) / 2
		if values[from+half-1] < x {
			from += half
		}
		n -= half
	}
	return from
}
