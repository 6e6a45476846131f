package table

import (
	"context"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
)

var backupDir, _ = filepath.Abs("/backup")

// restored opens a backup for writing, checks it, and returns the rows of t.
func restored(t *testing.T, fsys *memfs.FS, dir string) []row {
	s := open(t, dir, Options{FS: fsys, Manual: true})
	defer s.Close()
	require.NoError(t, s.Check(t.Context()))
	return stored(t, s, "t")
}

func TestBackupIsIncremental(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 8, 10)
	first := dataPaths(t, fsys, memDir)[0]
	require.NoError(t, w.Backup(t.Context(), backupDir))
	requireRows(t, numbered(0, 10), restored(t, fsys, backupDir))
	onBackup := newReader(t, fsys, backupDir)

	grow(t, w, 10, 16, 18)
	calls := callsOf(fsys, func() { require.NoError(t, newReader(t, fsys, memDir).Backup(t.Context(), backupDir)) })
	require.NotContains(t, calls, "create "+strings.Replace(first, memDir, backupDir, 1))
	require.Len(t, dataNames(t, fsys, backupDir), 3, "two flushes and the tail")
	requireRows(t, numbered(0, 18), stored(t, onBackup, "t"))
	require.NoError(t, onBackup.Close())

	require.NoError(t, fsys.Remove(dataPaths(t, fsys, backupDir)[0]))
	require.NoError(t, w.Backup(t.Context(), backupDir))
	requireRows(t, numbered(0, 18), restored(t, fsys, backupDir))

	require.NoError(t, w.Truncate(t.Context(), "t"))
	require.NoError(t, w.Backup(t.Context(), backupDir))
	require.Empty(t, dataNames(t, fsys, backupDir))
}

func TestBackupKeepsUpsertsAndPositions(t *testing.T) {
	w, fsys := manual(t, Options{})
	require.NoError(t, w.SetDedup(t.Context(), "t", []string{"ts"}))
	grow(t, w, 0, 4, 8)
	tx, err := w.Begin(account(ample))
	require.NoError(t, err)
	require.NoError(t, tx.Insert(current(w, "t"), batchOf(0, numbered(3, 6)...)))
	tx.SetPosition("source", 7)
	require.NoError(t, tx.Commit(t.Context()))
	require.NoError(t, w.Backup(t.Context(), backupDir))
	requireRows(t, numbered(0, 8), byTime(restored(t, fsys, backupDir)))
	position, _ := snapshot(t, newReader(t, fsys, backupDir)).Position("source")
	require.Equal(t, int64(7), position)
}

// secondBackup returns a store with rows 4 to 17, and a backup of rows 0 to 9.
func secondBackup(t *testing.T) (*memfs.FS, *Store) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 4, 10)
	require.NoError(t, w.Backup(t.Context(), backupDir))
	grow(t, w, 10, 16, 18)
	require.NoError(t, w.DropPartitions(t.Context(), "t", []int64{0}))
	return fsys, w
}

func TestBackupSurvivesCrashes(t *testing.T) {
	fsys, w := secondBackup(t)
	rng, crashes := rand.New(rand.NewPCG(7, 8)), []*memfs.FS(nil)
	fsys.SetFault(func(_, _ string) error {
		crashes = append(crashes, fsys.Crash(rng, 0), fsys.Crash(rng, 0.5))
		return nil
	})
	require.NoError(t, w.Backup(t.Context(), backupDir))
	fsys.SetFault(nil)
	requireRows(t, numbered(4, 18), restored(t, fsys.Crash(rng, 0), backupDir))
	for _, disk := range crashes {
		rows := restored(t, disk.Crash(rng, 0), backupDir)
		require.Contains(t, [][]row{numbered(0, 10), numbered(4, 18)}, rows)
		require.NoError(t, newReader(t, disk, memDir).Backup(t.Context(), backupDir))
		requireRows(t, numbered(4, 18), restored(t, disk, backupDir))
	}
}

func TestBackupSurvivesEachFailedCall(t *testing.T) {
	for _, first := range []bool{true, false} {
		for n, left := 1, 0; left <= 0; n++ {
			fsys, w := secondBackup(t)
			dest := backupDir
			if left = n; first {
				dest += "2"
			}
			fsys.SetFault(func(_, _ string) error {
				if left--; left == 0 {
					return syscall.EIO
				}
				return nil
			})
			err := w.Backup(t.Context(), dest)
			if fsys.SetFault(nil); err == nil {
				requireRows(t, numbered(4, 18), restored(t, fsys, dest))
			} else if !first {
				require.Contains(t, [][]row{numbered(0, 10), numbered(4, 18)}, restored(t, fsys, dest))
			}
			require.NoError(t, w.Backup(t.Context(), dest), "after call %d failed", n)
			requireRows(t, numbered(4, 18), restored(t, fsys, dest))
		}
	}
}

