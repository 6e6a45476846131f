package engine

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/objects"
)

// tenDays has a row each minute.
const tenDays = `CREATE TABLE t (ts TIMESTAMP, k SYMBOL, v LONG) TIMESTAMP(ts) PARTITION BY DAY;
	INSERT INTO t SELECT (1704067200000000 + (x - 1) * 60000000)::TIMESTAMP, 'k' || x % 3, x FROM long_sequence(14400);`

const hourlyView = "CREATE MATERIALIZED VIEW hourly AS SELECT ts, k, count(*) AS n, sum(v) AS total FROM t SAMPLE BY 1h;"

// unserved is the table, in a form that no view answers for.
const unserved = "(SELECT * FROM t LIMIT 1000000000)"

var scanLine = regexp.MustCompile(`Scan (\w+)`)

// scansOf returns the tables and views that a plan reads.
func scansOf(plan string) (names []string) {
	for _, found := range scanLine.FindAllStringSubmatch(plan, -1) {
		names = append(names, found[1])
	}
	return names
}

// TestEveryStoredState merges each kind of state from kept, cached and computed rows.
func TestEveryStoredState(t *testing.T) {
	calls := strings.Fields(`count(*) count(s) count_if(b) sum(b) sum(i) sum(big) avg(big) sum(f) avg(f) sum(d) avg(d) sum(wide) avg(wide) sum(span) avg(span)
		ksum(f) favg(f) product(1+f/1000) geomean(abs(f)+1) bool_and(b) bool_or(b) bit_and(i) bit_or(i) bit_xor(big) weighted_avg(f,i) vwap(f,i)
		stddev(f) var_pop(i) skewness(f) kurtosis(f) weighted_stddev(f,i) corr(f,i) covar_pop(f,i) regr_slope(f,i) regr_r2(f,i) regr_count(f,i)
		approx_count_distinct(s) approx_count_distinct(big,4) approx_percentile(f,0.9) approx_percentile(i,0.1,3) approx_median(f)
		arg_min(s,f) arg_max(f,s) arg_max(i,b) arg_min(wide,d)`)
	calls = append(calls, "first(s ORDER BY f)", "last(f ORDER BY i DESC)", "first(i ORDER BY ts DESC)", "last(s) FILTER (b)", "min(f) FILTER (i > 30)", "approx_median(f) FILTER (b)")
	for _, name := range []string{"min", "max", "first", "last", "first_not_null", "last_not_null"} {
		for _, column := range []string{"b", "i", "f", "d", "wide", "s", "span", "ts"} {
			calls = append(calls, fmt.Sprintf("%s(%s)", name, column))
		}
	}
	var items []string
	for i, call := range calls {
		items = append(items, fmt.Sprintf("%s AS c%d", call, i))
	}
	const fill = `INSERT INTO t SELECT (1704067200000000 + x * 7919 %% 97 * 3600000000)::TIMESTAMP, x %% 3, y %% 2 = 0, y %% 61, (y - 400) * 1000000000007, y / 8.0 - 20, y / 4.0,
		y * 12345678901.5, 'a text that is long ' || y %% 41, INTERVAL '1 minute' * y FROM (SELECT x, CASE WHEN x %% 7 > 0 AND x %% 3 > 0 THEN (x * x + %d) %% 811 END AS y FROM long_sequence(900));`
	list := strings.Join(items, ", ")
	c, plain := newClient(t, Options{Manual: true}), newClient(t, Options{Manual: true})
	both := func(sql string) { c.exec(sql); plain.exec(sql) }
	both(`CREATE TABLE t (ts TIMESTAMP, k INT, b BOOLEAN, i INT, big LONG, f DOUBLE, d DECIMAL(10, 2), wide DECIMAL(30, 2), s VARCHAR, span INTERVAL)
		TIMESTAMP(ts) PARTITION BY DAY;` + fmt.Sprintf(fill, 1))
	own := "SELECT ts, k, " + list + " FROM t SAMPLE BY 2d"
	c.exec("CREATE MATERIALIZED VIEW v AS " + own)
	for _, sql := range []string{"SELECT ts, " + list + " FROM t SAMPLE BY 4d", "SELECT k, " + list + " FROM t WHERE ts > '2024-01-01 07:00'", "SELECT " + list + " FROM t WHERE k = 9"} {
		require.Contains(t, c.values("EXPLAIN "+sql), "from view v")
		sameAnswer(t, plain.table(sql), c.table(sql), sql)
	}
	c.exec("ALTER TABLE t SET TTL 1 DAY")
	require.Equal(t, "2024-01-04T00:00:00.000000Z", c.values("SELECT min(ts) FROM t"))
	both(fmt.Sprintf(fill, 2))
	for _, upkeep := range []string{"SELECT 1", "REFRESH MATERIALIZED VIEW v", "VACUUM TABLE t"} {
		c.exec(upkeep)
		sameAnswer(t, plain.table(own), c.table("SELECT * FROM v"), upkeep)
	}
}

