// Package partition holds segments, the time partitions that group them, and
// the files that store them. It is not public API.
//
// A [Segment] is an immutable set of rows in time order, each column of which
// is a range of a data file. A [Loader] turns rows in any order into segments,
// a [List] arranges them by partition, and a [Lease] reads them. Which
// segments make up a table, and when a file may go, is for the caller to say.
//
// Segments, partitions and lists never change once published, and any number
// of goroutines may read them.
package partition

import (
	"cmp"
	"slices"
	"sort"
	"sync/atomic"
)

// Segment is a set of rows of one partition, sorted by time with ties in write
// order. In a table without a timestamp every row has time zero.
type Segment struct {
	Rows             int
	MinTime, MaxTime int64
	// Partition is the Start of the partition that holds the segment.
	Partition int64
	// FirstCommit and LastCommit bound the commits that wrote the rows.
	FirstCommit, LastCommit uint64
	// Columns ascend by ID. A column that is absent reads as NULL.
	Columns []Column
}

// Column is one stored column of a segment.
type Column struct {
	ID uint32
	Extent

	opened atomic.Pointer[openColumn]
}

// Extent is a range of a data file.
type Extent struct {
	File           FileID
	Offset, Length int64
}

// column returns the column with an ID, or nil.
func (s *Segment) column(id uint32) *Column {
	// IDs count from one, so the search is needed only once there are gaps.
	if i := int(id) - 1; i >= 0 && i < len(s.Columns) && s.Columns[i].ID == id {
		return &s.Columns[i]
	}
	i, found := sort.Find(len(s.Columns), func(i int) int { return cmp.Compare(id, s.Columns[i].ID) })
	if !found {
		return nil
	}
	return &s.Columns[i]
}

// Partition is the segments of one period of time.
type Partition struct {
	// Start is the first instant of the period, or the least int64 if the
	// period begins before that.
	Start int64
	// MinTime and MaxTime bound the rows that the partition holds.
	MinTime, MaxTime int64
	// Segments are in write order, and may overlap in time.
	Segments []*Segment

	// room is Segments with the spare capacity that the next version fills.
	room []*Segment
}

// with returns the next version of p, which has one more segment.
func (p Partition) with(s *Segment) *Partition {
	if len(p.Segments) == 0 {
		p.Start, p.MinTime, p.MaxTime = s.Partition, s.MinTime, s.MaxTime
	}
	p.MinTime, p.MaxTime = min(p.MinTime, s.MinTime), max(p.MaxTime, s.MaxTime)
	p.room = append(p.room, s)
	p.Segments = slices.Clip(p.room)
	return &p
}
