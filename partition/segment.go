// Package partition holds segments, the time partitions that group them, and
// the files that store them. It is not public API.
//
// A [Segment] is an immutable set of rows in time order, each column of which
// is a range of a data file or lies in memory. A [Loader] turns any number of
// rows into segments on disk, and [InMemory] turns a batch into segments in
// memory. A [Rewrite] makes segments out of others, a [List] arranges them by
// partition, and a [Lease] reads them. Which segments make up a table, and when
// a file may go, is for the caller to say.
//
// A cold segment's columns lie in an [Object], and are read through a cache on disk.
//
// A few rows get other values by a patch to their [Column]; see [Rewrite.Update].
// Rows are removed by a new version of their segment, with more of them [Dead].
// A segment that has been rewritten forwards to its successor, so that whoever
// still holds it can [Locate] its rows.
//
// Segments, partitions and lists never change once published, and any number
// of goroutines may read them.
package partition

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tsdb/tsdb/column"
)

// Segment is a set of rows of one partition, sorted by time with ties in write
// order. In a table without a timestamp every row has time zero.
type Segment struct {
	// ID is the caller's to set, and is zero in every segment made here but by
	// [Segment.WithDead].
	ID uint64
	// Rows, MinTime and MaxTime take in the dead rows too.
	Rows             int
	MinTime, MaxTime int64
	Dead             Dead
	// Partition is the Start of the partition that holds the segment.
	Partition int64
	// FirstCommit and LastCommit bound the commits that wrote the rows.
	FirstCommit, LastCommit uint64
	// Revised is the last commit that changed values in place, or zero.
	Revised uint64
	// Columns ascend by ID. A column that is absent reads as NULL.
	Columns []Column

	inMemory bool
	origin   *Segment // the first version, or nil if this is it
	// forward is set in the first version alone, and speaks for all.
	forward atomic.Pointer[forwarding]
}

// Column is one stored column of a segment.
type Column struct {
	ID uint32
	// Extent has only a Length if the column is in memory.
	// For a cold column it is that of the stub.
	Extent
	Remote Remote
	// Patch has the rows that have changed since a local column was written.
	Patch column.Patch

	key, words bool   // those of its field, if this process wrote it
	data       []byte // of a column in memory
	opened     atomic.Pointer[openColumn]
}

// Extent is a range of a data file.
type Extent struct {
	File           FileID
	Offset, Length int64
}

// Live returns the number of rows that are not dead.
func (s *Segment) Live() int { return s.Rows - s.Dead.Count() }

// InMemory reports whether s came from [InMemory] or a memory [Rewrite], and so
// would not outlast the process.
func (s *Segment) InMemory() bool { return s.inMemory }

// Bytes returns the size of the encoded columns.
func (s *Segment) Bytes() (bytes int64) {
	for i := range s.Columns {
		bytes += s.Columns[i].Length
	}
	return bytes
}

// WithDead returns the version of s whose dead rows are d, which includes
// those of s.
func (s *Segment) WithDead(d Dead) *Segment {
	next := s.withColumns(s.Columns)
	next.ID, next.Dead, next.origin = s.ID, d, s.firstVersion()
	return next
}

func (s *Segment) firstVersion() *Segment { return cmp.Or(s.origin, s) }

// withColumns returns another segment with the rows of s.
func (s *Segment) withColumns(columns []Column) *Segment {
	return &Segment{
		Rows: s.Rows, MinTime: s.MinTime, MaxTime: s.MaxTime, Dead: s.Dead, Partition: s.Partition,
		FirstCommit: s.FirstCommit, LastCommit: s.LastCommit, Revised: s.Revised, Columns: columns, inMemory: s.inMemory,
	}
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

// newColumns returns a column for each field, yet to be written.
func newColumns(fields []Field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i].ID, columns[i].key, columns[i].words = f.ID, f.Key, f.Words
	}
	return columns
}

// share makes c the same stored column as other, with the same reader.
func (c *Column) share(other *Column) {
	c.Extent, c.Remote, c.Patch, c.data = other.Extent, other.Remote, other.Patch, other.data
	c.opened.Store(other.opened.Load())
}

// Partition is the segments of one period of time.
type Partition struct {
	// Start is the first instant of the period, or the least int64 if the
	// period begins before that.
	Start int64
	// MinTime and MaxTime bound the rows that the partition holds, dead or not.
	MinTime, MaxTime int64
	// Segments are in write order, and may overlap in time.
	Segments []*Segment

	rows int64 // that live
}

// Live returns the number of rows that are not dead.
func (p *Partition) Live() int64 { return p.rows }

// Version returns the last commit that wrote to the partition. Two states of it that
// share that and [Partition.Live] have the same rows. Compaction and moves change neither.
func (p *Partition) Version() (commit uint64) {
	for _, s := range p.Segments {
		commit = max(commit, s.LastCommit, s.Revised)
	}
	return commit
}

func newPartition(start int64, segments []*Segment) *Partition {
	p := &Partition{Start: start, MinTime: math.MaxInt64, MaxTime: math.MinInt64, Segments: slices.Clip(segments)}
	for _, s := range segments {
		p.MinTime, p.MaxTime = min(p.MinTime, s.MinTime), max(p.MaxTime, s.MaxTime)
		p.rows += int64(s.Live())
	}
	return p
}
