package partition

import (
	"sort"

	"github.com/tsdb/tsdb/vec"
)

const (
	// maxSegmentRows bounds a loaded segment, and so the memory of a load. Much
	// smaller ones would be merged at once, and so be written twice.
	maxSegmentRows = 3 << 19
	// sharedSpanRows is the size below which a span takes in the next partition
	// too, so that tiny partitions do not each cost a read of every run.
	sharedSpanRows = 1 << 15
	// rowWeight is the memory that building a column takes for each row: its
	// place in the order, its value as read and as sorted, and its encoding.
	rowWeight = 48
	// A span may have sparePieces, and one for each pieceRows, to do without an order.
	// More would take longer to read than their rows take to rearrange.
	sparePieces, pieceRows = 16, 2048
)

// span is a stretch of a load's rows that is built at once: one segment, or
// several small ones.
type span struct {
	rows   int
	pieces []*piece
	// order lists the rows by key, numbering them as if the pieces lay end to end.
	// It is empty if that is their order.
	order    []uint32
	segments []*Segment // which divide the rows among them
	// weight estimates the memory that building one column takes.
	weight int
	// needed is an address before which the spill has nothing of later spans.
	needed address
}

// piece is consecutive rows of one run.
type piece struct {
	run      *run
	from, to int
	index    uint32 // in the span's pieces
}

// spilledBytes returns about how much of the spill the span's rows take.
func (s *span) spilledBytes() (bytes int) {
	for _, p := range s.pieces {
		bytes += p.run.bytes * (p.to - p.from) / p.run.rows
	}
	return bytes
}

// planner cuts the merged rows of runs into spans.
type planner struct {
	*merger
	bounds    func(time int64) (start, end int64)
	maxWeight int
	// pieceWeight is for the entries that a piece shares with rows before it.
	pieceWeight int
	// spare is the order of a span that has been built, for the next to reuse.
	spare []uint32
}

// next returns the next span, or nil after the last.
func (p *planner) next() (*span, error) {
	s := &span{order: p.spare[:0]}
	for len(p.heap) > 0 && s.rows < sharedSpanRows && s.weight < p.maxWeight/8 {
		if err := p.addSegment(s, p.heap[0].time); err != nil {
			return nil, err
		}
	}
	if s.rows == 0 {
		return nil, nil
	}
	if len(s.order) > 0 {
		p.spare = nil
	}
	s.numberRows()
	for _, piece := range s.pieces {
		if piece.from > 0 {
			s.weight += p.pieceWeight
		}
	}
	s.needed = p.needed()
	return s, nil
}

// addSegment takes rows from the next, which has a given time, until its
// partition ends or the span is full.
func (p *planner) addSegment(s *span, time int64) error {
	start, end := p.bounds(time)
	segment := &Segment{Partition: start, MinTime: time, MaxTime: time}
	s.segments = append(s.segments, segment)
	for {
		c, lead, err := p.peek()
		if c == nil || err != nil || past(c.time, end) {
			return err
		}
		if past(c.times[lead-1], end) {
			lead = sort.Search(lead, func(i int) bool { return past(c.times[i], end) })
		}
		n := p.admit(s, c, lead, segment.MaxTime)
		if n == 0 {
			return nil
		}
		segment.Rows, segment.MaxTime = segment.Rows+n, c.times[n-1]
		s.add(c, n)
		if err := p.advance(n); err != nil {
			return err
		}
	}
}

// admit returns how many of a cursor's next n rows a span has room for, after a row of
// some time, and adds their weight. It holds the last sixteenth back for rows that tie
// with the one before, so that segments seldom share a time.
func (p *planner) admit(s *span, c *cursor, n int, time int64) int {
	const softRows = maxSegmentRows - maxSegmentRows>>4
	weight, softWeight, times := s.weight, p.maxWeight-p.maxWeight>>4, c.times[:n]
	for i, extra := range c.weights[:n] {
		if rows := s.rows + i; (rows >= softRows || weight >= softWeight) && (times[i] != time || rows >= maxSegmentRows || weight >= p.maxWeight) {
			n = i
			break
		}
		weight, time = weight+rowWeight+int(extra), times[i]
	}
	s.weight = weight
	return n
}

// add takes n rows of a cursor, and for now puts only their piece in the order.
func (s *span) add(c *cursor, n int) {
	index := len(s.pieces)
	if c.piece != nil && int(c.piece.index) < index && s.pieces[c.piece.index] == c.piece {
		index = int(c.piece.index)
	}
	if resumes := index < len(s.pieces)-1; resumes && len(s.order) == 0 {
		if len(s.pieces) < sparePieces+s.rows/pieceRows {
			index = len(s.pieces)
		} else {
			s.startOrder()
		}
	}
	if index == len(s.pieces) {
		c.piece = &piece{run: c.run, from: c.row, index: uint32(index)}
		s.pieces = append(s.pieces, c.piece)
	}
	if c.piece.to, s.rows = c.row+n, s.rows+n; len(s.order) > 0 {
		s.extendOrder(c.piece, n)
	}
}

// startOrder lists the rows so far, whose pieces follow one another.
func (s *span) startOrder() {
	for _, p := range s.pieces {
		s.extendOrder(p, p.to-p.from)
	}
}

func (s *span) extendOrder(p *piece, n int) {
	order := vec.Grown(s.order, n)
	for range n {
		order = append(order, p.index)
	}
	s.order = order
}

// numberRows replaces each piece in the order by that piece's next row.
func (s *span) numberRows() {
	next, rows := make([]uint32, len(s.pieces)), 0
	for i, p := range s.pieces {
		next[i] = uint32(rows)
		rows += p.to - p.from
	}
	for i, piece := range s.order {
		s.order[i] = next[piece]
		next[piece]++
	}
}
