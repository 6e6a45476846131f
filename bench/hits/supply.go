package hits

import "github.com/tsdb/tsdb/bench/synth"

// quota makes a random event happen to an exact share of the rows, at any row
// count: the further it falls behind, the likelier it becomes.
type quota struct{ owed float64 }

// quotaSlack is the debt at which the event is certain. Less makes events
// evenly spaced; more misses the share in small files.
const quotaSlack = 16

func (q *quota) earn(share float64) { q.owed += share }
func (q *quota) charge()            { q.owed-- }
func (q *quota) due(u float64) bool { return u*quotaSlack < q.owed }

func (q *quota) spend(u float64) bool {
	due := q.due(u)
	if due {
		q.charge()
	}
	return due
}

// profile describes a text column of the real table.
type profile struct {
	distinct, filled    float64 // shares of all rows
	perRow, perDistinct float64 // mean bytes
}

var (
	urlProfile      = profile{distinct: 0.183, filled: 0.999, perRow: 90, perDistinct: 184}
	refererProfile  = profile{distinct: 0.197, filled: 0.81, perRow: 67, perDistinct: 136}
	titleProfile    = profile{distinct: 0.094, filled: 0.85, perRow: 95, perDistinct: 133}
	originalProfile = profile{distinct: 0.085, filled: 0.17, perRow: 53, perDistinct: 340}
	phraseProfile   = profile{distinct: 0.06, filled: 0.132, perRow: 7, perDistinct: 65}
)

// shelvedShare is the part of a column's distinct values that may recur.
const shelvedShare = 0.3

// meanBytes solves for the length of each kind of value: those that recur are
// shorter, which is why the mean per row is below the mean per distinct value.
func (p profile) meanBytes(k kind) float64 {
	recurring := (p.perRow - p.distinct*p.perDistinct) / (p.filled - p.distinct)
	if k == oneOff {
		return (p.perDistinct - shelvedShare*recurring) / (1 - shelvedShare)
	}
	return recurring
}

type kind uint8

const (
	blank     kind = iota
	favourite      // the commonest value of its shelf
	shelved        // may recur
	oneOff         // appears once
)

// item stands for a text value, which is a function of it.
type item struct {
	key    uint64
	serial uint32 // among the one-offs of its column
	kind   kind
}

// shelf is the recurring values of one site's column, or of a whole column.
type shelf struct {
	key      uint64
	top      float64 // the favourite's share of the non-empty rows
	flatness float64 // of the popularity of the others
	size     int     // values so far, the favourite included
}

// supply deals out the values of one text column according to its profile.
type supply struct {
	profile
	fill, fresh quota
	oneOffs     uint32
}

// impose accounts for a row that is blank or repeats a value by the caller's choice.
func (s *supply) impose(it item) item {
	s.fill.earn(s.filled)
	s.fresh.earn(s.distinct)
	if it.kind != blank {
		s.fill.charge()
	}
	return it
}

func (s *supply) next(from *shelf, r synth.Rand) item {
	s.fill.earn(s.filled)
	s.fresh.earn(s.distinct)
	switch {
	case !s.fill.spend(r.Float()):
		return item{}
	case from.size == 0:
		s.fresh.charge()
		from.size++
	case r.Chance(from.top):
	case s.fresh.spend(r.Float()):
		return s.invent(from, r)
	case from.size > 1:
		return from.item(1 + synth.Skewed(r.Float(), from.size-1, from.flatness))
	}
	return item{key: from.key, kind: favourite}
}

func (s *supply) invent(onto *shelf, r synth.Rand) item {
	if r.Chance(shelvedShare) {
		onto.size++
		return onto.item(onto.size - 1)
	}
	s.oneOffs++
	return item{key: synth.Mix(^onto.key, uint64(s.oneOffs)), serial: s.oneOffs, kind: oneOff}
}

func (s *shelf) item(rank int) item {
	return item{key: synth.Mix(s.key, uint64(rank)), kind: shelved}
}
