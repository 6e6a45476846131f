package calendar

import (
	"slices"

	"github.com/tsdb/tsdb/internal/divide"
)

// AppendDate appends a day as 2024-03-04.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	width := 4
	for rest := year / 1e4; rest > 0; rest /= 10 {
		width++
	}
	dst = appendDigits(dst, year, width)
	return appendField(appendField(dst, '-', month), '-', day)
}

// AppendTime appends a time as 2024-03-04T09:30:00.000000Z, with nine digits
// if a tick is finer than a microsecond.
func AppendTime(dst []byte, t, tick int64) []byte {
	sec, nanos := split(t, tick)
	days, clock := divide.Floor(sec, secondsPerDay)
	dst = appendField(AppendDate(dst, days), 'T', clock/3600)
	dst = appendField(appendField(dst, ':', clock/60%60), ':', clock%60)
	dst = append(dst, '.')
	if tick < 1e3 {
		return append(appendDigits(dst, nanos, 9), 'Z')
	}
	return append(appendDigits(dst, nanos/1e3, 6), 'Z')
}

func appendField(dst []byte, separator byte, x int64) []byte {
	return append(dst, separator, '0'+byte(x)/10, '0'+byte(x)%10)
}

func appendDigits(dst []byte, x int64, width int) []byte {
	start := len(dst)
	dst = slices.Grow(dst, width)[:start+width]
	for i, rest := len(dst)-1, uint64(x); i >= start; i, rest = i-1, rest/10 {
		dst[i] = '0' + byte(rest%10)
	}
	return dst
}
