package prove

import (
	"context"
	"regexp"
	"slices"
	"time"
)

// shrinkTime bounds each of the two stages of shrinking a mismatch.
const shrinkTime = 4 * time.Second

// finding is a mismatch, with the data that shows it.
type finding struct {
	tables  []*Table
	query   Query
	outcome outcome
}

// shrink makes the finding smaller, and leaves other data in both engines.
func (f *finding) shrink(ctx context.Context, both *pair, peer Peer, choices *record) {
	f.shrinkQuery(ctx, both, peer, choices)
	f.tables = slices.DeleteFunc(slices.Clone(f.tables), func(t *Table) bool { return !f.mentions(t.Name) })
	deadline := time.Now().Add(shrinkTime)
	try := func(i int, smaller *Table) bool {
		tables := slices.Clone(f.tables)
		tables[i] = smaller
		return time.Now().Before(deadline) && both.load(ctx, tables) == nil && f.adopt(ctx, both, tables, f.query)
	}
	for i, t := range f.tables {
		for c := len(t.Columns) - 1; c >= fixedColumns; c-- {
			if !f.mentions(t.Columns[c].Name) {
				t = t.without(c)
			}
		}
		try(i, t)
	}
	for i := range f.tables {
		shrinkHistory(f.tables[i], deadline, func(t *Table) bool { return try(i, t) })
	}
}

func (f *finding) mentions(name string) bool {
	return regexp.MustCompile(`\b` + name + `\b`).MatchString(f.query.Text)
}

// adopt takes the query and the loaded tables if they fail in the same way.
func (f *finding) adopt(ctx context.Context, both *pair, tables []*Table, q Query) bool {
	o := both.ask(ctx, q)
	if o.verdict != f.outcome.verdict {
		return false
	}
	*f = finding{tables, q, o}
	return true
}

func (f *finding) shrinkQuery(ctx context.Context, both *pair, peer Peer, choices *record) {
	deadline := time.Now().Add(shrinkTime)
	for before := ""; before != f.query.Text; {
		before = f.query.Text
		choices.simplify(func() bool {
			if time.Now().After(deadline) {
				return false
			}
			q := peer.Query(replay(choices), f.tables)
			return len(q.Text) < len(f.query.Text) && f.adopt(ctx, both, f.tables, q)
		})
	}
}

// shrinkHistory tries the rows in one insert, then fewer writes, then fewer rows.
func shrinkHistory(t *Table, deadline time.Time, stillFails func(*Table) bool) {
	try := func(history []write) bool {
		if time.Now().After(deadline) {
			return false
		}
		smaller := t.withHistory(history)
		if !stillFails(smaller) {
			return false
		}
		t = smaller
		return true
	}
	try([]write{{kind: insert, rows: t.Rows}})
	for i := len(t.history) - 1; i >= 0; i-- {
		try(slices.Delete(slices.Clone(t.history), i, i+1))
	}
	for i := range t.history {
		for n := len(t.history[i].rows) / 2; n > 0; n /= 2 {
			for at := 0; at+n <= len(t.history[i].rows) && time.Now().Before(deadline); {
				history := slices.Clone(t.history)
				history[i].rows = slices.Concat(history[i].rows[:at], history[i].rows[at+n:])
				if !try(history) {
					at += n
				}
			}
		}
	}
}
