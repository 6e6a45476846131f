package engine

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

// wide has 400,000 rows of about 100 bytes, in which k and s are nearly unique.
const wide = `CREATE TABLE wide AS (
	SELECT x::TIMESTAMP AS ts, x, x * 2654435761 % 300007 AS k, x % 7 AS few,
		CASE WHEN x % 11 > 0 THEN 'a text that is too long to lie in its header, number ' || x * 7919 % 350003 END AS s
	FROM long_sequence(400000)) TIMESTAMP(ts)`

// digest folds the rows of a query, in their order, into a hash.
func (c client) digest(query string) uint64 { return xxhash.Sum64String(c.values(query)) }

// hungry lists queries that hold most of wide at once. Each has one column, and one order.
var hungry = map[string]string{
	"group":          "SELECT concat(k, s, n, m) FROM (SELECT k, s, count() n, last(x) m FROM wide GROUP BY k, s) ORDER BY 1",
	"distinct":       "SELECT DISTINCT s || '.' FROM wide ORDER BY 1",
	"distinct sets":  "SELECT concat(few, count(DISTINCT s || '.'), sum(DISTINCT k), first(x)) FROM wide GROUP BY few ORDER BY few",
	"one set":        "SELECT count(DISTINCT s || x)::VARCHAR FROM wide",
	"sort":           "SELECT concat(s, x) FROM wide ORDER BY s DESC NULLS FIRST, few",
	"ordered join":   "SELECT concat(a.x, b.s) FROM wide a LEFT JOIN wide b ON a.s || '.' = b.s || '.'",
	"full join":      "SELECT concat(a.x, '-', b.x, b.s) FROM wide a FULL JOIN wide b ON a.s || a.few = b.s || b.few AND a.x < b.x ORDER BY 1",
	"anti join":      "SELECT s FROM wide WHERE s || '1' NOT IN (SELECT s || '' FROM wide WHERE s IS NOT NULL)",
	"window":         "SELECT concat(lag(s) OVER (PARTITION BY few ORDER BY s, x), sum(k) OVER (ORDER BY s, x ROWS 1000 PRECEDING)) FROM wide",
	"latest":         "SELECT concat(x, s) FROM (SELECT ts, x, s, s || few AS key FROM wide) LATEST ON ts PARTITION BY key",
	"median":         "SELECT concat(few, median(k), median(s)) FROM wide GROUP BY few ORDER BY few",
	"many medians":   "SELECT concat(s, median(k)) FROM wide GROUP BY s ORDER BY s",
	"many windows":   "SELECT concat(x, sum(k) OVER (PARTITION BY s || '.')) FROM wide",
	"shared":         "WITH q AS (SELECT s, max(x) AS x FROM wide GROUP BY s) SELECT concat(x, s) FROM (q UNION ALL q) ORDER BY x",
	"except":         "SELECT s || few FROM wide EXCEPT ALL SELECT s || 3 FROM wide ORDER BY 1",
	"unordered asof": "SELECT concat(a.x, b.x) FROM wide a ASOF JOIN (SELECT k::TIMESTAMP AS t, x FROM wide ORDER BY t) b",
}

const tight = 24 << 20

func (c client) requireNothingHeld() {
	c.Helper()
	c.engine.env.Disk.Wait()
	require.Zero(c, c.engine.memory.Used())
	require.Zero(c, c.engine.env.Disk.Files())
}

func TestQueriesSpillBeyondTheLimit(t *testing.T) {
	roomy, cramped := newClient(t, Options{Threads: 2}), newClient(t, Options{Threads: 2, MemoryLimit: tight})
	roomy.exec(wide)
	cramped.exec(wide)
	for name, query := range hungry {
		if testing.Short() && name != "group" && name != "ordered join" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			roomy.TB, cramped.TB = t, t
			require.Equal(t, roomy.digest(query), cramped.digest(query))
			cramped.requireNothingHeld()
		})
	}
}

func TestSpillingIsExplained(t *testing.T) {
	c := newClient(t, Options{Threads: 2, MemoryLimit: tight})
	c.exec(wide)
	plan := c.values("EXPLAIN ANALYZE " + hungry["group"])
	assert.Contains(t, plan, "split into 32 parts on disk")
	assert.Contains(t, plan, "- spilled ")
}

