package ticks

import (
	"fmt"
	"strings"

	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
)

// How many runs a query's median is taken over.
const (
	manyRuns = 15
	fewRuns  = 3 // for queries that take a peer seconds
)

const (
	candle      = `first(price), max(price), min(price), last(price), sum(size)`
	duckCandle  = `arg_min(price, ts), max(price), min(price), arg_max(price, ts), sum(size)`
	clickCandle = `argMin(price, ts), max(price), min(price), argMax(price, ts), sum(size)`
	vwap        = `sum(price * size) / sum(size)`
	// slippage needs the right quote for every trade to come out right.
	slippage = `count(q.bid), avg(q.ask - q.bid), sum(abs(t.price - q.bid) * t.size)`

	clickSeconds = `SELECT toDateTime(ts) AS bucket, toNullable(avg(price)) AS mean
		FROM trades WHERE sym = $sym AND $in_hour GROUP BY bucket ORDER BY bucket WITH FILL STEP 1`
	movingRows = `SELECT ts, avg(price) OVER (ORDER BY ts ROWS BETWEEN 19 PRECEDING AND CURRENT ROW) FROM trades WHERE sym = $sym AND $in_hour`
	// movingRange takes the time, and a minute of it.
	movingRange = `SELECT count(*), avg(abs(price - mean)) FROM (
		SELECT price, avg(price) OVER (PARTITION BY sym ORDER BY %s RANGE BETWEEN %s PRECEDING AND CURRENT ROW) AS mean FROM trades WHERE $in_day)`
)

var byTime = []int{0}

