package live_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/engine/live"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/table"
)

var (
	full      = flag.Bool("full", false, "run many more histories, and longer ones")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
)

// Each write of a row of t notes in seen what dim then says of its key, which is
// what a lookup join must show for it ever after.
const simulatedTables = `
CREATE TABLE t (ts TIMESTAMP, k SYMBOL, v LONG, x DOUBLE, seen VARCHAR) TIMESTAMP(ts) PARTITION BY HOUR;
CREATE TABLE q (ts TIMESTAMP_NS, k SYMBOL, bid LONG) TIMESTAMP(ts) PARTITION BY HOUR DEDUP UPSERT KEYS(ts, k);
CREATE TABLE dim (k SYMBOL, label VARCHAR);
CREATE TABLE other (n LONG);
CREATE VIEW large AS SELECT ts, k, v FROM t WHERE v % 2 = 0`

// followed is a query, and the one that its changes must add up to if that differs.
// In the latter, MARK stands for the watermark.
type followed struct{ sql, batch string }

var followedQueries = []followed{
	{"SELECT * FROM t", "SELECT ts, k, v, x, seen FROM t"},
	{"SELECT k, k, v % 3, NULL FROM t WHERE x > 2 AND ts >= '1970-01-01T00:10'", ""},
	{"SELECT * FROM large ORDER BY v DESC", ""},
	{"SELECT * FROM dim", ""},
	{"SELECT t.ts, v, label FROM t LEFT JOIN dim ON t.k = dim.k", "SELECT ts, v, seen FROM t"},
	{"SELECT upper(label), v % 2 FROM t, dim WHERE t.k = dim.k AND v % 5 > 0 AND ts > '1970-01-01T00:05'",
		"SELECT upper(seen), v % 2 FROM t WHERE seen IS NOT NULL AND v % 5 > 0 AND ts > '1970-01-01T00:05'"},
	{"SELECT ts, v FROM t WHERE k IN (SELECT k FROM dim)", "SELECT ts, v FROM t WHERE seen IS NOT NULL"},
	{"SELECT t.ts, t.k, v, bid FROM t ASOF JOIN q ON (k)", ""},
	{"SELECT t.ts, v, bid, label FROM t ASOF JOIN q ON (k) TOLERANCE 2m LEFT JOIN dim ON t.k = dim.k WHERE v % 4 > 0", ""},
	{"SELECT a.ts, a.v, b.v FROM t a LT JOIN t b ON (k)", ""},
	{"SELECT ts, k, count(*), sum(x), stddev(x), first(v), last(v), max(seen) FROM t SAMPLE BY 5m", ""},
	{"SELECT ts, median(v), count(DISTINCT k), avg(x) FROM t WHERE v % 7 > 0 SAMPLE BY 7m HAVING count(*) > 1", ""},
	{"SELECT date_trunc('hour', ts) AS h, label, sum(v) FROM t JOIN dim ON t.k = dim.k GROUP BY h, label", ""},
	{"SELECT t.ts, sum(v * bid) FROM t ASOF JOIN q ON (k) SAMPLE BY 10m", ""},
	{"SELECT ts, k, sum(x), last(v) FROM t SAMPLE BY 6m EVERY 2m", ""},
	{"SELECT ts, k, count(*), max(ts), sum(x) FROM t SAMPLE BY SESSION 90s", ""},
	{"SELECT ts, k, increase(v), count(*), increase(v) FILTER (WHERE v % 5 = 0) FROM t SAMPLE BY 1m", ""},
	{"SELECT date_trunc('minute', ts), label, increase(v) FROM t JOIN dim ON t.k = dim.k GROUP BY 1, 2", ""},
	{"SELECT ts, k, increase(v) FROM t SAMPLE BY SESSION 90s", ""},
	{"SELECT ts, k, increase(v) FROM t SAMPLE BY 3m EVERY 1m LATENESS 1m",
		"SELECT * FROM (SELECT ts, k, increase(v) FROM t SAMPLE BY 3m EVERY 1m) WHERE ts::LONG + 180000000 <= MARK"},
	{"SELECT ts, k, sum(x) FROM t SAMPLE BY 5m LATENESS 3m",
		"SELECT * FROM (SELECT ts, k, sum(x) FROM t SAMPLE BY 5m) WHERE ts::LONG + 300000000 <= MARK"},
	{"SELECT ts, count(*) FROM t SAMPLE BY 3m EVERY 1m LATENESS 0s",
		"SELECT * FROM (SELECT ts, count(*) FROM t SAMPLE BY 3m EVERY 1m) WHERE ts::LONG + 180000000 <= MARK"},
	{"SELECT ts, k, max(ts) AS stop, sum(v) FROM t SAMPLE BY SESSION 2m LATENESS 1m",
		"SELECT * FROM (SELECT ts, k, max(ts) AS stop, sum(v) FROM t SAMPLE BY SESSION 2m) WHERE stop::LONG + 120000000 <= MARK"},
}

