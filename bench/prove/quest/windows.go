package quest

import (
	"fmt"

	"github.com/tsdb/tsdb/bench/prove"
)

func (g *grammar) windows() string {
	s := g.source("")
	items := g.several(2, s.window)
	if g.OneIn(10) { // beside lead, QuestDB gets other frames wrong
		g.uses("window ranking, lag and lead")
		items = []string{s.pick("lead({$double|$id}{|, 2|, 3, 0})", "lead($double) IGNORE NULLS") + g.choose(" OVER ({|PARTITION BY sym }ORDER BY ts)")}
	}
	return "SELECT id, " + named(items) + " FROM " + s.Name + s.where()
}

func (s source) window() string {
	partition := s.choose("{|PARTITION BY sym |PARTITION BY k |PARTITION BY sym, k }")
	over := " OVER (" + partition + "ORDER BY ts"
	call := s.pick("{sum|avg}($summable)", "{min|max|first_value|last_value}({$double|$id})", "count({*|$double})", "last_value($double) IGNORE NULLS")
	// Without a partition, QuestDB looks past the frame for a first value.
	if partition != "" && s.OneIn(8) {
		call = s.fill("first_value($double) IGNORE NULLS")
	}
	switch s.Roll(6) {
	case 0:
		s.uses("window ranking, lag and lead")
		if partition == "" && s.OneIn(2) { // QuestDB's ranks within partitions can be garbage
			return s.choose("{rank|dense_rank}()") + over + ")"
		}
		return s.pick("row_number()", "lag({$double|$id}{|, 2|, 3, 0})", "lag($double) IGNORE NULLS") + over + ")"
	case 1:
		s.uses("window ROWS")
		return call + over + s.choose(" {ROWS BETWEEN {3|10|UNBOUNDED} PRECEDING AND {CURRENT ROW|1 PRECEDING|2 PRECEDING}|ROWS 2 PRECEDING|CUMULATIVE})")
	case 2:
		s.uses("EMA")
		return s.exponentialAverage() + over + ")"
	}
	s.uses("window RANGE")
	near, far := s.length("UTsmhd"), s.length("UTsmhd")
	if near.duration() > far.duration() {
		near, far = far, near
	}
	end := fmt.Sprintf("'%d' %s PRECEDING", near.count, near.word)
	// QuestDB ends a frame at the row itself, and tsdb at its last peer.
	if !s.hasTies() && s.OneIn(2) {
		end = "CURRENT ROW"
	}
	return fmt.Sprintf("%s%s RANGE BETWEEN '%d' %s PRECEDING AND %s)", call, over, far.count, far.word, end)
}

// exponentialAverage goes by time only without ties or skipped rows. QuestDB starts
// afresh at a tie, and forgets the time that passed before a row that it skips.
func (s source) exponentialAverage() string {
	if s.hasTies() || s.OneIn(3) {
		return s.fill("avg(abs($double), {'alpha', {0.5|0.1|1}|'period', {3|10|1}}{||, $id})")
	}
	s.uses("EMA over time")
	l := s.length("Tsmhd")
	return s.fill(fmt.Sprintf("avg(abs(coalesce($double, 1)), '%s', %d{||, $id + 1})", l.word, l.count))
}

func (s source) hasTies() bool {
	for i := 1; i < len(s.Rows); i++ {
		if s.Rows[i][prove.Time] == s.Rows[i-1][prove.Time] {
			return true
		}
	}
	return false
}
