package race

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
)

var both = []engine.Kind{engine.TSDB, engine.DuckDB}

func TestSpeedUpIsAGeometricMeanWithSlack(t *testing.T) {
	const ms = time.Millisecond
	var out strings.Builder
	table{&out, both, ms, true}.printSummary([]*result{
		{hot: times{engine.TSDB: 0, engine.DuckDB: 17 * ms, "slow peer": 99 * ms}}, // 18
		{hot: times{engine.TSDB: 9 * ms, engine.DuckDB: 4 * ms}},                   // 1/2
		{err: answer.ErrMismatch},
	}, hotTimes)
	assert.Contains(t, out.String(), "speed-up 3.00 over 2 of 3 queries, slower on 1")
}

func TestWrongAnswerFailsAndIsNotTimed(t *testing.T) {
	query := func(items string) Query {
		return Query{Name: items, Runs: []answer.Query{answer.Select{Items: items, From: "t"}}}
	}
	w := Workload{
		Name: "skewed",
		Load: map[engine.Kind][]string{
			engine.TSDB:   {"CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1), (2)"},
			engine.DuckDB: {"CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1), (3)"},
		},
		Queries: []Query{query("max(n)"), query("min(n)")},
		Scoring: Scoring{Hot: Median, Slack: time.Millisecond},
	}
	var out strings.Builder
	r := Race{Engines: both, Reuse: both, Dir: t.TempDir(), Threads: 1, Out: &out}
	assert.ErrorIs(t, r.Run(t.Context(), w), answer.ErrMismatch)
	assert.Regexp(t, `max\(n\) +FAILED\n(?s:.*)over 1 of 2 queries`, out.String())

	// Only the database whose statements are unchanged may be reused.
	out.Reset()
	w.Load[engine.TSDB] = w.Load[engine.DuckDB]
	assert.NoError(t, r.Run(t.Context(), w))
	assert.Regexp(t, `tsdb .* on disk\nduckdb .* \(reused`, out.String())
}
