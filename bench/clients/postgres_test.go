package clients

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPsqlScript(t *testing.T) {
	url, _ := serveCatalog(t)
	dir := t.TempDir()
	script, data := filepath.Join(dir, "script.sql"), filepath.Join(dir, "trades.csv")
	require.NoError(t, os.WriteFile(script, []byte(`
\copy trades TO '`+data+`' CSV HEADER
DELETE FROM trades;
\copy trades FROM '`+data+`' CSV HEADER
COPY trades (ts, sym, price) FROM STDIN;
2024-03-04 10:00:00	\N	3.25
\.
\set ON_ERROR_ROLLBACK on
BEGIN;
UPDATE trades SET price = price + 1 WHERE sym = 'a';
SELECT nope;
\echo :SQLSTATE
COMMIT;
\set FETCH_COUNT 2
SELECT * FROM trades;
SELECT ts, avg(price::DOUBLE) FROM trades SAMPLE BY 1h \gdesc
`), 0o600))
	assert.Equal(t, `COPY 2
DELETE 2
COPY 2
COPY 1
BEGIN
UPDATE 1
42703
COMMIT
2024-03-04 09:30:00|a|2.50|{1,2}
2024-03-04 09:36:00|b|2.50|
2024-03-04 10:00:00||3.25|
ts|timestamp without time zone
avg|double precision
`, output(t, psqlProgram(), "--no-psqlrc", "--no-align", "--tuples-only", "--file", script, url))
}

func TestPgx(t *testing.T) {
	type trade struct {
		TS     time.Time
		Sym    *string
		Price  float64
		Levels []float64
	}
	_, conn := serveCatalog(t)
	ctx, at := t.Context(), time.Date(2024, time.March, 5, 0, 0, 0, 1000, time.UTC)
	copied, err := conn.CopyFrom(ctx, pgx.Identifier{"trades"}, []string{"ts", "price", "levels"}, pgx.CopyFromSlice(10_000, func(i int) ([]any, error) {
		return []any{at.Add(time.Duration(i) * time.Second), i, []float64{0.5}}, nil
	}))
	require.NoError(t, err)
	assert.EqualValues(t, 10_000, copied)

	var batch pgx.Batch
	batch.Queue("UPDATE trades SET price = $1 WHERE ts = $2", 1.25, at)
	batch.Queue("INSERT INTO trades (ts, sym, price) VALUES ($1, $2, $3)", at, "it's", 7)
	require.NoError(t, pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() }))

	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		rows, _ := conn.Query(ctx, "SELECT * FROM trades WHERE ts >= $1 AND price > $2 LIMIT $3", mode, at, 1.1, 2)
		got, err := pgx.CollectRows(rows, pgx.RowToStructByName[trade])
		require.NoError(t, err, mode)
		assert.Equal(t, []trade{{at, nil, 1.25, []float64{0.5}}, {at, new("it's"), 7, nil}}, got, mode)
	}
}

func TestPgxCancels(t *testing.T) {
	url, watcher := serveCatalog(t)
	config, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	config.BuildContextWatcherHandler = func(c *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: c, DeadlineDelay: time.Minute}
	}
	conn, err := pgx.ConnectConfig(t.Context(), config)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	const endless = "SELECT sum(x % 7) FROM long_sequence(10000000000000)"
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- conn.PgConn().Exec(ctx, endless).Close() }()
	// A request to cancel is lost if it comes before the query.
	require.Eventually(t, func() bool {
		var id int64
		return watcher.QueryRow(ctx, "SELECT query_id FROM query_activity() WHERE query = $1", endless).Scan(&id) == nil
	}, time.Minute, 5*time.Millisecond)
	cancel()
	assert.ErrorContains(t, <-ended, "57014")
	assert.NoError(t, conn.Ping(t.Context()))
}

func TestPsycopg(t *testing.T) {
	url, _ := serveCatalog(t)
	assert.Equal(t, "values\ntransactions\ncopies\ncursors\ncancel\nframes\n", python(t, "psycopg_client.py", url))
}

func TestJDBC(t *testing.T) {
	assert.Equal(t, `batch: 1000 499500
values: 2024-03-04T09:30:00.123456Z it's 12.50 [1.5, 2.5] a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 [0, -1] true 2024-03-04
changed table: 9 10
fetched: 1000000
savepoint: 1001
copy: 2 7,x
errors: 42P01 57014
`, java(t, "JDBCClient.java", serve(t).PGAddr(), password))
}
