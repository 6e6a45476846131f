package main

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
)

// openFinance loads an hour of real trades. No two of one symbol share a timestamp.
func openFinance(t *testing.T) race.Databases {
	load := func(layout string) []string {
		return []string{
			`CREATE TABLE btc (symbol VARCHAR, side VARCHAR, price DOUBLE, amount DOUBLE, "timestamp" TIMESTAMP)` + layout,
			`CREATE TABLE nasdaq ("timestamp" TIMESTAMP, id VARCHAR, exchange VARCHAR, quoteType INT, price DOUBLE,
				marketHours INT, changePercent DOUBLE, dayVolume DOUBLE, "change" DOUBLE, priceHint INT)` + layout,
			`COPY btc FROM ` + engine.Literal(testdata(t, "questdb-finance/btc_trades.csv")),
			`COPY nasdaq FROM ` + engine.Literal(testdata(t, "questdb-finance/nasdaq_trades.csv")),
		}
	}
	r := race.Race{Engines: []engine.Kind{engine.TSDB, engine.DuckDB}, Dir: t.TempDir(), Threads: 2, Out: io.Discard}
	dbs, _, err := r.Open(t.Context(), race.Workload{Name: "finance", Load: map[engine.Kind][]string{
		engine.TSDB:   load(" TIMESTAMP(timestamp) PARTITION BY HOUR"),
		engine.DuckDB: load(""),
	}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, dbs.Close()) })
	return dbs
}

func TestRealTrades(t *testing.T) {
	dbs := openFinance(t)
	for name, c := range map[string]struct {
		own, duck string
		rows      int
	}{
		"asof join": {
			`SELECT n.timestamp, n.id, n.price, b.timestamp, b.price FROM nasdaq n ASOF JOIN btc b`,
			`SELECT n.timestamp, n.id, n.price, b.timestamp, b.price
			FROM nasdaq n ASOF LEFT JOIN btc b ON n.timestamp >= b.timestamp ORDER BY 1`,
			14_842,
		},
		"filled candles": {
			`SELECT timestamp, first(price), max(price), min(price), last(price), sum(amount), avg(price)
			FROM btc SAMPLE BY 1s FILL(PREV, NULL, NULL, PREV, 0, LINEAR)`,
			`WITH bars AS (
				SELECT date_trunc('second', timestamp) AS t, arg_min(price, timestamp) AS o, max(price) AS h, min(price) AS l,
					arg_max(price, timestamp) AS c, sum(amount) AS volume, avg(price) AS mean
				FROM btc GROUP BY ALL),
			grid AS (SELECT unnest(generate_series(min(t), max(t), INTERVAL 1 SECOND)) AS t FROM bars)
			SELECT t, last_value(o IGNORE NULLS) OVER w, h, l, last_value(c IGNORE NULLS) OVER w, coalesce(volume, 0), fill(mean) OVER w
			FROM grid LEFT JOIN bars USING (t) WINDOW w AS (ORDER BY t) ORDER BY t`,
			3598,
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := map[engine.Kind]string{engine.TSDB: c.own, engine.DuckDB: c.duck}
			rows, err := dbs.Check(t.Context(), answer.Translated{Text: text, SortedBy: []int{0}})
			require.NoError(t, err)
			assert.Equal(t, c.rows, rows)
		})
	}
}
