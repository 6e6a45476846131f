package group_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
	"github.com/tsdb/tsdb/exec/group"
)

func TestTextWithEqualHashesStaysApart(t *testing.T) {
	group.CollideHashes(t)
	db := open(t)
	_, err := db.Exec(t.Context(), `
		CREATE TABLE t AS (
			SELECT (x * 1000000000)::TIMESTAMP ts, CASE WHEN x % 50 > 0 THEN repeated || (x % 50) END k
			FROM (SELECT x, 'longer than a header ' repeated FROM long_sequence(1000))
		) TIMESTAMP(ts) PARTITION BY DAY`)
	require.NoError(t, err)

	var groups, least, most int
	require.NoError(t, db.QueryRow(t.Context(), "SELECT count(*), min(n), max(n) FROM (SELECT k, count(*) n FROM t)").Scan(&groups, &least, &most))
	require.Equal(t, []int{50, 20, 20}, []int{groups, least, most})
}

func TestTopCountsOfTextWithEqualHashes(t *testing.T) {
	group.CollideHashes(t)
	db := open(t, tsdb.WithThreads(1))

	// Any two words that were taken for one would outnumber the true leaders.
	top := answer[int](t, db, `
		SELECT n FROM (
			SELECT x % 5000 a, 'word ' || (x / 5000 % 8) b, count(*) n FROM long_sequence(80002) ORDER BY n DESC LIMIT 3)`)
	require.Equal(t, []int{3, 3, 2}, top)
}