// TestLayoutOfAStore pins what existing databases rely on.
func TestLayoutOfAStore(t *testing.T) {
	c := newClient(t, Options{Manual: true})
	c.exec(`CREATE TABLE t (ts TIMESTAMP, k SYMBOL, v LONG, f DOUBLE) TIMESTAMP(ts);
		CREATE MATERIALIZED VIEW v AS SELECT ts, k, avg(v), sum(f), last(f), stddev(f), approx_median(f) FROM t SAMPLE BY 1h`)
	snapshot, err := c.engine.store.Snapshot()
	require.NoError(t, err)
	defer snapshot.Release()
	var layout []string
	for _, column := range snapshot.StoreOf(snapshot.Rollups()[0]).Columns {
		layout = append(layout, column.Name+" "+column.Type.String())
	}
	assert.Equal(t, []string{
		"0: ts TIMESTAMP", "1: k SYMBOL", "2: count_state(*) LONG",
		"3: sum_0_state(v) LONG", "4: sum_1_state(v) LONG", "5: count_state(v) LONG",
		"6: sum_state(f) LONG", "7: count_state(f) LONG",
		"8: last_state(f) DOUBLE", "9: last_state(ts) TIMESTAMP", "10: last_state(rowid) LONG",
		"11: moments_0_state(f) LONG", "12: moments_1_state(f) LONG", "13: moments_2_state(f) LONG", "14: moments_3_state(f) LONG",
		"15: sketch_state(f) BINARY", "16: min_state(f) LONG", "17: max_state(f) LONG",
		"18: epoch LONG", "19: kept BOOLEAN",
	}, layout)
}

// TestWhichViewAnswers shows where the rewrite applies. The model shows that it is right.
func TestWhichViewAnswers(t *testing.T) {
	c := newClient(t, Options{Manual: true})
	c.exec(tenDays + hourlyView + `CREATE MATERIALIZED VIEW daily AS SELECT ts, sum(v), max(v) FROM t SAMPLE BY 1d;
		CREATE MATERIALIZED VIEW odd AS SELECT ts, min(v) FROM t WHERE v % 2 = 1 AND k IN ('k0', 'k1') SAMPLE BY 1h;
		CREATE MATERIALIZED VIEW peaks AS SELECT ts, max(total) FROM hourly SAMPLE BY 1d`)
	for sql, want := range map[string]string{
		"SELECT ts, k, avg(v) FROM t SAMPLE BY 6h":                                         "hourly",
		"SELECT ts, sum(v) FROM t SAMPLE BY 1M":                                            "daily",
		"SELECT date_trunc('week', ts), sum(v) FROM t GROUP BY 1":                          "daily",
		"SELECT ts, sum(v) FROM t SAMPLE BY 1d ALIGN TO CALENDAR TIME ZONE 'Europe/Paris'": "hourly",
		"SELECT ts, count(*) FROM t WHERE k LIKE '%1' SAMPLE BY 1d FILL(0)":                "hourly",
		"SELECT hour(ts), upper(k), sum(v) FROM t":                                         "hourly",
		"SELECT count(DISTINCT k), sum(v) FILTER (k = 'k1') FROM t":                        "hourly",
		"SELECT DISTINCT k FROM t":                                                         "hourly",
		"SELECT max(v) FROM t WHERE ts BETWEEN '2024-01-02 03:04' AND '2024-01-08 05:06'":  "daily t",
		"SELECT min(v) FROM t WHERE k IN ('k0', 'k1') AND v % 2 = 1":                       "odd",
		"SELECT sum(v) FROM t WHERE ts >= '2024-01-02 03:04'":                              "daily hourly t",
		"SELECT max(total) FROM hourly":                                                    "peaks",
		"SELECT min(v) FROM t WHERE v % 2 = 1":                                             "t",
		"SELECT ts, sum(v) FROM t SAMPLE BY 30m":                                           "t",
		"SELECT k, max(v) FROM t":                                                          "t",
		"SELECT sum(v) FROM t WHERE v > 7":                                                 "t",
		"SELECT minute(ts), sum(v) FROM t":                                                 "t",
	} {
		plan := c.values("EXPLAIN " + sql)
		assert.Equal(t, want, strings.Join(scansOf(plan), " "), sql)
		if view, _, _ := strings.Cut(want, " "); view != "t" {
			assert.Contains(t, plan, "from view "+view)
		}
	}
	c.exec("CREATE MATERIALIZED VIEW unstored REFRESH MANUAL DEFERRED AS SELECT ts, sum(v) AS total FROM t SAMPLE BY 1w")
	assert.Contains(t, c.values("EXPLAIN SELECT * FROM unstored"), "Scan daily")
	assert.Equal(t, "2 103687200", c.values("SELECT count(*), sum(total) FROM unstored"))
}

