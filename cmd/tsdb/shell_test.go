package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnterRunsOnlyWholeEntries(t *testing.T) {
	for _, entry := range []string{"", "SELECT 1;", "SELECT 1; -- done", "-- a remark", ".tables", "help", "exit;", `\q`, ".plot", ".plot t;"} {
		assert.True(t, isWhole(entry), entry)
	}
	for _, entry := range []string{"SELECT 1", "SELECT ';", "SELECT 1; SELECT", "SELECT 1; /* ;", "SELECT 1 -- ;", ".plot t", "help WHERE a"} {
		assert.False(t, isWhole(entry), entry)
	}
}

func TestHistoryIsBoundedAndSurvivesDamage(t *testing.T) {
	path, long := filepath.Join(t.TempDir(), "history"), strings.Repeat("x", 100_000)
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("\"a\"\n", 3*keptEntries)+"\"torn\n"), 0o600))
	h, err := openHistory(path)
	require.NoError(t, err)
	for _, entry := range []string{long, "b\nc"} {
		_, err = h.Write(entry)
		require.NoError(t, err)
	}
	h, err = openHistory(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", long, "b\nc"}, h.entries[keptEntries-1:])

	h, err = openHistory(filepath.Join(path, "below a file"))
	require.Error(t, err)
	_, err = h.Write("kept for this run")
	assert.NoError(t, err)
}
