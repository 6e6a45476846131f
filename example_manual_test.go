package tsdb_test

import (
	"context"
	"database/sql"
	"errors"
	"expvar"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// These tests hold the Go blocks of the manual, line for line: see
// cmd/tsdb/testdata/manual/README.md.

const createTrades = "CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, price DOUBLE, size LONG) TIMESTAMP(ts);"

func TestManualReadme(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx := t.Context()
	type Trade struct {
		TS    time.Time
		Sym   string
		Price float64
	}
	type Candle struct {
		TS          time.Time
		Open, Close float64
	}
	db, err := tsdb.Open("data")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(ctx, `CREATE TABLE IF NOT EXISTS trades (ts TIMESTAMP, sym SYMBOL, price DOUBLE)
                       TIMESTAMP(ts) PARTITION BY DAY`)
	require.NoError(t, err)
	err = tsdb.Insert(ctx, db, "trades", []Trade{{time.Now(), "ETH-USD", 2615.54}})
	require.NoError(t, err)

	var closes []float64
	for c, err := range tsdb.Select[Candle](ctx, db, `
	SELECT ts, first(price) AS open, last(price) AS close
	FROM trades WHERE sym = $1 SAMPLE BY 1m FILL(PREV(close), PREV)`, "ETH-USD") {
		require.NoError(t, err)
		closes = append(closes, c.Close)
	}
	assert.Equal(t, []float64{2615.54}, closes)
}

func TestManualStart(t *testing.T) {
	ctx := t.Context()
	type Reading struct {
		TS      time.Time
		Station string
		Celsius float64
	}
	db, err := tsdb.OpenTemp()
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	require.NoError(t, tsdb.CreateTable[Reading](ctx, db, "readings", ""))

	readings, err := db.Appender(ctx, "readings")
	require.NoError(t, err)
	err = readings.Append(ctx, Reading{time.Now(), "roof", 12.5})
	require.NoError(t, errors.Join(err, readings.Close()))
	assert.Equal(t, 12.5, one[float64](t, db, "SELECT celsius FROM readings"))
}

func TestManualOpenAndBackUp(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx := t.Context()
	db, err := tsdb.Open("data", tsdb.WithMemoryLimit(512<<20))
	require.NoError(t, err)
	defer db.Close()
	err = db.Backup(ctx, "backups/market")
	require.NoError(t, err)
	assert.DirExists(t, "backups/market/data")
}

func TestManualStructs(t *testing.T) {
	ctx, db := t.Context(), open(t, "CREATE TABLE trades (ts TIMESTAMP, sym SYMBOL, bid_price DOUBLE, size LONG)")
	type Trade struct {
		TS       time.Time
		Sym      string
		BidPrice float64
		Quantity *int64 `db:"size"`
		Cached   bool   `db:"-"`
	}
	err := tsdb.Insert(ctx, db, "trades", []Trade{{TS: time.Now(), Sym: "ETH-USD", BidPrice: 3150.25}})
	require.NoError(t, err)
	var bids []float64
	for trade, err := range tsdb.Select[Trade](ctx, db, "SELECT * FROM trades WHERE sym = $1", "ETH-USD") {
		require.NoError(t, err)
		bids = append(bids, trade.BidPrice)
	}
	assert.Equal(t, []float64{3150.25}, bids)

	rows, err := db.Query(ctx, "SELECT * FROM trades WHERE sym IN ($1)", []string{"ETH-USD", "BTC-USD"})
	require.NoError(t, err)
	defer rows.Close()
	assert.True(t, rows.Next())
}

func TestManualTableFromAStruct(t *testing.T) {
	ctx, db := t.Context(), open(t, createTrades)
	type Request struct {
		TS         time.Time `tsdb:"TIMESTAMP_NS"`
		Host       string    `tsdb:"SYMBOL"`
		HTTPStatus int16
		Referrer   *string
	}
	err := tsdb.CreateTable[Request](ctx, db, "requests", "PARTITION BY DAY TTL 30 DAYS")
	require.NoError(t, err)
	assert.Contains(t, one[string](t, db, "SHOW CREATE TABLE requests"), "http_status SHORT NOT NULL")
}

func TestManualAppender(t *testing.T) {
	ctx, db := t.Context(), open(t, createTrades)
	type Trade struct {
		TS    time.Time
		Sym   string
		Price float64
	}
	times, syms, prices := []time.Time{time.Now()}, []string{"BTC-USD"}, []float64{64000}
	trades, err := db.Appender(ctx, "trades")
	require.NoError(t, err)
	err = trades.Append(ctx, time.Now(), "ETH-USD", 3150.25, 2)
	require.NoError(t, err)
	err = trades.Append(ctx, Trade{time.Now(), "ETH-USD", 3151})
	require.NoError(t, err)
	err = trades.AppendColumns(ctx, times, syms, prices, nil)
	require.NoError(t, err)
	err = trades.Close()
	require.NoError(t, err)
	assert.Equal(t, 3, one[int](t, db, "SELECT count(*) FROM trades"))
}

func TestManualTransaction(t *testing.T) {
	ctx, db := t.Context(), open(t, createTrades+"CREATE TABLE orders AS SELECT 7 id")
	trades, id, offset := []struct{ TS time.Time }{{time.Now()}}, 7, int64(41)
	last, found, err := db.SourcePosition(ctx, "orders/3")
	require.NoError(t, err)
	assert.Equal(t, []any{int64(0), false}, []any{last, found})

	tx, err := db.Begin(ctx)
	require.NoError(t, err)
	defer tx.Rollback() //nolint:errcheck // After Commit it does nothing.
	err = tsdb.Insert(ctx, tx, "trades", trades)
	require.NoError(t, err)
	_, err = tx.Exec(ctx, "DELETE FROM orders WHERE id = $1", id)
	require.NoError(t, err)
	err = tx.SetSourcePosition("orders/3", offset)
	require.NoError(t, err)
	err = tx.Commit(ctx)
	require.NoError(t, err)
	assert.True(t, one[bool](t, db, "SELECT EXISTS (FROM trades) AND NOT EXISTS (FROM orders)"))
}

func TestManualReadingRows(t *testing.T) {
	ctx, db := t.Context(), open(t, createTrades+"INSERT INTO trades VALUES ('1970-01-01T00:00:01', 'ETH-USD', 2.5, 1)")
	var ts time.Time
	var price float64
	rows, err := db.Query(ctx, "SELECT ts, price FROM trades")
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		err = rows.Scan(&ts, &price)
		require.NoError(t, err)
	}
	err = rows.Err()
	require.NoError(t, err)
	assert.Equal(t, []any{int64(1), 2.5}, []any{ts.Unix(), price})

	rows, err = db.Query(ctx, "SELECT ts, price FROM trades")
	require.NoError(t, err)
	var times []int64
	var prices []float64
	for rows.NextBatch() {
		err = rows.ScanBatch(&times, &prices)
		require.NoError(t, err)
	}
	assert.Equal(t, []any{[]int64{1e6}, []float64{2.5}}, []any{times, prices})
}

