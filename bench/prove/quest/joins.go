package quest

import (
	"fmt"
	"strings"

	"github.com/tsdb/tsdb/bench/prove"
)

// sides picks the tables of a join, as a and b.
func (g *grammar) sides() (left, right source) {
	left, right = g.source("a."), g.source("b.")
	// QuestDB may scan one side for each row of the other.
	if len(left.Rows)*len(right.Rows) > 10_000_000 {
		left.Table = g.tables[0]
	}
	return left, right
}

// input is the table, or some of its rows.
func (s source) input() string {
	defer s.Part()()
	alias := " " + strings.TrimSuffix(s.prefix, ".")
	if !s.OneIn(3) {
		return s.Name + alias
	}
	s.prefix = ""
	return "(SELECT * FROM " + s.Name + " WHERE " + s.condition() + ")" + alias
}

// on joins by no key, one or two. In QuestDB NULL keys match, so tsdb is told that
// they do, unless neither table has one.
func (g *grammar) on(left, right source) string {
	keys := prove.Pick(g.Dice, nil, []int{prove.Symbol}, []int{prove.Symbol}, []int{prove.Key}, []int{prove.Symbol, prove.Key})
	if keys == nil {
		return ""
	}
	var conditions []string
	for _, key := range keys {
		operator := "="
		if left.hasNull(key) && right.hasNull(key) {
			operator = prove.Either("IS NOT DISTINCT FROM", "=")
		}
		conditions = append(conditions, fmt.Sprintf("a.%s %s b.%[1]s", left.Columns[key].Name, operator))
	}
	return " ON (" + strings.Join(conditions, " AND ") + ")"
}

func (s source) hasNull(column int) bool {
	for _, row := range s.Rows {
		if row[column] == nil {
			return true
		}
	}
	return false
}

func (g *grammar) asofJoin() string {
	left, right := g.sides()
	kind := g.choose("{ASOF|LT} JOIN")
	g.uses(kind)
	from := " FROM " + left.input() + " " + kind + " " + right.input() + g.on(left, right)
	if g.OneIn(2) {
		g.uses("TOLERANCE")
		from += " TOLERANCE " + right.length("UTsmhdw").String()
	}
	from += prove.Pick(g.Dice, left, left, right).whereByValue()
	if g.OneIn(4) {
		return "SELECT a.ts, " + named(g.several(2, right.numericAggregate)) + from + " SAMPLE BY " + left.length("smhd").String()
	}
	return "SELECT a.id, a.ts, " + named([]string{"b.id", "b.ts", right.pick("$text", "$double", "$int")}) + from + g.limit()
}

// whereByValue is for a side whose time may be NULL.
func (s source) whereByValue() string {
	if s.prefix == "a." {
		return s.where()
	}
	return s.fill("{| WHERE $int {>|<} 2| WHERE $id IS {NOT |}NULL| WHERE $text = 'a'}")
}

func (g *grammar) spliceJoin() string {
	left, right := g.sides()
	g.uses("SPLICE JOIN")
	from := left.input() + " SPLICE JOIN " + right.input()
	// QuestDB misses a match if the other side's next row has another key.
	if g.OneIn(3) {
		only := g.choose(" WHERE sym = {'a'|'b'})")
		from = "(" + left.Name + only + " a SPLICE JOIN (" + right.Name + only + " b ON (sym)"
	}
	return "SELECT " + named([]string{"a.id", "a.ts", "b.id", "b.ts"}) + " FROM " + from
}

func (g *grammar) windowJoin() string {
	left, right := g.sides()
	g.uses("WINDOW JOIN")
	near, far := right.length("UTsmhd"), right.length("UTsmhd")
	if near.duration() > far.duration() {
		near, far = far, near
	}
	frame := fmt.Sprintf(prove.Pick(g.Dice,
		"%[1]s PRECEDING AND %[2]s FOLLOWING", "%[2]s PRECEDING AND %[1]s PRECEDING", "%[1]s FOLLOWING AND %[2]s FOLLOWING",
		"%[1]s PRECEDING AND CURRENT ROW", "CURRENT ROW AND %[2]s FOLLOWING", "a.id seconds PRECEDING AND %[1]s FOLLOWING",
	), near.words(), far.words())
	prevailing := g.choose("{ EXCLUDE PREVAILING| INCLUDE PREVAILING|}")
	g.uses("WINDOW JOIN" + prevailing)
	return "SELECT a.id, a.ts, " + named(g.several(3, right.numericAggregate)) + " FROM " + left.Name + " a WINDOW JOIN " + right.Name + " b" +
		g.on(left, right) + " RANGE BETWEEN " + frame + prevailing +
		// QuestDB bounds the right side wrongly by a list of the left's periods.
		prove.Pick(g.Dice, "", " WHERE "+left.conditionOnValues(), left.fill(" WHERE $ts {>=|<} ")+literal(left.moment()))
}

func (g *grammar) horizonJoin() string {
	left, right := g.sides()
	g.uses("HORIZON JOIN")
	g.unordered = true
	step := right.length("UTsmhd")
	times := func(n int) string { return length{n * step.count, step.unit}.String() }
	offsets := prove.Pick(g.Dice,
		"LIST (0)", "LIST ("+times(-1)+", 0, "+times(1)+", "+times(5)+")",
		"RANGE FROM "+times(0)+" TO "+times(3)+" STEP "+times(1), "RANGE FROM "+times(-3)+" TO "+times(4)+" STEP "+times(2),
	)
	measures := g.several(3, func() string {
		return right.pick("count(*)", "{sum|min|max|avg|count}($int)", "{sum|avg}($summable)", "sum($id - a.id)", "max(h.timestamp)")
	})
	return "SELECT " + g.choose("{h.offset, |h.offset, a.sym, |a.id, h.offset, |b.k, |}") + named(measures) + " FROM " + left.Name + " a HORIZON JOIN " +
		right.Name + " b" + g.on(left, right) + " " + offsets + " AS h" + left.where()
}
