package tsdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParquetRowGroupsAreSkippedOnlyIfNoRowMatches(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	db := open(t, `
		CREATE TABLE t AS SELECT x - 250 n, (x - 250)::INT i, CASE WHEN x > 200 THEN x - 250 END holes, ((x - 250) / 10)::DECIMAL(9, 1) d,
			((x - 250) * 1000000)::TIMESTAMP ts, DATE '1970-01-01' + (x - 250)::INT AS day FROM long_sequence(500);
		COPY t TO '`+path+`' (row_group_size 100)`)
	count := func(query, from string) (n int, err error) {
		err = db.QueryRow(t.Context(), "WITH f AS (SELECT * FROM "+from+") "+query).Scan(&n)
		return n, err
	}
	agree := func(query string) {
		want, err := count(query, "t")
		require.NoError(t, err, query)
		got, err := count(query, "'"+path+"'")
		require.NoError(t, err, query)
		require.Equal(t, want, got, query)
	}

	operands := map[string]string{
		"n": "%d", "i": "%d", "holes": "%d", "d": "(%d / 10)::DECIMAL(9, 1)", "ts": "(%d * 1000000)::TIMESTAMP", "day": "DATE '1970-01-01' + (%d)",
	}
	for column, operand := range operands {
		for _, edge := range []int{-250, -249, -150, -149, 50, 51, 250, 251} {
			for _, test := range []string{"= %s", "<> %s", "< %s", "<= %s", "> %s", ">= %s", "IN (%s, NULL)"} {
				agree("SELECT count(*) FROM f WHERE " + column + " " + fmt.Sprintf(test, fmt.Sprintf(operand, edge)))
			}
		}
	}
	agree("SELECT count(*) FROM f a, f b WHERE a.n < -200 AND b.n > 200")
	agree("SELECT count(*) FROM f WHERE n > 49.5 AND d < 6 AND ts >= DATE '1970-01-01'")
	agree("SELECT count(*) FROM f WHERE holes IS NULL")

	// The first row group is not even read.
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	clear(content[4:40])
	require.NoError(t, os.WriteFile(path, content, 0o600))
	agree("SELECT count(*) FROM f WHERE n IN (0, 200)")
	_, err = count("SELECT count(*) FROM f WHERE n < 0", "'"+path+"'")
	require.Error(t, err)
}
