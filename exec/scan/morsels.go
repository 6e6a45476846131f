package scan

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// segment is a stored segment as one scan sees it.
type segment struct {
	extent
	lease *partition.Lease // that of its visit, if it is streamed

	oneRun [1]run // room for runs, which are seldom more

	once sync.Once // makes the rest
	program
	err error
}

// extent is the part of a stored segment that a scan covers.
type extent struct {
	*partition.Segment
	runs    []run // the rows within the time ranges
	lo, hi  int   // the first of them, and the end of the last
	written int   // its place in its partition's write order
	rowIDs  int64 // the id of its row zero
}

// piece is rows from to to-1 of a segment.
type piece struct {
	*segment
	from, to int
}

// morsel is pieces that follow one another or, if it is cut by time, the pieces
// of overlapping segments that cover one stretch of it, in write order.
type morsel struct {
	pieces []piece
	start  int64 // of the stretch; unset for a piece that is merely cut by rows
	byTime bool
}

func (s *tableScan) planMorsels() error {
	if err := s.findSegments(); err != nil {
		return err
	}
	if err := s.consultIndexes(); err != nil {
		return err
	}
	s.segments = slices.DeleteFunc(s.segments, func(seg *segment) bool { return seg.empty })
	var n int
	for rest := s.segments; len(rest) > 0; rest = rest[n:] {
		for n = 1; n < len(rest) && rest[n].Partition == rest[0].Partition; {
			n++
		}
		s.partitions++
		if err := cmp.Or(s.cutPartition(rest[:n]), s.op.Err()); err != nil {
			return err
		}
	}
	return nil
}

