package bind

import (
	"fmt"
	"math"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

func allPartitions(t *table.Table) []*partition.Partition {
	return t.Partitions(math.MinInt64, math.MaxInt64)
}

var partitionLayouts = map[partition.Period]string{
	partition.Hour: "2006-01-02T15", partition.Day: "2006-01-02", partition.Month: "2006-01", partition.Year: "2006",
}

// partitionName returns QuestDB's name for a partition.
func partitionName(t *table.Table, p *partition.Partition) string {
	if t.PartitionBy == partition.None {
		return "default"
	}
	start := calendar.ToTime(p.Start, t.Columns[t.Time].Type.TickNanos())
	if t.PartitionBy == partition.Week {
		year, week := start.ISOWeek()
		return fmt.Sprintf("%04d-W%02d", year, week)
	}
	return start.Format(partitionLayouts[t.PartitionBy])
}

func (b *binder) listPartitions(t *table.Table) (*relation, error) {
	time := vec.Timestamp
	if t.Time >= 0 {
		time = t.Columns[t.Time].Type
	}
	l := newListing(
		typed("index", vec.Long), typed("partitionBy", vec.Varchar), typed("name", vec.Varchar),
		typed("minTimestamp", time), typed("maxTimestamp", time), typed("numRows", vec.Long),
		typed("diskSize", vec.Long), typed("active", vec.Bool), typed("segments", vec.Long), typed("deadRows", vec.Long),
	)
	partitions := allPartitions(t)
	for i, p := range partitions {
		bounds, err := b.liveBounds(t, p)
		if err != nil {
			return nil, err
		}
		var live, dead, size int64
		for _, s := range p.Segments {
			live, dead = live+int64(s.Live()), dead+int64(s.Dead.Count())
			if !s.InMemory() {
				size += s.Bytes()
			}
		}
		l.add(long(i), vec.TextValue(t.PartitionBy.String()), vec.TextValue(partitionName(t, p)), bounds[0], bounds[1], long(live),
			long(size), vec.BoolValue(i == len(partitions)-1), long(len(p.Segments)), long(dead))
	}
	return l.relation(), nil
}

// liveBounds returns the first and last time in some partitions, or two NULLs.
func (b *binder) liveBounds(t *table.Table, partitions ...*partition.Partition) ([]vec.Value, error) {
	bounds := make([]vec.Value, 2)
	for _, p := range partitions {
		for _, s := range p.Segments {
			if t.Time < 0 || s.Live() == 0 {
				continue
			}
			first, err := b.liveTime(t, s, 0, s.MinTime, 1)
			if err != nil {
				return nil, err
			}
			last, err := b.liveTime(t, s, s.Rows-1, s.MaxTime, -1)
			if err != nil {
				return nil, err
			}
			if !bounds[0].Valid || first.Int < bounds[0].Int {
				bounds[0] = first
			}
			if !bounds[1].Valid || last.Int > bounds[1].Int {
				bounds[1] = last
			}
		}
	}
	return bounds, nil
}

// liveTime returns the time of the first live row that it meets, stepping from
// one end of a segment. Only if the row at that end is dead is anything read.
func (b *binder) liveTime(t *table.Table, s *partition.Segment, end int, endTime int64, step int) (vec.Value, error) {
	time, row := t.Columns[t.Time], end
	for s.Dead.Has(row) {
		row += step
	}
	if row == end {
		return vec.IntValue(time.Type, endTime), nil
	}
	r, err := b.Snapshot.Column(s, time)
	if err != nil {
		return vec.Value{}, err
	}
	var v vec.Vector
	if err := r.Read(&v, row/vec.BatchRows, []uint32{uint32(row % vec.BatchRows)}, new(column.Scratch)); err != nil {
		return vec.Value{}, err
	}
	return vec.IntValue(time.Type, v.Ints[0]), nil
}
