package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// MaxPeriods is how many ranges an interval literal may make, before those
// that touch are joined. With more, planning would outlast a cancellation.
const MaxPeriods = 100_000

// maxExpansion bounds the bytes that writing out a literal's brackets makes.
const maxExpansion = 100 * MaxPeriods

var errTooManyPeriods = fmt.Errorf("it makes more than %d ranges", MaxPeriods)

// ExchangeError reports an interval literal that needs an exchange's calendar.
type ExchangeError struct{ Code string }

func (e *ExchangeError) Error() string {
	return "the exchange calendar " + e.Code + " is not supported"
}

// periods reads an interval literal:
//
//	literal = (entry | '[' entry, ... ']' ['T' time]) ['@' zone] ['#' days] [';' duration [';' every ';' count]]
//	entry   = moment ['..' moment] ['@' zone] ['#' days]
//	moment  = (date | '$' name {('+' | '-') duration}) ['T' time]
//
// Brackets anywhere else list alternatives for a part of the text.
type periods struct {
	now  time.Time
	tick int64

	length, every duration // each is nil if absent
	count         int

	zones                   map[string]*time.Location
	ranges                  []Range
	entries, made, expanded int // counted against the limits
}

// setting is where, and on which days, an entry applies.
type setting struct {
	zone *time.Location
	days weekdays
}

// ParsePeriods returns the times that an interval literal selects, such as
// "2024-03", "$now - 1h..$now" or "[2024-01]T09:30@America/New_York#workday;6h30m".
func ParsePeriods(text string, now time.Time, tick int64) (Ranges, error) {
	p := &periods{now: now.UTC(), tick: tick, count: 1, zones: map[string]*time.Location{}}
	if err := p.literal(text); err != nil {
		return nil, fmt.Errorf("invalid interval '%.80s': %w", text, err)
	}
	return Union(p.ranges), nil
}

func (p *periods) literal(text string) error {
	text, durations, timed := strings.Cut(text, ";")
	if timed {
		if err := p.durations(strings.SplitN(durations, ";", 4)); err != nil {
			return err
		}
	}
	text, outer, err := p.cutSetting(text, setting{time.UTC, everyDay})
	if err != nil {
		return err
	}
	entries, times := text, ""
	if end := closing(text); strings.HasPrefix(text, "[") && end > 0 && strings.HasPrefix(text[end+1:], "T") {
		entries, times = text[:end+1], text[end+1:]
	}
	return p.expand(entries, func(entry string) error {
		return p.expand(times, func(clock string) error { return p.entry(entry, clock, outer) })
	})
}

func (p *periods) durations(parts []string) (err error) {
	if len(parts) != 1 && len(parts) != 3 {
		return errors.New("expected ;duration or ;duration;every;count")
	}
	if p.length, err = parseDuration(parts[0], false); err != nil || len(parts) == 1 {
		return err
	}
	if p.count, err = strconv.Atoi(strings.TrimSpace(parts[2])); err != nil || p.count < 1 {
		return fmt.Errorf("the count '%.20s' is not a positive whole number", parts[2])
	}
	p.every, err = parseDuration(parts[1], false)
	return err
}

// cutSetting takes any zone and days off the end of text, and changes s by them.
func (p *periods) cutSetting(text string, s setting) (_ string, _ setting, err error) {
	text, days, filtered := cutOutside(text, "#")
	if filtered {
		if s.days, err = parseWeekdays(days); err != nil {
			return "", s, err
		}
	}
	text, name, zoned := cutOutside(text, "@")
	if name = strings.TrimSpace(name); zoned {
		if p.zones[name] == nil {
			p.zones[name], err = LoadZone(name)
		}
		s.zone = p.zones[name]
	}
	return strings.TrimSpace(text), s, err
}

// entry adds one entry, at a time of day if one follows its list.
func (p *periods) entry(text, clock string, s setting) error {
	if p.entries++; p.entries > MaxPeriods { // even if the days leave none of them
		return errTooManyPeriods
	}
	clock, s, err := p.cutSetting(clock, s)
	if err != nil {
		return err
	}
	if text, s, err = p.cutSetting(text, s); err != nil {
		return err
	}
	var m moment
	if from, to, ranged := strings.Cut(text, ".."); ranged {
		m, err = p.stretch(from, to, s.zone)
		if m.wholeDays && strings.HasSuffix(to, businessDay) {
			s.days &= workdays
		}
	} else {
		date, own := cutTimeOfDay(text)
		clock = cmp.Or(own, clock)
		m, err = p.moment(date, s.zone)
	}
	if err != nil {
		return err
	}
	if clock == "" {
		return p.selectDays(m, s.days)
	}
	at, err := parseTimeOfDay(clock[1:])
	if err != nil {
		return err
	}
	return eachDay(m, s.days, func(day int64) error { return p.add(at.on(day, m.zone)) })
}

// selectDays adds m or, if the days or a duration make them differ, each of its days.
func (p *periods) selectDays(m moment, days weekdays) error {
	daily := m.wholeDays && p.length != nil && !p.length.negative()
	switch {
	case days == everyDay && !daily:
		return p.add(m)
	case !m.wholeDays && p.length != nil:
		if days.has(m.firstDay()) {
			return p.add(m)
		}
		return nil
	}
	return eachDay(m, days, func(day int64) error { return p.add(m.within(day)) })
}

// eachDay visits those of m's days that fall on some days of the week.
func eachDay(m moment, days weekdays, visit func(day int64) error) error {
	if days == 0 {
		return nil
	}
	for day, last := m.firstDay(), m.lastDay(); day <= last; day++ {
		if !days.has(day) {
			continue
		}
		if err := visit(day); err != nil {
			return err
		}
	}
	return nil
}

// add adds a moment with the literal's duration and repeats.
func (p *periods) add(m moment) error {
	for i := range int64(p.count) {
		if p.made++; p.made > MaxPeriods {
			return errTooManyPeriods
		}
		start, startErr := p.every.addTo(m.start, i, m.zone)
		end, err := p.every.addTo(m.end, i, m.zone)
		if err = cmp.Or(startErr, err); err != nil {
			return err
		}
		if p.length.negative() {
			end, err = p.length.addTo(end, 1, m.zone)
		} else if p.length != nil {
			end, err = p.length.addTo(start, 1, m.zone)
		}
		if err != nil {
			return err
		}
		p.addInstants(start, end)
	}
	return nil
}

// addInstants adds the ticks from start to before end, as far as there are any.
func (p *periods) addInstants(start, end time.Time) {
	before, startFits := p.tickOf(start.Add(-1))
	last, endFits := p.tickOf(end.Add(-1))
	switch {
	case before == math.MaxInt64, !endFits && last < 0:
	case !startFits && before < 0:
		p.ranges = append(p.ranges, Range{math.MinInt64, last})
	default:
		p.ranges = append(p.ranges, Range{before + 1, last})
	}
}

func (p *periods) tickOf(t time.Time) (int64, bool) {
	return join(t.Unix(), int64(t.Nanosecond()), p.tick)
}
