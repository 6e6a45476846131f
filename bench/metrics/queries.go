package metrics

import (
	"fmt"

	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
)

// How many runs a query's median is taken over.
const (
	manyRuns = 25
	fewRuns  = 3 // for queries over all hosts
)

var byTime = []int{0}

var templates = []race.Template{
	singleGroupBy(1, 1, 1), singleGroupBy(1, 1, 12), singleGroupBy(1, 8, 1),
	singleGroupBy(5, 1, 1), singleGroupBy(5, 1, 12), singleGroupBy(5, 8, 1),
	maxima("cpu-max-all-1", len(gauges), "$1_host AND $8_hour", "hour"),
	maxima("cpu-max-all-8", len(gauges), "$8_host AND $8_hour", "hour"),
	doubleGroupBy("1", 1), doubleGroupBy("5", 5), doubleGroupBy("all", len(gauges)),
	{Name: "high-cpu-1", Runs: manyRuns, Text: race.Dialects{
		engine.TSDB: `SELECT * FROM cpu WHERE usage_user > 90 AND $1_host AND $12_hour`,
	}},
	// Its period is fixed, so that only one answer of this size has to be compared.
	{Name: "high-cpu-all", Runs: fewRuns, Text: race.Dialects{
		engine.TSDB: `SELECT * FROM cpu WHERE usage_user > 90 AND $last_12_hours`,
	}},
	{Name: "lastpoint", Runs: fewRuns, Text: race.Dialects{
		engine.TSDB:   `SELECT * FROM cpu LATEST ON ts PARTITION BY hostname`,
		engine.DuckDB: `SELECT * FROM cpu WHERE (hostname, ts) IN (SELECT hostname, max(ts) FROM cpu GROUP BY hostname)`,
	}},
	{Name: "groupby-orderby-limit", Runs: manyRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB: `SELECT ts, max(usage_user) FROM cpu WHERE ts < $end SAMPLE BY 1m ORDER BY ts DESC LIMIT 5`,
		engine.DuckDB: `SELECT date_trunc('minute', ts) AS bucket, max(usage_user) FROM cpu WHERE ts < $end
			GROUP BY bucket ORDER BY bucket DESC LIMIT 5`,
	}},
}

func singleGroupBy(gauges, hosts, hours int) race.Template {
	return maxima(fmt.Sprintf("single-groupby-%d-%d-%d", gauges, hosts, hours), gauges, fmt.Sprintf("$%d_host AND $%d_hour", hosts, hours), "minute")
}

// maxima is the greatest values of some gauges in each minute or hour.
func maxima(name string, gauges int, where, unit string) race.Template {
	rest := each("max(%s)", gauges) + " FROM cpu WHERE " + where
	return race.Template{Name: name, Runs: manyRuns, SortedBy: byTime, Text: race.Dialects{
		engine.TSDB:   "SELECT ts, " + rest + " SAMPLE BY 1" + unit[:1],
		engine.DuckDB: "SELECT date_trunc('" + unit + "', ts) AS bucket, " + rest + " GROUP BY bucket ORDER BY bucket",
	}}
}

// doubleGroupBy is the means of some gauges for each hour and host.
func doubleGroupBy(suffix string, gauges int) race.Template {
	rest := "hostname, " + each("avg(%s)", gauges) + " FROM cpu WHERE $12_hour"
	return race.Template{Name: "double-groupby-" + suffix, Runs: fewRuns, SortedBy: []int{0, 1}, Text: race.Dialects{
		engine.TSDB:   "SELECT ts, " + rest + " SAMPLE BY 1h ORDER BY ts, hostname",
		engine.DuckDB: "SELECT date_trunc('hour', ts) AS bucket, " + rest + " GROUP BY bucket, hostname ORDER BY bucket, hostname",
	}}
}
