package quest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/prove"
)

func (s source) where() string {
	defer s.Part()()
	if !s.OneIn(2) {
		return ""
	}
	return " WHERE " + strings.Join(s.several(2, s.condition), s.choose("{ AND | AND | OR }"))
}

// condition is never true of a NULL by way of a negation: QuestDB has two-valued logic.
func (s source) condition() string {
	from, to := s.moment(), s.moment()
	if to.Before(from) {
		from, to = to, from
	}
	switch s.Roll(4) {
	case 1:
		return s.pick("$ts {>=|>|=|!=} "+literal(from), "$ts {<|<=} "+literal(to), "$ts {|NOT }BETWEEN "+literal(from)+" AND "+literal(to))
	case 2:
		s.uses("interval literal")
		period := s.period(from)
		// QuestDB finds no row outside a literal whose days are all filtered out.
		if s.OneIn(4) && !strings.Contains(period, "#") {
			return s.prefix + "ts NOT IN '" + period + "'"
		}
		return s.prefix + "ts IN '" + period + "'"
	}
	return s.conditionOnValues()
}

func (s source) conditionOnValues() string {
	return s.pick("$id % {2|3|7} {=|>} {0|1}", "$int {>|<|=|>=|<=} {1|2|5}", "$double {>|<} {0.5|2.25}", "$text = {'a'|'b'|'ab'|'none'}",
		"$text IN ('a', {'b'|'B'|'buy'})", "{$int|$text|$double} IS {NOT |}NULL", "$text {LIKE|ILIKE} {'a%'|'%b'|'_'}")
}

// period is an interval literal around a time.
func (s source) period(at time.Time) string {
	date, clock := at.Format(time.DateOnly), at.Format("T15:04")
	const anyZone = "{|@America/New_York|@Europe/London|@-03:00}"
	// QuestDB measures a duration by the wall clock, so none may meet a change of it.
	zone := anyZone
	if slices.Contains([]time.Month{time.March, time.April, time.October, time.November}, at.Month()) {
		zone = "{|@Asia/Tokyo|@-03:00}"
	}
	switch s.Roll(5) {
	case 1:
		return at.Format(s.choose("2006-01-02T15:04{|:05};")) + s.length("hms").String()
	case 2:
		return date + clock + ";" + s.length("hms").String() + ";" + s.length("hmsd").String() + s.choose(";{2|3|10}")
	case 3:
		return s.choose(fmt.Sprintf("%s{[%02d,%02d]|[01..%02[2]d]|[%02[2]d..%02[4]d]}", at.Format("2006-01-"), at.Day(), 1+s.Roll(28), max(at.Day(), 28))) +
			s.choose("{|{"+clock+"|T[09:00,14:30]}"+zone+";{90m|5h}}")
	case 4:
		return s.choose("{" + date + "{|" + clock + "}" + zone + "{|#workday|#weekend};6h30m|[" + at.Format("2006-01") + "]" + anyZone + "{|#workday|#weekend|#Mon,Thu,Sat}}")
	}
	return at.Format(prove.Pick(s.Dice, "2006-01-02", "2006-01-02T15", "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01", "2006"))
}

func (g *grammar) limit() string {
	defer g.Part()()
	if g.unordered || !g.OneIn(3) {
		return ""
	}
	g.uses("LIMIT")
	return g.choose(" LIMIT {3|0|1|1000|-1|-4|-1000|2, 7|0, 3|5, 1000|-7, -2|-1000, -3|2, -2|4, 4}")
}

func (g *grammar) scan() string {
	s := g.source("")
	g.uses("scan")
	return "SELECT id, ts, sym FROM " + s.Name + s.where() + g.choose("{||| ORDER BY ts, id| ORDER BY ts DESC, id DESC}") + g.limit()
}

