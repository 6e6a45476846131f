package ticks

import (
	"fmt"

	"github.com/tsdb/tsdb/bench/engine"
)

// How many runs a query's median is taken over.
const (
	manyRuns = 15
	fewRuns  = 3 // for queries that take a peer seconds
)

const (
	candle     = `first(price), max(price), min(price), last(price), sum(size)`
	duckCandle = `arg_min(price, ts), max(price), min(price), arg_max(price, ts), sum(size)`
	vwap       = `sum(price * size) / sum(size)`
	// slippage needs the right quote for every trade to come out right.
	slippage = `count(q.bid), avg(q.ask - q.bid), sum(abs(t.price - q.bid) * t.size)`
)

var byTime = []int{0}

var templates = []template{
	{"candles-symbol", manyRuns, byTime, dialects{
		engine.TSDB: `SELECT ts, ` + candle + ` FROM trades WHERE sym = $sym AND $in_day SAMPLE BY 1m`,
		engine.DuckDB: `SELECT date_trunc('minute', ts) AS bucket, ` + duckCandle + `
			FROM trades WHERE sym = $sym AND $in_day GROUP BY ALL ORDER BY bucket`,
	}},
	{"candles-all", manyRuns, byTime, dialects{
		engine.TSDB: `SELECT ts, sym, ` + candle + ` FROM trades WHERE $in_day SAMPLE BY 15m`,
		engine.DuckDB: `SELECT time_bucket(INTERVAL 15 MINUTE, ts) AS bucket, sym, ` + duckCandle + `
			FROM trades WHERE $in_day GROUP BY ALL ORDER BY bucket`,
	}},
	{"candles-daily", fewRuns, byTime, dialects{
		engine.TSDB:   `SELECT ts, sym, ` + candle + ` FROM trades SAMPLE BY 1d`,
		engine.DuckDB: `SELECT date_trunc('day', ts) AS bucket, sym, ` + duckCandle + ` FROM trades GROUP BY ALL ORDER BY bucket`,
	}},
	{"vwap-symbol", manyRuns, byTime, dialects{
		engine.TSDB: `SELECT ts, ` + vwap + ` FROM trades WHERE sym = $sym SAMPLE BY 1h`,
		engine.DuckDB: `SELECT date_trunc('hour', ts) AS bucket, ` + vwap + `
			FROM trades WHERE sym = $sym GROUP BY ALL ORDER BY bucket`,
	}},
	{"vwap-all", manyRuns, nil, everywhere(`SELECT sym, ` + vwap + ` FROM trades WHERE $in_day GROUP BY sym`)},

	{"fill-null", manyRuns, byTime, filled("NULL", `price`)},
	{"fill-prev", manyRuns, byTime, filled("PREV", `last_value(price IGNORE NULLS) OVER (ORDER BY bucket)`)},
	{"fill-linear", manyRuns, byTime, filled("LINEAR", `fill(price) OVER (ORDER BY bucket)`)},
	{"fill-prev-all", manyRuns, byTime, dialects{
		engine.TSDB: `SELECT ts, sym, last(price) FROM trades WHERE $in_hour SAMPLE BY 1m FILL(PREV)`,
		engine.DuckDB: `
			WITH bars AS (
				SELECT date_trunc('minute', ts) AS bucket, sym, arg_max(price, ts) AS price
				FROM trades WHERE $in_hour GROUP BY ALL),
			grid AS (SELECT unnest(generate_series(min(bucket), max(bucket), INTERVAL 1 MINUTE)) AS bucket FROM bars)
			SELECT bucket, sym, last_value(price IGNORE NULLS) OVER (PARTITION BY sym ORDER BY bucket)
			FROM grid CROSS JOIN (SELECT DISTINCT sym FROM bars) LEFT JOIN bars USING (bucket, sym) ORDER BY bucket`,
	}},

	{"asof-all", fewRuns, nil, dialects{
		engine.TSDB:   `SELECT ` + slippage + ` FROM trades t ASOF JOIN quotes q ON (sym)`,
		engine.DuckDB: `SELECT ` + slippage + ` FROM trades t ASOF JOIN quotes q ON t.sym = q.sym AND t.ts >= q.ts`,
	}},
	{"asof-symbol-hour", manyRuns, byTime, dialects{
		engine.TSDB: `SELECT t.ts, t.price, q.bid, q.ask FROM trades t ASOF JOIN quotes q ON (sym)
			WHERE t.sym = $sym AND t.ts >= $from AND t.ts < $to`,
		engine.DuckDB: `SELECT t.ts, t.price, q.bid, q.ask
			FROM (FROM trades WHERE sym = $sym AND $in_hour) t
			ASOF LEFT JOIN (FROM quotes WHERE sym = $sym AND ts < $to) q ON t.ts >= q.ts ORDER BY t.ts`,
	}},
	// Many trades come over a millisecond after their quote, so the tolerance matters.
	{"asof-tolerance", manyRuns, nil, dialects{
		engine.TSDB: `SELECT ` + slippage + ` FROM trades t ASOF JOIN quotes q ON (sym) TOLERANCE 1T
			WHERE t.ts >= $from AND t.ts < $to`,
		engine.DuckDB: `SELECT ` + slippage + ` FROM (FROM trades WHERE $in_hour) t
			ASOF JOIN (FROM quotes WHERE ts >= TIMESTAMP $from - INTERVAL 1 MILLISECOND AND ts < $to) q
			ON t.sym = q.sym AND t.ts >= q.ts WHERE q.ts >= t.ts - INTERVAL 1 MILLISECOND`,
	}},
	{"lt-all", fewRuns, nil, dialects{
		engine.TSDB:   `SELECT ` + slippage + ` FROM trades t LT JOIN quotes q ON (sym)`,
		engine.DuckDB: `SELECT ` + slippage + ` FROM trades t ASOF JOIN quotes q ON t.sym = q.sym AND t.ts > q.ts`,
	}},

	// DuckDB runs this semi-join faster than arg_max, QUALIFY or DISTINCT ON.
	{"latest-all", fewRuns, nil, dialects{
		engine.TSDB:   `SELECT sym, ts, bid, ask FROM quotes LATEST ON ts PARTITION BY sym`,
		engine.DuckDB: `SELECT sym, ts, bid, ask FROM quotes WHERE (sym, ts) IN (SELECT sym, max(ts) FROM quotes GROUP BY sym)`,
	}},
	{"latest-symbol", manyRuns, nil, dialects{
		engine.TSDB:   `SELECT ts, bid, ask FROM quotes WHERE sym = $sym AND ts < $to LATEST ON ts PARTITION BY sym`,
		engine.DuckDB: `SELECT ts, bid, ask FROM quotes WHERE sym = $sym AND ts < $to ORDER BY ts DESC LIMIT 1`,
	}},

	{"range-hour", manyRuns, nil, everywhere(`SELECT count(*), min(bid), max(ask), sum(bid_size) FROM quotes WHERE $in_hour`)},
	{"range-symbol-day", manyRuns, nil, everywhere(`SELECT count(*), avg(ask - bid), max(ask_size) FROM quotes WHERE sym = $sym AND $in_day`)},
	{"range-sides-day", manyRuns, nil, everywhere(`SELECT side, count(*), sum(size) FROM trades WHERE size >= 100 AND $in_day GROUP BY side`)},
}

func everywhere(sql string) dialects { return dialects{engine.TSDB: sql, engine.DuckDB: sql} }

// filled is a symbol's mean price for each second of an hour. DuckDB fills the
// gaps with an expression over price and bucket.
func filled(mode, duckFill string) dialects {
	return dialects{
		engine.TSDB: fmt.Sprintf(`SELECT ts, avg(price) FROM trades WHERE sym = $sym AND $in_hour SAMPLE BY 1s FILL(%s)`, mode),
		engine.DuckDB: fmt.Sprintf(`
			WITH bars AS (
				SELECT date_trunc('second', ts) AS bucket, avg(price) AS price
				FROM trades WHERE sym = $sym AND $in_hour GROUP BY ALL),
			grid AS (SELECT unnest(generate_series(min(bucket), max(bucket), INTERVAL 1 SECOND)) AS bucket FROM bars)
			SELECT bucket, %s FROM grid LEFT JOIN bars USING (bucket) ORDER BY bucket`, duckFill),
	}
}
