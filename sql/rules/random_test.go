package rules_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/vec"
)

// The data has ties in time, NULLs in every other column, and text that is a
// number only where k is 'a'.
const setup = `
	CREATE TABLE t (ts TIMESTAMP, k SYMBOL, n INT, x DOUBLE, s VARCHAR) TIMESTAMP(ts);
	INSERT INTO t SELECT to_timestamp(x * 7 % 23 * 600),
		CASE x % 4 WHEN 0 THEN 'a' WHEN 1 THEN 'b' WHEN 2 THEN 'c' END,
		nullif(x * 5 % 7 - 3, 3), nullif(x % 5, 4) / 2.0,
		CASE WHEN x % 9 = 0 THEN NULL WHEN x % 4 = 0 THEN (x % 3)::VARCHAR ELSE 'w' || x % 3 END
	FROM long_sequence(40)`

// layers each make the columns ts, k, n, x and s from a query @ that has them,
// in an order that leaves nothing to chance. A ? stands for a condition.
var layers = []string{
	"SELECT * FROM @ WHERE ?",
	"SELECT * FROM @ WHERE ? AND ?",
	"SELECT * FROM @ WHERE NOT (? OR ?)",
	"SELECT ts, upper(k) k, n + 1 n, x, k s FROM @",
	"SELECT ts, k, 1 n, n * 0.5 x, lower(s) || lower(s) s FROM @ WHERE ?",
	"SELECT * FROM @ ORDER BY n DESC, x",
	"SELECT * FROM @ ORDER BY ts",
	"SELECT * FROM @ ORDER BY x NULLS FIRST LIMIT 12 OFFSET 2",
	"SELECT * FROM @ ORDER BY k, -n LIMIT 15",
	"SELECT * FROM @ LIMIT 20",
	"SELECT * FROM @ LIMIT -18, -2",
	"SELECT * FROM @ LATEST ON ts PARTITION BY k, n",
	"SELECT DISTINCT * FROM @ ORDER BY 1, 2, 3, 4, 5",
	"SELECT ts, k, sum(n + 2) n, first(x) x, k || 'z' s FROM @ GROUP BY 1, 2, 5 ORDER BY 1, 2",
	"SELECT ts, k, count(ts) n, max(x) x, last(s) s FROM @ SAMPLE BY 1h HAVING ? ORDER BY 1, 2",
	"SELECT ts, k, count(n) n, max(x) x, last(s) s FROM @ SAMPLE BY 25m ALIGN TO FIRST OBSERVATION ORDER BY 1, 2",
	"SELECT ts, k, sum(n) n, min(x) x, min(s) s FROM @ SAMPLE BY 1h FILL(0, PREV, NULL) ORDER BY 1, 2",
	"SELECT l.ts, l.k, r.n, l.x, r.s FROM @ l ASOF JOIN t r ON (k)",
	"SELECT l.ts, r.k, l.n, r.x, l.s FROM t l LT JOIN @ r ON (k, n)",
	"SELECT l.ts, l.k, r.n, r.x, l.s FROM @ l ASOF JOIN t r ON l.s = r.s AND l.ts < r.ts",
	"SELECT l.* FROM t l ASOF JOIN @ r ON l.k = r.k AND l.ts > r.ts",
}

var conditions = []string{
	"k = 'a'", "k IS NULL", "k NOT IN ('b', 'A')", "n < 0.5", "1 <= n", "n BETWEEN -1.5 AND 2", "x > 0", "n > x",
	"ts >= '1970-01-01T01:00:00Z'", "ts < '1970-01-01T03:00:00.0000001Z'", "s LIKE '%1%'", "s::INT > 0", "k = 'a' AND s::INT < 2", "1 = 1",
}

var tops = []string{"*", "n", "s, ts", "count(*)", "sum(n - 1), last(s)"}

func randomQuery(r *rand.Rand) string {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	query := "t"
	for range 1 + r.IntN(4) {
		query = "(" + strings.Replace(pick(layers), "@", query, 1) + ")"
	}
	for strings.Contains(query, "?") {
		query = strings.Replace(query, "?", pick(conditions), 1)
	}
	return fmt.Sprintf("SELECT %s FROM %s", pick(tops), query)
}

func open(t *testing.T, o engine.Options) *engine.Engine {
	e, err := engine.Open(t.TempDir(), o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	_, err = run(e, setup)
	require.NoError(t, err)
	return e
}

func run(e *engine.Engine, text string) (values []vec.Value, err error) {
	script, err := e.Parse(context.Background(), text)
	if err != nil {
		return nil, err
	}
	cursor, err := e.Query(context.Background(), script, engine.Request{})
	if err != nil {
		return nil, err
	}
	err = cursor.Each(func(b *vec.Batch) error {
		for row := range b.Rows {
			for _, column := range b.Cols {
				v := column.Value(row)
				v.Text = strings.Clone(v.Text)
				values = append(values, v)
			}
		}
		return nil
	})
	return values, err
}

// Whatever answer a plan gives as written, it gives when optimized.
func TestRandomQueriesKeepTheirAnswers(t *testing.T) {
	const queries = 1500
	plain, optimized := open(t, engine.Options{SkipOptimizer: true}), open(t, engine.Options{})
	r, answered := rand.New(rand.NewPCG(1, 2)), 0
	for range queries {
		query := randomQuery(r)
		want, err := run(plain, query)
		if err != nil {
			require.NotContains(t, err.Error(), "internal", query)
			continue
		}
		got, err := run(optimized, query)
		require.NoError(t, err, query)
		require.Equal(t, want, got, query)
		answered++
	}
	assert.Greater(t, answered, queries*3/4)
}
