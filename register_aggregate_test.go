package tsdb_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func itself[T any](state *T) (T, error) { return *state, nil }

func totalOf() tsdb.Aggregate[float64, float64, float64] {
	return tsdb.Aggregate[float64, float64, float64]{
		Add:    func(total *float64, x float64) error { *total += x; return nil },
		Merge:  func(total, other *float64) error { *total += *other; return nil },
		Result: itself[float64],
	}
}

// registerTotals adds two twins of sum, of which only one can merge.
func registerTotals(t testing.TB, db *tsdb.DB) {
	total := totalOf()
	require.NoError(t, db.RegisterAggregate("merged", total))
	total.Merge = nil
	require.NoError(t, db.RegisterAggregate("ordered", total))
}

func TestRegisteredAggregatesWorkWhereBuiltInOnesDo(t *testing.T) {
	db := open(t, samples(70000)+"; CREATE TABLE few AS (SELECT * FROM samples LIMIT 300) TIMESTAMP(ts)", tsdb.WithThreads(4))
	registerTotals(t, db)
	for _, name := range []string{"merged(", "ordered("} {
		for _, query := range []string{
			"SELECT F(v), count(), F(v + 1) FROM samples",
			"SELECT F(v) FROM samples WHERE n < 0",
			"SELECT F(v) FROM few WHERE v IS NULL",
			"SELECT k, F(v), median(v) FROM samples ORDER BY k",
			"SELECT k, F(DISTINCT v), F(v) FILTER (WHERE n % 2 = 0), F(v ORDER BY n DESC) FROM samples ORDER BY k",
			"SELECT k, F(DISTINCT v), count(DISTINCT n) FROM few ORDER BY k",
			"SELECT n % 9001 AS g, F(v) AS s FROM samples GROUP BY g HAVING s > 100 ORDER BY s DESC, g LIMIT 20",
			"SELECT k, n % 2, F(v) FROM few GROUP BY ROLLUP (k, n % 2) ORDER BY 1, 2",
			"SELECT ts, F(v) FROM samples SAMPLE BY 7h",
			"SELECT ts, k, F(v) FROM samples SAMPLE BY 5h ORDER BY ts, k",
			"SELECT ts, F(v) FROM few WHERE n % 50 < 9 SAMPLE BY 20s FILL(PREV)",
			"SELECT n, F(v) OVER (PARTITION BY k ORDER BY n), F(v) OVER (), F(DISTINCT v) OVER (ORDER BY n) FROM few ORDER BY n",
			"SELECT n, F(v) OVER (ORDER BY n ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING) FROM few ORDER BY n",
			"SELECT n, F(v) OVER (ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW) FROM few ORDER BY n",
			"SELECT a.n, F(b.v) FROM few a WINDOW JOIN few b ON (k) RANGE BETWEEN 1 MINUTE PRECEDING AND 1 MINUTE FOLLOWING",
			"SELECT n, (SELECT F(b.v) FROM few b WHERE b.n < a.n) FROM few a WHERE n < 9 ORDER BY n",
		} {
			sameAnswers(t, db, query, strings.NewReplacer("F(", name), strings.NewReplacer("F(", "sum("))
		}
	}
}

func TestAggregateWithoutMergeGetsRowsInOrder(t *testing.T) {
	db := open(t, samples(70000), tsdb.WithThreads(4))
	type entry struct {
		Text string
		Mark *float64
	}
	require.NoError(t, db.RegisterAggregate("roll", tsdb.Aggregate[[]string, entry, string]{
		Add: func(list *[]string, e entry) error {
			if e.Mark == nil {
				e.Text += "?"
			}
			*list = append(*list, e.Text)
			return nil
		},
		Result: func(list *[]string) (string, error) { return strings.Join(*list, ","), nil },
	}))
	for _, query := range []string{
		"SELECT k, F) FROM samples ORDER BY k",
		"SELECT ts, F) FROM samples SAMPLE BY 9h",
		"SELECT F ORDER BY v, n DESC) FILTER (WHERE n < 300) FROM samples",
	} {
		sameAnswers(t, db, query, strings.NewReplacer(" F)", " roll(note, v)", " F ", " roll(note, v "),
			strings.NewReplacer(" F)", " string_agg(note || CASE WHEN v IS NULL THEN '?' ELSE '' END, ',')", " F ", " string_agg(note || CASE WHEN v IS NULL THEN '?' ELSE '' END, ',' "))
	}
}

func TestAggregateOfNulls(t *testing.T) {
	db := open(t, samples(100))
	require.NoError(t, db.RegisterAggregate("nulls", tsdb.Aggregate[int, *float64, int]{
		Add: func(n *int, x *float64) error {
			if x == nil {
				*n++
			}
			return nil
		},
		Merge:  func(n, other *int) error { *n += *other; return nil },
		Result: itself[int],
	}))
	assert.Equal(t, 20, one[int](t, db, "SELECT nulls(v) FROM samples"))
	assert.Equal(t, 2, one[int](t, db, "SELECT nulls(v) FILTER (WHERE n <= 10) FROM samples"))
	assert.Equal(t, 1, one[int](t, db, "SELECT nulls(DISTINCT v) FROM samples"))
}

func TestFailingAggregateFailsItsStatementAlone(t *testing.T) {
	db := open(t, samples(70000), tsdb.WithThreads(4))
	for message, mishap := range mishaps {
		adds, finishes, merges := totalOf(), totalOf(), totalOf()
		adds.Add = func(*float64, float64) error { return mishap() }
		finishes.Result = func(*float64) (float64, error) { return 0, mishap() }
		merges.Merge = func(_, _ *float64) error { return mishap() }
		queries := []string{"SELECT ts, bad(v) FROM samples SAMPLE BY 1d"} // whose morsels share a bucket
		for _, a := range []tsdb.Aggregator{merges, adds, finishes} {
			require.NoError(t, db.RegisterAggregate("bad", a))
			for _, query := range queries {
				_, err := db.Exec(t.Context(), query)
				assert.ErrorContains(t, err, "aggregate bad", query)
				assert.ErrorContains(t, err, message, query)
			}
			queries = append(queries[:1], "SELECT bad(v) FROM samples GROUP BY k", "SELECT bad(v) OVER (ORDER BY n) FROM samples")
		}
	}
	assert.Equal(t, 70000, one[int](t, db, "SELECT count() FROM samples"))
}

func TestAggregateStatesSpill(t *testing.T) {
	db := open(t, "SELECT 1", tsdb.WithMemoryLimit(24<<20), tsdb.WithThreads(2))
	registerTotals(t, db)
	const query = "SELECT sum(s) FROM (SELECT merged(x) AS s FROM long_sequence(200000) GROUP BY x * 7919 % 1000003)"
	assert.Equal(t, 200000*200001/2.0, one[float64](t, db, query))
	assert.Contains(t, explainAnalyze(t, db, query), "parts on disk")
}
