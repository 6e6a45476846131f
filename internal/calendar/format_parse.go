package calendar

import (
	"bytes"
	"time"
)

// fields is what has been read of a time.
type fields struct {
	values [fieldCount]int64
	seen   uint64
	nanos  int64
	zone   *time.Location
	offset int64
	// conflict says that some field has been read twice, with two values.
	conflict bool
}

func (r *fields) set(f field, x int64) {
	r.conflict = r.conflict || r.has(f) && r.values[f] != x
	r.values[f], r.seen = x, r.seen|1<<f
}

func (r *fields) has(f field) bool { return r.seen>>f&1 != 0 }

// Parse reads a time, rounding down to a tick. What the format lacks is taken
// from the start of a year. It fails unless all the text matches and the time fits.
func (f *Formatter) Parse(text []byte, year int64) (int64, bool) {
	if f.layout != nil {
		if sec, ok := f.layout.parse(text, year); ok {
			return join(sec, 0, f.tick)
		}
	}
	return f.parseElements(text, year)
}

func (f *Formatter) parseElements(text []byte, year int64) (int64, bool) {
	s := scanner{text: text}
	var r fields
	r.values[fullYear], r.values[monthOfYear], r.values[dayOfMonth], r.values[isoWeekday] = year, 1, 1, 1
	for i := 0; i < len(f.format) && !s.failed; i++ {
		f.read(&s, &f.format[i], &r)
	}
	if s.skipSpaces(); s.failed || r.conflict || s.at < len(text) {
		return 0, false
	}
	day, validDay := r.day()
	clock, validClock := r.clock()
	sec := day*secondsPerDay + clock - r.offset
	if r.has(epochSecond) {
		sec = r.values[epochSecond]
	} else if r.zone != nil {
		sec = firstInstant(r.zone, sec)
	}
	t, ok := join(sec, r.nanos, f.tick)
	return t, ok && validDay && validClock
}

func (f *Formatter) read(s *scanner, e *element, r *fields) {
	switch {
	case e.field == literal:
		s.literal(e.text)
	case e.field == zoneName:
		f.readZone(s, r)
	case e.field == fraction:
		start := s.at
		digits := s.number(e.least, e.most)
		r.nanos += digits * powersOfTen[9-e.skipped-(s.at-start)]
		s.failed = s.failed || r.nanos >= 1e9
	case e.field < fullYear:
		number, length := matchName(s.text[s.at:], names[e.field])
		s.at, s.failed = s.at+length, length == 0
		if r.set(e.field, number); e.field == monthName {
			r.set(monthOfYear, number)
		}
	default:
		r.readNumber(s, e)
	}
}

func (r *fields) readNumber(s *scanner, e *element) {
	if e.blank {
		s.skipSpaces()
	}
	negative := (e.field == fullYear || e.field == looseYear || e.field == epochSecond) && s.accept('-')
	start := s.at
	x := s.number(e.least, e.most)
	if negative {
		x = -x
	}
	switch f := e.field; {
	case f == pivotYear && x >= 69:
		r.set(fullYear, 1900+x)
	case f == pivotYear, f == shortYear, f == looseYear && s.at-start == 2 && !negative:
		r.set(fullYear, 2000+x)
	case f == looseYear:
		r.set(fullYear, x)
	case f == weekdayFrom0:
		r.set(isoWeekday, (x+6)%7+1)
		s.failed = s.failed || x > 6
	case f == weekdayFrom1:
		r.set(isoWeekday, (x+5)%7+1)
		s.failed = s.failed || x < 1 || x > 7
	default:
		r.set(f, x)
	}
}

// readZone reads an offset, or the name of a zone.
func (f *Formatter) readZone(s *scanner, r *fields) {
	start := s.at
	for len(s.letters()) > 0 && (s.accept('/') || s.accept('_')) {
		continue
	}
	named := s.at > start
	if s.accept('+') || s.accept('-') {
		for s.at < len(s.text) && (isDigit(s.text[s.at]) || s.text[s.at] == ':') {
			s.at++
		}
	}
	name := s.text[start:s.at]
	if !named {
		offset, ok := parseSignedOffset(name)
		r.offset, s.failed = offset, !ok
		return
	}
	if !bytes.Equal(name, f.zoneName) {
		f.zoneName = append(f.zoneName[:0], name...)
		f.zone, _ = LoadZone(string(name))
	}
	r.zone, s.failed = f.zone, f.zone == nil
}

// literal reads some text, in which a space stands for any run of them.
func (s *scanner) literal(text string) {
	for i := 0; i < len(text) && !s.failed; i++ {
		if text[i] != ' ' {
			s.failed = !s.accept(text[i])
			continue
		}
		s.failed = !s.accept(' ') && (i == 0 || text[i-1] != ' ')
		s.skipSpaces()
	}
}

func (s *scanner) skipSpaces() {
	for s.accept(' ') {
		continue
	}
}

// day returns the day that the fields name: by its month, else by its place in
// the year, else by its week.
func (r *fields) day() (int64, bool) {
	v := &r.values
	year, weekday := v[fullYear], v[isoWeekday]
	if r.has(dayName) {
		weekday = v[dayName]
	}
	if r.has(isoYear) && !r.has(fullYear) {
		year = v[isoYear]
	}
	if v[eraName] == 2 {
		year = 1 - year
	}
	if weekday < 1 || weekday > 7 {
		return 0, false
	}
	newYear := Days(year, 1, 1)
	var day int64
	switch {
	case r.has(dayOfMonth) || r.seen&(1<<dayOfYear|1<<isoWeek|1<<sundayWeek|1<<mondayWeek|1<<plainWeek) == 0:
		return Days(year, v[monthOfYear], v[dayOfMonth]), ValidDate(year, v[monthOfYear], v[dayOfMonth])
	case r.has(dayOfYear):
		day = newYear + v[dayOfYear] - 1
	case r.has(isoWeek):
		monday, ok := isoMonday(year, v[isoWeek])
		return monday + weekday - 1, ok
	case r.has(sundayWeek):
		day = newYear + (7-Weekday(newYear))%7 + 7*(v[sundayWeek]-1) + weekday%7
	case r.has(mondayWeek):
		day = newYear + (8-Weekday(newYear))%7 + 7*(v[mondayWeek]-1) + weekday - 1
	default:
		day = newYear + 7*(v[plainWeek]-1)
	}
	return day, YearOf(day) == year
}

// clock returns the seconds since midnight.
func (r *fields) clock() (int64, bool) {
	v := &r.values
	hour, ok := v[hourFrom0], v[hourFrom0] < 24
	switch {
	case r.has(hourFrom1):
		hour, ok = v[hourFrom1]%24, 1 <= v[hourFrom1] && v[hourFrom1] <= 24
	case r.has(halfHourFrom0):
		hour, ok = v[halfHourFrom0], v[halfHourFrom0] < 12
	case r.has(halfHourFrom1):
		hour, ok = v[halfHourFrom1]%12, 1 <= v[halfHourFrom1] && v[halfHourFrom1] <= 12
	}
	if v[meridiem] == 2 && hour < 12 {
		hour += 12
	}
	return 3600*hour + 60*v[minuteOfHour] + v[secondOfMinute], ok && v[minuteOfHour] < 60 && v[secondOfMinute] < 60
}
