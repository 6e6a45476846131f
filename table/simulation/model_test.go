package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

const (
	hour = int64(3600e6)
	day  = 24 * hour
)

// Every table begins with these columns. ALTERs work on those after them.
const (
	timeColumn  = iota
	keyColumn   // with the time, the DEDUP key
	idColumn    // unique among all rows ever written
	valueColumn // what UPDATE sets, never twice to the same
	fixedColumns
)

// row is never changed once it is in a relation.
type row []vec.Value

func (r row) time() int64 { return r[timeColumn].Int }
func (r row) id() int64   { return r[idColumn].Int }

func (r row) String() string {
	cells := []string{fmt.Sprint(r.time()/hour, "h")}
	for _, v := range r[1:] {
		switch {
		case !v.Valid:
			cells = append(cells, "NULL")
		case v.Type.Layout() == vec.TextLayout:
			cells = append(cells, v.Text)
		default:
			cells = append(cells, fmt.Sprint(v.Int+int64(v.Float)))
		}
	}
	return "(" + strings.Join(cells, " ") + ")"
}

// relation is the model of a table.
type relation struct {
	columns []table.Column // without IDs
	timed   bool
	dedup   bool
	ttlDays int64
	rows    []row // by time if timed, and then in write order
	// floor is the time before which rows may have expired. When they do is the
	// store's choice, so comparisons pass over them.
	floor int64
}

func (r *relation) insert(rows []row) {
	for _, added := range rows {
		if r.dedup {
			r.remove(func(old row) bool { return old.time() == added.time() && old[keyColumn] == added[keyColumn] })
		}
		r.rows = append(r.rows, added)
	}
	r.settle()
}

// settle restores the order of the rows, and raises the floor.
func (r *relation) settle() {
	if r.timed {
		slices.SortStableFunc(r.rows, func(a, b row) int { return cmp.Compare(a.time(), b.time()) })
	}
	r.floor = max(r.floor, r.horizon())
}

// horizon returns the time of the oldest row that the TTL must keep.
func (r *relation) horizon() int64 {
	if r.ttlDays == 0 || len(r.rows) == 0 {
		return math.MinInt64
	}
	return r.rows[len(r.rows)-1].time() - r.ttlDays*day
}

func (r *relation) remove(doomed func(row) bool) { r.rows = slices.DeleteFunc(r.rows, doomed) }

// rewrite replaces each row by what change makes of a copy of it.
func (r *relation) rewrite(change func(row) row) {
	for i, old := range r.rows {
		r.rows[i] = change(slices.Clone(old))
	}
}

// admits reports whether a store that should hold r may hold found.
func (r *relation) admits(found *relation) bool {
	expired := func(x row) bool { return x.time() < r.floor }
	return r.timed == found.timed && r.dedup == found.dedup && r.ttlDays == found.ttlDays &&
		slices.Equal(r.columns, found.columns) &&
		slices.EqualFunc(slices.DeleteFunc(slices.Clone(r.rows), expired), slices.DeleteFunc(slices.Clone(found.rows), expired), slices.Equal)
}

// database is the model of a store.
type database struct {
	tables    map[string]*relation
	positions map[string]int64
}

func newDatabase() *database { return &database{map[string]*relation{}, map[string]int64{}} }

func (d *database) clone() *database {
	next := &database{maps.Clone(d.tables), maps.Clone(d.positions)}
	for name, r := range d.tables {
		copied := *r
		copied.columns, copied.rows = slices.Clone(r.columns), slices.Clone(r.rows)
		next.tables[name] = &copied
	}
	return next
}

func (d *database) names() []string { return slices.Sorted(maps.Keys(d.tables)) }

// find returns the row with an id, in any table.
func (d *database) find(id int64) row {
	for _, r := range d.tables {
		if i := slices.IndexFunc(r.rows, func(x row) bool { return x.id() == id }); i >= 0 {
			return r.rows[i]
		}
	}
	return nil
}

func (d *database) admits(found *database) bool {
	return maps.Equal(d.positions, found.positions) && maps.EqualFunc(d.tables, found.tables, (*relation).admits)
}

func (d *database) String() string {
	text := fmt.Sprintln("  positions", d.positions)
	for _, name := range d.names() {
		r := d.tables[name]
		text += fmt.Sprintf("  %s %v dedup=%t ttl=%dd %v\n", name, r.columns[fixedColumns:], r.dedup, r.ttlDays, r.rows)
	}
	return text
}

// outcomes are the states that a store may be found in.
type outcomes []*database

func (o outcomes) check(found *database) error {
	if slices.ContainsFunc(o, func(d *database) bool { return d.admits(found) }) {
		return nil
	}
	return fmt.Errorf("found\n%vbut expected one of\n%v", found, o)
}