func TestManualMonitoring(t *testing.T) {
	db, mux := open(t, createTrades), http.NewServeMux()
	if expvar.Get("tsdb") == nil { // a name is published once, however often tests run
		expvar.Publish("tsdb", expvar.Func(func() any { return db.Stats() }))
	}
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		db.Stats().WritePrometheus(w) //nolint:errcheck // Only a client that has gone fails it.
	})
	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	assert.Contains(t, page.Body.String(), "tsdb_queries_total 1")
	assert.Contains(t, expvar.Get("tsdb").String(), "OpenQueries")
}

func TestManualDriver(t *testing.T) {
	t.Chdir(t.TempDir())
	db, err := sql.Open("tsdb", "data?memory_limit=512MB")
	require.NoError(t, err)
	_, err = db.Exec(createTrades + "INSERT INTO trades (ts) VALUES ('2024-03-04T09:30'), ('2024-03-04T09:31')")
	require.NoError(t, errors.Join(err, db.Close()))

	native, err := tsdb.Open("data")
	require.NoError(t, err)
	defer native.Close()
	pool := sql.OpenDB(native.Connector())
	defer pool.Close()
	var took time.Duration
	err = pool.QueryRow("SELECT max(ts)::TIMESTAMP_NS - min(ts) FROM trades").Scan(&took)
	require.NoError(t, err)
	assert.Equal(t, time.Minute, took)
}

func TestManualExtending(t *testing.T) {
	ctx, db := t.Context(), open(t, createTrades+"INSERT INTO trades VALUES (now(), 'ETH-USD', 2, 3), (now(), 'ETH-USD', 6, 1)")
	err := db.RegisterFunc("country", func(ip netip.Addr) (string, error) {
		return map[bool]string{true: "here", false: "abroad"}[ip.IsPrivate()], nil
	}, tsdb.Pure())
	require.NoError(t, err)
	err = db.RegisterFunc("celsius", func(out, fahrenheit []float64) {
		for i, f := range fahrenheit {
			out[i] = (f - 32) / 1.8
		}
	})
	require.NoError(t, err)
	assert.Equal(t, "here 100", one[string](t, db, "SELECT country('10.0.0.1'::IPV4) || ' ' || celsius(212)"))

	type fill struct{ Price, Size float64 }
	type totals struct{ paid, bought float64 }
	err = db.RegisterAggregate("mean_price", tsdb.Aggregate[totals, fill, float64]{
		Add:    func(t *totals, f fill) error { t.paid += f.Price * f.Size; t.bought += f.Size; return nil },
		Merge:  func(t, other *totals) error { t.paid += other.paid; t.bought += other.bought; return nil },
		Result: func(t *totals) (float64, error) { return t.paid / t.bought, nil },
	})
	require.NoError(t, err)
	assert.Equal(t, 3.0, one[float64](t, db, "SELECT mean_price(price, size) FROM trades"))

	type Host struct {
		Name, Rack string
		Retired    *time.Time
	}
	inventory := func(context.Context, []tsdb.TableFilter) iter.Seq2[Host, error] {
		return func(yield func(Host, error) bool) { yield(Host{Name: "web1", Rack: "r7"}, nil) }
	}
	err = db.RegisterTable(ctx, "hosts", tsdb.TableOf(func(ctx context.Context, scan tsdb.TableScan) iter.Seq2[Host, error] {
		return inventory(ctx, scan.Filters)
	}))
	require.NoError(t, err)
	assert.Equal(t, "r7", one[string](t, db, "SELECT rack FROM hosts WHERE retired IS NULL"))
}