func TestBackupDoesNotTakeDamage(t *testing.T) {
	fsys, w := secondBackup(t)
	before := dataNames(t, fsys, backupDir)
	segments := segmentsOf(current(w, "t"))
	invert(t, fsys, slices.Max(dataPaths(t, fsys, memDir)), segments[0].Columns[0].Offset)
	require.ErrorIs(t, w.Backup(t.Context(), backupDir), ErrCorrupt)
	require.Equal(t, before, dataNames(t, fsys, backupDir))
	requireRows(t, numbered(0, 10), restored(t, fsys, backupDir))
}

func TestBackupRefusals(t *testing.T) {
	fsys, w := secondBackup(t)
	refused := func(s *Store, dest, why string) {
		t.Helper()
		before, _ := fsys.List(dest)
		require.ErrorContains(t, s.Backup(t.Context(), dest), why)
		after, _ := fsys.List(dest)
		require.ElementsMatch(t, before, after)
	}
	other := open(t, "/other", Options{FS: fsys, Manual: true})
	require.NoError(t, other.Create(schema("t", partition.Day)))
	refused(w, memDir, "own directory")
	refused(w, "/other", "not a backup of this one")
	refused(w, "/", "neither empty nor a backup")
	refused(other, backupDir, "not a backup of this one")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, w.Backup(cancelled, backupDir), context.Canceled)

	copied := open(t, backupDir, Options{FS: fsys, Manual: true})
	require.ErrorIs(t, w.Backup(t.Context(), backupDir), ErrLocked)
	refused(copied, memDir, "not a backup of this one")
	require.NoError(t, w.Backup(t.Context(), "/later"))
	refused(copied, "/later", "ahead of this database")
	grow(t, copied, 50, 50, 51)
	require.NoError(t, copied.Close())
	refused(w, backupDir, "written to since")
}

func TestBackupOfDivergedCopies(t *testing.T) {
	w, fsys := manual(t, Options{})
	require.NoError(t, w.Backup(t.Context(), "/a"))
	require.NoError(t, w.Backup(t.Context(), "/b"))
	a, b := open(t, "/a", Options{FS: fsys, Manual: true}), open(t, "/b", Options{FS: fsys, Manual: true})
	grow(t, w, 0, 2, 2)
	grow(t, a, 4, 6, 6)
	grow(t, b, 8, 10, 10)
	require.Equal(t, dataNames(t, fsys, "/a"), dataNames(t, fsys, "/b"))

	require.NoError(t, w.Backup(t.Context(), backupDir))
	require.ErrorContains(t, newReader(t, fsys, "/a").Backup(t.Context(), backupDir), "written to separately")
	requireRows(t, numbered(0, 2), restored(t, fsys, backupDir))

	require.NoError(t, a.Backup(t.Context(), "/of-a"))
	require.ErrorContains(t, b.Backup(t.Context(), "/of-a"), "written to separately")
	require.ErrorContains(t, w.Backup(t.Context(), "/of-a"), "written to separately")
	requireRows(t, numbered(4, 6), restored(t, fsys, "/of-a"))
}

// Siblings' commits have the same numbers, and need leave no files that differ.
func TestBackupOfSiblingIsRefused(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 4, 4)
	require.NoError(t, w.Backup(t.Context(), "/a"))
	require.NoError(t, w.Backup(t.Context(), "/b"))
	a, b := open(t, "/a", Options{FS: fsys, Manual: true}), open(t, "/b", Options{FS: fsys, Manual: true})
	require.NoError(t, a.Backup(t.Context(), backupDir))
	require.NoError(t, b.Backup(t.Context(), backupDir), "neither has a commit of its own")
	require.NoError(t, deleting(t, begin(t, a), 1).Commit(t.Context()))
	require.NoError(t, a.Backup(t.Context(), backupDir))
	for id := range int64(3) {
		require.NoError(t, deleting(t, begin(t, b), id).Commit(t.Context()))
		require.ErrorContains(t, b.Backup(t.Context(), backupDir), "written to separately")
		require.ErrorContains(t, newReader(t, fsys, "/b").Backup(t.Context(), backupDir), "written to separately")
	}
	requireRows(t, slices.Delete(numbered(0, 4), 1, 2), restored(t, fsys, backupDir))
}

