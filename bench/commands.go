package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/bench/cold"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/hits"
	"github.com/tsdb/tsdb/bench/ingest"
	"github.com/tsdb/tsdb/bench/logs"
	"github.com/tsdb/tsdb/bench/metrics"
	"github.com/tsdb/tsdb/bench/race"
	"github.com/tsdb/tsdb/bench/soak"
	"github.com/tsdb/tsdb/bench/subscribe"
	"github.com/tsdb/tsdb/bench/ticks"
	"github.com/tsdb/tsdb/bench/tpch"
	"github.com/tsdb/tsdb/bench/wide"
	"github.com/tsdb/tsdb/bench/writes"
)

const (
	defaultHits     = 10_000_000
	defaultQuotes   = 20_000_000
	defaultReadings = 10_000_000
	defaultLines    = 10_000_000
	defaultWide     = 10_000_000
	defaultServed   = 24_000_000
	defaultUnread   = 20_000_000
	defaultWrites   = 200_000_000
	defaultViewed   = 103_680_000 // 40 a second

	defaultCommitTime = 5 * time.Second
	defaultSoakTime   = 20 * time.Minute
)

var commands = map[string]func(*config, context.Context) error{
	"hits":      (*config).raceHits,
	"ticks":     (*config).raceTicks,
	"metrics":   (*config).raceMetrics,
	"logs":      (*config).raceLogs,
	"cold":      (*config).measureCold,
	"scan":      (*config).scan,
	"load":      (*config).raceLoads,
	"ingest":    (*config).raceIngest,
	"wire":      (*config).raceWire,
	"export":    (*config).raceExports,
	"serve":     (*config).serve,
	"embed":     (*config).embed,
	"chart":     (*config).chart,
	"tpch":      (*config).raceTPCH,
	"check":     (*config).checkHits,
	"writes":    (*config).raceWrites,
	"views":     (*config).views,
	"wide":      (*config).raceWide,
	"prove":     (*config).prove,
	"soak":      (*config).soak,
	"subscribe": (*config).subscribe,
}

func (c *config) raceWrites(ctx context.Context) error {
	cases, err := writes.ChooseCases(c.cases)
	if err != nil {
		return err
	}
	return writes.Race{
		Race: c.withOracleOnly(), Cases: cases, Rows: cmp.Or(c.rows, defaultWrites), FlushRows: c.flushRows,
		Duration: cmp.Or(c.duration, defaultCommitTime), Seed: c.seed,
	}.Run(ctx)
}

func (c *config) views(ctx context.Context) error {
	names := c.cases
	if names == nil {
		names = []string{"late", "append"}
	}
	cases, err := writes.ChooseCases(names)
	if err != nil {
		return err
	}
	return writes.Views{Race: writes.Race{Race: c.Race, Cases: cases, Rows: cmp.Or(c.rows, defaultViewed), FlushRows: c.flushRows, Seed: c.seed}}.Run(ctx)
}

func (c *config) raceWide(ctx context.Context) error {
	return wide.Race{Race: c.Race, Rows: cmp.Or(c.rows, defaultWide), Seed: c.seed, Patterns: c.cases, Verbose: c.verbose}.Run(ctx)
}

func (c *config) subscribe(ctx context.Context) error {
	stop, err := race.StartProfile(c.Profile)
	if err != nil {
		return err
	}
	defer stop()
	return subscribe.Bench{
		Dir: c.path("subscribe"), Threads: c.Threads,
		Duration: cmp.Or(c.duration, defaultCommitTime), Rows: cmp.Or(c.rows, defaultUnread), Out: c.Out,
	}.Run(ctx)
}

func (c *config) raceIngest(ctx context.Context) error {
	return ingest.Race{Race: c.Race, Cases: c.cases, Rows: c.rows, Seed: c.seed}.Run(ctx)
}

func (c *config) serve(ctx context.Context) error {
	return writes.Serving{
		Race: c.withOracleOnly(), Rows: cmp.Or(c.rows, defaultServed), Rate: c.rate, FlushRows: c.flushRows,
		Duration: cmp.Or(c.duration, defaultCommitTime), Seed: c.seed,
	}.Run(ctx)
}

// withOracleOnly leaves out the peers other than DuckDB.
func (c *config) withOracleOnly() race.Race {
	r := c.Race
	r.Engines = slices.DeleteFunc(slices.Clone(r.Engines), func(k engine.Kind) bool { return k != engine.TSDB && k != engine.Oracle })
	r.Recall = nil
	return r
}

