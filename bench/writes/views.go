package writes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
)

const (
	monthMillis = 30 * 24 * 3600 * 1000
	ingestRuns  = 3
	panelRuns   = 21
)

const candle = "first(price) AS open, max(price) AS high, min(price) AS low, last(price) AS close, sum(size) AS volume"

const createViews = `
	CREATE MATERIALIZED VIEW hourly AS SELECT ts, sym, ` + candle + `, sum(price * size) / sum(size) AS vwap FROM trades SAMPLE BY 1h;
	CREATE MATERIALIZED VIEW daily AS SELECT ts, sym, ` + candle + `, sum(price * size) / sum(size) AS vwap FROM trades SAMPLE BY 1d;
	CREATE MATERIALIZED VIEW market AS SELECT ts, count(*) AS n, sum(size) AS volume, avg(price) AS mean,
		approx_percentile(price, 0.99) AS p99 FROM trades SAMPLE BY 15m`

const refreshViews = "REFRESH MATERIALIZED VIEW hourly; REFRESH MATERIALIZED VIEW daily; REFRESH MATERIALIZED VIEW market"

// month starts inside a bucket of every view, as a dashboard's range does.
const month = " FROM trades WHERE ts >= '2024-03-04 00:07:31' AND ts < '2024-04-03' "

// panels are a dashboard's queries. None names a view.
var panels = []struct{ name, sql string }{
	{"market-hourly", "SELECT ts, count(*), sum(size), avg(price)" + month + "SAMPLE BY 1h"},
	{"p99-daily", "SELECT ts, approx_percentile(price, 0.99)" + month + "SAMPLE BY 1d"},
	{"top-turnover", "SELECT sym, sum(price * size) AS turnover, count(*)" + month + "ORDER BY turnover DESC LIMIT 10"},
	{"candles-daily", "SELECT ts, sym, " + candle + month + "SAMPLE BY 1d"},
	{"candles-of-one", "SELECT ts, " + candle + month + "AND sym = 'S7' SAMPLE BY 4h"},
}

// Views times ingest and a dashboard on two tables with the same 30 days of rows,
// of which one has three materialized views.
type Views struct {
	Race
}

// Run prints a line for each case of ingest, and one for each query.
func (v Views) Run(ctx context.Context) error {
	stop, err := race.StartProfile(v.Profile)
	if err != nil {
		return err
	}
	defer stop()
	dirs := [2]string{filepath.Join(v.Dir, "views-without"), filepath.Join(v.Dir, "views-with")}
	defer os.RemoveAll(dirs[0])
	defer os.RemoveAll(dirs[1])
	fmt.Fprintf(v.Out, "Appending %d rows on %d threads, in rows a second\n%-15s %11s %11s %6s\n", v.Rows, v.Threads, "case", "no view", "3 views", "cost")
	for _, c := range v.Cases {
		if c.single || c.dedup {
			return fmt.Errorf("views has the cases append and late, but not %s", c.Name)
		}
		c.spacing = int64(max(monthMillis/v.Rows, 1)) * 1000
		took, err := inTurns(ctx, c.Name, ingestRuns, func(ctx context.Context, side int) (time.Duration, error) {
			return v.fill(ctx, c, dirs[side], side == 1)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		fmt.Fprintf(v.Out, "%-15s %11.0f %11.0f %5.0f%%\n", c.Name, float64(v.Rows)/took[0], float64(v.Rows)/took[1], 100*(1-took[0]/took[1]))
	}
	return v.ask(ctx, dirs)
}

// inTurns returns the median seconds of some work without the views, and with them.
func inTurns(ctx context.Context, name string, runs int, work func(ctx context.Context, side int) (time.Duration, error)) (medians [2]float64, err error) {
	var times [2][]time.Duration
	for i := 0; i < 2*runs && err == nil; i++ {
		pprof.Do(ctx, pprof.Labels("case", name+[]string{"-without", "-with"}[i%2]), func(ctx context.Context) {
			var took time.Duration
			took, err = work(ctx, i%2)
			times[i%2] = append(times[i%2], took)
		})
	}
	if err != nil {
		return medians, err
	}
	return [2]float64{race.Median(times[0]).Seconds(), race.Median(times[1]).Seconds()}, nil
}

// fill makes a database anew. Its time ends when the views have stored every bucket.
func (v Views) fill(ctx context.Context, c Case, dir string, withViews bool) (time.Duration, error) {
	if err := os.RemoveAll(dir); err != nil {
		return 0, err
	}
	t, err := openTSDB(ctx, dir, v.Threads, c)
	if err != nil {
		return 0, err
	}
	defer t.Close()
	onViews := func(sql string) (err error) {
		if withViews {
			_, err = t.(tsdbTarget).Exec(ctx, sql)
		}
		return err
	}
	if err := onViews(createViews); err != nil {
		return 0, err
	}
	runtime.GC()
	began := time.Now()
	err = errors.Join(v.appendRows(ctx, t, &stream{Case: c, seed: v.Seed}), onViews(refreshViews), t.Close())
	return time.Since(began), err
}

func (v Views) ask(ctx context.Context, dirs [2]string) (err error) {
	var dbs [2]*engine.DB
	for side, dir := range dirs {
		if dbs[side], err = engine.TSDB.Open(dir, v.Threads); err != nil {
			return err
		}
		defer dbs[side].Close()
		if err := dbs[side].Exec(ctx, "VACUUM trades"); err != nil { // or else compaction would run beside the queries
			return err
		}
	}
	fmt.Fprintf(v.Out, "\nQueries of 30 days, in milliseconds\n%-15s %11s %11s %6s %6s  %s\n", "query", "no view", "rewritten", "gain", "rows", "view")
	for _, p := range panels {
		rows, err := answer.Translated{Text: map[engine.Kind]string{engine.TSDB: p.sql}}.Check(ctx, dbs[1], dbs[0])
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		view, err := viewOf(ctx, dbs[1], p.sql)
		if err != nil {
			return err
		}
		took, err := inTurns(ctx, p.name, panelRuns, func(ctx context.Context, side int) (time.Duration, error) {
			return dbs[side].Time(ctx, p.sql)
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(v.Out, "%-15s %11.2f %11.2f %6.1f %6d  %s\n", p.name, 1e3*took[0], 1e3*took[1], took[0]/took[1], rows, view)
		if err := v.explain(ctx, dbs[1], p.sql); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(v.Out, "\nEvery answer is the same with the views as without.")
	return err
}

// viewOf returns the view that EXPLAIN names.
func viewOf(ctx context.Context, db *engine.DB, sql string) (string, error) {
	plan, err := db.Answer(ctx, "EXPLAIN "+sql)
	for _, line := range plan {
		if _, name, ok := strings.Cut(line[0].(string), "from view "); ok {
			return name, nil
		}
	}
	return "none", err
}

func (v Views) explain(ctx context.Context, db *engine.DB, sql string) error {
	if !v.Explain {
		return nil
	}
	plan, err := db.Answer(ctx, "EXPLAIN ANALYZE "+sql)
	for _, line := range plan {
		fmt.Fprintln(v.Out, "   ", line[0])
	}
	return err
}
