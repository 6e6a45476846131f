package calendar

import (
	"fmt"
	"strings"
)

// maxPattern bounds a pattern's bytes, and so the text that a batch can make.
const maxPattern = 1000

// fixed is a number of exactly so many digits.
func fixed(f field, width int) element {
	return element{field: f, width: width, least: width, most: width}
}

// padded is a number that is read with or without its leading zeros.
func padded(f field, width int) element {
	return element{field: f, width: width, least: 1, most: width}
}

// greedy is a number that takes all the digits there are.
func greedy(f field) element { return element{field: f, least: 1, most: 9} }

// digitsAfter makes a number the digits of a fraction that follow some others.
func digitsAfter(skipped int, e element) element { e.skipped = skipped; return e }

// compile splits a pattern into elements. next returns those that start at a
// place, and their length; a length of zero makes the byte there a literal.
func compile(pattern string, next func(at int) (Format, int, error)) (format Format, err error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("a time format may have at most %d bytes", maxPattern)
	}
	for at := 0; at < len(pattern); {
		elements, length, err := next(at)
		if err != nil {
			return nil, fmt.Errorf("invalid time format '%s': %w", pattern, err)
		}
		if length == 0 {
			elements, length = Format{{text: pattern[at : at+1]}}, 1
		}
		for _, e := range elements {
			if last := len(format) - 1; e.field == literal && last >= 0 && format[last].field == literal {
				format[last].text += e.text
			} else {
				format = append(format, e)
			}
		}
		at += length
	}
	return format, nil
}

// longest returns the element of the longest code that starts text.
func longest(codes map[string]element, text string) (element, int) {
	const longestCode = 5
	for n := min(len(text), longestCode); n > 0; n-- {
		if e, ok := codes[text[:n]]; ok {
			return e, n
		}
	}
	return element{}, 0
}

var letterCodes = map[string]element{
	"G": {field: eraName}, "y": greedy(looseYear), "yy": fixed(shortYear, 2), "yyy": fixed(fullYear, 3), "yyyy": fixed(fullYear, 4),
	"YYYY": fixed(isoYear, 4),
	"M":    greedy(monthOfYear), "MM": fixed(monthOfYear, 2), "MMM": {field: monthName, width: abbreviated}, "MMMM": {field: monthName},
	"w": greedy(isoWeek), "ww": fixed(isoWeek, 2), "F": greedy(weekOfMonth),
	"D": greedy(dayOfYear), "DDD": fixed(dayOfYear, 3), "d": greedy(dayOfMonth), "dd": fixed(dayOfMonth, 2),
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
	// plain reports whether a byte is a letter that is no code, nor ISO's T or W.
	plain := func(at int) bool {
		if at < 0 || at >= len(pattern) || !isLetter(pattern[at]) || pattern[at] == 'T' || pattern[at] == 'W' {
			return false
		}
		_, length := longest(letterCodes, pattern[at:])
		return length == 0
	}
	format, err := compile(pattern, func(at int) (Format, int, error) {
		e, length := longest(letterCodes, pattern[at:])
		if length == 1 && strings.ContainsAny(pattern[at:at+1], "DFw") && (plain(at-1) || plain(at+1)) {
			length = 0 // part of a word
		}
		return Format{e}, length, nil
	})
	if err != nil {
		return nil, err
	}
	return format, format.settleYear(pattern)
}

// settleYear leaves YYYY the year of the ISO week, as it is in QuestDB, only beside that
// week. Without one the calendar's year is meant, which differs around New Year.
func (f Format) settleYear(pattern string) error {
	if !f.has(isoWeek) {
		for i := range f {
			if f[i].field == isoYear {
				f[i].field = fullYear
			}
		}
	}
	if f.has(isoYear) && f.has(monthOfYear, monthName, dayOfMonth, dayOfYear) && !f.has(fullYear, shortYear, looseYear) {
		return fmt.Errorf("invalid time format '%s': beside a week YYYY is that week's year, so the date needs yyyy", pattern)
	}
	return nil
}

var percentCodes = map[byte]element{
	'a': {field: dayName, width: abbreviated}, 'A': {field: dayName}, 'w': padded(weekdayFrom0, 1), 'u': padded(isoWeekday, 1),
	'b': {field: monthName, width: abbreviated}, 'h': {field: monthName, width: abbreviated}, 'B': {field: monthName},
	'd': padded(dayOfMonth, 2), 'e': {field: dayOfMonth, width: 2, least: 1, most: 2, blank: true}, 'j': padded(dayOfYear, 3),
	'm': padded(monthOfYear, 2), 'y': padded(pivotYear, 2), 'Y': padded(fullYear, 4), 'G': padded(isoYear, 4),
	'U': padded(sundayWeek, 2), 'W': padded(mondayWeek, 2), 'V': padded(isoWeek, 2),
	'H': padded(hourFrom0, 2), 'I': padded(halfHourFrom1, 2), 'p': {field: meridiem},
	'M': padded(minuteOfHour, 2), 'S': padded(secondOfMinute, 2), 's': {field: epochSecond, least: 1, most: 14},
	'g': padded(fraction, 3), 'f': padded(fraction, 6), 'n': padded(fraction, 9),
	'z': {field: zoneName, text: "+00"}, 'Z': {field: zoneName, text: "UTC"}, '%': {text: "%"},
}

