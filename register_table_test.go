package tsdb_test

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

type gauge struct {
	TS    time.Time
	Site  string
	N     int32
	Level *float64
}

// gauges are out of order, and their times are finer than their column.
func gauges() (rows []gauge) {
	for i := range 5000 {
		n := i * 7 % 5000
		g := gauge{TS: noon.Add(time.Duration(n)*time.Second + 500), Site: fmt.Sprint("s", n%3), N: int32(n)}
		if n%4 > 0 {
			g.Level = new(float64(n % 10))
		}
		rows = append(rows, g)
	}
	return rows
}

// passes applies a filter as a table that heeds them all would.
func (g gauge) passes(f tsdb.TableFilter) bool {
	if null := f.Column == "level" && g.Level == nil; null || len(f.Values) == 0 {
		return null == (f.Op == "IS NULL")
	}
	return slices.ContainsFunc(f.Values, func(value any) bool {
		var order int
		switch f.Column {
		case "ts":
			order = g.TS.Compare(value.(time.Time))
		case "site":
			order = cmp.Compare(g.Site, value.(string))
		case "n":
			order = cmp.Compare(int64(g.N), value.(int64))
		case "level":
			order = cmp.Compare(*g.Level, value.(float64))
		}
		return slices.Contains([][]string{{"<", "<=", "<>"}, {"=", "<=", ">=", "IN"}, {">", ">=", "<>"}}[order+1], f.Op)
	})
}

// openGauges has the same rows stored and registered, and tells of the latest scan.
func openGauges(t *testing.T) (_ *tsdb.DB, lastScan func() string) {
	db, rows := open(t, "SELECT 1", tsdb.WithThreads(4)), gauges()
	require.NoError(t, tsdb.CreateTable[gauge](t.Context(), db, "stored", ""))
	require.NoError(t, tsdb.Insert(t.Context(), db, "stored", rows))
	var mu sync.Mutex
	var last tsdb.TableScan
	require.NoError(t, db.RegisterTable(t.Context(), "Gauges", tsdb.TableOf(func(_ context.Context, scan tsdb.TableScan) iter.Seq2[gauge, error] {
		mu.Lock()
		defer mu.Unlock()
		last = scan
		return func(yield func(gauge, error) bool) {
			for _, g := range rows {
				if !slices.ContainsFunc(scan.Filters, func(f tsdb.TableFilter) bool { return !g.passes(f) }) && !yield(g, nil) {
					return
				}
			}
		}
	})))
	return db, func() string { return fmt.Sprint(last) }
}

func TestRegisteredTableAnswersAsAStoredOne(t *testing.T) {
	db, _ := openGauges(t)
	queries := []string{
		"SELECT count() FROM @",
		"SELECT ts, site, first(level), last(n) FROM @ SAMPLE BY 20m ORDER BY ts, site",
		"SELECT * FROM @ LATEST ON ts PARTITION BY site ORDER BY site",
		"SELECT sum(a.n - b.n) FROM @ a ASOF JOIN (SELECT * FROM @ WHERE level = 3) b ON (site)",
		"SELECT count(), count(b.n) FROM @ a LEFT JOIN @ b ON a.n = b.n + 1 AND b.level > 5 WHERE a.site = 's1'",
		"SELECT count() FROM @ a FULL JOIN stored b ON a.n = b.n + 9 WHERE a.level IS NULL",
		"WITH w AS (SELECT * FROM @) SELECT count() FROM w WHERE n < 9 UNION ALL SELECT count() FROM w WHERE n > 90",
		"SELECT n, (SELECT count() FROM @ b WHERE b.n < a.n AND b.site = 's0') FROM @ a WHERE n < 9 ORDER BY n",
		"SELECT * FROM (SELECT n, row_number() OVER (ORDER BY n) FROM @) WHERE n = 70",
		"SELECT n FROM (SELECT * FROM @ ORDER BY n LIMIT 9) WHERE n > 5",
	}
	for _, cond := range []string{
		"n = 7", "7 < n", "n <> 7", "n < 7.5", "n BETWEEN 5 AND 9", "n NOT BETWEEN 5 AND 9", "n IN (1, 2, NULL)", "n NOT IN (1, 2)", "n < 5000000000",
		"n = 1 OR level = 2", "level IS NULL", "level IS NOT NULL", "NOT level > 3", "level IS DISTINCT FROM 3", "level IN (1, 2.5)", "site >= 's1'", "site LIKE 's1%'",
		"ts = '2024-03-04T12:00:07'", "ts <= '2024-03-04T12:00:07'", "ts > '2024-03-04T12:00:07'", "ts IN '2024-03-04T12:01'",
		"ts IN ('2024-03-04T12:00:07'::TIMESTAMP, '2024-03-04T12:00:01'::TIMESTAMP, '2024-03-04T12:00:03'::TIMESTAMP)",
		"ts < '2024-03-04T12:00:07.000000001'::TIMESTAMP_NS", "n IN (SELECT n FROM stored WHERE n < 4)",
	} {
		queries = append(queries, "SELECT count(), sum(n) FROM @ WHERE "+cond)
	}
	for _, query := range queries {
		sameAnswers(t, db, query, strings.NewReplacer("@", "gauges"), strings.NewReplacer("@", "stored"))
	}
}

