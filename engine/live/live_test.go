package live_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/live"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/table"
)

const tables = `CREATE TABLE t (ts TIMESTAMP, k SYMBOL, v LONG) TIMESTAMP(ts) PARTITION BY HOUR;
	CREATE TABLE dim (k SYMBOL, label VARCHAR)`

var manual = engine.Options{Manual: true}

func (db *database) insert(second int, key string, v int) {
	db.Helper()
	db.exec(fmt.Sprintf("INSERT INTO t (ts, k, v) VALUES (%s, '%s', %d)", at(second), key, v))
}

func TestRowsComeInTheOrderOfTheirCommits(t *testing.T) {
	db := newDatabase(t, manual, tables)
	db.insert(20, "a", 1)
	db.insert(10, "a", 2)
	c := db.subscribe("SELECT ts, v FROM t")
	db.insert(40, "a", 3)
	db.insert(30, "a", 4)
	db.exec("UPDATE t SET v = 5 WHERE v = 4; UPDATE t SET k = 'unread'; DELETE FROM t WHERE v = 3")
	c.expect("+10 2", "+20 1", "+40 3", "+30 4", "-30 4", "+30 5", "-40 3")
}

func TestWindowsWaitForLateRowsAndThenAreCorrected(t *testing.T) {
	db := newDatabase(t, manual, tables)
	open := db.subscribe("SELECT ts, sum(v) FROM t SAMPLE BY 10s")
	tumbling := db.subscribe("SELECT ts, sum(v) FROM t SAMPLE BY 10s LATENESS 5s")
	hopping := db.subscribe("SELECT ts, sum(v) FROM t SAMPLE BY 20s EVERY 10s LATENESS 5s")
	db.insert(21, "a", 1)
	open.expect("+20 1")
	db.insert(34, "a", 2)
	db.insert(22, "a", 4)
	open.expect("-20 1", "+20 5", "+30 2")
	tumbling.expect()
	hopping.expect()
	db.insert(35, "a", 8)
	tumbling.expect("+20 5")
	hopping.expect("+10 5")
	db.insert(29, "a", 16)
	tumbling.expect("-20 5", "+20 21")
	hopping.expect("-10 5", "+10 21")
	db.insert(45, "a", 32)
	tumbling.expect("+30 10")
	hopping.expect("+20 31")
}

func TestIncreaseCountsAStepFromLongBefore(t *testing.T) {
	db := newDatabase(t, manual, tables)
	db.insert(0, "a", 1)
	db.insert(3000, "a", 3)
	db.insert(8990, "b", 100)
	c := db.subscribe("SELECT ts, increase(v) FROM t WHERE k = 'a' SAMPLE BY 10s HAVING increase(v) > 0")
	c.expect("+3000 2")
	db.insert(9000, "a", 10)
	c.expect("+9000 7")
	db.insert(5000, "a", 4)
	c.expect("-9000 7", "+5000 1", "+9000 6")
	db.exec("DELETE FROM t WHERE v IN (3, 4)")
	c.expect("-3000 2", "-5000 1", "-9000 6", "+9000 9")
}

func TestALateRowJoinsTwoSessions(t *testing.T) {
	db := newDatabase(t, manual, tables)
	c := db.subscribe("SELECT ts, k, count(*) FROM t SAMPLE BY SESSION 10s LATENESS 0s")
	db.insert(0, "a", 1)
	db.insert(9, "b", 1)
	c.expect()
	db.insert(15, "a", 1)
	c.expect("+0 a 1")
	db.insert(30, "c", 1)
	c.expect("+9 b 1", "+15 a 1")
	db.insert(8, "a", 1)
	c.expect("-0 a 1", "-15 a 1", "+0 a 3")
}

func TestARowFromTheFutureEndsNoWindowOfThePresent(t *testing.T) {
	db := newDatabase(t, manual, tables)
	c := db.subscribe("SELECT count(*) FROM t SAMPLE BY 1h LATENESS 1h")
	db.exec("INSERT INTO t VALUES (now(), 'a', 1), ('2200-01-01', 'a', 1)")
	c.expect()
}

func TestEqualRowsAreRetractedAsEachWasJoined(t *testing.T) {
	db := newDatabase(t, manual, tables+"; INSERT INTO dim VALUES ('a', 'old')")
	db.insert(1, "a", 1)
	c := db.subscribe("SELECT v, label FROM t JOIN dim ON (k)")
	db.exec("UPDATE dim SET label = 'new'")
	db.insert(1, "a", 1)
	db.exec("UPDATE dim SET label = 'newer'; VACUUM TABLE t")
	c.expect("+1 old", "+1 new")
	db.reopen()
	db.exec("DELETE FROM t")
	require.NoError(t, c.connect(db.Engine))
	c.expect("-1 new", "-1 old")
}

