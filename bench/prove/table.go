package prove

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsdb/tsdb/vec"
)

// Every table starts with these columns.
const (
	// ID is "id", a LONG that is never NULL and rises in the order of writing.
	ID = iota
	// Time is "ts", a TIMESTAMP that is never NULL.
	Time
	// Key is "k", an INT with few values.
	Key
	// Symbol is "sym", a SYMBOL with few values.
	Symbol
	fixedColumns
)

// Table is a generated table. It does not change.
type Table struct {
	Name string
	// Columns of the same name have the same type in all tables.
	Columns []Column
	// Partition is the unit of PARTITION BY, or empty if ts is not a designated timestamp.
	Partition string
	// Rows are those that the history leaves, in tsdb's order: by ts if that is
	// designated, and then by id.
	Rows []Row
	// Largest is the greatest [Magnitude] in each column.
	Largest []float64

	dedup   bool // on ts and k
	history []write
}

// Column is a column of a [Table].
type Column struct {
	Name string
	Type vec.Type
}

// write is a step of a table's history.
type write struct {
	kind writeKind
	rows []Row // to insert
	// A delete or update changes the rows whose id leaves this remainder.
	modulus, remainder int64
	column             int
	value              Value
}

type writeKind int

const (
	insert writeKind = iota
	remove
	update
	vacuum
	reopen // which flushes the tail without merging the segments
)

func (w write) changes(r Row) bool { return r[ID].(int64)%w.modulus == w.remainder }

// withHistory returns a table like t that has been through other writes.
func (t Table) withHistory(history []write) *Table {
	t.history, t.Rows = history, nil
	for _, w := range history {
		switch w.kind {
		case insert:
			t.Rows = append(t.Rows, w.rows...)
			if t.dedup {
				t.Rows = lastOfEachKey(t.Rows)
			}
		case remove:
			t.Rows = slices.DeleteFunc(t.Rows, w.changes)
		case update:
			for i, row := range t.Rows {
				if w.changes(row) {
					t.Rows[i] = slices.Clone(row)
					t.Rows[i][w.column] = w.value
				}
			}
		}
	}
	if t.Partition != "" {
		slices.SortStableFunc(t.Rows, func(a, b Row) int { return a[Time].(time.Time).Compare(b[Time].(time.Time)) })
	}
	t.Largest = make([]float64, len(t.Columns))
	for _, row := range t.Rows {
		for c, value := range row {
			t.Largest[c] = max(t.Largest[c], Magnitude(value))
		}
	}
	return &t
}

func lastOfEachKey(rows []Row) []Row {
	last := map[[2]Value]Value{}
	for _, r := range rows {
		last[[2]Value{r[Time], r[Key]}] = r[ID]
	}
	return slices.DeleteFunc(rows, func(r Row) bool { return last[[2]Value{r[Time], r[Key]}] != r[ID] })
}

// without returns t less a column that is not one of the fixed ones.
func (t Table) without(column int) *Table {
	t.Columns = slices.Delete(slices.Clone(t.Columns), column, column+1)
	var history []write
	for _, w := range t.history {
		if w.column == column {
			continue
		}
		if w.column > column {
			w.column--
		}
		w.rows = slices.Clone(w.rows)
		for i, row := range w.rows {
			w.rows[i] = slices.Delete(slices.Clone(row), column, column+1)
		}
		history = append(history, w)
	}
	return t.withHistory(history)
}

// reopenMark stands in a script where the database is closed and opened again.
const reopenMark = "-- reopen the database"

// statements returns the table's history in tsdb's SQL.
func (t *Table) statements() []string {
	create := fmt.Sprintf("CREATE TABLE %s (%s)", t.Name, join(t.Columns, func(c Column) string { return c.Name + " " + c.Type.String() }))
	if t.Partition != "" {
		create += " TIMESTAMP(ts) PARTITION BY " + t.Partition
	}
	if t.dedup {
		create += " DEDUP UPSERT KEYS(ts, k)"
	}
	all := []string{create}
	for _, w := range t.history {
		where := fmt.Sprintf("WHERE id %% %d = %d", w.modulus, w.remainder)
		switch w.kind {
		case insert:
			if len(w.rows) > 0 {
				all = append(all, fmt.Sprintf("INSERT INTO %s VALUES %s", t.Name, Tuples(w.rows)))
			}
		case remove:
			all = append(all, fmt.Sprintf("DELETE FROM %s %s", t.Name, where))
		case update:
			all = append(all, fmt.Sprintf("UPDATE %s SET %s = %s %s", t.Name, t.Columns[w.column].Name, Literal(w.value), where))
		case vacuum:
			all = append(all, "VACUUM TABLE "+t.Name)
		case reopen:
			all = append(all, reopenMark)
		}
	}
	return all
}
