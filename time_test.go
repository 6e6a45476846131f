package tsdb_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func TestRangesAcrossMorselsAndOverlappingSegments(t *testing.T) {
	// The rows come a second apart, and v counts them. Odd ones arrive late.
	const rows = 400_000
	db := open(t, fmt.Sprintf(`
		CREATE TABLE t (ts TIMESTAMP, v LONG) TIMESTAMP(ts) PARTITION BY DAY;
		INSERT INTO t SELECT to_timestamp(v), v FROM range(0, %[1]d) v WHERE v %% 2 = 0 OR v > 200_000;
		INSERT INTO t SELECT to_timestamp(v), v FROM range(1, 200_000, 2) v`, rows))
	r := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		every := 2 + r.Int64N(1<<r.IntN(18))
		first, length, count := r.Int64N(rows/2), 1+r.Int64N(every), 1+r.Int64N(3000)
		literal := fmt.Sprintf("%s;%ds;%ds;%d", time.Unix(first, 0).UTC().Format(time.RFC3339), length, every, count)
		want := map[string][]int64{}
		for v := range int64(rows) {
			operator := "NOT IN"
			if v >= first && (v-first)/every < count && (v-first)%every < length {
				operator = "IN"
			}
			want[operator] = append(want[operator], v)
		}
		for operator, values := range want {
			var sum int64
			for _, v := range values {
				sum += v
			}
			sums, err := collect[int64](t.Context(), db, "SELECT sum(v) FROM t WHERE ts "+operator+" $1", literal)
			require.NoError(t, err)
			require.Equal(t, []int64{sum}, sums, "%s %s", operator, literal)
		}
		got, err := collect[int64](t.Context(), db, "SELECT v FROM t WHERE ts IN $1", literal)
		require.NoError(t, err)
		require.Equal(t, want["IN"], got, literal)
	}
}

func TestFillOfABillionBucketsStreamsAndCancels(t *testing.T) {
	db := open(t, `
		CREATE TABLE t (ts TIMESTAMP, v DOUBLE) TIMESTAMP(ts);
		INSERT INTO t VALUES ('1990-01-01', 1), ('2024-01-01', 2)`, tsdb.WithMemoryLimit(16<<20))
	const filled = "SELECT ts, max(v) a, min(v) b FROM t SAMPLE BY 1s FILL(LINEAR, PREV)"

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	sums, err := collect[float64](t.Context(), db, "SELECT sum(b) FROM ("+filled+" LIMIT 5_000_000) WHERE a >= 1")
	require.NoError(t, err)
	runtime.ReadMemStats(&after)
	assert.Equal(t, []float64{5e6}, sums)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20), "the rows alone would take 120 MB")

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = collect[float64](ctx, db, "SELECT sum(a + b) FROM ("+filled+")")
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestADurationIsRightOrRefused(t *testing.T) {
	db := open(t, `CREATE TABLE t (ts TIMESTAMP, done TIMESTAMP, took LONG) TIMESTAMP(ts) PARTITION BY DAY;
		INSERT INTO t VALUES ('2024-01-01', '2024-01-01T00:00:02Z', 2e9), ('2024-01-01', '2024-01-01T00:00:04Z', 4e9)`)
	for _, value := range []string{
		"sum(done - ts) - INTERVAL '3 seconds'", "avg((done - ts)::INTERVAL)", "avg(done::TIMESTAMP_NS - ts)", "avg(took)",
		"avg(took) FILTER (WHERE done - ts > 0)", "arg_max(took, done - ts) - 1000000000",
	} {
		assert.Equal(t, 3*time.Second, one[time.Duration](t, db, "SELECT "+value+" FROM t"), value)
	}
	for _, query := range []string{
		"SELECT avg(done - ts) FROM t", "SELECT median(done - ts) FROM t", "SELECT (done - ts) / 2 FROM t", "SELECT done::DATE - ts::DATE FROM t",
		"SELECT avg(done - ts) OVER () FROM t", "SELECT max(mean) FROM (SELECT avg(done - ts) AS mean FROM t GROUP BY took)",
		"SELECT x FROM t, UNNEST(ARRAY[done - ts]) AS u(x)",
		"WITH d AS (SELECT 2 * (done - ts) AS x FROM t) SELECT took FROM t UNION ALL SELECT d.x FROM d, d AS e",
	} {
		for range 3 { // later runs have a cached plan
			assert.ErrorContains(t, db.QueryRow(t.Context(), query).Scan(new(*time.Duration)), "to INTERVAL first", query)
		}
		assert.NoError(t, db.QueryRow(t.Context(), query).Scan(new(float64)), query)
	}
	assert.ErrorContains(t, db.QueryRow(t.Context(), "SELECT array_agg(done - ts) FROM t").Scan(new([]time.Duration)), "to INTERVAL first")
	assert.Equal(t, []time.Duration{2e9, 4e9}, one[[]time.Duration](t, db, "SELECT array_agg((done - ts)::INTERVAL) FROM t"))
	_, err := follow[struct{ Mean time.Duration }](t, db, "SELECT avg(done - ts) AS mean FROM t SAMPLE BY 1h")()
	assert.ErrorContains(t, err, "to INTERVAL first")
}

func TestARegisteredDurationKnowsItsUnit(t *testing.T) {
	db := open(t, "CREATE TABLE t AS SELECT '2024-01-01'::TIMESTAMP AS ts, x FROM long_sequence(2)")
	require.NoError(t, db.RegisterFunc("pause", func(n int64) time.Duration { return time.Duration(n) * time.Second }))
	require.NoError(t, db.RegisterAggregate("longest", tsdb.Aggregate[time.Duration, time.Duration, *time.Duration]{
		Add:    func(most *time.Duration, d time.Duration) error { *most = max(*most, d); return nil },
		Result: func(most *time.Duration) (*time.Duration, error) { return new(*most), nil },
	}))
	for _, value := range []string{"max(ts + pause(x))", "max(ts) + longest(pause(x))"} {
		assert.Equal(t, time.Date(2024, 1, 1, 0, 0, 2, 0, time.UTC), one[time.Time](t, db, "SELECT "+value+" FROM t"), value)
	}
	assert.Equal(t, int64(3e9), one[int64](t, db, "SELECT sum(pause(x)) FROM t"))
}
