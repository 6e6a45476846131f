package arrow_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	tsarrow "github.com/tsdb/tsdb/connect/arrow"
)

// fixture is a database, and an allocator that must end up empty.
type fixture struct {
	testing.TB
	db        *tsdb.DB
	allocator memory.Allocator
}

func open(t testing.TB, script string) fixture {
	db, err := tsdb.OpenTemp(tsdb.WithThreads(2))
	require.NoError(t, err)
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() {
		assert.Zero(t, db.Stats().OpenQueries)
		assert.NoError(t, db.Close())
		allocator.AssertSize(t, 0)
	})
	f := fixture{t, db, allocator}
	f.exec(script)
	return f
}

func (f fixture) exec(script string) {
	f.Helper()
	_, err := f.db.Exec(f.Context(), script)
	require.NoError(f, err)
}

func (f fixture) query(query string) array.RecordReader {
	rows, err := f.db.Query(f.Context(), query)
	require.NoError(f, err)
	records, err := tsarrow.NewReader(rows, f.allocator)
	require.NoError(f, err)
	return records
}

// insert releases records.
func (f fixture) insert(table string, records array.RecordReader) (int64, error) {
	defer records.Release()
	return tsarrow.Insert(f.Context(), f.db, table, records)
}

func (f fixture) text(query string) string {
	var values []string
	for value, err := range tsdb.Select[any](f.Context(), f.db, query) {
		require.NoError(f, err)
		values = append(values, fmt.Sprint(value))
	}
	return strings.Join(values, " ")
}

// column returns a stream whose one field, v, has the values in a JSON array but for the first.
func (f fixture) column(t arrow.DataType, values string) array.RecordReader {
	whole, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(values), array.WithUseNumber())
	require.NoError(f, err, t)
	return f.stream(array.NewSlice(whole, 1, int64(whole.Len())))
}

func (f fixture) stream(a arrow.Array) array.RecordReader {
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: a.DataType(), Nullable: true}}, nil)
	record := array.NewRecordBatch(schema, []arrow.Array{a}, int64(a.Len()))
	records, err := array.NewRecordReader(schema, []arrow.RecordBatch{record.NewSlice(0, 0), record})
	require.NoError(f, err)
	return records
}

// throughIPC releases records, and returns them as another program would get them.
func (f fixture) throughIPC(records array.RecordReader) array.RecordReader {
	defer records.Release()
	var wire bytes.Buffer
	w := ipc.NewWriter(&wire, ipc.WithSchema(records.Schema()))
	for records.Next() {
		require.NoError(f, w.Write(records.RecordBatch()))
	}
	require.NoError(f, errors.Join(records.Err(), w.Close()))
	received, err := ipc.NewReader(&wire, ipc.WithAllocator(f.allocator))
	require.NoError(f, err)
	return received
}

