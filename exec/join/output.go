package join

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// maxCodedRows is the most build rows whose text is handed on as codes. With
// more, work on every entry of their dictionary seldom pays.
const maxCodedRows = 1 << 16

// codeTexts turns the build side's flat text into codes, so that the operators
// above work once for each build row rather than for each match.
func (j *join) codeTexts() {
	if j.held.Rows > maxCodedRows {
		return
	}
	j.held = &vec.Batch{Cols: slices.Clone(j.held.Cols), Rows: j.held.Rows}
	for i, v := range j.held.Cols {
		if v.Type.IsText() && len(v.Texts) > 0 && slices.Contains(j.columns, j.build.Columns[i]) {
			j.held.Cols[i] = &vec.Vector{Type: v.Type, Valid: v.Valid, Dict: vec.NewDictionary(v, false), Codes: vec.Sequence(nil, 0, j.held.Rows)}
		}
	}
}

// assembler makes batches of the output's columns, for one goroutine.
type assembler struct {
	*join
	fromProbe, fromBuild []int // each column's place in a side, or -1
	own                  *vec.Batch
	out                  vec.Batch
	rows                 []uint32
}

func (j *join) newAssembler() assembler {
	a := assembler{join: j, own: flow.NewBatch(j.columns), out: vec.Batch{Cols: make([]*vec.Vector, len(j.columns))}}
	for _, c := range j.columns {
		a.fromProbe, a.fromBuild = append(a.fromProbe, j.probe.Index(c)), append(a.fromBuild, j.build.Index(c))
	}
	return a
}

// take fills the columns that come from some rows of b. If those are all its
// rows, they are not copied.
func (a *assembler) take(places []int, b *vec.Batch, rows []uint32) *vec.Batch {
	whole := len(rows) == b.Rows && slices.Equal(rows, everyRow[:b.Rows])
	for i, place := range places {
		switch a.out.Cols[i] = a.own.Cols[i]; {
		case place < 0:
		case whole:
			a.out.Cols[i] = b.Cols[place]
		default:
			a.own.Cols[i].Gather(b.Cols[place], rows)
		}
	}
	a.out.Rows = len(rows)
	return &a.out
}

// addBuild fills the columns of the build side. Those are NULL in the rows that
// matched lacks, unless it is empty.
func (a *assembler) addBuild(rows []uint32, matched vec.Mask) {
	for i, place := range a.fromBuild {
		switch v := a.own.Cols[i]; {
		case place < 0:
		case a.held.Rows == 0:
			v.Fill(vec.Value{Type: v.Type}, len(rows))
		default:
			a.gatherBuild(v, a.held.Cols[place], rows)
			v.AddNulls(&vec.Vector{Valid: matched})
		}
	}
}

// judge returns what a semi, anti or mark join makes of n left rows of b from
// first on, given those that have a match. It may be empty.
func (a *assembler) judge(places []int, b *vec.Batch, first, n int, matched vec.Mask) *vec.Batch {
	switch a.Kind {
	case plan.MarkJoin:
		if i := slices.Index(a.columns, a.Mark); i >= 0 {
			a.own.Cols[i].Resize(vec.Bool, n)
			asm.Expand(a.own.Cols[i].Ints, matched)
		}
		matched = matched.Filled(n)
	case plan.SemiJoin:
	default:
		asm.Not(matched, n)
	}
	a.rows = asm.Rows(a.rows[:0], matched)
	for i := 0; first > 0 && i < len(a.rows); i++ {
		a.rows[i] += uint32(first)
	}
	return a.take(places, b, a.rows)
}

// cursor yields what the rows of a probe morsel join to.
type cursor struct {
	input   flow.Cursor
	matcher *matcher
	assembler
	pos     flow.Position
	matched vec.Mask

	// probeRows and buildRows are the pairs not yet yielded. In an outer join
	// they are in padded, where a build row may be none.
	probeRows, buildRows []uint32
	padded               struct{ probe, build []uint32 }
	covered              uint32 // the first probe row with no pair so far
}

func (j *join) newCursor(w *flow.Worker) flow.Cursor {
	return &cursor{input: j.probe.NewCursor(w), matcher: j.newMatcher(w), assembler: j.newAssembler()}
}

func (c *cursor) Seek(morsel int) error {
	c.pos.Seek(morsel)
	c.probeRows, c.buildRows, c.matcher.hits = nil, nil, c.matcher.hits[:0]
	return c.input.Seek(morsel)
}

func (c *cursor) Next() (*vec.Batch, error) {
	for len(c.probeRows) == 0 {
		if !c.matcher.more() {
			b, err := c.input.Next()
			if b == nil || err != nil {
				return nil, err
			}
			c.matcher.start(b)
			c.covered = 0
		}
		if !c.Kind.Pairs() {
			if b, err := c.judgeBatch(); b != nil || err != nil {
				return b, err
			}
		} else if err := c.findPairs(); err != nil {
			return nil, err
		}
	}
	return c.pos.Stamp(c.nextPairs()), nil
}

// judgeBatch returns nil if no row of the batch is kept.
func (c *cursor) judgeBatch() (_ *vec.Batch, err error) {
	m := c.matcher
	if c.matched, err = m.exists(c.matched); err != nil {
		return nil, err
	}
	m.hits = m.hits[:0]
	if out := c.judge(c.fromProbe, m.batch, 0, m.batch.Rows, c.matched); out.Rows > 0 {
		return c.pos.Stamp(out), nil
	}
	return nil, c.op.Err()
}

func (c *cursor) findPairs() error {
	m := c.matcher
	if err := m.match(all); err != nil {
		return err
	}
	c.probeRows, c.buildRows = m.probeRows, m.buildRows
	if !c.Kind.PadsRight() || c.index.unique() && len(m.probeRows) == m.batch.Rows {
		return nil
	}
	if c.index.starts == nil { // so each row of the batch has one pair, and all are here
		c.probeRows, c.padded.build = everyRow[:m.batch.Rows], append(c.padded.build[:0], noRows[:m.batch.Rows]...)
		for i, row := range m.probeRows {
			c.padded.build[row] = m.buildRows[i]
		}
		c.buildRows = c.padded.build
		return nil
	}
	probe, build := c.padded.probe[:0], c.padded.build[:0]
	padUpTo := func(row uint32) {
		for ; c.covered < row; c.covered++ {
			probe, build = append(probe, c.covered), append(build, none)
		}
	}
	for i, row := range m.probeRows {
		if row < c.covered && c.Kind == plan.SingleJoin {
			return plan.ErrSecondRow
		}
		padUpTo(row)
		probe, build, c.covered = append(probe, row), append(build, m.buildRows[i]), row+1
	}
	padUpTo(m.settled())
	c.padded.probe, c.padded.build, c.probeRows, c.buildRows = probe, build, probe, build
	return nil
}

func (c *cursor) nextPairs() *vec.Batch {
	n := min(len(c.probeRows), vec.BatchRows)
	probe, build := c.probeRows[:n], c.buildRows[:n]
	c.probeRows, c.buildRows, c.matched = c.probeRows[n:], c.buildRows[n:], c.matched[:0]
	if c.Kind.PadsRight() && slices.Contains(build, none) {
		c.matched = vec.Sized(c.matched, vec.MaskWords(n))
		asm.Range(c.matched, build, 0, none-1)
		for i, row := range build {
			build[i] = row & uint32(branchless.OneIf(row == none)-1)
		}
	}
	out := c.take(c.fromProbe, c.matcher.batch, probe)
	c.addBuild(build, c.matched)
	return out
}
