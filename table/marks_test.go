package table

import (
	"bytes"
	"log/slog"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
)

func TestDamageToTheLastCommitIsNeverSilent(t *testing.T) {
	for path, commit := range map[string]func(*Store) error{
		logPath(memDir, 1): func(s *Store) error { return insert(s, "t", row{}) },
		memManifest:        func(s *Store) error { return s.Rename("t", "u") },
	} {
		synctest.Test(t, func(t *testing.T) {
			fsys := memfs.New()
			s := open(t, memDir, Options{FS: fsys})
			require.NoError(t, s.Create(schema("t", partition.Day)))
			require.NoError(t, commit(s))
			var logged bytes.Buffer
			openDamaged := func() error {
				disk := fsys.Crash(rand.New(rand.NewPCG(1, 1)), 0)
				data, err := vfs.ReadFile(disk, path)
				require.NoError(t, err)
				invert(t, disk, path, int64(len(data)-1))
				after, err := Open(memDir, Options{FS: disk, Manual: true, Logger: slog.New(slog.NewTextHandler(&logged, nil))})
				if err == nil {
					err = after.Close()
				}
				return err
			}
			require.NoError(t, openDamaged())
			require.Contains(t, logged.String(), "unfinished or damaged")
			time.Sleep(markDelay)
			synctest.Wait()
			require.ErrorIs(t, openDamaged(), ErrCorrupt)
		})
	}
}

func TestCommitsGoOnAfterMarksFail(t *testing.T) {
	s, fsys := manual(t, Options{})
	require.NoError(t, insert(s, "t", ids(1)...))
	failOn(fsys, "sync", "")
	s.syncMarks()
	fsys.SetFault(nil)
	require.NoError(t, insert(s, "t", ids(2)...))
	requireRows(t, ids(1, 2), stored(t, crash(t, fsys), "t"))
}
