package wal

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
)

const path = "/log"

var header = Header{Magic: "tsdbtest", Identity: [16]byte{0xaa, 15: 0xbb}, Number: 7}

// create makes a file with a group for each argument, and a frame for each word.
func create(t *testing.T, groups ...string) (*memfs.FS, *Writer) {
	fsys := memfs.New()
	w, err := Create(fsys, path, header)
	require.NoError(t, err)
	require.NoError(t, fsys.SyncDir("/"))
	for _, group := range groups {
		require.NoError(t, w.Append(bytes.Fields([]byte(group))...))
	}
	return fsys, w
}

func read(fsys vfs.FS, r Range) (string, Contents, error) {
	var frames []string
	c, err := Read(fsys, path, header.Magic, r, func(frame []byte) error {
		frames = append(frames, string(frame))
		return nil
	})
	return strings.Join(frames, " "), c, err
}

func requireFrames(t *testing.T, fsys vfs.FS, r Range, want string) Contents {
	t.Helper()
	got, c, err := read(fsys, r)
	require.NoError(t, err)
	require.Equal(t, want, got)
	return c
}

// upToMark returns the range that is known to be synced.
func upToMark(t *testing.T, fsys vfs.FS) Range {
	c, err := Read(fsys, path, header.Magic, Range{}, nil)
	require.NoError(t, err)
	return Range{To: c.Synced}
}

func bytesOf(t *testing.T, fsys vfs.FS) []byte {
	data, err := vfs.ReadFile(fsys, path)
	require.NoError(t, err)
	return data
}

func holding(t *testing.T, data []byte) *memfs.FS {
	fsys := memfs.New()
	file, err := fsys.Create(path)
	require.NoError(t, err)
	require.NoError(t, writeAndSync(file, data, 0))
	return fsys
}

// failNth fails the nth call of op from now on.
func failNth(fsys *memfs.FS, op string, n int) {
	fsys.SetFault(func(called, _ string) error {
		if called == op {
			if n--; n == 0 {
				return syscall.EIO
			}
		}
		return nil
	})
}

func losePower(fsys *memfs.FS) *memfs.FS { return fsys.Crash(rand.New(rand.NewPCG(1, 1)), 0) }

// requireDump compares data with hex digits, each line's up to a #.
func requireDump(t *testing.T, dump string, data []byte) {
	var want strings.Builder
	for line := range strings.Lines(dump) {
		digits, _, _ := strings.Cut(line, "#")
		want.WriteString(strings.Join(strings.Fields(digits), ""))
	}
	require.Equal(t, want.String(), hex.EncodeToString(data))
}

func TestFileBytes(t *testing.T) {
	fsys, _ := create(t, "ab c")
	requireDump(t, `
		7473646274657374 01000000          # magic, version
		aa0000000000000000000000000000bb   # identity
		0700000000000000 0b55f2c741612e01  # number, sum
		6100000000000000 e99ec85932be5b96  # mark
		6100000000000000 e99ec85932be5b96  # and its copy
		0500000000000000 02 6162 01 63     # length, two frames
		485677746fadf5ce                   # sum`, bytesOf(t, fsys))
}

func TestRanges(t *testing.T) {
	fsys, w := create(t, "a b")
	first, large := w.Size(), strings.Repeat("x", 3*readAheadBytes)
	require.NoError(t, w.Append([]byte(large)))
	c := requireFrames(t, fsys, Range{}, "a b "+large)
	require.Equal(t, Contents{Header: header, End: w.Size(), Synced: w.Size(), Clean: true}, c)
	requireFrames(t, fsys, Range{From: first}, large)
	require.False(t, requireFrames(t, fsys, Range{To: first}, "a b").Clean)
	require.Equal(t, c, requireFrames(t, fsys, Range{From: c.End}, ""))

	_, _, err := read(fsys, Range{To: w.Size() + 20})
	require.ErrorIs(t, err, column.ErrCorrupt)
	_, err = Read(fsys, path, "tsdbelse", Range{}, nil)
	require.ErrorIs(t, err, column.ErrCorrupt)
	_, err = Read(fsys, path, header.Magic, Range{}, func([]byte) error { return fs.ErrInvalid })
	require.ErrorIs(t, err, fs.ErrInvalid)
}

func TestDamageAfterClose(t *testing.T) {
	fsys, w := create(t, "one two", "three")
	require.NoError(t, w.Close())
	data := bytesOf(t, losePower(fsys))
	for at := range data {
		_, _, err := read(holding(t, data[:at]), Range{})
		require.ErrorIs(t, err, column.ErrCorrupt, "cut at %d", at)

		flipped := slices.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		if at >= markOffset && at < Start {
			requireFrames(t, holding(t, flipped), upToMark(t, holding(t, flipped)), "one two three")
			continue
		}
		_, _, err = read(holding(t, flipped), Range{})
		require.ErrorIs(t, err, column.ErrCorrupt, "flip at %d", at)
		require.ErrorContains(t, err, path)
	}
	clear(data[markOffset:Start])
	_, _, err := read(holding(t, data), Range{})
	require.ErrorContains(t, err, "the mark is damaged")
}