var templates = []race.Template{
	{Name: "candles-symbol", Runs: manyRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB: `SELECT ts, ` + candle + ` FROM trades WHERE sym = $sym AND $in_day SAMPLE BY 1m`,
		engine.DuckDB: `SELECT date_trunc('minute', ts) AS bucket, ` + duckCandle + `
			FROM trades WHERE sym = $sym AND $in_day GROUP BY ALL ORDER BY bucket`,
		engine.ClickHouse: `SELECT toStartOfMinute(ts) AS bucket, ` + clickCandle + `
			FROM trades WHERE sym = $sym AND $in_day GROUP BY bucket ORDER BY bucket`,
	}},
	{Name: "candles-all", Runs: manyRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB: `SELECT ts, sym, ` + candle + ` FROM trades WHERE $in_day SAMPLE BY 15m`,
		engine.DuckDB: `SELECT time_bucket(INTERVAL 15 MINUTE, ts) AS bucket, sym, ` + duckCandle + `
			FROM trades WHERE $in_day GROUP BY ALL ORDER BY bucket`,
		engine.ClickHouse: `SELECT toStartOfFifteenMinutes(ts) AS bucket, sym, ` + clickCandle + `
			FROM trades WHERE $in_day GROUP BY bucket, sym ORDER BY bucket`,
	}},
	{Name: "candles-daily", Runs: fewRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB:       `SELECT ts, sym, ` + candle + ` FROM trades SAMPLE BY 1d`,
		engine.DuckDB:     `SELECT date_trunc('day', ts) AS bucket, sym, ` + duckCandle + ` FROM trades GROUP BY ALL ORDER BY bucket`,
		engine.ClickHouse: `SELECT toDate(ts) AS bucket, sym, ` + clickCandle + ` FROM trades GROUP BY bucket, sym ORDER BY bucket`,
	}},
	{Name: "vwap-symbol", Runs: manyRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB: `SELECT ts, ` + vwap + ` FROM trades WHERE sym = $sym SAMPLE BY 1h`,
		engine.DuckDB: `SELECT date_trunc('hour', ts) AS bucket, ` + vwap + `
			FROM trades WHERE sym = $sym GROUP BY ALL ORDER BY bucket`,
	}},
	{Name: "vwap-all", Runs: manyRuns, Text: everywhere(`SELECT sym, ` + vwap + ` FROM trades WHERE $in_day GROUP BY sym`)},

	{Name: "fill-null", Runs: manyRuns, SortedBy: byTime, Text: filled("NULL", `price`, clickSeconds)},
	{Name: "fill-prev", Runs: manyRuns, SortedBy: byTime, Text: filled("PREV", `last_value(price IGNORE NULLS) OVER (ORDER BY bucket)`, clickSeconds+` INTERPOLATE`)},
	{Name: "fill-linear", Runs: manyRuns, SortedBy: byTime, Text: filled("LINEAR", `fill(price) OVER (ORDER BY bucket)`, `
		SELECT bucket, coalesce(mean, v0 + (v1 - v0) * (at - t0) / (t1 - t0)) FROM (
			SELECT bucket, mean, toInt64(bucket) AS at,
				anyLast(mean) OVER rising AS v0, anyLast(if(mean IS NULL, NULL, at)) OVER rising AS t0,
				anyLast(mean) OVER falling AS v1, anyLast(if(mean IS NULL, NULL, at)) OVER falling AS t1
			FROM (`+clickSeconds+`) WINDOW rising AS (ORDER BY bucket), falling AS (ORDER BY bucket DESC))
		ORDER BY bucket`)},
	{Name: "fill-prev-all", Runs: manyRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB: `SELECT ts, sym, last(price) FROM trades WHERE $in_hour SAMPLE BY 1m FILL(PREV)`,
		engine.DuckDB: `
			WITH bars AS (
				SELECT date_trunc('minute', ts) AS bucket, sym, arg_max(price, ts) AS price
				FROM trades WHERE $in_hour GROUP BY ALL),
			grid AS (SELECT unnest(generate_series(min(bucket), max(bucket), INTERVAL 1 MINUTE)) AS bucket FROM bars)
			SELECT bucket, sym, last_value(price IGNORE NULLS) OVER (PARTITION BY sym ORDER BY bucket)
			FROM grid CROSS JOIN (SELECT DISTINCT sym FROM bars) LEFT JOIN bars USING (bucket, sym) ORDER BY bucket`,
		// INTERPOLATE would carry one symbol's price into the next.
		engine.ClickHouse: `SELECT bucket, sym, anyLast(close) OVER (PARTITION BY sym ORDER BY bucket) FROM (
			SELECT toStartOfMinute(ts) AS bucket, sym, toNullable(argMax(price, ts)) AS close FROM trades WHERE $in_hour GROUP BY bucket, sym
			ORDER BY sym, bucket WITH FILL FROM toDateTime($from) TO toDateTime($to) STEP 60) ORDER BY bucket`,
	}},

	{Name: "asof-all", Runs: fewRuns, Text: race.Dialects{
		engine.TSDB:   `SELECT ` + slippage + ` FROM trades t ASOF JOIN quotes q ON (sym)`,
		engine.DuckDB: `SELECT ` + slippage + ` FROM trades t ASOF JOIN quotes q ON t.sym = q.sym AND t.ts >= q.ts`,
	}},
	{Name: "asof-symbol-hour", Runs: manyRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB: `SELECT t.ts, t.price, q.bid, q.ask FROM trades t ASOF JOIN quotes q ON (sym)
			WHERE t.sym = $sym AND t.ts >= $from AND t.ts < $to`,
		engine.DuckDB: `SELECT t.ts, t.price, q.bid, q.ask
			FROM (FROM trades WHERE sym = $sym AND $in_hour) t
			ASOF LEFT JOIN (FROM quotes WHERE sym = $sym AND ts < $to) q ON t.ts >= q.ts ORDER BY t.ts`,
		engine.ClickHouse: `SELECT t.ts, t.price, q.bid, q.ask
			FROM (SELECT * FROM trades WHERE sym = $sym AND $in_hour) t
			ASOF LEFT JOIN (SELECT * FROM quotes WHERE sym = $sym AND ts < $to) q ON t.sym = q.sym AND t.ts >= q.ts
			ORDER BY t.ts SETTINGS join_use_nulls = 1`,
	}},
	// Many trades come over a millisecond after their quote, so the tolerance matters.
	{Name: "asof-tolerance", Runs: manyRuns, Text: race.Dialects{
		engine.TSDB: `SELECT ` + slippage + ` FROM trades t ASOF JOIN quotes q ON (sym) TOLERANCE 1T
			WHERE t.ts >= $from AND t.ts < $to`,
		engine.DuckDB: `SELECT ` + slippage + ` FROM (FROM trades WHERE $in_hour) t
			ASOF JOIN (FROM quotes WHERE ts >= TIMESTAMP $from - INTERVAL 1 MILLISECOND AND ts < $to) q
			ON t.sym = q.sym AND t.ts >= q.ts WHERE q.ts >= t.ts - INTERVAL 1 MILLISECOND`,
		engine.ClickHouse: `SELECT ` + slippage + ` FROM (SELECT * FROM trades WHERE $in_hour) t
			ASOF JOIN (SELECT * FROM quotes WHERE $near_hour) q
			ON t.sym = q.sym AND t.ts >= q.ts WHERE q.ts >= t.ts - INTERVAL 1 MILLISECOND`,
	}},
	{Name: "lt-all", Runs: fewRuns, Text: race.Dialects{
		engine.TSDB:   `SELECT ` + slippage + ` FROM trades t LT JOIN quotes q ON (sym)`,
		engine.DuckDB: `SELECT ` + slippage + ` FROM trades t ASOF JOIN quotes q ON t.sym = q.sym AND t.ts > q.ts`,
	}},

	// Each trade beside the quotes within a second of it.
	{Name: "window-symbol-hour", Runs: manyRuns, SortedBy: byTime, Text: windowJoin(`SELECT ts, price, mean, n FROM (%s)`, "sym = $sym AND ", " ORDER BY ts")},
	{Name: "window-all-hour", Runs: fewRuns, Text: windowJoin(`SELECT count(mean), sum(n), avg(abs(price - mean)) FROM (%s)`, "", "")},

	{Name: "moving-rows", Runs: manyRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB:   movingRows,
		engine.DuckDB: movingRows + " ORDER BY ts",
	}},
	{Name: "moving-range", Runs: fewRuns, Text: race.Dialects{
		engine.TSDB:       fmt.Sprintf(movingRange, "ts", "'1' MINUTE"),
		engine.DuckDB:     fmt.Sprintf(movingRange, "ts", "INTERVAL 1 MINUTE"),
		engine.ClickHouse: fmt.Sprintf(movingRange, "toUnixTimestamp64Micro(ts)", "60000000"),
	}},

	// DuckDB runs this semi-join faster than arg_max, QUALIFY or DISTINCT ON.
	{Name: "latest-all", Runs: fewRuns, Text: race.Dialects{
		engine.TSDB:       `SELECT sym, ts, bid, ask FROM quotes LATEST ON ts PARTITION BY sym`,
		engine.DuckDB:     `SELECT sym, ts, bid, ask FROM quotes WHERE (sym, ts) IN (SELECT sym, max(ts) FROM quotes GROUP BY sym)`,
		engine.ClickHouse: `SELECT sym, max(ts), argMax(bid, ts), argMax(ask, ts) FROM quotes GROUP BY sym`,
	}},
	{Name: "latest-symbol", Runs: manyRuns, Text: race.Dialects{
		engine.TSDB:   `SELECT ts, bid, ask FROM quotes WHERE sym = $sym AND ts < $to LATEST ON ts PARTITION BY sym`,
		engine.DuckDB: `SELECT ts, bid, ask FROM quotes WHERE sym = $sym AND ts < $to ORDER BY ts DESC LIMIT 1`,
	}},

	{Name: "range-hour", Runs: manyRuns, Text: everywhere(`SELECT count(*), min(bid), max(ask), sum(bid_size) FROM quotes WHERE $in_hour`)},
	{Name: "range-symbol-day", Runs: manyRuns, Text: everywhere(`SELECT count(*), avg(ask - bid), max(ask_size) FROM quotes WHERE sym = $sym AND $in_day`)},
	{Name: "range-sides-day", Runs: manyRuns, Text: everywhere(`SELECT side, count(*), sum(size) FROM trades WHERE size >= 100 AND $in_day GROUP BY side`)},
}

