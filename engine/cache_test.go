package engine

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

func newCacheClient(t *testing.T) client {
	c := newClient(t, Options{})
	c.exec(`CREATE TABLE t (ts TIMESTAMP, k SYMBOL, v LONG) TIMESTAMP(ts) PARTITION BY DAY;
		INSERT INTO t VALUES ('2024-01-01', 'a', 1), ('2024-01-02', 'b', 2), ('2024-01-03', 'a', 4);
		CREATE VIEW w AS SELECT * FROM t WHERE ts < now()`)
	return c
}

func (c client) with(args ...vec.Value) client {
	c.Positional = args
	return c
}

func (c client) statement(sql string) *Statement {
	script, err := c.engine.Parse(c.Context(), sql)
	require.NoError(c, err)
	return script[0]
}

// settles runs a query until it has a template for the present definitions, and
// checks each answer on the way.
func (c client) settles(sql, want string) {
	c.Helper()
	for range 3 {
		require.Equal(c, want, c.values(sql))
	}
	require.Zero(c, c.statement(sql).misses.Load(), "no template served %s", sql)
}

func TestWhichQueriesHaveTemplates(t *testing.T) {
	c := newCacheClient(t).with(vec.TextValue("a"))
	for sql, want := range map[string]bool{
		"SELECT ts, max(v) FROM t WHERE k = $1 AND ts > now() - INTERVAL '9 years' SAMPLE BY 1d FILL(PREV)": true,
		"SELECT * FROM w WHERE k IN ($1, 'b') ORDER BY v DESC LIMIT 1":                                      true,
		"SELECT * FROM t WHERE k = $1 LATEST ON ts PARTITION BY k":                                          true,
		"SELECT t.v, u.v FROM t ASOF JOIN t u ON (k) WHERE t.k = $1":                                        true,
		"WITH s AS (SELECT * FROM t) SELECT sum(v) OVER (ORDER BY ts) FROM s WHERE k = $1":                  true,
		"SELECT v FROM t WHERE k = $1 UNION ALL SELECT v FROM t WHERE k <> $1":                              true,

		"SELECT $1 FROM t":                                                 false,
		"SELECT now() FROM t WHERE k = $1":                                 false,
		"SELECT v FROM t WHERE k = $1 LIMIT rnd_int(1, 2, 0)":              false,
		"SELECT v FROM t WHERE k = $1 AND v = (SELECT max(v) FROM t)":      false,
		"SELECT * FROM t JOIN t u USING (v) WHERE t.k = $1":                false,
		"SELECT * FROM tables() WHERE table_name = $1":                     false,
		"SELECT * FROM (SELECT * FROM t LIMIT 2) WHERE k = $1":             false,
		"SELECT v FROM t WHERE k = $1 AND k <> repeat('x', 60000) LIMIT 1": false,
	} {
		c.values(sql)
		c.values(sql)
		template := c.statement(sql).template.Load()
		if assert.Equal(t, want, template != nil, sql) && want {
			plan.EachNode(template.root, func(n plan.Node) {
				if place := tableOf(n); place != nil {
					assert.Zero(t, (*place).PartitionCount(), "the template of %s holds segments", sql)
				}
			})
		}
	}
}

func TestTemplatesFollowRowsAndDefinitions(t *testing.T) {
	c := newCacheClient(t)
	q := c.with(vec.TextValue("a"))
	const direct, viewed = "SELECT sum(v) FROM t WHERE k = $1", "SELECT count(*) FROM w WHERE k = $1"
	q.settles(direct, "5")
	q.settles(viewed, "2")
	for _, step := range []struct{ change, direct, viewed string }{
		{"INSERT INTO t VALUES ('2024-01-04', 'a', 8)", "13", "3"},
		{"CREATE OR REPLACE VIEW w AS SELECT * FROM t WHERE v > 1", "13", "2"},
		{"ALTER TABLE t DROP COLUMN v; ALTER TABLE t ADD COLUMN v LONG", "NULL", "0"},
		{"DROP TABLE t; CREATE TABLE t (v DOUBLE, k VARCHAR); INSERT INTO t VALUES (1.5, 'a')", "1.5", "1"},
		{"DROP VIEW w; ALTER TABLE t RENAME TO w; CREATE VIEW t AS SELECT v + 1 AS v, k FROM w", "2.5", "1"},
	} {
		c.exec(step.change)
		q.settles(direct, step.direct)
		q.settles(viewed, step.viewed)
	}
	c.exec("DROP VIEW t")
	q.fails(direct, `table "t"`)
}