func TestEveryTypeRoundTrips(t *testing.T) {
	f := open(t, "")
	for _, c := range []struct{ typ, values, want string }{
		{"BOOLEAN", "true, false", "bool [true false (null)]"},
		{"BYTE", "-128, 127", "int8 [-128 127 (null)]"},
		{"SHORT", "-32768", "int16 [-32768 (null)]"},
		{"INT", "2147483647", "int32 [2147483647 (null)]"},
		{"LONG", "-9223372036854775808", "int64 [-9223372036854775808 (null)]"},
		{"FLOAT", "0.5, 'NaN'", "float32 [0.5 NaN (null)]"},
		{"DOUBLE", "1e300, '-Infinity'", "float64 [1e+300 -Inf (null)]"},
		{"DECIMAL(5,2)", "-1.5", "decimal(5, 2) [{18446744073709551466 -1} (null)]"},
		{"DECIMAL(38,0)", "'18446744073709551617'", "decimal(38, 0) [{1 1} (null)]"},
		{"DATE", "'1969-12-31'", "date32 [-1 (null)]"},
		{"TIMESTAMP", "'1970-01-01T00:00:01'", "timestamp[us, tz=UTC] [1000000 (null)]"},
		{"TIMESTAMP_NS", "'1970-01-01T00:00:00.000000001'", "timestamp[ns, tz=UTC] [1 (null)]"},
		{"INTERVAL", "'1 month 200000 days 1 second', '-25 hours'", "month_day_nano_interval [{1 200000 1000000000} {0 -1 -3600000000000} (null)]"},
		{"VARCHAR", "'', 'longer than a header'", `utf8 ["" "longer than a header" (null)]`},
		{"SYMBOL", "'b', '', 'b'", `dictionary<values=utf8, indices=int32, ordered=false> { dictionary: ["b" ""] indices: [0 1 0 (null)] }`},
		{"BINARY", "'ab'", `binary ["ab" (null)]`},
		{"UUID", "'61616161-6161-6161-6161-616161616162'", `fixed_size_binary[16] ["aaaaaaaaaaaaaaab" (null)]`},
		{"IPV4", "'255.0.0.1'", "uint32 [4278190081 (null)]"},
		{"DOUBLE[]", "'[1.5,NULL]', '[]'", "list<item: float64, nullable> [[1.5 (null)] [] (null)]"},
		{"VARCHAR[]", "'[a,NULL]'", `list<item: utf8, nullable> [["a" (null)] (null)]`},
		{"UUID[]", "'[61616161-6161-6161-6161-616161616162]'", `list<item: fixed_size_binary[16], nullable> [["aaaaaaaaaaaaaaab"] (null)]`},
	} {
		f.exec(fmt.Sprintf("DROP TABLE IF EXISTS a; DROP TABLE IF EXISTS b; CREATE TABLE a (v %s); CREATE TABLE b (v %[1]s); INSERT INTO a VALUES (%s), (NULL)",
			c.typ, strings.ReplaceAll(c.values, ", ", "), (")))
		records := f.query("SELECT v FROM a")
		require.True(t, records.Next(), records.Err())
		got := fmt.Sprint(records.Schema().Field(0).Type, " ", records.RecordBatch().Column(0))
		assert.Equal(t, c.want, strings.Join(strings.Fields(got), " "))
		records.Release()

		_, err := f.insert("b", f.throughIPC(f.query("SELECT v FROM a")))
		require.NoError(t, err, c.typ)
		assert.Equal(t, f.text("SELECT v FROM a"), f.text("SELECT v FROM b"), c.typ)
	}

	records := f.query("SELECT NULL, now() - now(), [NULL]")
	defer records.Release()
	require.True(t, records.Next())
	assert.Equal(t, "[[(null)] [0] [[(null)]]]", fmt.Sprint(records.RecordBatch().Columns()))
	assert.Equal(t, arrow.FixedWidthTypes.Duration_us, records.Schema().Field(1).Type)
}