var percentShorthands = map[byte]string{
	'c': "%Y-%m-%d %H:%M:%S", 'x': "%Y-%m-%d", 'F': "%Y-%m-%d", 'X': "%H:%M:%S", 'T': "%H:%M:%S", 'R': "%H:%M",
}

// PercentFormat compiles a pattern of strftime's, such as "%Y-%m-%d %H:%M".
func PercentFormat(pattern string) (Format, error) {
	return compile(pattern, func(at int) (Format, int, error) {
		if pattern[at] != '%' {
			return nil, 0, nil
		}
		rest, bare := strings.CutPrefix(pattern[at+1:], "-")
		length := len(pattern) - at - len(rest) + 1
		if rest == "" {
			return nil, 0, fmt.Errorf("it ends in %s", pattern[at:])
		}
		if longhand, ok := percentShorthands[rest[0]]; ok {
			format, err := PercentFormat(longhand)
			return format, length, err
		}
		e, ok := percentCodes[rest[0]]
		if !ok {
			return nil, 0, fmt.Errorf("%%%.1s is unknown", rest)
		}
		if bare && e.field >= fullYear {
			e.width = 0
		}
		return Format{e}, length, nil
	})
}

// nameWidth is the length of the longest name, to which a template pads them.
const nameWidth = 9

var templateCodes = map[string]element{
	"YYYY": padded(fullYear, 4), "YY": padded(pivotYear, 2), "IYYY": padded(isoYear, 4), "CC": padded(century, 2),
	"AD": {field: eraName}, "BC": {field: eraName}, "Q": padded(quarter, 1),
	"MM": padded(monthOfYear, 2), "MON": {field: monthName, width: abbreviated}, "MONTH": {field: monthName, width: nameWidth},
	"IW": padded(isoWeek, 2), "WW": padded(plainWeek, 2), "W": padded(weekOfMonth, 1),
	"DDD": padded(dayOfYear, 3), "DD": padded(dayOfMonth, 2), "D": padded(weekdayFrom1, 1), "ID": padded(isoWeekday, 1),
	"DY": {field: dayName, width: abbreviated}, "DAY": {field: dayName, width: nameWidth},
	"HH24": padded(hourFrom0, 2), "HH12": padded(halfHourFrom1, 2), "HH": padded(halfHourFrom1, 2),
	"AM": {field: meridiem}, "PM": {field: meridiem}, "MI": padded(minuteOfHour, 2), "SS": padded(secondOfMinute, 2),
	"MS": padded(fraction, 3), "US": padded(fraction, 6), "NS": padded(fraction, 9),
	"FF1": padded(fraction, 1), "FF2": padded(fraction, 2), "FF3": padded(fraction, 3),
	"FF4": padded(fraction, 4), "FF5": padded(fraction, 5), "FF6": padded(fraction, 6),
	"TZ": {field: zoneName, text: "UTC"}, "OF": {field: zoneName, text: "+00"}, "TZH": {field: zoneName, text: "+00"},
}

// missingTemplates are PostgreSQL's codes that would otherwise print as
// something else, or as themselves.
var missingTemplates = strings.Fields("SSSS TZM IDDD IYY IY Y,YYY YYY A.M. P.M. A.D. B.C. RM")

// TemplateFormat compiles a pattern of PostgreSQL's, such as "YYYY-MM-DD HH24:MI".
func TemplateFormat(pattern string) (Format, error) {
	upper := []byte(pattern)
	for i, c := range upper {
		if isLetter(c) {
			upper[i] &^= 0x20
		}
	}
	return compile(pattern, func(at int) (Format, int, error) {
		if pattern[at] == '"' {
			quoted, _, _ := strings.Cut(pattern[at+1:], `"`)
			return Format{{text: quoted}}, len(quoted) + 2, nil
		}
		return templateCode(pattern[at:], string(upper[at:]))
	})
}

// templateCode reads the code, if any, that starts text.
func templateCode(text, upper string) (Format, int, error) {
	code, bare := strings.CutPrefix(upper, "FM")
	e, length := longest(templateCodes, code)
	for _, missing := range missingTemplates {
		if len(missing) > length && strings.HasPrefix(code, missing) {
			return nil, 0, fmt.Errorf("%s is not supported", missing)
		}
	}
	if length == 0 {
		return nil, 0, nil
	}
	if e.field >= fullYear && strings.HasPrefix(code[length:], "TH") {
		return nil, 0, fmt.Errorf("the suffix of %s is not supported", code[:length+2])
	}
	written := text[len(upper)-len(code):][:length]
	if written == code[:length] {
		e.letters = upperCase
	} else if written == strings.ToLower(written) {
		e.letters = lowerCase
	}
	if bare && (e.field >= fullYear || e.field != fraction && e.width == nameWidth) {
		e.width = 0
	}
	return Format{e}, len(upper) - len(code) + length, nil
}

// IsTemplate reports whether a pattern for reading is evidently PostgreSQL's.
func IsTemplate(pattern string) bool {
	upper := strings.ToUpper(pattern)
	return strings.Contains(pattern, "YY") && !strings.Contains(pattern, "ww") ||
		strings.Contains(upper, "HH24") || strings.Contains(upper, "HH12") || strings.Contains(upper, ":MI")
}
