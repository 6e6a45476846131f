package tsdb_test

import (
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// described is a Scanner that notes what it was given.
type described string

func (d *described) Scan(src any) error {
	*d = described(fmt.Sprintf("%T %[1]v", src))
	return nil
}

func TestScan(t *testing.T) {
	db := open(t, "")
	const stamp = "'2024-03-04T12:00:00Z'::TIMESTAMP"
	for _, c := range []struct {
		expr string
		want any
	}{
		{"true", true},
		{"-128", int8(-128)},
		{"65535", uint16(65535)},
		{"3", 3.0},
		{"3.0", 3},
		{"0.5", float32(0.5)},
		{"1500", 1500 * time.Nanosecond},
		{"'é'", "é"},
		{"'é'", []byte("é")},
		{"''", []byte{}},
		{"1.5", "1.5"},
		{stamp, noon},
		{stamp, noon.UnixMicro()},
		{stamp, "2024-03-04T12:00:00.000000Z"},
		{stamp + "::TIMESTAMP_NS", noon},
		{"'2024-03-04'::DATE", noon.Add(-12 * time.Hour)},
		{"7", new(7)},
		{"NULL", (*string)(nil)},
		{"NULL::VARCHAR", []byte(nil)},
		{"NULL::LONG", sql.NullInt64{}},
		{"7", sql.NullInt16{Int16: 7, Valid: true}},
		{stamp, sql.Null[time.Time]{V: noon, Valid: true}},
		{"7::SHORT", described("int64 7")},
		{"NULL", described("<nil> <nil>")},
	} {
		dest := reflect.New(reflect.TypeOf(c.want))
		require.NoError(t, db.QueryRow(t.Context(), "SELECT "+c.expr).Scan(dest.Interface()), c.expr)
		assert.Equal(t, c.want, dest.Elem().Interface(), c.expr)
	}
}

func TestScanRefuses(t *testing.T) {
	db := open(t, "")
	type loop *loop
	for _, c := range []struct {
		expr string
		dest any
		want string
	}{
		{"128", new(int8), "128 does not fit in int8"},
		{"-1", new(uint64), "-1 does not fit in uint64"},
		{"1.5", new(int), "1.5 does not fit in int"},
		{"1e19", new(int64), "does not fit in int64"},
		{"1e300", new(float32), "does not fit in float32"},
		{"NULL::LONG", new(int), "cannot read NULL into int"},
		{"'1'", new(int), "cannot read VARCHAR into int"},
		{"1::LONG", new(time.Time), "cannot read LONG into time.Time"},
		{"now()", new(time.Duration), "into time.Duration"},
		{"1", new(loop), "cannot read"},
		{"1", 0, "non-nil pointer"},
		{"1", (*int)(nil), "non-nil pointer"},
	} {
		err := db.QueryRow(t.Context(), "SELECT "+c.expr+" AS v").Scan(c.dest)
		assert.ErrorContains(t, err, `column "v"`)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestRows(t *testing.T) {
	rows, err := open(t, "").Query(t.Context(), "SELECT x AS Id, 'a' AS tag FROM long_sequence(1)")
	require.NoError(t, err)
	assert.Equal(t, []tsdb.Column{{Name: "Id", Type: "LONG"}, {Name: "tag", Type: "VARCHAR"}}, rows.Columns())

	var tag string
	assert.ErrorContains(t, rows.Scan(nil, &tag), "no row to scan")
	require.True(t, rows.Next())
	assert.ErrorContains(t, rows.Scan(&tag), "2 columns")
	assert.ErrorContains(t, rows.ScanBatch(nil, &tag), "must point to a slice")
	require.NoError(t, rows.Scan(nil, &tag))
	assert.Equal(t, "a", tag)
	assert.False(t, rows.Next())
	assert.False(t, rows.Next())
	assert.ErrorContains(t, rows.Scan(nil, &tag), "no row to scan")
	assert.NoError(t, rows.Err())
}

func TestErrorAfterSomeRows(t *testing.T) {
	db := open(t, "", tsdb.WithThreads(1))
	rows, err := collect[int](t.Context(), db, "SELECT x + 9223372036854700000 FROM long_sequence(100000)")
	assert.NotEmpty(t, rows)
	assert.Regexp(t, "(?i)overflow", err)
}

const ticks = `CREATE TABLE ticks (ts TIMESTAMP, sym SYMBOL, note VARCHAR, price DOUBLE, size LONG) TIMESTAMP(ts) PARTITION BY DAY`

type tick struct {
	TS        time.Time
	Sym, Note string
	Price     float64
	Size      sql.NullInt64
}

func makeTicks(n int) []tick {
	rows := make([]tick, n)
	for i := range rows {
		rows[i] = tick{
			TS:    noon.Add(time.Duration(i) * time.Second),
			Sym:   fmt.Sprint("SYM-", i%37),
			Note:  fmt.Sprint("the note of row ", i),
			Price: float64(i) / 4,
		}
		if i%5 != 0 {
			rows[i].Size = sql.NullInt64{Int64: int64(i), Valid: true}
		}
	}
	return rows
}

func openTicks(t testing.TB, n int) (*tsdb.DB, []tick) {
	db, rows := open(t, ticks), makeTicks(n)
	require.NoError(t, tsdb.Insert(t.Context(), db, "ticks", rows))
	return db, rows
}

func TestBatchesOutliveTheDatabase(t *testing.T) {
	db, want := openTicks(t, 50_000)
	rows, err := db.Query(t.Context(), "SELECT * FROM ticks")
	require.NoError(t, err)

	got := make([]tick, 1)
	require.True(t, rows.Next())
	require.NoError(t, rows.Scan(&got[0].TS, &got[0].Sym, &got[0].Note, &got[0].Price, &got[0].Size))
	var (
		times       []time.Time
		syms, notes []string
		prices      []float64
		sizes       []sql.NullInt64
	)
	for rows.NextBatch() {
		require.NoError(t, rows.ScanBatch(&times, &syms, &notes, &prices, &sizes))
		for i := range times {
			got = append(got, tick{times[i], syms[i], notes[i], prices[i], sizes[i]})
		}
	}
	require.NoError(t, rows.Err())
	require.NoError(t, db.Close())
	assert.True(t, slices.Equal(want, got))
}

func TestRowsDoNotAllocateOneByOne(t *testing.T) {
	const n = 50_000
	db, rows := openTicks(t, n)
	assert.Less(t, testing.AllocsPerRun(1, func() { readTicks(t, db) }), n/20.0)
	assert.Less(t, testing.AllocsPerRun(1, func() { scanTicks(t, db) }), n/20.0)
	assert.Less(t, testing.AllocsPerRun(1, func() { scanAnyTicks(t, db) }), n/20.0)
	assert.Less(t, testing.AllocsPerRun(1, func() { require.NoError(t, tsdb.Insert(t.Context(), db, "ticks", rows)) }), n/20.0)
}

func readTicks(t testing.TB, db *tsdb.DB) {
	for _, err := range tsdb.Select[tick](t.Context(), db, "SELECT * FROM ticks") {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func scanTicks(t testing.TB, db *tsdb.DB) {
	var row tick
	scanAll(t, db, &row.TS, &row.Sym, &row.Note, &row.Price, &row.Size)
}

func scanAnyTicks(t testing.TB, db *tsdb.DB) {
	scanAll(t, db, new(any), new(any), new(any), new(any), new(any))
}

func scanAll(t testing.TB, db *tsdb.DB, dest ...any) {
	rows, err := db.Query(t.Context(), "SELECT * FROM ticks")
	require.NoError(t, err)
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			t.Fatal(err)
		}
	}
	require.NoError(t, rows.Err())
}

func BenchmarkRows(b *testing.B) {
	const n, columns = 1_000_000, 5
	db, rows := openTicks(b, n)
	measure := func(name string, work func(testing.TB, *tsdb.DB)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work(b, db)
			}
			b.ReportMetric(float64(b.N)*n*columns/1e6/b.Elapsed().Seconds(), "Mvalues/s")
		})
	}
	measure("Select", readTicks)
	measure("ScanBatch", func(t testing.TB, db *tsdb.DB) {
		rows, err := db.Query(t.Context(), "SELECT * FROM ticks")
		require.NoError(t, err)
		dest := []any{new([]time.Time), new([]string), new([]string), new([]float64), new([]*int64)}
		for rows.NextBatch() {
			require.NoError(t, rows.ScanBatch(dest...))
		}
		require.NoError(t, rows.Err())
	})
	measure("Scan", scanTicks)
	measure("ScanAny", scanAnyTicks)
	measure("Insert", func(t testing.TB, db *tsdb.DB) { require.NoError(t, tsdb.Insert(t.Context(), db, "ticks", rows)) })
}
