package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/partition"
)

// minPostponement is how long a partition that cannot be compacted is left alone at first.
const minPostponement = 10 * time.Second

// agenda is what one pass of compaction looks at.
type agenda struct {
	places map[place]policy
	doomed map[partition.FileID]bool // files to be emptied
	outrun map[place]bool            // where a commit has replaced a job's inputs
}

// plan returns the jobs for a partition. Only the eager policy leaves a little
// garbage where it is.
func (a *agenda) plan(t *Table, p place, by policy, maxRows int) (jobs []*job) {
	if t.doubtOf(p.start) >= 0 {
		return nil
	}
	for segments := onDisk(t.segments(p.start)); len(segments) > 0; {
		s, n := segments[0], by.longestRun(segments, maxRows)
		if n == 0 && (2*s.Dead.Count() >= s.Rows || a.dooms(s) || by != eagerly && t.hasGarbage(s)) {
			n = 1
		}
		if n > 0 {
			jobs = append(jobs, &job{place: p, inputs: segments[:n]})
		}
		segments = segments[max(n, 1):]
	}
	return jobs
}

func (a *agenda) dooms(s *partition.Segment) bool {
	for i := range s.Columns {
		if a.doomed[s.Columns[i].File] {
			return true
		}
	}
	return false
}

// hasGarbage reports whether a segment holds dead rows, dropped columns or values that
// have been updated.
func (t *Table) hasGarbage(s *partition.Segment) bool {
	for i := range s.Columns {
		if _, ok := t.index(s.Columns[i].ID); !ok {
			return true
		}
	}
	return s.Dead.Count() > 0 || s.Patched()
}

// compact makes passes over what has changed until nothing is left to do. A
// partition that cannot be compacted holds up no other.
func (s *Store) compact(ctx context.Context) error {
	var failures []error
	for {
		worked, stuck, err := s.compactPass(ctx, false)
		if failures = append(failures, stuck...); !worked || err != nil {
			return errors.Join(append(failures, err)...)
		}
	}
}

// compactPass runs the jobs of one agenda, to which a vacuum adds all garbage
// and every partition of some tables. Stuck has the partitions' own failures.
func (s *Store) compactPass(ctx context.Context, vacuum bool, tables ...uint64) (worked bool, stuck []error, err error) {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	a, jobs, err := s.planPass(vacuum, tables)
	if worked = len(jobs) > 0; !worked {
		return false, nil, err
	}
	stuck, err = s.compactJobs(ctx, a, jobs, vacuum)
	for _, p := range slices.SortedFunc(maps.Keys(a.outrun), place.compare) {
		if err == nil {
			var more []error
			more, err = s.compactAgain(ctx, a, p, vacuum)
			stuck = append(stuck, more...)
		}
	}
	return true, stuck, err
}

// compactAgain compacts a partition again while updates wait. Each update replaces
// a segment, so a stream of them would otherwise get ahead every time.
func (s *Store) compactAgain(ctx context.Context, a *agenda, p place, vacuum bool) (stuck []error, err error) {
	s.updating.Lock()
	defer s.updating.Unlock()
	t := s.published().byID(p.table)
	if t == nil {
		return nil, nil
	}
	return s.compactJobs(ctx, a, a.plan(t, p, a.places[p], s.options.Limits.SegmentRows), vacuum)
}

// compactJobs runs some of an agenda's jobs, in batches.
func (s *Store) compactJobs(ctx context.Context, a *agenda, jobs []*job, vacuum bool) (stuck []error, err error) {
	for len(jobs) > 0 && err == nil {
		n, rows := 1, jobs[0].rows()
		for ; n < len(jobs) && rows+jobs[n].rows() <= s.options.Limits.SegmentRows; n++ {
			rows += jobs[n].rows()
		}
		err = s.compactBatch(ctx, a, jobs[:n])
		if failed, ok := errors.AsType[*jobError](err); ok && isLocal(err) {
			if first := s.postpone(failed.place); first || vacuum {
				stuck = append(stuck, err)
			}
			jobs, err = slices.DeleteFunc(jobs, func(j *job) bool { return j.place == failed.place }), nil
		} else if err == nil {
			jobs = jobs[n:]
		}
	}
	s.committing.Lock()
	defer s.committing.Unlock()
	for _, j := range jobs {
		put(&s.chores.changed, j.place, true)
	}
	return stuck, err
}

// isLocal reports whether work failed because of its own inputs, not the disk.
func isLocal(err error) bool {
	return errors.Is(err, ErrCorrupt) || errors.Is(err, guard.ErrFault) || errors.Is(err, memory.ErrLimit) || errors.Is(err, ErrUnavailable)
}

// planPass takes the chores that are due, and notes those that will be.
func (s *Store) planPass(vacuum bool, tables []uint64) (a *agenda, jobs []*job, err error) {
	s.committing.Lock()
	defer s.committing.Unlock()
	if err := s.writable(); err != nil {
		return nil, nil, err
	}
	limits, now := s.options.Limits, s.options.Now()
	a = s.chores.agenda(&s.ledger, now, limits, vacuum)
	for _, id := range tables {
		if t := s.catalog.byID(id); t != nil {
			for _, p := range placesOf(t) {
				a.places[p] = wholly
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(a.places), place.compare) {
		var planned []*job
		untidy := false
		if t := s.catalog.byID(p.table); t != nil {
			planned = a.plan(t, p, a.places[p], limits.SegmentRows)
			untidy = len(planned) > 0 || len(a.plan(t, p, whenDue, limits.SegmentRows)) > 0
		}
		s.chores.schedule(p, untidy, now.Add(limits.GarbageAge))
		if jobs = append(jobs, planned...); len(planned) == 0 {
			delete(s.chores.crowded, p)
			delete(s.chores.stuck, p)
		}
	}
	s.review(nil)
	return a, jobs, nil
}

// compactBatch runs the jobs whose inputs are still there, as one edit.
func (s *Store) compactBatch(ctx context.Context, a *agenda, planned []*job) error {
	var jobs []*job
	var work Stats
	staged := fileSizes{}
	defer func() {
		s.discard(staged)
		s.collect()
	}()
	err := s.onSnapshot(func(d *draft) (err error) {
		for _, j := range planned {
			if inputs, _ := d.inputsOf(j); inputs != nil {
				jobs = append(jobs, &job{place: j.place, shape: d.byID(j.place.table).shape(), inputs: inputs})
			} else {
				put(&a.outrun, j.place, true)
			}
		}
		d.staged, d.mem = staged, s.options.Memory.NewAccount()
		defer d.mem.Close()
		if work.CompactionBytes, err = d.runJobs(ctx, jobs); err != nil {
			return fmt.Errorf("compaction failed: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.amend(func(d *draft) (Stats, error) {
		d.staged = staged
		for _, j := range jobs {
			if d.install(j) {
				work.Compactions++
			} else {
				put(&a.outrun, j.place, true)
			}
		}
		return work, nil
	})
}

// postpone leaves a partition alone for a while, and reports whether this is its
// first failure.
func (s *Store) postpone(p place) (first bool) {
	s.committing.Lock()
	defer s.committing.Unlock()
	last, again := s.chores.stuck[p]
	delay := min(max(2*last.delay, minPostponement), s.options.Limits.GarbageAge)
	put(&s.chores.stuck, p, retry{s.options.Now().Add(delay), delay})
	delete(s.chores.crowded, p)
	s.review(nil)
	return !again
}
