package scan

import (
	"fmt"
	"sync"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
)

// counts is what a scan tells EXPLAIN ANALYZE.
type counts struct {
	sync.Mutex
	blocksRead, blocksSkipped int
	kernels                   column.Kernels
}

func (s *tableScan) addNotes() {
	s.op.Note(func() string {
		total := s.Table.PartitionCount()
		return fmt.Sprintf("partitions: %d of %d, %d pruned; segments: %d", s.partitions, total, total-s.partitions, len(s.segments))
	})
	for _, t := range s.tests {
		s.op.Note(func() string { return fmt.Sprintf("on stored bytes, by %s: %s", t.kernels(), t.expr) })
	}
	for _, sv := range s.sieves {
		s.op.Note(sv.String)
	}
	for _, e := range s.residual {
		s.op.Note(func() string { return "on the rows left: " + e.String() })
	}
	if !s.op.Analyze {
		return
	}
	for i := range s.tests {
		s.noteIndexes(&s.tests[i])
	}
	s.noteNarrowings()
	s.noteSearches()
	s.op.Note(asm.Cap)
	s.op.Note(func() string {
		return fmt.Sprintf("blocks: %d read, %d skipped by statistics", s.counts.blocksRead, s.counts.blocksSkipped)
	})
	s.op.Note(func() string {
		if s.counts.kernels == 0 {
			return ""
		}
		return "kernels: " + s.counts.kernels.String()
	})
}
