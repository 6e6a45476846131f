package table

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/partition"
)

// ColdOptions adjust cold storage. The zero value of each is its default.
type ColdOptions struct {
	Buckets *objects.Buckets
	// Cache is kept in the database's directory, unless that is read-only or it names another.
	Cache partition.CacheOptions
	// Grace is how long an object stays after the last catalog that named it.
	Grace time.Duration
}

// cold is what a store knows of cold storage besides its catalog.
type cold struct {
	// moving is held by whoever changes a location or its tables, or follows its
	// editions. It comes before all of the store's other locks.
	moving *semaphore.Weighted
	seen   map[string]*edition // the newest at each location, as last read or written
	swept  map[string]time.Time

	mu       sync.Mutex
	failures map[string]error   // of each location's last round
	outcomes map[string]Outcome // of each outlet's
}

// Cold describes a table's cold storage.
type Cold struct {
	Location string
	After    calendar.Stride
	// Reach is the time before which the table's rows are due there or, for a reader
	// of the location, are there.
	Reach int64
	// AsOf is when a reader's edition was made.
	AsOf time.Time
	// Failure is why the last move failed, if it did.
	Failure error
}

// HasCold reports whether a table has cold storage.
func (s *Snapshot) HasCold(t *Table) bool { return s.catalog.locationOf(t.id) != "" }

// Cold returns the cold storage of a table, if it has any.
func (s *Snapshot) Cold(t *Table) (c Cold, ok bool) {
	if c.Location = s.catalog.locationOf(t.id); c.Location == "" {
		return c, false
	}
	c.After = s.catalog.prefixes[c.Location].after[t.id]
	if t.excerpt != nil {
		c.Reach, c.AsOf = t.excerpt.reach, t.excerpt.made
		return c, true
	}
	c.Reach = s.store.newDraft(s.catalog).coldHorizon(t, c.After)
	s.store.cold.mu.Lock()
	defer s.store.cold.mu.Unlock()
	c.Failure = s.store.cold.failures[c.Location]
	return c, true
}

// SetCold has a table's partitions moved to a location once they are older than a
// length of time. It claims the location, or fails.
func (s *Store) SetCold(ctx context.Context, table, location string, after calendar.Stride) error {
	t, err := s.target(ctx, table)
	if err != nil {
		return err
	}
	if t.PartitionBy == partition.None {
		return fmt.Errorf("cold storage takes whole partitions, so table %q needs PARTITION BY", t.Name)
	}
	b, err := s.options.Cold.Buckets.Open(location)
	if err != nil {
		return err
	}
	if err := s.cold.moving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.cold.moving.Release(1)
	if err := s.claim(ctx, t, b); err != nil {
		return err
	}
	defer signal(s.background.cold)
	return s.commit(ctx, func(d *draft) error {
		p := d.revisePrefix(b.Location)
		put(&p.after, t.id, after)
		p.home = vfs.Stamp(s.dir)
		_, err := d.latest(t, nil)
		return err
	})
}

// DropCold brings a table's cold partitions back, and moves no more.
func (s *Store) DropCold(ctx context.Context, table string) error {
	t, err := s.target(ctx, table)
	if err != nil {
		return err
	}
	if err := s.cold.moving.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.cold.moving.Release(1)
	if s.published().locationOf(t.id) == "" {
		return nil
	}
	thaw := func(to *partition.Rewrite, j *job) (*partition.Segment, error) {
		return to.Thaw(ctx, j.shape, j.inputs[0])
	}
	for left := true; left && err == nil; {
		err = s.onSnapshot(func(d *draft) error {
			jobs := d.coldJobs(t.id, math.MaxInt64, func(s *partition.Segment) bool { return s.Object() != nil })
			left = len(jobs) > 0
			_, err := d.move(ctx, jobs, thaw)
			return err
		})
	}
	if err != nil {
		return err
	}
	s.data.KeepCached(s.published().objects())
	defer signal(s.background.cold)
	return s.commit(ctx, func(d *draft) error {
		if location := d.locationOf(t.id); location != "" {
			delete(d.revisePrefix(location).after, t.id)
		}
		return nil
	})
}
