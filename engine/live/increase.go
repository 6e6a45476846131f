package live

import (
	"math"
	"slices"
	"time"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

const (
	// firstLookBack is how far before a window its series' samples are first looked for.
	firstLookBack = time.Minute
	// lookBackGrowth is how many times further each next try looks.
	lookBackGrowth = 8
)

// followSteps checks the lags by which increase() counts the step into a window.
func (q *query) followSteps(lags *plan.Window) error {
	if err := q.follow(&lags.Input); err != nil {
		return err
	}
	if slices.ContainsFunc(lags.Calls, func(c plan.WindowCall) bool { return c.OrderBy[0].Column != q.stream.Time() }) {
		return refuse("increase() over any time but the first table's designated timestamp", "")
	}
	return nil
}

// lagsUnder returns the lags of increase() in a chain of first inputs, or nil.
func lagsUnder(n plan.Node) *plan.Window {
	for ; len(n.Inputs()) > 0; n = *n.Inputs()[0] {
		if w, ok := n.(*plan.Window); ok && w.OfSteps {
			return w
		}
	}
	return nil
}

// read returns the times of all the stream's rows that must be read.
func (s selection) read() calendar.Ranges {
	if len(s.earlier) == 0 {
		return s.rows
	}
	return calendar.Union(slices.Concat(s.earlier, s.rows))
}

// withSamplesBefore adds to a selection the times that increase() must read besides. It
// looks ever further back, until each sample has one before it or no rows are left.
func (s *Subscription) withSamplesBefore(wanted selection, tables version) (selection, error) {
	q := s.query
	if q.windows == nil || q.windows.lags == nil || len(wanted.rows) == 0 {
		return wanted, nil
	}
	stream, hull := tables(q.stream.Table), wanted.rows.Hull()
	for margin := int64(firstLookBack) / tickOf(stream); ; margin *= lookBackGrowth {
		from := add(hull.First, -margin)
		if margin > math.MaxInt64/lookBackGrowth {
			from = math.MinInt64
		}
		wanted.earlier = calendar.Between(from, hull.Last)
		if from == math.MinInt64 || rowsNear(stream, before(from).Hull()) == 0 {
			return wanted, nil
		}
		if lacks, err := s.lacksSampleBefore(wanted, tables); !lacks || err != nil {
			return wanted, err
		}
	}
}

// lacksSampleBefore reports whether a selected sample is the first of its series to be read.
func (s *Subscription) lacksSampleBefore(wanted selection, tables version) (lacks bool, err error) {
	lags := s.query.windows.lags
	first := make([]plan.Expr, len(lags.Calls))
	for i, call := range lags.Calls {
		first[i] = plan.And(plan.NotNull(call.Args[0]), plan.MustApply("is_null", call.Column))
	}
	samples := plan.Where(s.query.instance(lags, tables, wanted), plan.Connect(true, first...))
	err = s.each(&plan.Limit{Input: samples, Count: 1}, func(b *vec.Batch) error {
		lacks = lacks || b.Rows > 0
		return nil
	})
	return lacks, err
}