func (g *grammar) latestOn() string {
	s := g.source("")
	g.uses("LATEST ON")
	g.unordered = true
	latest := " LATEST ON ts PARTITION BY " + s.pick("sym", "k", "sym, k", "$text", "$int")
	switch g.Roll(4) {
	case 1:
		return "SELECT id, ts FROM (SELECT * FROM " + s.Name + latest + ")" + s.where()
	case 2:
		return "SELECT id, ts FROM (SELECT * FROM " + s.Name + s.where() + ")" + latest
	}
	return "SELECT * FROM " + s.Name + s.where() + latest
}

func (g *grammar) groupBy() string {
	s := g.source("")
	g.uses("inferred GROUP BY")
	g.unordered = true
	// QuestDB gives no row for a lone min(ts) of none, and forgets bounds on the time under hour(ts).
	keys := g.choose("{count(*) AS total|sym|k|sym, k|minute(ts) AS m}, ")
	return "SELECT " + keys + named(g.several(3, s.aggregate)) + " FROM " + s.Name + s.where()
}

func (g *grammar) pivot() string {
	s := g.source("")
	g.uses("PIVOT")
	g.unordered = true
	measures := g.several(2, func() string {
		return s.pick("{sum|avg|min|max}($summable)", "{sum|min|max}($int)", "{first|last}($id)")
	})
	by := s.pick(
		"sym IN ('a', 'b'{|, 'none'|, 'ab' AS both_letters}){| GROUP BY k}", "k IN (0, 1{|, 2, 99}){| GROUP BY sym}", "sym IN ('a', 'b') k IN (1, 0)",
		"k IN (SELECT DISTINCT k FROM t0 WHERE k >= 0 ORDER BY k){| GROUP BY sym}")
	return "SELECT * FROM (SELECT * FROM " + s.Name + s.where() + ") PIVOT (" + named(measures) + " FOR " + by + ")"
}

func (g *grammar) declare() string {
	s := g.source("")
	g.uses("DECLARE")
	variables := "DECLARE @n := " + g.choose("{2|0|1 + 2}") + ", @name := " + g.choose("{'a'|'b'|lower('AB')}") + ", @since := " + literal(s.moment())
	return variables + s.pick(
		" SELECT id, $id + @n, @name FROM "+s.Name+" WHERE ts >= @since{| AND sym = @name| OR k = @n}",
		", @next := @n + 1 SELECT id, @next * 2 FROM "+s.Name+" WHERE k < @next",
		" SELECT id, @n + m FROM (DECLARE @n := 10 SELECT id, @n AS m FROM "+s.Name+" WHERE ts < @since)",
		", @value := $summable SELECT ts, sum(@value) FROM "+s.Name+" WHERE ts >= @since SAMPLE BY "+s.length("hms").String(),
		" WITH recent AS (SELECT * FROM "+s.Name+" WHERE ts > @since) SELECT id FROM recent WHERE sym = @name",
	)
}

// dedup writes overlapping rows to a new table, and reads what is left.
func (g *grammar) dedup() string {
	g.uses("DEDUP")
	g.unordered = true
	script := []string{
		"DROP TABLE IF EXISTS upserts",
		"CREATE TABLE upserts (id LONG, ts TIMESTAMP, k INT, sym SYMBOL, word VARCHAR) TIMESTAMP(ts) PARTITION BY MONTH WAL" +
			g.choose(" DEDUP UPSERT KEYS(ts{|, sym|, k|, sym, k|, word})"),
	}
	at := g.choose("{ts|timestamp_floor('10s', ts)|timestamp_floor('h', ts)|timestamp_floor('d', ts)}")
	script = append(script, g.several(3, func() string {
		s := g.source("")
		return "INSERT INTO upserts SELECT id, " + at + ", k, sym, " + s.text() + " FROM " + s.Name + s.where() + g.choose("{| ORDER BY id}")
	})...)
	return strings.Join(script, ";\n") + ";\n" + prove.Either("", "SELECT wait_wal_table('upserts');\n") + "SELECT * FROM upserts"
}