func TestRegisteredTableIsToldWhatIsWanted(t *testing.T) {
	db, lastScan := openGauges(t)
	for query, want := range map[string]string{
		"SELECT count() FROM gauges":                                      "{[] []}",
		"SELECT level FROM gauges WHERE 3 < n AND n % 2 = 0":              "{[n level] [{n > [3]}]}",
		"SELECT 1 FROM gauges WHERE site IN ('a', 'b') AND level IS NULL": "{[site level] [{site IN [a b]} {level IS NULL []}]}",
		"SELECT 1 FROM gauges g JOIN stored USING (n) WHERE g.level = 2":  "{[n level] [{level = [2]}]}",
		"SELECT 1 FROM gauges WHERE ts IN '2024'":                         "{[ts] [{ts >= [2024-01-01 00:00:00 +0000 UTC]} {ts < [2025-01-01 00:00:00 +0000 UTC]}]}",
	} {
		printedRows(t, db, query)
		assert.Equal(t, want, lastScan(), query)
	}
	for n := range 4 {
		assert.Equal(t, n, one[int](t, db, "SELECT n FROM gauges WHERE n = $1", n))
		assert.Equal(t, fmt.Sprintf("{[n] [{n = [%d]}]}", n), lastScan())
	}
	assert.Contains(t, printedRows(t, db, "EXPLAIN SELECT site FROM gauges WHERE n > 3"), "offered n > 3")
}

// listed is a table of one column, whose rows come from a function.
type listed func(ctx context.Context, yield func([]any, error) bool)

func (listed) Columns(context.Context) ([]tsdb.TableColumn, error) {
	return []tsdb.TableColumn{{Name: "n", Type: "INT", NotNull: true}}, nil
}

func (l listed) Rows(ctx context.Context, _ tsdb.TableScan) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) { l(ctx, yield) }
}

func TestFailingTableFailsItsStatementAlone(t *testing.T) {
	db := open(t, "CREATE TABLE copy (n INT)")
	fails := func(message string, last func() ([]any, error)) {
		require.NoError(t, db.RegisterTable(t.Context(), "bad", listed(func(_ context.Context, yield func([]any, error) bool) {
			for n := range 100 {
				if !yield([]any{n}, nil) {
					return
				}
			}
			yield(last())
		})))
		_, err := db.Exec(t.Context(), "INSERT INTO copy SELECT n FROM bad")
		assert.ErrorContains(t, err, "table bad")
		assert.ErrorContains(t, err, message)
	}
	for message, mishap := range mishaps {
		fails(message, func() ([]any, error) { return nil, mishap() })
	}
	for message, row := range map[string][]any{"row 101 has 2 values": {1, 2}, "NULL": {nil}, `row 101, column "n"`: {1 << 40}} {
		fails(message, func() ([]any, error) { return row, nil })
	}
	assert.Zero(t, one[int](t, db, "SELECT count() FROM copy"))
}

func TestScanStopsWithItsStatement(t *testing.T) {
	db := open(t, "SELECT 1", tsdb.WithThreads(4))
	stopped := make(chan bool, 1)
	require.NoError(t, db.RegisterTable(t.Context(), "stalls", listed(func(ctx context.Context, yield func([]any, error) bool) {
		for n := range 1008 {
			if !yield([]any{n}, nil) {
				break
			}
		}
		<-ctx.Done()
		stopped <- true
	})))
	for _, limit := range []int{3, 1000} {
		assert.Len(t, all[int](t, db, "SELECT n FROM stalls LIMIT $1", limit), limit)
		assert.True(t, <-stopped)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, errorOf(collect[int](ctx, db, "SELECT sum(n) FROM stalls")), context.DeadlineExceeded)
}

func TestRegisteredAndStoredTablesHaveDifferentNames(t *testing.T) {
	db, _ := openGauges(t)
	assert.ErrorIs(t, db.RegisterTable(t.Context(), "STORED", listed(nil)), tsdb.ErrExists)
	assert.ErrorIs(t, errorOf(db.Exec(t.Context(), "CREATE TABLE gauges (n INT)")), tsdb.ErrExists)
	assert.ErrorIs(t, errorOf(db.Exec(t.Context(), "CREATE VIEW gauges AS SELECT 1")), tsdb.ErrExists)
	assert.ErrorContains(t, errorOf(db.Exec(t.Context(), "DELETE FROM gauges WHERE n = 1")), "only be selected from")
	assert.ErrorContains(t, errorOf(db.Exec(t.Context(), "SELECT * FROM gauge")), "gauges")
	exec(t, db, "RENAME TABLE stored TO gauges")
	assert.ErrorContains(t, errorOf(db.Exec(t.Context(), "SELECT * FROM gauges")), "rename one of them")
	assert.Error(t, db.RegisterTable(t.Context(), "t", nil))
	assert.Error(t, db.RegisterTable(t.Context(), "t", tsdb.TableOf[gauge](nil)))
	assert.Error(t, db.RegisterTable(t.Context(), "", listed(nil)))
}

func TestPostgresCatalogListsWhatIsRegistered(t *testing.T) {
	db, _ := openGauges(t)
	require.NoError(t, db.RegisterFunc("double_all", doubleAll))
	for query, want := range map[string]string{
		"SELECT table_type FROM information_schema.tables WHERE table_name ILIKE 'gauges'":              "FOREIGN",
		"SELECT attname FROM pg_attribute WHERE attrelid = 'gauges'::regclass AND lower(attname) = 'n'": "n",
		"SELECT routine_name FROM information_schema.routines WHERE routine_schema = 'public'":          "double_all",
	} {
		assert.Equal(t, want, one[string](t, db, query), query)
	}
}
