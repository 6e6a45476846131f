package duck

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsdb/tsdb/bench/prove"
)

// timeSeries draws one of tsdb's own clauses, beside standard SQL that means the same.
func (g *grammar) timeSeries(r request) (scope, string) {
	defer g.Part()()
	t := g.pickTable(r.rows, true)
	if t == nil {
		return g.source(r)
	}
	s, sql := g.scan(t)
	s.repeats = r.repeats
	switch g.Roll(3) {
	case 0:
		return g.sampleBy(s, sql)
	case 1:
		return g.latestOn(s, sql)
	}
	return g.asof(s, sql, r)
}

// timeBound draws a condition of the sort that tsdb turns into ranges of a scan.
func (g *grammar) timeBound(ts expr) string {
	g.use("time bounds")
	at := someDay
	if ts.sample != nil {
		if stored, ok := ts.sample().(time.Time); ok {
			at = stored
		}
	}
	if g.OneIn(3) {
		period := prove.Pick(g.Dice, [2]string{"2006-01-02", "%Y-%m-%d"}, [2]string{"2006-01", "%Y-%m"}, [2]string{"2006-01-02T15", "%Y-%m-%dT%H"})
		return fmt.Sprintf("(%s(«%[2]s IN¦strftime(%[2]s, '%[3]s') =» '%[4]s'))", g.maybe("NOT "), ts.sql, period[1], at.Format(period[0]))
	}
	function := prove.Pick(g.Dice, "%s", "date_trunc('hour', %s)", "date_trunc('week', %s)", "CAST(%s AS DATE)", "year(%s)", "epoch_us(%s)",
		"time_bucket(INTERVAL '7 minutes', %s)", "(%s - INTERVAL '1 day')", "(%s + INTERVAL '1 month')", "last_day(%s)", "hour(%s)")
	return fmt.Sprintf("(%s %s %s)", fmt.Sprintf(function, ts.sql), g.comparison(), fmt.Sprintf(function, literal(timestamp, at).sql))
}

func (g *grammar) sampleBy(in scope, from string) (scope, string) {
	g.use("SAMPLE BY")
	stride := prove.Pick(g.Dice, [2]string{"1h", "1 hour"}, [2]string{"7s", "7 seconds"}, [2]string{"15m", "15 minutes"},
		[2]string{"1d", "1 day"}, [2]string{"3d", "3 days"}, [2]string{"1M", "1 month"})
	ts := in.columns[prove.Time].sql
	items := []string{prove.Either(ts, fmt.Sprintf("time_bucket(INTERVAL '%s', %s, TIMESTAMP '1970-01-01')", stride[1], ts)) + " AS ts"}
	q := relation{rows: in.rows, columns: []expr{{name: "ts", kind: timestamp}}}
	add := func(e expr) {
		e.name = g.newName("c")
		items, q.columns = append(items, e.sql+" AS "+e.name), append(q.columns, e)
	}
	if g.OneIn(2) {
		add(prove.Pick(g.Dice, in.columns[prove.Key:]...))
	}
	keys := len(items)
	for _, e := range several(g, 3, func() expr { return g.aggregate(in, g.anyKind(in), "") }) {
		add(e)
	}
	grouping := prove.Either("SAMPLE BY "+stride[0], "GROUP BY "+list([]string{"1", "2"}[:keys]))
	s, sql := g.aliased(fmt.Sprintf("(SELECT %s FROM %s%s %s)", list(items), from, g.where(in), grouping), q)
	if s.key = sqlOf(s.columns[:keys]); keys == 1 {
		s.order = s.key
	}
	return s, sql
}

// lastOfEach is DuckDB's clause that keeps the row of s that is last for each key.
func lastOfEach(s scope, keys ...string) string {
	return fmt.Sprintf(" QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s DESC, %s DESC) = 1", list(keys), s.order[0], s.order[1])
}

func (g *grammar) latestOn(in scope, from string) (scope, string) {
	g.use("LATEST ON")
	keys := slices.Compact(sqlOf(several(g, 2, func() expr { return prove.Pick(g.Dice, in.columns[prove.Key:]...) })))
	clause := prove.Either(" LATEST ON ts PARTITION BY "+list(keys), lastOfEach(in, keys...))
	s, sql := g.aliased(fmt.Sprintf("(SELECT * FROM %s%s%s)", from, g.where(in), clause), relation{rows: in.rows, columns: in.columns})
	s.key = []string{s.columns[prove.ID].sql}
	return s, sql
}

// asof gives DuckDB only the last of the right rows that tie, as it would take any of them.
func (g *grammar) asof(left scope, from string, r request) (scope, string) {
	g.use("ASOF JOIN")
	right, rightSQL := g.scan(g.pickTable(r.rows, true))
	leftTime, rightTime := left.columns[prove.Time].sql, right.columns[prove.Time].sql
	keys, equalities, on := []string{rightTime}, "", ""
	if column := prove.Pick(g.Dice, 0, prove.Key, prove.Symbol); column != 0 {
		equality := left.columns[column].sql + " = " + right.columns[column].sql
		keys, equalities, on = append(keys, right.columns[column].sql), equality+" AND ", " ON "+equality
	}
	alias := rightTime[:len(rightTime)-len(".ts")]
	source := prove.Either(rightSQL, fmt.Sprintf("(SELECT * FROM %s%s) AS %s", rightSQL, lastOfEach(right, keys...), alias))
	operator := prove.Pick(g.Dice, ">=", ">")
	explicit := fmt.Sprintf(" JOIN %s ON %s%s %s %s", source, equalities, leftTime, operator, rightTime)
	own := map[string]string{">=": " ASOF JOIN ", ">": " LT JOIN "}[operator] + rightSQL + on
	s := left
	s.columns = slices.Concat(left.columns, right.columns)
	return s, from + prove.Pick(g.Dice, prove.Either(own, " ASOF LEFT"+explicit), " ASOF LEFT"+explicit, " ASOF"+explicit)
}
