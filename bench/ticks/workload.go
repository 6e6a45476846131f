package ticks

import (
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
	"github.com/tsdb/tsdb/bench/synth"
)

// Workload is the queries run on the given files, with parameters drawn from seed.
func Workload(name string, files Files, seed uint64) race.Workload {
	w := race.Workload{
		Name:    name,
		Load:    map[engine.Kind][]string{},
		Scoring: race.Scoring{Hot: race.Median, Slack: 100 * time.Microsecond},
	}
	paths := strings.NewReplacer("$quotes", engine.Literal(files.Quotes), "$trades", engine.Literal(files.Trades))
	for k, statements := range loads {
		for _, sql := range statements {
			w.Load[k] = append(w.Load[k], paths.Replace(sql))
		}
	}
	r := synth.Rand(synth.Mix(seed, 1))
	for _, t := range templates {
		q := race.Query{Name: t.name}
		for run := range t.runs {
			// Every query meets popular symbols and rare ones alike.
			rank := synth.Skewed((float64(run)+r.Float())/float64(t.runs), symbolCount, 2)
			q.Runs = append(q.Runs, t.fill(parameters(&r, rank)))
		}
		w.Queries = append(w.Queries, q)
	}
	return w
}

// loads keeps both tables in time order, which DuckDB's zone maps want too.
var loads = map[engine.Kind][]string{
	engine.TSDB: {
		`CREATE TABLE quotes (ts TIMESTAMP, sym SYMBOL, bid DOUBLE, ask DOUBLE, bid_size INT, ask_size INT) TIMESTAMP(ts) PARTITION BY DAY`,
		`CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, side SYMBOL, price DOUBLE, size INT) TIMESTAMP(ts) PARTITION BY DAY`,
		`COPY quotes FROM $quotes`,
		`COPY trades FROM $trades`,
	},
	engine.DuckDB: {
		`CREATE TABLE quotes AS FROM read_parquet($quotes)`,
		`CREATE TABLE trades AS FROM read_parquet($trades)`,
	},
}

// parameters draws a day, and an hour of its session.
func parameters(r *synth.Rand, rank int) *strings.Replacer {
	open := firstOpen.AddDate(0, 0, r.Below(days))
	day := open.Truncate(24 * time.Hour)
	hour := open.Add(time.Duration(r.Below(int((session - time.Hour).Minutes()))) * time.Minute)
	between := func(from time.Time, length time.Duration) string {
		return "ts >= " + engine.Literal(from) + " AND ts < " + engine.Literal(from.Add(length))
	}
	return strings.NewReplacer(
		"$sym", engine.Literal(symbol(rank)),
		"$in_day", between(day, 24*time.Hour),
		"$in_hour", between(hour, time.Hour),
		"$from", engine.Literal(hour),
		"$to", engine.Literal(hour.Add(time.Hour)),
	)
}

// template is a query with parameters, in every dialect.
type template struct {
	name     string
	runs     int
	sortedBy []int
	text     dialects
}

type dialects = map[engine.Kind]string

func (t template) fill(parameters *strings.Replacer) answer.Translated {
	q := answer.Translated{Text: dialects{}, SortedBy: t.sortedBy}
	for k, sql := range t.text {
		q.Text[k] = strings.Join(strings.Fields(parameters.Replace(sql)), " ")
	}
	return q
}