func TestAnExpiredRowThatCannotBeRetractedIsAnError(t *testing.T) {
	const sql = "SELECT v, label FROM t JOIN dim ON (k)"
	db := newDatabase(t, engine.Options{Manual: true, ChangeLogAge: 10 * time.Minute}, tables+"; INSERT INTO dim VALUES ('a', 'old')")
	whole, recent := db.subscribe(sql), newClient(t, sql)
	var err error
	recent.sub, err = db.Subscribe(t.Context(), sql, engine.Request{}, live.Options{SkipHistory: true, Heartbeat: time.Hour})
	require.NoError(t, err)
	db.insert(1, "a", 1)
	db.exec("UPDATE dim SET label = 'new'")
	for i := range 20 {
		db.insert(10*3600+i, "b", i)
		db.ahead.Add(int64(time.Minute))
		db.exec("VACUUM TABLE t")
		require.NoError(t, whole.drain())
		require.NoError(t, recent.drain())
	}
	db.exec("ALTER TABLE t SET TTL 1 HOUR")
	assert.ErrorIs(t, whole.drain(), table.ErrPositionExpired)
	recent.expect("+1 old")
}

func TestLookupsInALargeTable(t *testing.T) {
	db := newDatabase(t, manual, tables+"; INSERT INTO dim SELECT 'k' || x % 10000, 'l' || x FROM long_sequence(20000)")
	left := db.subscribe("SELECT v, label FROM t LEFT JOIN dim ON (k)")
	anti := db.subscribe("SELECT v FROM t WHERE NOT EXISTS (SELECT 1 FROM dim WHERE dim.k = t.k)")
	db.exec(fmt.Sprintf("INSERT INTO t VALUES (%s, 'k9', 1), (%[1]s, 'z', 2), (%[1]s, 'k3', 3), (%[1]s, 'y', 4)", at(1)))
	left.expect("+1 l9", "+1 l10009", "+2 NULL", "+3 l3", "+3 l10003", "+4 NULL")
	anti.expect("+2", "+4")
}

func TestAChangeOfWhatIsReadEndsTheSubscriptionInItsTurn(t *testing.T) {
	for _, change := range []string{
		"DROP TABLE t", "RENAME TABLE t TO u", "DROP TABLE dim; CREATE TABLE dim (k SYMBOL, label VARCHAR)",
		"ALTER TABLE t DROP COLUMN v", "ALTER TABLE t RENAME COLUMN v TO w", "ALTER TABLE t ALTER COLUMN v TYPE DOUBLE",
		"CREATE OR REPLACE VIEW odd AS SELECT k, v FROM t WHERE v % 2 = 0",
	} {
		db := newDatabase(t, manual, tables+"; CREATE VIEW odd AS SELECT k, v FROM t WHERE v % 2 = 1")
		c := db.subscribe("SELECT v FROM odd LEFT JOIN dim ON (k)")
		db.insert(1, "a", 1)
		db.exec(change)
		require.ErrorIs(t, c.drain(), live.ErrSchemaChanged, change)
		assert.Equal(t, []string{"1"}, c.rows(), change)
		db.reopen()
		require.NoError(t, c.connect(db.Engine), change)
		require.ErrorIs(t, c.drain(), live.ErrSchemaChanged, change)
	}
}

