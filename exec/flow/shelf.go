package flow

import "sync"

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

// repay gives back what was borrowed. The statement's goroutines have ended.
func (s *statement) repay() {
	for _, giveBack := range s.loans {
		giveBack()
	}
	s.loans = nil
}
