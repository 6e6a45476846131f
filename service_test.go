package tsdb_test

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func TestOpenTemp(t *testing.T) {
	temp, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, temp)
	}
	db, err := tsdb.OpenTemp()
	require.NoError(t, err)
	exec(t, db, "CREATE TABLE t AS SELECT x FROM long_sequence(5)")
	require.NoError(t, errors.Join(db.Backup(t.Context(), backup), db.Close(), db.Close()))
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Equal(t, 15, one[int](t, openDir(t, backup), "SELECT sum(x) FROM t"))
}

func TestQueriesAreCountedAndLogged(t *testing.T) {
	var log bytes.Buffer
	warnings := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	db, ctx := open(t, "", tsdb.WithLogger(warnings), tsdb.WithSlowQueryLog(1)), t.Context()
	all[string](t, db, "SELECT $1 FROM long_sequence(3)", "secret")
	require.ErrorContains(t, errorOf(db.Exec(ctx, "SELECT $1::INT", "secret")), "secret")
	exec(t, db, "SELECT 1; SELECT '"+strings.Repeat("é", 10_000)+"'")
	rows := startReading(ctx, t, db)

	stats := db.Stats()
	assert.Equal(t, []int64{4, 1, 4, 1}, []int64{stats.Queries, stats.QueryErrors, stats.SlowQueries, stats.OpenQueries})
	assert.Positive(t, stats.QueryTime)
	require.NoError(t, rows.Close())
	assert.Zero(t, db.Stats().OpenQueries)
	assert.EqualValues(t, 1, db.Stats().QueryErrors, "closing early is no failure")

	assert.Regexp(t, `msg="slow query" sql="SELECT \$1 FROM long_sequence\(3\)" duration=\S+ rows=3 failed=false\n.*failed=true\n.*sql="SELECT 1"`, log.String())
	assert.NotContains(t, log.String(), "secret")
	assert.Less(t, log.Len(), 6000)

	assert.Zero(t, open(t, "SELECT 1", tsdb.WithSlowQueryLog(time.Hour)).Stats().SlowQueries)
}

func TestStatsArePublished(t *testing.T) {
	stats := tsdb.Stats{Queries: 3, QueryTime: 1500 * time.Millisecond, BackgroundError: errors.New("disk full")}
	encoded, err := json.Marshal(stats)
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `"Queries":3,`)
	assert.Contains(t, string(encoded), `"BackgroundError":"disk full"`)

	var page strings.Builder
	require.NoError(t, stats.WritePrometheus(&page))
	assert.Contains(t, page.String(), "# TYPE tsdb_queries_total counter\ntsdb_queries_total 3\n")
	assert.Contains(t, page.String(), "\ntsdb_query_seconds_total 1.5\n")
	assert.Equal(t, reflect.TypeOf(stats).NumField(), strings.Count(page.String(), "# TYPE"), "every field has a metric")
	assert.Error(t, stats.WritePrometheus(nil))
}

// explosive is a Scanner and a Valuer with a bug.
type explosive struct{}

func (*explosive) Scan(any) error              { panic("boom") }
func (explosive) Value() (driver.Value, error) { panic("boom") }

func TestPanicsOfUsersCodeAreErrors(t *testing.T) {
	db, ctx := open(t, "CREATE TABLE t (v LONG)"), t.Context()
	type row struct{ V explosive }
	appender, err := db.Appender(ctx, "t")
	require.NoError(t, err)
	batch, err := db.Query(ctx, "SELECT 1")
	require.NoError(t, err)
	require.True(t, batch.NextBatch())
	for i, err := range []error{
		db.QueryRow(ctx, "SELECT 1").Scan(new(explosive)),
		batch.ScanBatch(new([]explosive)),
		errorOf(collect[row](ctx, db, "SELECT 1 AS v")),
		errorOf(db.Exec(ctx, "SELECT $1", explosive{})),
		errorOf(db.Exec(ctx, "SELECT 1 IN ($1)", []explosive{{}})),
		tsdb.Insert(ctx, db, "t", make([]row, 10_000)),
		appender.Append(ctx, explosive{}),
	} {
		assert.ErrorContains(t, err, "explosive panicked: boom", i)
	}
	assert.NoError(t, appender.Append(ctx, 1))
}

func TestRowsOfNoQuery(t *testing.T) {
	for _, rows := range []*tsdb.Rows{nil, {}} {
		assert.False(t, rows.Next() || rows.NextBatch())
		assert.Empty(t, rows.Columns())
		assert.NoError(t, rows.Close())
		for _, err := range []error{rows.Err(), rows.Scan(), rows.ScanBatch(), new(tsdb.Row).Scan(), (*tsdb.Row)(nil).Scan()} {
			assert.ErrorContains(t, err, "not from a query")
		}
	}
	assert.ErrorContains(t, open(t, "").QueryRow(t.Context(), "SELECT 1, 2").Scan(new(any), (*any)(nil)), "non-nil pointer")
}

// cancelOnWrite is a log that ends a context.
type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("skipped a bad row")) {
		cancel()
	}
	return len(line), nil
}

func TestLoadThatIsCancelledAfterItsCommitSucceeds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	db := open(t, "CREATE TABLE t (a INT)", tsdb.WithLogger(slog.New(slog.NewTextHandler(cancelOnWrite(cancel), nil))))
	path := filepath.Join(t.TempDir(), "rows.csv")
	require.NoError(t, os.WriteFile(path, []byte("a\n1\nx\n3\n"), 0o600))

	result, err := db.Exec(ctx, "COPY t FROM '"+path+"' (max_errors 1)")
	require.Error(t, ctx.Err(), "the skipped row is logged after the commit")
	require.NoError(t, err)
	assert.EqualValues(t, 2, result.RowsAffected)
	assert.Equal(t, []int64{1, 3}, all[int64](t, db, "SELECT a FROM t"))
}
