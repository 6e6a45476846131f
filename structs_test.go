package tsdb_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// side is stored as a word.
type side bool

func (s side) Value() (driver.Value, error) {
	return map[side]string{true: "buy", false: "sell"}[s], nil
}

func (s *side) Scan(src any) error {
	*s = src == "buy"
	return nil
}

func TestStructsRoundTrip(t *testing.T) {
	db := open(t, `CREATE TABLE t (
		ts TIMESTAMP_NS, day DATE, ok BOOLEAN, tiny BYTE, bid_price FLOAT, qty LONG, took LONG,
		raw VARCHAR, side SYMBOL, extra DOUBLE, unmapped INT) TIMESTAMP(ts) PARTITION BY DAY`)
	type stamped struct{ TS time.Time }
	type row struct {
		stamped
		Day      *time.Time
		OK       bool
		Tiny     int
		BidPrice float32
		Size     *uint32 `db:"qty"`
		Took     time.Duration
		Raw      []byte
		Side     side
		Extra    any
		Skipped  chan int `db:"-"`
	}
	want := []*row{
		{stamped: stamped{noon.Add(-time.Nanosecond)}},
		{stamped{noon}, new(noon.Add(12 * time.Hour)), true, -128, 0.1, new(uint32(math.MaxUint32)), time.Minute, []byte("raw"), true, 2.5, nil},
	}
	require.NoError(t, tsdb.Insert(t.Context(), db, "T", []*row{want[1], want[0]}))
	assert.Equal(t, want, all[*row](t, db, "SELECT * FROM t"))
	assert.Equal(t, []string{"sell", "buy"}, all[string](t, db, "SELECT side FROM t WHERE unmapped IS NULL"))
}

func TestInsertKeepsTheOrderOfTies(t *testing.T) {
	db, rows := open(t, ticks, tsdb.WithThreads(4)), makeTicks(30_000)
	for i := range rows {
		rows[i].TS = noon.Add(time.Duration(i%3) * 9 * time.Hour)
	}
	require.NoError(t, tsdb.Insert(t.Context(), db, "ticks", rows))
	slices.SortStableFunc(rows, func(a, b tick) int { return a.TS.Compare(b.TS) })
	assert.True(t, slices.Equal(rows, all[tick](t, db, "SELECT * FROM ticks")))
}

func TestInsertConverts(t *testing.T) {
	db := open(t, "CREATE TABLE t (ts TIMESTAMP, note VARCHAR, x DOUBLE)")
	type row struct {
		TS   time.Time
		Note string
		X    int
	}
	require.NoError(t, tsdb.Insert[row](t.Context(), db, "t", nil))
	require.NoError(t, tsdb.Insert(t.Context(), db, "t", []row{{noon.Add(1999), "a\xffb", 3}}))
	assert.Equal(t, row{noon.Add(time.Microsecond), "a\uFFFDb", 3}, one[row](t, db, "SELECT * FROM t"))

	exec(t, db, "DROP TABLE t; CREATE TABLE t (x SHORT, note SYMBOL, ts TIMESTAMP_NS)")
	require.NoError(t, tsdb.Insert(t.Context(), db, "t", []row{{noon.Add(1999), "b", 4}}))
	assert.Equal(t, row{noon.Add(1999), "b", 4}, one[row](t, db, "SELECT * FROM t"))
}

// with is a row whose column v has a field of type V.
type with[V any] struct {
	TS time.Time
	V  V
}

func insertError[T any](t *testing.T, columnType string, rows ...T) error {
	db := open(t, "CREATE TABLE t (ts TIMESTAMP, v "+columnType+") TIMESTAMP(ts)")
	err := tsdb.Insert(t.Context(), db, "t", rows)
	assert.Zero(t, one[int](t, db, "SELECT count(*) FROM t"))
	return err
}

