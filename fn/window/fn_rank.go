package window

import (
	"errors"

	"github.com/tsdb/tsdb/vec"
)

// ranking makes a function of one that fills a stretch's part of the results.
// It gets scratch with an element for each of the stretch's rows.
func ranking(fill func(c *Call, out *vec.Vector, s stretch, scratch []int) error) preparer {
	return func(f *Func, c *Call, _ Env) (Prepared, error) {
		return func() Evaluator {
			var scratch []int
			return func(out *vec.Vector, lo, hi int) error {
				out.Resize(f.Result, hi-lo)
				scratch = vec.Sized(scratch, hi-lo)
				for s := range c.stretches(lo, hi) {
					if err := fill(c, out, s, of(s, scratch)); err != nil {
						return err
					}
				}
				return nil
			}
		}, nil
	}
}

func rowNumber(_ *Call, out *vec.Vector, s stretch, _ []int) error {
	numbers := of(s, out.Ints)
	for i := range numbers {
		numbers[i] = int64(s.lo + i - s.first + 1)
	}
	return nil
}

func rank(c *Call, out *vec.Vector, s stretch, starts []int) error {
	c.peerStarts(starts, s.lo)
	for i, start := range starts {
		out.Ints[s.at+i] = int64(start - s.first + 1)
	}
	return nil
}

func denseRank(c *Call, out *vec.Vector, s stretch, _ []int) error {
	groups, ranks := c.peers.before(s.lo)-c.peers.before(s.first), of(s, out.Ints)
	for i := range ranks {
		if c.peers.has(s.lo + i) {
			groups++
		}
		ranks[i] = int64(groups)
	}
	return nil
}

func percentRank(c *Call, out *vec.Vector, s stretch, starts []int) error {
	c.peerStarts(starts, s.lo)
	for i, start := range starts {
		out.Floats[s.at+i] = float64(start-s.first) / float64(max(s.end-s.first-1, 1))
	}
	return nil
}

func cumeDist(c *Call, out *vec.Vector, s stretch, ends []int) error {
	c.peerEnds(ends, s.lo)
	for i, end := range ends {
		out.Floats[s.at+i] = float64(end-s.first) / float64(s.end-s.first)
	}
	return nil
}

var errBuckets = errors.New("the number of buckets of ntile must be positive")

func ntile(c *Call, out *vec.Vector, s stretch, _ []int) error {
	rows, tiles := int64(s.end-s.first), of(s, out.Ints)
	for i := range tiles {
		buckets, valid := c.Args[0].integer(s.lo + i)
		if !valid {
			out.SetNull(s.at + i)
			continue
		}
		if buckets <= 0 {
			return errBuckets
		}
		// The first buckets each take one of the rows that are left over.
		size, spare, row := rows/buckets, rows%buckets, int64(s.lo+i-s.first)
		if row < spare*(size+1) {
			tiles[i] = row/(size+1) + 1
		} else {
			tiles[i] = (row-spare)/size + 1
		}
	}
	return nil
}
