package calendar

import (
	"bytes"
	"fmt"
	"time"
)

// ParseTime reads an ISO 8601 time, rounding down to a tick. The text may stop
// after any field from the year on, may have a space for the T and slashes in
// the date, and may end in Z, UTC or an offset. Without those it is a time in
// zone, which is UTC if nil.
func ParseTime(text []byte, tick int64, zone *time.Location) (int64, error) {
	sec, nanos, ok := parseInstant(text, zone)
	if !ok {
		return 0, fmt.Errorf("'%.80s' is not a valid time: expected a form such as 2024-03-04T09:30:00Z", string(text))
	}
	t, ok := join(sec, nanos, tick)
	if !ok {
		return 0, fmt.Errorf("'%.80s': %w", string(text), ErrRange)
	}
	return t, nil
}

// ReadTime is [ParseTime] in UTC, without the cost of saying why it fails.
func ReadTime(text []byte, tick int64) (int64, bool) {
	sec, nanos, valid := parseInstant(text, nil)
	t, fits := join(sec, nanos, tick)
	return t, valid && fits
}

// ParseDate reads a day, in any form of [ParseTime] that falls on a midnight.
func ParseDate(text []byte) (int64, error) {
	sec, nanos, ok := parseInstant(text, nil)
	if !ok {
		return 0, fmt.Errorf("'%.80s' is not a valid date: expected a form such as 2024-03-04", string(text))
	}
	days, ok := join(sec, nanos, nanosPerDay)
	switch {
	case !ok:
		return 0, fmt.Errorf("'%.80s': %w", string(text), ErrRange)
	case days*secondsPerDay != sec || nanos != 0:
		return 0, fmt.Errorf("'%.80s' has a time of day, which a DATE cannot hold: use TIMESTAMP", string(text))
	}
	return days, nil
}

// reading is what a calendar and a clock show.
type reading struct {
	year, month, day, hour, minute, second int64
}

func (r *reading) valid() bool {
	return ValidDate(r.year, r.month, r.day) && r.hour < 24 && r.minute < 60 && r.second < 60
}

// seconds counts from 1970.
func (r *reading) seconds() int64 {
	return Days(r.year, r.month, r.day)*secondsPerDay + r.hour*3600 + r.minute*60 + r.second
}

func parseInstant(text []byte, zone *time.Location) (sec, nanos int64, ok bool) {
	var r reading
	s := scanner{text: text}
	if !s.fullForm(&r) {
		s.text = bytes.TrimSpace(text)
		s.anyForm(&r)
	}
	if s.inSeconds && (s.accept('.') || s.accept(',')) {
		nanos = s.fraction()
	}
	if s.failed || !r.valid() {
		return 0, 0, false
	}
	sec = r.seconds()

	suffix := s.text[s.at:]
	if len(suffix) > 1 || len(suffix) == 1 && suffix[0] != 'Z' {
		suffix = bytes.TrimSpace(suffix)
	}
	switch string(suffix) {
	case "":
		if zone != nil {
			sec = firstInstant(zone, sec)
		}
		return sec, nanos, true
	case "Z", "z", "UTC", "GMT":
		return sec, nanos, true
	}
	offset, ok := parseSignedOffset(suffix)
	return sec - offset, nanos, ok && s.inTime
}

// parseSignedOffset reads ±H, ±HH, ±HHMM, ±H:MM or ±HH:MM[:SS] as seconds.
func parseSignedOffset(text []byte) (seconds int64, ok bool) {
	s := scanner{text: text}
	west := s.accept('-')
	if !west && !s.accept('+') {
		return 0, false
	}
	hour := s.number(1, 2)
	var minute, second int64
	if s.accept(':') || s.at < len(text) {
		minute = s.number(2, 2)
	}
	if s.accept(':') {
		second = s.number(2, 2)
	}
	seconds = hour*3600 + minute*60 + second
	if west {
		seconds = -seconds
	}
	return seconds, !s.failed && s.at == len(text) && hour < 24 && minute < 60 && second < 60
}

// scanner reads the fields of a time from left to right.
type scanner struct {
	text              []byte
	at                int
	failed            bool
	inTime, inSeconds bool // whether it got as far as the hour, and the second
}

// fullForm reads the usual "2024-03-04T09:30:00", or nothing.
func (s *scanner) fullForm(r *reading) bool {
	b := s.text
	if len(b) < 19 || b[4] != '-' || b[7] != '-' || b[10] != 'T' && b[10] != ' ' || b[13] != ':' || b[16] != ':' {
		return false
	}
	var over int64 // gains a bit above the lowest four for any byte but a digit
	pair := func(tens, ones byte) int64 {
		x, y := int64(tens-'0'), int64(ones-'0')
		over |= (x + 6) | (y + 6)
		return 10*x + y
	}
	*r = reading{
		100*pair(b[0], b[1]) + pair(b[2], b[3]), pair(b[5], b[6]), pair(b[8], b[9]),
		pair(b[11], b[12]), pair(b[14], b[15]), pair(b[17], b[18]),
	}
	if over > 15 {
		return false
	}
	s.at, s.inTime, s.inSeconds = 19, true, true
	return true
}

// anyForm reads as many fields as there are.
func (s *scanner) anyForm(r *reading) {
	*r = reading{month: 1, day: 1}
	negative := s.accept('-')
	r.year = s.number(4, 7)
	if negative {
		r.year = -r.year
	}
	separator := byte('-')
	if s.accept('/') {
		separator = '/'
	} else if !s.accept('-') {
		s.failed = s.failed || s.at != 4 // a longer number alone is no year
		return
	}
	if r.month = s.number(1, 2); !s.accept(separator) {
		return
	}
	r.day = s.number(1, 2)
	if s.at+1 < len(s.text) && s.text[s.at+1]-'0' <= 9 {
		s.inTime = s.accept('T') || s.accept(' ') || s.accept('t')
	}
	if !s.inTime {
		return
	}
	if r.hour = s.number(1, 2); !s.accept(':') {
		return
	}
	if r.minute = s.number(2, 2); !s.accept(':') {
		return
	}
	r.second, s.inSeconds = s.number(2, 2), true
}

func (s *scanner) accept(c byte) bool {
	if s.at < len(s.text) && s.text[s.at] == c {
		s.at++
		return true
	}
	return false
}

// number reads between least and most digits.
func (s *scanner) number(least, most int) (x int64) {
	digits, n := s.text[s.at:min(s.at+most, len(s.text))], 0
	for ; n < len(digits) && digits[n]-'0' <= 9; n++ {
		x = 10*x + int64(digits[n]-'0')
	}
	s.at += n
	s.failed = s.failed || n < least
	return x
}

// letters reads as many letters as there are.
func (s *scanner) letters() []byte {
	start := s.at
	for s.at < len(s.text) && isLetter(s.text[s.at]) {
		s.at++
	}
	return s.text[start:s.at]
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// fraction reads the digits after a point as nanoseconds, rounded down.
func (s *scanner) fraction() int64 {
	start := s.at
	nanos := s.number(1, 9)
	nanos *= powersOfTen[9-(s.at-start)]
	for s.at < len(s.text) && s.text[s.at]-'0' <= 9 {
		s.at++
	}
	return nanos
}
