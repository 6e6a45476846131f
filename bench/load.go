package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/hits"
	"github.com/tsdb/tsdb/bench/race"
	"github.com/tsdb/tsdb/bench/ticks"
)

// quotesPerHit makes the two tables' files about as large.
const quotesPerHit = 10

// loadCase is a table to load from each form of file.
type loadCase struct {
	name, table, parquet string
	// statements says how each engine loads a file.
	statements func(file string) (map[engine.Kind][]string, error)
	// totals must come out the same on both.
	totals string
}

// raceLoads loads a narrow table and a wide one into tsdb and DuckDB, from Parquet
// and from CSV.
func (c *config) raceLoads(ctx context.Context) error {
	cases, err := c.loadCases()
	if err != nil {
		return err
	}
	for _, l := range cases {
		for _, form := range []string{"parquet", "csv"} {
			if err := c.raceLoad(ctx, l, form); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *config) loadCases() ([]loadCase, error) {
	script, err := hits.NewScript(c.clickbench)
	if err != nil {
		return nil, err
	}
	rows := cmp.Or(c.rows, defaultQuotes)
	files := c.ticksFiles(rows)
	quotes := loadCase{
		c.dataName("quotes", rows), "quotes", files.Quotes, loadQuotes,
		"count(*), count(DISTINCT sym), min(ts), max(ts), sum(bid), sum(ask), sum(bid_size), sum(ask_size)",
	}
	name := c.dataName("hits", rows/quotesPerHit)
	wide := loadCase{
		name, "hits", c.path(name + ".parquet"), func(file string) (map[engine.Kind][]string, error) { return script.Load([]string{file}) },
		"count(*), count(DISTINCT UserID), max(EventTime), min(EventDate), sum(strlen(URL)), sum(strlen(Title)), sum(RegionID), sum(CLID)",
	}
	return []loadCase{quotes, wide}, errors.Join(ticks.Generate(files, rows, c.seed), hits.Generate(wide.parquet, rows/quotesPerHit, c.seed))
}

func loadQuotes(file string) (map[engine.Kind][]string, error) {
	duckCreate, _, _ := strings.Cut(strings.ReplaceAll(ticks.CreateQuotes, "SYMBOL", "VARCHAR"), " TIMESTAMP(ts)")
	load := "COPY quotes FROM " + engine.Literal(file)
	return map[engine.Kind][]string{engine.TSDB: {ticks.CreateQuotes, load}, engine.DuckDB: {duckCreate, load}}, nil
}

func (c *config) raceLoad(ctx context.Context, l loadCase, form string) (err error) {
	file := l.parquet
	if form == "csv" {
		file = c.path(l.name + ".csv")
		if err := c.writeCSV(ctx, l, file); err != nil {
			return err
		}
	}
	w := race.Workload{Name: "load-" + l.name + "-" + form}
	if w.Load, err = l.statements(file); err != nil {
		return err
	}
	r := c.withOracleOnly()
	dbs, report, err := r.Open(ctx, w)
	if err != nil {
		return err
	}
	_, err = dbs.Check(ctx, answer.Select{Items: l.totals, From: l.table})
	if err := errors.Join(err, dbs.Close(), r.Remove(w)); err != nil {
		return err
	}
	if ratio, ok := report.LoadSpeedUp(engine.DuckDB); ok {
		fmt.Fprintf(c.Out, "tsdb loads %.2f times as fast as DuckDB, and their totals agree\n\n", ratio)
	}
	return c.keep(report)
}

// writeCSV has DuckDB write the table as text, unless the file exists already.
func (c *config) writeCSV(ctx context.Context, l loadCase, file string) error {
	if _, err := os.Stat(file); err == nil {
		return nil
	}
	load, err := l.statements(l.parquet)
	if err != nil {
		return err
	}
	return c.Export(ctx, file, append(load[engine.DuckDB], "COPY "+l.table+" TO $file (FORMAT csv, HEADER false)")...)
}