func TestInsertRefuses(t *testing.T) {
	many := slices.Repeat([]with[int]{{noon, 1}}, 10_000)
	many[9000].V = 128
	type twice struct {
		V     int
		Again int `db:"v"`
	}
	type embedsPointer struct{ *twice }
	for pattern, err := range map[string]error{
		`rows\[9000\], field .*\.V, column "v": .*128`: insertError(t, "BYTE", many...),
		`rows\[1\], field .*\.TS.*zero time`:           insertError(t, "LONG", with[int]{noon, 1}, with[int]{}),
		`rows\[0\].*\.V.*cannot be NULL`:               insertError(t, "LONG NOT NULL", with[*int]{noon, nil}),
		`rows\[1\] is nil`:                             insertError(t, "LONG", &with[int]{noon, 1}, nil),
		`18446744073709551615 is out of range`:         insertError(t, "LONG", with[uint64]{noon, math.MaxUint64}),
		`\.V.*cannot write DOUBLE into LONG`:           insertError(t, "LONG", with[float64]{noon, 1}),
		`rows\[0\].*cannot write LONG into VARCHAR`:    insertError(t, "VARCHAR", with[any]{noon, 1}),
		`\.V.*LONG|\.V.*integer`:                       insertError(t, "TIMESTAMP", with[int64]{noon, 1}),
		`rows\[0\].*\.V.*TIMESTAMP`:                    insertError(t, "DATE", with[time.Time]{noon, noon}),
		`rows\[0\].*\.V.*range`:                        insertError(t, "TIMESTAMP_NS", with[time.Time]{TS: noon}),
		`\.V.*\[\]int is for an array, not LONG`:       insertError(t, "LONG", with[[]int]{noon, nil}),
		`field struct\.Volume has no column`:           insertError(t, "LONG", struct{ Volume int }{}),
		`column "ts": it cannot be NULL`:               insertError(t, "LONG", struct{ V int }{}),
		`twice\.V and twice\.Again`:                    insertError(t, "LONG", twice{}),
		`embedded pointer`:                             insertError(t, "LONG", embedsPointer{}),
		`must be structs`:                              insertError(t, "LONG", 1),
	} {
		assert.Regexp(t, pattern, err)
	}

	err := tsdb.Insert(t.Context(), open(t, ticks), "tics", makeTicks(1))
	assert.ErrorIs(t, err, tsdb.ErrNotFound)
	assert.ErrorContains(t, err, `did you mean "ticks"?`)
}

