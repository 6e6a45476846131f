package group_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecentKeysDropOnlyRepeats(t *testing.T) {
	db := open(t)
	_, err := db.Exec(t.Context(), `
		CREATE TABLE t AS (
			SELECT (x * 2000000)::TIMESTAMP ts, x % 5 side, k * 1000003 id, CASE WHEN x % 7 > 0 THEN k % 900 * 1000003 END maybe,
				CASE WHEN x % 3 = 0 THEN -0.0 ELSE k % 50 END::DOUBLE price, CASE WHEN x % 11 > 0 THEN 'the page ' || k % 70 END page
			FROM (SELECT x, x / 400 * 30 + x * 7919 % 61 k FROM long_sequence(100000))
		) TIMESTAMP(ts) PARTITION BY DAY`)
	require.NoError(t, err)
	for _, keys := range []string{"id", "maybe", "price", "id, side", "page, maybe"} {
		distinct := fmt.Sprintf("SELECT DISTINCT %s FROM t ORDER BY %[1]s", keys)
		counted := fmt.Sprintf("SELECT %s FROM t GROUP BY %[1]s HAVING count(*) > 0 ORDER BY %[1]s", keys)
		asText := "SELECT concat_ws(',', " + strings.Replace(keys, "price", "abs(price)", 1) + ") FROM (%s)"
		require.Equal(t, answer[string](t, db, fmt.Sprintf(asText, counted)), answer[string](t, db, fmt.Sprintf(asText, distinct)), keys)
		require.Contains(t, analyzed(t, db, distinct), "recent keys", keys)
		require.NotContains(t, analyzed(t, db, counted), "recent keys", keys)
	}
}
