package fn

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/vec"
)

var intervalUnits = func() map[string]duration {
	units := map[string]duration{}
	for names, one := range map[string]duration{
		"microsecond usec us":  durationOf(0, 1),
		"millisecond msec ms":  durationOf(0, 1e3),
		"second sec s":         durationOf(0, microsInSecond),
		"minute min m":         durationOf(0, microsInMinute),
		"hour hr h":            durationOf(0, microsInHour),
		"day d":                durationOf(0, microsInDay),
		"week w":               durationOf(0, 7*microsInDay),
		"month mon":            durationOf(1, 0),
		"quarter":              durationOf(3, 0),
		"year yr y":            durationOf(12, 0),
		"decade":               durationOf(120, 0),
		"century centuries":    durationOf(1200, 0),
		"millennium millennia": durationOf(12_000, 0),
	} {
		for _, name := range strings.Fields(names) {
			if units[name] = one; len(name) > 2 || name == "hr" || name == "yr" {
				units[name+"s"] = one
			}
		}
	}
	return units
}()

// intervalReader adds up the terms in the text of an INTERVAL.
type intervalReader struct {
	rest     []byte
	total    duration
	bad, big bool
}

// parseInterval reads terms such as "1 year -2.5 days 04:05:06 ago", a number
// of seconds alone, or ISO 8601's "P1Y2M3DT4H".
func parseInterval(text []byte) (months, micros int64, err error) {
	r := intervalReader{rest: bytes.TrimLeft(bytes.TrimSpace(text), "@ ")}
	if n, ok := scanNumeral(r.rest); ok {
		r.add(n, intervalUnits["s"])
	} else if len(r.rest) > 1 && r.rest[0] == 'P' {
		r.readISO()
	} else if err := r.readTerms(); err != nil {
		return 0, 0, fmt.Errorf("%w: %w", badText(text, vec.Interval, nil), err)
	}
	switch {
	case r.bad:
		return 0, 0, badText(text, vec.Interval, nil)
	case r.big || !r.total.fits():
		return 0, 0, badText(text, vec.Interval, strconv.ErrRange)
	}
	return r.total.months.Int64(), r.total.micros.Int64(), nil
}

func (r *intervalReader) readTerms() error {
	for r.bad = len(r.rest) == 0; len(r.rest) > 0 && !r.bad; r.rest = bytes.TrimLeft(r.rest, ", ") {
		if n := r.number(); len(r.rest) > 0 && r.rest[0] == ':' {
			r.readClock(n)
		} else if err := r.readUnit(n); err != nil {
			return err
		}
		if strings.EqualFold(vec.BytesString(r.rest), " ago") {
			r.total, r.rest = duration{r.total.months.Neg(), r.total.micros.Neg()}, nil
		}
	}
	return nil
}

func (r *intervalReader) readUnit(n numeral) error {
	r.rest = bytes.TrimLeft(r.rest, " ")
	word := r.take(func(c byte) bool { return c|0x20-'a' < 26 })
	if string(word) == "M" {
		return fmt.Errorf("%s could be minutes or months", word)
	}
	one, known := intervalUnits[strings.ToLower(vec.BytesString(word))]
	r.bad = r.bad || !known
	r.add(n, one)
	return nil
}

// readClock reads the minutes, and perhaps seconds, that follow hours.
func (r *intervalReader) readClock(hours numeral) {
	r.add(hours, intervalUnits["h"])
	for _, unit := range []string{"m", "s"} {
		if len(r.rest) > 0 && r.rest[0] == ':' {
			r.rest = r.rest[1:]
			n := r.number()
			count, _ := digits(0, n.whole)
			r.bad = r.bad || n.negative || len(n.whole) > 2 || count > 59 || len(hours.fraction) > 0 || unit == "m" && len(n.fraction) > 0
			n.negative = hours.negative
			r.add(n, intervalUnits[unit])
		}
	}
}

func (r *intervalReader) readISO() {
	letters, units := "YMWD", []string{"y", "mon", "w", "d"}
	for r.rest = r.rest[1:]; len(r.rest) > 0 && !r.bad; {
		if r.rest[0] == 'T' {
			letters, units, r.rest = "HMS", []string{"h", "m", "s"}, r.rest[1:]
		}
		n := r.number()
		if r.bad = r.bad || len(r.rest) == 0 || strings.IndexByte(letters, r.rest[0]) < 0; !r.bad {
			r.add(n, intervalUnits[units[strings.IndexByte(letters, r.rest[0])]])
			r.rest = r.rest[1:]
		}
	}
}

func (r *intervalReader) take(is func(byte) bool) []byte {
	end := 0
	for end < len(r.rest) && is(r.rest[end]) {
		end++
	}
	taken := r.rest[:end]
	r.rest = r.rest[end:]
	return taken
}

func (r *intervalReader) number() numeral {
	n, ok := scanNumeral(r.take(func(c byte) bool { return c-'0' <= 9 || c == '.' || c == '-' || c == '+' }))
	r.bad = r.bad || !ok
	return n
}

// add adds n of a unit. A fraction of a month is that part of 30 days.
func (r *intervalReader) add(n numeral, unit duration) {
	const places = 15
	count, ok := n.scaled(places)
	months, monthsFit := count.Mul(unit.months)
	micros, microsFit := count.Mul(unit.micros)
	months, part := months.QuoRem(vec.Pow10(places))
	if part.Sign() != 0 {
		micros = vec.Product(part.Int64(), vec.MonthMicros)
	}
	term := duration{months, micros.DivRound(vec.Pow10(places))}
	r.big = r.big || !ok || !monthsFit || !microsFit || !term.fits()
	r.total.months, _ = r.total.months.Add(term.months)
	r.total.micros, _ = r.total.micros.Add(term.micros)
}

func appendParsedInterval(dst *vec.Vector, text []byte) error {
	months, micros, err := parseInterval(text)
	if err == nil {
		dst.AppendInterval(months, micros)
	}
	return err
}

// appendInterval appends a row as "1 year 2 months 3 days 04:05:06.5", without
// the parts that are zero.
func appendInterval(dst []byte, v *vec.Vector, row int) []byte {
	months, micros := v.Interval(row)
	start := len(dst)
	dst = appendUnits(appendUnits(appendUnits(dst, months/12, "year"), months%12, "month"), micros/microsInDay, "day")
	clock := micros % microsInDay
	if clock == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	if clock < 0 {
		dst, clock = append(dst, '-'), -clock
	}
	for _, part := range [...]int64{clock / microsInHour, clock / microsInMinute % 60, clock / microsInSecond % 60} {
		dst = append(dst, '0'+byte(part/10), '0'+byte(part%10), ':')
	}
	point := len(dst) - 1
	dst = strconv.AppendInt(dst[:point], microsInSecond+clock%microsInSecond, 10)
	dst[point] = '.' // over the 1 that kept the fraction's leading zeros
	return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte{'.'})
}

func appendUnits(dst []byte, n int64, unit string) []byte {
	if n == 0 {
		return dst
	}
	dst = append(append(strconv.AppendInt(dst, n, 10), ' '), unit...)
	if n != 1 && n != -1 {
		dst = append(dst, 's')
	}
	return append(dst, ' ')
}
