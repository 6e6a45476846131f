package live

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/rules"
	"github.com/tsdb/tsdb/vec"
)

// maxRanges bounds the stretches of time that one step tests windows against.
const maxRanges = 16

// windows is a query's aggregate, whose first key is the start of a window.
type windows struct {
	plan.Windowing
	groups *plan.Aggregate
	// last is the time of a session's last row.
	last plan.Measure
	// lags, if set, finds the sample before each for increase().
	lags *plan.Window
}

// followWindows makes an aggregate exact, and puts its groups in an order.
func (q *query) followWindows(place *plan.Node, a *plan.Aggregate) error {
	w := &windows{groups: a}
	switch {
	case a.Bucket != nil && a.Bucket.FromFirst:
		return refuse("ALIGN TO FIRST OBSERVATION", "")
	case a.Windowing != nil:
		w.Windowing = *a.Windowing
	case !w.findBuckets():
		return refuse("an aggregate or DISTINCT over all time", "add SAMPLE BY")
	}
	input := &a.Input
	if w.Gap > 0 {
		input = belowSessions(input)
	}
	if err := q.follow(input); err != nil {
		return err
	}
	switch {
	case q.windows != nil:
		return refuse("an aggregate of an aggregate", "")
	case w.Time != q.stream.Time():
		return refuse("a window of any time but the first table's designated timestamp", "")
	}
	if a.Bucket != nil {
		a.Keys = slices.Insert(slices.Clone(a.Keys), 0, plan.Binding{Column: w.Start, Expr: plan.BucketOf(w.Time, w.Grid)})
	}
	if a.Bucket, a.Exact = nil, true; w.Gap > 0 {
		w.last = plan.MustMeasure("max", w.Time)
	}
	sorted := &plan.Sort{Input: a, Keys: []plan.SortKey{{Column: w.Start}}}
	for _, key := range a.Keys {
		if key.Column != w.Start {
			sorted.Keys = append(sorted.Keys, plan.SortKey{Column: key.Column})
		}
	}
	*place, q.windows = sorted, w
	return nil
}

// findBuckets takes a key such as date_trunc('hour', ts) for tumbling windows.
func (w *windows) findBuckets() bool {
	for _, key := range w.groups.Keys {
		if call, ok := key.Expr.(*plan.Call); ok && call.Func.Grid != nil {
			if time, ok := call.Args[1].(*plan.Column); ok && time.Type == key.Column.Type {
				w.Windowing = plan.Windowing{Time: time, Start: key.Column, Grid: *call.Func.Grid, Hops: 1, Lateness: -1}
				return true
			}
		}
	}
	return false
}

// belowSessions skips the two window functions by which the binder finds sessions.
func belowSessions(place *plan.Node) *plan.Node {
	return &(*place).(*plan.Window).Input.(*plan.Window).Input
}

// optimize leaves the nodes from the aggregate up as they are, so that a step can
// choose among its groups.
func (w *windows) optimize() {
	exprs := []plan.Expr{w.Time}
	for _, e := range plan.Expressions(w.groups) {
		exprs = append(exprs, *e)
	}
	w.groups.Input = rules.ForAnyRows(plan.Exactly(w.groups.Input, plan.ColumnsOf(exprs...)))
	w.lags = lagsUnder(w.groups)
}

// selection is some of a query's results.
type selection struct {
	// rows holds the times of the stream's rows that they need.
	rows calendar.Ranges
	// earlier holds the times of more rows, which are read only for increase().
	earlier calendar.Ranges
	// groups, if set, picks them among the groups of those rows.
	groups plan.Expr
	// starts holds those of the windows, unless they are sessions.
	starts calendar.Ranges
}

// add is a+b, but stays at an end of all time.
func add(a, b int64) int64 {
	switch sum := a + b; {
	case a == math.MinInt64 || a == math.MaxInt64:
		return a
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64
	default:
		return sum
	}
}

// coarsen returns at most [maxRanges] ranges that cover some others.
func coarsen(times calendar.Ranges) calendar.Ranges {
	if len(times) <= maxRanges {
		return times
	}
	gaps := make([]uint64, len(times)-1)
	for i := range gaps {
		gaps[i] = uint64(times[i+1].First - times[i].Last)
	}
	widest, fewer := slices.Sorted(slices.Values(gaps))[len(gaps)-maxRanges], calendar.Ranges{times[0]}
	for i, r := range times[1:] {
		if gaps[i] > widest {
			fewer = append(fewer, r)
		}
		fewer[len(fewer)-1].Last = r.Last
	}
	return fewer
}

// before returns the times before t.
func before(t int64) calendar.Ranges { return calendar.Between(t, math.MaxInt64).Complement() }

// earliest returns the start of the first window that holds a time. Those before
// it are the ones that have ended by then.
func (w *windows) earliest(t int64) int64 {
	if t == math.MinInt64 || t == math.MaxInt64 {
		return t
	}
	start, _ := w.Grid.Bucket(t)
	return add(start, -(w.Hops-1)*w.Slide)
}

// affected returns whole buckets of the grid, in which those windows start that
// hold a changed time or end between two watermarks.
func (w *windows) affected(changed calendar.Ranges, mark, nextMark int64) calendar.Ranges {
	var starts []calendar.Range
	for _, r := range changed {
		last := r.Last
		if _, end := w.Grid.Bucket(last); last < math.MaxInt64 {
			last = add(end, -1)
		}
		starts = append(starts, calendar.Range{First: w.earliest(r.First), Last: last})
	}
	if from, to := w.earliest(mark), w.earliest(nextMark); w.Lateness >= 0 && from < to {
		starts = append(starts, calendar.Range{First: from, Last: to - 1})
	}
	return coarsen(calendar.Union(starts))
}

// starting selects those of the windows in some buckets that a watermark delivers.
func (w *windows) starting(starts calendar.Ranges, mark int64) selection {
	if w.Lateness >= 0 {
		starts = starts.Intersect(before(w.earliest(mark)))
	}
	if w.Hops == 1 {
		return selection{rows: starts, starts: starts}
	}
	rows := make([]calendar.Range, len(starts))
	for i, r := range starts {
		rows[i] = calendar.Range{First: r.First, Last: add(r.Last, (w.Hops-1)*w.Slide)}
	}
	return selection{rows: calendar.Union(rows), groups: meets(w.Start, w.Start, starts), starts: starts}
}

// meets returns the condition that the times from first to last meet some ranges.
func meets(first, last plan.Expr, ranges calendar.Ranges) plan.Expr {
	terms := make([]plan.Expr, len(ranges))
	for i, r := range ranges {
		terms[i] = plan.And(compare(first, "<=", r.Last), compare(last, ">=", r.First))
	}
	return plan.Connect(true, terms...)
}

func compare(time plan.Expr, op string, t int64) plan.Expr {
	return plan.MustApply(op, time, &plan.Const{Value: vec.IntValue(time.ResultType(), t)})
}

// choose returns the groups of a copy of the aggregate that meet a condition.
func (w *windows) choose(groups *plan.Aggregate, cond plan.Expr) plan.Node {
	if cond == nil {
		return groups
	}
	columns := groups.Columns()
	if w.Gap > 0 {
		groups.Measures = append(slices.Clip(groups.Measures), w.last)
	}
	return plan.Exactly(&plan.Filter{Input: groups, Cond: cond}, columns)
}
