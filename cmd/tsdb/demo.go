package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/engine/bridge"
	"github.com/tsdb/tsdb/engine/govalue"
)

const (
	demoDays         = 5
	demoQuotesPerDay = 600_000
)

const demoTables = `CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, price DOUBLE, size LONG) TIMESTAMP(ts) PARTITION BY DAY;
CREATE TABLE quotes (ts TIMESTAMP, sym SYMBOL, bid DOUBLE, ask DOUBLE) TIMESTAMP(ts) PARTITION BY DAY;`

var demoQueries = []struct{ title, sql string }{
	{"Candles for a thinly traded symbol. FILL carries the close through empty minutes.", `
SELECT ts, first(price) AS open, max(price) AS high, min(price) AS low, last(price) AS close, sum(size) AS volume
FROM trades
WHERE sym = 'SNUS' AND ts >= '2024-03-04T18:00' AND ts < '2024-03-04T18:10'
SAMPLE BY 1m FILL(PREV(close), PREV(close), PREV(close), PREV, 0);`},
	{"ASOF JOIN pairs every trade with the quote that stood when it happened.", `
SELECT t.sym, count(*) AS trades,
       round(avg(q.ask - q.bid), 4) AS spread,
       round(avg(CASE WHEN t.price >= q.ask THEN 100.0 ELSE 0.0 END), 1) AS percent_at_ask
FROM trades t ASOF JOIN quotes q ON (sym)
GROUP BY t.sym
ORDER BY trades DESC LIMIT 5;`},
	{"A GROUP BY of every quote into 2.5 million groups finds the busiest seconds.", `
SELECT sym, date_trunc('second', ts) AS second, count(*) AS quotes, min(bid) AS low, max(ask) AS high
FROM quotes
GROUP BY sym, second
ORDER BY quotes DESC, second LIMIT 5;`},
}

func runDemo(args []string, c console) error {
	if _, err := arguments(args, 0, "demo takes no arguments"); err != nil {
		return err
	}
	// A reader that leaves early, as head does, must not stop the cleaning up.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := interruptible()
	defer stop()
	return demo(ctx, c, demoQuotesPerDay)
}

func demo(ctx context.Context, c console, quotesPerDay int) error {
	dir, err := os.MkdirTemp("", "tsdb-demo-")
	if err != nil {
		return err
	}
	return errors.Join(new(database).use(dir, func(db *tsdb.DB) error {
		return (&session{console: c, engine: bridge.Engine(db)}).showDemo(ctx, quotesPerDay)
	}), os.RemoveAll(dir))
}

func (s *session) showDemo(ctx context.Context, quotesPerDay int) error {
	err := s.show("A week of made-up ticks, in a temporary directory.", demoTables, func() error {
		return s.loadTicks(ctx, quotesPerDay)
	})
	for _, q := range demoQueries {
		if err != nil {
			break
		}
		err = s.show(q.title, q.sql, func() error { return s.runText(ctx, q.sql) })
	}
	return err
}

// show prints one step of the demo, with the time that it took.
func (s *session) show(title, sql string, step func() error) error {
	fmt.Fprintf(s.out, "-- %s\n%s\n\n", title, strings.TrimSpace(sql))
	start := time.Now()
	if err := step(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(s.out, "time: %.1f ms\n\n", time.Since(start).Seconds()*1000)
	return err
}

func (s *session) loadTicks(ctx context.Context, quotesPerDay int) error {
	if err := s.runText(ctx, demoTables); err != nil {
		return err
	}
	m, trades, quotes := newMarket(), 0, 0
	for day := range demoDays {
		m.simulate(day, quotesPerDay)
		if err := s.engine.Insert(ctx, "trades", govalue.SliceOf(m.trades)); err != nil {
			return err
		}
		if err := s.engine.Insert(ctx, "quotes", govalue.SliceOf(m.quotes)); err != nil {
			return err
		}
		trades, quotes = trades+len(m.trades), quotes+len(m.quotes)
	}
	fmt.Fprintf(s.out, "Generated and committed %d trades and %d quotes of %d symbols.\n", trades, quotes, len(m.stocks))
	return nil
}
