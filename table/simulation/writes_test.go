package simulation

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

var ctx = context.Background()

// author makes up changes. Each of its methods applies one to a model, and
// returns how to do the same to a store.
type author struct {
	*rand.Rand
	source string // also the start of its keys, so that authors never collide
	serial int64  // the last id, value or name made up
	clock  int64
}

// write is a part of a transaction. It can be repeated in another.
type write struct {
	name string
	run  func(*table.Tx) error
}

func pick[T any](a *author, choices ...T) T { return choices[a.IntN(len(choices))] }

func (a *author) oneIn(n int) bool { return a.IntN(n) == 0 }

func (a *author) next() int64 {
	a.serial++
	return a.serial
}

func (a *author) name(prefix string) string { return fmt.Sprint(prefix, a.next()) }

func valueOf(t vec.Type, n int64) vec.Value {
	switch t.Layout() {
	case vec.FloatLayout:
		return vec.FloatValue(t, float64(n))
	case vec.TextLayout:
		return vec.Value{Type: t, Valid: true, Text: fmt.Sprint("more than a header holds ", n)}
	}
	return vec.IntValue(t, n)
}

// rows returns rows of which many tie in time, and some are days late.
func (a *author) rows(r *relation, n int) []row {
	a.clock += int64(a.IntN(3)) * 4 * hour
	rows := make([]row, n)
	for i := range rows {
		x := make(row, len(r.columns))
		x[timeColumn] = vec.IntValue(vec.Timestamp, a.clock-int64(a.IntN(pick(a, 2, 2, 20)))*4*hour)
		x[keyColumn] = vec.Value{Type: vec.Symbol, Valid: true, Text: a.source + pick(a, "a", "b", "c")}
		if a.source == sources[0] && a.oneIn(5) {
			x[keyColumn] = vec.Value{}
		}
		x[idColumn] = vec.IntValue(vec.Long, a.next())
		for c := valueColumn; c < len(x); c++ {
			if !a.oneIn(4) {
				x[c] = valueOf(r.columns[c].Type, a.Int64N(100))
			}
		}
		rows[i] = x
	}
	return rows
}

func batchOf(t *table.Table, rows []row) *vec.Batch {
	b := &vec.Batch{Rows: len(rows)}
	for i, c := range t.Columns {
		b.Cols = append(b.Cols, vec.New(c.Type))
		for _, x := range rows {
			b.Cols[i].AppendValue(x[i])
		}
	}
	return b
}

// onTable returns a write that looks its table up first.
func onTable(name, what string, run func(*table.Tx, *table.Table) error) write {
	return write{name + ": " + what, func(tx *table.Tx) error {
		t, ok := tx.Table(name)
		if !ok {
			return fmt.Errorf("the transaction does not see table %s", name)
		}
		return run(tx, t)
	}}
}

func (a *author) insert(d *database, name string) write {
	rows := a.rows(d.tables[name], 1+a.IntN(5))
	d.tables[name].insert(rows)
	return onTable(name, fmt.Sprint("insert ", rows), func(tx *table.Tx, t *table.Table) error {
		return tx.Insert(t, batchOf(t, rows))
	})
}

// load writes the later half of its rows first, as parallel writers may.
func (a *author) load(d *database, name string) write {
	rows := a.rows(d.tables[name], pick(a, 2, 8, 50))
	d.tables[name].insert(rows)
	return onTable(name, fmt.Sprint("load ", rows), func(tx *table.Tx, t *table.Table) error {
		load, err := tx.NewLoad(t, table.LoadOptions{})
		if err != nil {
			return err
		}
		defer load.Abort()
		half := len(rows) / 2
		for _, start := range []int{half, 0} {
			b := batchOf(t, rows[start:start+half])
			b.Pos = int64(start)
			if err := load.NewWriter().Write(b); err != nil {
				return err
			}
		}
		_, err = load.Finish(ctx)
		return err
	})
}

// ids is a choice of rows.
type ids []int64

func (chosen ids) has(x row) bool { return slices.Contains(chosen, x.id()) }

