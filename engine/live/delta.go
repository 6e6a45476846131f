package live

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
)

// version gives each of a query's tables its rows as of some commit.
type version func(*table.Table) *table.Table

// with returns v with other rows for one scan's table.
func (v version) with(scan *plan.Scan, rows *table.Table) version {
	return func(t *table.Table) *table.Table {
		if t == scan.Table {
			return rows
		}
		return v(t)
	}
}

// instance returns a part of the query's plan, ready to compute some results.
func (q *query) instance(part plan.Node, tables version, wanted selection) plan.Node {
	return rewrite(part, func(original, copied plan.Node) plan.Node {
		switch n := copied.(type) {
		case *plan.Scan:
			if n.Table = tables(n.Table); original == q.stream && n.Table.Time >= 0 {
				n.Confine(wanted.read())
			}
		case *plan.Window:
			if len(wanted.earlier) > 0 && original == q.windows.lags {
				return &plan.Filter{Input: n, Cond: meets(q.windows.Time, q.windows.Time, wanted.rows)}
			}
		case *plan.Join:
			// A few rows say which of many to look up. The order is the same either way.
			n.HoldLeft = len(n.Keys) > 0 && rowsRead(n.Left) < rowsRead(n.Right)/2
		case *plan.Aggregate:
			if q.windows != nil && original == q.windows.groups {
				return q.windows.choose(n, wanted.groups)
			}
		}
		return copied
	})
}

// rowsRead counts the rows of the segments that a plan's scans meet.
func rowsRead(root plan.Node) (rows int) {
	plan.EachNode(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			rows += rowsNear(scan.Table, calendar.Range{First: scan.MinTime, Last: scan.MaxTime})
		}
	})
	return rows
}

// rowsNear counts the rows of the segments that meet some times.
func rowsNear(t *table.Table, times calendar.Range) (rows int) {
	for _, p := range t.Partitions(times.First, times.Last) {
		for _, s := range p.Segments {
			if s.MaxTime >= times.First && s.MinTime <= times.Last {
				rows += s.Live()
			}
		}
	}
	return rows
}

var everything = selection{rows: calendar.Always()}

// results returns the plan for some of the query's results, or nil if it is plain
// that there are none.
func (q *query) results(tables version, wanted selection) plan.Node {
	if len(wanted.rows) == 0 {
		return nil
	}
	if rowsNear(tables(q.stream.Table), wanted.rows.Hull()) == 0 {
		return nil
	}
	return q.instance(q.root, tables, wanted)
}

// history returns the plan for all the results that a watermark delivers.
func (q *query) history(tables version, mark int64) plan.Node {
	switch w := q.windows; {
	case w == nil || w.Lateness < 0:
		return q.results(tables, everything)
	case w.Gap > 0:
		return q.results(tables, selection{rows: calendar.Always(), groups: w.ended(mark)})
	default:
		return q.results(tables, w.starting(calendar.Always(), mark))
	}
}

// watermark returns the time up to which windows are complete, given the tables'
// rows. A row from the future counts as one of the present, or else a single wrong
// clock would end the allowance for good.
func (s *Subscription) watermark(tables version, last int64) int64 {
	w := s.query.windows
	if w == nil || w.Lateness < 0 {
		return 0
	}
	return max(last, add(s.env.Snapshot.Newest(tables(s.query.stream.Table)), -w.Lateness))
}

// corrects reports whether changes to other tables reach results that have been
// delivered. Otherwise a row keeps what it looked up.
func (q *query) corrects() bool { return q.windows != nil || len(q.series) > 0 }

func (q *query) changesLookups(step table.Step) bool {
	return slices.ContainsFunc(q.lookups, step.Changes)
}

// delta returns what a step does, which leaves a given watermark.
func (s *Subscription) delta(step table.Step, nextMark int64) (d delta, err error) {
	q := s.query
	reached, err := q.reachedByOthers(step)
	switch {
	case err != nil:
		return d, err
	case q.windows == nil && len(reached) == 0:
		return s.deltaOfRows(step)
	}
	own, err := step.Times(q.stream.Table)
	if err != nil {
		return d, err
	}
	old, next, err := s.selections(step, calendar.Union(append(reached, own...)), nextMark)
	if err != nil {
		return d, err
	}
	return s.compare(step, old, next)
}

// deltaOfRows is for a step that changes only the results of the rows that it
// adds and removes.
func (s *Subscription) deltaOfRows(step table.Step) (d delta, err error) {
	q := s.query
	added, removed := step.Count(q.stream.Table)
	if added > 0 {
		d.add(nil, q.instance(q.root, version(step.After).with(q.stream, step.Added(q.stream.Table)), everything))
	}
	if removed == 0 {
		return d, nil
	}
	rows := step.Removed(q.stream.Table)
	if d.sorted = s.at.origin != 0; !d.sorted || rows.FirstCommit() >= s.at.settled {
		d.add(q.instance(q.root, version(step.Before).with(q.stream, rows), everything), nil)
	} else {
		d.gone, err = s.asOnceJoined(step)
	}
	return d, err
}

// reachedByOthers returns the times of the stream's rows whose results a step may
// change by way of the other tables.
func (q *query) reachedByOthers(step table.Step) (reached []calendar.Range, err error) {
	if q.corrects() && q.changesLookups(step) {
		return calendar.Always(), nil
	}
	for _, right := range q.series {
		times, err := step.Times(right.table)
		if err != nil {
			return nil, err
		}
		from, to := tickOf(right.table), tickOf(q.stream.Table)
		for _, r := range times {
			last := int64(math.MaxInt64)
			if right.tolerance >= 0 {
				last = add(add(convert(r.Last, from, to), right.tolerance/to), 2) // for what both have rounded off
			}
			reached = append(reached, calendar.Range{First: add(convert(r.First, from, to), -1), Last: last})
		}
	}
	return reached, nil
}

func tickOf(t *table.Table) int64 { return t.Columns[t.Time].Type.TickNanos() }

// convert returns about a time in other ticks.
func convert(t, from, to int64) int64 {
	if from <= to {
		return t / (to / from)
	}
	t, _ = calendar.Compose(t, from/to, 0) // which saturates
	return t
}

// selections returns the results, before and after a step, that can depend on the
// stream's rows at some times.
func (s *Subscription) selections(step table.Step, changed calendar.Ranges, nextMark int64) (old, next selection, err error) {
	w, mark := s.query.windows, s.at.mark
	if w != nil && w.lags != nil && len(changed) > 0 { // the next sample may be any time later
		changed = calendar.Between(changed[0].First, math.MaxInt64)
	}
	switch {
	case w == nil:
		return selection{rows: coarsen(changed)}, selection{rows: coarsen(changed)}, nil
	case w.Gap == 0:
		starts := w.affected(changed, mark, nextMark)
		return w.starting(starts, mark), w.starting(starts, nextMark), nil
	}
	times := w.touched(changed, mark, nextMark)
	if old, err = s.sessionsMeeting(times, mark, step.Before); err == nil {
		next, err = s.sessionsMeeting(times, nextMark, step.After)
	}
	return old, next, err
}