func TestBackupOfPlainCopyIsRefused(t *testing.T) {
	original, copied, dest := t.TempDir(), t.TempDir(), t.TempDir()
	w := open(t, original, Options{})
	require.NoError(t, errors.Join(w.Create(schema("t", partition.Day)), w.Close(), os.CopyFS(copied, os.DirFS(original))))
	a, b := open(t, original, Options{}), open(t, copied, Options{})
	require.NoError(t, errors.Join(a.Rename("t", "a"), b.Rename("t", "b"), a.Backup(t.Context(), dest)))
	require.ErrorContains(t, b.Backup(t.Context(), dest), "written to separately")
	require.NoError(t, a.Backup(t.Context(), dest))
}

func TestBackupOfOlderCopyInTheSameDirectoryIsRefused(t *testing.T) {
	dir, older, aside, dest := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	w := open(t, dir, Options{})
	require.NoError(t, errors.Join(w.Create(schema("t", partition.Day)), w.Close(), os.CopyFS(older, os.DirFS(dir))))
	w = open(t, dir, Options{})
	require.NoError(t, errors.Join(w.Rename("t", "a"), w.Backup(t.Context(), dest), w.Close()))
	require.Len(t, w.published().lineage.forks, 1, "reopening is no fork")

	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, e := range entries {
		require.NoError(t, os.Rename(filepath.Join(dir, e.Name()), filepath.Join(aside, e.Name())))
	}
	require.NoError(t, os.CopyFS(dir, os.DirFS(older)))
	w = open(t, dir, Options{})
	require.NoError(t, w.Rename("t", "b"))
	require.ErrorContains(t, w.Backup(t.Context(), dest), "written to separately")
}

func TestRestoredDatabaseUpdatesItsBackup(t *testing.T) {
	w, fsys := manual(t, Options{})
	grow(t, w, 0, 2, 4)
	require.NoError(t, w.Backup(t.Context(), backupDir))
	require.NoError(t, w.Backup(t.Context(), "/restored"))
	for end := 6; end <= 8; end += 2 {
		next := open(t, "/restored", Options{FS: fsys, Manual: true})
		grow(t, next, end-2, end, end)
		require.NoError(t, next.Backup(t.Context(), backupDir))
		requireRows(t, numbered(0, end), restored(t, fsys, backupDir))
		require.NoError(t, next.Close())
	}
}

func TestBackupFindsDamageInWhatItKeeps(t *testing.T) {
	w, fsys := manual(t, Options{})
	// The column is longer than the end by which a kept file is recognized.
	long := make([]byte, 32<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(long)
	rows := []row{{text: hex.EncodeToString(long)}, {time: 1, text: "short"}}
	require.NoError(t, insert(w, "t", rows...))
	require.NoError(t, w.Maintain(t.Context()))
	require.NoError(t, w.Backup(t.Context(), backupDir))
	kept, text := dataPaths(t, fsys, backupDir)[0], segmentsOf(current(w, "t"))[0].Columns[3].Extent
	invert(t, fsys, kept, text.Offset+text.Length/2)
	require.ErrorIs(t, w.Backup(t.Context(), backupDir), ErrCorrupt)

	require.NoError(t, fsys.Remove(kept))
	require.NoError(t, w.Backup(t.Context(), backupDir))
	requireRows(t, rows, restored(t, fsys, backupDir))
}

func TestBackupWhileWriting(t *testing.T) {
	dest := filepath.Join(t.TempDir(), "new", "backup")
	w := open(t, t.TempDir(), Options{Limits: Limits{TailBytes: 16 << 10, LogBytes: 4 << 10, SegmentRows: 32}})
	require.NoError(t, w.Create(schema("t", partition.Month)))
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 200 && err == nil; i++ {
			err = insert(w, "t", numbered(2*i, 2*i+2)...)
		}
		done <- err
	}()
	for count := 0; count < 400; {
		written := len(done) > 0
		require.NoError(t, w.Backup(t.Context(), dest))
		r := open(t, dest, Options{ReadOnly: true})
		rows := stored(t, r, "t")
		require.NoError(t, r.Close())
		require.GreaterOrEqual(t, len(rows), count)
		count = len(rows)
		requireRows(t, numbered(0, count-count%2), rows)
		if written && count < 400 {
			require.FailNow(t, "the backup lacks rows", "it has %d, and the writer returned %v", count, <-done)
		}
	}
	require.NoError(t, <-done)
}