// findSegments lists the segments in the scan's ranges of time.
func (s *tableScan) findSegments() error {
	times := s.Times()
	if s.cold != nil && len(times) > 0 {
		if err := s.Table.Reaches(times[len(times)-1].Last); err != nil {
			return err
		}
		s.warmUp(times)
	}
	var last *partition.Partition
	for _, r := range times {
		for _, p := range s.Table.Partitions(r.First, r.Last) {
			if p == last {
				continue
			}
			if last = p; s.op.Err() != nil {
				return s.op.Err()
			}
			if err := s.addPartition(p, times); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *tableScan) addPartition(p *partition.Partition, times calendar.Ranges) error {
	if err := s.Table.Readable(p.Start); err != nil {
		return err
	}
	for written, stored := range p.Segments {
		if err := s.addSegment(stored, written, times); err != nil {
			return err
		}
	}
	return nil
}

// addSegment adds a segment if it may have live rows at one of the times.
func (s *tableScan) addSegment(stored *partition.Segment, written int, times calendar.Ranges) (err error) {
	if stored.Live() == 0 {
		return nil
	}
	seg := &segment{extent: extent{Segment: stored, written: written}}
	if seg.runs, err = s.findRuns(seg, times); len(seg.runs) == 0 {
		return err
	}
	seg.lo, seg.hi = seg.runs[0].from, seg.runs[len(seg.runs)-1].to
	s.segments = append(s.segments, seg)
	if s.rowID >= 0 {
		seg.rowIDs = int64(len(s.op.Segments)) << 32
		s.op.Segments = append(s.op.Segments, stored)
	}
	return nil
}

// cutPartition adds the morsels of one partition's segments.
func (s *tableScan) cutPartition(segments []*segment) error {
	ordered := s.time >= 0 && !s.need.AnyOrder
	if ordered {
		slices.SortStableFunc(segments, func(a, b *segment) int { return cmp.Compare(a.MinTime, b.MinTime) })
	}
	for len(segments) > 0 {
		n := 1
		if ordered {
			n = overlapping(segments)
		}
		if n == 1 {
			s.cutByRows(segments[0])
		} else if err := s.cutByTime(segments[:n]); err != nil {
			return err
		}
		segments = segments[n:]
	}
	return nil
}

// overlapping returns how many of the first segments, which are sorted by
// their earliest times and then by write order, must be merged with one another.
func overlapping(segments []*segment) int {
	end, written := segments[0].MaxTime, segments[0].written
	for n, seg := range segments[1:] {
		if seg.MinTime > end || seg.MinTime == end && seg.written > written {
			return n + 1
		}
		end, written = max(end, seg.MaxTime), max(written, seg.written)
	}
	return len(segments)
}

// gatherRows is the size at which a morsel of small memory segments, or of the
// few rows that indexes list, is full. With less, a scan of the tail is mostly
// scheduling; with more, LATEST ON reads much that it could have skipped.
const gatherRows = 4 * vec.BatchRows

// gather lets a small segment share a morsel with those just before it.
func (s *tableScan) gather(seg *segment) {
	if s.gathered == 0 || s.gathered >= gatherRows {
		s.morsels, s.gathered = append(s.morsels, morsel{}), 0
	}
	last := &s.morsels[len(s.morsels)-1]
	last.pieces = seg.appendPieces(last.pieces, seg.lo, seg.hi)
	s.gathered += (seg.hi-seg.lo)/s.thinness(seg) + 1
}

func (s *tableScan) cutByRows(seg *segment) {
	rows, thinness := seg.hi-seg.lo, s.thinness(seg)
	tapers := s.need.FromEnd && seg.Partition == s.segments[len(s.segments)-1].Partition
	if seg.InMemory() && rows < vec.BatchRows || seg.lists != nil && rows/thinness < gatherRows && !tapers {
		s.gather(seg)
		return
	}
	s.gathered = 0
	for from := seg.lo; from < seg.hi; {
		blocks := flow.MorselRows / vec.BatchRows * thinness
		if tapers { // so that the morsels read first are short
			blocks = min(blocks, max(vec.BatchCount(seg.hi-from)*3/4, thinness/8, 1))
		}
		to := min((from/vec.BatchRows+blocks)*vec.BatchRows, seg.hi)
		s.morsels = append(s.morsels, morsel{pieces: seg.appendPieces(nil, from, to)})
		from = seg.nextRow(to)
	}
}

// cutByTime cuts overlapping segments at times about a morsel's rows apart.
func (s *tableScan) cutByTime(segments []*segment) error {
	cuts, err := s.chooseCuts(segments)
	if err != nil {
		return err
	}
	s.gathered = 0
	morsels := make([]morsel, len(cuts))
	slices.SortFunc(segments, func(a, b *segment) int { return cmp.Compare(a.written, b.written) })
	for _, seg := range segments {
		i, exact := slices.BinarySearch(cuts, seg.MinTime)
		if !exact {
			i--
		}
		for from := seg.lo; from < seg.hi; i++ {
			to := seg.hi
			if i+1 < len(cuts) {
				if to, err = s.search(seg, cuts[i+1]); err != nil {
					return err
				}
			}
			if to = min(to, seg.hi); to > from {
				morsels[i] = morsel{seg.appendPieces(morsels[i].pieces, from, to), cuts[i], true}
				from = seg.nextRow(to)
			}
		}
	}
	s.morsels = append(s.morsels, slices.DeleteFunc(morsels, func(m morsel) bool { return m.pieces == nil })...)
	return nil
}

// chooseCuts returns ascending times, the first of which starts the segments.
func (s *tableScan) chooseCuts(segments []*segment) ([]int64, error) {
	type block struct {
		start int64
		rows  int
	}
	var blocks []block
	for _, seg := range segments {
		for row := seg.lo - seg.lo%vec.BatchRows; row < seg.hi; row += vec.BatchRows {
			start, err := s.blockStart(seg, row)
			if err != nil {
				return nil, err
			}
			blocks = append(blocks, block{start, min(seg.hi-row, vec.BatchRows)/s.thinness(seg) + 1})
		}
	}
	slices.SortFunc(blocks, func(a, b block) int { return cmp.Compare(a.start, b.start) })
	cuts, rows := []int64{segments[0].MinTime}, 0
	for _, b := range blocks {
		if rows >= flow.MorselRows && b.start > cuts[len(cuts)-1] {
			cuts, rows = append(cuts, b.start), 0
		}
		rows += b.rows
	}
	return cuts, nil
}

// blockStart returns the earliest time in the block that holds a row.
func (s *tableScan) blockStart(seg *segment, row int) (start int64, err error) {
	if row < vec.BatchRows {
		return seg.MinTime, nil
	}
	err = s.inspect(seg, s.time, func(times *column.Reader) error {
		start = times.BlockStats(row / vec.BatchRows).Min.Int
		return nil
	})
	return start, err
}

func (s *tableScan) starts(c *plan.Column) (starts []int64, err error) {
	if s.time < 0 || c != s.columns[s.time] || s.need.AnyOrder {
		return nil, nil
	}
	starts = make([]int64, len(s.morsels))
	previous := int64(math.MinInt64)
	for i, m := range s.morsels {
		if !m.byTime {
			if m.start, err = s.blockStart(m.pieces[0].segment, m.pieces[0].from); err != nil {
				return nil, err
			}
		}
		previous = max(previous, m.start)
		starts[i] = previous
	}
	return starts, nil
}
