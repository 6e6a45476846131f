package prove

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tsdb/tsdb/vec"
)

var optionalColumns = []Column{
	{"flag", vec.Bool}, {"i8", vec.Byte}, {"i16", vec.Short}, {"i32", vec.Int}, {"i64", vec.Long}, {"n", vec.Long},
	{"f32", vec.Float}, {"f64", vec.Double}, {"x", vec.Double},
	{"d9", vec.DecimalOf(9, 2)}, {"d18", vec.DecimalOf(18, 4)}, {"d30", vec.DecimalOf(30, 6)},
	{"dt", vec.Date}, {"us", vec.Timestamp}, {"ns", vec.TimestampNS}, {"span", vec.Interval},
	{"str", vec.Varchar}, {"txt", vec.Varchar}, {"tag", vec.Symbol}, {"uid", vec.UUID}, {"bin", vec.Binary}, {"ip", vec.IPv4},
	{"longs", vec.ArrayOf(vec.Long)}, {"doubles", vec.ArrayOf(vec.Double)}, {"texts", vec.ArrayOf(vec.Varchar)},
}

// drawer draws the tables of one round.
type drawer struct {
	*rand.Rand
	peer Peer
	// All times lie around one period, so that those of different tables meet.
	start  time.Time
	period time.Duration
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func drawTables(rng *rand.Rand, peer Peer, mayBeLarge bool) []*Table {
	d := drawer{Rand: rng, peer: peer, period: oneOf(rng, time.Minute, 5*time.Hour, 72*time.Hour, 2000*time.Hour)}
	// A leap day, changes of the clocks, a new year, and the epoch.
	d.start = oneOf(rng, day(2024, 2, 28), day(2024, 3, 30), day(2023, 10, 28), day(2020, 12, 31), day(1970, 1, 1).Add(-d.period/2))
	if !peer.HoldsValue(vec.Timestamp, d.start) {
		d.start = day(1970, 1, 1)
	}
	sizes := []int{10 + d.IntN(50), 5 + d.IntN(25), oneOf(rng, 0, 1, 2, 4, 6, 8, 8), 50 + d.IntN(250)}
	if mayBeLarge {
		switch roll := d.IntN(40); {
		case roll == 0:
			sizes[3] = 70_000 + d.IntN(70_000) // several morsels
		case roll < 6:
			sizes[3] = 4000 + d.IntN(9000) // several blocks
		}
	}
	tables := make([]*Table, len(sizes))
	for i, rows := range sizes {
		tables[i] = d.table(fmt.Sprint("t", i), rows)
	}
	return tables
}

func day(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (d drawer) table(name string, rows int) *Table {
	t := Table{Name: name, Columns: []Column{{"id", vec.Long}, {"ts", vec.Timestamp}, {"k", vec.Int}, {"sym", vec.Symbol}}}
	if name == "t0" || d.IntN(4) > 0 {
		t.Partition, t.dedup = "MONTH", d.IntN(4) == 0
		if d.period < 100*time.Hour {
			t.Partition = oneOf(d.Rand, "DAY", "DAY", "YEAR")
		}
		if d.period < 10*time.Hour && d.IntN(2) == 0 {
			t.Partition = "HOUR"
		}
	}
	keys, symbols := oneOf(d.Rand, 3, 6, 20), oneOf(d.Rand, 2, 4, 7)
	sources := []source{
		func(row int) Value { return int64(row) },
		d.times(rows),
		d.withNulls(vec.Int, func(int) Value { return int64(d.IntN(keys)) }),
		d.withNulls(vec.Symbol, func(int) Value { return words[d.IntN(symbols)] }),
	}
	for _, c := range optionalColumns {
		if d.peer.HoldsType(c.Type) && d.IntN(100) < 45 {
			t.Columns, sources = append(t.Columns, c), append(sources, d.column(c.Type))
		}
	}
	all := make([]Row, rows)
	for i := range all {
		all[i] = make(Row, len(sources))
		for c, draw := range sources {
			all[i][c] = draw(i)
		}
	}
	return t.withHistory(d.history(all, sources))
}

// times rise through the period, with ties and late rows.
func (d drawer) times(rows int) source {
	step := d.period / time.Duration(rows+1)
	grain := oneOf(d.Rand, time.Microsecond, time.Second, d.period/60, d.period/12)
	jitter, latePercent := oneOf(d.Rand, 1, step), oneOf(d.Rand, 0, 0, 5, 30, 100)
	return func(row int) Value {
		if d.IntN(100) < latePercent {
			row = d.IntN(rows)
		}
		return d.start.Add((step*time.Duration(row) + time.Duration(d.Int64N(int64(jitter)))).Truncate(grain))
	}
}

// history inserts the rows in a few batches, with other writes between them.
func (d drawer) history(rows []Row, sources []source) (history []write) {
	for batches := 1 + d.IntN(4); batches > 0; batches-- {
		n := len(rows)
		if batches > 1 {
			n = d.IntN(n + 1)
		}
		history, rows = append(history, write{kind: insert, rows: slices.Clip(rows[:n])}), rows[n:]
		for range d.IntN(3) {
			w := write{kind: oneOf(d.Rand, remove, update, vacuum, reopen), modulus: oneOf[int64](d.Rand, 3, 7, 50)}
			w.remainder = d.Int64N(w.modulus)
			if w.kind == update {
				w.column = Symbol + d.IntN(len(sources)-Symbol)
				w.value = sources[w.column](0)
			}
			history = append(history, w)
		}
	}
	return history
}
