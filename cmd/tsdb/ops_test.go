package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommandsBesideARunningService(t *testing.T) {
	dir, dest := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	service := startScript(t, dir)
	service.run(t, "CREATE TABLE t (v LONG); INSERT INTO t VALUES (1); VACUUM TABLE t; INSERT INTO t VALUES (2);")

	both := outcome{out: "v\n1\n2\n"}
	assert.Equal(t, both, command("", "sql", dir, "--read-only", "--format", "csv", "SELECT v FROM t"))
	assert.Equal(t, outcome{out: "ok\n"}, command("", "check", dir))
	assert.Equal(t, outcome{}, command("", "backup", dir, dest))
	service.run(t, "INSERT INTO t VALUES (3);")
	assert.Equal(t, both, command("", "sql", dest, "--format", "csv", "SELECT v FROM t"))

	files, err := filepath.Glob(filepath.Join(dest, "data", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	require.NoError(t, os.Truncate(files[0], 70))
	damaged := command("", "check", dest)
	assert.Equal(t, statusFailed, damaged.status)
	assert.Contains(t, damaged.err, filepath.Base(files[0]))
}

func TestCheckAndBackupCreateNoDatabase(t *testing.T) {
	dir := t.TempDir()
	missing := filepath.Join(dir, "missing")
	assert.Contains(t, command("", "check", missing).err, "there is no database")
	assert.Equal(t, statusFailed, command("", "backup", missing, filepath.Join(dir, "backup")).status)
	assert.Equal(t, statusUsage, command("", "check").status)
	assert.Equal(t, statusUsage, command("", "backup", missing).status)
	assertEmpty(t, dir)
}
