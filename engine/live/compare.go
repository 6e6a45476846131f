package live

import (
	"errors"
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// heldBytes bounds the results that a subscription holds outside the memory limit.
const heldBytes = 256 << 10

var errTooLarge = errors.New("too large to hold")

// memo is the results of some windows after a step. The next step most often changes
// the same ones, and then need not compute what they were.
type memo struct {
	commit  uint64
	starts  calendar.Ranges
	results plan.Node // values, or nil for none
}

// compare returns the difference between some results before a step and after it.
// The order of its rows depends on nothing but whether there were any before.
func (s *Subscription) compare(step table.Step, old, next selection) (d delta, err error) {
	q, last := s.query, s.memo
	s.memo = memo{}
	if next, err = s.withSamplesBefore(next, step.After); err != nil {
		return d, err
	}
	gone, come := last.results, q.results(step.After, next)
	if known := last.commit <= s.at.commit && len(old.starts) > 0 && slices.Equal(last.starts, old.starts); !known {
		if old, err = s.withSamplesBefore(old, step.Before); err != nil {
			return d, err
		}
		if gone, err = s.hold(q.results(step.Before, old)); err != nil {
			return d, err
		}
	}
	if is[*plan.Values](gone) || gone == nil && len(next.starts) > 0 {
		if come, err = s.hold(come); err == nil && (come == nil || is[*plan.Values](come)) {
			s.memo = memo{step.To(), next.starts, come}
		}
	}
	d.add(gone, come)
	d.sorted = gone != nil
	return d, err
}

// hold returns a plan's rows as values, or nil if there are none. If they pass
// [heldBytes] it returns the plan.
func (s *Subscription) hold(n plan.Node) (plan.Node, error) {
	if n == nil {
		return nil, nil
	}
	all := flow.NewBatch(n.Columns())
	err := s.each(n, func(b *vec.Batch) error {
		if all.FlatSize()+b.FlatSize() > s.heldBytes {
			return errTooLarge
		}
		appendCopies(all, b, 0)
		return nil
	})
	switch {
	case errors.Is(err, errTooLarge):
		return n, nil
	case err != nil || all.Rows == 0:
		return nil, err
	}
	return &plan.Values{Output: renewed(n.Columns()), Rows: all}, nil
}