// choose passes over rows that may expire meanwhile, which would be a conflict.
func (a *author) choose(r *relation) (chosen ids) {
	rarity := pick(a, 2, 5, 1+len(r.rows))
	for _, x := range r.rows {
		if a.oneIn(rarity) && x.time() >= r.floor {
			chosen = append(chosen, x.id())
		}
	}
	return chosen
}

// change deletes rows as the transaction sees them or, given a value, updates them.
func change(tx *table.Tx, t *table.Table, chosen ids, value vec.Value) error {
	snapshot, err := tx.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	t, _ = snapshot.Table(t.Name)
	var found []table.Rows
	err = scan(snapshot, t, func(s *partition.Segment, at int, x row) {
		if !chosen.has(x) {
			return
		}
		if len(found) == 0 || found[len(found)-1].Segment != s {
			found = append(found, table.Rows{Segment: s, Values: vec.NewBatch(vec.Long)})
		}
		last := &found[len(found)-1]
		last.Rows = append(last.Rows, uint32(at))
		last.Values.Cols[0].AppendValue(value)
		last.Values.Rows++
	})
	switch {
	case err != nil:
		return err
	case value.Valid:
		return tx.Update(ctx, t, []int{valueColumn}, found)
	}
	return tx.Delete(t, found)
}

// change is the model of the function of that name.
func (r *relation) change(chosen ids, value vec.Value) {
	if !value.Valid {
		r.remove(chosen.has)
	}
	r.rewrite(func(x row) row {
		if chosen.has(x) {
			x[valueColumn] = value
		}
		return x
	})
}

// newValue returns what [change] takes to delete, or to update.
func (a *author) newValue() vec.Value {
	return pick(a, vec.Value{}, vec.IntValue(vec.Long, -a.next()))
}

func changeOf(name string, chosen ids, value vec.Value) write {
	what := fmt.Sprint("delete ", chosen)
	if value.Valid {
		what = fmt.Sprint("update ", chosen, " to ", value.Int)
	}
	return onTable(name, what, func(tx *table.Tx, t *table.Table) error { return change(tx, t, chosen, value) })
}

func (a *author) deleteOrUpdate(d *database, name string) write {
	chosen, value := a.choose(d.tables[name]), a.newValue()
	d.tables[name].change(chosen, value)
	return changeOf(name, chosen, value)
}

func (a *author) position(d *database) write {
	position := d.positions[a.source] + 1
	d.positions[a.source] = position
	return write{fmt.Sprint("position ", position), func(tx *table.Tx) error {
		tx.SetPosition(a.source, position)
		return nil
	}}
}

func create(d *database, name string, timed, dedup bool) write {
	r := &relation{timed: timed, dedup: dedup, floor: math.MinInt64, columns: []table.Column{
		{Name: "ts", Type: vec.Timestamp}, {Name: "key", Type: vec.Symbol}, {Name: "id", Type: vec.Long}, {Name: "value", Type: vec.Long},
	}}
	d.tables[name] = r
	schema := table.Schema{Name: name, Columns: slices.Clone(r.columns), Time: -1}
	if timed {
		schema.Time, schema.PartitionBy = timeColumn, partition.Day
	}
	if dedup {
		schema.DedupKeys = []int{timeColumn, keyColumn}
	}
	return write{fmt.Sprintf("%s: create, timed=%t dedup=%t", name, timed, dedup), func(tx *table.Tx) error { return tx.Create(schema) }}
}

func (a *author) addColumn(d *database, name string) write {
	r, c := d.tables[name], table.Column{Name: a.name("c"), Type: pick(a, vec.Long, vec.Double, vec.Varchar)}
	r.columns = append(r.columns, c)
	r.rewrite(func(x row) row { return append(x, vec.Value{}) })
	return write{fmt.Sprint(name, ": add column ", c), func(tx *table.Tx) error { return tx.AddColumn(name, c) }}
}

// commit runs writes in a transaction, and ends it.
func commit(tx *table.Tx, writes ...write) error {
	defer tx.Rollback()
	for _, w := range writes {
		if err := w.run(tx); err != nil {
			return err
		}
	}
	return tx.Commit(ctx)
}