// world is one random history. Its subscribers read a little at random times, leave
// in the middle of a commit, and come back to the writer or to a reader beside it.
type world struct {
	*database
	random  *rand.Rand
	reader  *engine.Engine
	clients []*client
	now     int // in seconds
	serial  int
	large   int // the rows of a large insert
}

func TestRandomHistories(t *testing.T) {
	histories, steps, large := 4, 150, 300
	if *full {
		histories, steps, large = 24, 600, 6000
	} else if testing.Short() {
		histories = 1
	}
	for i := range histories {
		seed := *firstSeed + uint64(i)
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { newWorld(t, seed, large).run(steps) })
	}
}

func newWorld(t *testing.T, seed uint64, large int) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), large: large}
	options := engine.Options{Manual: true, Threads: 1 + 2*int(seed%2), BatchRows: []int{0, 0, 7}[seed%3]}
	options.Tune = func(o *table.Options) { o.Limits.LogBytes, o.Limits.BulkBytes = 16<<10, int64(40*large) }
	w.database = newDatabase(t, options, simulatedTables)
	w.reader = w.open(true)
	t.Cleanup(func() { w.reader.Close() })
	for range 5 {
		w.exec(w.insert())
	}
	for _, q := range followedQueries {
		c := w.subscribe(q.sql)
		w.read(c) // so that it has a position before anything changes
		w.clients = append(w.clients, c)
	}
	return w
}

func (w *world) run(steps int) {
	for range steps {
		switch sql, n := w.statement(), w.random.IntN(100); {
		case n < 3:
			w.crashDuring(sql)
		case n < 6:
			w.failDuring(sql)
		default:
			w.exec(sql)
		}
		for range 2 {
			w.read(w.clients[w.random.IntN(len(w.clients))])
		}
		w.check(w.random.IntN(len(w.clients)))
	}
	for i := range w.clients {
		w.check(i)
	}
	require.NoError(w, w.Check(w.Context()))
}

func (w *world) pick(choices ...string) string { return choices[w.random.IntN(len(choices))] }

func (w *world) key() string { return fmt.Sprintf("'k%d'", w.random.IntN(4)) }

// time is mostly about now, and otherwise late.
func (w *world) time() int {
	if w.random.IntN(8) == 0 {
		return w.random.IntN(w.now + 1)
	}
	return max(w.now-w.random.IntN(3)*20, 0)
}

// labelOf is the SQL for what dim now says of a key.
func (w *world) labelOf(key string) string {
	return fmt.Sprintf("(SELECT max(label) FROM dim WHERE dim.k = %s)", key)
}

func (w *world) insert() string {
	w.now += w.random.IntN(5) * 20
	if w.serial++; w.random.IntN(25) == 0 {
		return fmt.Sprintf(`INSERT INTO t (ts, k, v, x, seen) SELECT ts, s.k, v, x, label FROM (
			SELECT to_timestamp(%d + x * 7 %% 400) AS ts, 'k' || x %% 4 AS k, x AS v, x / 7.0::DOUBLE AS x FROM long_sequence(%d)
		) s LEFT JOIN dim ON s.k = dim.k`, max(w.time()-400, 0), 1+w.random.IntN(w.large))
	}
	rows := make([]string, 1+w.random.IntN(4))
	for i := range rows {
		key, v := w.key(), w.random.IntN(40)
		rows[i] = fmt.Sprintf("(%s, %s, %d, %v, %s)", at(w.time()), key, v, float64(v+w.serial%3)/7, w.labelOf(key))
	}
	return "INSERT INTO t (ts, k, v, x, seen) VALUES " + strings.Join(rows, ", ")
}

func (w *world) statement() string {
	from := w.time()
	where := fmt.Sprintf(" WHERE ts BETWEEN %s AND %s AND %s", at(max(from-200, 0)), at(from), w.pick("true", "k = "+w.key()))
	switch n := w.random.IntN(100); {
	case n < 45:
		return w.insert()
	case n < 60:
		return fmt.Sprintf("INSERT INTO q VALUES (%s, %s, %d)", at(w.time()), w.key(), w.random.IntN(100))
	case n < 66:
		return "DELETE FROM " + w.pick("t", "t", "q") + where
	case n < 72:
		return "UPDATE t SET v = v + 1, seen = " + w.labelOf("t.k") + where
	case n < 74:
		return "UPDATE q SET bid = -bid" + where
	case n < 82:
		return w.relabel()
	case n < 85:
		return "INSERT INTO other VALUES (1)"
	case n < 90:
		return "VACUUM TABLE " + w.pick("t", "q", "dim")
	}
	return w.alteration()
}