func TestSelectRefuses(t *testing.T) {
	db, ctx := open(t, ""), t.Context()
	type row struct{ Price int }
	for want, err := range map[string]error{
		`field row.Price has no column; did you mean "prices"?`: errorOf(collect[row](ctx, db, "SELECT 1 AS prices")),
		`field row.Price, column "price": cannot read NULL`:     errorOf(collect[row](ctx, db, "SELECT NULL AS price")),
		`cannot read VARCHAR into int`:                          errorOf(collect[row](ctx, db, "SELECT 'a' AS price WHERE false")),
		`more than one column`:                                  errorOf(collect[row](ctx, db, "SELECT 1 AS price, 2 AS price")),
		`the result has 2`:                                      errorOf(collect[int](ctx, db, "SELECT 1, 2")),
		`no exported fields`:                                    errorOf(collect[struct{}](ctx, db, "SELECT 1")),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestSelectStopsEarlyAndRunsAgain(t *testing.T) {
	numbers := tsdb.Select[int](t.Context(), open(t, ""), "SELECT x FROM "+endless)
	for range 2 {
		for x, err := range numbers {
			require.NoError(t, err)
			assert.Equal(t, 1, x)
			break
		}
	}
}

func TestSelectIntoMaps(t *testing.T) {
	db := open(t, "CREATE TABLE t AS (SELECT x, 'r' || x AS s, nullif(x, 1) * 0.5 AS half FROM long_sequence(10000))")
	rows := all[map[string]any](t, db, "SELECT * FROM t")
	require.Len(t, rows, 10000)
	assert.Equal(t, map[string]any{"x": int64(1), "s": "r1", "half": nil}, rows[0])
	assert.Equal(t, map[string]any{"x": int64(10000), "s": "r10000", "half": 5000.0}, rows[9999])
	assert.Len(t, one[map[string]any](t, db, "SELECT x, x FROM t LIMIT 1"), 2)
}

func TestStructOfALogRecord(t *testing.T) {
	type entry struct {
		Time  time.Time
		Took  time.Duration
		Attrs json.RawMessage
	}
	db, now := open(t, "SELECT 1"), time.Now()
	require.NoError(t, tsdb.CreateTable[entry](t.Context(), db, "t", ""))
	require.NoError(t, tsdb.Insert(t.Context(), db, "t", []entry{{now, 1, []byte(`{"a":"b"}`)}, {now, 2, nil}, {now, 2, nil}}))
	assert.Equal(t, "b", one[string](t, db, "SELECT attrs->>'a' FROM t WHERE attrs IS NOT NULL"))
	assert.Equal(t, 2*time.Nanosecond, one[time.Duration](t, db, "SELECT avg(took) FROM t"))
	assert.ErrorContains(t, errorOf(collect[int64](t.Context(), db, "SELECT avg(took) FROM t")), "does not fit")
}

func TestCreateTable(t *testing.T) {
	type Place struct{ Region *string }
	type Request struct {
		Seen       sql.NullTime
		At         time.Time `tsdb:"TIMESTAMP_NS"`
		Host       string    `tsdb:"SYMBOL"`
		HTTPStatus uint16
		UserID     [16]byte
		URLs       []string
		Took       time.Duration
		Peer       netip.Addr
		Body       []byte
		Price      string `db:"order,omitempty" tsdb:"DECIMAL(6, 2)"`
		Skipped    func() `db:"-"`
		Place
	}
	db, ctx := open(t, ""), t.Context()
	for range 2 {
		require.NoError(t, tsdb.CreateTable[*Request](ctx, db, "web requests", "PARTITION BY DAY DEDUP UPSERT KEYS(at, host)"))
	}
	assert.Equal(t, strings.Fields(`CREATE TABLE "web requests" (seen TIMESTAMP, at TIMESTAMP_NS NOT NULL, host SYMBOL NOT NULL,
		http_status INT NOT NULL, user_id UUID NOT NULL, urls VARCHAR[], took LONG NOT NULL, peer IPV4, body BINARY,
		"order" DECIMAL(6,2) NOT NULL, region VARCHAR) TIMESTAMP(at) PARTITION BY DAY DEDUP UPSERT KEYS(at, host);`),
		strings.Fields(one[string](t, db, `SHOW CREATE TABLE "web requests"`)))

	want := Request{
		At: noon.Add(1), Host: "a", HTTPStatus: 65535, UserID: [16]byte{1}, URLs: []string{"/"}, Took: time.Second,
		Peer: netip.MustParseAddr("127.0.0.1"), Price: "1.50", Place: Place{new("eu")},
	}
	require.NoError(t, tsdb.Insert(ctx, db, "web requests", []Request{want}))
	assert.Equal(t, want, one[Request](t, db, `SELECT * FROM "web requests"`))

	type nested []nested
	assert.ErrorContains(t, tsdb.CreateTable[struct{ Other int }](ctx, db, "web requests", ""), "has no column")
	assert.ErrorContains(t, tsdb.CreateTable[struct{ V any }](ctx, db, "u", ""), "tag")
	assert.ErrorContains(t, tsdb.CreateTable[struct{ V nested }](ctx, db, "u", ""), "tag")
	assert.ErrorContains(t, tsdb.CreateTable[int](ctx, db, "u", ""), "must be structs")
	assert.ErrorContains(t, tsdb.CreateTable[Place](ctx, db, "u", "PARTITION BY DAY"), "designated timestamp")
	assert.ErrorIs(t, tsdb.CreateTable[Place](ctx, nil, "u", ""), tsdb.ErrClosed)

	tx := begin(t, db, "")
	require.NoError(t, tsdb.CreateTable[Place](ctx, tx, "u", ""))
	require.NoError(t, tx.Commit(ctx))
	assert.Empty(t, all[Place](t, db, "SELECT * FROM u"))
}
