package tsdb_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func TestBackupThenCheck(t *testing.T) {
	db, ctx, dest := open(t, readings), t.Context(), filepath.Join(t.TempDir(), "backup")
	for rows := 1; rows <= 2; rows++ {
		exec(t, db, firstReading)
		require.NoError(t, db.Backup(ctx, dest))
		backup := openDir(t, dest, tsdb.ReadOnly())
		assert.Equal(t, rows, countReadings(t, backup))
		require.NoError(t, errors.Join(backup.Check(ctx), backup.Close()))
		exec(t, db, "VACUUM TABLE readings")
	}
	assert.Error(t, open(t, readings).Backup(ctx, dest), "it is another database's")
	assert.ErrorContains(t, db.Backup(ctx, ""), "empty")

	files, err := filepath.Glob(filepath.Join(dest, "data", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	require.NoError(t, os.Truncate(files[0], 70))
	err = openDir(t, dest, tsdb.ReadOnly()).Check(ctx)
	assert.ErrorIs(t, err, tsdb.ErrCorrupt)
	assert.ErrorContains(t, err, filepath.Base(files[0]))
}

func TestStats(t *testing.T) {
	db, ctx := open(t, readings), t.Context()
	a, before := newAppender(t, db, never), db.Stats()
	require.NoError(t, tsdb.Insert(ctx, db, "readings", []reading{{TS: noon, Sensor: "\xff"}, {TS: noon, Sensor: "é"}}))
	require.NoError(t, errorOf(db.Exec(ctx, "INSERT INTO readings VALUES ($1, $2, 1, 1)", noon, []byte("a\xc3"))))
	require.NoError(t, a.Append(ctx, noon, "\xff\xfe", nil, nil))
	require.Error(t, a.Append(ctx, noon, "\xff", nil, "not a number"))
	require.NoError(t, a.Close())

	stats := db.Stats()
	assert.Equal(t, before.Commits+3, stats.Commits)
	assert.EqualValues(t, 4, stats.RowsWritten)
	assert.EqualValues(t, 3, stats.InvalidUTF8)
	assert.Positive(t, stats.TailBytes)

	exec(t, db, "VACUUM TABLE readings")
	stats = db.Stats()
	assert.Zero(t, stats.TailBytes)
	assert.EqualValues(t, 1, stats.Segments)
	assert.NoError(t, stats.BackgroundError)
	assert.Zero(t, (*tsdb.DB)(nil).Stats())
}
