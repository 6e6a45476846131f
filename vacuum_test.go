package tsdb_test

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVacuumIsNotOutrunByUpdates(t *testing.T) {
	const secret = "Zq7Xw9#Lp"
	dir, ctx := t.TempDir(), t.Context()
	db := openDir(t, dir)
	onDisk := func() bool {
		paths, _ := filepath.Glob(filepath.Join(dir, "data", "*"))
		for _, path := range paths {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				return true
			}
		}
		return false
	}
	exec(t, db, `
		CREATE TABLE t (id LONG, s VARCHAR, v LONG, d DOUBLE);
		INSERT INTO t SELECT x, CASE WHEN x = 2 THEN '`+secret+`' END, 0, sqrt(x) FROM long_sequence(500000);
		VACUUM TABLE t;
		DELETE FROM t WHERE id = 2`)
	require.True(t, onDisk())

	var updater sync.WaitGroup
	var stop atomic.Bool
	var updates int64
	updater.Go(func() {
		for ; !stop.Load(); updates++ {
			_, err := db.Exec(ctx, "UPDATE t SET v = v + 1 WHERE id = 1")
			assert.NoError(t, err)
		}
	})
	_, err := db.Exec(ctx, "VACUUM TABLE t")
	stop.Store(true)
	updater.Wait()
	require.NoError(t, err)
	assert.Equal(t, updates, one[int64](t, db, "SELECT v FROM t WHERE id = 1"))
	require.NoError(t, db.Close())
	assert.False(t, onDisk())
}