func (w *world) relabel() string {
	key := w.key()
	switch w.serial++; {
	case len(w.rows("SELECT 1 FROM dim WHERE k = "+key)) == 0:
		return fmt.Sprintf("INSERT INTO dim VALUES (%s, 'a label with the number %d')", key, w.serial)
	case w.random.IntN(4) == 0:
		return "DELETE FROM dim WHERE k = " + key
	}
	return fmt.Sprintf("UPDATE dim SET label = 'label %d' WHERE k = %s", w.serial, key)
}

// alteration changes nothing that a query names.
func (w *world) alteration() string {
	switch w.random.IntN(9) {
	case 0:
		return "ALTER TABLE t DEDUP " + w.pick("DISABLE", "ENABLE UPSERT KEYS(ts, k)", "ENABLE UPSERT KEYS(ts, k)")
	case 1:
		return w.pick("ALTER TABLE t SET TTL 1 HOUR", "ALTER TABLE t SET TTL 0 HOURS", "ALTER TABLE t SET TTL 0 HOURS")
	case 2:
		return w.pick("TRUNCATE TABLE t", "TRUNCATE TABLE q", "DELETE FROM t WHERE ts < "+at(w.now/2))
	case 3, 4: // which is soon enough to have the manifest rewritten
		return "CREATE OR REPLACE VIEW filler AS SELECT '" + strings.Repeat("x", 100<<10) + "' AS x"
	case 5:
		return "CREATE MATERIALIZED VIEW IF NOT EXISTS counts AS (SELECT ts, count(*) AS n FROM q SAMPLE BY 1m)"
	}
	if w.try("SELECT extra FROM t") != nil {
		return "ALTER TABLE t ADD COLUMN extra INT"
	}
	return w.pick("ALTER TABLE t DROP COLUMN extra", "ALTER TABLE t ALTER COLUMN extra TYPE "+w.pick("DOUBLE", "LONG"))
}

// crashDuring loses power at some call of a statement, or after it.
func (w *world) crashDuring(sql string) {
	var left *memfs.FS
	calls := w.random.IntN(20)
	w.fs.SetFault(func(string, string) error {
		if calls--; calls == 0 {
			left = w.fs.Crash(w.random, 0.5)
		}
		return nil
	})
	w.exec(sql)
	if w.fs.SetFault(nil); left == nil {
		left = w.fs.Crash(w.random, 0.5)
	}
	for _, c := range w.clients {
		c.leave()
	}
	require.NoError(w, errors.Join(w.reader.Close(), w.Close()))
	w.fs = left
	w.Engine = w.open(false)
	w.reader = w.open(true)
}

// failDuring fails one write or sync of a statement.
func (w *world) failDuring(sql string) {
	calls := 1 + w.random.IntN(4)
	w.fs.SetFault(func(op, _ string) error {
		if op != "write" && op != "sync" {
			return nil
		}
		if calls--; calls == 0 {
			return errors.New("injected")
		}
		return nil
	})
	if err := w.try(sql); err != nil {
		require.ErrorContains(w, err, "injected")
	}
	w.fs.SetFault(nil)
	w.exec("INSERT INTO other VALUES (2)") // which settles a commit whose fate is unknown
}

func (w *world) connect(c *client) {
	if c.sub == nil {
		require.NoError(w, c.connect([]*engine.Engine{w.Engine, w.Engine, w.reader}[w.random.IntN(3)]), c.sql)
		if w.random.IntN(3) == 0 {
			c.sub.HoldNothing()
		}
	}
}

// read takes one batch of changes, or a part of one.
func (w *world) read(c *client) {
	w.connect(c)
	changes, err := c.sub.Poll()
	require.NoError(w, err, c.sql)
	if changes == nil {
		return
	}
	switch n := changes.Rows.Rows; w.random.IntN(4) {
	case 0:
		c.take(changes, min(n, 1+w.random.IntN(n+1)))
		c.leave()
	case 1:
		c.take(changes, n)
		for range live.Patience + 1 {
			c.sub.Beat()
		}
	default:
		c.take(changes, n)
	}
}

func (w *world) check(i int) {
	c, q := w.clients[i], followedQueries[i]
	w.connect(c)
	require.NoError(w, c.drain(), c.sql)
	if q.batch == "" {
		q.batch = q.sql
	}
	mark := fmt.Sprintf("'%d'::LONG", c.at.Watermark())
	require.Equal(w, w.rows(strings.ReplaceAll(q.batch, "MARK", mark)), c.rows(), c.sql)
	if strings.Contains(q.batch, "MARK") {
		require.Empty(w, w.rows("SELECT ts FROM t WHERE ts::LONG - 180000000 > "+mark), "the watermark lags")
	}
	c.log = nil
}
