package quest

import (
	"fmt"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/prove"
)

// aggregate may give any type.
func (s source) aggregate() string {
	switch s.Roll(5) {
	case 1:
		return s.pick("{first|last|first_not_null|last_not_null}({$id|$int|$double|$text|$time})", "{min|max}($time)", "count_distinct({$int|$text})")
	case 2:
		s.uses("vwap, twap")
		return s.pick("vwap($summable, {$id|$summable})", "twap($summable, $ts)")
	case 3:
		return s.pick("{ksum|nsum}($summable)", "{stddev_samp|stddev_pop|var_samp|var_pop}($id * 0.5)", "{arg_min|arg_max}($double, $id)",
			"weighted_avg($summable, $id + 1)", "{bit_and|bit_or|bit_xor}($int)", "max($id) - min($id)")
	}
	return s.numericAggregate()
}

func (s source) numericAggregate() string {
	return s.pick("count(*)", "{sum|min|max|avg|count|first|last}($int)", "{sum|avg}($summable)", "{min|max|first|last|count}($double)")
}

var zones = "{Europe/Berlin|America/New_York|Europe/London|Asia/Kolkata|Australia/Sydney|Asia/Kathmandu|UTC|+02:00|-03:30}"

// sampling is a SAMPLE BY query while it is drawn.
type sampling struct {
	source
	stride                    length
	keys, mode                string
	measures                  []string
	filling, bounds, aligning string
}

func (g *grammar) sampleBy() string {
	s := &sampling{source: g.source(""), keys: g.choose("{|||sym, |k, |sym, k, }")}
	if s.stride = s.length("UTsmhdwMy"); s.stride.letter == "w" && s.moment().Year() == 1970 {
		s.stride = s.length("hd") // QuestDB takes an origin at the epoch for none, and so starts on Monday
	}
	g.uses("SAMPLE BY")
	g.uses("SAMPLE BY unit " + s.stride.letter)
	if s.keys != "" {
		g.uses("SAMPLE BY keys")
		g.unordered = true
	}
	s.drawMeasures()
	s.drawBounds()
	s.drawAlignment()
	where := ""
	if s.bounds == "" || s.mode == "" { // QuestDB does not fill FROM-TO properly if it holds no row
		where = s.where()
	}
	head := "SELECT ts, " + s.keys + named(s.measures) + " FROM " + s.Name + where + " SAMPLE BY " + s.stride.String() + s.bounds
	if s.mode == "LINEAR" && s.keys != "" {
		return s.withinEachKey(head+s.filling+s.aligning, head+s.aligning)
	}
	if strings.Contains(s.aligning, "ZONE") { // under LIMIT, QuestDB loses these buckets' order
		return head + s.filling + s.aligning
	}
	return head + s.filling + s.aligning + g.limit()
}

// withinEachKey leaves out the buckets before a key's first row and after its last,
// where QuestDB extrapolates.
func (s *sampling) withinEachKey(filled, unfilled string) string {
	on, present := "", ""
	for key := range strings.FieldsFuncSeq(s.keys, func(c rune) bool { return c == ',' || c == ' ' }) {
		on += fmt.Sprintf(" AND f.%s = e.%[1]s", key)
		present += " AND f." + key + " IS NOT NULL"
	}
	return fmt.Sprintf("SELECT f.* FROM (%s) f JOIN (SELECT %smin(ts) lo, max(ts) hi FROM (%s)) e ON %s WHERE f.ts >= e.lo AND f.ts <= e.hi%s",
		filled, s.keys, unfilled, strings.TrimPrefix(on, " AND "), present)
}

