package tsdb_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// TestIndexes compares queries that use indexes with the same queries on keys
// that are hidden in expressions, as rows die, change, come late and are merged.
func TestIndexes(t *testing.T) {
	db := openDir(t, t.TempDir())
	fill := func(rows, step int) {
		exec(t, db, fmt.Sprintf(`INSERT INTO m SELECT (x * %d)::TIMESTAMP, CASE WHEN x %% 97 > 0 THEN 'h' || x * x %% 1009 END, x %% 300,
			CASE WHEN x %% 13 > 0 THEN x %% 1000 / 4.0 END, x * 2654435761 %% 4294967311 * 1000003 + x %% 7, 't' || x * 48271 %% 2147483647,
			CASE WHEN x %% 11 > 0 THEN 'https://example.org/' || x %% 30000 || CASE x %% 3000 WHEN 7 THEN '/Needle' WHEN 1 THEN '/`+"\u212a"+`elvin' ELSE '/hay' END END
			FROM long_sequence(%d)`, step, rows))
	}
	exec(t, db, "CREATE TABLE m (ts TIMESTAMP, host SYMBOL, unit INT, v DOUBLE, id LONG, trace VARCHAR, url VARCHAR) TIMESTAMP(ts) PARTITION BY DAY")
	fill(150_000, 1_000_000)
	exec(t, db, "VACUUM TABLE m")
	compareWithUnindexed(t, db)

	exec(t, db, "DELETE FROM m WHERE v < 60 AND ts < 100000000000::TIMESTAMP")
	exec(t, db, "UPDATE m SET unit = 7 WHERE v = 100")
	fill(20_000, 3_000_000)
	exec(t, db, "INSERT INTO m (ts, host, unit, v) VALUES ('1970-01-02T03:00:00', 'h4', 7, 1)")
	compareWithUnindexed(t, db)

	exec(t, db, "VACUUM TABLE m")
	compareWithUnindexed(t, db)
}

var indexedQueries = []struct{ index, sql string }{
	{"row lists of host", "SELECT * FROM m WHERE {host} = 'h4'"},
	{"row lists of host", "SELECT count(*), sum(v), max(id) FROM m WHERE {host} = 'h9' AND ts >= '1970-01-01T03:00' AND ts < '1970-01-02T05:00'"},
	{"row lists of host", "SELECT ts, host, max(v) FROM m WHERE {host} IN ('h1', 'h4', 'h25', 'absent') SAMPLE BY 1h ORDER BY 1, 2"},
	{"row lists of host", "SELECT ts, v FROM m WHERE ({host} = 'h1' OR {host} = 'h16') AND {v} > 90 AND trace LIKE '%7%'"},
	{"row lists of host", "SELECT ts, id FROM m WHERE {host} = 'h4' AND ({v} IS NULL OR {unit} < 100) ORDER BY id DESC, ts LIMIT 5"},
	{"row lists of host", "SELECT * FROM m WHERE {host} IN ('h4', 'h36') LATEST ON ts PARTITION BY host"},
	{"row lists of b.host", "SELECT a.ts, b.ts, b.v FROM (SELECT * FROM m WHERE {unit} = 8) a ASOF JOIN (SELECT * FROM m WHERE {host} = 'h4') b"},
	{"row lists of unit", "SELECT ts, host, trace FROM m WHERE {unit} = 7 AND {host} <> 'h4'"},
	{"row lists of unit", "SELECT count(*), sum(v) FROM m JOIN (SELECT x * 7 AS k FROM long_sequence(3)) k ON {unit} = k::INT"},
	{"Bloom filters of id", "SELECT * FROM m WHERE {id} IN (70700 * 2654435761 % 4294967311 * 1000003, 1234567890123)"},
	{"Bloom filters of trace", "SELECT * FROM m WHERE {trace} = 't' || 999 * 48271 OR {id} = 1234567890123"},
	{"row lists of host", "SELECT ts FROM m WHERE {host} IN ('h1', 'h4') AND ({trace} < 't3' OR {url} IS NULL)"},
	{"trigrams of url", "SELECT ts, url, strlen({url}) FROM m WHERE {url} LIKE '%7/Need_e%'"},
	{"trigrams of url", "SELECT count(*), sum(strlen({url}) * 2) FROM m WHERE {url} NOT LIKE '%Needle' AND {v} > 200"},
	{"trigrams of url", "SELECT ts FROM m WHERE {url} ILIKE '%KELVIN' OR contains(lower({url}), 'needle')"},
	{"trigrams of url", "SELECT ts FROM m WHERE {url} LIKE '%example%' AND {url} ~ '/[1-9]007/Needle$' ORDER BY id LIMIT 3"},
	{"trigrams of url", "SELECT count(*) FROM m WHERE {url} LIKE '%needle%'"},
}

var indexedKey = regexp.MustCompile(`{(\w+)}`)

func compareWithUnindexed(t *testing.T, db *tsdb.DB) {
	for _, q := range indexedQueries {
		indexed, hidden := indexedKey.ReplaceAllString(q.sql, "$1"), indexedKey.ReplaceAllString(q.sql, "(CASE WHEN random() >= 0 THEN $1 END)")
		want := printedRows(t, db, hidden)
		require.NotEmpty(t, want, hidden)
		assert.Equal(t, want, printedRows(t, db, indexed), indexed)
		assert.Contains(t, printedRows(t, db, "EXPLAIN ANALYZE "+indexed), q.index)
	}
}

func printedRows(t *testing.T, db *tsdb.DB, sql string) string {
	rows, err := db.Query(t.Context(), sql)
	require.NoError(t, err, sql)
	defer rows.Close()
	values := make([]any, len(rows.Columns()))
	dest := make([]any, len(values))
	for i := range dest {
		dest[i] = &values[i]
	}
	var text strings.Builder
	for rows.Next() {
		require.NoError(t, rows.Scan(dest...))
		fmt.Fprintln(&text, values...)
	}
	require.NoError(t, rows.Err(), sql)
	return text.String()
}
