package calendar

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tsdb/tsdb/internal/divide"
)

// moment is the instants from start to before end that a part of an interval
// literal names, and the zone whose calendar they follow.
type moment struct {
	start, end time.Time
	zone       *time.Location
	wholeDays  bool
}

// daysFrom returns a zone's days from first to before end.
func daysFrom(first, end int64, zone *time.Location) moment {
	return moment{midnight(first, zone), midnight(end, zone), zone, true}
}

func midnight(day int64, zone *time.Location) time.Time {
	return time.Unix(firstInstant(zone, day*secondsPerDay), 0)
}

// DayAt returns the day that it is in a zone at an instant.
func DayAt(t time.Time, zone *time.Location) int64 { day, _ := localDay(t, zone); return day }

// DayBounds returns the first time of a day in a zone, and that of the next day.
func DayBounds(day int64, zone *time.Location, tick int64) (start, end int64) {
	start, _ = join(midnight(day, zone).Unix(), 0, tick)
	end, _ = join(midnight(day+1, zone).Unix(), 0, tick)
	return start, end
}

// localDay returns the day in a zone at an instant, and the seconds on its clocks.
func localDay(t time.Time, zone *time.Location) (day, clock int64) {
	return divide.Floor(t.Unix()+offsetAt(zone, t.Unix()), secondsPerDay)
}

func (m moment) firstDay() int64 { return DayAt(m.start, m.zone) }

func (m moment) lastDay() int64 { return DayAt(m.end.Add(-1), m.zone) }

// within returns the part of m that lies in a day.
func (m moment) within(day int64) moment {
	part := daysFrom(day, day+1, m.zone)
	if m.start.After(part.start) {
		part.start = m.start
	}
	if m.end.Before(part.end) {
		part.end = m.end
	}
	return part
}

// stretch returns all from the start of one moment to the end of another.
func (p *periods) stretch(from, to string, zone *time.Location) (moment, error) {
	first, firstErr := p.timedMoment(from, zone)
	last, err := p.timedMoment(to, zone)
	if err = cmp.Or(firstErr, err); err == nil && !first.start.Before(last.end) {
		err = fmt.Errorf("the range %.40s..%.40s does not ascend", from, to)
	}
	return moment{first.start, last.end, zone, first.wholeDays && last.wholeDays}, err
}

// timedMoment reads an end of a range, which may have a time of day.
func (p *periods) timedMoment(text string, zone *time.Location) (moment, error) {
	date, clock := cutTimeOfDay(strings.TrimSpace(text))
	m, err := p.moment(date, zone)
	if err != nil || clock == "" {
		return m, err
	}
	at, err := parseTimeOfDay(clock[1:])
	return at.on(m.firstDay(), zone), err
}

// cutTimeOfDay cuts text before the T, or space, that starts its time of day.
// In the arithmetic of a variable, a T after a digit is a unit.
func cutTimeOfDay(text string) (date, clock string) {
	variable := strings.HasPrefix(text, "$")
	for i := 1; i+1 < len(text); i++ {
		if variable && text[i] == 'T' && !isDigit(text[i-1]) || !variable && (text[i] == 'T' || text[i] == ' ') {
			if isDigit(text[i+1]) {
				return text[:i], text[i:]
			}
		}
	}
	return text, ""
}

// moment reads a date or a variable.
func (p *periods) moment(text string, zone *time.Location) (moment, error) {
	if name, ok := strings.CutPrefix(text, "$"); ok {
		return p.variable(strings.ReplaceAll(name, " ", ""), zone)
	}
	first, end, ok := parseDays(text)
	if !ok {
		return moment{}, fmt.Errorf("'%.40s' is not a date: expected a form such as 2024, 2024-03, 2024-03-04, 2024-W10 or $today", text)
	}
	return daysFrom(first, end, zone), nil
}

// parseDays reads a year, a month, a day, an ISO week or a day of one.
func parseDays(text string) (first, end int64, ok bool) {
	s, sign := scanner{text: []byte(text)}, int64(1)
	if s.accept('-') {
		sign = -1
	}
	year := sign * s.number(4, 6)
	switch {
	case !s.accept('-'):
		first, end, ok = Days(year, 1, 1), Days(year+1, 1, 1), s.at == 4
	case s.accept('W'):
		first, ok = isoMonday(year, s.number(1, 2))
		if end = first + 7; s.accept('-') {
			day := s.number(1, 1)
			first, end, ok = first+day-1, first+day, ok && 1 <= day && day <= 7
		}
	default:
		month, day := s.number(1, 2), int64(1)
		length := DaysIn(year, month)
		if s.accept('-') {
			day, length = s.number(1, 2), 1
		}
		first = Days(year, month, day)
		end, ok = first+length, ValidDate(year, month, day)
	}
	return first, end, ok && !s.failed && s.at == len(text)
}