func TestInsertConverts(t *testing.T) {
	f, numbers, fixed := open(t, ""), arrow.PrimitiveTypes, arrow.FixedWidthTypes
	coded := func(values arrow.DataType) arrow.DataType {
		return &arrow.DictionaryType{IndexType: numbers.Uint8, ValueType: values}
	}
	for _, c := range []struct {
		from             arrow.DataType
		values, to, want string
	}{
		{arrow.Null, `[null, null]`, "UUID", "<nil>"},
		{numbers.Uint8, `[0, 255, null]`, "LONG", "255 <nil>"},
		{numbers.Uint16, `[0, 65535]`, "DOUBLE", "65535"},
		{numbers.Uint32, `[0, 4294967295]`, "LONG", "4294967295"},
		{numbers.Uint64, `[0, 7]`, "INT", "7"},
		{numbers.Uint64, `[0, "18446744073709551615"]`, "DECIMAL(20,0)", "18446744073709551615"},
		{fixed.Float16, `[0, 0.5]`, "DOUBLE", "0.5"},
		{&arrow.Decimal32Type{Precision: 5, Scale: 1}, `["0", "-1.5"]`, "DECIMAL(9,3)", "-1.500"},
		{&arrow.Decimal64Type{Precision: 15, Scale: 1}, `["0", "-1.5"]`, "DOUBLE", "-1.5"},
		{&arrow.Decimal256Type{Precision: 30, Scale: 1}, `["0", "-1.5", null]`, "DECIMAL(30,1)", "-1.5 <nil>"},
		{fixed.Date64, `[0, "1970-01-02"]`, "DATE", "1970-01-02 00:00:00 +0000 UTC"},
		{fixed.Timestamp_s, `[0, 60, null]`, "TIMESTAMP_NS", "1970-01-01 00:01:00 +0000 UTC <nil>"},
		{fixed.Timestamp_ns, `[0, 1999]`, "TIMESTAMP", "1970-01-01 00:00:00.000001 +0000 UTC"},
		{fixed.Duration_ms, `[0, 2]`, "LONG", "2000000"},
		{fixed.Duration_s, `[0, 60]`, "INTERVAL", "00:01:00"},
		{fixed.MonthInterval, `[null, {"months": 2}]`, "INTERVAL", "2 months"},
		{fixed.DayTimeInterval, `[null, {"days": 0, "milliseconds": 1000}]`, "INTERVAL", "00:00:01"},
		{arrow.BinaryTypes.LargeString, `["", "a", null]`, "SYMBOL", "a <nil>"},
		{arrow.BinaryTypes.StringView, `["", "2024-03-04"]`, "DATE", "2024-03-04 00:00:00 +0000 UTC"},
		{arrow.BinaryTypes.BinaryView, `["", "AAE="]`, "BINARY", "[0 1]"},
		{coded(arrow.BinaryTypes.String), `["z", "a", null, "a"]`, "VARCHAR", "a <nil> a"},
		{coded(arrow.BinaryTypes.String), `[null, null]`, "SYMBOL", "<nil>"},
		{coded(arrow.BinaryTypes.String), `["1", "2", null]`, "INT", "2 <nil>"},
		{coded(numbers.Int32), `[9, 5, null]`, "DOUBLE", "5 <nil>"},
		{arrow.RunEndEncodedOf(numbers.Int32, numbers.Int64), `[1, 1, 1, null, 2]`, "LONG", "1 1 <nil> 2"},
		{arrow.FixedSizeListOf(2, numbers.Float32), `[[0, 0], [1, null], null]`, "DOUBLE[]", "[1 <nil>] <nil>"},
		{arrow.LargeListOf(coded(arrow.BinaryTypes.String)), `[["z"], ["a", null], []]`, "VARCHAR[]", "[a <nil>] []"},
		{arrow.ListOf(arrow.Null), `[[], [null]]`, "VARCHAR[]", "[<nil>]"},
	} {
		f.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (other LONG, v " + c.to + ")")
		_, err := f.insert("t", f.column(c.from, c.values))
		if assert.NoError(t, err, c.from) {
			assert.Equal(t, c.want, f.text("SELECT v FROM t WHERE other IS NULL"), c.from)
		}
	}

	f.exec("DROP TABLE t; CREATE TABLE t (v VARCHAR)")
	invalid := array.NewStringBuilder(memory.DefaultAllocator)
	invalid.Append("a\xff")
	_, err := f.insert("t", f.stream(invalid.NewArray()))
	require.NoError(t, err)
	assert.Equal(t, "a\uFFFD", f.text("SELECT v FROM t"))
	assert.EqualValues(t, 1, f.db.Stats().InvalidUTF8)
}

