package hits

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/bench/engine"
)

func TestProfile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "hits.parquet")
	require.NoError(t, Generate(file, 400_000, 7))
	db, err := engine.DuckDB.Open(t.TempDir(), 2)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.Exec(t.Context(), fmt.Sprintf(
		"CREATE VIEW hits AS FROM read_parquet(%s, binary_as_string = true, file_row_number = true)", engine.Literal(file))))
	ask := func(sql string) []engine.Row {
		rows, err := db.Answer(t.Context(), sql)
		require.NoError(t, err)
		return rows
	}
	near := func(sql string, epsilon float64, want ...float64) {
		got := ask(sql)[0]
		for i := range want {
			assert.InEpsilon(t, want[i], got[i], epsilon, "column %d of %s", i+1, sql)
		}
	}
	percent := func(count string) string { return "100 * " + count + " / 4e5" }
	groups := func(keys, where string) string {
		return " FROM (SELECT count(*) AS n, " + keys + " FROM hits WHERE " + where + " GROUP BY ALL)"
	}

	for keys, want := range map[string]float64{
		"WatchID": 100, "UserID": 17.6, "ClientIP": 9.8, "UserID, SearchPhrase": 24, "UserID, SearchPhrase, EventTime // 60 % 60": 56,
	} {
		near("SELECT "+percent("count(*)")+groups(keys, "true"), 0.03, want)
	}
	for key, want := range map[string]float64{
		"UserID": 0.03, "ClientIP": 0.05, "URL": 3.3, "SearchPhrase": 0.07, "RegionID": 18, "CounterID": 8.5,
	} {
		// The share of a rare value is a small count, and so a noisy one.
		near("SELECT "+percent("max(n)")+groups(key, key+"::TEXT <> ''"), 0.05+0.02/want, want)
	}
	for key, want := range map[string][]float64{
		"URL": {18.3, 99.9, 90, 184}, "Referer": {19.7, 81, 67, 136}, "Title": {9.4, 85, 95, 133},
		"OriginalURL": {8.5, 17, 53}, "SearchPhrase": {6, 13.2, 7, 65},
	} {
		near(fmt.Sprintf("SELECT %s, %s, sum(n * strlen(v)) / 4e5, avg(strlen(v))", percent("count(*)"), percent("sum(n)"))+
			groups(key+" AS v", key+" <> ''"), 0.07, want...)
	}
	near(`SELECT 100 * avg((AdvEngineID <> 0)::INT), 100 * avg((URL LIKE '%google%')::INT), 100 * avg((MobilePhoneModel <> '')::INT) FROM hits`,
		0.15, 0.63, 0.016, 5.6)

	assert.Equal(t, []engine.Row{{int64(17), int64(4), true, true}}, ask(fmt.Sprintf(
		"SELECT count(DISTINCT EventDate), count_if(UserID = %d), bool_or(URLHash = %d), bool_or(RefererHash = %d) FROM hits",
		soughtUser, soughtURLHash, soughtRefererHash)))
	assert.Equal(t, []engine.Row{{"2013-07-15", int64(2960)}},
		ask("SELECT make_date(EventDate)::TEXT, count(*) FROM hits WHERE CounterID = 62 GROUP BY ALL"))
	assert.Equal(t, []engine.Row{{int64(runCount - 1)}}, ask(`SELECT count_if(key < previous) FROM (
		SELECT [CounterID, EventDate, UserID, EventTime] AS key, lag(key) OVER (ORDER BY file_row_number) AS previous FROM hits)`))
	assert.Equal(t, []engine.Row{{"BIGINT", "USMALLINT", "BLOB", "SMALLINT"}}, ask(
		"SELECT typeof(EventTime), typeof(EventDate), typeof(URL), typeof(OS) FROM "+engine.Literal(file)+" LIMIT 1"))
	assert.Len(t, columns(), 105)
}

func TestSeedDecidesTheRows(t *testing.T) {
	urls := func(rows int, seed uint64) (all []string) {
		for h := range newGenerator(rows, seed).hits() {
			all = append(all, string(appendURL(nil, &h)))
		}
		return all
	}
	for _, rows := range []int{1, 10, 5000} {
		assert.Len(t, urls(rows, 1), rows)
	}
	assert.Equal(t, urls(5000, 1), urls(5000, 1))
	assert.False(t, slices.Equal(urls(5000, 1), urls(5000, 2)))
}
