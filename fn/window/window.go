// Package window holds the window functions, and aggregates over sliding
// frames. It is not public API.
//
// Functions read long vectors in which each partition's rows are adjacent and
// in order. They are prepared once, into something immutable that takes about
// a bit for each row. Any goroutine can then compute any batch of the results
// through an evaluator of its own, so one partition is shared out like many,
// and vectors that are mapped from files need never be in memory at once.
package window

import (
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/order"
)

// Env is what a statement lends to its functions.
type Env struct {
	Memory *memory.Account
	// Err returns why the statement was cancelled, or nil.
	Err func() error
}

// Rows describes rows that are arranged for a window.
type Rows struct {
	count             int
	partitions, peers marks // of the first row of each
	order             []order.Key
}

// NewRows describes count rows. The masks mark the first row of each partition,
// and of each group of peers. Peers and keys may be nil if no function asks.
func NewRows(count int, partitions, peers vec.Mask, keys []order.Key) *Rows {
	return &Rows{count, newMarks(partitions, count), newMarks(peers, count), keys}
}

// stretch is the rows lo to hi-1 of the partition that has rows first to end-1.
// The first of them is row at of a batch of results.
type stretch struct {
	lo, hi, first, end, at int
}

// of returns the part of a batch of results that belongs to s.
func of[T any](s stretch, results []T) []T { return results[s.at:][:s.hi-s.lo] }

// stretches cuts rows lo to hi-1 where partitions start.
func (r *Rows) stretches(lo, hi int) func(yield func(stretch) bool) {
	return func(yield func(stretch) bool) {
		for row, first := lo, r.partitions.previous(lo); row < hi; first = row {
			end := r.partitions.next(row + 1)
			if !yield(stretch{row, min(hi, end), first, end, row - lo}) {
				return
			}
			row = end
		}
	}
}

// peerStarts gives each row from lo on the first row of its peers.
func (r *Rows) peerStarts(starts []int, lo int) {
	start, mask := r.peers.previous(lo), r.peers.mask
	for i := range starts {
		if mask.Get(lo + i) {
			start = lo + i
		}
		starts[i] = start
	}
}

// peerEnds gives each row from lo on the row after its peers.
func (r *Rows) peerEnds(ends []int, lo int) {
	end, mask := r.peers.next(lo+len(ends)), r.peers.mask
	for i := len(ends) - 1; i >= 0; i-- {
		ends[i] = end
		if mask.Get(lo + i) {
			end = lo + i
		}
	}
}

// Evaluator makes out the results of rows lo to hi-1, which are at most a
// batch. They may refer to the text of the arguments. An evaluator belongs to
// one goroutine, and is quickest when each call starts where the last ended.
type Evaluator func(out *vec.Vector, lo, hi int) error

// Prepared makes the evaluators of one call. It is safe for concurrent use.
type Prepared func() Evaluator

// Argument is a value for each row or, if it is constant, one for all.
type Argument struct {
	*vec.Vector
	Constant bool
}

// place returns where a row's value is in the vector.
func (a Argument) place(row int) int {
	if a.Constant {
		return 0
	}
	return row
}

// integer returns a row's value, or false if it is NULL.
func (a Argument) integer(row int) (int64, bool) {
	return a.Ints[a.place(row)], !a.IsNull(a.place(row))
}

// Call is what a function is applied to.
type Call struct {
	*Rows
	Args        []Argument
	Frame       Frame
	IgnoreNulls bool
}