func TestOnlyTheLastGroupPassesForTorn(t *testing.T) {
	fsys, w := create(t, "one", "two")
	last := int(w.Size())
	require.NoError(t, w.Append([]byte("three"), []byte("four")))
	fsys = losePower(fsys)
	require.False(t, requireFrames(t, fsys, Range{}, "one two three four").Clean)
	requireFrames(t, fsys, upToMark(t, fsys), "one two")

	data := bytesOf(t, fsys)
	for at := Start; at < len(data); at++ {
		flipped := slices.Clone(data)
		flipped[at] ^= 0x10
		for _, bad := range [][]byte{flipped, data[:at]} {
			if at >= last {
				requireFrames(t, holding(t, bad), Range{}, "one two")
			} else {
				_, _, err := read(holding(t, bad), Range{})
				require.ErrorIs(t, err, column.ErrCorrupt, "at %d", at)
			}
		}
	}
}

func TestNewerVersion(t *testing.T) {
	data := header.encode()[:markOffset-sumBytes]
	data[8]++
	_, _, err := read(holding(t, append(appendSum(data, 0, 0), encodeMark(Start)...)), Range{})
	require.ErrorIs(t, err, column.ErrVersion)
}

func TestFailedWriteNeverReplays(t *testing.T) {
	// The failed write stores its first frames whole. They are copies of a
	// group, and one of the later writes ends just where such a copy begins.
	fsys, _ := create(t, "stale")
	group := bytesOf(t, fsys)[Start:]
	for size := 1; size < 2*len(group); size++ {
		fsys, w := create(t, "kept")
		failNth(fsys, "write", 1)
		err := w.Append(slices.Repeat([][]byte{group}, 12)...)
		require.ErrorIs(t, err, syscall.EIO)
		require.NotErrorAs(t, err, new(*UnsyncedError))
		requireFrames(t, fsys, Range{}, "kept")

		next := strings.Repeat("n", size)
		require.NoError(t, w.Append([]byte(next)))
		require.False(t, requireFrames(t, fsys, Range{}, "kept "+next).Clean)
		requireFrames(t, losePower(fsys), Range{}, "kept "+next)
	}
}

func TestFailedSync(t *testing.T) {
	fsys, w := create(t, "kept")
	size := w.Size()
	failNth(fsys, "sync", 1)
	require.ErrorAs(t, w.Append([]byte("unknown")), new(*UnsyncedError))
	require.True(t, w.Spent())
	require.ErrorIs(t, w.Append([]byte("refused")), fs.ErrClosed)
	require.Equal(t, size, w.Size())
	require.NoError(t, w.Close())
	requireFrames(t, fsys, upToMark(t, fsys), "kept")
	requireFrames(t, fsys, Range{To: size}, "kept")

	// Whoever takes the frame up makes it durable, though the system dropped it.
	w, err := Resume(fsys, path, requireFrames(t, fsys, Range{}, "kept unknown").End)
	require.NoError(t, err)
	requireFrames(t, fsys, upToMark(t, fsys), "kept unknown")
	require.NoError(t, w.Append([]byte("more")))
	requireFrames(t, losePower(fsys), Range{}, "kept unknown more")
}

func TestFailedMark(t *testing.T) {
	fsys, w := create(t, "one")
	failNth(fsys, "write", 2)
	require.NoError(t, w.Append([]byte("two")))
	require.True(t, w.Spent())
	requireFrames(t, losePower(fsys), Range{}, "one two")
}

func TestFailedCreateLeavesNothing(t *testing.T) {
	for _, op := range []string{"write", "sync"} {
		fsys := memfs.New()
		failNth(fsys, op, 1)
		_, err := Create(fsys, path, header, []byte("frame"))
		require.ErrorIs(t, err, syscall.EIO)
		_, _, err = read(fsys, Range{})
		require.ErrorIs(t, err, fs.ErrNotExist)
	}
}

func TestReadBesideWriter(t *testing.T) {
	const count = 200
	name := filepath.Join(t.TempDir(), "log")
	w, err := Create(vfs.OS{}, name, header)
	require.NoError(t, err)
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < count && err == nil; i++ {
			err = w.Append(fmt.Append(nil, i))
		}
		done <- errors.Join(err, w.Close())
	}()
	var c Contents
	for seen := 0; seen < count; {
		written := len(done) > 0
		head, err := Read(vfs.OS{}, name, header.Magic, Range{}, nil)
		require.NoError(t, err)
		c, err = Read(vfs.OS{}, name, header.Magic, Range{From: c.End, To: head.Synced}, func(frame []byte) error {
			require.Equal(t, fmt.Sprint(seen), string(frame))
			seen++
			return nil
		})
		require.NoError(t, err)
		if written && seen < count {
			require.FailNow(t, "frames are missing", "%d were read, and the writer returned %v", seen, <-done)
		}
	}
	require.NoError(t, <-done)
}