func TestInsertRefuses(t *testing.T) {
	f, numbers, fixed := open(t, ""), arrow.PrimitiveTypes, arrow.FixedWidthTypes
	values, _, _ := array.FromJSON(memory.DefaultAllocator, numbers.Int8, strings.NewReader("[0, 2]"))
	for _, c := range []struct {
		records       array.RecordReader
		columns, want string
	}{
		{f.column(numbers.Int64, `[0, 1, 128]`), "v BYTE", `rows[1], column "v"`},
		{f.column(numbers.Uint64, `[0, "18446744073709551615"]`), "v LONG", "rows[0]"},
		{f.column(numbers.Int64, `[0, 1, null]`), "v LONG NOT NULL", `rows[1], column "v": the column cannot be NULL`},
		{f.column(numbers.Int64, `[0, 1]`), "v LONG, w LONG NOT NULL", "no field"},
		{f.column(numbers.Int64, `[0, 1]`), "w LONG", `field "v" has no column`},
		{f.column(numbers.Float64, `[0, 1]`), "v LONG", "cannot write DOUBLE into LONG"},
		{f.column(fixed.Timestamp_s, `[0, 9223372036854775]`), "v TIMESTAMP", "out of range"},
		{f.column(fixed.MonthDayNanoInterval, `[null, {"months": 0, "days": 0, "nanoseconds": 1}]`), "v INTERVAL", "microsecond"},
		{f.column(fixed.MonthInterval, `[null, {"months": 2000000000}]`), "v INTERVAL", "out of range"},
		{f.column(fixed.Time32s, `[0, 1]`), "v LONG", "time32[s] has no SQL type"},
		{f.column(&arrow.Decimal256Type{Precision: 50}, `["0", "1"]`), "v DOUBLE", "has no SQL type"},
		{f.column(arrow.MapOf(numbers.Int8, numbers.Int8), `[[], []]`), "v LONG[]", "has no SQL type"},
		{f.column(arrow.ListOf(arrow.ListOf(numbers.Int8)), `[[], []]`), "v LONG[]", "dimension"},
		{f.stream(array.NewDictionaryArray(&arrow.DictionaryType{IndexType: numbers.Int8, ValueType: numbers.Int8}, values, values)), "v LONG", "outside the dictionary"},
	} {
		f.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (" + c.columns + ")")
		_, err := f.insert("t", c.records)
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, "0", f.text("SELECT count(*) FROM t"))
	}
	_, err := f.insert("missing", f.query("SELECT 1 AS v"))
	assert.ErrorIs(t, err, tsdb.ErrNotFound)
	_, err = tsarrow.Insert(t.Context(), f.db, "t", nil)
	assert.ErrorContains(t, err, "nil")
	_, err = tsarrow.Insert(t.Context(), nil, "t", f.column(numbers.Int64, `[0, 1]`))
	assert.ErrorIs(t, err, tsdb.ErrClosed)
}

const (
	tables = `CREATE TABLE a (ts TIMESTAMP, few SYMBOL, many SYMBOL, n LONG) TIMESTAMP(ts) PARTITION BY DAY;
		CREATE TABLE b (n LONG, many SYMBOL, few SYMBOL, ts TIMESTAMP) TIMESTAMP(ts) PARTITION BY DAY;`
	// Many rows share a time, so that their order shows.
	fillA = `INSERT INTO a SELECT ((x - x % 50000) * 1728000)::TIMESTAMP, 's' || nullif(x % 7, 0), 'a long symbol ' || x, nullif(x, 5) FROM long_sequence(300000)`
)

