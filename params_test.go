package tsdb_test

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParametersInEveryClause(t *testing.T) {
	db := open(t, `CREATE TABLE t (ts TIMESTAMP, i LONG, d DECIMAL(6, 2)) TIMESTAMP(ts);
		INSERT INTO t VALUES ('2024-01-01T00:00', 1, 0.1), ('2024-01-01T01:00', 2, 0.2), ('2024-01-01T03:00', 3, 0.3)`)
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		query string
		args  []any
		want  string
	}{
		{"SELECT i FROM t WHERE i = ANY($1) AND i > ALL($2)", []any{[]int64{1, 3}, []int{0, 1}}, "3"},
		{"SELECT i FROM t WHERE i = ANY($1)", []any{"{1,2}"}, "1 2"},
		{"SELECT i FROM t WHERE d = $1 OR d = $2", []any{0.1, "0.3"}, "1 3"},
		{"SELECT i FROM t WHERE ts IN $1", []any{"2024-01-01T01"}, "2"},
		{"SELECT i FROM t WHERE ts - $1 >= $2", []any{time.Hour, start}, "2 3"},
		{"SELECT i FROM t WHERE ts - $1 > $2", []any{start, time.Hour}, "3"},
		{"SELECT hour(ts + i * $1) FROM t", []any{time.Hour}, "1 3 6"},
		{"SELECT (ts - TIMESTAMP '2024-01-01') / $1 FROM t", []any{time.Hour}, "0 1 3"},
		{"SELECT sum(i) OVER (ROWS $1 PRECEDING) FROM t", []any{1}, "1 3 5"},
		{"SELECT sum(i) OVER (ORDER BY ts RANGE $1 PRECEDING) FROM t", []any{time.Hour}, "1 3 3"},
		{"SELECT lag(i, $1, $2) OVER () FROM t", []any{2, 0}, "0 0 1"},
		{"SELECT quantile_disc(i, $1) FROM t", []any{0.5}, "2"},
		{"SELECT i % $1 + count(*) FROM t GROUP BY i % $1 ORDER BY 1", []any{2}, "1 3"},
		{"SELECT sum(i) FROM t SAMPLE BY $1 FROM $2 FILL($3)", []any{"1h", start, 9}, "1 2 9 3"},
		{"SELECT sum(i) FROM t SAMPLE BY $1", []any{2 * time.Hour}, "3 3"},
		{"SELECT sum(i) FROM t SAMPLE BY 1d ALIGN TO CALENDAR TIME ZONE $1", []any{"-02:00"}, "3 3"},
		{"SELECT sum(i) FROM t GROUP BY time_bucket($1, ts) ORDER BY min(ts)", []any{2 * time.Hour}, "3 3"},
		{"SELECT count(u.i) FROM t LT JOIN t u TOLERANCE $1", []any{time.Hour}, "1"},
		{"SELECT sum(u.i) FROM t WINDOW JOIN t u RANGE BETWEEN $1 HOURS PRECEDING AND CURRENT ROW EXCLUDE PREVAILING", []any{1}, "1 3 3"},
		{"SELECT sum(u.i) FROM t HORIZON JOIN t u LIST ($1) AS h", []any{time.Hour}, "7"},
		{"SELECT sum(u.i) FROM t WINDOW JOIN t u RANGE BETWEEN $1 PRECEDING AND CURRENT ROW EXCLUDE PREVAILING", []any{time.Hour}, "1 3 3"},
		{"SELECT sum(u.i) FROM t HORIZON JOIN t u RANGE FROM -$1 TO $2 STEP $1 AS h", []any{time.Hour, time.Duration(0)}, "9"},
		{"SELECT hour(timestamp_sequence($1, $2)) FROM long_sequence(2)", []any{start, time.Hour}, "0 1"},
		{"DECLARE @s := $1 SELECT sum(i) FROM t SAMPLE BY @s", []any{"2h"}, "3 3"},
		{"SELECT * FROM unnest($1)", []any{[]string{"a", "b"}}, "a b"},
		{"SELECT hour(g) FROM generate_series($1, $2, $3) g", []any{start, start.Add(time.Hour), time.Hour}, "0 1"},
		{"SELECT x FROM (SELECT i FROM t) PIVOT (count() FOR i IN ($1 AS x))", []any{2}, "1"},
		{"DECLARE @n := $1 SELECT (SELECT max(u.i) FROM t u WHERE u.i < t.i + @n) FROM t LIMIT $2", []any{1, -2}, "2 3"},
	} {
		var got string
		err := db.QueryRow(t.Context(), "SELECT string_agg(x, ' ') FROM ("+c.query+") q(x)", c.args...).Scan(&got)
		if assert.NoError(t, err, c.query) {
			assert.Equal(t, c.want, got, c.query)
		}
	}
}

func TestWritesWithSubqueriesSeeTheirTransaction(t *testing.T) {
	db := open(t, "CREATE TABLE t (k LONG, v LONG); INSERT INTO t VALUES (1, 10); CREATE VIEW top AS SELECT max(v) v FROM t")
	tx := begin(t, db, `INSERT INTO t SELECT 2, v + 1 FROM top;
		INSERT INTO t VALUES (3, (SELECT v + 1 FROM top));
		UPDATE t SET v = (SELECT sum(u.v) FROM t u WHERE u.k <= t.k) WHERE k IN (SELECT k FROM t QUALIFY rank() OVER (ORDER BY v) > 1);
		DELETE FROM t USING top WHERE t.v = top.v`)
	assert.Equal(t, []int64{10, 21}, all[int64](t, tx, "SELECT v FROM t ORDER BY k"))
	assert.Equal(t, []int64{10}, all[int64](t, db, "SELECT v FROM t"))
}

