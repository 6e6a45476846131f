package scan

import (
	"cmp"
	"sort"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/internal/calendar"
)

// run is rows from to to-1.
type run struct{ from, to int }

// findRuns searches a segment for the ends of each range of time.
func (s *tableScan) findRuns(seg *segment, times calendar.Ranges) (runs []run, err error) {
	if s.time < 0 {
		return []run{{0, seg.Rows}}, nil
	}
	runs = seg.oneRun[:0]
	for _, r := range times.Meeting(calendar.Range{First: seg.MinTime, Last: seg.MaxTime}) {
		found := run{to: seg.Rows}
		if found.from, err = s.search(seg, r.First); err == nil && r.Last < seg.MaxTime {
			found.to, err = s.search(seg, r.Last+1)
		}
		switch last := len(runs) - 1; {
		case err != nil || s.op.Err() != nil:
			return nil, cmp.Or(err, s.op.Err())
		case last >= 0 && runs[last].to == found.from:
			runs[last].to = found.to
		case found.from < found.to:
			runs = append(runs, found)
		}
	}
	return runs, nil
}

// appendPieces appends the parts of seg's runs that lie in rows from to to-1.
func (seg *segment) appendPieces(pieces []piece, from, to int) []piece {
	for _, r := range seg.runs[seg.runReaching(from):] {
		if r.from >= to {
			break
		}
		pieces = append(pieces, piece{seg, max(r.from, from), min(r.to, to)})
	}
	return pieces
}

// runReaching returns the place of the first run that has a row at or after this one.
func (seg *segment) runReaching(row int) int {
	return sort.Search(len(seg.runs), func(i int) bool { return seg.runs[i].to > row })
}

// nextRow returns the first row of a run at or after this one, or else seg.hi.
func (seg *segment) nextRow(row int) int {
	if i := seg.runReaching(row); i < len(seg.runs) {
		return max(row, seg.runs[i].from)
	}
	return seg.hi
}

// search returns the first row of seg whose time is t or later.
func (s *tableScan) search(seg *segment, t int64) (row int, err error) {
	if t <= seg.MinTime {
		return 0, nil
	} else if t > seg.MaxTime {
		return seg.Rows, nil
	}
	err = s.inspect(seg, s.time, func(times *column.Reader) (err error) {
		row, err = times.Search(t)
		return err
	})
	return row, err
}
