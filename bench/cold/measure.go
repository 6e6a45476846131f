package cold

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/bench/race"
	"github.com/tsdb/tsdb/connect/s3"
)

const (
	maxTrips = 4
	maxShare = 0.05
	maxTime  = time.Second

	timedDelay = 50 * time.Millisecond
	timedRuns  = 3
	// countedDelay is so long that no request is late for its round trip.
	countedDelay = 500 * time.Millisecond

	location = "s3://" + bucket + "/measured"
	hosts    = 200
)

// Measurement times look-ups in cold storage, each with an empty cache.
type Measurement struct {
	Dir string
	// LoadLogs makes the table of the logs workload, and Rows is also that of the readings.
	LoadLogs []string
	Rows     int
	Threads  int
	Out      io.Writer
}

type lookUp struct{ name, table, query string }

// Every query is bounded in time, as a reader's must be.
var lookUps = []lookUp{
	{"rare word", "logs", "SELECT ts || ' ' || service || ' ' || msg FROM logs WHERE search(msg, 'deadlock') AND ts < '2025-01-01'"},
	{"one series, one day", "readings", `SELECT ts || ' ' || max(load) FROM readings
		WHERE host = 'host-77' AND ts >= '2024-03-11T12:00' AND ts < '2024-03-12T12:00' SAMPLE BY 1h`},
}

func (m Measurement) loadReadings() string {
	step := 30 * 24 * time.Hour.Microseconds() / int64(max(m.Rows/hosts, 1))
	return fmt.Sprintf(`CREATE TABLE readings (ts TIMESTAMP, host SYMBOL, load DOUBLE, memory LONG, requests INT) TIMESTAMP(ts) PARTITION BY DAY;
		INSERT INTO readings SELECT '2024-03-01'::TIMESTAMP + floor((x - 1) / %[1]d)::LONG * %[2]d, 'host-' || x %% %[1]d,
			round(50 + 50 * sin(x * 1.7), 2), x * x %% 999983 * 4096, x * 7919 %% 10007 FROM long_sequence(%[3]d)`, hosts, step, m.Rows)
}

// Run prints a line for each look-up, by the table's owner and by a reader with no
// local data. It fails if an answer is wrong, or the owner's misses a target.
func (m Measurement) Run(ctx context.Context) error {
	dir, err := os.MkdirTemp(m.Dir, "cold-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := startSeaweed(ctx, dir)
	if err != nil {
		return err
	}
	defer server.stop()
	p := newProxy(server.Config)
	defer p.close()
	owner := filepath.Join(dir, "db")
	answers, sizes, err := m.fill(ctx, owner, server.Config)
	if err != nil {
		return err
	}
	fmt.Fprintf(m.Out, "%-20s %-7s %5s %12s %9s %9s %7s %14s\n", "", "by", "rows", "round trips", "requests", "MB", "share", "with 50 ms")
	for _, l := range lookUps {
		for _, from := range []string{owner, location} {
			r, failure := m.measure(ctx, p, from, l.query, answers[l.name])
			if failure != nil {
				return fmt.Errorf("%s: %w", l.name, failure)
			}
			by, share := "reader", float64(r.bytes)/float64(sizes[l.table])
			if from == owner {
				if by = "owner"; r.trips > maxTrips || share >= maxShare || r.time > maxTime {
					err = errors.Join(err, fmt.Errorf("%s misses a target: %d round trips, %.0f%% of the bytes, %s", l.name, maxTrips, 100*maxShare, maxTime))
				}
			}
			fmt.Fprintf(m.Out, "%-20s %-7s %5d %12d %9d %9.2f %6.2f%% %11d ms\n",
				l.name, by, len(answers[l.name]), r.trips, r.requests, float64(r.bytes)/1e6, 100*share, r.time.Milliseconds())
		}
	}
	return err
}

// fill makes the tables and moves them. It returns the answers from before, and the tables' sizes.
func (m Measurement) fill(ctx context.Context, dir string, c s3.Config) (answers map[string][]string, sizes map[string]int64, err error) {
	db, err := tsdb.Open(dir, s3.With(c), tsdb.WithThreads(m.Threads))
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	for _, statement := range append(slices.Clip(m.LoadLogs), m.loadReadings(), "VACUUM TABLE logs; VACUUM TABLE readings") {
		if _, err := db.Exec(ctx, statement); err != nil {
			return nil, nil, err
		}
	}
	answers, sizes = map[string][]string{}, map[string]int64{}
	for _, l := range lookUps {
		if answers[l.name], err = lines(ctx, db, l.query); err != nil {
			return nil, nil, err
		}
		if len(answers[l.name]) == 0 {
			return nil, nil, fmt.Errorf("%s finds nothing in %d rows", l.name, m.Rows)
		}
		start := time.Now()
		if _, err := db.Exec(ctx, fmt.Sprintf("ALTER TABLE %s SET COLD STORAGE '%s' AFTER 30 DAYS; VACUUM TABLE %[1]s", l.table, location)); err != nil {
			return nil, nil, err
		}
		var cold, local int64
		if err := db.QueryRow(ctx, "SELECT cold_bytes, local_bytes FROM cold_storage() WHERE table_name = $1", l.table).Scan(&cold, &local); err != nil {
			return nil, nil, err
		}
		sizes[l.table] = cold
		fmt.Fprintf(m.Out, "%s: %d rows, %.0f MB, moved in %.1f s; %.1f MB stay local\n", l.table, m.Rows, float64(cold)/1e6, time.Since(start).Seconds(), float64(local)/1e6)
	}
	return answers, sizes, nil
}

type result struct {
	trips, requests, bytes int
	time                   time.Duration // the median
}

func (m Measurement) measure(ctx context.Context, p *proxy, from, query string, want []string) (r result, err error) {
	_, exchanges, err := m.ask(ctx, p, countedDelay, from, query, want)
	r.trips, r.requests = roundTrips(exchanges), len(exchanges)
	for _, e := range exchanges {
		r.bytes += e.bytes
	}
	times := make([]time.Duration, timedRuns)
	for i := 0; i < timedRuns && err == nil; i++ {
		times[i], _, err = m.ask(ctx, p, timedDelay, from, query, want)
	}
	r.time = race.Median(times)
	return r, err
}

// ask runs a query in a newly opened database, which has no connections and an empty cache.
func (m Measurement) ask(ctx context.Context, p *proxy, delay time.Duration, from, query string, want []string) (time.Duration, []exchange, error) {
	db, err := tsdb.Open(from, tsdb.ReadOnly(), s3.With(p.Config), tsdb.WithThreads(m.Threads), tsdb.WithSpillDir(m.Dir))
	if err != nil {
		return 0, nil, err
	}
	p.behave(behaviour{delay: delay})
	start := time.Now()
	got, err := lines(ctx, db, query)
	elapsed, exchanges := time.Since(start), p.behave(behaviour{})
	if err == nil && !slices.Equal(got, want) {
		err = fmt.Errorf("its %d rows are not the %d from before the move", len(got), len(want))
	}
	return elapsed, exchanges, errors.Join(err, db.Close())
}

// lines returns the answer to a query of one column of text.
func lines(ctx context.Context, db *tsdb.DB, query string) (all []string, err error) {
	for line, err := range tsdb.Select[string](ctx, db, query) {
		if err != nil {
			return nil, err
		}
		all = append(all, line)
	}
	return all, nil
}
