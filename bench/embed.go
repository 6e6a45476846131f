package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
)

const (
	defaultEmbedded = 10_000_000
	readRuns        = 3
	openRuns        = 21

	allTrades = "SELECT ts, sym, price, size FROM trades"
	fewTrades = allTrades + " WHERE sym = 'SYM4' AND ts < '2024-03-04 00:00:10'"

	// Trades are a millisecond apart, from 2024-03-04 on.
	tradeMicros = "1709510400000000 + x * 1000"
	tradeRest   = "'SYM' || x * x % 499 AS sym, (x * x % 99991)::DOUBLE / 100 AS price, x * 7919 % 10007 AS size"
)

var createTrades = map[engine.Kind]string{
	engine.TSDB: `CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, price DOUBLE, size LONG) TIMESTAMP(ts) PARTITION BY DAY;
		INSERT INTO trades SELECT (%s)::TIMESTAMP, %s FROM long_sequence(%d)`,
	engine.DuckDB: "CREATE TABLE trades AS SELECT make_timestamp(%s) AS ts, %s FROM generate_series(1, %d) t(x)",
}

type trade struct {
	TS    time.Time
	Sym   string
	Price float64
	Size  int64
}

// digest depends on every value of an answer, and on their order.
type digest struct {
	rows int
	hash uint64
}

var digestSeed = maphash.MakeSeed()

func (d *digest) add(t *trade) {
	const odd = 0x9e3779b97f4a7c15
	row := uint64(t.TS.UnixMicro())*odd + maphash.String(digestSeed, t.Sym)
	row = (row*odd+math.Float64bits(t.Price))*odd + uint64(t.Size)
	d.rows, d.hash = d.rows+1, d.hash*odd+row
}

// embedCase opens a database, reads the answer to a query, and closes it.
type embedCase struct {
	kind engine.Kind
	way  string
	read func(ctx context.Context, query string) (digest, error)
}

// embed times what a Go program waits for: a large result, and a first answer.
func (c *config) embed(ctx context.Context) error {
	rows := cmp.Or(c.rows, defaultEmbedded)
	dir := c.path("embed")
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var cases []embedCase
	for _, kind := range slices.Backward(c.withOracleOnly().Engines) {
		own := filepath.Join(dir, string(kind))
		if err := c.loadTrades(ctx, kind, own, rows); err != nil {
			return err
		}
		cases = append(cases, c.embedCases(kind, own)...)
	}
	stop, err := race.StartProfile(c.Profile)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Fprintf(c.Out, "Opening, reading all %d rows, and closing, on %d threads\n", rows, c.Threads)
	if err := c.raceEmbedded(ctx, cases, allTrades, readRuns); err != nil {
		return err
	}
	fmt.Fprintln(c.Out, "\nOpening, reading ten seconds of one symbol, and closing")
	return c.raceEmbedded(ctx, cases, fewTrades, openRuns)
}

func (c *config) loadTrades(ctx context.Context, kind engine.Kind, dir string, rows int) error {
	db, err := kind.Open(dir, c.Threads)
	if err != nil {
		return err
	}
	return errors.Join(db.Exec(ctx, fmt.Sprintf(createTrades[kind], tradeMicros, tradeRest, rows)), db.Close())
}

func (c *config) embedCases(kind engine.Kind, dir string) []embedCase {
	if kind == engine.DuckDB {
		return []embedCase{{kind, "database/sql", throughDriver("duckdb", engine.DuckDBSource(dir, c.Threads))}}
	}
	return []embedCase{
		{kind, "database/sql", throughDriver("tsdb", fmt.Sprintf("%s?threads=%d", dir, c.Threads))},
		{kind, "Select", throughSelect(dir, c.Threads)},
	}
}

// raceEmbedded prints each case's median time, and its speed beside the first's.
func (c *config) raceEmbedded(ctx context.Context, cases []embedCase, query string, runs int) error {
	var want digest
	times := make([][]time.Duration, len(cases))
	for run := range runs {
		for i, e := range cases {
			start := time.Now()
			got, err := e.read(ctx, query)
			if err != nil {
				return fmt.Errorf("%s: %w", e.kind, err)
			}
			if times[i] = append(times[i], time.Since(start)); run+i == 0 {
				want = got
			} else if got != want {
				return fmt.Errorf("%w: %s gives %+v through %s, want %+v", answer.ErrMismatch, e.kind, got, e.way, want)
			}
		}
	}
	for i, e := range cases {
		median := race.Median(times[i]).Seconds()
		fmt.Fprintf(c.Out, "%-7s %-13s %9d rows %9.2f ms %6.2f times as fast\n", e.kind, e.way, want.rows, 1e3*median, race.Median(times[0]).Seconds()/median)
	}
	return nil
}

func throughDriver(driver, source string) func(context.Context, string) (digest, error) {
	return func(ctx context.Context, query string) (d digest, err error) {
		db, err := sql.Open(driver, source)
		if err != nil {
			return d, err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
		rows, err := db.QueryContext(ctx, query)
		if err != nil {
			return d, err
		}
		defer rows.Close()
		var t trade
		for rows.Next() {
			if err := rows.Scan(&t.TS, &t.Sym, &t.Price, &t.Size); err != nil {
				return d, err
			}
			d.add(&t)
		}
		return d, rows.Err()
	}
}

func throughSelect(dir string, threads int) func(context.Context, string) (digest, error) {
	return func(ctx context.Context, query string) (d digest, err error) {
		db, err := tsdb.Open(dir, tsdb.WithThreads(threads))
		if err != nil {
			return d, err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
		for t, err := range tsdb.Select[trade](ctx, db, query) {
			if err != nil {
				return d, err
			}
			d.add(&t)
		}
		return d, nil
	}
}
