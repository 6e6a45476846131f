package table

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/vec"
)

// wideBatches returns batches like a web log's: 105 columns, 28 of them text,
// most nearly constant and a few nearly unique, in no order over 17 days.
func wideBatches(n int) (Schema, []*vec.Batch) {
	s := Schema{Name: "wide", PartitionBy: partition.Day, Columns: []Column{{Name: "ts", Type: vec.Timestamp}}}
	for i := 1; i < 105; i++ {
		s.Columns = append(s.Columns, Column{Name: fmt.Sprint("c", i), Type: vec.Long})
		if i <= 28 {
			s.Columns[i].Type = vec.Varchar
		}
	}
	random, batches := rand.New(rand.NewPCG(1, 1)), make([]*vec.Batch, n)
	for i := range batches {
		batches[i] = &vec.Batch{Rows: vec.BatchRows}
		for j, c := range s.Columns {
			v, distinct := vec.New(c.Type), []int64{1, 2, 2, 10, 100, 3000, 1 << 40}[j%7]
			for range vec.BatchRows {
				switch x := random.Int64N(distinct); {
				case j == 0:
					v.AppendInt(random.Int64N(17*86400) * 1e6)
				case !c.Type.IsText():
					v.AppendInt(x)
				case distinct > 3000:
					v.AppendText(fmt.Appendf(nil, "http://example.com/catalog/section/%d/page.html?from=search", x))
				default:
					v.AppendText(fmt.Append(nil, x))
				}
			}
			batches[i].Cols = append(batches[i].Cols, v)
		}
	}
	return s, batches
}

func BenchmarkLoad(b *testing.B) {
	const batches = 512
	wide, samples := wideBatches(32)
	for _, limit := range []int64{4 << 30, 128 << 20} {
		b.Run(fmt.Sprint(limit>>20, "MB"), func(b *testing.B) {
			for b.Loop() {
				s := open(b, b.TempDir(), Options{})
				l, err := s.NewTableLoad(wide, account(limit))
				require.NoError(b, err)
				writers := make([]*Writer, s.options.Scheduler.Threads())
				for i := range writers {
					writers[i] = l.NewWriter()
				}
				require.NoError(b, s.options.Scheduler.Each(b.Context(), batches, func(worker, i int) error {
					batch := *samples[i%len(samples)]
					batch.Pos = int64(i) * vec.BatchRows
					return writers[worker].Write(&batch)
				}))
				_, err = l.Commit(b.Context())
				require.NoError(b, err)
				b.ReportMetric(float64(len(segmentsOf(current(s, "wide")))), "segments")
			}
			b.ReportMetric(float64(b.N*batches*vec.BatchRows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

func BenchmarkInsertOneRow(b *testing.B) {
	s := open(b, b.TempDir(), Options{})
	require.NoError(b, s.Create(schema("t", partition.Day)))
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, insert(s, "t", row{text: "one"}))
	}
}

func BenchmarkManyPartitions(b *testing.B) {
	rows := make([]row, 70_000)
	for i := range rows {
		rows[i].time = int64(i) * hour
	}
	for b.Loop() {
		s := open(b, b.TempDir(), Options{})
		require.NoError(b, s.Create(schema("t", partition.Hour)))
		require.NoError(b, insert(s, "t", rows...))
		requireRows(b, rows, stored(b, s, "t"))
	}
}

func BenchmarkColumn(b *testing.B) {
	s := open(b, b.TempDir(), Options{})
	require.NoError(b, s.Create(schema("t", partition.Day)))
	require.NoError(b, insert(s, "t", row{}))
	snap, t := snapshot(b, s), current(s, "t")
	seg := segmentsOf(t)[0]
	for b.Loop() {
		if _, err := snap.Column(seg, t.Columns[1]); err != nil {
			b.Fatal(err)
		}
	}
}