func TestFailingToSpillFailsOnlyThatQuery(t *testing.T) {
	c := newClient(t, Options{Threads: 2, MemoryLimit: tight, SpillDir: filepath.Join(t.TempDir(), "missing")})
	c.exec(wide)
	_, err := c.try(hungry["sort"])
	require.ErrorContains(t, err, "could not spill to disk")
	c.requireNothingHeld()

	// A recursion keeps its rows in memory.
	_, err = c.try("WITH RECURSIVE r(s) AS (SELECT s FROM wide UNION SELECT s || '.' FROM r) SELECT count() FROM r")
	require.ErrorIs(t, err, memory.ErrLimit)
	c.requireNothingHeld()
	require.Equal(t, "400000", c.values("SELECT count(x + 1) FROM wide"))
}

func TestOneKeyThatCannotFitIsAnError(t *testing.T) {
	c := newClient(t, Options{Threads: 2, MemoryLimit: tight})
	_, err := c.try("SELECT x % 2, string_agg(repeat('x', 100), '') FROM long_sequence(600000)")
	require.ErrorIs(t, err, memory.ErrLimit)
	c.requireNothingHeld()
}

// cancelAfter runs a query, cancels it, and returns how long it then took to end.
func (c client) cancelAfter(wait time.Duration, query string) (time.Duration, error) {
	script, err := c.engine.Parse(c.Context(), query)
	require.NoError(c, err)
	ctx, cancel := context.WithTimeout(c.Context(), wait)
	defer cancel()
	cursor, err := c.engine.Query(ctx, script, c.Request)
	if err == nil {
		err = cursor.Each(func(*vec.Batch) error { return nil })
	}
	deadline, _ := ctx.Deadline()
	return time.Since(deadline), err
}

// endless lists queries that would run for hours.
var endless = map[string]string{
	"scan":       "SELECT count() FROM long_sequence(1e15::LONG) WHERE x % 3 = 5",
	"cross join": "SELECT count() FROM wide a, wide b WHERE a.k + b.k < 0",
	"fill":       "SELECT count() FROM (SELECT ts, sum(x) FROM wide SAMPLE BY 1U FROM '1970-01-01' TO '1980-01-01' FILL(PREV))",
	"recursion":  "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r, long_sequence(100000) WHERE (x + n) % 100000 = 0) SELECT count() FROM r",
}

func TestCancellingFreesEverything(t *testing.T) {
	c := newClient(t, Options{Threads: 2, MemoryLimit: tight})
	c.exec(wide)
	for name, query := range endless {
		_, err := c.cancelAfter(20*time.Millisecond, query)
		require.ErrorIs(t, err, context.DeadlineExceeded, name)
		c.requireNothingHeld()
	}
	for name, query := range hungry {
		if _, err := c.cancelAfter(30*time.Millisecond, query); err != nil {
			require.ErrorIs(t, err, context.DeadlineExceeded, name)
		}
		c.requireNothingHeld()
	}
}

// BenchmarkCancel reports the longest that each query takes to stop, when it is
// cancelled at eight points of its run. The aim is under 50 ms.
func BenchmarkCancel(b *testing.B) {
	for limit, name := range map[int64]string{0: "roomy", 256 << 20: "cramped"} {
		c := newClient(b, Options{MemoryLimit: limit})
		c.exec(strings.NewReplacer("400000", "4000000", "300007", "3000017", "350003", "3500017").Replace(wide))
		for _, queries := range []map[string]string{hungry, endless} {
			for kind, query := range queries {
				b.Run(name+"/"+kind, func(b *testing.B) { c.timeCancelling(b, query) })
			}
		}
	}
}

func (c client) timeCancelling(b *testing.B, query string) {
	const points = 8
	start := time.Now()
	_, err := c.cancelAfter(time.Second, query) // to learn how long it runs
	if !errors.Is(err, context.DeadlineExceeded) {
		require.NoError(b, err)
	}
	whole, worst := time.Since(start), time.Duration(0)
	for b.Loop() {
		for i := range time.Duration(points) {
			late, _ := c.cancelAfter(whole*(i+1)/points, query)
			worst = max(worst, late)
		}
	}
	b.ReportMetric(worst.Seconds()*1e3, "worst-ms")
}
