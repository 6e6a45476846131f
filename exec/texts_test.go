package exec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Stored text is grouped, sorted and joined by its codes in a union of the segments'
// dictionaries, or spelled out. The same text, computed, takes none of those ways.
func TestStoredTextGivesTheAnswersOfComputed(t *testing.T) {
	const rows = `(SELECT (x * 1000000)::TIMESTAMP ts, x, x * 7919 % 1009 n,
		CASE WHEN x % 41 > 0 AND x / 86400 <> 1 THEN 'kind ' || (x * 31 % 97 + x / 86400) END kind,
		CASE WHEN x % 43 > 0 THEN left('host of a rack ', (x * 7919 % 20011 % 16)::INT) || (x * 7919 % 20011 + x / 86400 * 16) END host,
		CASE WHEN x % 47 > 0 THEN right(repeat('-', 20) || (x % 250000), (x % 250000 % 24)::INT) END id
		FROM long_sequence(300000))`
	db := open(t)
	_, err := db.Exec(t.Context(), "CREATE TABLE t AS "+rows+" TIMESTAMP(ts) PARTITION BY DAY")
	require.NoError(t, err)
	for query, method := range map[string]string{
		"SELECT kind, n, count(*), sum(x) FROM t":                                                               "kind in one dictionary",
		"SELECT host, min(id), max(id), min(kind), count(DISTINCT kind) FROM t":                                 "host in one dictionary",
		"SELECT id, count(*) FROM t":                                                                            "packed 192-bit keys",
		"SELECT n % 3, count(DISTINCT id), max(DISTINCT id) FROM t":                                             "packed 256-bit keys",
		"SELECT DISTINCT n % 2, id FROM t":                                                                      "packed 256-bit keys",
		"SELECT ts, host, max(x) FROM t SAMPLE BY 2d":                                                           "host in one dictionary",
		"SELECT kind, median(n), mode(host), md5(string_agg(host, '')) FROM t":                                  "host in one dictionary",
		"SELECT x % 5, median(host), mode(n) FROM t WHERE n > 5":                                                "side by side",
		"SELECT mode(host) FROM t":                                                                              "host in one dictionary",
		"SELECT x FROM (SELECT * FROM t) LATEST ON ts PARTITION BY host":                                        "host in one dictionary",
		"SELECT x FROM (SELECT * FROM t) LATEST ON ts PARTITION BY kind":                                        "kind in one dictionary",
		"SELECT x, kind FROM t ORDER BY host DESC, kind, x LIMIT 3000 OFFSET 199000":                            "host in one dictionary",
		"SELECT x, lag(kind) OVER (PARTITION BY host ORDER BY x) FROM t ORDER BY x":                             "host in one dictionary",
		"SELECT host FROM t INTERSECT SELECT host FROM t":                                                       "host in one dictionary",
		"SELECT a.n, count(*) FROM t a JOIN (SELECT id FROM t WHERE x % 4 = 0 AND length(id) > 6) b USING (id)": "a set of texts",
	} {
		computed := strings.NewReplacer("FROM t ", "FROM "+rows+" ", "FROM t)", "FROM "+rows+" ORDER BY ts)").Replace(query + " ")
		if strings.Contains(query, "SAMPLE") {
			computed = strings.Replace(query, "FROM t ", "FROM (SELECT * FROM "+rows+" ORDER BY ts) ", 1)
		}
		checkUnordered(t, db, query, answer(t, db, computed))
		requireMethod(t, db, query, method)
	}
}

func TestFewRowsCostNoReadingOfAllTheirText(t *testing.T) {
	db := open(t)
	_, err := db.Exec(t.Context(), `CREATE TABLE t AS (SELECT x::TIMESTAMP ts, x, 'host ' || x % 5000 host, repeat('-', 12) || x id
		FROM long_sequence(100000)) TIMESTAMP(ts) PARTITION BY DAY`)
	require.NoError(t, err)

	const early, united = "WHERE ts < 10::TIMESTAMP", "host in one dictionary"
	require.Contains(t, analyzed(t, db, "SELECT host FROM t UNION ALL SELECT host FROM t ORDER BY 1"), united)
	for _, few := range []string{"t WHERE x = 5", "t " + early, "t " + early + " LATEST ON ts PARTITION BY x"} {
		part := "SELECT host FROM (SELECT * FROM " + few + ")"
		require.NotContains(t, analyzed(t, db, part+" UNION ALL "+part+" ORDER BY 1"), united, few)
	}

	const spelled = "192-bit keys"
	require.Contains(t, analyzed(t, db, "SELECT id, count(*) FROM t"), spelled)
	require.NotContains(t, analyzed(t, db, "SELECT id, count(*) FROM t "+early), spelled)
}
