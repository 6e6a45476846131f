package simulation

import (
	"fmt"
	"math"
	"slices"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// sources are the names under which commits carry positions.
var sources = []string{"s0", "s1", "s2", "s3"}

func readStore(store *table.Store) (*database, error) {
	snapshot, err := store.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	return readSnapshot(snapshot)
}

func readSnapshot(snapshot *table.Snapshot) (d *database, err error) {
	d = newDatabase()
	for _, source := range sources {
		if position, ok := snapshot.Position(source); ok {
			d.positions[source] = position
		}
	}
	for _, t := range snapshot.Tables() {
		if d.tables[t.Name], err = readTable(snapshot, t); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func readTable(snapshot *table.Snapshot, t *table.Table) (*relation, error) {
	r := &relation{timed: t.Time >= 0, dedup: len(t.DedupKeys) > 0, ttlDays: t.TTL.N, floor: math.MinInt64}
	for _, c := range t.Columns {
		r.columns = append(r.columns, table.Column{Name: c.Name, Type: c.Type})
	}
	err := scan(snapshot, t, func(_ *partition.Segment, _ int, x row) { r.rows = append(r.rows, x) })
	if err == nil && t.Rows() != int64(len(r.rows)) {
		err = fmt.Errorf("table %s counts %d rows, but has %d", t.Name, t.Rows(), len(r.rows))
	}
	r.settle()
	return r, err
}

// scan visits a table's live rows as they are stored.
func scan(snapshot *table.Snapshot, t *table.Table, visit func(s *partition.Segment, at int, x row)) error {
	for _, p := range t.Partitions(math.MinInt64, math.MaxInt64) {
		for _, s := range p.Segments {
			rows, err := readSegment(snapshot, t, s)
			if err != nil {
				return err
			}
			for at, x := range rows {
				if !s.Dead.Has(at) {
					visit(s, at, x)
				}
			}
			if t.Time >= 0 && !inOrder(rows, max(p.MinTime, s.MinTime), min(p.MaxTime, s.MaxTime)) {
				return fmt.Errorf("a segment of table %s is out of order or out of its bounds: %v", t.Name, rows)
			}
		}
	}
	return nil
}

func inOrder(rows []row, minTime, maxTime int64) bool {
	times := []int64{minTime}
	for _, x := range rows {
		times = append(times, x.time())
	}
	return slices.IsSorted(append(times, maxTime))
}

func readSegment(snapshot *table.Snapshot, t *table.Table, s *partition.Segment) ([]row, error) {
	rows := slices.Collect(slices.Chunk(make(row, s.Rows*len(t.Columns)), len(t.Columns)))
	var scratch column.Scratch
	for i, c := range t.Columns {
		reader, err := snapshot.Column(s, c)
		if err != nil {
			return nil, err
		}
		v := vec.New(c.Type)
		for at := range rows {
			if at%vec.BatchRows == 0 {
				if err := reader.Read(v, at/vec.BatchRows, nil, &scratch); err != nil {
					return nil, err
				}
			}
			if value := v.Value(at % vec.BatchRows); value.Valid {
				rows[at][i] = value
			}
		}
	}
	return rows, nil
}
