package tsdb_test

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// samples makes a table of so many rows, with NULLs in v.
func samples(rows int) string {
	return fmt.Sprintf(`CREATE TABLE samples (ts TIMESTAMP, k SYMBOL, n LONG, v DOUBLE, note VARCHAR) TIMESTAMP(ts) PARTITION BY DAY;
		INSERT INTO samples SELECT (x * 1000000)::TIMESTAMP, 'k' || x %% 7, x, CASE WHEN x %% 5 > 0 THEN x %% 100 END, 'a rather long note, number ' || x
		FROM long_sequence(%d)`, rows)
}

func registerFuncs(t testing.TB, db *tsdb.DB, functions map[string]any) {
	for name, f := range functions {
		require.NoError(t, db.RegisterFunc(name, f), name)
	}
}

func doubleAll(out, x []float64) {
	for i := range out {
		out[i] = 2 * x[i]
	}
}

// sameAnswers compares a query with one that has other words in some places.
func sameAnswers(t *testing.T, db *tsdb.DB, query string, ours, builtIn *strings.Replacer) {
	t.Helper()
	assert.Equal(t, printedRows(t, db, builtIn.Replace(query)), printedRows(t, db, ours.Replace(query)), ours.Replace(query))
}

func TestMaterializedViewsRefuseRegisteredFunctions(t *testing.T) {
	db := open(t, samples(100)+"; CREATE MATERIALIZED VIEW minutes AS SELECT ts, v, count(*) FROM samples SAMPLE BY 1m")
	require.NoError(t, db.RegisterFunc("twice", doubleAll, tsdb.Pure()))
	_, err := db.Exec(t.Context(), "CREATE MATERIALIZED VIEW other AS SELECT ts, sum(twice(v)) FROM samples SAMPLE BY 1m")
	require.ErrorContains(t, err, "cannot call twice, which is registered from Go")
	assert.Equal(t, 40, one[int](t, db, "SELECT count(*) FROM samples WHERE twice(v) > 100"))
}

func TestRegisteredFunctionsWorkWhereBuiltInOnesDo(t *testing.T) {
	db := open(t, samples(9000), tsdb.WithThreads(4))
	type level float64
	registerFuncs(t, db, map[string]any{
		"by_value":      func(x float64) float64 { return 2 * x },
		"by_reflection": func(_ context.Context, x level) (level, error) { return 2 * x, nil },
		"by_batch":      doubleAll,
	})
	require.NoError(t, db.RegisterFunc("pure", doubleAll, tsdb.Pure()))
	for _, name := range []string{"by_value(", "By_Reflection(", "by_batch(", "pure("} {
		for _, query := range []string{
			"SELECT F(v), F(n), F(1.5), F(NULL::DOUBLE) FROM samples WHERE n % 90 < 3",
			"SELECT count(), sum(F(v)) FROM samples WHERE F(v) > 100 AND k = 'k1'",
			"SELECT F(v), count() FROM samples GROUP BY F(v) ORDER BY F(v)",
			"SELECT DISTINCT F(v) FROM samples ORDER BY F(v) LIMIT 5",
			"SELECT F(v) AS y FROM samples WHERE y = 14",
			"SELECT sum(CASE F(v) WHEN 2 THEN 1 WHEN 4 THEN 10 END), sum(coalesce(F(v), F(n))) FROM samples",
			"SELECT count() FROM samples a JOIN samples b ON F(a.n) = b.n",
			"SELECT ts, F(max(v)) FROM samples SAMPLE BY 1h",
			"SELECT n, sum(F(v)) OVER (ORDER BY n ROWS 2 PRECEDING) FROM samples LIMIT 9",
			"SELECT n, (SELECT max(F(b.v)) FROM samples b WHERE b.n < a.n) FROM samples a WHERE n < 5 ORDER BY n",
		} {
			sameAnswers(t, db, query, strings.NewReplacer("F(", name), strings.NewReplacer("F(", "2::DOUBLE * ("))
		}
	}
	exec(t, db, "UPDATE samples SET v = by_batch(v) WHERE by_value(n) = 6; CREATE VIEW doubled AS SELECT n, by_value(v) AS v FROM samples")
	assert.Equal(t, 12.0, one[float64](t, db, "SELECT v FROM doubled WHERE n = 3"))
}

