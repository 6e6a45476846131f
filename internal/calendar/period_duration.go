package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tsdb/tsdb/internal/divide"
)

// businessDay is the unit of days that skips Saturdays and Sundays.
const businessDay = "bd"

// duration is a sum of terms of one sign, such as 6h30m.
type duration []term

type term struct {
	n        int64
	unit     Unit
	business bool
}

// maxTerms is enough for a duration to use every unit.
const maxTerms = 12

func parseDuration(text string, allowBusiness bool) (d duration, err error) {
	s, sign := scanner{text: []byte(strings.ReplaceAll(strings.ReplaceAll(text, " ", ""), "_", ""))}, int64(1)
	if s.accept('-') {
		sign = -1
	} else {
		s.accept('+')
	}
	for len(d) == 0 || s.at < len(s.text) {
		t := term{n: sign * s.number(1, 18), unit: Day}
		symbol := string(s.letters())
		known := allowBusiness
		if t.business = symbol == businessDay; !t.business {
			t.unit, known = ParseUnit(symbol)
		}
		if !known || s.failed || len(d) == maxTerms {
			return nil, fmt.Errorf("'%.40s' is not a duration: expected numbers with units (y, M, w, d, h, m, s, T, u or n), such as 6h30m", text)
		}
		d = append(d, t)
	}
	return d, nil
}

func (d duration) negative() bool {
	return slices.ContainsFunc(d, func(t term) bool { return t.n < 0 })
}

func (d duration) inDays() bool {
	return !slices.ContainsFunc(d, func(t term) bool { return t.unit < Day })
}

// addTo adds d so many times over. Days and longer units follow a zone's calendar.
func (d duration) addTo(t time.Time, times int64, zone *time.Location) (time.Time, error) {
	const far = 1 << 45 // in seconds: beyond any timestamp, and far from overflow
	for _, term := range d {
		n, ok := Compose(term.n, max(times, 1), 0)
		if times == 0 || n == 0 {
			continue
		}
		if nanos := units[term.unit].nanos; term.unit < Day {
			seconds, rest := divide.Floor(n, max(1e9/nanos, 1))
			seconds, _ = Compose(seconds, max(nanos/1e9, 1), 0)
			t = time.Unix(t.Unix()+min(max(seconds, -4*far), 4*far), int64(t.Nanosecond())+rest*nanos)
		} else if ok = ok && n == int64(int32(n)); ok {
			day, clock := localDay(t, zone)
			if t.Equal(midnight(day, zone)) {
				clock = 0 // the start of a day means midnight, even a skipped one
			}
			t = time.Unix(firstInstant(zone, term.move(day, n)*secondsPerDay+clock), int64(t.Nanosecond()))
		}
		if !ok || t.Unix() < -far || t.Unix() > far {
			return t, errors.New("a duration is too long")
		}
	}
	return t, nil
}

// move returns the day n of a term's units after another.
func (t term) move(day, n int64) int64 {
	switch {
	case t.business:
		return addBusinessDays(day, n)
	case t.unit == Day:
		return day + n
	case t.unit == Week:
		return day + 7*n
	}
	return AddMonths(day, Stride{n, t.unit}.Months())
}

func addBusinessDays(day, n int64) int64 {
	monday, place := day-Weekday(day)+1, Weekday(day)-1
	if place > 4 { // a weekend lies between Friday and the next Monday
		if place = 5; n > 0 {
			place = 4
		}
	}
	weeks, rest := divide.Floor(place+n, 5)
	return monday + 7*weeks + rest
}
