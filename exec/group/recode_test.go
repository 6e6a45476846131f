package group_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func TestGroupsSpanManySmallDictionaries(t *testing.T) {
	type total struct {
		A, B *string
		N, X int64
	}
	const rows = "(SELECT x, (x * 30000000)::TIMESTAMP ts, nullif('a' || (%s), 'a0') a, 'a longer text ' || (x / 700 %% 3) b FROM long_sequence(60000))"
	for name, key := range map[string]string{"the same texts": "x * 7 % 40", "ever more texts": "x / 3"} {
		t.Run(name, func(t *testing.T) {
			db := open(t, tsdb.WithThreads(1))
			source := fmt.Sprintf(rows, key)
			_, err := db.Exec(t.Context(), "CREATE TABLE t AS "+source+" TIMESTAMP(ts) PARTITION BY HOUR")
			require.NoError(t, err)

			const totals = "SELECT a, b, count(*) n, sum(x) x FROM %s GROUP BY a, b ORDER BY a, b"
			require.Equal(t, answer[total](t, db, fmt.Sprintf(totals, source)), answer[total](t, db, fmt.Sprintf(totals, "t")))
		})
	}
}
