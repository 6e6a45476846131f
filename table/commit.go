package table

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/wal"
)

// commit makes a change as the next commit, by one edit of the manifest. If it
// may add or change rows, it must come by way of [Store.commitRows].
func (s *Store) commit(ctx context.Context, change func(*draft) error) error {
	return outcome(s.edit(ctx, change))
}

// edit is commit for a change that no caller is waiting to know the fate of.
func (s *Store) edit(ctx context.Context, change func(*draft) error) error {
	return s.amend(func(d *draft) (Stats, error) {
		d.lastCommit++
		if err := change(d); err != nil {
			if errors.Is(err, errDistant) {
				d.staged = nil // which the caller keeps for its next attempt
			}
			return Stats{}, err
		}
		d.build()
		if err := d.storeChanges(ctx); err != nil {
			return Stats{}, err
		}
		expired := d.countExpired()
		work, err := d.flush(ctx, sortedKeys(d.unlogged))
		work.RowsExpired = expired
		return work, err
	})
}

// commitRows is commit for a change that is likely to flush the tails of some
// tables. Most of that is done first, while other commits go on.
func (s *Store) commitRows(ctx context.Context, tables []uint64, change func(*draft) error) error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	if err := s.flushLarge(ctx, tables); err != nil {
		return err
	}
	return s.commit(ctx, change)
}

// rehearse applies a change to a draft that is then dropped, so that the files
// it stages are not written while other commits wait.
func (s *Store) rehearse(ctx context.Context, tables []uint64, change func(*draft) error) error {
	s.flushing.Lock()
	err := s.flushLarge(ctx, tables)
	s.flushing.Unlock()
	if err != nil {
		return err
	}
	// Rows may seem gone only because compaction is ahead of the draft.
	if err := s.onSnapshot(func(d *draft) error { d.ctx = ctx; return change(d) }); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}

// onSnapshot runs work on a draft of the latest catalog, holding no lock.
func (s *Store) onSnapshot(work func(*draft) error) error {
	c, e, err := s.hold()
	if err != nil {
		return err
	}
	defer s.unhold(e)
	d := s.newDraft(c)
	defer d.release()
	return guard.Run(func() error { return work(d) })
}

// amend saves what change does to the latest catalog.
func (s *Store) amend(change func(*draft) (Stats, error)) error {
	defer s.collect()
	s.committing.Lock()
	defer s.committing.Unlock()
	if err := s.writable(); err != nil {
		return err
	}
	return s.amendLocked(change)
}

func (s *Store) amendLocked(change func(*draft) (Stats, error)) error {
	d := s.newDraft(s.catalog)
	d.ctx = underLock
	defer func() {
		d.release()
		s.discard(d.staged)
	}()
	return guard.Run(func() error {
		work, err := change(d)
		if err != nil {
			return err
		}
		return s.save(d, work)
	})
}

// writable returns the reason, if any, why nothing can be committed. The caller
// holds either lock.
func (s *Store) writable() error {
	switch {
	case s.closed:
		return ErrClosed
	case s.options.ReadOnly:
		return ErrReadOnly
	}
	return nil
}

// save makes a draft durable and then visible. Its edit also carries the deaths
// and positions of the logged commits since the last, which is why a log file
// can go once its rows are flushed. It takes the staged files that are in use.
func (s *Store) save(d *draft, work Stats) error {
	d.build()
	retired := obsolete{paths: d.retireLogs()}
	d.lastTable, d.lastSegment = s.lastTable.Load(), s.lastSegment.Load()
	d.lastFile, d.lastLog = s.data.LastFile(), s.lastLog
	next := d.build()
	if err := s.secureLog(next); err != nil {
		return err
	}
	s.manifest.keeps = s.durable.history.active()
	if err := s.manifest.repair(func() *edit { return wholeEdit(s.durable, s.ledger.sizes()) }); err != nil {
		return err
	}
	places := slices.AppendSeq(slices.Collect(maps.Keys(s.unsaved)), maps.Keys(d.touched))
	slices.SortFunc(places, place.compare)
	places = slices.Compact(places)
	e := newEdit(s.durable, next, places, d.staged)
	if s.keepHistory(d, next, e); e.changed {
		if err := s.manifest.append(e); err != nil {
			if isUnsynced(err) { // the manifest may name the files
				s.limbo.add(obsolete{data: sortedKeys(d.staged)})
				clear(d.staged)
			}
			return err
		}
		s.durable = next
		s.putOffMarks()
	}
	if s.manifest.outdated.IsZero() && slices.ContainsFunc(e.removed, func(p placed) bool { return p.segment.Patched() }) {
		s.manifest.outdated = s.options.Now()
	}
	unused := s.ledger.record(e, d.staged, s.options.Now())
	for id := range d.staged {
		if s.ledger.files[id] != nil {
			delete(d.staged, id)
		}
	}
	s.chores.noteEdit(next, places, s.options.Limits)
	signal(s.background.compaction)
	gone := s.settleHistory(d, next, unused, &retired)
	gone.add(obsolete{data: s.limbo.data})
	s.publishSaved(d, next, work, gone)
	retired.paths = append(retired.paths, s.limbo.paths...)
	s.mu.Lock()
	s.unremoved.add(retired) // which no snapshot reads
	s.mu.Unlock()
	s.limbo, s.unsaved = obsolete{}, nil
	return nil
}

// secureLog makes sure of the commits that Open found beyond the mark of a log
// file, before a manifest relies on them: for replay, or as part of the change log.
func (s *Store) secureLog(next *catalog) error {
	needed := next.logs
	if next.history.active() {
		needed = s.catalog.logs // with those that this edit retires
	}
	for _, l := range needed {
		if l.number == s.unsureLog {
			w, err := wal.Resume(s.options.FS, logPath(s.dir, l.number), l.end)
			if err != nil {
				return err
			}
			w.Abandon()
			s.unsureLog = 0
		}
	}
	return nil
}

// publish makes a draft that has been logged, as built, the latest catalog.
func (s *Store) publish(d *draft, next *catalog, work Stats) {
	now := s.options.Now()
	for p := range d.touched {
		put(&s.unsaved, p, true)
		s.chores.noteWrite(next.byID(p.table), now)
	}
	s.publishSaved(d, next, work, obsolete{})
}

// publishSaved is the moment at which a change becomes visible. The files that
// it leaves unused go with the last snapshot from before it.
func (s *Store) publishSaved(d *draft, next *catalog, work Stats, unused obsolete) {
	for _, forward := range d.forwards {
		forward()
	}
	work.Commits, work.RowsWritten = int64(next.lastCommit-s.catalog.lastCommit), d.rowsWritten
	s.mu.Lock()
	s.announce(d, next)
	s.catalog = next
	s.endEpoch(unused)
	s.stats.add(work)
	s.countFiles(s.logBytes(next))
	s.mu.Unlock()
	s.review(d.touched)
}
