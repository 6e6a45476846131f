package table

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tsdb/tsdb/internal/memory"
)

// maxTailSegments is how many memory segments a table collects before it is
// flushed. Each costs every query, and every commit with DEDUP, a little.
const maxTailSegments = 1024

// flushJobs returns the jobs that write a table's memory segments to disk.
func (d *draft) flushJobs(t *Table) (jobs []*job) {
	shape := t.shape()
	for _, start := range slices.Sorted(slices.Values(t.tail.starts)) {
		for segments := t.segments(start); len(segments) > 0; {
			n := 0
			for n < len(segments) && segments[n].InMemory() {
				n++
			}
			for run := segments[:n]; len(run) > 0; {
				taken := max(1, wholly.longestRun(run, d.store.options.Limits.SegmentRows))
				jobs = append(jobs, &job{place: place{t.id, start}, shape: shape, inputs: run[:taken]})
				run = run[taken:]
			}
			segments = segments[max(n, 1):]
		}
	}
	return jobs
}

// flush is the tails of some tables, as of one commit, on their way to disk.
type flush struct {
	commit uint64
	jobs   map[uint64][]*job // by table
	bytes  int64
}

// writeTails writes out the tails that some tables have in a built draft.
func (d *draft) writeTails(ctx context.Context, tables []uint64) (f flush, err error) {
	f = flush{commit: d.lastCommit, jobs: map[uint64][]*job{}}
	var all []*job
	for _, id := range tables {
		if t := d.byID(id); t != nil {
			f.jobs[id] = d.flushJobs(t)
			all = append(all, f.jobs[id]...)
		}
	}
	f.bytes, err = d.runJobs(ctx, all)
	return f, err
}

// installTails replaces flushed memory segments, which frees their tables from
// the log up to the flush's commit.
func (d *draft) installTails(f flush) Stats {
	work := Stats{FlushBytes: f.bytes}
	for _, id := range sortedKeys(f.jobs) {
		// Whoever else takes a memory segment away drops or flushes the table.
		if t := d.byID(id); t == nil || t.flushed > f.commit {
			continue
		}
		for _, j := range f.jobs[id] {
			d.install(j)
		}
		work.Flushes += int64(min(len(f.jobs[id]), 1))
	}
	d.build()
	for id := range f.jobs {
		if t := d.byID(id); t != nil && t.flushed <= f.commit {
			t = d.revise(id)
			if t.flushed, t.tail.since = f.commit, f.commit+1; t.tail.segments == 0 {
				t.tail.since = 0
			}
		}
	}
	return work
}

// flush moves the tails of some tables to disk, as part of a built draft.
func (d *draft) flush(ctx context.Context, tables []uint64) (Stats, error) {
	d.mem = d.store.memory
	f, err := d.writeTails(ctx, tables)
	if err != nil {
		return Stats{}, err
	}
	return d.installTails(f), nil
}

// flushTables moves the tails of the chosen tables to disk in one edit, while
// commits go on. Choose runs under the commit lock; the caller holds flushing.
func (s *Store) flushTables(ctx context.Context, choose func(*catalog) []uint64) error {
	d, e, tables, err := s.freeze(choose)
	if d == nil {
		return err
	}
	defer func() {
		d.release()
		s.discard(d.staged)
		s.unhold(e)
		s.committing.Lock()
		defer s.committing.Unlock()
		s.frozen = nil
	}()
	d.mem = s.options.Memory.NewAccount()
	defer d.mem.Close()
	f, err := d.writeTails(ctx, tables)
	if errors.Is(err, memory.ErrLimit) {
		d.mem = s.memory
		f, err = d.writeTails(ctx, tables)
	}
	if err != nil {
		return err
	}
	return s.amend(func(latest *draft) (Stats, error) {
		latest.staged = d.staged
		return latest.installTails(f), nil
	})
}

// freeze keeps commits from merging the chosen tables' memory segments, and
// returns a draft that has them. It returns none if there is nothing to do.
func (s *Store) freeze(choose func(*catalog) []uint64) (_ *draft, _ *epoch, tables []uint64, err error) {
	s.committing.Lock()
	defer s.committing.Unlock()
	if err := s.writable(); err != nil {
		return nil, nil, nil, err
	}
	tables = choose(s.catalog)
	if len(tables) == 0 && !s.catalog.canRetireLog() {
		return nil, nil, nil, nil
	}
	c, e, err := s.hold()
	if err != nil {
		return nil, nil, nil, err
	}
	for _, id := range tables {
		put(&s.frozen, id, c.lastCommit)
	}
	return s.newDraft(c), e, tables, nil
}

// flushLarge flushes those of some tables whose tails would hold up other
// commits for long if they were flushed under the lock.
func (s *Store) flushLarge(ctx context.Context, tables []uint64) error {
	return s.flushTables(ctx, func(c *catalog) []uint64 {
		return slices.DeleteFunc(slices.Clone(tables), func(id uint64) bool {
			t := c.byID(id)
			return t == nil || t.tail.bytes <= s.options.Limits.TailBytes/256
		})
	})
}

// everyTail chooses all tables that need the log.
func everyTail(c *catalog) []uint64 { return c.pinning(math.MaxUint64) }

// dueTails chooses the tables that it is time to flush.
func (s *Store) dueTails(c *catalog) []uint64 {
	limits, now := s.options.Limits, s.options.Now()
	if s.log != nil && now.Sub(s.logStarted) >= limits.GarbageAge {
		s.closeLog() // it may hold rows that have been deleted
		c = s.catalog
		return everyTail(c)
	}
	var pinned uint64 // the commit up to which the log must go
	for excess, i := s.logBytes(c)-limits.LogBytes, 0; excess > 0 && i < len(c.logs); i++ {
		pinned, excess = max(pinned, c.logs[i].lastCommit), excess-c.logs[i].end
	}
	var tables []uint64
	for _, id := range sortedKeys(s.chores.written) {
		switch t := c.byID(id); {
		case t == nil || t.tail.since == 0:
			delete(s.chores.written, id)
		case t.tail.since <= pinned, t.tail.full(limits), now.Sub(s.chores.written[id]) >= limits.IdleFlush,
			// The tails that are not below average make up at least half of all.
			c.tailBytes >= limits.TailBytes/2 && 2*t.tail.bytes*int64(len(s.chores.written)) >= c.tailBytes:
			tables = append(tables, id)
		}
	}
	return tables
}

// full reports whether a tail is worth a flush of its own. Half a segment is
// large enough that a stream of commits needs no compaction.
func (t *tail) full(limits Limits) bool {
	return t.rows >= limits.SegmentRows/2 || t.segments >= maxTailSegments
}
