// Package table is the catalog of a database: its tables, the commits that
// change them, and the snapshots that read them. It is not public API.
//
// The state of a database is an immutable catalog, and a [Snapshot] is a
// catalog and a hold on its files. A commit makes the next catalog in a draft,
// makes that durable, and only then publishes it. There are two ways:
//
//   - A [Tx] of modest inserts goes through the log, in one sync with the others
//     that wait. Its rows become memory segments, the tail of their table.
//   - Anything else writes its files first, and is one edit of the manifest. If
//     it adds rows to a table or changes its tail, the same edit flushes that.
//
// The manifest holds the catalog without its memory segments, and Open replays
// the log on it. In the background, one goroutine flushes tails and drops
// expired partitions, and another compacts; both merge neighbouring segments,
// so rows keep the order in which they were written. A third moves old
// partitions to cold storage.
//
// While a table is followed, the files that its recent commits need are kept as
// a change log (history.go), which a [Feed] reads.
//
// A [Store] and its snapshots are safe for concurrent use. Commits take turns,
// and readers never wait for them.
package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/wal"
)

// The names in a database's directory, besides the log's.
const (
	lockName        = "tsdb.lock"
	manifestName    = "tsdb.manifest"
	newManifestName = "tsdb.manifest.new"
	dataName        = "data"
)

// Store is an open database. Its locks are taken in the order of its fields.
type Store struct {
	options Options
	dir     string
	data    *partition.Directory
	lock    io.Closer
	live    io.Closer // see [announceWriter]
	sweeper *sweeper
	// memory has no limit. It serves the work that commits depend on, whose size
	// the limits bound, and which must not fail because queries hold the pool.
	memory *memory.Account

	lastTable, lastSegment atomic.Uint64
	queue                  queue
	background             background
	cold                   cold

	tending    sync.Mutex // the change log
	compacting sync.Mutex
	// updating is shared by commits that update rows. See [Store.compactAgain].
	updating sync.RWMutex
	// flushing keeps memory segments where they are while they are written out.
	flushing sync.Mutex

	committing sync.Mutex
	manifest   *manifest
	durable    *catalog       // as of the last edit
	unsaved    map[place]bool // where logged commits have changed it since
	ledger     ledger
	// limbo holds unused files that an untrusted manifest may name.
	limbo      obsolete
	log        *wal.Writer // nil until the next logged commit
	logStarted time.Time
	lastLog    uint64
	unsureLog  uint64      // see [Store.secureLog]
	marking    *time.Timer // see [Store.putOffMarks]
	// frozen holds, for each table, the commit up to which it is being flushed.
	frozen   map[uint64]uint64
	chores   chores
	follower follower
	keeper   keeper

	removing sync.Mutex
	unlocked bool

	// Changing catalog or closed takes committing too, and reading them either.
	mu        sync.Mutex
	catalog   *catalog
	closed    bool
	epochs    []*epoch // oldest first; the last is the current one
	unremoved obsolete
	stats     Stats
	recent    recent
}

func unlimited() *memory.Account { return memory.NewPool(math.MaxInt64).NewAccount() }

// identify gives new segments their IDs.
func (s *Store) identify(segments ...*partition.Segment) {
	for _, segment := range segments {
		segment.ID = s.lastSegment.Add(1)
	}
}

// Close waits for a commit that is being recorded, fails later ones, flushes
// the tails and unlocks the database. An error loses no commit. Snapshots stay
// readable until they are released. Closing again does nothing.
func (s *Store) Close() error {
	s.background.stop()
	s.committing.Lock()
	defer s.committing.Unlock()
	if s.closed {
		return nil
	}
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	defer s.memory.Close()
	if s.options.ReadOnly {
		s.stopFollowing()
		return nil
	}
	s.background.progress()
	s.closeLog()
	err := s.checkpoint()
	if s.marking != nil {
		s.marking.Stop()
	}
	if err != nil {
		err = fmt.Errorf("the log could not be flushed, and will be when the database is next opened: %w", err)
	}
	s.collect()
	s.data.Close()
	s.removing.Lock()
	defer s.removing.Unlock()
	s.unlocked = true
	return errors.Join(s.background.takeFailure(), err, s.manifest.close(), s.live.Close(), s.lock.Close())
}

// checkpoint flushes every tail. Failing that, it still tries to leave the
// manifest with exactly the commits that are visible.
func (s *Store) checkpoint() error {
	err := s.amendLocked(func(d *draft) (Stats, error) {
		return d.flush(context.Background(), everyTail(&d.catalog))
	})
	if err != nil {
		_ = s.save(s.newDraft(s.catalog), Stats{})
	}
	return err
}