func TestViewsBesideConcurrentWrites(t *testing.T) {
	c := newClient(t, Options{})
	c.exec(tenDays + hourlyView + "CREATE MATERIALIZED VIEW daily AS SELECT ts, sum(total) AS total FROM hourly SAMPLE BY 1d")
	const rounds = 30
	var running sync.WaitGroup
	repeat := func(sql func(i int) string) {
		running.Go(func() {
			for i := range rounds {
				_, err := c.try(sql(i))
				assert.NoError(t, err)
			}
		})
	}
	defer running.Wait()
	repeat(func(i int) string {
		return fmt.Sprintf("INSERT INTO t SELECT ts, k, 1 FROM t WHERE v > 100 AND v %% 1000 = %d", i)
	})
	repeat(func(i int) string { return fmt.Sprintf("UPDATE t SET v = v + 5000 WHERE v = %d", 400*i+500) })
	repeat(func(int) string { return "REFRESH MATERIALIZED VIEW hourly; REFRESH MATERIALIZED VIEW daily" })
	differences := "SELECT total - (SELECT sum(total) FROM hourly), total - (SELECT sum(total) FROM daily), total - (SELECT sum(v) FROM t) FROM (SELECT sum(v) AS total FROM " + unserved + ")"
	for range rounds {
		require.Equal(t, "0 0 0", c.values(differences))
	}
	running.Wait()
	require.Equal(t, "0 0 0", c.values(differences))

	// Each row counts once, though it arrives as its partition expires.
	before := c.values(fmt.Sprintf("SELECT sum(total) + %d FROM daily", 2*rounds))
	c.exec("ALTER TABLE t SET TTL 2 DAYS")
	for range 2 {
		repeat(func(i int) string { return fmt.Sprintf("INSERT INTO t VALUES ('2024-01-0%d', 'late', 1)", 1+i%3) })
	}
	repeat(func(int) string { return "VACUUM TABLE t" })
	running.Wait()
	require.Equal(t, before, c.values("SELECT sum(total) FROM daily"))
}

func TestViewsAreKeptUpInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t, Options{})
		const view = "CREATE MATERIALIZED VIEW %s AS SELECT ts, count(*) AS n FROM t SAMPLE BY 1h;"
		c.exec("CREATE TABLE t (ts TIMESTAMP) TIMESTAMP(ts) PARTITION BY DAY TTL 2 DAYS;" +
			fmt.Sprintf(view, "a") + fmt.Sprintf(view, "b REFRESH EVERY 1m") + fmt.Sprintf(view, "c REFRESH MANUAL"))
		after := func(wait time.Duration) string {
			time.Sleep(wait)
			synctest.Wait()
			return c.values("SELECT stored_rows FROM materialized_views()")
		}
		c.exec("INSERT INTO t VALUES ('1999-01-01 01:00'), ('1999-01-01 02:00'), ('1999-01-01 03:00')")
		assert.Equal(t, "2 0 0", after(2*upkeepInterval), "the last bucket may still be filling")
		assert.Equal(t, "3 0 0", after(quietTime))
		assert.Equal(t, "3 3 0", after(time.Minute))

		c.exec("INSERT INTO t VALUES ('1999-01-09')")
		assert.Equal(t, "3 3 3", after(2*upkeepInterval))
		assert.Equal(t, "1 4", c.values("SELECT count(*), (SELECT sum(n) FROM c) FROM t"))
		assert.NoError(t, c.engine.Stats().BackgroundError)

		c.exec("DROP MATERIALIZED VIEW b; DROP MATERIALIZED VIEW c; INSERT INTO t VALUES ('1999-01-19'); DROP MATERIALIZED VIEW a")
		after(time.Minute)
		assert.Equal(t, "1", c.values("SELECT count(*) FROM t"), "the table expires by itself again")
	})
}

// TestUpkeepInLittleMemory has more states than can be computed and stored at once.
func TestUpkeepInLittleMemory(t *testing.T) {
	c := newClient(t, Options{Manual: true, MemoryLimit: 16 << 20, Threads: 1})
	c.exec(`CREATE TABLE t (ts TIMESTAMP, s VARCHAR) TIMESTAMP(ts) PARTITION BY HOUR`)
	for part := range 8 {
		c.exec(fmt.Sprintf("INSERT INTO t SELECT ((%d + x) * 1000000)::TIMESTAMP, md5(x::VARCHAR) FROM long_sequence(10000)", 10000*part))
	}
	c.exec("CREATE MATERIALIZED VIEW v AS SELECT ts, count(*) AS n, max(repeat(s, 8)) FROM t SAMPLE BY 1s")
	commits := c.engine.Stats().Commits
	c.exec("REFRESH MATERIALIZED VIEW v FULL")
	assert.Greater(t, c.engine.Stats().Commits, commits+1)
	c.exec("ALTER TABLE t SET TTL 1 HOUR")
	assert.NoError(t, c.engine.Stats().BackgroundError)
	assert.Equal(t, "80000 4401", c.values("SELECT sum(n), (SELECT count(*) FROM t) FROM v"))
}

