package table

import (
	"bytes"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
)

func TestFailedWriteFailsOneCommit(t *testing.T) {
	s, fsys := manual(t, Options{})
	require.NoError(t, insert(s, "t", row{id: 1}))
	failOn(fsys, "write", "")
	err := insert(s, "t", row{id: 2})
	require.ErrorIs(t, err, errInjected)
	require.NotErrorIs(t, err, ErrCommitUnknown)
	require.ErrorIs(t, s.Maintain(t.Context()), errInjected)
	require.Equal(t, ids(1), stored(t, s, "t"))
	fsys.SetFault(nil)
	require.NoError(t, insert(s, "t", row{id: 3}))
	require.Equal(t, ids(1, 3), stored(t, crash(t, fsys), "t"))
}

func TestNextCommitUndoesAnUnknownOne(t *testing.T) {
	for file, commit := range map[string]func(*Store) error{
		".log":       func(s *Store) error { return insert(s, "t", row{id: 2}) },
		manifestName: func(s *Store) error { return s.Drop("t") },
	} {
		s, fsys := manual(t, Options{})
		require.NoError(t, insert(s, "t", row{id: 1}))
		failOn(fsys, "sync", file)
		require.ErrorIs(t, commit(s), ErrCommitUnknown)
		err := insert(s, "t", row{id: 3})
		require.ErrorIs(t, err, errInjected)
		require.NotErrorIs(t, err, ErrCommitUnknown)
		fsys.SetFault(nil)
		require.NoError(t, insert(s, "t", row{id: 4}))
		require.Equal(t, ids(1, 4), stored(t, open(t, memDir, Options{FS: fsys.Kill(false)}), "t"))
	}
}

func TestFullDiskOpensAndReads(t *testing.T) {
	s, fsys := manual(t, Options{})
	require.NoError(t, insert(s, "t", someRows...))
	fsys = fsys.Kill(false)
	fsys.SetRoom(0)
	s = open(t, memDir, Options{FS: fsys, Manual: true})
	require.Equal(t, someRows, stored(t, s, "t"))
	require.ErrorIs(t, s.Stats().BackgroundError, memfs.ErrFull)
	require.ErrorIs(t, insert(s, "t", row{}), memfs.ErrFull)
	fsys.SetRoom(1 << 20)
	require.NoError(t, insert(s, "t", row{time: 9 * day}))
	require.Len(t, stored(t, crash(t, fsys), "t"), 101)
}

func TestBackgroundErrorReachesOneWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys, logged := memfs.New(), &bytes.Buffer{}
		s := open(t, memDir, Options{FS: fsys, Limits: Limits{SegmentRows: 4}, Logger: slog.New(slog.NewTextHandler(logged, nil))})
		require.NoError(t, s.Create(schema("t", partition.Day)))
		failOn(fsys, "create", ".col")
		require.NoError(t, insert(s, "t", ids(1, 2)...))
		synctest.Wait()
		require.ErrorIs(t, insert(s, "t", row{id: 3}), errInjected)
		time.Sleep(maxBackOff) // in which retries fail
		require.NoError(t, insert(s, "t", row{id: 4}))
		fsys.SetFault(nil)
		time.Sleep(maxBackOff)
		synctest.Wait()
		require.Positive(t, s.Stats().Flushes)
		require.Equal(t, ids(1, 2, 4), stored(t, s, "t"))
		require.NoError(t, s.Close())
		require.Contains(t, logged.String(), errInjected.Error())
	})
}

func TestStalledWriterGetsTheFailure(t *testing.T) {
	fsys := memfs.New()
	s := open(t, memDir, Options{FS: fsys, Limits: Limits{TailBytes: 1}})
	require.NoError(t, s.Create(schema("t", partition.Day)))
	failOn(fsys, "create", ".col")
	require.NoError(t, insert(s, "t", row{id: 1}))
	for range 3 {
		require.ErrorIs(t, insert(s, "t", row{id: 2}), errInjected)
	}
	fsys.SetFault(nil)
	require.Eventually(t, func() bool { return insert(s, "t", row{id: 3}) == nil }, 10*time.Second, time.Millisecond)
	require.Equal(t, ids(1, 3), stored(t, s, "t"))
	require.Positive(t, s.Stats().Stalls)
}

func TestDamageStopsOnlyItsOwnPartition(t *testing.T) {
	s, fsys := manual(t, Options{Limits: direct})
	for i := range int64(8) {
		require.NoError(t, insert(s, "t", row{time: i / 4 * day, id: i}))
	}
	damaged := dataNames(t, fsys, memDir)[0]
	require.NoError(t, fsys.Remove(filepath.Join(memDir, dataName, damaged)))
	err := s.Maintain(t.Context())
	require.ErrorIs(t, err, ErrCorrupt)
	require.ErrorContains(t, err, damaged)
	require.Len(t, current(s, "t").segments(0), 4)
	require.Len(t, current(s, "t").segments(day), 1)
	require.NoError(t, s.Maintain(t.Context()), "it waits before it tries again")
	require.NoError(t, s.DropPartitions(t.Context(), "t", []int64{0}))
	require.Len(t, stored(t, s, "t"), 4)
}

func TestFailedRewriteLeavesNoFile(t *testing.T) {
	s, fsys := manual(t, Options{})
	s.manifest.rewriteAt = 0
	failOn(fsys, "write", newManifestName)
	require.NoError(t, s.Create(schema("a", partition.Day)), "the old manifest serves")
	fsys.SetFault(nil)
	names, err := fsys.List(memDir)
	require.NoError(t, err)
	require.NotContains(t, strings.Join(names, " "), newManifestName)
	require.NotNil(t, current(crash(t, fsys), "a"))
}

func TestChangeLogKeepsARecoveredCommit(t *testing.T) {
	follow := func(s *Store) *Feed {
		feed := s.NewFeed([]Outline{current(s, "t").Outline()})
		t.Cleanup(feed.Close)
		require.NoError(t, feed.Follow(t.Context()))
		return feed
	}
	s, fsys := manual(t, Options{})
	follow(s)
	start := snapshot(t, s).Commit()
	var killed *memfs.FS
	fsys.SetFault(func(op, path string) error {
		if op == "sync" && strings.HasSuffix(path, ".log") {
			killed = fsys.Kill(false)
		}
		return nil
	})
	require.NoError(t, insert(s, "t", row{id: 1}))
	fsys.SetFault(nil)

	// Recovery flushes a commit that was never synced, and then the power fails.
	require.Equal(t, ids(1), stored(t, open(t, memDir, Options{FS: killed, Manual: true}), "t"))
	feed := follow(crash(t, killed))
	_, err := feed.Hold(t.Context())
	require.NoError(t, err)
	feed.Seek(start)
	_, found, err := feed.Peek()
	require.NoError(t, err)
	require.True(t, found)
}
