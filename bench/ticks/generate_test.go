package ticks

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/bench/engine"
)

func TestProfile(t *testing.T) {
	dir := t.TempDir()
	files := Files{Quotes: filepath.Join(dir, "quotes.parquet"), Trades: filepath.Join(dir, "trades.parquet")}
	require.NoError(t, Generate(files, 200_000, 7))
	db, err := engine.DuckDB.Open(dir, 1)
	require.NoError(t, err)
	defer db.Close()
	for _, sql := range Workload("ticks", files, 7).Load[engine.DuckDB] {
		require.NoError(t, db.Exec(t.Context(), sql))
	}
	for sql, want := range map[string]any{
		"SELECT count(DISTINCT ts) FROM quotes":                                                int64(200_000),
		"SELECT count(DISTINCT ts) FROM trades":                                                int64(50_000),
		"SELECT count(DISTINCT sym) FROM quotes":                                               int64(500),
		"SELECT count(DISTINCT ts::DATE) FROM trades":                                          int64(5),
		"SELECT bool_and(bid < ask AND round(bid, 2) = bid) FROM quotes":                       true,
		"SELECT round(max(n) / 2e5, 2) FROM (SELECT sym, count(*) n FROM quotes GROUP BY sym)": 0.08,
		"SELECT round(count(*) / 5e4, 1) FROM trades JOIN quotes USING (ts, sym)":              0.1,
	} {
		rows, err := db.Answer(t.Context(), sql)
		require.NoError(t, err)
		assert.Equal(t, []engine.Row{{want}}, rows, sql)
	}
}