func TestDurationsKeepTheirUnit(t *testing.T) {
	db := open(t, `CREATE TABLE jobs (ts TIMESTAMP, done TIMESTAMP, took LONG) TIMESTAMP(ts);
		INSERT INTO jobs VALUES ('2024-01-01T00:00', '2024-01-01T00:40', 2400000000000)`)
	for _, condition := range []string{
		"done - $1 / 2 = '2024-01-01T00:10'", "ts + 2 * $1 / 3 = done", "ts - (-$1 - $1) / 3 = done", "done - ts > $1 / 2",
		"took > $1 / 2", "took * 2 > $1", "$1 / 1e9 = 3600", "(done - ts)::INTERVAL * 2 > $1", "((done - ts) * 2000)::LONG > $1::LONG",
		"(done - ts) / 2 < done - ts AND $1 > 0",
	} {
		for range 3 { // the later runs have a cached plan
			assert.Equal(t, 1, one[int](t, db, "SELECT count(*) FROM jobs WHERE "+condition, time.Hour), condition)
		}
	}
	assert.Equal(t, 20*time.Minute, one[time.Duration](t, db, "SELECT $1 / 3", time.Hour))
	assert.True(t, one[bool](t, db, "SELECT avg((done - ts)::INTERVAL) > $1 / 2 FROM jobs", time.Hour))
	for _, mixed := range []string{
		"(done - ts) * 2 > $1", "done - ts > $1 * 0.5", "abs((done - ts) / 2) BETWEEN 0 AND $1", "avg(done - ts) > $1",
	} {
		_, err := db.Exec(t.Context(), "SELECT "+mixed+" FROM jobs", time.Hour)
		assert.ErrorContains(t, err, "meets one in another unit", mixed)
	}
	for _, suffixed := range []string{"done - ts > 5m", "avg(done - ts) BETWEEN 0 AND 1d"} {
		_, err := db.Exec(t.Context(), "SELECT "+suffixed+" FROM jobs")
		assert.ErrorContains(t, err, "is a number here", suffixed)
	}
	assert.Equal(t, 2400.0, one[float64](t, db, "SELECT (done - ts) / 1000000d FROM jobs"))
}

func TestSlicesInLists(t *testing.T) {
	db := open(t, `CREATE TABLE t (ts TIMESTAMP, i LONG, s SYMBOL, a LONG[]) TIMESTAMP(ts);
		INSERT INTO t VALUES ('2024-03-04T00:00', 1, 'a', [1]), ('2024-03-04T12:00', 2, 'b', [1, 2]), ('2024-03-05', NULL, NULL, NULL)`)
	many := make([]int, 50_000)
	for i := range many {
		many[i] = 2 * i
	}
	type run struct {
		arg  any
		want string
	}
	for where, runs := range map[string][]run{
		"i IN ($1)":               {{[]int{1, 2}, "1 2"}, {[]int{}, ""}, {2, "2"}, {[]int(nil), ""}, {[]any{nil, 1.0}, "1"}, {many, "2"}},
		"i NOT IN ($1)":           {{[]int{}, "1 2 0"}, {[]int{1}, "2"}, {[]int(nil), "1 2 0"}, {[]*int{nil}, ""}, {nil, ""}},
		"i IN (2, $1)":            {{[]uint16{1}, "1 2"}, {[]int{}, "2"}},
		"s IN ($1) OR i = 2":      {{[]string{}, "2"}, {[]string{"a", "z"}, "1 2"}},
		"ts IN ($1)":              {{"2024-03-04", "1 2"}, {[]string{"2024-03-04"}, "1"}, {[]time.Time{noon}, "2"}, {[]time.Time{}, ""}},
		"a IN ($1)":               {{[]int{1, 2}, "2"}, {[]int(nil), ""}},
		"i = ANY($1)":             {{[]int{2}, "2"}, {[]int{}, ""}, {[]int(nil), ""}, {[]int{1, 2}, "1 2"}},
		"$1 IS NULL OR i IN ($1)": {{[]int(nil), "1 2 0"}, {[]int{}, ""}, {[]int{1}, "1"}},
	} {
		// Each run in turn is the one that the cached plan is made from.
		for first := range runs {
			query := "SELECT coalesce(i, 0) FROM t WHERE " + where + strings.Repeat(" ", first)
			for _, r := range append([]run{runs[first], runs[first]}, runs...) {
				assert.Equal(t, r.want, strings.Join(all[string](t, db, query, r.arg), " "), "%s with %.20v", where, r.arg)
			}
		}
	}
	assert.Error(t, errorOf(collect[int](t.Context(), db, "SELECT i FROM t WHERE i IN ($1)", []time.Time{noon})))
	result, err := db.Exec(t.Context(), "DELETE FROM t WHERE s IN (:s)", sql.Named("s", []string{"a", "b"}))
	require.NoError(t, err)
	assert.EqualValues(t, 2, result.RowsAffected)
}