func TestRefusals(t *testing.T) {
	db := newDatabase(t, manual, tables+"; CREATE MATERIALIZED VIEW m AS (SELECT ts, sum(v) AS v FROM t SAMPLE BY 1m)")
	for sql, cause := range map[string]string{
		"SELECT * FROM t LIMIT 3":                                         "LIMIT",
		"SELECT k, sum(v) FROM t":                                         "add SAMPLE BY",
		"SELECT DISTINCT k FROM t":                                        "add SAMPLE BY",
		"SELECT * FROM t LATEST ON ts PARTITION BY k":                     "LATEST ON",
		"SELECT ts, sum(v) FROM t SAMPLE BY 1m FILL(0)":                   "FILL",
		"SELECT sum(v) FROM t SAMPLE BY 1m ALIGN TO FIRST OBSERVATION":    "FIRST OBSERVATION",
		"SELECT increase(v, to_timestamp(v)) FROM t SAMPLE BY 1h":         "increase",
		"SELECT sum(v) OVER () FROM t":                                    "OVER",
		"SELECT v FROM t UNION ALL SELECT v FROM t":                       "UNION",
		"SELECT v + random() FROM t":                                      "differ each time",
		"SELECT v FROM t WHERE v > (SELECT max(v) FROM t)":                "subquery",
		"SELECT v FROM t FULL JOIN dim ON (k)":                            "FULL JOIN",
		"SELECT v FROM dim JOIN t ON (k)":                                 "put the time series first",
		"SELECT a.v FROM t a JOIN t b ON (k)":                             "the table that is followed",
		"SELECT * FROM m":                                                 "subscribe to its query",
		"SELECT * FROM read_csv('x.csv')":                                 "files",
		"SELECT 1":                                                        "stored tables",
		"SELECT max(v) FROM (SELECT ts, sum(v) AS v FROM t SAMPLE BY 1m)": "add SAMPLE BY",
	} {
		err := newClient(t, sql).connect(db.Engine)
		assert.ErrorIs(t, err, ast.ErrUnsupported, sql)
		assert.ErrorContains(t, err, cause, sql)
	}
	for _, sql := range []string{"", "DELETE FROM t", "SELECT * FROM t; SELECT * FROM t", "EXPLAIN SELECT * FROM t"} {
		assert.ErrorContains(t, newClient(t, sql).connect(db.Engine), "exactly one SELECT", sql)
	}
	assert.Zero(t, db.Stats().Feeds)
	assert.Empty(t, db.changeLog(), "no refused query starts a change log")
}

func TestAPositionSuitsOnlyItsOwnQueryAndDatabase(t *testing.T) {
	db, other := newDatabase(t, manual, tables), newDatabase(t, manual, tables)
	c := db.subscribe("SELECT v FROM t")
	c.expect()
	assert.ErrorIs(t, c.connect(other.Engine), live.ErrWrongPosition)
	c.sql = "SELECT k FROM t"
	assert.ErrorIs(t, c.connect(db.Engine), live.ErrWrongPosition)
	text := c.at.String()
	for _, bad := range []string{"?", "AA", text[1:], text[:len(text)-2], text + "A", strings.ToLower(text)} {
		_, err := live.ParsePosition(bad)
		assert.ErrorIs(t, err, live.ErrWrongPosition, bad)
	}
}

// changeLog returns the names of the leases and the old manifests, and of all logs.
func (db *database) changeLog() []string {
	names, err := db.fs.List(dir)
	require.NoError(db, err)
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, "tsdb.follow") && !strings.HasPrefix(name, "tsdb.0")
	})
}

func TestPositionsExpire(t *testing.T) {
	for name, options := range map[string]engine.Options{
		"size": {Manual: true, ChangeLogBytes: 200 << 10},
		"age":  {Manual: true, ChangeLogAge: 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, options, tables)
			away, stalled, steady := db.subscribe("SELECT v FROM t"), db.subscribe("SELECT v FROM t"), db.subscribe("SELECT v FROM t")
			away.expect()
			away.leave()
			stalled.expect()
			var recent live.Position
			for i := range 20 {
				recent = steady.at
				db.insert(i, "a", i)
				db.ahead.Add(int64(time.Minute))
				db.exec("VACUUM TABLE t")
				steady.expect(fmt.Sprint("+", i))
			}
			assert.ErrorIs(t, away.connect(db.Engine), table.ErrPositionExpired)
			assert.ErrorIs(t, stalled.drain(), table.ErrPositionExpired)
			assert.Positive(t, db.Stats().ChangeLogBytes)
			assert.Less(t, len(db.changeLog()), 15)
			db.reopen()
			steady.at = recent
			require.NoError(t, steady.connect(db.Engine))
			steady.expect("+19")
		})
	}
}

func TestTheChangeLogEndsWithItsLastSubscriber(t *testing.T) {
	db := newDatabase(t, manual, tables)
	churn := func() {
		db.insert(1, "a", 1)
		db.exec("VACUUM TABLE t; DELETE FROM t; VACUUM TABLE t")
	}
	dataFiles := func() []string {
		names, err := db.fs.List(dir + "/data")
		require.NoError(t, err)
		return names
	}
	churn()
	require.Empty(t, append(db.changeLog(), dataFiles()...))
	c := db.subscribe("SELECT v FROM t")
	c.expect()
	c.leave()
	churn()
	db.reopen()
	require.NotEmpty(t, dataFiles())
	db.ahead.Add(int64(25 * time.Hour))
	churn()
	assert.Empty(t, append(db.changeLog(), dataFiles()...))
	assert.ErrorIs(t, c.connect(db.Engine), table.ErrPositionExpired)
}