func (s *sampling) drawMeasures() {
	defer s.Part()()
	s.mode = s.choose("{|||NONE|NULL|NULL|PREV|PREV|LINEAR|LINEAR|constant|list}")
	if s.mode == "" {
		s.measures = s.several(3, s.aggregate)
		return
	}
	s.uses("FILL " + s.mode)
	s.measures = s.several(3, s.numericAggregate)
	// QuestDB would interpolate from a NULL integer. A line through zero has no relative accuracy.
	if s.mode == "LINEAR" {
		s.measures = s.several(3, func() string {
			return s.pick("count(*)", "{sum|min|max|avg|first|last}($id)", "{sum|avg|min|max|first|last}(abs($double))")
		})
	}
	fill := s.mode
	if each := map[string]string{"constant": "{0|7|100}", "list": "{NULL|PREV|0|42}"}[s.mode]; each != "" {
		fill = s.choose(strings.Repeat(", "+each, len(s.measures))[2:])
	}
	s.filling = " FILL(" + fill + ")"
}

func (s *sampling) drawBounds() {
	defer s.Part()()
	if !s.OneIn(2) || s.keys != "" || s.mode == "LINEAR" || len(s.Rows) == 0 {
		return
	}
	// By these, QuestDB fills neither up to TO, nor before the first row, nor in months from FROM.
	onlyFrom := s.mode == "PREV" || s.mode == "list" || strings.Contains(s.filling, ",")
	// It also miscounts strides of several years from FROM.
	if onlyFrom && s.stride.about > week || s.stride.letter == "y" && s.stride.count > 1 {
		return
	}
	s.uses("SAMPLE BY FROM-TO")
	grain := min(s.stride.about, day)
	row := s.moment()
	from := row.Add(-time.Duration(s.Roll(4)) * s.stride.duration()).Truncate(grain)
	if s.stride.about > week && from.Day() > 28 { // QuestDB starts no bucket in a shorter month
		from = from.AddDate(0, 0, -3)
	}
	if from.Unix() < 0 {
		from = time.Unix(0, 0).UTC()
	}
	to := row.Truncate(grain).Add(time.Duration(1+s.Roll(20))*s.stride.duration() + time.Duration(s.Roll(2))*grain)
	if onlyFrom {
		s.bounds = " FROM " + literal(s.Rows[0][prove.Time].(time.Time).Truncate(grain))
		return
	}
	s.bounds = prove.Pick(s.Dice, " FROM "+literal(from)+" TO "+literal(to), " FROM "+literal(from), " TO "+literal(to))
}

func (s *sampling) drawAlignment() {
	defer s.Part()()
	// QuestDB starts no bucket before 1970, ignores a zone under LINEAR, and mislabels
	// shifted buckets under FROM-TO.
	canShift := s.moment().Year() > 1970 && s.mode != "LINEAR" && s.bounds == ""
	switch kind := s.Roll(5); {
	case kind == 1:
		s.aligning = " ALIGN TO CALENDAR"
	case kind == 2 && s.bounds == "" && s.stride.about <= week: // it counts months from January
		s.uses("SAMPLE BY first observation")
		s.aligning = " ALIGN TO FIRST OBSERVATION"
	case kind == 3 && canShift:
		s.uses("SAMPLE BY time zone")
		s.aligning = " ALIGN TO CALENDAR" + s.zone()
	case kind == 4 && canShift && s.stride.about < week: // it starts weeks on Thursdays, and can hang on years
		s.uses("SAMPLE BY offset")
		s.aligning = s.choose(" ALIGN TO CALENDAR{||" + s.zone() + "} WITH OFFSET '{00:15|02:00|00:01|-00:20|09:30}'")
	}
}

// zone draws a TIME ZONE. QuestDB 9.3.4 cuts buckets shorter than a day by the wall
// clock, where tsdb goes by standard time, and its FILL overlooks changes of the
// clocks. Such queries get a named zone only where that makes no difference.
func (s *sampling) zone() string {
	name := s.choose(zones)
	if place, err := time.LoadLocation(name); err == nil && (s.stride.about < day || s.mode != "") {
		at := s.moment().In(place)
		start, end := at.ZoneBounds()
		reach := s.span() + 2*s.stride.duration()
		steady := at.Sub(start) > reach && (end.IsZero() || end.Sub(at) > reach)
		if !steady || at.IsDST() && s.stride.about < day && time.Hour%s.stride.duration() != 0 {
			name = "+01:00"
		}
	}
	return " TIME ZONE '" + name + "'"
}