func (c *config) race(ctx context.Context, w race.Workload) error {
	report, err := c.Run(ctx, w)
	if report == nil {
		return err
	}
	return errors.Join(err, c.keep(report))
}

// keep adds a report to the JSON file of this invocation, if there is one.
func (c *config) keep(report *race.Report) error {
	if c.json == "" {
		return nil
	}
	c.reports = append(c.reports, report)
	return race.WriteReports(c.json, c.reports)
}

func (c *config) chart(context.Context) error {
	if c.json == "" || c.svg == "" {
		return errors.New("chart needs -json and -svg")
	}
	reports, err := race.ReadReports(c.json)
	if err != nil {
		return err
	}
	return race.DrawChart(c.svg, reports)
}

func (c *config) soak(ctx context.Context) error {
	return soak.Soak{
		Dir: c.path("soak"), Threads: c.Threads,
		Duration: cmp.Or(c.duration, defaultSoakTime), Rate: c.rate, Out: c.Out,
	}.Run(ctx)
}

func (c *config) raceHits(ctx context.Context) error {
	w, err := c.hitsWorkload(c.files)
	if err != nil {
		return err
	}
	return c.race(ctx, w)
}

func (c *config) raceTicks(ctx context.Context) error {
	quotes := cmp.Or(c.rows, defaultQuotes)
	files := c.ticksFiles(quotes)
	w := ticks.Workload(c.dataName("ticks", quotes), files, c.seed)
	if err := c.chooseQueries(&w); err != nil {
		return err
	}
	if err := ticks.Generate(files, quotes, c.seed); err != nil {
		return err
	}
	return c.race(ctx, w)
}

func (c *config) ticksFiles(quotes int) ticks.Files {
	name := c.dataName("ticks", quotes)
	return ticks.Files{Quotes: c.path(name + "-quotes.parquet"), Trades: c.path(name + "-trades.parquet")}
}

func (c *config) raceMetrics(ctx context.Context) error {
	rows := cmp.Or(c.rows, defaultReadings)
	name := c.dataName("metrics", rows)
	file := c.path(name + ".parquet")
	w := metrics.Workload(name, file, rows, c.seed)
	if err := c.chooseQueries(&w); err != nil {
		return err
	}
	if err := metrics.Generate(file, rows, c.seed); err != nil {
		return err
	}
	return c.race(ctx, w)
}

func (c *config) logsWorkload(rows int) (_ race.Workload, file string) {
	name := c.dataName("logs", rows)
	file = c.path(name + ".parquet")
	return logs.Workload(name, file, rows, c.seed), file
}

// raceLogs also loads the lines without text indexes, to tell what those add.
func (c *config) raceLogs(ctx context.Context) error {
	rows := cmp.Or(c.rows, defaultLines)
	w, file := c.logsWorkload(rows)
	if err := c.chooseQueries(&w); err != nil {
		return err
	}
	if err := logs.Generate(file, rows, c.seed); err != nil {
		return err
	}
	if err := c.race(ctx, w); err != nil || !slices.Contains(c.Engines, engine.TSDB) {
		return err
	}
	alone := c.Race
	alone.Engines, alone.Reuse, alone.Recall = []engine.Kind{engine.TSDB}, []engine.Kind{engine.TSDB}, nil
	var sizes [2]int64
	for i, w := range []race.Workload{w, logs.Unindexed(w.Name+"-unindexed", file)} {
		dbs, report, err := alone.Open(ctx, w)
		if err = cmp.Or(err, dbs.Close()); err != nil {
			return err
		}
		sizes[i] = report.Entries[0].Bytes
	}
	added, text := float64(sizes[0]-sizes[1]), float64(logs.TextBytes(rows, c.seed))
	_, err := fmt.Fprintf(c.Out, "The text indexes add %.0f MB, which is %.1f%% of their %.0f MB of text.\n", added/1e6, 100*added/text, text/1e6)
	return err
}

func (c *config) raceWire(ctx context.Context) error {
	served := *c
	served.Wire, served.Cold = true, false
	served.Engines = slices.DeleteFunc(slices.Clone(c.Engines), func(k engine.Kind) bool { return k == engine.ClickHouse })
	err := served.raceMetrics(ctx)
	c.reports = served.reports
	return err
}

