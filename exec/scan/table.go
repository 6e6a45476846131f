// Package scan holds the operators that rows start from: tables, files and
// sequences. It is not public API.
//
// A table scan gives each segment a plan of its own. Conditions on one column
// are translated into the segment's stored values, and answered by statistics
// where they can be and by kernels on the stored bytes where not. Other
// conditions, and then the output, read only the rows that are left.
//
// A condition that names values consults the column's index, if it has one. Bloom
// filters rule out stretches of blocks. Row lists give the candidates outright,
// and the segment is then cut into morsels by how many those are. A pattern is
// tried on the few values that a trigram index leaves, and then runs on codes.
// A text index marks the rows that may pass, and those of them that surely do.
//
// Dead rows are masked out before any of that, so nothing above a scan sees
// them. Statistics and dictionaries still cover them: they bound a block's
// values, but answer only for a block that has none.
package scan

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
)

// tableScan is what a scan's cursors share.
type tableScan struct {
	*plan.Scan
	op   *flow.Op
	need flow.Need

	// columns lists what a cursor can read: Stored, the row id if it is wanted,
	// then the designated timestamp if it is not among them.
	columns []*plan.Column
	stored  []table.Column // by place in columns; zero for the row id
	time    int            // the place of the designated timestamp, or -1
	rowID   int            // the place of the row id, or -1

	tests      []test       // the conjuncts that run on stored bytes
	residual   []plan.Expr  // the others, in the order written
	searches   []*search    // those of the others that an index may serve
	narrowings []*narrowing // those of the others that a text index may
	scope      *eval.Scope
	sieves     []*sieve // from the joins above

	cold       *coldScan  // nil unless the table has cold storage
	foresight  *foresight // likewise
	partitions int
	segments   []*segment
	morsels    []morsel
	gathered   int // the rows of the last morsel, if more small segments may join it
	started    *atomic.Int64
	counts     counts
}

func newTableScan(op *flow.Op, node *plan.Scan, need flow.Need) (*tableScan, error) {
	s := &tableScan{Scan: node, op: op, need: need, time: -1, rowID: -1}
	if op.Snapshot.HasCold(node.Table) {
		s.cold = &coldScan{lease: op.Snapshot.Branch(op.Context), streams: true, visits: map[*partition.Segment]*visit{}}
	}
	s.placeColumns()
	for _, conjunct := range node.Where {
		if t, ok := s.translate(conjunct); ok {
			s.tests = append(s.tests, t)
		} else {
			s.residual = append(s.residual, conjunct)
		}
	}
	s.findSearches()
	s.findNarrowings()
	s.addKeyFilters()
	s.scope = eval.NewScope(op, s.columns)
	return s, s.planMorsels()
}

// Table opens a scan. It reads no more than the ends of the time range.
func Table(op *flow.Op, node *plan.Scan, need flow.Need) (*flow.Source, error) {
	if node.View != nil {
		return nil, fmt.Errorf("internal error: materialized view %q has not been expanded", node.Table.Name)
	}
	s, err := newTableScan(op, node, need)
	if err != nil {
		return nil, err
	}
	if s.cold != nil {
		s.settle()
		s.foresight = s.newForesight()
	}
	s.started = op.Progress.Count(len(s.morsels))
	if op.Explained {
		s.addNotes()
	}

	src := &flow.Source{
		Columns: node.Output, Morsels: len(s.morsels), NewCursor: s.newCursor,
		Describe: s.describe, Starts: s.starts, Candidates: s.candidates, Dictionaries: s.dictionaries, Sole: s.soleDictionary,
	}
	if !s.filters() && !slices.ContainsFunc(s.segments, func(seg *segment) bool { return seg.Dead.Count() > 0 }) {
		src.RowsBefore = s.rowsBefore
	}
	// A summarizer reads whole blocks, of which an index picks only a few rows.
	if len(s.residual) == 0 && !slices.ContainsFunc(s.segments, func(seg *segment) bool { return seg.lists != nil }) {
		src.NewSummarizer = s.newSummarizer
	}
	return src, nil
}

func (s *tableScan) placeColumns() {
	s.columns, s.stored = make([]*plan.Column, 0, len(s.Stored)+2), make([]table.Column, 0, len(s.Stored)+2)
	add := func(c *plan.Column, stored table.Column) int {
		s.columns, s.stored = append(s.columns, c), append(s.stored, stored)
		return len(s.columns) - 1
	}
	for _, stored := range s.Stored {
		if place := add(stored.Column, s.Table.Columns[stored.Index]); stored.Index == s.Table.Time {
			s.time = place
		}
	}
	if s.RowID != nil {
		s.rowID = add(s.RowID, table.Column{})
	}
	if s.time < 0 && s.Table.Time >= 0 {
		time := s.Table.Columns[s.Table.Time]
		s.time = add(&plan.Column{Name: time.Name, Type: time.Type}, time)
	}
}

func (s *tableScan) places(columns []*plan.Column) []int {
	places := make([]int, len(columns))
	for i, c := range columns {
		places[i] = slices.Index(s.columns, c)
	}
	return places
}

// storedPlace returns the place of c if it is a column of the table.
func (s *tableScan) storedPlace(c *plan.Column) (int, bool) {
	place := slices.Index(s.columns, c)
	return place, place >= 0 && place != s.rowID
}

func (s *tableScan) reader(seg *segment, place int) (*column.Reader, error) {
	c := &s.stored[place]
	if s.isCold(seg) {
		return cmp.Or(seg.lease, s.cold.lease).Column(seg.Segment, c.ID, c.Type)
	}
	return s.op.Snapshot.Column(seg.Segment, *c)
}
