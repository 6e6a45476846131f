package table

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/objects/objecttest"
	"github.com/tsdb/tsdb/internal/vfs/memfs"
	"github.com/tsdb/tsdb/partition"
)

const coldLocation = "mem://bucket/db"

// TestColdStorageLosesNothing upserts and deletes rows of cold partitions, while
// requests fail in every way, and the power fails in the middle of moves.
func TestColdStorageLosesNothing(t *testing.T) {
	seeds := uint64(12)
	if testing.Short() {
		seeds = 3
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			cacheDir := t.TempDir()
			synctest.Test(t, func(t *testing.T) {
				c := &coldTrial{t: t, Rand: rand.New(rand.NewPCG(seed, 1)), model: map[int64]row{}, cacheDir: cacheDir}
				c.s, c.fsys = manual(t, c.options(nil), dedup)
				require.NoError(t, c.s.SetCold(t.Context(), "t", coldLocation, calendar.Stride{N: 1, Unit: calendar.Day}))
				c.history = [][]row{nil}
				for range 25 {
					c.change()
					c.maintain()
					c.check()
					time.Sleep(time.Hour)
				}
				c.settle()
			})
		})
	}
}

type coldTrial struct {
	*rand.Rand
	t        *testing.T
	store    objecttest.Store
	cacheDir string
	s        *Store
	fsys     *memfs.FS
	model    map[int64]row
	history  [][]row // of the model
}

func (c *coldTrial) options(fsys *memfs.FS) Options {
	buckets := &objects.Buckets{Openers: map[string]objects.Opener{"mem": c.store.Open}}
	return Options{FS: fsys, Manual: true, Cold: ColdOptions{Buckets: buckets, Cache: partition.CacheOptions{Bytes: 1, Dir: c.cacheDir, TempDir: c.cacheDir}, Grace: time.Minute}}
}

func (c *coldTrial) rows() (rows []row) {
	for _, id := range slices.Sorted(maps.Keys(c.model)) {
		rows = append(rows, c.model[id])
	}
	return rows
}

func (c *coldTrial) change() {
	first := c.IntN(16)
	rows := numbered(first, first+1+c.IntN(6))
	if _, there := c.model[rows[0].id]; there && c.IntN(3) == 0 {
		require.NoError(c.t, deleting(c.t, begin(c.t, c.s), rows[0].id).Commit(c.t.Context()))
		delete(c.model, rows[0].id)
	} else {
		for i := range rows {
			rows[i].price = c.Float64()
			c.model[rows[i].id] = rows[i]
		}
		require.NoError(c.t, insert(c.s, "t", rows...))
	}
	c.history = append(c.history, c.rows())
}

// maintain may end in a crash, at any request.
func (c *coldTrial) maintain() {
	var image *memfs.FS
	chance, countdown := c.Float64()*c.Float64(), c.IntN(40)
	c.store.Fail(func(method, _ string) objecttest.Fault {
		if countdown--; countdown < 0 && image == nil {
			image = c.fsys.Crash(c.Rand, 0.5)
			return objecttest.Unanswered
		}
		switch {
		case image != nil:
			return objecttest.Refused
		case c.Float64() >= chance:
			return objecttest.None
		case method == "Get":
			return objecttest.Fault(1 + c.IntN(int(objecttest.Garbled)))
		}
		return objecttest.Fault(1 + c.IntN(int(objecttest.Unanswered)))
	})
	_ = c.s.Vacuum(c.t.Context(), "t")
	if image != nil {
		_ = c.s.Close()
		c.store.Fail(nil)
		c.s, c.fsys = open(c.t, memDir, c.options(image)), image
	}
	c.store.Fail(nil)
}

func (c *coldTrial) read() []row {
	o := c.options(memfs.New())
	o.ReadOnly = true
	reader := open(c.t, coldLocation, o)
	defer reader.Close()
	if current(reader, "t") == nil {
		return nil
	}
	return byTime(stored(c.t, reader, "t"))
}

// check has the database hold the model, and a reader some earlier state of that.
func (c *coldTrial) check() {
	requireRows(c.t, c.rows(), byTime(stored(c.t, c.s, "t")))
	published := c.read()
	at := slices.IndexFunc(c.history, func(rows []row) bool { return slices.Equal(rows, published) })
	require.GreaterOrEqual(c.t, at, 0, "a reader has %v", published)
	c.history = c.history[at:]
}

