package calendar

import (
	"fmt"
	"strconv"
	"strings"
)

// Unit is a unit of time. Units are ordered by length.
type Unit uint8

// The units.
const (
	Nanosecond Unit = iota
	Microsecond
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Year
)

var units = [...]struct {
	symbol, alias string
	nanos         int64 // 0 if the length varies
}{
	Nanosecond:  {"n", "ns", 1},
	Microsecond: {"U", "us", 1e3},
	Millisecond: {"T", "ms", 1e6},
	Second:      {"s", "s", 1e9},
	Minute:      {"m", "m", 60e9},
	Hour:        {"h", "H", 3600e9},
	Day:         {"d", "D", nanosPerDay},
	Week:        {"w", "w", 7 * nanosPerDay},
	Month:       {"M", "M", 0},
	Year:        {"y", "y", 0},
}

// ParseUnit reads the symbol of a unit.
func ParseUnit(symbol string) (Unit, bool) {
	for unit, u := range units {
		if symbol == u.symbol || symbol == u.alias {
			return Unit(unit), true
		}
	}
	return Microsecond, symbol == "u"
}

// Stride is a positive number of units.
type Stride struct {
	N    int64
	Unit Unit
}

// ParseStride reads a stride such as "15m". A unit alone stands for one of it.
func ParseStride(text string) (Stride, error) {
	symbol := strings.TrimLeft(text, "0123456789_")
	n, err := int64(1), error(nil)
	if digits := strings.TrimSuffix(text, symbol); digits != "" {
		n, err = strconv.ParseInt(strings.ReplaceAll(digits, "_", ""), 10, 64)
	}
	if unit, ok := ParseUnit(symbol); ok && err == nil && n > 0 {
		return Stride{n, unit}, nil
	}
	return Stride{}, fmt.Errorf("invalid stride '%s': expected a positive whole number and a unit (n, U, T, s, m, h, d, w, M or y), such as 15m", text)
}

// Nanos returns the length of s, unless it is in months or years or too long
// for an int64. A day is 24 hours.
func (s Stride) Nanos() (int64, bool) { return s.Ticks(1) }

// Ticks is [Stride.Nanos] in ticks. It also fails unless they are whole.
func (s Stride) Ticks(tick int64) (int64, bool) {
	switch unit := units[s.Unit].nanos; {
	case unit == 0:
		return 0, false
	case unit < tick:
		return s.N / (tick / unit), s.N%(tick/unit) == 0
	default:
		return Compose(s.N, unit/tick, 0)
	}
}

// Months returns the months in s, or 0 if its unit is shorter than one.
func (s Stride) Months() int64 {
	switch s.Unit {
	case Month:
		return s.N
	case Year:
		return 12 * s.N
	}
	return 0
}

func (s Stride) String() string { return strconv.FormatInt(s.N, 10) + units[s.Unit].symbol }
