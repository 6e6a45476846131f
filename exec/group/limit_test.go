package group_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// openVisits returns a table of several segments whose keys are skewed, and of
// which some are common in only one.
func openVisits(t *testing.T) *tsdb.DB {
	db := open(t)
	_, err := db.Exec(t.Context(), `
		CREATE TABLE t AS (
			SELECT (x * 240000)::TIMESTAMP ts, x, x % 7 side, x * 7919 % 100003 * 1000003 even,
				CASE WHEN x % 10000 < 9 THEN x - x % 10000 ELSE x END rare,
				CASE WHEN x % 97 > 0 THEN k * 1000003 END id, CASE WHEN x % 89 > 0 THEN 'the page numbered ' || k END page
			FROM (
				SELECT x, CASE WHEN x % 5 = 0 THEN 100003 / (1 + x * 7919 % 100003) WHEN x % 50 = 1 THEN -1 - x / 360000 ELSE 200000 + x / 5 END k
				FROM long_sequence(1200000))
		) TIMESTAMP(ts) PARTITION BY DAY`)
	require.NoError(t, err)
	return db
}

func TestLimitsDropOnlyRowsOfOtherGroups(t *testing.T) {
	const frequent, first = "frequent keys", "first keys"
	db, pruning := openVisits(t), regexp.MustCompile(frequent+"|"+first)
	for _, c := range []struct{ keys, measure, order, method string }{
		{"id", "count(*)", "n DESC, id", frequent},
		{"id, page", "count(*)", "n DESC, id, page", frequent},
		{"page", "count(*)", "n DESC, page", frequent},
		{"rare", "count(*)", "n DESC, rare", frequent},
		{"rare, page", "count(*)", "n DESC, rare, page", frequent},
		{"id", "sum(side)", "n DESC NULLS LAST, id", frequent},
		{"id", "sum(x)", "n DESC NULLS LAST, id", frequent},
		{"page", "sum(x)", "n DESC NULLS LAST, page", frequent},
		{"page", "sum(CASE WHEN side > 2 THEN x END)", "n DESC NULLS LAST, page", frequent},
		{"id", "sum(CASE WHEN side > 2 THEN x END)", "n DESC NULLS FIRST, id", ""},
		{"id", "sum(side - 3)", "n DESC, id", ""},
		{"x", "count(*)", "n DESC, x", ""},
		{"page, side", "count(id)", "n DESC, page, side", frequent},
		{"page", "count(DISTINCT x)", "n DESC, page", frequent},
		{"page", "count(DISTINCT side)", "n DESC, page", ""},
		{"id, x % 1000", "count(*)", "n DESC, 1, 2", frequent},
		{"even", "count(*)", "n DESC, even", ""},
		{"even", "sum(x)", "even DESC", first},
		{"id, side", "sum(x)", "id NULLS FIRST, n", first},
		{"page", "median(x)", "page", first},
	} {
		all := fmt.Sprintf("SELECT %s, %s n FROM t GROUP BY %[1]s ORDER BY %[3]s", c.keys, c.measure, c.order)
		text := strings.ReplaceAll("SELECT concat_ws(',', "+c.keys+", n) FROM (%s)", ", x % 1000", "")
		for _, limit := range []int{1, 6} {
			limited := fmt.Sprintf("%s LIMIT %d", all, limit)
			unpruned := fmt.Sprintf("%s LIMIT %d", strings.Replace(all, " ORDER", " HAVING count(*) > 0 ORDER", 1), limit)
			require.Equal(t, answer[string](t, db, fmt.Sprintf(text, unpruned)), answer[string](t, db, fmt.Sprintf(text, limited)), limited)
		}
		assert.Equal(t, c.method, pruning.FindString(analyzed(t, db, all+" LIMIT 6")), all)
	}

	// Groups that tie for the last places may be any.
	for query, want := range map[string][]string{
		"SELECT greatest(x, 512), count(*) n FROM t ORDER BY n DESC LIMIT 3":         {"512", "1", "1"},
		"SELECT x, count(*) n FROM t ORDER BY n DESC LIMIT 3":                        {"1", "1", "1"},
		"SELECT greatest(x, 2), count(*) n FROM t ORDER BY n DESC LIMIT 3":           {"2", "1", "1"},
		"SELECT x - x % 2, count(*) n FROM t WHERE side < 6 ORDER BY n DESC LIMIT 2": {"2", "2"},
	} {
		require.Equal(t, want, answer[string](t, db, "SELECT n::VARCHAR FROM ("+query+")"), query)
	}
	require.Contains(t, analyzed(t, db, "SELECT x, count(*) n FROM t ORDER BY n DESC LIMIT 3"), frequent)

	// Whichever groups an unordered limit takes, they are whole.
	require.Equal(t, []string{"20"}, answer[string](t, db, `
		SELECT count(*)::VARCHAR FROM (SELECT even, side, sum(x) n FROM t LIMIT 20 OFFSET 3)
		JOIN (SELECT even, side, sum(x) n FROM t) USING (even, side, n)`))
}
