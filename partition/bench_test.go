package partition

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/sched"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/vec"
)

var ticks = Shape{Fields: []Field{{ID: 1, Type: vec.Timestamp}, {ID: 2, Type: vec.Symbol}, {ID: 3, Type: vec.Double}, {ID: 4, Type: vec.Long}}, Period: Day}

const benchRows = 1 << 16

// feed makes ticks. A late row repeats the time and series of an earlier one.
type feed struct {
	*rand.Rand
	names  *vec.Vector
	next   int
	late   float64
	reach  int  // how many rows back
	shared bool // whether all series report at each time
	coded  bool
}

func newFeed(series int, late float64) *feed {
	f := &feed{Rand: rand.New(rand.NewPCG(1, 1)), names: vec.New(vec.Symbol), late: late, reach: 200_000}
	for _, i := range f.Perm(series) {
		f.names.AppendText(fmt.Appendf(nil, "host_%d", i))
	}
	return f
}

func (f *feed) batch(rows int) *vec.Batch {
	b, codes, series := vec.NewBatch(vec.Timestamp, vec.Symbol, vec.Double, vec.Long), make([]uint32, rows), f.names.Len()
	for row := range rows {
		i := f.next
		if i > 0 && f.Float64() < f.late {
			i -= 1 + f.IntN(min(i, f.reach))
		} else {
			f.next++
		}
		time, scattered := 100*i+i*i%97, int(uint32(i*i)*0x9e3779b1>>8)
		if codes[row] = uint32(scattered % series); f.shared {
			time, codes[row] = 1_000_000*(i/series), uint32(i%series)
		}
		b.Cols[0].AppendInt(int64(time))
		b.Cols[2].AppendFloat(float64(f.IntN(100_000)) / 100)
		b.Cols[3].AppendInt(f.Int64N(10_000))
	}
	if b.Rows = rows; f.coded {
		b.Cols[1].Dict, b.Cols[1].Codes = vec.NewDictionary(f.names, false), codes
	} else {
		b.Cols[1].AppendRows(f.names, codes)
	}
	return b
}

func (f *feed) segments(b *testing.B, count, rows int) (segments []*Segment) {
	for range count {
		added, err := InMemory(ticks, f.batch(rows))
		require.NoError(b, err)
		segments = append(segments, added...)
	}
	return segments
}

func perRow(b *testing.B, rows int, run func() error) {
	b.ReportAllocs()
	for b.Loop() {
		if err := run(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

func BenchmarkInMemory(b *testing.B) {
	for _, rows := range []int{1, 4096, benchRows} {
		for _, series := range []int{500, 100_000} {
			for _, coded := range []bool{false, true} {
				b.Run(fmt.Sprintf("rows=%d/series=%d/coded=%t", rows, series, coded), func(b *testing.B) {
					f := newFeed(series, 0.1)
					f.next, f.coded = f.reach, coded
					batch := f.batch(rows)
					perRow(b, rows, func() error {
						_, err := InMemory(ticks, batch)
						return err
					})
				})
			}
		}
	}
}

// BenchmarkMerge flushes on one thread, and leaves out the syncs.
func BenchmarkMerge(b *testing.B) {
	for _, series := range []int{500, 100_000} {
		for _, late := range []float64{0, 0.1} {
			b.Run(fmt.Sprintf("series=%d/late=%g", series, late), func(b *testing.B) {
				f, inputs := newFixtureIn(b, vfs.OS{}, b.TempDir()), newFeed(series, late).segments(b, 16, benchRows)
				perRow(b, 16*benchRows, func() error {
					r := f.dir.NewRewrite(f.lease, sched.New(1), f.pool.NewAccount())
					_, err := r.Merge(b.Context(), ticks, inputs)
					b.StopTimer()
					r.Discard()
					b.StartTimer()
					return err
				})
			})
		}
	}
}

func BenchmarkMergeInMemory(b *testing.B) {
	for _, rows := range []int{1, 64, 2048} {
		b.Run(fmt.Sprintf("rows=%d", 2*rows), func(b *testing.B) {
			f, inputs := newFixture(b, 0), newFeed(500, 0).segments(b, 2, rows)
			perRow(b, 2*rows, func() error {
				_, err := f.dir.NewMemoryRewrite(f.lease).Merge(b.Context(), ticks, inputs)
				return err
			})
		})
	}
}

// BenchmarkSupersede adds a batch after 2 million rows on disk and four batches in memory.
func BenchmarkSupersede(b *testing.B) {
	for _, shared := range []bool{false, true} {
		for _, reach := range []int{1000, 200_000, 2_000_000} {
			b.Run(fmt.Sprintf("shared=%t/reach=%d", shared, reach), func(b *testing.B) {
				f, feed := newFixtureIn(b, vfs.OS{}, b.TempDir()), newFeed(100_000, 0.1)
				feed.shared, feed.reach = shared, reach
				r := f.rewrite()
				m, err := r.Merge(b.Context(), ticks, feed.segments(b, 32, benchRows))
				require.NoError(b, err)
				require.NoError(b, r.Finish())
				older, added := append([]*Segment{m.Segment}, feed.segments(b, 4, benchRows)...), feed.segments(b, 1, benchRows)[0]
				perRow(b, benchRows, func() error {
					_, _, err := f.lease.Supersede(ticks, ticks.Fields[1:2], older, added)
					return err
				})
			})
		}
	}
}
