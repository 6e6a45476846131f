package calendar

import (
	"github.com/tsdb/tsdb/internal/ascii"
	"github.com/tsdb/tsdb/internal/divide"
)

// AppendDate appends a day as 2024-03-04.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	dst = appendDigits(dst, year, max(ascii.Width(uint64(year)), 4))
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
	return ascii.AppendPadded(dst, uint64(x), width)
}
