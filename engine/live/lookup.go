package live

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
)

// A row was joined with the lookup tables as they were when it was written, and
// must be retracted so. If they have changed since, the change log says when that
// was. Rows are found there by their values: no statement tells equal ones apart,
// so the copies that go are the last that came.

// births finds the commits that wrote some rows.
type births struct {
	// table has the rows, with all the columns that can be compared.
	table *table.Table
	index *hash.Index
	// copies counts those of each distinct row, and came has the eras of the last so many.
	copies []int
	came   [][]int
	// eras are the versions of the lookup tables, oldest first.
	eras []version
	size memory.Gauge
}

// bytesPerRow is about what [births] takes for a row, besides its index.
const bytesPerRow = 64

// errNarrowed says that [births.table] has lost a column, so the search must start again.
var errNarrowed = errors.New("a column has had another type")

// asOnceJoined returns plans for the results of the rows that a step removes.
func (s *Subscription) asOnceJoined(step table.Step) ([]plan.Node, error) {
	stream := s.query.stream.Table
	b := &births{table: step.Removed(step.Definition(stream)), size: s.env.Memory.NewGauge()}
	wanted := max(s.at.origin, max(b.table.FirstCommit(), 1)-1)
	if !s.whole && wanted < s.feed.Oldest() && step.Expires(stream) {
		return nil, nil // or else every TTL that outlasts the log would end the subscription
	}
	start, err := max(wanted, s.feed.Oldest()), errNarrowed
	for errors.Is(err, errNarrowed) {
		b.index, b.copies, b.came, b.eras = hash.NewIndex(flow.Types(plan.NewScan(b.table).Output)...), nil, nil, nil
		if err = s.each(plan.NewScan(b.table), b.want); err == nil {
			err = s.trace(b, start, step)
		}
	}
	if err != nil {
		return nil, err
	}
	byEra := make([][]uint32, len(b.eras))
	for row, eras := range b.came {
		if len(eras) < b.copies[row] && start > s.at.origin {
			return nil, fmt.Errorf("%w: a row of %q must be retracted as it was joined, but the log no longer says what it looked up",
				table.ErrPositionExpired, stream.Name)
		}
		for _, era := range append(make([]int, b.copies[row]-len(eras)), eras...) {
			byEra[era] = append(byEra[era], uint32(row))
		}
	}
	var results []plan.Node
	for era, rows := range byEra {
		if len(rows) > 0 {
			results = append(results, s.query.instance(s.query.withRows(b, rows), b.eras[era], everything))
		}
	}
	return results, nil
}

// want adds rows to those that are looked for.
func (b *births) want(rows *vec.Batch) error {
	numbers := b.index.Number(rows.Cols, rows.Rows)
	for _, v := range b.index.Keys.Cols {
		v.Flatten()
	}
	b.copies, b.came = vec.Extended(b.copies, b.index.Len()), vec.Extended(b.came, b.index.Len())
	for _, number := range numbers {
		b.copies[number]++
	}
	return b.size.Set(b.index.Size() + bytesPerRow*b.index.Len())
}

// note takes rows that came in the latest era.
func (b *births) note(rows *vec.Batch) error {
	for _, number := range b.index.Number(rows.Cols, rows.Rows) {
		if int(number) < len(b.copies) {
			eras := append(b.came[number], len(b.eras)-1) //nolint:gocritic // it is stored next
			b.came[number] = eras[max(len(eras)-b.copies[number], 0):]
		}
	}
	return b.size.Set(b.index.Size() + bytesPerRow*len(b.copies))
}

// trace goes through the commits from start until a step.
func (s *Subscription) trace(b *births, start uint64, until table.Step) (err error) {
	times := calendar.Always()
	if b.table.Time >= 0 {
		if times, err = until.Times(b.table); err != nil {
			return err
		}
	}
	for past := s.feed.Fork(start, s.env.Memory); ; past.Advance() {
		step, ok, err := past.Peek()
		if err != nil || !ok {
			return err
		}
		if len(b.eras) == 0 {
			b.eras = append(b.eras, s.query.lookupsOf(step.Before))
		}
		if step.To() > s.at.commit {
			return nil
		}
		if b.narrowTo(step.Definition(b.table)) {
			return errNarrowed
		}
		if s.query.changesLookups(step) {
			b.eras = append(b.eras, s.query.lookupsOf(step.After))
		}
		if len(times.Meeting(step.Span(b.table))) == 0 {
			continue
		}
		scan := plan.NewScan(step.Added(b.table))
		if b.table.Time >= 0 {
			scan.Confine(coarsen(times))
		}
		if err := s.each(scan, b.note); err != nil {
			return err
		}
	}
}

// narrowTo gives up the columns that had another type in an earlier version of the
// table, and reports whether there are any. The query reads none of those.
func (b *births) narrowTo(earlier *table.Table) bool {
	retyped := func(c table.Column) bool {
		return slices.ContainsFunc(earlier.Columns, func(old table.Column) bool { return old.ID == c.ID && old.Type != c.Type })
	}
	if !slices.ContainsFunc(b.table.Columns, retyped) {
		return false
	}
	b.table = b.table.WithColumns(func(c table.Column) bool { return !retyped(c) })
	return true
}

// lookupsOf returns a version that holds on to the lookup tables alone.
func (q *query) lookupsOf(tables version) version {
	kept := make([]*table.Table, len(q.lookups))
	for i, t := range q.lookups {
		kept[i] = tables(t)
	}
	return func(t *table.Table) *table.Table { return kept[slices.Index(q.lookups, t)] }
}

// withRows returns the query's plan with some of b's rows in place of the stream.
func (q *query) withRows(b *births, rows []uint32) plan.Node {
	values := &plan.Values{Rows: &vec.Batch{Rows: len(rows)}}
	add := func(c *plan.Column, index int) {
		v := vec.New(c.Type)
		v.AppendRows(b.index.Keys.Cols[index], rows)
		values.Output, values.Rows.Cols = append(values.Output, c), append(values.Rows.Cols, v)
	}
	for _, s := range q.stream.Stored {
		id := q.stream.Table.Columns[s.Index].ID
		add(s.Column, slices.IndexFunc(b.table.Columns, func(c table.Column) bool { return c.ID == id }))
	}
	var input plan.Node = values
	if b.table.Time >= 0 {
		time := &plan.Column{Name: "time", Type: b.table.Columns[b.table.Time].Type}
		add(time, b.table.Time)
		input = plan.Where(input, meets(time, time, q.stream.Times()))
	}
	input = plan.Exactly(plan.Where(input, q.stream.Where...), q.stream.Output)
	return rewrite(q.root, func(original, copied plan.Node) plan.Node {
		if original == q.stream {
			return input
		}
		return copied
	})
}
