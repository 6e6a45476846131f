package quest

import (
	"strings"
	"time"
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

func (g *grammar) sampleBy() string {
	s := g.source("")
	g.uses("SAMPLE BY")
	stride := s.length("UTsmhdwMy")
	g.uses("SAMPLE BY unit " + stride.letter)
	keys := g.choose("{|||sym, |k, |sym, k, }")
	if keys != "" {
		g.uses("SAMPLE BY keys")
		g.unordered = true
	}
	measures, fill := s.measuresAndFill()
	bounds, align := "", ""
	if g.OneIn(3) && keys == "" {
		bounds = s.fromTo(stride)
	}
	switch g.Roll(6) {
	case 1:
		align = " ALIGN TO CALENDAR"
	case 2:
		if bounds == "" {
			g.uses("SAMPLE BY first observation")
			align = " ALIGN TO FIRST OBSERVATION"
		}
	case 3:
		g.uses("SAMPLE BY time zone")
		align = g.choose(" ALIGN TO CALENDAR TIME ZONE '" + zones + "'")
	case 4:
		g.uses("SAMPLE BY offset")
		align = g.choose(" ALIGN TO CALENDAR{|| TIME ZONE '" + zones + "'} WITH OFFSET '{00:15|02:00|00:01|-00:20|09:30}'")
	}
	return "SELECT ts, " + keys + named(measures) + " FROM " + s.Name + s.where() + " SAMPLE BY " + stride.String() + bounds + fill + align + g.limit()
}

func (s source) measuresAndFill() (measures []string, fill string) {
	defer s.Part()()
	mode := s.choose("{|||NONE|NULL|NULL|PREV|PREV|LINEAR|LINEAR|constant|list}")
	if mode == "" {
		return s.several(3, s.aggregate), ""
	}
	s.uses("FILL " + mode)
	measures = s.several(3, s.numericAggregate)
	if mode == "constant" || mode == "list" {
		each := map[string]string{"constant": "{0|7|-1}", "list": "{NULL|PREV|0|42}"}[mode]
		mode = s.choose(strings.Repeat(", "+each, len(measures))[2:])
	}
	return measures, " FILL(" + mode + ")"
}

func (s source) fromTo(stride length) string {
	defer s.Part()()
	s.uses("SAMPLE BY FROM-TO")
	grain := min(stride.about, day)
	from := s.moment().Add(-time.Duration(s.Roll(4)) * stride.duration()).Truncate(grain)
	if from.Unix() < 0 {
		from = time.Unix(0, 0).UTC()
	}
	to := from.Add(time.Duration(1+s.Roll(20))*stride.duration() + time.Duration(s.Roll(2))*grain)
	return s.pick(" FROM "+literal(from)+" TO "+literal(to), " FROM "+literal(from), " TO "+literal(to))
}
