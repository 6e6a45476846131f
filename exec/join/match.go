package join

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/eval"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// span is the places from to to-1 in an index's rows.
type span struct{ from, to uint32 }

// hintCount is how many keys have a hint of their own for searching a band.
const hintCount = 1 << 14

// matcher finds the matches of one probe batch after another, for one goroutine.
type matcher struct {
	*join
	packer         packer
	readers        []digitReader
	sorted, second floors             // of the band's bounds
	hints          *[hintCount]uint32 // by key number: where its last search ended

	batch   *vec.Batch
	hits    []uint32 // its rows that have candidates
	numbers []uint32 // their keys' numbers
	spans   []span   // their candidates not yet paired, unless keys are unique
	next    int      // the first of them with any
	inOrder []uint32 // that one's candidates, when they had to be sorted
	spare   []uint32

	// probeRows and buildRows are the present pairs, ascending by probe row.
	probeRows, buildRows []uint32

	conditions []condition
	values     *vec.Batch // what they read: the scope's columns
	gathered   *vec.Batch
	passed     vec.Mask
	kept       []uint32
}

type condition struct {
	eval.Expr
	places []int
}

func (j *join) newMatcher(w *flow.Worker) *matcher {
	m := &matcher{join: j, packer: packer{packing: &j.index.packing}}
	for i := range j.index.fields {
		m.readers = append(m.readers, j.index.fields[i].newReader())
	}
	if b := j.band; b != nil {
		m.hints = new([hintCount]uint32)
		if m.sorted = (floors{bound: b.sorted, expr: j.scope.Compile(w, b.sorted.probe)}); b.second != nil {
			m.second = floors{bound: b.second, expr: j.scope.Compile(w, b.second.probe)}
		}
	}
	columns := slices.Concat(j.probe.Columns, j.build.Columns)
	m.values, m.gathered = flow.NewBatch(columns), flow.NewBatch(columns)
	for _, e := range j.conds {
		cond := condition{Expr: j.scope.Compile(w, e)}
		for _, c := range plan.ColumnsOf(e) {
			cond.places = append(cond.places, slices.Index(columns, c))
		}
		m.conditions = append(m.conditions, cond)
	}
	return m
}

// start finds the candidates of a batch's rows.
func (m *matcher) start(b *vec.Batch) {
	rows := m.packer.pack(b.Rows, func(i int) ([]int64, vec.Mask) {
		v := b.Cols[m.probe.keyPlaces[i]]
		return m.readers[i].read(v), v.Valid
	})
	if c, ok := m.Cond.(*plan.Const); ok && !plan.Equal(c, plan.And()) {
		rows = nil
	}
	m.hits, m.numbers = vec.Sized(m.hits, len(rows)), vec.Sized(m.numbers, len(rows))
	n := m.index.set.find(m.hits, m.numbers, m.packer.words, rows)
	m.batch, m.hits, m.numbers, m.next, m.inOrder = b, m.hits[:n], m.numbers[:n], 0, nil
	starts := m.index.starts
	if starts == nil {
		return
	}
	m.spans = vec.Sized(m.spans, n)
	for i, number := range m.numbers {
		m.spans[i] = span{starts[number], starts[number+1]}
	}
	if m.band != nil {
		m.narrow()
	}
}

func (m *matcher) narrow() {
	if m.sorted.read(m.batch); m.band.second != nil {
		m.second.read(m.batch)
	}
	for i, row := range m.hits {
		s, hint := &m.spans[i], &m.hints[m.numbers[i]%hintCount]
		*s = m.band.narrow(*s, m.sorted.least[row], *hint)
		if *hint = s.from; m.second.bound != nil {
			s.from = m.band.seek(*s, m.second.least[row])
		}
	}
	m.keepHits(func(row uint32, _ *span) bool { return !m.sorted.isNull(row) && !m.second.isNull(row) })
}

// keepHits drops the hits that have no candidates left, or that keep refuses.
func (m *matcher) keepHits(keep func(row uint32, s *span) bool) {
	n := 0
	for i, row := range m.hits {
		if s := &m.spans[i]; keep(row, s) && s.from < s.to {
			m.hits[n], m.spans[n] = row, *s
			n++
		}
	}
	m.hits, m.spans, m.next = m.hits[:n], m.spans[:n], 0
}

// more reports whether the batch has candidates left.
func (m *matcher) more() bool { return m.next < len(m.hits) }

// settled returns the first probe row that may yet have matches.
func (m *matcher) settled() uint32 {
	if m.more() {
		return m.hits[m.next]
	}
	return uint32(m.batch.Rows)
}

// all is the quota that pairs a probe row with every one of its candidates.
const all = vec.BatchRows + 1

// match pairs up to a batch of candidates, at most quota for each probe row, and
// keeps those that meet the conditions.
func (m *matcher) match(quota int) error {
	if m.index.starts == nil {
		m.pairUnique()
	} else {
		m.pair(quota)
	}
	for i := 0; i < len(m.conditions) && len(m.probeRows) > 0; i++ {
		if err := m.apply(m.conditions[i]); err != nil {
			return err
		}
	}
	if m.marks != nil {
		m.marks.add(m.buildRows)
	}
	return m.op.Err()
}

func (m *matcher) pairUnique() {
	// The pairs take the place of the hits, which are all used at once.
	m.probeRows, m.buildRows, m.next = m.hits, m.numbers, len(m.hits)
	if rows, found := m.index.rows, m.buildRows; rows != nil {
		for i, number := range found {
			found[i] = rows[number]
		}
	}
}

