// Package calendar knows about time: civil dates, zones, buckets, and times as
// text. It is not public API.
//
// A time is an int64 count of ticks since 1970-01-01T00:00Z, and a parameter
// named tick is the nanoseconds in one: a divisor of a second, or a whole day.
// Dates are proleptic Gregorian, with a year 0 and no leap seconds.
//
// Every value here but a [Clock] and a [Formatter] is immutable, and every
// function safe for concurrent use.
package calendar

import (
	"errors"
	"math"
	"math/bits"
	"time"

	"github.com/tsdb/tsdb/internal/divide"
)

const (
	secondsPerDay = 86_400
	nanosPerDay   = secondsPerDay * 1e9
	shortestMonth = 28

	// The Gregorian calendar repeats in eras of 400 years. Counting from the
	// 1st of March of an era long past keeps all arithmetic unsigned, and puts
	// leap days last in their year.
	daysPerEra = 146_097
	pastEras   = 1 << 26
	pastYears  = 400 * pastEras
	pastDays   = daysPerEra*pastEras + 719_468 // to 1970-01-01
)

// ErrRange reports a time that its type cannot hold.
var ErrRange = errors.New("time is out of range")

// Civil returns the date of a day counted from 1970-01-01.
func Civil(days int64) (year, month, day int64) {
	quarterDays := 4*uint64(days+pastDays) + 3
	century := quarterDays / daysPerEra
	ofCentury := uint32(quarterDays%daysPerEra) | 3
	ofYear := ofCentury % 1461 / 4
	scaled := 2141*ofYear + 197_913 // the month above bit 16, its day below
	year, month = int64(100*century)+int64(ofCentury/1461)-pastYears, int64(scaled>>16)
	early := (12 - month) >> 63 // all ones for January and February, without a branch
	return year - early, month - early&12, int64(scaled&0xffff/2141) + 1
}

// Days is the inverse of [Civil].
func Days(year, month, day int64) int64 {
	early := (month - 3) >> 63
	y := uint64(year + early + pastYears)
	centuries := y / 100
	return int64(1461*y/4-centuries+centuries/4) + (979*(month+early&12)-2919)>>5 + day - 1 - pastDays
}

// DaysIn returns the length of a month.
func DaysIn(year, month int64) int64 {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// AddMonths moves a day by whole months, to the month's last day if it is too short.
func AddMonths(days, months int64) int64 {
	year, month, day := Civil(days)
	years, month := divide.Floor(month-1+months, 12)
	year, month = year+years, month+1
	if day > shortestMonth {
		day = min(day, DaysIn(year, month))
	}
	return Days(year, month, day)
}

// Weekday counts from 1 for Monday. Day 0 was a Thursday.
func Weekday(days int64) int64 {
	_, sinceMonday := divide.Floor(days-firstMonday, 7)
	return sinceMonday + 1
}

// YearOf returns the year of a day.
func YearOf(days int64) int64 {
	year, _, _ := Civil(days)
	return year
}

// DayOfYear counts from 1 for the 1st of January.
func DayOfYear(days int64) int64 { return days - Days(YearOf(days), 1, 1) + 1 }

// ISOWeek returns the week of a day, and the year that holds that week's Thursday.
func ISOWeek(days int64) (year, week int64) {
	thursday := days - Weekday(days) + 4
	return YearOf(thursday), (DayOfYear(thursday) + 6) / 7
}

// isoMonday returns the first day of an ISO week, and whether its year has it.
func isoMonday(year, week int64) (int64, bool) {
	fourth := Days(year, 1, 4)
	monday := fourth - Weekday(fourth) + 1 + 7*(week-1)
	actual, _ := ISOWeek(monday)
	return monday, actual == year
}

// ValidDate reports whether a year has such a month and day.
func ValidDate(year, month, day int64) bool {
	return 1 <= month && month <= 12 && 1 <= day && (day <= shortestMonth || day <= DaysIn(year, month))
}

// MonthOf counts the months from January 1970 to a day.
func MonthOf(days int64) int64 {
	year, month, _ := Civil(days)
	return (year-1970)*12 + month - 1
}

// FromTime returns t in ticks, rounded down.
func FromTime(t time.Time, tick int64) (int64, error) {
	ticks, ok := join(t.Unix(), int64(t.Nanosecond()), tick)
	if !ok {
		return 0, ErrRange
	}
	return ticks, nil
}

// ToTime returns a time in UTC.
func ToTime(t, tick int64) time.Time { return time.Unix(split(t, tick)).UTC() }

// split returns the second that holds t, and the nanoseconds into it.
func split(t, tick int64) (sec, nanos int64) {
	switch tick {
	case nanosPerDay:
		return t * secondsPerDay, 0
	case 1e3: // spares the usual tick two divisions
		sec, micros := divide.Floor(t, 1e6)
		return sec, micros * 1e3
	}
	sec, rest := divide.Floor(t, 1e9/tick)
	return sec, rest * tick
}

// join is the inverse of [split]. It rounds down, and saturates if it must.
func join(sec, nanos, tick int64) (t int64, ok bool) {
	switch tick {
	case 1:
		return Compose(sec, 1e9, nanos)
	case 1e3: // spares the usual tick two divisions
		return Compose(sec, 1e6, nanos/1e3)
	case nanosPerDay:
		days, _ := divide.Floor(sec, secondsPerDay)
		return days, days == int64(int32(days))
	}
	return Compose(sec, 1e9/tick, nanos/tick)
}

// Compose returns whole*scale + part for a positive scale. If that does not
// fit, it returns false and the nearest value that does.
func Compose(whole, scale, part int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(whole), uint64(scale))
	lo, carry := bits.Add64(lo, uint64(part), 0)
	top := int64(hi+carry) - whole>>63&scale + part>>63
	if top != int64(lo)>>63 {
		return math.MaxInt64 ^ top>>63, false
	}
	return int64(lo), true
}
