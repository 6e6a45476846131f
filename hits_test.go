package tsdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// TestHitsLoadAlikeFromEveryFormat uses real rows of ClickBench's table, which
// its licence keeps out of the repository.
func TestHitsLoadAlikeFromEveryFormat(t *testing.T) {
	data := os.Getenv("TSDB_TESTDATA")
	if data == "" {
		t.Skip("TSDB_TESTDATA is not set")
	}
	dir := filepath.ToSlash(filepath.Join(data, "hits"))
	parquet := fmt.Sprintf(`SELECT * REPLACE (
		make_date(EventDate) AS EventDate, to_timestamp(EventTime) AS EventTime,
		to_timestamp(ClientEventTime) AS ClientEventTime, to_timestamp(LocalEventTime) AS LocalEventTime)
		FROM read_parquet('%s/hits_truncated_1.parquet', binary_as_string = true)`, dir)

	db := open(t, "")
	columns := columnsOf(t, db, parquet)
	load := func(table, statement string) [][]any {
		exec(t, db, "CREATE TABLE "+table+" ("+columns+") TIMESTAMP(EventTime) PARTITION BY DAY")
		require.EqualValues(t, 10_000, exec(t, db, statement))
		return readColumns(t, db, "SELECT * FROM "+table)
	}
	want := load("from_parquet", "INSERT INTO from_parquet "+parquet)
	for _, form := range []string{"csv", "tsv"} {
		got := load(form, fmt.Sprintf("COPY %s FROM '%s/reconstructed_1.%[1]s.gz'", form, dir))
		for i := range want {
			require.Equal(t, want[i], got[i], "column %d of the %s", i+1, form)
		}
	}
}

// columnsOf declares the columns of a query's result.
func columnsOf(t *testing.T, db *tsdb.DB, query string) string {
	rows, err := db.Query(t.Context(), query)
	require.NoError(t, err)
	defer rows.Close()
	var columns []string
	for _, c := range rows.Columns() {
		columns = append(columns, fmt.Sprintf("%q %s NOT NULL", c.Name, c.Type))
	}
	return strings.Join(columns, ", ")
}

func readColumns(t *testing.T, db *tsdb.DB, query string) [][]any {
	rows, err := db.Query(t.Context(), query)
	require.NoError(t, err)
	columns := make([][]any, len(rows.Columns()))
	dest := make([]any, len(columns))
	for i := range dest {
		dest[i] = new([]any)
	}
	for rows.NextBatch() {
		require.NoError(t, rows.ScanBatch(dest...))
		for i := range columns {
			columns[i] = append(columns[i], *dest[i].(*[]any)...)
		}
	}
	require.NoError(t, rows.Err())
	return columns
}
