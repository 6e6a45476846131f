package tsdb_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

const (
	bucketsOfHost = "SELECT ts, max(usage) FROM cpu WHERE host = $1 AND ts >= $2 AND ts < $3 SAMPLE BY 1m"
	totalsOfHost  = "SELECT avg(usage), max(usage) FROM cpu WHERE host = $1 AND ts >= $2 AND ts < $3"
	longGrouping  = "SELECT host, usage, count(*) AS n FROM cpu GROUP BY host, usage ORDER BY n DESC LIMIT 3"
)

// fleet is a table of hosts that each report every ten seconds.
type fleet struct {
	hosts, hours int
	spareColumns int
	partitionBy  string
	unflushed    bool // the rows come in small commits, and stay in memory

	db    *tsdb.DB
	names []any
	// newest, once rows are arriving, is the Unix time of the last.
	newest *atomic.Int64
}

var fleetStart = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func (f fleet) open(b *testing.B) *fleet {
	var err error
	f.db, err = tsdb.Open(b.TempDir())
	require.NoError(b, err)
	b.Cleanup(func() { assert.NoError(b, f.db.Close()) })
	var spare strings.Builder
	for i := range f.spareColumns {
		fmt.Fprintf(&spare, ", spare_%d LONG", i)
	}
	_, err = f.db.Exec(b.Context(), fmt.Sprintf("CREATE TABLE cpu (ts TIMESTAMP, host SYMBOL, usage DOUBLE%s) TIMESTAMP(ts) PARTITION BY %s", &spare, f.partitionBy))
	require.NoError(b, err)
	rows := f.hosts * f.hours * 360
	step := rows
	if f.unflushed {
		step = f.hosts * 30
	}
	for first := 0; first < rows; first += step {
		_, err = f.db.Exec(b.Context(), `INSERT INTO cpu (ts, host, usage)
			SELECT ($1 + ((x - 1 + $2 - (x - 1) % $3) / $3)::LONG * 10000000)::TIMESTAMP, 'host_' || (x - 1) % $3, x * 7919 % 10007 / 100.0 FROM long_sequence($4)`,
			fleetStart.UnixMicro(), first, f.hosts, step)
		require.NoError(b, err)
	}
	for i := range f.hosts {
		f.names = append(f.names, fmt.Sprint("host_", i))
	}
	return &f
}

// ask runs a query about some host, and reads its rows. It is about the last hour
// if rows are arriving, and otherwise about any.
func (f *fleet) ask(query func(context.Context, ...any) (*tsdb.Rows, error)) error {
	from := fleetStart.Add(time.Duration(rand.IntN((f.hours-1)*60+1)) * time.Minute)
	if f.newest != nil {
		from = time.Unix(f.newest.Load(), 0).Add(-time.Hour)
	}
	rows, err := query(context.Background(), f.names[rand.IntN(f.hosts)], from, from.Add(time.Hour))
	if err != nil {
		return err
	}
	defer rows.Close()
	var usage float64
	for dest := []any{nil, &usage}; rows.Next(); {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (f *fleet) byText(sql string) func(context.Context, ...any) (*tsdb.Rows, error) {
	return func(ctx context.Context, args ...any) (*tsdb.Rows, error) { return f.db.Query(ctx, sql, args...) }
}

// BenchmarkServe times small queries from one client. The tables of few hosts
// have so little to read that they show what a query costs to set up.
func BenchmarkServe(b *testing.B) {
	for _, c := range []struct {
		name string
		fleet
	}{
		{"small", fleet{hosts: 4, hours: 48, partitionBy: "DAY"}},
		{"wide", fleet{hosts: 4, hours: 48, partitionBy: "DAY", spareColumns: 102}},
		{"partitions", fleet{hosts: 4, hours: 1000, partitionBy: "HOUR"}},
		{"tail", fleet{hosts: 100, hours: 2, partitionBy: "DAY", unflushed: true}},
		{"large", fleet{hosts: 1000, hours: 6, partitionBy: "DAY"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := c.open(b)
			prepared, err := f.db.Prepare(b.Context(), bucketsOfHost)
			require.NoError(b, err)
			run := func(name string, query func(context.Context, ...any) (*tsdb.Rows, error)) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if err := f.ask(query); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
			run("prepared", prepared.Query)
			run("buckets", f.byText(bucketsOfHost))
			run("totals", f.byText(totalsOfHost))
		})
	}
}

// BenchmarkCrowd has 64 clients ask without a pause while rows arrive, alone and
// beside a long query.
func BenchmarkCrowd(b *testing.B) {
	f := fleet{hosts: 1000, hours: 12, partitionBy: "DAY"}.open(b)
	ingest := f.ingest(b)
	long := func(ctx context.Context) error {
		_, err := f.db.Exec(ctx, longGrouping)
		return err
	}
	b.Run("ingest", func(b *testing.B) {
		defer repeat(b, "commit", ingest)()
		f.crowd(b)
	})
	b.Run("ingest+long", func(b *testing.B) {
		defer repeat(b, "commit", ingest)()
		defer repeat(b, "long", long)()
		f.crowd(b)
	})
}

func (f *fleet) crowd(b *testing.B) {
	var clients sync.WaitGroup
	var asked atomic.Int64
	waits := make([]time.Duration, b.N)
	for range 64 {
		clients.Go(func() {
			for i := asked.Add(1); i <= int64(b.N); i = asked.Add(1) {
				start := time.Now()
				assert.NoError(b, f.ask(f.byText(bucketsOfHost)))
				waits[i-1] = time.Since(start)
			}
		})
	}
	clients.Wait()
	slices.Sort(waits)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "queries/s")
	b.ReportMetric(waits[b.N*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(waits[b.N-1].Seconds()*1000, "worst-ms")
}

// ingest returns a function that commits the next ten reports of each host, and
// rests for as long as 100,000 rows a second allow.
func (f *fleet) ingest(b *testing.B) func(context.Context) error {
	type report struct {
		TS    time.Time
		Host  string
		Usage float64
	}
	next, reports := fleetStart.Add(time.Duration(f.hours)*time.Hour), make([]report, 10*f.hosts)
	f.newest = new(atomic.Int64)
	f.newest.Store(next.Unix())
	return func(context.Context) error {
		defer func() { f.newest.Store(next.Unix()) }()
		rested := time.After(time.Duration(len(reports)) * time.Second / 100_000)
		defer func() { <-rested }()
		for i := range reports {
			if i%f.hosts == 0 {
				next = next.Add(10 * time.Second)
			}
			reports[i] = report{next, f.names[i%f.hosts].(string), float64(i % 100)}
		}
		return tsdb.Insert(b.Context(), f.db, "cpu", reports)
	}
}

// repeat does some work again and again until stop, which reports its mean time.
func repeat(b *testing.B, name string, work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() {
		start, done := time.Now(), 0
		for ; ctx.Err() == nil; done++ {
			if err := work(ctx); ctx.Err() == nil {
				assert.NoError(b, err)
			}
		}
		b.ReportMetric(time.Since(start).Seconds()*1000/float64(max(done, 1)), name+"-ms")
	})
	return func() {
		cancel()
		running.Wait()
	}
}
