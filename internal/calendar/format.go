package calendar

import (
	"bytes"
	"slices"
	"time"

	"github.com/tsdb/tsdb/internal/ascii"
	"github.com/tsdb/tsdb/internal/divide"
)

// Format is a compiled pattern for times as text, in any of three languages:
// see [LetterFormat], [PercentFormat] and [TemplateFormat].
type Format []element

// element is literal text, or one field of a time.
type element struct {
	field field
	text  string // of a literal, or what a zone prints as
	// A number prints padded to width, and is read from least to most digits.
	// A name is cut to three letters, or padded to width.
	width, least, most int
	blank              bool // pad with spaces rather than zeros
	skipped            int  // the digits of a fraction that come before these
	letters            letterCase
}

type field uint8

const (
	literal field = iota
	zoneName
	fraction

	// Names.
	monthName
	dayName
	meridiem
	eraName

	// Numbers.
	fullYear
	shortYear // of this century
	pivotYear // from 1969 to 2068
	looseYear // short if it has two digits
	isoYear
	century
	quarter
	monthOfYear
	isoWeek
	sundayWeek // weeks since the year's first Sunday
	mondayWeek
	plainWeek // from the 1st of January
	weekOfMonth
	dayOfYear
	dayOfMonth
	isoWeekday   // Monday is 1
	weekdayFrom0 // Sunday is 0
	weekdayFrom1 // Sunday is 1
	hourFrom0
	hourFrom1
	halfHourFrom0
	halfHourFrom1
	minuteOfHour
	secondOfMinute
	epochSecond
	fieldCount
)

type letterCase uint8

const (
	asListed letterCase = iota
	upperCase
	lowerCase
)

var (
	monthNames = [...]string{
		"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December",
	}
	dayNames = [...]string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}

	// names lists the values of each field that is a name, from 1.
	names = [fullYear][]string{monthName: monthNames[:], dayName: dayNames[:], meridiem: {"AM", "PM"}, eraName: {"AD", "BC"}}
)

// abbreviated is the width of a name that is cut short.
const abbreviated = 3

// has reports whether f has any of some fields.
func (f Format) has(fields ...field) bool {
	return slices.ContainsFunc(f, func(e element) bool { return slices.Contains(fields, e.field) })
}

// HasTimeOfDay reports whether f has a field that a date lacks.
func (f Format) HasTimeOfDay() bool {
	for _, e := range f {
		if e.field == fraction || e.field == zoneName || e.field >= hourFrom0 {
			return true
		}
	}
	return false
}

// HasNanos reports whether f has digits finer than a microsecond.
func (f Format) HasNanos() bool {
	for _, e := range f {
		if e.field == fraction && e.skipped+e.width > 6 {
			return true
		}
	}
	return false
}

// Formatter prints and reads times in a format. It remembers the last date and
// zone that it met, and so belongs to one goroutine.
type Formatter struct {
	format Format
	tick   int64
	layout *layout // nil if the format has none

	days             int64
	year, month, day int64

	zoneName []byte
	zone     *time.Location
}

// For returns a formatter of times with a tick.
func (f Format) For(tick int64) *Formatter {
	return &Formatter{format: f, tick: tick, layout: f.layout(), year: 1970, month: 1, day: 1}
}

// Append appends a time.
func (f *Formatter) Append(dst []byte, t int64) []byte {
	sec, nanos := split(t, f.tick)
	days, clock := divide.Floor(sec, secondsPerDay)
	if days != f.days {
		f.days = days
		f.year, f.month, f.day = Civil(days)
	}
	if f.layout != nil && uint64(f.year) < 1e4 {
		return f.layout.append(dst, uint32(f.year), uint32(f.month), uint32(f.day), uint32(clock))
	}
	for i := range f.format {
		switch e := &f.format[i]; {
		case e.field <= zoneName && len(e.text) == 1:
			dst = append(dst, e.text[0])
		case e.field <= zoneName:
			dst = append(dst, e.text...)
		case e.field == fraction:
			dst = appendDigits(dst, nanos/powersOfTen[9-e.skipped-e.width]%powersOfTen[e.width], e.width)
		case e.field < fullYear:
			dst = e.appendName(dst, names[e.field][f.value(e.field, clock)-1])
		default:
			dst = e.appendNumber(dst, f.value(e.field, clock))
		}
	}
	return dst
}

// value returns a field of a time of the present day.
func (f *Formatter) value(of field, clock int64) int64 {
	switch of {
	case hourFrom0:
		return clock / 3600
	case hourFrom1:
		return (clock/3600+23)%24 + 1
	case halfHourFrom0:
		return clock / 3600 % 12
	case halfHourFrom1:
		return (clock/3600+11)%12 + 1
	case meridiem:
		return clock/(12*3600) + 1
	case minuteOfHour:
		return clock / 60 % 60
	case secondOfMinute:
		return clock % 60
	case epochSecond:
		return f.days*secondsPerDay + clock
	case fullYear, looseYear:
		return f.year
	case monthOfYear, monthName:
		return f.month
	case dayOfMonth:
		return f.day
	}
	return f.derived(of)
}

// derived returns a field of the present day that its date does not show.
func (f *Formatter) derived(of field) int64 {
	switch of {
	case eraName:
		return 2 - min(max(f.year, 0), 1)
	case shortYear, pivotYear:
		_, year := divide.Floor(f.year, 100)
		return year
	case century:
		return (f.year + 99) / 100
	case quarter:
		return (f.month + 2) / 3
	case isoYear:
		year, _ := ISOWeek(f.days)
		return year
	case isoWeek:
		_, week := ISOWeek(f.days)
		return week
	case sundayWeek:
		return (DayOfYear(f.days) + 6 - Weekday(f.days)%7) / 7
	case mondayWeek:
		return (DayOfYear(f.days) + 7 - Weekday(f.days)) / 7
	case plainWeek:
		return (DayOfYear(f.days) + 6) / 7
	case weekOfMonth:
		return (f.day + 6) / 7
	case dayOfYear:
		return DayOfYear(f.days)
	case weekdayFrom0:
		return Weekday(f.days) % 7
	case weekdayFrom1:
		return Weekday(f.days)%7 + 1
	}
	return Weekday(f.days)
}

func (e *element) appendNumber(dst []byte, x int64) []byte {
	if e.width == 2 && uint64(x) < 100 && !e.blank {
		return append(dst, '0'+byte(x)/10, '0'+byte(x)%10)
	}
	if x < 0 {
		dst, x = append(dst, '-'), -x
	}
	digits := ascii.Width(uint64(x))
	if e.blank {
		return appendDigits(appendSpaces(dst, e.width-digits), x, digits)
	}
	return appendDigits(dst, x, max(digits, e.width))
}

func (e *element) appendName(dst []byte, name string) []byte {
	if e.width == abbreviated {
		name = name[:abbreviated]
	}
	start := len(dst)
	dst = append(dst, name...)
	for i := start; i < len(dst) && e.letters != asListed; i++ {
		if dst[i] |= 0x20; e.letters == upperCase {
			dst[i] &^= 0x20
		}
	}
	return appendSpaces(dst, e.width-len(name))
}

func appendSpaces(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ' ')
	}
	return dst
}

// matchName finds the name that starts text, in full or abbreviated and in any
// letter case. It returns its number from 1 and its length, or zeros.
func matchName(text []byte, names []string) (number int64, length int) {
	for i, name := range names {
		for _, n := range [...]int{len(name), min(len(name), abbreviated)} {
			if len(text) >= n && bytes.EqualFold(text[:n], []byte(name[:n])) {
				return int64(i + 1), n
			}
		}
	}
	return 0, 0
}