// settle has all rows reach cold storage, and nothing else stay there.
func (c *coldTrial) settle() {
	for range 3 {
		require.NoError(c.t, c.s.Vacuum(c.t.Context(), "t"))
		time.Sleep(time.Hour)
	}
	requireRows(c.t, c.rows(), c.read())
	require.NoError(c.t, c.s.Check(c.t.Context()))
	found, err := c.store.List(c.t.Context(), "")
	require.NoError(c.t, err)
	require.Len(c.t, found, len(segmentsOf(current(c.s, "t")))+1)
}

func TestADamagedUploadKeepsTheLocalFiles(t *testing.T) {
	c := &coldTrial{t: t, cacheDir: t.TempDir()}
	synctest.Test(t, func(t *testing.T) {
		s, _ := manual(t, c.options(nil))
		require.NoError(t, insert(s, "t", numbered(0, 8)...))
		require.NoError(t, s.SetCold(t.Context(), "t", coldLocation, calendar.Stride{N: 1, Unit: calendar.Day}))
		c.store.Fail(func(method, _ string) objecttest.Fault {
			if method == "Put" {
				return objecttest.Garbled
			}
			return objecttest.None
		})
		require.ErrorContains(t, s.Vacuum(t.Context(), "t"), "not those that were sent")
		c.store.Fail(func(string, string) objecttest.Fault { return objecttest.Refused })
		requireRows(t, numbered(0, 8), stored(t, s, "t"))
	})
}

// coldRows gives c a store whose rows are all cold, and none cached.
func (c *coldTrial) coldRows(t *testing.T) {
	c.s, c.fsys = manual(t, c.options(nil), dedup)
	require.NoError(t, insert(c.s, "t", numbered(0, 8)...))
	require.NoError(t, c.s.SetCold(t.Context(), "t", coldLocation, calendar.Stride{N: 1, Unit: calendar.Day}))
	require.NoError(t, c.s.Vacuum(t.Context(), "t"))
}

func TestCommitsFetchOutsideTheLock(t *testing.T) {
	c := &coldTrial{t: t, cacheDir: t.TempDir()}
	c.coldRows(t)
	var requests, locked int
	c.store.Fail(func(string, string) objecttest.Fault {
		if requests++; c.s.committing.TryLock() {
			c.s.committing.Unlock()
		} else {
			locked++
		}
		return objecttest.None
	})
	rows := numbered(0, 8)
	rows[1].price, rows[6].price = -1, -6
	require.NoError(t, insert(c.s, "t", rows[1]))
	c.s.options.Limits.BulkBytes = 1 // so that the load stages files, which must outlast its first attempt
	load, err := startLoad(c.s, current(c.s, "t").Schema, account(1<<30))
	require.NoError(t, err)
	require.NoError(t, load.NewWriter().Write(batchOf(0, rows[6])))
	_, err = commitLoad(t.Context(), load)
	require.NoError(t, err)
	c.store.Fail(nil)
	require.Positive(t, requests)
	require.Zero(t, locked)
	requireRows(t, rows, byTime(stored(t, c.s, "t")))
}

func TestUpsertsInTheLogWaitForTheStore(t *testing.T) {
	c := &coldTrial{t: t, cacheDir: t.TempDir()}
	synctest.Test(t, func(t *testing.T) {
		c.coldRows(t)
		rows := numbered(0, 8)
		rows[1].price = -1
		require.NoError(t, insert(c.s, "t", rows[1]))
		c.store.Fail(func(string, string) objecttest.Fault { return objecttest.Hung })
		c.cacheDir = t.TempDir()
		s := open(t, memDir, c.options(c.fsys.Crash(rand.New(rand.NewPCG(1, 1)), 0)))
		start := current(s, "t").allPartitions()[0].Start
		require.ErrorIs(t, current(s, "t").Readable(start), ErrUnavailable)

		c.store.Fail(nil)
		require.NoError(t, s.Maintain(t.Context()))
		require.NoError(t, current(s, "t").Readable(start))
		requireRows(t, rows, byTime(stored(t, s, "t")))
	})
}
