package metrics

import (
	"fmt"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
	"github.com/tsdb/tsdb/bench/synth"
)

// Workload is the queries run on a file of that many rows, with parameters drawn from seed.
func Workload(name, file string, rows int, seed uint64) race.Workload {
	from := " FROM read_parquet(" + engine.Literal(file) + ")"
	symbols := table("TIMESTAMP", "SYMBOL", "LONG") + " TIMESTAMP(ts) PARTITION BY DAY"
	w := race.Workload{
		Name: name, Scoring: race.ShortQueries,
		Load: map[engine.Kind][]string{
			engine.TSDB:   {symbols, "COPY cpu FROM " + engine.Literal(file)},
			engine.DuckDB: {"CREATE TABLE cpu AS" + from},
			engine.ClickHouse: {
				table("DateTime", "LowCardinality(String)", "Int64") + " ENGINE = MergeTree ORDER BY (hostname, ts)",
				"INSERT INTO cpu SELECT * FROM file(" + engine.Literal(file) + ")",
			},
			engine.QuestDB: {
				strings.Replace(symbols, "hostname SYMBOL", "hostname SYMBOL CAPACITY 1024 INDEX", 1) + " BYPASS WAL",
				"INSERT INTO cpu SELECT *" + from,
			},
		},
		Settle: map[engine.Kind][]string{engine.ClickHouse: {"OPTIMIZE TABLE cpu FINAL"}},
	}
	r := synth.Rand(synth.Mix(seed, 1))
	span := time.Duration(rows/hosts) * interval
	for _, t := range templates {
		w.Queries = append(w.Queries, t.Query(func(int) *strings.Replacer { return parameters(&r, span) }))
	}
	return w
}

func table(timeType, tagType, gaugeType string) string {
	definitions := []string{"ts " + timeType, "hostname " + tagType}
	for _, tag := range tags {
		definitions = append(definitions, tag.name+" "+tagType)
	}
	return "CREATE TABLE cpu (" + strings.Join(definitions, ", ") + ", " + each("%s "+gaugeType, len(gauges)) + ")"
}

// each lists the first n gauges in a format.
func each(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, gauges[i])
	}
	return strings.Join(items, ", ")
}

// parameters draws hosts, and periods that lie within the data if they can.
func parameters(r *synth.Rand, span time.Duration) *strings.Replacer {
	begin := func(length time.Duration) time.Time {
		return start.Add(time.Duration(r.Float() * float64(max(span-length, 0))).Truncate(time.Second))
	}
	var names []string
	for range 8 {
		names = append(names, engine.Literal(hostname(r.Below(hosts))))
	}
	pairs := []string{
		"$1_host", "hostname = " + names[0],
		"$8_host", "hostname IN (" + strings.Join(names, ", ") + ")",
		"$end", engine.Literal(begin(span / 2).Add(span / 2).Truncate(time.Second)),
		"$last_12_hours", race.Between(start.Add(span-12*time.Hour), 12*time.Hour),
	}
	for _, hours := range []int{1, 8, 12} {
		length := time.Duration(hours) * time.Hour
		pairs = append(pairs, fmt.Sprintf("$%d_hour", hours), race.Between(begin(length), length))
	}
	return strings.NewReplacer(pairs...)
}