// daysFromToday holds the variables that name a day.
var daysFromToday = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1}

// variable reads a variable and its arithmetic. A day that moves by whole days
// stays a day, and anything else is an instant.
func (p *periods) variable(text string, zone *time.Location) (moment, error) {
	name, terms := cutBeforeSign(text)
	t := p.now
	ahead, isDay := daysFromToday[strings.ToLower(name)]
	if isDay {
		t = midnight(DayAt(t, zone)+ahead, zone)
	} else if !strings.EqualFold(name, "now") {
		return moment{}, fmt.Errorf("unknown variable $%.20s: expected $now, $today, $yesterday or $tomorrow", name)
	}
	for terms != "" {
		var term string
		term, terms = cutBeforeSign(terms)
		d, err := parseDuration(term, true)
		if err == nil {
			t, err = d.addTo(t, 1, zone)
		}
		if err != nil {
			return moment{}, err
		}
		isDay = isDay && d.inDays()
	}
	if day := DayAt(t, zone); isDay {
		return daysFrom(day, day+1, zone), nil
	}
	return moment{start: t, end: t.Add(1), zone: zone}, nil
}

// cutBeforeSign cuts text before the first + or - that does not start it.
func cutBeforeSign(text string) (before, rest string) {
	for i := 1; i < len(text); i++ {
		if text[i] == '+' || text[i] == '-' {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// timeOfDay is a reading of a clock. It lasts as long as its last digit does.
type timeOfDay struct {
	seconds, nanos int64
	lasts          time.Duration
	zone           *time.Location // if it ends in Z or an offset
}

func parseTimeOfDay(text string) (at timeOfDay, err error) {
	s := scanner{text: []byte(text)}
	hour := s.number(1, 2)
	at.seconds, at.lasts = 3600*hour, time.Hour
	for at.lasts > time.Second && s.accept(':') {
		n := s.number(1, 2)
		at.lasts /= 60
		at.seconds += n * int64(at.lasts/time.Second)
		s.failed = s.failed || n > 59
	}
	if at.lasts == time.Second && s.accept('.') {
		start := s.at
		at.nanos = s.fraction()
		at.lasts = time.Duration(powersOfTen[max(9-(s.at-start), 0)])
	}
	if suffix := strings.TrimSpace(text[s.at:]); suffix != "" {
		at.zone, err = LoadZone(suffix)
	}
	if s.failed || hour > 23 || err != nil {
		return at, fmt.Errorf("'%.40s' is not a time of day: expected a form such as 09:30 or 09:30:15.250", text)
	}
	return at, nil
}

// on returns the moment of a day at which a zone's clocks first show at.
func (at timeOfDay) on(day int64, zone *time.Location) moment {
	zone = cmp.Or(at.zone, zone)
	start := time.Unix(firstInstant(zone, day*secondsPerDay+at.seconds), at.nanos)
	return moment{start: start, end: start.Add(at.lasts), zone: zone}
}

// weekdays has a bit for each day of the week, Monday's lowest.
type weekdays uint8

const (
	workdays weekdays = 1<<5 - 1
	everyDay weekdays = 1<<7 - 1
)

func (w weekdays) has(day int64) bool { return w>>(Weekday(day)-1)&1 != 0 }

func parseWeekdays(text string) (days weekdays, err error) {
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		switch day, length := matchName([]byte(name), dayNames[:]); {
		case length > 0 && length == len(name):
			days |= 1 << (day - 1)
		case strings.EqualFold(name, "workday"), strings.EqualFold(name, "wd"):
			days |= workdays
		case strings.EqualFold(name, "weekend"):
			days |= everyDay &^ workdays
		case len(name) == 4 && (name[0]|0x20 == 'x' || name == strings.ToUpper(name)):
			return 0, &ExchangeError{name}
		default:
			return 0, fmt.Errorf("unknown day '%.20s': expected workday, weekend or names such as Mon,Fri", name)
		}
	}
	return days, nil
}
