// Package subscribe measures how soon subscribers get a commit's changes, and what
// subscribers that have stopped reading cost a writer.
package subscribe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/bench/race"
)

const (
	// subscribers each follow one symbol, and each commit has a trade of every symbol.
	subscribers = 100
	interval    = 10 * time.Millisecond

	schema = `
		CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, price DOUBLE, seq LONG) TIMESTAMP(ts) PARTITION BY DAY;
		CREATE TABLE quotes (ts TIMESTAMP, sym SYMBOL, bid DOUBLE) TIMESTAMP(ts) PARTITION BY DAY;
		CREATE TABLE symbols AS (SELECT 'S' || (x - 1) AS sym, 'Company ' || x AS name FROM long_sequence(1000));
		INSERT INTO trades SELECT (now()::LONG - 1000 * x)::TIMESTAMP, 'S' || x % 100, x % 997, -1 FROM long_sequence(1000000);
		INSERT INTO quotes SELECT ts, sym, price FROM trades`
)

// kinds are the queries. Each yields the number of the latest commit that it has seen.
var kinds = []struct{ name, sql string }{
	{"filter", "SELECT ts, price, seq FROM trades WHERE sym = $1"},
	{"lookup", "SELECT ts, name, seq FROM trades JOIN symbols ON (sym) WHERE trades.sym = $1"},
	{"asof", "SELECT t.ts, price - bid AS edge, seq FROM trades t ASOF JOIN quotes ON (sym) WHERE t.sym = $1"},
	{"window", "SELECT ts, avg(price), max(seq) AS seq FROM trades WHERE sym = $1 SAMPLE BY 1s"},
}

type trade struct {
	TS    time.Time
	Sym   string
	Price float64
	Seq   int
}

type quote struct {
	TS  time.Time
	Sym string
	Bid float64
}

// Bench is one run.
type Bench struct {
	Dir     string
	Threads int
	// Duration is that of each kind of query, and Rows are written beside stalled subscribers.
	Duration time.Duration
	Rows     int
	Out      io.Writer
}

// Run prints the figures. It fails if a subscriber misses a commit.
func (b Bench) Run(ctx context.Context) error {
	fmt.Fprintf(b.Out, "%d subscribers, and every %s a commit with a row for each. Times are from the start of the commit, in ms.\n", subscribers, interval)
	fmt.Fprintf(b.Out, "%-8s %10s %8s %8s %8s %16s\n", "query", "deliveries", "p50", "p99", "max", "p99 of a commit")
	var all []string
	for _, kind := range kinds {
		if err := b.timeDeliveries(ctx, kind.name, kind.sql); err != nil {
			return err
		}
		all = append(all, kind.sql)
	}
	if err := b.timeDeliveries(ctx, "mixed", all...); err != nil {
		return err
	}
	fmt.Fprintf(b.Out, "\nWriting %d rows in commits of %d\n", b.Rows, ingestRows)
	return errors.Join(b.timeIngest(ctx, 0), b.timeIngest(ctx, subscribers))
}

// withDatabase runs work on a new database with a history.
func (b Bench) withDatabase(ctx context.Context, work func(*tsdb.DB) error) error {
	if err := os.RemoveAll(b.Dir); err != nil {
		return err
	}
	defer os.RemoveAll(b.Dir)
	db, err := tsdb.Open(b.Dir, tsdb.WithThreads(b.Threads))
	if err != nil {
		return err
	}
	if _, err = db.Exec(ctx, schema); err == nil {
		err = work(db)
	}
	return errors.Join(err, db.Close())
}

func symbol(i int) string { return fmt.Sprint("S", i%subscribers) }

func (b Bench) timeDeliveries(ctx context.Context, name string, queries ...string) error {
	return b.withDatabase(ctx, func(db *tsdb.DB) error {
		ctx, cancel := context.WithTimeout(ctx, b.Duration+time.Minute)
		defer cancel()
		commits := max(int(b.Duration/interval), 1)
		arrivals, failures := make([][]time.Time, subscribers), make([]error, subscribers)
		var ready, done sync.WaitGroup
		ready.Add(subscribers)
		for i := range subscribers {
			done.Go(func() {
				arrivals[i], failures[i] = receive(ctx, db, queries[i%len(queries)], symbol(i), commits, sync.OnceFunc(ready.Done))
			})
		}
		ready.Wait()
		starts, durations, err := write(ctx, db, commits)
		if err != nil {
			cancel()
		}
		done.Wait()
		if err = errors.Join(append(failures, err)...); err != nil {
			return err
		}
		var delays []time.Duration
		for _, times := range arrivals {
			for seq, arrival := range times {
				delays = append(delays, arrival.Sub(starts[seq]))
			}
		}
		_, err = fmt.Fprintf(b.Out, "%-8s %10d %8.2f %8.2f %8.2f %16.2f\n", name, len(delays),
			race.Percentile(delays, 50), race.Percentile(delays, 99), race.Percentile(delays, 100), race.Percentile(durations, 99))
		return err
	})
}

// receive returns when each commit first showed in a subscription.
func receive(ctx context.Context, db *tsdb.DB, query, sym string, commits int, ready func()) (arrivals []time.Time, _ error) {
	defer ready()
	arrivals = make([]time.Time, 0, commits)
	for change, err := range tsdb.Subscribe[struct{ Seq int }](ctx, db, query, sym, tsdb.SkipHistory(), tsdb.OnProgress(func(tsdb.Position) { ready() })) {
		if err != nil {
			return nil, fmt.Errorf("after %d of %d commits: %w", len(arrivals), commits, err)
		}
		for now := time.Now(); !change.Retracted && len(arrivals) <= change.Row.Seq; {
			arrivals = append(arrivals, now)
		}
		if len(arrivals) == commits {
			break
		}
	}
	return arrivals, nil
}

// write commits a quote and a trade of each symbol at every interval.
func write(ctx context.Context, db *tsdb.DB, commits int) (starts []time.Time, durations []time.Duration, err error) {
	trades, quotes := make([]trade, subscribers), make([]quote, subscribers)
	began := time.Now()
	for seq := range commits {
		time.Sleep(time.Until(began.Add(time.Duration(seq) * interval)))
		now := time.Now()
		for i := range trades {
			trades[i], quotes[i] = trade{now, symbol(i), float64(seq%89 + i), seq}, quote{now, symbol(i), float64(seq % 97)}
		}
		starts = append(starts, time.Now())
		if err := commit(ctx, db, trades, quotes); err != nil {
			return nil, nil, err
		}
		durations = append(durations, time.Since(starts[seq]))
	}
	return starts, durations, nil
}

func commit(ctx context.Context, db *tsdb.DB, trades []trade, quotes []quote) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After Commit it does nothing.
	if err := errors.Join(tsdb.Insert(ctx, tx, "quotes", quotes), tsdb.Insert(ctx, tx, "trades", trades)); err != nil {
		return err
	}
	return tx.Commit(ctx)
}
