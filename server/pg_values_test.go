package server_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/server"
)

// samples has, for each type, values as PostgreSQL writes them.
var samples = map[string][]string{
	"BOOLEAN":        {"t", "f"},
	"BYTE":           {"-128", "127"},
	"SHORT":          {"-32768"},
	"INT":            {"-2147483648", "0"},
	"LONG":           {"-9223372036854775808", "9223372036854775807"},
	"FLOAT":          {"0.1", "-Infinity"},
	"DOUBLE":         {"0.1", "-2615.54", "NaN", "Infinity"},
	"DECIMAL(10,3)":  {"0.000", "0.001", "-123.450", "10000.000"},
	"DECIMAL(38,0)":  {"-99999999999999999999999999999999999999", "100000000"},
	"DECIMAL(38,30)": {"0.000000000000000000000000000001"},
	"VARCHAR":        {"", `\.`, "NULL", "é, \"a\"\t\\N\r\n and more than twelve bytes"},
	"SYMBOL":         {"a"},
	"BINARY":         {`\x00ff5c`, `\x`},
	"UUID":           {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	"IPV4":           {"192.0.2.1"},
	"DATE":           {"2024-03-04", "0001-01-01", "0044-03-15 BC"},
	"TIMESTAMP":      {"2024-03-04 09:30:00", "1969-12-31 23:59:59.999999", "0001-12-31 00:00:00.25 BC"},
	"TIMESTAMP_NS":   {"2024-03-04 09:30:00.000001"},
	"INTERVAL":       {"1 year 2 mons 3 days 04:05:06.5", "-00:00:01"},
	"DOUBLE[]":       {"{1.5,NULL}", "{}"},
	"VARCHAR[]":      {`{a,"b c","","NULL",NULL,"\"\\"}`},
	"TIMESTAMP[]":    {`{"2024-03-04 09:30:00"}`},
}

// The binary format is judged by pgx, which must find the same values in it as in the text.
func TestValuesInBothFormats(t *testing.T) {
	ctx, types := t.Context(), pgtype.NewMap()
	conn := start(t, server.Config{}).connect("").PgConn()
	for name, texts := range samples {
		for _, text := range texts {
			echo := func(value []byte, oid uint32, from, to int16) ([]byte, uint32) {
				r := conn.ExecParams(ctx, "SELECT $1::"+name, [][]byte{value}, []uint32{oid}, []int16{from}, []int16{to}).Read()
				require.NoError(t, r.Err, "%s %s", name, text)
				return r.Rows[0][0], r.FieldDescriptions[0].DataTypeOID
			}
			asText, oid := echo([]byte(text), 0, pgx.TextFormatCode, pgx.TextFormatCode)
			assert.Equal(t, text, string(asText), name)
			asBinary, _ := echo([]byte(text), oid, pgx.TextFormatCode, pgx.BinaryFormatCode)
			again, _ := echo(asBinary, oid, pgx.BinaryFormatCode, pgx.TextFormatCode)
			assert.Equal(t, text, string(again), name)

			var want, got any
			require.NoError(t, types.Scan(oid, pgx.TextFormatCode, []byte(text), &want), name)
			require.NoError(t, types.Scan(oid, pgx.BinaryFormatCode, asBinary, &got), name)
			assert.Equal(t, comparableText(want), comparableText(got), name)
		}
	}
}

func comparableText(value any) string {
	if number, ok := value.(pgtype.Numeric); ok {
		value, _ = number.Value()
		if text := value.(string); strings.Contains(text, ".") {
			return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	}
	return fmt.Sprint(value)
}

func TestLocalTimesKeepTheirInstant(t *testing.T) {
	s := start(t, server.Config{})
	s.csv("CREATE TABLE t (ts TIMESTAMP)")
	conn, at := s.connect(""), time.Date(2024, time.March, 4, 18, 30, 0, 0, time.FixedZone("", 9*3600))
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		_, err := conn.Exec(t.Context(), "INSERT INTO t VALUES ($1)", mode, at)
		require.NoError(t, err, mode)
	}
	assert.Equal(t, "2024-03-04T09:30:00.000000Z,3", s.csv("SELECT ts, count(*) FROM t"))
}

// JDBC offers its JVM's zone, in which it reads any time that has none.
func TestAClientInAnotherZoneIsToldThatTimesAreUTC(t *testing.T) {
	s, ctx := start(t, server.Config{}), t.Context()
	const sql = "SELECT at, ARRAY[at], at::TIMESTAMP_NS FROM (SELECT '2024-03-04T09:30:00.25Z'::TIMESTAMP AS at)"
	s.wire("timezone=UTC").play(sql + ` => 2024-03-04 09:30:00.25|{"2024-03-04 09:30:00.25"}|2024-03-04 09:30:00.25; SELECT 1; idle`)
	s.wire("timezone=Asia/Tokyo").play(sql + ` => 2024-03-04 09:30:00.25+00|{"2024-03-04 09:30:00.25+00"}|2024-03-04 09:30:00.25+00; SELECT 1; idle`)

	var times [2]pgtype.Timestamptz
	var list []pgtype.Timestamptz
	rows, err := s.connect("timezone=Asia/Tokyo").Query(ctx, sql)
	require.NoError(t, err)
	defer rows.Close()
	require.True(t, rows.Next())
	require.NoError(t, rows.Scan(&times[0], &list, &times[1]))
	require.Len(t, list, 1)
	for i, oid := range []uint32{pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, pgtype.TimestamptzOID} {
		assert.Equal(t, oid, rows.FieldDescriptions()[i].DataTypeOID)
	}
	for _, at := range append(list, times[:]...) {
		assert.Equal(t, "2024-03-04T09:30:00.25Z", at.Time.UTC().Format(time.RFC3339Nano))
	}
}

func TestCopyRoundTrips(t *testing.T) {
	s, ctx := start(t, server.Config{}), t.Context()
	conn := s.connect("").PgConn()
	var columns []string
	rows := make([][]string, 5) // the last is all NULL
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		texts := samples[name]
		columns = append(columns, fmt.Sprintf("c%d %s", len(columns), name))
		for i := range rows {
			if rows[i] = append(rows[i], "NULL"); i < len(texts) {
				rows[i][len(columns)-1] = strings.Replace("'"+texts[i]+"'", " BC", "", 1) + "::" + name
			}
		}
	}
	s.csv(fmt.Sprintf("CREATE TABLE t (%[1]s); CREATE TABLE u (%[1]s)", strings.Join(columns, ", ")))
	for _, row := range rows {
		s.csv("INSERT INTO t VALUES (" + strings.Join(row, ", ") + ")")
	}
	for _, options := range []string{"", "BINARY", "CSV HEADER", `(FORMAT csv, DELIMITER '|', QUOTE '''', ESCAPE '\', NULL 'NULL')`} {
		var data bytes.Buffer
		tag, err := conn.CopyTo(ctx, &data, "COPY t TO STDOUT "+options)
		require.NoError(t, err, options)
		assert.Equal(t, "COPY 5", tag.String())
		tag, err = conn.CopyFrom(ctx, &data, "COPY u FROM STDIN "+options)
		require.NoError(t, err, options)
		assert.Equal(t, "COPY 5", tag.String())
		assert.Equal(t, s.csv("t"), s.csv("u"), options)
		s.csv("TRUNCATE TABLE u")
	}
}

