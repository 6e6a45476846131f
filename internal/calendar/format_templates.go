package calendar

import (
	"fmt"
	"regexp"
	"strings"
)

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

// IsTemplate reports whether a pattern can only be PostgreSQL's: it has that
// language's clock, or a date whose month would be a minute to [LetterFormat].
func IsTemplate(pattern string) bool {
	upper := strings.ToUpper(pattern)
	if strings.Contains(upper, "HH24") || strings.Contains(upper, "HH12") || strings.Contains(upper, ":MI") {
		return true
	}
	letters, _ := compileLetters(pattern)
	return (letters.hasYear() || letters.has(isoYear)) && letters.has(minuteOfHour) && !letters.hasHour() && !letters.hasMonth()
}

// onlyLetters finds codes that a template lacks, or would take for something else.
var onlyLetters = regexp.MustCompile(`ww|MMM|SSS|(HH|hh):?mm|\b([dMwH]|E+)\b`)

// MayBeTemplate reports whether a pattern has PostgreSQL's year, and nothing of QuestDB's.
func MayBeTemplate(pattern string) bool {
	return strings.Contains(pattern, "YY") && !onlyLetters.MatchString(pattern)
}
