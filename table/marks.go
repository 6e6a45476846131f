package table

import "time"

// markDelay is how long after the last commit the marks of the log and the manifest are
// synced. A commit that comes sooner syncs the mark before it for nothing; with less, more
// commits would wait for a sync that is not theirs.
const markDelay = 20 * time.Millisecond

// putOffMarks has the marks synced unless another commit follows. The caller holds the
// commit lock.
func (s *Store) putOffMarks() {
	switch {
	case s.options.Manual:
	case s.marking == nil:
		s.marking = time.AfterFunc(markDelay, s.syncMarks)
	default:
		s.marking.Reset(markDelay)
	}
}

// syncMarks keeps damage to the last commits from passing for a torn write after power
// loss. They are durable whether or not it succeeds, but a file that fails takes no more.
func (s *Store) syncMarks() {
	s.committing.Lock()
	defer s.committing.Unlock()
	if s.writable() != nil {
		return
	}
	if s.log != nil && s.log.SyncMark() != nil {
		s.closeLog()
	}
	if m := s.manifest; m.file != nil && m.file.SyncMark() != nil {
		m.trusted = false
	}
}
