package table

import (
	"time"

	"github.com/tsdb/tsdb/partition"
)

// crowdedSegments is how many segments of one partition may wait to be merged
// before inserts wait too.
const crowdedSegments = 48

// chores is what background work has yet to look at, so that a round costs no
// more in a large database than in a small one. The commit lock guards it.
type chores struct {
	written  map[uint64]time.Time // tables with tails, and their last commits
	expiring map[uint64]bool      // tables that may have expired partitions

	changed map[place]bool      // since compaction last looked
	crowded map[place]bool      // see crowdedSegments
	untidy  map[place]time.Time // with a little to gain, and when that is due
	stuck   map[place]retry     // whose compaction has failed
}

type retry struct {
	at    time.Time
	delay time.Duration
}

// noteWrite notes a logged commit.
func (c *chores) noteWrite(t *Table, now time.Time) {
	put(&c.written, t.id, now)
	c.noteTTL(t)
}

func (c *chores) noteTTL(tables ...*Table) {
	for _, t := range tables {
		if t.TTL.N != 0 {
			put(&c.expiring, t.id, true)
		}
	}
}

// noteTables has everything in some tables looked at.
func (c *chores) noteTables(tables ...*Table) {
	c.noteTTL(tables...)
	for _, p := range placesOf(tables...) {
		put(&c.changed, p, true)
	}
}

// noteEdit notes the partitions that an edit has changed.
func (c *chores) noteEdit(next *catalog, places []place, limits Limits) {
	for _, p := range places {
		put(&c.changed, p, true)
		delete(c.crowded, p)
		t := next.byID(p.table)
		if t == nil {
			continue
		}
		c.noteTTL(t)
		if _, stuck := c.stuck[p]; !stuck && isCrowded(onDisk(t.segments(p.start)), limits) {
			put(&c.crowded, p, true)
		}
	}
}

func isCrowded(segments []*partition.Segment, limits Limits) bool {
	for mergeable := 0; len(segments) >= crowdedSegments-mergeable; {
		n := eagerly.longestRun(segments, limits.SegmentRows)
		if mergeable += n; mergeable >= crowdedSegments {
			return true
		}
		segments = segments[max(n, 1):]
	}
	return false
}

// schedule notes whether a partition has anything to gain from a later look.
func (c *chores) schedule(p place, untidy bool, due time.Time) {
	if _, scheduled := c.untidy[p]; !untidy {
		delete(c.untidy, p)
	} else if !scheduled {
		put(&c.untidy, p, due)
	}
}

// agenda takes the chores of compaction that are due. For a vacuum, all garbage is.
func (c *chores) agenda(l *ledger, now time.Time, limits Limits, vacuum bool) *agenda {
	a := &agenda{places: map[place]policy{}, doomed: map[partition.FileID]bool{}}
	for p := range c.changed {
		a.places[p] = eagerly
	}
	for p := range c.crowded {
		a.places[p] = eagerly
	}
	c.changed = nil
	for id, since := range l.garbage {
		if f := l.files[id]; vacuum || 2*f.live < f.size || now.Sub(since) >= limits.GarbageAge {
			a.doomed[id] = true
			for p := range f.users {
				a.places[p] = eagerly
			}
		}
	}
	for p, due := range c.untidy {
		if !now.Before(due) {
			a.places[p] = whenDue
			delete(c.untidy, p)
		}
	}
	for p, r := range c.stuck {
		if now.Before(r.at) {
			delete(a.places, p)
		} else {
			a.places[p] = whenDue
		}
	}
	return a
}
