package join

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/vec"
)

const (
	// none stands for no row, and for no number.
	none = math.MaxUint32
	// maxBuildRows keeps the slots of a hash table within 32 bits.
	maxBuildRows = 1 << 30
)

// index finds the build rows that have a key.
type index struct {
	packing
	set wordSet
	// keyed counts the rows whose keys can match, and distinct their keys, whose
	// numbers are below buckets.
	keyed, distinct, buckets int

	// The rows of the key numbered n are rows[starts[n]:starts[n+1]], or, when
	// keys are unique, just rows[n]. If that is always n, rows is nil.
	starts, rows []uint32
}

// newIndex numbers the keys of n rows. It returns an index with empty buckets,
// and each row's number, or none.
func newIndex(op *flow.Op, fields []field, n int) (x *index, numbers []uint32, err error) {
	if n > maxBuildRows {
		return nil, nil, fmt.Errorf("a join cannot hold %d rows at once: %w", n, memory.ErrLimit)
	}
	x = &index{packing: newPacking(fields)}
	if x.set, err = newWordSet(op, &x.packing, n); err != nil {
		return nil, nil, err
	}
	var keyed atomic.Int64
	err = x.eachPacked(op, n, func() func(int, []uint64, []uint32) {
		return func(_ int, words []uint64, rows []uint32) {
			x.set.add(words, rows)
			keyed.Add(int64(len(rows)))
		}
	})
	if err != nil {
		return nil, nil, err
	}
	x.keyed = int(keyed.Load())
	x.distinct, x.buckets = x.set.seal()
	numbers, err = x.numberRows(op, n)
	return x, numbers, err
}

// eachPacked packs the build rows in parallel, and passes each batch of them,
// with its first row, to a function for each worker.
func (x *index) eachPacked(op *flow.Op, n int, start func() func(first int, words []uint64, rows []uint32)) error {
	return eachBatch(op, n, func(*flow.Worker) func(lo, hi int) error {
		p, use := packer{packing: &x.packing}, start()
		return func(lo, hi int) error {
			rows := p.pack(hi-lo, func(i int) ([]int64, vec.Mask) {
				return x.fields[i].digits[lo:hi], x.fields[i].view(lo, hi).Valid
			})
			use(lo, p.words, rows)
			return nil
		}
	})
}

func (x *index) numberRows(op *flow.Op, n int) ([]uint32, error) {
	all, err := allocate[uint32](op, n)
	if err != nil {
		return nil, err
	}
	return all, x.eachPacked(op, n, func() func(int, []uint64, []uint32) {
		found, numbers := make([]uint32, min(n, vec.BatchRows)), make([]uint32, min(n, vec.BatchRows))
		return func(first int, words []uint64, rows []uint32) {
			batch := all[first:][:len(words)]
			for i := range batch {
				batch[i] = none
			}
			for i := range x.set.find(found, numbers, words, rows) {
				batch[found[i]] = numbers[i]
			}
		}
	})
}

func (x *index) unique() bool { return x.distinct == x.keyed }

// fanOut returns the rows in the average bucket.
func (x *index) fanOut() int { return x.keyed / max(x.distinct, 1) }

func (x *index) String() string {
	switch {
	case len(x.fields) == 0:
		return fmt.Sprintf("a list of %d rows", x.keyed)
	case x.unique():
		return fmt.Sprintf("%s of %d unique keys", x.set, x.distinct)
	}
	return fmt.Sprintf("%s of %d keys in %d rows", x.set, x.distinct, x.keyed)
}

// fill puts rows in their buckets: those listed and in that order, or with a
// nil list all that have a number.
func (x *index) fill(op *flow.Op, numbers, list []uint32) (err error) {
	if !x.unique() {
		return x.distribute(op, numbers, list)
	}
	if countsUp(numbers) {
		return nil
	}
	if x.rows, err = allocate[uint32](op, x.buckets); err != nil {
		return err
	}
	return eachBatch(op, len(numbers), func(*flow.Worker) func(lo, hi int) error {
		return func(lo, hi int) error {
			for i, number := range numbers[lo:hi] {
				if number != none {
					x.rows[number] = uint32(lo + i)
				}
			}
			return nil
		}
	})
}

// countsUp reports whether each number is its own place, as with sorted keys.
func countsUp(numbers []uint32) bool {
	for i, number := range numbers {
		if number != uint32(i) {
			return false
		}
	}
	return true
}

// distribute is a stable counting sort.
func (x *index) distribute(op *flow.Op, numbers, list []uint32) (err error) {
	if x.starts, err = allocate[uint32](op, x.buckets+2); err != nil {
		return err
	}
	if x.rows, err = allocate[uint32](op, x.keyed); err != nil {
		return err
	}
	// The counts sit two places on, so that filling leaves the starts in place.
	counts, next := x.starts[2:], x.starts[1:]
	err = x.eachShare(op, numbers, list, func(rows []uint32) {
		for _, row := range rows {
			counts[numbers[row]]++
		}
	})
	if err != nil {
		return err
	}
	for n := 1; n < len(counts); n++ {
		counts[n] += counts[n-1]
	}
	return x.eachShare(op, numbers, list, func(rows []uint32) {
		for _, row := range rows {
			at := &next[numbers[row]]
			x.rows[*at] = row
			*at++
		}
	})
}

// maxShares bounds the workers of a counting sort, since each reads every number.
const maxShares = 8

// eachShare divides the buckets among workers, and has each visit the rows of
// its own, in order.
func (x *index) eachShare(op *flow.Op, numbers, list []uint32, visit func(rows []uint32)) error {
	n := len(numbers)
	if list != nil {
		n = len(list)
	}
	shares := min(op.Threads(), maxShares, 1+x.buckets/vec.BatchRows)
	return op.Parallel(sched.InOrder(shares), func(*flow.Worker) func(int) error {
		own := make([]uint32, min(n, vec.BatchRows))
		return func(share int) error {
			first := uint32(share * x.buckets / shares)
			count := uint32((share+1)*x.buckets/shares) - first
			for lo := 0; lo < n && op.Err() == nil; lo += vec.BatchRows {
				kept := 0
				for i := lo; i < min(lo+vec.BatchRows, n); i++ {
					row := uint32(i)
					if list != nil {
						row = list[i]
					}
					if own[kept] = row; numbers[row]-first < count {
						kept++
					}
				}
				visit(own[:kept])
			}
			return op.Err()
		}
	})
}