func TestRegisteredFunctionsConvertValues(t *testing.T) {
	db := open(t, "SELECT 1")
	registerFuncs(t, db, map[string]any{
		"or_none":    func(s *string) string { return *cmp.Or(s, new("none")) },
		"odd":        func(n int) sql.Null[int] { return sql.Null[int]{V: n, Valid: n%2 == 1} },
		"day_called": func(at time.Time) string { return at.Weekday().String() },
		"words":      strings.Fields,
		"glue":       func(between string, parts ...string) string { return strings.Join(parts, between) },
		"kind":       func(x any) string { return fmt.Sprintf("%T", x) },
		"tiny":       func(n int8) int8 { return n },
		"size":       func(out []int, b [][]byte) { out[0] = len(b[0]) },
	})
	require.NoError(t, db.RegisterFunc("cents", func(n int) string { return fmt.Sprintf("0.%02d", n) }, tsdb.Returns("DECIMAL(4,2)")))
	for query, want := range map[string]string{
		"or_none(NULL) || or_none('x')":     "nonex",
		"coalesce(odd(2), -1) * odd(3)":     "-3",
		"day_called('2024-03-04T12:00:00')": "Monday",
		"words('a  b')":                     `["a","b"]`,
		"glue('-', 'a', 'b') || glue('')":   "a-b",
		"kind(1) || kind(NULL)":             "int64<nil>",
		"tiny(NULL) IS NULL":                "true",
		"size(x'00ff')":                     "2",
		"cents(7) * 3":                      "0.21",
	} {
		assert.Equal(t, want, one[string](t, db, "SELECT ("+query+")::VARCHAR"), query)
	}
	for query, want := range map[string]string{
		"tiny(300)":        "argument 1",
		"tiny(1, 2)":       "is 1, not 2",
		"glue()":           "1 or more arguments",
		"day_called(true)": "argument 1",
		"tiny(DISTINCT 1)": "not an aggregate",
		"day_caled(now())": "day_called",
		"cents(-1)":        "function cents",
	} {
		assert.ErrorContains(t, errorOf(collect[any](t.Context(), db, "SELECT "+query)), want, query)
	}
}

func TestBadRegistrationsAreRefused(t *testing.T) {
	db := open(t, "SELECT 1")
	for _, name := range []string{"abs", "SUM", "row_number", "now", "coalesce", "grouping", "read_csv", "version", "select", "a b", "f(1),g", ""} {
		assert.Error(t, db.RegisterFunc(name, math.Abs), name)
	}
	for i, f := range []any{
		nil, 1, (func(int) int)(nil), func() {}, func(int) {}, func() (int, int) { return 0, 0 },
		func(chan int) int { return 0 }, func() any { return 0 }, func(...[]int) {}, func() error { return nil },
	} {
		assert.Error(t, db.RegisterFunc("f", f), i)
	}
	assert.ErrorContains(t, db.RegisterFunc("f", math.Abs, tsdb.Returns("LONG, y INT")), "not a SQL type")
	assert.Error(t, db.RegisterAggregate("f", nil))
	assert.Error(t, db.RegisterAggregate("f", (*tsdb.Aggregate[int, int, int])(nil)))
	assert.ErrorContains(t, db.RegisterAggregate("f", tsdb.Aggregate[int, int, int]{}), "Add and Result")
	require.NoError(t, db.Close())
	assert.ErrorIs(t, db.RegisterFunc("f", math.Abs), tsdb.ErrClosed)
}

func TestWhenFunctionsAreCalled(t *testing.T) {
	db := open(t, samples(9000))
	var calls atomic.Int64
	counted := func(s string) string { calls.Add(1); return s }
	registerFuncs(t, db, map[string]any{"next_id": func() int64 { return calls.Add(1) }, "plain": counted})
	require.NoError(t, db.RegisterFunc("pure", counted, tsdb.Pure()))
	callsOf := func(query string) int64 {
		calls.Store(0)
		printedRows(t, db, query)
		return calls.Load()
	}
	assert.Equal(t, 9000, one[int](t, db, "SELECT count(DISTINCT next_id()) FROM samples"))
	assert.EqualValues(t, 3, callsOf("SELECT plain(k) FROM samples WHERE n <= 3"))
	assert.EqualValues(t, 9000, callsOf("SELECT max(plain(k)) FROM samples"))
	assert.LessOrEqual(t, callsOf("SELECT max(pure(k)) FROM samples"), int64(20))
	assert.Zero(t, callsOf("EXPLAIN SELECT plain('a')"))
	assert.ErrorContains(t, errorOf(collect[int](t.Context(), db, "SELECT next_id() AS id FROM samples WHERE id > 0")), "computed again")
}

var errUsers = errors.New("the user's own error")

// mishaps are the ways in which a user's code can end badly, by what the error says.
var mishaps = map[string]func() error{
	errUsers.Error():     func() error { return errUsers },
	"panic: oops":        func() error { panic("oops") },
	"index out of range": func() error { return []error{}[runtime.NumCPU()] },
	"runtime.Goexit":     func() error { runtime.Goexit(); return nil },
	"conflict!":          func() error { return fmt.Errorf("conflict! %w", tsdb.ErrConflict) },
}