func TestAReaderWithoutAWriterMissesNothingOfTheNext(t *testing.T) {
	db := newDatabase(t, manual, tables)
	require.NoError(t, db.Close())
	reader := db.open(true)
	defer reader.Close()
	c := newClient(t, "SELECT v FROM t")
	require.NoError(t, c.connect(reader))
	c.expect()
	db.Engine = db.open(false)
	db.insert(1, "a", 1)
	db.exec("DELETE FROM t")
	db.reopen()
	c.expect("+1", "-1")
}

func TestAStalledSubscriberHoldsNothing(t *testing.T) {
	db := newDatabase(t, manual, tables+"; INSERT INTO t SELECT to_timestamp(x), 'a', x FROM long_sequence(20000)")
	c := db.subscribe("SELECT ts, sum(v) FROM t SAMPLE BY 1s")
	first, err := c.sub.Poll()
	require.NoError(t, err)
	require.False(t, first.Last)
	c.take(first, first.Rows.Rows)
	require.Positive(t, db.Stats().MemoryBytes)
	for range live.Patience + 1 {
		c.sub.Beat()
	}
	for i := range 1500 { // more commits than stay in memory
		db.insert(i*7, "a", 1)
	}
	assert.Zero(t, db.Stats().MemoryBytes)
	assert.Zero(t, db.Stats().Stalls)
	require.NoError(t, c.drain())
	assert.Equal(t, db.rows(c.sql), c.rows())
}

func TestColdPartitionsAreRetractedAfterTheyAreDropped(t *testing.T) {
	db := newDatabase(t, engine.Options{Manual: true, ColdGrace: time.Nanosecond, SpillDir: t.TempDir()}, tables)
	db.insert(1, "a", 1)
	db.insert(90000, "a", 2)
	c := db.subscribe("SELECT v FROM t")
	c.expect("+1", "+2")
	db.exec(fmt.Sprintf("ALTER TABLE t SET COLD STORAGE 'file://%s' AFTER 1 HOUR; VACUUM TABLE t; TRUNCATE TABLE t", filepath.ToSlash(t.TempDir())))
	for range 2 {
		db.ahead.Add(int64(time.Hour))
		db.exec("VACUUM TABLE t")
	}
	db.reopen()
	require.NoError(t, c.connect(db.Engine))
	c.expect("-1", "-2")
}

// Here commits share their syncs, and flushes and compaction run beside them.
func TestConcurrentWritersAndSubscribers(t *testing.T) {
	db := newDatabase(t, engine.Options{Tune: func(o *table.Options) { o.Limits.TailBytes, o.Limits.LogBytes = 8<<10, 16<<10 }},
		tables+"; ALTER TABLE t DEDUP ENABLE UPSERT KEYS(ts, k)")
	reader := db.open(true)
	defer reader.Close()
	var clients []*client
	for _, e := range []*engine.Engine{db.Engine, db.Engine, reader} {
		for _, sql := range []string{"SELECT * FROM t", "SELECT ts, k, sum(v) FROM t SAMPLE BY 10s"} {
			c := newClient(t, sql)
			require.NoError(t, c.connect(e))
			c.expect()
			clients = append(clients, c)
		}
	}
	var writers sync.WaitGroup
	for w := range 6 {
		writers.Go(func() {
			for i := range 150 {
				assert.NoError(t, db.try(fmt.Sprintf("INSERT INTO t VALUES (%s, 'k%d', %d)", at(i*(w+1)/4), w%2, w*1000+i)))
				if i%50 == 49 {
					assert.NoError(t, db.try(fmt.Sprintf("DELETE FROM t WHERE v %% 10 = %d", w)))
				}
			}
		})
	}
	done := make(chan struct{})
	go func() {
		writers.Wait()
		close(done)
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		for _, c := range clients[2:] {
			require.NoError(t, c.drain())
		}
	}
	db.reopen() // after which the first two have only the files to go by
	for i, c := range clients {
		if i < 2 {
			require.NoError(t, c.connect(db.Engine))
			require.NoError(t, c.drain())
		}
		assert.Equal(t, db.rows(c.sql), c.rows(), i)
	}
}