func everywhere(sql string) race.Dialects { return race.Dialects{engine.TSDB: sql} }

// windowJoin puts a window join into an outer query. Engines without one slide a
// frame over the union of the tables, which is faster than a join on a range.
func windowJoin(outer, only, order string) race.Dialects {
	union := func(time, second string) string {
		return fmt.Sprintf(outer, fmt.Sprintf(`
			SELECT ts, price, avg(bid) OVER near AS mean, count(bid) OVER near AS n FROM (
				SELECT ts, sym, price, NULL AS bid FROM trades WHERE %[1]s $in_hour
				UNION ALL SELECT ts, sym, NULL, bid FROM quotes WHERE %[1]s $near_hour)
			WINDOW near AS (PARTITION BY sym ORDER BY %[2]s RANGE BETWEEN %[3]s PRECEDING AND %[3]s FOLLOWING)`,
			only, time, second)) + " WHERE price IS NOT NULL" + order
	}
	return race.Dialects{
		engine.TSDB: fmt.Sprintf(outer, `
			SELECT t.ts, t.price, avg(q.bid) AS mean, count(q.bid) AS n FROM trades t WINDOW JOIN quotes q ON (t.sym = q.sym)
			RANGE BETWEEN 1 SECOND PRECEDING AND 1 SECOND FOLLOWING EXCLUDE PREVAILING
			WHERE `+strings.Replace(only, "sym", "t.sym", 1)+`t.ts >= $from AND t.ts < $to`),
		engine.DuckDB:     union("ts", "INTERVAL 1 SECOND"),
		engine.ClickHouse: union("toUnixTimestamp64Micro(ts)", "1000000"),
	}
}

// filled is a symbol's mean price for each second of an hour. DuckDB fills the
// gaps with an expression over price and bucket.
func filled(mode, duckFill, click string) race.Dialects {
	return race.Dialects{
		engine.ClickHouse: click,
		engine.TSDB:       fmt.Sprintf(`SELECT ts, avg(price) FROM trades WHERE sym = $sym AND $in_hour SAMPLE BY 1s FILL(%s)`, mode),
		engine.DuckDB: fmt.Sprintf(`
			WITH bars AS (
				SELECT date_trunc('second', ts) AS bucket, avg(price) AS price
				FROM trades WHERE sym = $sym AND $in_hour GROUP BY ALL),
			grid AS (SELECT unnest(generate_series(min(bucket), max(bucket), INTERVAL 1 SECOND)) AS bucket FROM bars)
			SELECT bucket, %s FROM grid LEFT JOIN bars USING (bucket) ORDER BY bucket`, duckFill),
	}
}
