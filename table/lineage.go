package table

import (
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/tsdb/tsdb/internal/vfs"
)

// lineage tells apart the copies of a database, which share its identity and give their
// commits the same numbers. A copy forks when it is first opened for writing. In an edit:
//
//	change  50 home count fork...
//	fork    id since
type lineage struct {
	// home stands for the directory of the last fork. It is zero in a backup.
	home  uint64
	forks []fork
}

const tagLineage = 50

// fork is a copy that made the commits after a given one, up to the next fork's.
type fork struct{ id, since uint64 }

// claimLineage starts a fork unless the database is where its last one was made. The next
// edit records that, and one comes before any commit.
func (s *Store) claimLineage() {
	// A copy that replaces the database often gets its directory's stamp. A needless
	// fork, as after a change of the lock's owner, does no harm.
	d, home := s.newDraft(s.catalog), vfs.Stamp(s.dir)+vfs.FileStamp(filepath.Join(s.dir, lockName))+1
	if d.lineage.home != home {
		used := slices.DeleteFunc(slices.Clone(d.lineage.forks), func(f fork) bool { return f.since >= d.lastCommit })
		d.lineage = lineage{home, append(used, fork{rand.Uint64(), d.lastCommit})}
		s.catalog = d.build() // which nobody reads yet
	}
}

// authorOf returns the fork that made a commit.
func (l lineage) authorOf(commit uint64) fork {
	for _, f := range slices.Backward(l.forks) {
		if f.since < commit {
			return f
		}
	}
	return fork{}
}

// descendsFrom reports whether c has had all the commits of an earlier catalog.
func (c *catalog) descendsFrom(earlier *catalog) bool {
	last := earlier.lastCommit
	return last <= c.lastCommit && c.lineage.authorOf(last) == earlier.lineage.authorOf(last)
}

func (e *edit) lineage(from, to lineage) {
	if from.home == to.home && slices.Equal(from.forks, to.forks) {
		return
	}
	e.uints(tagLineage, to.home, uint64(len(to.forks)))
	for _, f := range to.forks {
		e.uints(f.id, f.since)
	}
}

func (r *decoder) lineage() lineage {
	l := lineage{home: r.uint()}
	for range r.count() {
		l.forks = append(l.forks, fork{r.uint(), r.uint()})
	}
	return l
}