func TestCachedPlansFollowViews(t *testing.T) {
	c := newClient(t, Options{Manual: true})
	c.exec(tenDays)
	script, err := c.engine.Parse(t.Context(), "SELECT sum(v) FROM t WHERE ts < now()")
	require.NoError(t, err)
	readsStore := func() (found bool) {
		for range 5 {
			cursor, err := c.engine.Query(t.Context(), script, Request{})
			require.NoError(t, err)
			found = strings.Contains(fmt.Sprint(cursor.root), "from view hourly")
			cursor.Close()
		}
		return found
	}
	require.False(t, readsStore())
	require.NotNil(t, script[0].template.Load())
	c.exec(hourlyView)
	require.True(t, readsStore())
	c.exec("DROP MATERIALIZED VIEW hourly")
	require.False(t, readsStore())
}

func TestWhoMayChangeViews(t *testing.T) {
	c := newClient(t, Options{Manual: true})
	c.exec(tenDays + hourlyView)
	guest, tx := c, c.inTx()
	guest.Rights = &Rights{ReadOnly: true}
	for _, sql := range []string{
		"CREATE MATERIALIZED VIEW other AS SELECT ts, count(*) FROM t SAMPLE BY 1d", "DROP MATERIALIZED VIEW hourly", "REFRESH MATERIALIZED VIEW hourly",
		"ALTER MATERIALIZED VIEW hourly SET TTL 1 DAY", "ALTER MATERIALIZED VIEW hourly SET REFRESH MANUAL", "VACUUM hourly",
	} {
		_, err := guest.try(sql)
		assert.ErrorIs(t, err, ErrDenied, sql)
		tx.fails(sql, "cannot run in a transaction")
	}
	assert.Equal(t, "14400", guest.values("SELECT sum(n) FROM hourly"))
}

func TestViewsOfColdPartitions(t *testing.T) {
	dir, folder := t.TempDir(), t.TempDir()
	open := func() client {
		e, err := Open(dir, Options{Manual: true, ColdCacheDir: t.TempDir()})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, e.Close()) })
		return client{TB: t, engine: e}
	}
	c := open()
	c.exec(tenDays + "ALTER TABLE t SET COLD STORAGE '" + objects.LocationOf(folder) + "' AFTER 1 DAY; VACUUM TABLE t;" + hourlyView)
	require.Equal(t, "10", c.values("SELECT cold_partitions FROM cold_storage()"))
	c.exec("DELETE FROM t WHERE v = 77; UPDATE t SET v = 0 WHERE v = 5000; INSERT INTO t VALUES ('2024-01-03', 'k1', 7)")
	want := c.values("SELECT sum(v) FROM " + unserved)
	require.Equal(t, want, c.values("SELECT sum(total) FROM hourly"))
	c.exec("ALTER TABLE t SET TTL 5 DAYS; VACUUM TABLE t")
	left := c.values("SELECT sum(v) FROM " + unserved)
	require.NotEqual(t, want, left)
	require.NoError(t, c.engine.Close())

	// What the view has stored needs no cold file.
	require.NoError(t, os.RemoveAll(folder))
	c = open()
	assert.Equal(t, want, c.values("SELECT sum(total) FROM hourly"))
	assert.Equal(t, left, c.values("SELECT sum(v) FROM t"))
	c.fails("SELECT max(k || v) FROM t", folder)
}

func TestGroupingSetsAreAnsweredFromAView(t *testing.T) {
	c := newClient(t, Options{})
	c.exec(`CREATE TABLE m AS (SELECT (x * 1000000)::TIMESTAMP ts, ('k' || x % 2)::SYMBOL k, 1 v FROM long_sequence(200000)) TIMESTAMP(ts) PARTITION BY DAY;
		CREATE MATERIALIZED VIEW hourly AS SELECT ts, k, sum(v) FROM m SAMPLE BY 1h`)
	const sql = "SELECT k, sum(v) FROM m GROUP BY ROLLUP (k) ORDER BY k"
	assert.Contains(t, c.values("EXPLAIN "+sql), "from view hourly")
	assert.Equal(t, "k0 100000 k1 100000 NULL 200000", c.values(sql))
}
