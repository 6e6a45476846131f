package sqltable_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/connect/sqltable"
)

func openTemp(t *testing.T) *tsdb.DB {
	db, err := tsdb.OpenTemp()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func answer(db *tsdb.DB, query string, args ...any) (string, error) {
	rows, err := db.Query(context.Background(), query, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var text strings.Builder
	for rows.Next() {
		values, dest := make([]any, len(rows.Columns())), []any{}
		for i := range values {
			dest = append(dest, &values[i])
		}
		if err := rows.Scan(dest...); err != nil {
			return "", err
		}
		fmt.Fprintln(&text, values...)
	}
	return text.String(), rows.Err()
}

func mustAnswer(t *testing.T, db *tsdb.DB, query string, args ...any) string {
	t.Helper()
	text, err := answer(db, query, args...)
	require.NoError(t, err, query)
	return text
}

func TestAnswersAreTheSources(t *testing.T) {
	db, remote := openTemp(t), openTemp(t)
	mustAnswer(t, remote, `CREATE TABLE "odd ""one""; --" AS SELECT (x * 3600000000)::TIMESTAMP AS ts, x::INT AS "n"" OR 1=1",
		CASE x % 4 WHEN 0 THEN 'NaN'::DOUBLE WHEN 1 THEN x / 8.0 END AS v, ['a', 'A', 'é', '', 'o''k'][x % 5 + 1] AS s, x % 2 = 0 AS even,
		(x / 4.0)::DECIMAL(9,2) AS d, (x * 3600000000)::TIMESTAMP::DATE AS day, x'00ff' AS b FROM long_sequence(200)`)
	source := sql.OpenDB(remote.Connector())
	defer source.Close()
	const name = `"odd ""one""; --"`
	for _, table := range []tsdb.Table{
		sqltable.New(source, sqltable.Standard, `odd "one"; --`, sqltable.Timestamp("ts")),
		sqltable.Query(source, sqltable.PostgreSQL, "SELECT * FROM "+name+" -- all of it", sqltable.Timestamp("ts")),
		sqltable.Query(source, sqltable.Verbatim, "SELECT * FROM "+name+";", sqltable.Timestamp("ts")),
	} {
		require.NoError(t, db.RegisterTable(t.Context(), `odd "one"; --`, table))
		for _, cond := range []string{
			"true", `"n"" OR 1=1" BETWEEN 3 AND 9`, `"n"" OR 1=1" < 9000000000`, "v > 3", "v < 3.125", "v <> 1.125", "v = 'NaN'", "v IS NULL",
			"s = 'o''k'", "s IN ('a', 'é')", "s > 'A'", "s = ''", "even = true", "d = 0.25", "day = '1970-01-03'", "ts IN '1970-01-04T07'", "ts <> '1970-01-04'",
		} {
			for _, list := range []string{"*", "count()"} {
				query := "SELECT " + list + " FROM " + name + " WHERE " + cond
				assert.Equal(t, mustAnswer(t, remote, query), mustAnswer(t, db, query), query)
			}
		}
		assert.Equal(t, 9, strings.Count(mustAnswer(t, db, "SELECT ts, count() FROM "+name+" SAMPLE BY 1d"), "\n"))
	}
}

// spy is a source of one column, x, that notes what it is sent.
type spy struct {
	driver.Conn
	declared string
	values   []driver.Value
	failure  error // after the values
	sent     string
}

func (s *spy) Connect(context.Context) (driver.Conn, error) { return s, nil }
func (*spy) Driver() driver.Driver                          { return nil }
func (*spy) Close() error                                   { return nil }

func (s *spy) QueryContext(_ context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s.sent = query
	for _, arg := range args {
		s.sent += fmt.Sprint(" | ", arg.Value)
	}
	return new(*s), nil
}

func (*spy) Columns() []string                       { return []string{"x"} }
func (s *spy) ColumnTypeDatabaseTypeName(int) string { return s.declared }

func (s *spy) Next(dest []driver.Value) error {
	switch {
	case len(s.values) > 0:
		dest[0], s.values = s.values[0], s.values[1:]
		return nil
	case s.failure != nil:
		return s.failure
	}
	return io.EOF
}

func registerSpy(t *testing.T, db *tsdb.DB, s *spy, dialect sqltable.Dialect, options ...sqltable.Option) {
	source := sql.OpenDB(s)
	t.Cleanup(func() { source.Close() })
	require.NoError(t, db.RegisterTable(t.Context(), "r", sqltable.New(source, dialect, "a`b\"c", options...)))
}

func TestWhatIsSent(t *testing.T) {
	db, s := openTemp(t), &spy{declared: "text"}
	registerSpy(t, db, s, sqltable.MySQL, sqltable.Schema("d.b"))
	mustAnswer(t, db, "SELECT x FROM r WHERE x = $1", `'; DROP TABLE a; --\`)
	assert.Equal(t, "SELECT `t`.`x` AS `x` FROM `d.b`.`a``b\"c` AS `t` WHERE `t`.`x` = ? | '; DROP TABLE a; --\\", s.sent)

	for _, c := range []struct {
		dialect              sqltable.Dialect
		declared, cond, want string
	}{
		{sqltable.PostgreSQL, "INT4", "x > 1 AND x <> 5", "x > $1 AND x <> $2 | 1 | 5"},
		{sqltable.PostgreSQL, "INT4", "x < 3000000000", ""},
		{sqltable.SQLite, "INT", "x < 3000000000", "x < ? | 3000000000"},
		{sqltable.PostgreSQL, "INT8", "x IN (1, 2, 3, 4, 5, 6)", "x IN ($1, $2, $3, $4, $5, $6) | 1 | 2 | 3 | 4 | 5 | 6"},
		{sqltable.PostgreSQL, "TEXT", "x > 'a'", ""},
		{sqltable.PostgreSQL, "TEXT", "x <> 'a'", ""},
		{sqltable.PostgreSQL, "TEXT", "x IN ('a', 'é')", ""},
		{sqltable.PostgreSQL, "TEXT", "x IS NULL", "x IS NULL"},
		{sqltable.SQLite, "TEXT", "x = 'a'", "x IN (?, ?) | a | [97]"},
		{sqltable.PostgreSQL, "INET", "x = 'a' AND x IS NOT NULL", ""},
		{sqltable.PostgreSQL, "FLOAT4", "x > 0.1", ""},
		{sqltable.PostgreSQL, "FLOAT8", "x > 0.1", "x >= $1 | 0.1"},
		{sqltable.Standard, "DOUBLE", "x > 0.1", "NOT x < ? | 0.1"},
		{sqltable.PostgreSQL, "TIMESTAMPTZ", "x >= '2024-03-04'", "x >= $1 | 2024-03-03 23:59:59 +0000 UTC"},
		{sqltable.PostgreSQL, "TIMESTAMP", "x < '2024-03-04'", "x <= $1 | 2024-03-05 03:00:01 +0000 UTC"},
		{sqltable.SQLite, "DATETIME", "x < '2024-03-04'", ""},
	} {
		s := &spy{declared: c.declared}
		registerSpy(t, db, s, c.dialect)
		mustAnswer(t, db, "SELECT x FROM r WHERE "+c.cond)
		_, where, _ := strings.Cut(strings.ReplaceAll(s.sent, `"t"."x"`, "x"), " WHERE ")
		assert.Equal(t, c.want, where, "%s of %s", c.cond, c.declared)
	}

	registerSpy(t, db, s, sqltable.PostgreSQL)
	var list []string
	for i := range 1000 {
		list = append(list, fmt.Sprint(i))
	}
	mustAnswer(t, db, "SELECT x FROM r WHERE x IN ($1)", list[:3])
	assert.Contains(t, s.sent, "WHERE")
	mustAnswer(t, db, "SELECT x FROM r WHERE x IN ($1)", list)
	assert.NotContains(t, s.sent, "WHERE", "a long list is not sent")
}

func TestValuesAreConverted(t *testing.T) {
	db := openTemp(t)
	for _, c := range []struct {
		declared string
		value    driver.Value
		want     string
	}{
		{"BIGINT", []byte("-12"), "-12"},
		{"UNSIGNED BIGINT", uint64(1 << 63), "9223372036854775808"},
		{"DECIMAL(6,2)", []byte("1.50"), "1.50"},
		{"DATETIME", []byte("2024-03-04 09:30:00"), "2024-03-04T09:30:00.000000Z"},
		{"DATE", time.Date(2024, 3, 4, 0, 0, 0, 0, time.FixedZone("", 3600)), "2024-03-04"},
		{"BOOLEAN", int64(1), "true"},
		{"BYTEA", []byte{0, 255}, `\x00ff`},
		{"", int64(7), "7"},
		{"INTEGER[]", []any{1, nil}, "[1,null]"},
		{"TEXT", nil, "<nil>"},
	} {
		registerSpy(t, db, &spy{declared: c.declared, values: []driver.Value{c.value}}, sqltable.Standard)
		assert.Equal(t, c.want+"\n", mustAnswer(t, db, "SELECT x::VARCHAR FROM r"), c.declared)
	}
	registerSpy(t, db, &spy{values: []driver.Value{"41"}}, sqltable.Standard, sqltable.Type("x", "int"))
	assert.Equal(t, "42\n", mustAnswer(t, db, "SELECT x + 1 FROM r"))
}

func TestTroubleAtTheSourceIsAnError(t *testing.T) {
	db := openTemp(t)
	s := &spy{declared: "INTEGER", values: []driver.Value{int64(1)}, failure: errors.New("the connection broke")}
	registerSpy(t, db, s, sqltable.SQLite)
	_, err := answer(db, "SELECT sum(x) FROM r")
	assert.ErrorIs(t, err, s.failure)

	s.values = []driver.Value{"1e1"}
	_, err = answer(db, "SELECT sum(x) FROM r")
	assert.ErrorContains(t, err, "holds text")

	s.declared = "TEXT"
	_, err = answer(db, "SELECT sum(x) FROM r")
	assert.ErrorContains(t, err, "register the table again")

	source := sql.OpenDB(s)
	defer source.Close()
	for message, table := range map[string]tsdb.Table{
		"nil":             sqltable.New(nil, sqltable.MySQL, "t"),
		"no dialect":      sqltable.New(source, 0, "t"),
		"give one":        sqltable.New(source, sqltable.Verbatim, "t"),
		"quoted safely":   sqltable.New(source, sqltable.Standard, `t\`),
		`no column "y"`:   sqltable.New(source, sqltable.MySQL, "t", sqltable.Type("y", "INT")),
		"not a timestamp": sqltable.New(source, sqltable.MySQL, "t", sqltable.Timestamp("x")),
	} {
		assert.ErrorContains(t, db.RegisterTable(t.Context(), "r", table), message)
	}
}