func TestCopyIsAtomic(t *testing.T) {
	s, ctx := start(t, server.Config{Limits: server.Limits{ImportBytes: 6 << 20}}), t.Context()
	s.csv("CREATE TABLE t (v LONG NOT NULL, s VARCHAR)")
	conn, many := s.connect("").PgConn(), strings.Repeat("1\t"+strings.Repeat("x", 97)+"\n", 50_000) // more than is read at once
	for data, want := range map[string]string{
		many + "x\ty\n": `line 50001: column "v"`,
		"1\ta\n2\n":     "line 2: expected 2 fields, found 1 (SQLSTATE 22P04)",
		"\\N\ta\n":      "SQLSTATE 23502",
		many + many:     "over the limit of 6291456 bytes",
	} {
		_, err := conn.CopyFrom(ctx, strings.NewReader(data), "COPY t FROM STDIN")
		assert.ErrorContains(t, err, want)
	}
	w := s.wire("")
	w.play("COPY t (v) FROM STDIN => CopyInResponse")
	w.send(&pgproto3.CopyData{Data: []byte("1\n")}, &pgproto3.CopyFail{})
	assert.Equal(t, "ERROR 57014; idle", w.hear())
	assert.Equal(t, "0", s.csv("SELECT count(*) FROM t"))

	_, err := conn.CopyFrom(ctx, strings.NewReader(many+"7\t\\x41\\102\r\n\\.\n"), "COPY t FROM STDIN")
	require.NoError(t, err)
	assert.Equal(t, "50007,AB", s.csv("SELECT sum(v), last(s) FROM t"))
}
