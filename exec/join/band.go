package join

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/sorting"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

const (
	// minBandRows is the size of bucket from which searching beats trying each row.
	minBandRows = 8
	// treeFanOut is how many entries of one level of maxima the next sums up.
	treeFanOut = 16
)

// band finds the rows of a bucket that meet two bounds, in time that grows with
// their number and not with the bucket's. Buckets are sorted by the first, so a
// binary search finds where they start to meet it. From there a tree of maxima
// skips the rows that fail the second. Its slices follow the index's rows.
type band struct {
	sorted *bound
	ranks  []int64

	second *bound    // may be nil
	maxima [][]int64 // the second's ranks, then the greatest of each few, and so on
	onward []int64   // the greatest of them from each row to its bucket's end
}

// newBand fills an index's buckets, in the order that the band needs.
func newBand(op *flow.Op, x *index, numbers []uint32, bounds []*bound) (*band, error) {
	b := new(band)
	b.sorted, b.second = chooseBounds(bounds)
	for _, bound := range bounds {
		for row := bound.valid.Next(0, len(numbers), false); row < len(numbers); row = bound.valid.Next(row+1, len(numbers), false) {
			numbers[row] = none
		}
	}
	list, err := sortRows(op, b.sorted.ranks)
	if err != nil {
		return nil, err
	}
	if err := x.fill(op, numbers, list); err != nil {
		return nil, err
	}
	if b.ranks, err = gatherRanks(op, b.sorted, x.rows); err != nil || b.second == nil {
		return b, err
	}
	return b, b.findMaxima(op, x)
}

// chooseBounds prefers two that face each other, as the ends of a range do.
func chooseBounds(bounds []*bound) (sorted, second *bound) {
	for i, a := range bounds {
		for _, b := range bounds[i+1:] {
			if a.flip != b.flip && (plan.Equal(a.build, b.build) || plan.Equal(a.probe, b.probe)) {
				return a, b
			}
		}
	}
	if len(bounds) == 1 {
		return bounds[0], nil
	}
	return bounds[0], bounds[1]
}

// sortRows returns the build rows in the order of their ranks.
func sortRows(op *flow.Op, ranks []int64) ([]uint32, error) {
	rows, err := allocate[int64](op, len(ranks))
	if err != nil {
		return nil, err
	}
	for i := range rows {
		rows[i] = int64(i)
	}
	columns := []*plan.Column{{Type: vec.Long}, {Type: vec.Long}}
	all := &vec.Batch{Cols: []*vec.Vector{{Type: vec.Long, Ints: ranks}, {Type: vec.Long, Ints: rows}}, Rows: len(rows)}
	sorted, err := sorting.Sort(op, flow.Held(columns, all), []plan.SortKey{{Column: columns[0]}})
	if err != nil {
		return nil, err
	}
	list, err := allocate[uint32](op, len(rows))
	if err != nil {
		return nil, err
	}
	list, batches := list[:0], op.InOrder(new(flow.Worker), sorted, 0)
	defer batches.Close()
	err = flow.Each(op, batches.Next, func(b *vec.Batch) error {
		for _, row := range b.Cols[1].Ints {
			list = append(list, uint32(row))
		}
		return nil
	})
	return list, err
}

func gatherRanks(op *flow.Op, b *bound, rows []uint32) ([]int64, error) {
	ranks, err := allocate[int64](op, len(rows))
	if err != nil {
		return nil, err
	}
	return ranks, eachBatch(op, len(rows), func(*flow.Worker) func(lo, hi int) error {
		return func(lo, hi int) error {
			for i := lo; i < hi; i++ {
				ranks[i] = b.ranks[rows[i]]
			}
			return nil
		}
	})
}

func (b *band) findMaxima(op *flow.Op, x *index) error {
	level, err := gatherRanks(op, b.second, x.rows)
	if err != nil {
		return err
	}
	if b.onward, err = allocate[int64](op, len(level)); err != nil {
		return err
	}
	for n := range x.buckets {
		greatest := int64(math.MinInt64)
		for at := x.starts[n+1]; at > x.starts[n]; at-- {
			greatest = max(greatest, level[at-1])
			b.onward[at-1] = greatest
		}
	}
	for b.maxima = [][]int64{level}; len(level) > treeFanOut; b.maxima = append(b.maxima, level) {
		var above []int64
		for few := range slices.Chunk(level, treeFanOut) {
			above = append(above, slices.Max(few))
		}
		level = above
	}
	return op.Err()
}

// maxGallop is how far from a hint a search goes in growing steps. Past that the
// hint was no good, and the whole span is halved.
const maxGallop = 64

// narrow drops the start of a span, up to the first row with a rank of least. It
// looks near a hint first, since probe rows often come in order.
func (b *band) narrow(s span, least int64, hint uint32) span {
	lo, hi := s.from, s.to // the answer lies from lo to hi
	if hint > lo && hint <= hi && b.ranks[hint-1] >= least {
		for step := uint32(1); step <= maxGallop && hint-s.from >= step && lo == s.from; step *= 2 {
			if b.ranks[hint-step] >= least {
				hi = hint - step
			} else {
				lo = hint - step + 1
			}
		}
	} else if hint >= lo && hint <= hi {
		lo = hint
		for step := uint32(1); step <= maxGallop && s.to-hint >= step && hi == s.to; step *= 2 {
			if b.ranks[hint+step-1] < least {
				lo = hint + step
			} else {
				hi = hint + step - 1
			}
		}
	}
	skipped, _ := slices.BinarySearch(b.ranks[lo:hi], least)
	return span{lo + uint32(skipped), s.to}
}

// seek returns the first place in a span that ends its bucket, whose second rank
// is at least least; or else the span's end.
func (b *band) seek(s span, least int64) uint32 {
	if s.from == s.to || b.onward[s.from] < least {
		return s.to
	}
	at, level := s.from, 0
	for {
		switch reached := b.maxima[level][at] >= least; {
		case reached && level == 0:
			return at
		case reached:
			at, level = at*treeFanOut, level-1
		case (at+1)%treeFanOut == 0 && level+1 < len(b.maxima):
			at, level = (at+1)/treeFanOut, level+1
		default:
			at++
		}
	}
}
