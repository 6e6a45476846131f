package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type outcome struct {
	out, err string
	status   int
}

func command(stdin string, args ...string) outcome {
	var out, err bytes.Buffer
	status := run(args, console{strings.NewReader(stdin), &out, &err})
	return outcome{out.String(), err.String(), status}
}

func TestFormats(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	require.Equal(t, outcome{}, command("", "sql", dir, `
		CREATE TABLE t (ts TIMESTAMP, s VARCHAR, x DOUBLE) TIMESTAMP(ts);
		INSERT INTO t VALUES ('2024-03-04T09:30:00Z', '', 0.1), ('2024-03-05', NULL, 2)`))

	const csv = "ts,s,x\n2024-03-04T09:30:00.000000Z,\"\",0.1\n2024-03-05T00:00:00.000000Z,,2\n"
	for _, args := range [][]string{
		{"sql", "--format", "csv", dir, "SELECT * FROM t"},
		{"sql", dir, "-format=csv", "--threads", "1", "SELECT * FROM t", "--memory-limit=512MB", "--read-only"},
		{"sql", dir, "-- a comment\nSELECT * FROM t", "--format", "csv"},
		{"sql", "--format", "csv", "--", dir, "SELECT * FROM t;"},
	} {
		assert.Equal(t, outcome{out: csv}, command("", args...), args)
	}
	assert.JSONEq(t, `[{"x": 0.1}, {"x": 2}]`, command("", "sql", dir, "SELECT x FROM t", "--format", "json").out)
	assert.JSONEq(t, `{"s": null}`, command("", "sql", dir, "SELECT s FROM t LIMIT -1", "--format", "jsonl").out)
	assert.Contains(t, command("", "sql", dir, "SELECT x FROM t").out, "(2 rows)")
}

func TestScriptStopsAtItsFirstError(t *testing.T) {
	got := command("SELECT ';' AS a; -- b;\nSELECT nothing; SELECT 3", "sql", t.TempDir(), "--format", "csv", "--timer")
	assert.Equal(t, "a\n;\n", got.out)
	assert.Regexp(t, `^time: \d+\.\d{6} s\nerror: line 2, column 8: .*nothing`, got.err)
	assert.Equal(t, statusFailed, got.status)
}

func TestErrorsGiveTheirPlaceInTheScript(t *testing.T) {
	for script, want := range map[string]string{
		"SELECT 'é'; SELECT nothing":                                       "line 1, column 20: ",
		"-- a\r\n\r\nSELECT '\n';;\n  SELECT\n nothing;":                   "line 6, column 2: ",
		"/* a\nb */ SELECT )":                                              "line 2, column 13: ",
		"SELECT 1;\n\nSELECT CAST(x * 200 AS BYTE)\nFROM long_sequence(1)": "statement 2, at line 3: 200 ",
	} {
		assert.Contains(t, command(script, "sql", t.TempDir()).err, "error: "+want, script)
	}
}

func TestDirectoryNamesAreNotTakenForSQL(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, dir := range []string{"db", "my data", "select", "./copy of db", "copy of db"} {
		assert.Equal(t, outcome{out: "a\n1\n"}, command("SELECT 1 AS a", "sql", dir, "--format=csv"), dir)
	}
	assert.Equal(t, outcome{out: "a\n1\n"}, command("", "sql", "select few", "SELECT 1 AS a", "--format=csv"))
}

func TestReadOnly(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	assert.Equal(t, statusFailed, command("", "sql", "--read-only", dir, "SELECT 1").status)
	assert.NoDirExists(t, dir)

	require.Equal(t, outcome{}, command("", "sql", dir))
	got := command("", "sql", "--read-only", dir, "CREATE TABLE t (v LONG)")
	assert.Equal(t, statusFailed, got.status)
	assert.Contains(t, got.err, "read-only")
}

func TestUsage(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Equal(t, outcome{err: usage, status: statusUsage}, command(""))
	for _, args := range [][]string{{"help"}, {"--help"}, {"sql", "-h"}, {"demo", "--help"}} {
		assert.Equal(t, outcome{out: usage}, command("", args...))
	}
	for want, args := range map[string][]string{
		`did you mean "demo"?`:     {"dmeo"},
		`did you mean "--timer"?`:  {"sql", "d", "--time"},
		"needs the directory":      {"sql"},
		"comes before the SQL":     {"sql", "SELECT 1"},
		"put the SQL in quotes":    {"sql", "d", "SELECT", "1"},
		"--format needs a value":   {"sql", "d", "--format"},
		`unknown format "xml"`:     {"sql", "d", "--format", "xml"},
		"--threads 0: want":        {"sql", "d", "--threads", "0"},
		"--memory-limit big: want": {"sql", "d", "--memory-limit", "big"},
		"takes no arguments":       {"demo", "d"},
	} {
		got := command("", args...)
		assert.Contains(t, got.err, want)
		assert.Equal(t, statusUsage, got.status, args)
	}
	assertEmpty(t, ".")
}

func assertEmpty(t *testing.T, dir string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestDemo(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	var out bytes.Buffer
	require.NoError(t, demo(t.Context(), console{out: &out, err: io.Discard}, 6000))
	assert.Regexp(t, `(?s)30000 quotes.*FILL.*ASOF JOIN.*BRAX.*\(5 rows\)\ntime: .*GROUP BY.*\(5 rows\)\ntime: `, out.String())
	assertEmpty(t, temp)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, demo(ctx, console{out: io.Discard, err: io.Discard}, 6000), context.Canceled)
	assertEmpty(t, temp)
}

func TestVersion(t *testing.T) {
	assert.Regexp(t, `^tsdb \S+ go.+ \w+/\w+\n$`, command("", "version").out)
}