func TestTemplatesInTransactions(t *testing.T) {
	c := newCacheClient(t)
	const sql = "SELECT * EXCLUDE (ts) FROM t WHERE k = 'b'"
	c.settles(sql, "b 2")
	tx := c.inTx()
	tx.exec("INSERT INTO t VALUES ('2024-01-05', 'b', 3)")
	tx.settles(sql, "b 2 b 3")
	tx.exec("ALTER TABLE t ADD COLUMN n INT")
	tx.settles(sql, "b 2 NULL b 3 NULL")
	c.settles(sql, "b 2")
}

func TestTemplatesHoldNoValue(t *testing.T) {
	c := newCacheClient(t)
	const sql = "SELECT count(*) FROM t WHERE v > $1"
	c.with(vec.IntValue(vec.Long, 1)).settles(sql, "2")
	assert.Equal(t, "1", c.with(vec.FloatValue(vec.Double, 2.5)).values(sql))
	assert.Equal(t, "3", c.with(vec.TextValue("0")).values(sql))
	assert.Equal(t, "0", c.with(vec.Value{}).values(sql))
	c.with(vec.TextValue("many")).fails(sql, "line 1, column")
	c.fails(sql, "no argument was given")
	c.with(vec.Value{}, vec.Value{}).fails(sql, "takes 1 argument")

	const recent = "SELECT count(*) FROM w"
	c.settles(recent, "3")
	c.exec("INSERT INTO t VALUES (now(), 'c', 0)")
	assert.Eventually(t, func() bool { return c.values(recent) == "4" }, time.Minute, time.Millisecond)
}

func TestTemplatesKeepAnAliasThatNamesAFunction(t *testing.T) {
	c := newCacheClient(t).with(vec.TextValue("b"))
	for range 4 {
		assert.Equal(t, "b 2", c.values("SELECT k AS user, v FROM t WHERE user = $1"))
	}
}

func TestRunsShareATemplate(t *testing.T) {
	c := newCacheClient(t)
	const sql = "SELECT sum(max(v)) OVER (ORDER BY ts) FROM t WHERE k = $1 SAMPLE BY 1d"
	var clients sync.WaitGroup
	for key, want := range map[string]string{"a": "1 5", "b": "2", "c": ""} {
		clients.Go(func() {
			for range 200 {
				assert.Equal(t, want, c.with(vec.TextValue(key)).values(sql))
			}
		})
	}
	clients.Wait()
	assert.NotNil(t, c.statement(sql).template.Load())
}

func TestCacheIsBounded(t *testing.T) {
	c := newClient(t, Options{})
	favourite := c.statement("SELECT 0")
	for _, format := range []string{"DROP TABLE t%d", "SELECT %d", "SELECT %d -- " + strings.Repeat("x", 9000)} {
		for i := range 2 * maxCachedScripts {
			c.statement(fmt.Sprintf(format, i))
			if i%8 == 0 {
				require.Same(t, favourite, c.statement("SELECT 0"))
			}
		}
		count, bytes := 0, 0
		for _, generation := range []map[string]*cached{c.engine.cache.young, c.engine.cache.old} {
			for _, entry := range generation {
				count, bytes = count+1, bytes+entry.bytes
			}
		}
		assert.LessOrEqual(t, count, maxCachedScripts)
		assert.LessOrEqual(t, bytes, maxCachedBytes)
	}
	long := "SELECT 1" + strings.Repeat(" ", maxScriptBytes)
	assert.NotSame(t, c.statement(long), c.statement(long))
}
