package ticks

import (
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
	"github.com/tsdb/tsdb/bench/synth"
)

// Workload is the queries run on the given files, with parameters drawn from seed.
func Workload(name string, files Files, seed uint64) race.Workload {
	w := race.Workload{
		Name: name, Load: map[engine.Kind][]string{}, Scoring: race.ShortQueries,
		Settle: map[engine.Kind][]string{engine.ClickHouse: {"OPTIMIZE TABLE quotes FINAL", "OPTIMIZE TABLE trades FINAL"}},
	}
	paths := strings.NewReplacer("$quotes", engine.Literal(files.Quotes), "$trades", engine.Literal(files.Trades))
	for k, statements := range loads {
		for _, sql := range statements {
			w.Load[k] = append(w.Load[k], paths.Replace(sql))
		}
	}
	r := synth.Rand(synth.Mix(seed, 1))
	for _, t := range templates {
		w.Queries = append(w.Queries, t.Query(func(run int) *strings.Replacer {
			// Every query meets popular symbols and rare ones alike.
			return parameters(&r, synth.Skewed((float64(run)+r.Float())/float64(t.Runs), symbolCount, 2))
		}))
	}
	return w
}

// The tables of tsdb and of QuestDB.
const (
	CreateQuotes = `CREATE TABLE quotes (ts TIMESTAMP, sym SYMBOL, bid DOUBLE, ask DOUBLE, bid_size INT, ask_size INT) TIMESTAMP(ts) PARTITION BY DAY`
	createTrades = `CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, side SYMBOL, price DOUBLE, size INT) TIMESTAMP(ts) PARTITION BY DAY`
)

// loads keeps DuckDB's tables in time order, which its zone maps want.
var loads = map[engine.Kind][]string{
	engine.TSDB: {CreateQuotes, createTrades, `COPY quotes FROM $quotes`, `COPY trades FROM $trades`},
	engine.DuckDB: {
		`CREATE TABLE quotes AS FROM read_parquet($quotes)`,
		`CREATE TABLE trades AS FROM read_parquet($trades)`,
	},
	engine.ClickHouse: {
		`CREATE TABLE quotes (ts DateTime64(6), sym LowCardinality(String), bid Float64, ask Float64, bid_size Int32, ask_size Int32)
			ENGINE = MergeTree ORDER BY (sym, ts) PARTITION BY toDate(ts)`,
		`CREATE TABLE trades (ts DateTime64(6), sym LowCardinality(String), side LowCardinality(String), price Float64, size Int32)
			ENGINE = MergeTree ORDER BY (sym, ts) PARTITION BY toDate(ts)`,
		`INSERT INTO quotes SELECT * FROM file($quotes)`,
		`INSERT INTO trades SELECT * FROM file($trades)`,
	},
	engine.QuestDB: {
		CreateQuotes + " BYPASS WAL", createTrades + " BYPASS WAL",
		`INSERT INTO quotes SELECT * FROM read_parquet($quotes)`,
		`INSERT INTO trades SELECT * FROM read_parquet($trades)`,
	},
}

// parameters draws a day, and an hour of its session.
func parameters(r *synth.Rand, rank int) *strings.Replacer {
	open := firstOpen.AddDate(0, 0, r.Below(days))
	hour := open.Add(time.Duration(r.Below(int((session - time.Hour).Minutes()))) * time.Minute)
	return strings.NewReplacer(
		"$sym", engine.Literal(symbol(rank)),
		"$in_day", race.Between(open.Truncate(24*time.Hour), 24*time.Hour),
		"$in_hour", race.Between(hour, time.Hour),
		"$near_hour", race.Between(hour.Add(-time.Second), time.Hour+2*time.Second),
		"$from", engine.Literal(hour),
		"$to", engine.Literal(hour.Add(time.Hour)),
	)
}
