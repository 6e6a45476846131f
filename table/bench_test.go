package table

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs/memfs"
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
				l, err := startLoad(s, wide, account(limit))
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
				_, err = commitLoad(b.Context(), l)
				require.NoError(b, err)
				b.ReportMetric(float64(len(segmentsOf(current(s, "wide")))), "segments")
			}
			b.ReportMetric(float64(b.N*batches*vec.BatchRows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

func BenchmarkCommitOneRow(b *testing.B) {
	for _, writers := range []int{1, 64} {
		b.Run(fmt.Sprint(writers, "writers"), func(b *testing.B) {
			s := open(b, b.TempDir(), Options{})
			require.NoError(b, s.Create(schema("t", partition.Day)))
			b.ReportAllocs()
			var done atomic.Int64
			var group sync.WaitGroup
			for range writers {
				group.Go(func() {
					for n := done.Add(1); n <= int64(b.N); n = done.Add(1) {
						assert.NoError(b, insert(s, "t", row{time: n, id: n, text: "one"}))
					}
				})
			}
			group.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commits/s")
		})
	}
}

// BenchmarkStream commits ticks 65,536 at a time, with a tenth of them late.
func BenchmarkStream(b *testing.B) {
	const rows = 1 << 16
	for _, name := range []string{"ordered", "late", "dedup"} {
		b.Run(name, func(b *testing.B) {
			s, table, random := open(b, b.TempDir(), Options{}), schema("t", partition.Day), rand.New(rand.NewPCG(1, 1))
			if name == "dedup" {
				dedup(&table)
			}
			require.NoError(b, s.Create(table))
			ticks := make([]row, rows)
			for i := range ticks {
				ticks[i] = row{int64(i) * 1000, random.Int64N(1000), float64(random.IntN(10000)) / 100, fmt.Sprint("SYM", random.IntN(100))}
				if name != "ordered" && i%10 == 0 {
					ticks[i].time -= 1000 * random.Int64N(4*rows)
				}
			}
			batch := batchOf(0, ticks...)
			for b.Loop() {
				tx := begin(b, s)
				require.NoError(b, tx.Insert(current(s, "t"), batch))
				require.NoError(b, tx.Commit(b.Context()))
				for i := range batch.Cols[0].Ints {
					batch.Cols[0].Ints[i] += rows * 1000
				}
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric(float64(s.Stats().Stalls), "stalls")
		})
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

// BenchmarkLargeCatalog commits single rows beside many partitions or tables.
func BenchmarkLargeCatalog(b *testing.B) {
	for _, size := range []struct{ tables, partitions int }{{1, 1}, {1, 70_000}, {5000, 1}} {
		s, rows := open(b, memDir, Options{FS: memfs.New()}), make([]row, size.partitions)
		for i := range rows {
			rows[i].time = int64(i) * hour
		}
		for i := range size.tables {
			require.NoError(b, s.Create(schema(fmt.Sprint("t", i), partition.Hour)))
			require.NoError(b, insert(s, fmt.Sprint("t", i), rows...))
		}
		require.NoError(b, s.Maintain(b.Context()))
		b.Run(fmt.Sprint(size.tables, "x", size.partitions), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, insert(s, "t0", row{}))
			}
		})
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