func TestLongStreams(t *testing.T) {
	f := open(t, tables+fillA)
	commits := f.db.Stats().Commits
	rows, err := f.insert("b", f.query("SELECT * FROM a"))
	require.NoError(t, err)
	assert.EqualValues(t, 300_000, rows)
	assert.Equal(t, commits+1, f.db.Stats().Commits)
	const whole = "SELECT string_agg(concat(ts, few, many, n), ',') FROM "
	assert.True(t, f.text(whole+"a") == f.text(whole+"b"))

	records := f.query("SELECT few, many FROM a")
	require.True(t, records.Next())
	first := records.RecordBatch()
	first.Retain()
	defer first.Release()
	later := 0
	for ; records.Next(); later++ {
		few, many := records.RecordBatch().Column(0), records.RecordBatch().Column(1)
		assert.Same(t, first.Column(0).Data().Dictionary(), few.Data().Dictionary())
		assert.Less(t, many.Data().Dictionary().Len(), 100_000)
	}
	require.NoError(t, records.Err())
	assert.Positive(t, later)
	records.Release()
	require.NoError(t, f.db.Close())
	assert.Equal(t, "a long symbol 2", first.Column(1).ValueStr(1))
}

func TestFailedStreamAddsNothing(t *testing.T) {
	f := open(t, tables)
	const failing = "SELECT now() AS ts, x + 9223372036854575807 AS n FROM long_sequence(300000)"
	_, err := f.insert("b", f.query(failing))
	assert.Regexp(t, "(?i)overflow", err)

	tx, err := f.db.Begin(t.Context())
	require.NoError(t, err)
	for _, query := range []string{failing, "SELECT now() AS ts"} {
		records := f.query(query)
		_, err = tsarrow.Insert(t.Context(), tx, "b", records)
		records.Release()
		assert.Equal(t, query == failing, err != nil)
	}
	assert.Equal(t, "0", f.text("SELECT count(*) FROM b"))
	require.NoError(t, tx.Commit(t.Context()))
	assert.Equal(t, "1", f.text("SELECT count(*) FROM b"))
}

func TestReaderEnds(t *testing.T) {
	f := open(t, "")
	empty := f.query("SELECT 1 AS one WHERE false")
	assert.False(t, empty.Next())
	assert.Equal(t, "one", empty.Schema().Field(0).Name)
	empty.Release()
	assert.False(t, empty.Next())

	ctx, cancel := context.WithCancel(t.Context())
	rows, err := f.db.Query(ctx, "SELECT x, x::SYMBOL FROM long_sequence(1000000000000)")
	require.NoError(t, err)
	endless, err := tsarrow.NewReader(rows, f.allocator)
	require.NoError(t, err)
	defer endless.Release()
	require.True(t, endless.Next())
	cancel()
	assert.False(t, endless.Next())
	assert.ErrorIs(t, endless.Err(), context.Canceled)

	begun, err := f.db.Query(t.Context(), "SELECT 1")
	require.NoError(t, err)
	defer begun.Close()
	begun.Next()
	for _, rows := range []*tsdb.Rows{nil, begun} {
		_, err = tsarrow.NewReader(rows, nil)
		assert.Error(t, err)
	}
}

func BenchmarkStreams(b *testing.B) {
	const rows, create = 2_000_000, "(ts TIMESTAMP, sym SYMBOL, price DOUBLE, size LONG) TIMESTAMP(ts) PARTITION BY DAY;"
	f := open(b, fmt.Sprintf("CREATE TABLE a %sCREATE TABLE b %[1]s INSERT INTO a SELECT (x * 1000)::TIMESTAMP, 's' || x %% 500, x %% 9973 / 100.0, x %% 997 FROM long_sequence(%d)", create, rows))
	f.allocator = memory.DefaultAllocator
	var held []arrow.RecordBatch
	measure := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(b.N)*rows/1e6/b.Elapsed().Seconds(), "Mrows/s")
		})
	}
	read := func() {
		records := f.query("SELECT * FROM a")
		defer records.Release()
		for held = held[:0]; records.Next(); held = append(held, records.RecordBatch()) {
			records.RecordBatch().Retain()
		}
	}
	read() // so that "in" can run alone
	measure("out", read)
	measure("in", func() {
		records, _ := array.NewRecordReader(held[0].Schema(), held)
		_, err := f.insert("b", records)
		require.NoError(b, err)
	})
}
