package quest

import (
	"fmt"

	"github.com/tsdb/tsdb/bench/prove"
)

func (g *grammar) windows() string {
	s := g.source("")
	return "SELECT id, " + named(g.several(2, s.window)) + " FROM " + s.Name + s.where()
}

func (s source) window() string {
	over := s.choose(" OVER ({|PARTITION BY sym |PARTITION BY k |PARTITION BY sym, k }ORDER BY ts")
	call := s.pick("{sum|avg}($summable)", "{min|max|first_value|last_value}({$double|$id})", "count({*|$double})", "{first_value|last_value}($double) IGNORE NULLS")
	switch s.Roll(6) {
	case 0:
		s.uses("window ranking, lag and lead")
		return s.pick("row_number()", "rank()", "dense_rank()", "{lag|lead}({$double|$id}{|, 2|, 3, 0})", "{lag|lead}($double) IGNORE NULLS") + over + ")"
	case 1:
		s.uses("window ROWS")
		return call + over + s.choose(" {ROWS BETWEEN {3|10|UNBOUNDED} PRECEDING AND {CURRENT ROW|1 PRECEDING|2 PRECEDING}|ROWS 2 PRECEDING|CUMULATIVE})")
	case 2:
		s.uses("EMA")
		by := prove.Pick(s.Dice, "'alpha', {0.5|0.1|1}", "'period', {3|10|1}", "")
		if by == "" {
			l := s.length("Tsmhd")
			by = fmt.Sprintf("'%s', %d", l.word, l.count)
		}
		return s.fill("avg(abs($double), "+by+"{||, $id})") + over + ")"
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

func (s source) hasTies() bool {
	for i := 1; i < len(s.Rows); i++ {
		if s.Rows[i][prove.Time] == s.Rows[i-1][prove.Time] {
			return true
		}
	}
	return false
}
