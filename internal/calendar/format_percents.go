package calendar

import (
	"fmt"
	"strings"
)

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
