package group_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func open(t *testing.T, options ...tsdb.Option) *tsdb.DB {
	db, err := tsdb.Open(t.TempDir(), options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func answer[T any](t *testing.T, db *tsdb.DB, query string) (rows []T) {
	for row, err := range tsdb.Select[T](t.Context(), db, query) {
		require.NoError(t, err, query)
		rows = append(rows, row)
	}
	return rows
}

// analyzed runs a query, and returns its plan with the methods that it took.
func analyzed(t *testing.T, db *tsdb.DB, query string) string {
	return strings.Join(answer[string](t, db, "EXPLAIN ANALYZE "+query), "\n")
}
