package quest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/prove"
	"github.com/tsdb/tsdb/vec"
)

// grammar draws one query.
type grammar struct {
	*prove.Dice
	tables    []*prove.Table // those with a designated timestamp
	features  []string
	unordered bool
}

// Query implements [prove.Peer].
func (Peer) Query(d *prove.Dice, tables []*prove.Table) prove.Query {
	g := &grammar{Dice: d, tables: slices.DeleteFunc(slices.Clone(tables), func(t *prove.Table) bool { return t.Partition == "" })}
	text := prove.Pick(d,
		g.scan, g.scan, g.functions, g.functions, g.functions, g.sampleBy, g.sampleBy, g.sampleBy, g.sampleBy, g.sampleBy,
		g.latestOn, g.asofJoin, g.asofJoin, g.spliceJoin, g.windowJoin, g.windowJoin, g.horizonJoin,
		g.windows, g.windows, g.groupBy, g.pivot, g.declare, g.dedup,
	)()
	return prove.Query{Text: text, Ordered: !g.unordered, Features: g.features}
}

func (g *grammar) uses(feature string) { g.features = append(g.features, feature) }

// choose resolves each {a|b|c} in a template to one of its choices. They nest.
func (g *grammar) choose(template string) string {
	for {
		end := strings.IndexByte(template, '}')
		if end < 0 {
			return template
		}
		start := strings.LastIndexByte(template[:end], '{')
		template = template[:start] + prove.Pick(g.Dice, strings.Split(template[start+1:end], "|")...) + template[end+1:]
	}
}

// several draws from one to most items.
func (g *grammar) several(most int, item func() string) []string {
	items := make([]string, 1+g.Roll(most))
	for i := range items {
		end := g.Part()
		items[i] = item()
		end()
	}
	return items
}

// named lists items as c0, c1 and so on, as QuestDB wants each name once.
func named(items []string) string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = fmt.Sprintf("%s AS c%d", item, i)
	}
	return strings.Join(list, ", ")
}

// source is a table as a query names it.
type source struct {
	*grammar
	*prove.Table
	prefix string // before a column's name
}

func (g *grammar) source(prefix string) source {
	t := prove.Pick(g.Dice, g.tables...)
	if len(t.Rows) == 0 {
		g.uses("an empty table")
	}
	return source{g, t, prefix}
}

// column picks a column of one of the types, or else gives the fallback.
func (s source) column(fallback string, types ...vec.Type) string {
	var names []string
	for _, c := range s.Columns {
		if slices.Contains(types, c.Type) {
			names = append(names, s.prefix+c.Name)
		}
	}
	if names == nil {
		return fallback
	}
	return prove.Pick(s.Dice, names...)
}

func (s source) integer() string { return s.column("", vec.Int, vec.Long) }
func (s source) double() string  { return s.column("("+s.prefix+"k * 0.25)", vec.Double) }
func (s source) text() string    { return s.column("", vec.Symbol, vec.Varchar) }
func (s source) instant() string { return s.column("", vec.Timestamp) }

// summable is a double whose sums are exact in any order, even where they cancel.
func (s source) summable() string {
	name := s.double()
	at := slices.IndexFunc(s.Columns, func(c prove.Column) bool { return s.prefix+c.Name == name })
	if at >= 0 && slices.ContainsFunc(s.Rows, func(r prove.Row) bool {
		x, _ := r[at].(float64)
		return math.Mod(x, 0.25) != 0
	}) {
		return "floor(" + name + ")"
	}
	return name
}

var hole = regexp.MustCompile(`\$[a-z]+`)

// fill resolves a template's choices, and puts a column in each of its holes.
func (s source) fill(template string) string {
	holes := map[string]func() string{
		"$int": s.integer, "$double": s.double, "$summable": s.summable, "$text": s.text, "$time": s.instant,
		"$id": func() string { return s.prefix + "id" },
		"$ts": func() string { return s.prefix + "ts" },
	}
	return hole.ReplaceAllStringFunc(s.choose(template), func(name string) string { return holes[name]() })
}

func (s source) pick(templates ...string) string { return s.fill(prove.Pick(s.Dice, templates...)) }

// moment is the time of a row, so that bounds and ties meet.
func (s source) moment() time.Time {
	if len(s.Rows) == 0 {
		return time.Date(2024, time.March, 1, 0, 0, 0, 0, time.UTC)
	}
	return s.Rows[s.Roll(1<<20)%len(s.Rows)][prove.Time].(time.Time)
}

// span is from the first row to the last, and at least a minute.
func (s source) span() time.Duration {
	if len(s.Rows) == 0 {
		return time.Minute
	}
	return max(time.Minute, s.Rows[len(s.Rows)-1][prove.Time].(time.Time).Sub(s.Rows[0][prove.Time].(time.Time)))
}

func literal(t time.Time) string { return t.Format("'2006-01-02T15:04:05.000000Z'") }

// length is a number of units of time.
type length struct {
	count int
	unit
}

type unit struct {
	letter, word string
	about        time.Duration
}

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var units = []unit{
	{"h", "hour", time.Hour}, {"m", "minute", time.Minute}, {"s", "second", time.Second}, {"T", "millisecond", time.Millisecond},
	{"U", "microsecond", time.Microsecond}, {"d", "day", day}, {"w", "week", week}, {"M", "month", 30 * day}, {"y", "year", 365 * day},
}

func (l length) String() string          { return fmt.Sprint(l.count, l.letter) }
func (l length) words() string           { return fmt.Sprintf("%d %ss", l.count, l.word) }
func (l length) duration() time.Duration { return time.Duration(l.count) * l.about }

// length draws one in the units with the given letters, on the scale of the table's rows.
func (s source) length(letters string) length {
	var fitting []length
	for _, u := range units {
		for _, count := range []int{1, 2, 3, 5, 7, 15, 30, 90, 250, 1500, 400_000} {
			l := length{count, u}
			if strings.Contains(letters, u.letter) && (count < 100 || u.about < time.Second) && l.duration() >= s.span()/300 &&
				(l.duration() <= s.span() || count <= 3 && u.about >= day && s.span() > 2*day) {
				fitting = append(fitting, l)
			}
		}
	}
	return prove.Pick(s.Dice, fitting...)
}