func (c *config) measureCold(ctx context.Context) error {
	rows := cmp.Or(c.rows, defaultLines)
	w, file := c.logsWorkload(rows)
	if err := logs.Generate(file, rows, c.seed); err != nil {
		return err
	}
	return cold.Measurement{Dir: c.Dir, LoadLogs: w.Load[engine.TSDB], Rows: rows, Threads: c.Threads, Out: c.Out}.Run(ctx)
}

func (c *config) raceTPCH(ctx context.Context) error {
	if c.tables == "" || c.sql == "" {
		return errors.New("tpch needs -tables and -sql")
	}
	w, err := tpch.Workload(fmt.Sprintf("tpch-%08x", uint32(xxhash.Sum64String(c.tables))), c.tables, c.sql)
	if err == nil {
		err = c.chooseQueries(&w)
	}
	if err != nil {
		return err
	}
	return c.race(ctx, w)
}

// checkHits checks each form of file on its own, as a directory may hold the
// same rows in several.
func (c *config) checkHits(ctx context.Context) error {
	if len(c.withOracleOnly().Engines) < 2 {
		return fmt.Errorf("check needs %s and %s", engine.TSDB, engine.Oracle)
	}
	if c.files == nil {
		return c.checkFiles(ctx, nil)
	}
	byForm, err := groupByForm(c.files)
	if err != nil {
		return err
	}
	for _, form := range hits.Forms {
		if files := byForm[form]; files != nil {
			err = errors.Join(err, c.checkFiles(ctx, files))
		}
	}
	return err
}

func (c *config) checkFiles(ctx context.Context, files []string) error {
	w, err := c.hitsWorkload(files)
	if err != nil {
		return err
	}
	dbs, _, err := c.withOracleOnly().Open(ctx, w)
	if err != nil {
		return err
	}
	err = hits.Check(ctx, dbs, w.Queries, c.seed, c.Out)
	return errors.Join(err, dbs.Close())
}

// groupByForm sorts hits files by their form, looking inside directories.
func groupByForm(paths []string) (map[string][]string, error) {
	byForm := map[string][]string{}
	for _, given := range paths {
		files := []string{given}
		if entries, err := os.ReadDir(given); err == nil {
			files = nil
			for _, entry := range entries {
				files = append(files, filepath.Join(given, entry.Name()))
			}
		}
		files = slices.DeleteFunc(files, func(file string) bool { return !slices.Contains(hits.Forms, hits.Form(file)) })
		if len(files) == 0 {
			return nil, fmt.Errorf("no Parquet, CSV or TSV files at %s", given)
		}
		for _, file := range files {
			byForm[hits.Form(file)] = append(byForm[hits.Form(file)], file)
		}
	}
	return byForm, nil
}

func (c *config) hitsScript() (hits.Script, error) {
	script, err := hits.NewScript(c.clickbench)
	if err != nil || c.sql == "" {
		return script, err
	}
	queries, err := os.ReadFile(c.sql)
	if err != nil {
		return script, err
	}
	return script.Asking(string(queries))
}

// hitsWorkload reads the given files, or generated rows if there are none.
func (c *config) hitsWorkload(files []string) (race.Workload, error) {
	script, err := c.hitsScript()
	if err != nil {
		return race.Workload{}, err
	}
	rows, generated := cmp.Or(c.rows, defaultHits), files == nil
	var name string
	if generated {
		name = c.dataName("hits", rows)
		files = []string{c.path(name + ".parquet")}
	} else {
		name = fmt.Sprintf("hits-%s-%08x", strings.TrimPrefix(hits.Form(files[0]), "."), uint32(xxhash.Sum64String(fmt.Sprint(files))))
	}
	w, err := script.Workload(name, files)
	if err == nil {
		err = c.chooseQueries(&w)
	}
	if err == nil && generated {
		err = hits.Generate(files[0], rows, c.seed)
	}
	return w, err
}

func (c *config) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *config) dataName(workload string, rows int) string {
	return fmt.Sprintf("%s-%d-seed%d", workload, rows, c.seed)
}

// chooseQueries keeps the queries that -queries names, in its order.
func (c *config) chooseQueries(w *race.Workload) error {
	if c.queries == nil {
		return nil
	}
	var chosen []race.Query
	for _, pattern := range c.queries {
		before := len(chosen)
		for _, q := range w.Queries {
			if ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(q.Name)); ok {
				chosen = append(chosen, q)
			}
		}
		if len(chosen) == before {
			return fmt.Errorf("no query is named %q; they run from %s to %s", pattern, w.Queries[0].Name, w.Queries[len(w.Queries)-1].Name)
		}
	}
	w.Queries = chosen
	return nil
}
