package calendar

import (
	"errors"
	"fmt"
	"strings"
)

var letterCodes = map[string]element{
	"G": {field: eraName}, "y": greedy(looseYear), "yy": fixed(shortYear, 2), "yyy": fixed(fullYear, 3), "yyyy": fixed(fullYear, 4),
	"YYYY": fixed(isoYear, 4),
	"M":    greedy(monthOfYear), "MM": fixed(monthOfYear, 2), "MMM": {field: monthName, width: abbreviated}, "MMMM": {field: monthName},
	"w": greedy(isoWeek), "ww": fixed(isoWeek, 2), "F": greedy(weekOfMonth),
	"D": greedy(dayOfYear), "DD": {field: dayOfYear, width: 2, least: 2, most: 3}, "DDD": fixed(dayOfYear, 3), "d": greedy(dayOfMonth), "dd": fixed(dayOfMonth, 2),
	"E": {field: dayName, width: abbreviated}, "EE": {field: dayName}, "EEE": {field: dayName, width: abbreviated}, "EEEE": {field: dayName},
	"u": fixed(isoWeekday, 1), "a": {field: meridiem},
	"H": greedy(hourFrom0), "HH": fixed(hourFrom0, 2), "k": greedy(hourFrom1), "kk": fixed(hourFrom1, 2),
	"K": greedy(halfHourFrom0), "KK": fixed(halfHourFrom0, 2), "h": greedy(halfHourFrom1), "hh": fixed(halfHourFrom1, 2),
	"m": greedy(minuteOfHour), "mm": fixed(minuteOfHour, 2), "s": greedy(secondOfMinute), "ss": fixed(secondOfMinute, 2),
	"S": padded(fraction, 3), "SSS": fixed(fraction, 3),
	"U": digitsAfter(3, padded(fraction, 3)), "UUU": digitsAfter(3, fixed(fraction, 3)), "U+": padded(fraction, 6),
	"N": digitsAfter(6, padded(fraction, 3)), "NNN": digitsAfter(6, fixed(fraction, 3)), "N+": padded(fraction, 9),
	"z": {field: zoneName, text: "UTC"}, "Z": {field: zoneName, text: "Z"},
	"x": {field: zoneName, text: "+00"}, "xx": {field: zoneName, text: "+0000"}, "xxx": {field: zoneName, text: "+00:00"},
}

// LetterFormat compiles a pattern of QuestDB's, such as "yyyy-MM-dd HH:mm".
func LetterFormat(pattern string) (Format, error) {
	format, err := compileLetters(pattern)
	if err != nil {
		return nil, err
	}
	format.settleLetters()
	if err := format.checkLetters(); err != nil {
		return nil, fmt.Errorf("invalid time format '%s': %w", pattern, err)
	}
	return format, nil
}

func compileLetters(pattern string) (Format, error) {
	// plain reports whether a byte is a letter that is no code, nor ISO's T or W.
	plain := func(at int) bool {
		if at < 0 || at >= len(pattern) || !isLetter(pattern[at]) || pattern[at] == 'T' || pattern[at] == 'W' {
			return false
		}
		_, length := longest(letterCodes, pattern[at:])
		return length == 0
	}
	return compile(pattern, func(at int) (Format, int, error) {
		e, length := longest(letterCodes, pattern[at:])
		if length == 1 && strings.ContainsAny(pattern[at:at+1], "DFw") && (plain(at-1) || plain(at+1)) {
			length = 0 // part of a word
		}
		return Format{e}, length, nil
	})
}

// settleLetters reads as they are meant two codes that other languages use for a plain
// date. YYYY is the year of the ISO week only beside that week, and DD is the day of the
// year only without a month.
func (f Format) settleLetters() {
	hasWeek, needsDay := f.has(isoWeek), f.hasMonth() && !f.has(dayOfMonth)
	for i, e := range f {
		switch {
		case e.field == isoYear && !hasWeek:
			f[i].field = fullYear
		case e == letterCodes["DD"] && needsDay:
			f[i] = letterCodes["dd"]
		}
	}
}

// checkLetters refuses what would give a wrong date that looks right.
func (f Format) checkLetters() error {
	switch {
	case f.has(isoYear) && (f.hasMonth() || f.has(dayOfMonth, dayOfYear)) && !f.hasYear():
		return errors.New("beside a week YYYY is that week's year, so the date needs yyyy")
	case f.hasYear() && f.has(dayOfMonth) && f.has(minuteOfHour) && !f.hasMonth():
		return errors.New("it has a year and a day but no month, which is MM: mm is the minute")
	}
	return nil
}

func (f Format) hasYear() bool { return f.has(fullYear, shortYear, looseYear) }

func (f Format) hasMonth() bool { return f.has(monthOfYear, monthName) }

func (f Format) hasHour() bool { return f.has(hourFrom0, hourFrom1, halfHourFrom0, halfHourFrom1) }
