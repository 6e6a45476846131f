package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// lengthsPerRow is how many stored lengths may be read for each row in range.
const lengthsPerRow = 8

// describe gathers a column's statistics over the segments in range.
func (s *tableScan) describe(c *plan.Column) flow.Facts {
	place, ok := s.storedPlace(c)
	if !ok {
		return flow.TypeFacts(c.Type)
	}
	facts := flow.Facts{Min: math.MaxInt64, Max: math.MinInt64, NotNull: true}
	flat, stored := false, int64(0)
	for _, seg := range s.segments {
		err := s.inspect(seg, place, func(r *column.Reader) error {
			stats := r.Stats()
			flat = flat || c.Type.InBytes() && r.Dictionary() == nil && stats.Nulls < stats.Rows
			facts.Rows, stored = facts.Rows+int64(seg.hi-seg.lo), stored+int64(seg.Rows)
			facts.NotNull = facts.NotNull && stats.Nulls == 0
			if stats.Min.Valid {
				facts.Min, facts.Max = min(facts.Min, stats.Min.Int), max(facts.Max, stats.Max.Int)
			}
			return nil
		})
		if err != nil { // reported if the scan reaches this segment
			return flow.TypeFacts(c.Type)
		}
	}
	if facts.Min > facts.Max {
		facts.Min, facts.Max = 0, 0
	}
	if flat && s.cold == nil && !s.filters() && facts.Rows*lengthsPerRow >= stored { // for which reading all the lengths costs next to nothing
		facts.Longest = s.longest(place)
	}
	return facts
}

// filters reports whether the scan may drop many of the rows in its range of time.
func (s *tableScan) filters() bool {
	return len(s.tests)+len(s.residual)+len(s.sieves) > 0 || s.need.Cutoff != nil
}

func (s *tableScan) longest(place int) (longest int) {
	for _, seg := range s.segments {
		r, err := s.reader(seg, place)
		if err != nil {
			return 0
		}
		length, known := r.Longest()
		if !known {
			return 0
		}
		longest = max(longest, length)
	}
	return longest
}

// rowsPerEntry is how many rows a filter must read for each entry of the dictionaries,
// for merging those to add little to it. With no filter, an entry that serves a row
// or more is quicker to merge than to hash.
const rowsPerEntry = 512

func (s *tableScan) dictionaries(c *plan.Column) (all []vec.Dictionary) {
	place, ok := s.storedPlace(c)
	merges := func(m morsel) bool { return m.byTime && len(m.pieces) > 1 }
	if !ok || s.cold != nil || slices.ContainsFunc(s.morsels, merges) {
		return nil
	}
	entries, rows := 0, 0
	for _, seg := range s.segments {
		r, err := s.reader(seg, place)
		if err != nil { // reported if the scan reaches this segment
			return nil
		}
		stats, dict := r.Stats(), r.Dictionary()
		if dict != nil {
			entries += dict.Len()
		} else if stats.Nulls < stats.Rows {
			return nil
		}
		all, rows = append(all, dict), rows+(seg.hi-seg.lo)/s.thinness(seg)
	}
	if entries*rowsPerEntry > rows && (s.filters() || entries > rows || isWordy(all)) {
		return nil
	}
	return all
}

func (s *tableScan) soleDictionary(c *plan.Column) vec.Dictionary {
	place, ok := s.storedPlace(c)
	if !ok || s.cold != nil || len(s.segments) != 1 {
		return nil
	}
	r, err := s.reader(s.segments[0], place)
	if err != nil { // reported if the scan reaches the segment
		return nil
	}
	return r.Dictionary()
}

// maxCandidates bounds the integers that are listed as a column's candidates.
const maxCandidates = 1 << 16

// rowsPerCandidate is the fewest rows for each value at which listing the values
// of several segments costs less than reading them.
const rowsPerCandidate = 8

// candidates lists a column's values from a condition that names them, or
// else from the statistics or dictionaries of the morsel's segments.
func (s *tableScan) candidates(c *plan.Column, m int) (lists []*vec.Vector, first int, err error) {
	place, ok := s.storedPlace(c)
	if !ok {
		return nil, 0, nil
	}
	for _, t := range s.tests {
		if t.place == place && t.values != nil {
			values := vec.New(c.Type)
			for _, x := range t.values {
				values.AppendValue(x)
			}
			return []*vec.Vector{values}, 0, nil
		}
	}
	pieces := s.morsels[m].pieces
	for _, p := range pieces {
		r, err := s.reader(p.segment, place)
		if err != nil {
			return nil, 0, err
		}
		values := valuesOf(r, c.Type)
		if values == nil || len(pieces) > 1 && values.Len()*rowsPerCandidate > p.hi-p.lo {
			return nil, 0, nil
		}
		lists = append(lists, values)
	}
	unlisted := func(p piece) bool {
		return !slices.ContainsFunc(pieces, func(listed piece) bool { return listed.segment == p.segment })
	}
	for m > 0 && !slices.ContainsFunc(s.morsels[m-1].pieces, unlisted) {
		m--
	}
	return lists, m, nil
}

// valuesOf returns the values that a stored column can have, or nil.
func valuesOf(r *column.Reader, t vec.Type) *vec.Vector {
	values, stats := vec.New(t), r.Stats()
	switch dict := r.Dictionary(); {
	case dict != nil:
		values.Dict, values.Codes = dict, vec.Sequence(nil, 0, dict.Len())
	case t.Layout() == vec.IntLayout && stats.Min.Valid && uint64(stats.Max.Int-stats.Min.Int) < maxCandidates:
		for i := range stats.Max.Int - stats.Min.Int + 1 {
			values.AppendInt(stats.Min.Int + i)
		}
	case stats.Nulls < stats.Rows:
		return nil
	}
	if stats.Nulls > 0 {
		values.AppendNull()
	}
	return values
}

// isWordy judges by a few entries whether those of some dictionaries are too long to
// be quick to compare and copy.
func isWordy(all []vec.Dictionary) bool {
	const samples, mostBytes = 8, 32
	dict, bytes := cmp.Or(all...), 0
	for i := range samples {
		bytes += len(dict.At(uint32(dict.Len() * i / samples)))
	}
	return bytes > samples*mostBytes
}

// rowsBefore counts the rows in range before a morsel, dead or alive.
func (s *tableScan) rowsBefore(end int) (rows int64) {
	for _, m := range s.morsels[:end] {
		for _, p := range m.pieces {
			rows += int64(p.to - p.from)
		}
	}
	return rows
}