func TestFailingFunctionFailsItsStatementAlone(t *testing.T) {
	db := open(t, samples(70000), tsdb.WithThreads(4))
	for message, mishap := range mishaps {
		require.NoError(t, db.RegisterFunc("bad", func(n int64) (int64, error) {
			if n == 69000 {
				return 0, mishap()
			}
			return n, nil
		}))
		for _, query := range []string{"SELECT sum(bad(n)) FROM samples", "SELECT bad(69000)", "UPDATE samples SET n = -bad(n)"} {
			_, err := db.Exec(t.Context(), query)
			assert.ErrorContains(t, err, "function bad", query)
			assert.ErrorContains(t, err, message, query)
			assert.Equal(t, message == errUsers.Error(), errors.Is(err, errUsers), query)
		}
		assert.Equal(t, 1, one[int](t, db, "SELECT min(bad(n)) FROM samples WHERE n <> 69000"))
	}
}

func TestFunctionsStopWithTheirStatement(t *testing.T) {
	db := open(t, samples(10))
	ctx, cancel := context.WithCancel(t.Context())
	registerFuncs(t, db, map[string]any{
		"wait": func(ctx context.Context) (int, error) { cancel(); <-ctx.Done(); return 0, ctx.Err() },
		"nested": func(ctx context.Context, n int) (v int, err error) {
			err = db.QueryRow(ctx, "SELECT $1 + 1", n).Scan(&v)
			return v, err
		},
	})
	assert.ErrorIs(t, errorOf(collect[int](ctx, db, "SELECT wait()")), context.Canceled)
	assert.Equal(t, 65, one[int](t, db, "SELECT sum(nested(n)) FROM samples"))
}

func TestFunctionsMayKeepAndChangeTheirArguments(t *testing.T) {
	dir := t.TempDir()
	db := openDir(t, dir)
	exec(t, db, samples(9000)+"; CREATE TABLE blobs AS SELECT note, note::BINARY AS data FROM samples")
	require.NoError(t, db.Close())
	db = openDir(t, dir)
	var kept sync.Map
	require.NoError(t, db.RegisterFunc("keep", func(note string, data []byte) int {
		data[0] = 'A' // a fault, were it mapped
		kept.Store(note, data)
		return 1
	}))
	assert.Equal(t, 9000, one[int](t, db, "SELECT sum(keep(note, data)) FROM blobs"))
	require.NoError(t, db.Close())
	count := 0
	for note, data := range kept.Range {
		require.Equal(t, "A"+note.(string)[1:], string(data.([]byte)))
		count++
	}
	assert.Equal(t, 9000, count)
}

func TestPreparedStatementsNoticeRegistrations(t *testing.T) {
	db := open(t, samples(10))
	stmt, err := db.Prepare(t.Context(), "SELECT n + release() FROM samples WHERE n = $1")
	require.NoError(t, err)
	var got int
	require.ErrorContains(t, stmt.QueryRow(t.Context(), 1).Scan(&got), "release")
	for release := range 3 {
		require.NoError(t, db.RegisterFunc("release", func() int { return release }, tsdb.Pure()))
		for n := 1; n < 5; n++ {
			require.NoError(t, stmt.QueryRow(t.Context(), n).Scan(&got))
			require.Equal(t, n+release, got)
		}
	}
}

func BenchmarkRegistered(b *testing.B) {
	const rows = 4_000_000
	db := open(b, fmt.Sprintf(`CREATE TABLE t AS SELECT (x * 1000)::TIMESTAMP AS ts, x %% 1000 AS k, x * 0.37 AS v FROM long_sequence(%d)`, rows), tsdb.WithThreads(1))
	registerFuncs(b, db, map[string]any{
		"by_value":      math.Sqrt,
		"by_reflection": func(x float64) float32 { return float32(math.Sqrt(x)) },
		"by_batch": func(out, x []float64) {
			for i := range out {
				out[i] = math.Sqrt(x[i])
			}
		},
	})
	registerTotals(b, db)
	for _, query := range []string{
		"sum(sqrt(v)) FROM t", "sum(by_batch(v)) FROM t", "sum(by_value(v)) FROM t", "sum(by_reflection(v)) FROM t",
		"sum(v) FROM t GROUP BY k", "merged(v) FROM t GROUP BY k", "ordered(v) FROM t GROUP BY k",
		"max(s) FROM (SELECT ordered(v) OVER (ORDER BY ts) AS s FROM t)",
	} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				all[float64](b, db, "SELECT "+query)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
		})
	}
}