func (m *matcher) pair(quota int) {
	probe, build := m.probeRows[:0], m.buildRows[:0]
	sorts := m.band != nil && m.Kind.Pairs() && m.keepsOrder()
	for m.more() && len(build) < vec.BatchRows {
		if m.band == nil && m.spans[m.next].to-m.spans[m.next].from == 1 {
			probe, build = m.pairSingles(probe, build)
			continue
		}
		row, s, room := m.hits[m.next], &m.spans[m.next], min(quota, vec.BatchRows-len(build))
		if sorts {
			build = m.takeInOrder(build, row, s, room)
		} else {
			build = m.take(build, row, s, room)
		}
		for len(probe) < len(build) {
			probe = append(probe, row)
		}
		if quota != all || s.from == s.to && len(m.inOrder) == 0 {
			m.next++
		}
	}
	m.probeRows, m.buildRows = probe, build
}

// pairSingles pairs the next rows for as long as they have one candidate each, in a loop
// short enough for its misses of the cache to overlap.
func (m *matcher) pairSingles(probe, build []uint32) (_, _ []uint32) {
	next, end, rows := m.next, min(len(m.hits), m.next+vec.BatchRows-len(build)), m.index.rows
	for ; next < end && m.spans[next].to-m.spans[next].from == 1; next++ {
		build = append(build, rows[m.spans[next].from])
		m.spans[next].from++
	}
	probe, m.next = append(probe, m.hits[m.next:next]...), next
	return probe, build
}

// take moves up to n of a probe row's candidates from their span to dst.
func (m *matcher) take(dst []uint32, row uint32, s *span, n int) []uint32 {
	if m.second.bound == nil {
		from := s.from
		s.from += uint32(min(n, int(s.to-from)))
		return append(dst, m.index.rows[from:s.from]...)
	}
	for least := m.second.least[row]; n > 0; n-- {
		if s.from = m.band.seek(*s, least); s.from == s.to {
			break
		}
		dst = append(dst, m.index.rows[s.from])
		s.from++
	}
	return dst
}

// takeInOrder is take in the build side's order, where a band has another.
func (m *matcher) takeInOrder(dst []uint32, row uint32, s *span, n int) []uint32 {
	if len(m.inOrder) == 0 {
		m.spare = m.take(m.spare[:0], row, s, m.held.Rows+1)
		slices.Sort(m.spare)
		m.inOrder = m.spare
	}
	taken := m.inOrder[:min(n, len(m.inOrder))]
	m.inOrder = m.inOrder[len(taken):]
	return append(dst, taken...)
}

// apply keeps the pairs for which a condition is true.
func (m *matcher) apply(cond condition) (err error) {
	whole := slices.Equal(m.probeRows, everyRow[:m.batch.Rows])
	for _, place := range cond.places {
		v := m.gathered.Cols[place]
		switch width := len(m.batch.Cols); {
		case place >= width:
			m.gatherBuild(v, m.held.Cols[place-width], m.buildRows)
		case whole:
			v = m.batch.Cols[place]
		default:
			v.Gather(m.batch.Cols[place], m.probeRows)
		}
		m.values.Cols[place] = v
	}
	m.values.Rows = len(m.probeRows)
	if m.passed, err = eval.Select(m.passed, cond.Expr, m.values); err != nil || asm.Count(m.passed) == m.values.Rows {
		return err
	}
	m.kept = asm.Rows(m.kept[:0], m.passed)
	for i, pair := range m.kept {
		m.probeRows[i], m.buildRows[i] = m.probeRows[pair], m.buildRows[pair]
	}
	m.probeRows, m.buildRows = m.probeRows[:len(m.kept)], m.buildRows[:len(m.kept)]
	return nil
}

// gatherBuild makes dst some rows of a build column, whose last gathering it
// still holds. Copies of a single row need not be made again.
func (j *join) gatherBuild(dst, column *vec.Vector, rows []uint32) {
	if j.held.Rows > 1 || dst.Len() != len(rows) || dst.MayHaveNulls() {
		dst.Gather(column, rows)
	}
}

// exists returns a mask, in dst's memory, of the batch's rows that have a match.
// It tries ever more of a row's candidates at a time, until one does.
func (m *matcher) exists(dst vec.Mask) (vec.Mask, error) {
	dst = dst.Cleared(m.batch.Rows)
	if len(m.conditions) == 0 {
		setAll(dst, m.hits)
		return dst, nil
	}
	for quota := 1; m.more(); quota = min(4*quota, vec.BatchRows) {
		for m.more() {
			if err := m.match(quota); err != nil {
				return nil, err
			}
			setAll(dst, m.probeRows)
		}
		if m.index.starts != nil {
			m.keepHits(func(row uint32, _ *span) bool { return !dst.Get(int(row)) })
		}
	}
	return dst, nil
}

func setAll(mask vec.Mask, rows []uint32) {
	for _, row := range rows {
		mask.Set(int(row))
	}
}

// mark marks the build rows that a probe batch matches.
func (m *matcher) mark(b *vec.Batch) error {
	m.start(b)
	if rows := m.index.rows; m.HoldLeft && m.index.starts != nil {
		// The rows that are marked already need no second match.
		m.keepHits(func(_ uint32, s *span) bool {
			if len(m.conditions) == 0 && !m.marks.has(rows[s.to-1]) {
				m.marks.add(rows[s.from:s.to])
			}
			for len(m.conditions) > 0 && s.from < s.to && m.marks.has(rows[s.from]) {
				s.from++
			}
			return len(m.conditions) > 0
		})
	}
	for m.more() {
		if err := m.match(all); err != nil {
			return err
		}
	}
	return nil
}
