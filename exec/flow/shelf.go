package flow

import (
	"sync"

	"github.com/tsdb/tsdb/vec"
)

// maxLoans bounds what a statement borrows. Loans last until it ends, so one
// that opens its operators again and again must leave the rest to the collector.
const maxLoans = 16

// Shelf keeps buffers from one statement for the next, since a small query would
// otherwise spend a third of its time making them. The zero Shelf is empty.
type Shelf[T any] struct{ pool sync.Pool }

// Lend calls trade, which swaps the borrower's buffers with those in a T, now and
// again when the statement has ended. It may do neither.
func (s *Shelf[T]) Lend(q *Query, trade func(*T)) {
	q.loansMu.Lock()
	defer q.loansMu.Unlock()
	if len(q.loans) == maxLoans {
		return
	}
	buffers, ok := s.pool.Get().(*T)
	if !ok {
		buffers = new(T)
	}
	trade(buffers)
	q.loans = append(q.loans, func() {
		trade(buffers)
		s.pool.Put(buffers)
	})
}

// Swap exchanges two values, for a trade.
func Swap[T any](a, b *T) { *a, *b = *b, *a }

// spareVectors is how many vectors of each layout are passed on. A small query has no more.
const spareVectors = 12

// Spares is the memory of some vectors, for a shelf.
type Spares struct {
	ints   [spareVectors][]int64
	floats [spareVectors][]float64
	codes  [spareVectors][]uint32
}

// Trade swaps its memory for that of vectors, which never become views of others.
func (s *Spares) Trade(vectors []*vec.Vector) {
	ints, floats, codes := s.ints[:], s.floats[:], s.codes[:]
	for _, v := range vectors {
		switch v.Type.Layout() {
		case vec.IntLayout:
			ints = tradeFirst(&v.Ints, ints)
		case vec.FloatLayout:
			floats = tradeFirst(&v.Floats, floats)
		case vec.TextLayout:
			codes = tradeFirst(&v.Codes, codes)
		}
	}
}

// tradeFirst swaps own with the first of kept, if there is one, and returns the rest.
func tradeFirst[T any](own *[]T, kept [][]T) [][]T {
	if len(kept) == 0 {
		return nil
	}
	*own, kept[0] = kept[0], (*own)[:0]
	return kept[1:]
}

// repay gives back what was borrowed. The statement's goroutines have ended.
func (s *statement) repay() {
	for _, giveBack := range s.loans {
		giveBack()
	}
	s.loans = nil
}
