package fn

import (
	"bytes"
	endian "encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// Parser returns the function that reads text as a value of type t and appends
// it to dst. Spaces may surround anything but text, which must be UTF-8. On an
// error, which quotes the text, it appends nothing.
func Parser(t vec.Type) func(dst *vec.Vector, text []byte) error {
	switch {
	case t.IsText():
		return appendUTF8
	case t.IsFloat():
		return func(dst *vec.Vector, text []byte) error {
			x, err := parseFloat(text, t)
			if err == nil {
				dst.AppendFloat(x)
			}
			return err
		}
	case t.IsTimestamp():
		return timeParser(t)
	case t == vec.Date:
		return intParser(calendar.ParseDate)
	case t == vec.Bool:
		return intParser(parseBool)
	case t == vec.IPv4:
		return intParser(parseAddress)
	case t.IsDecimal():
		return decimalParser(t)
	case t.IsArray():
		return arrayParser(t, Parser(t.Element()))
	case t == vec.Interval:
		return appendParsedInterval
	case t == vec.UUID:
		return appendParsedUUID
	case t == vec.Binary:
		return appendParsedBinary
	}
	return intParser(func(text []byte) (int64, error) { return parseInt(text, t) })
}

func intParser(parse func([]byte) (int64, error)) func(*vec.Vector, []byte) error {
	return func(dst *vec.Vector, text []byte) error {
		x, err := parse(text)
		if err == nil {
			dst.AppendInt(x)
		}
		return err
	}
}

func timeParser(t vec.Type) func(*vec.Vector, []byte) error {
	tick := t.TickNanos()
	return intParser(func(text []byte) (int64, error) { return calendar.ParseTime(text, tick, nil) })
}

func appendUTF8(dst *vec.Vector, text []byte) error {
	if !utf8.Valid(text) {
		return fmt.Errorf("%.80q is not valid UTF-8", string(text))
	}
	dst.AppendText(text)
	return nil
}

func parseBool(text []byte) (int64, error) {
	switch strings.ToLower(vec.BytesString(bytes.TrimSpace(text))) {
	case "true", "t", "yes", "y", "on", "1":
		return 1, nil
	case "false", "f", "no", "n", "off", "0":
		return 0, nil
	}
	return 0, badText(text, vec.Bool, nil)
}

// digits reads the decimal digits that begin text onto x, and returns the rest.
func digits(x uint64, text []byte) (uint64, []byte) {
	for ; len(text) >= 8; text = text[8:] {
		word := endian.LittleEndian.Uint64(text) ^ '0'*eachByte
		if (word|(word+0x76*eachByte))&highBits != 0 {
			break
		}
		word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff // pairs of digits, then fours, then all
		word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
		x = 1e8*x + word*(1e4<<32+1)>>32
	}
	for i, c := range text {
		if c-'0' > 9 {
			return x, text[i:]
		}
		x = 10*x + uint64(c-'0')
	}
	return x, nil
}

func cutMinus(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && text[0] == '-' {
		return text[1:], true
	}
	return text, false
}

// mayBeNumber reports whether text starts as some number does, Infinity and NaN included.
func mayBeNumber(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	if c := text[0]; c <= ' ' || c == 0xc2 || c-0xe1 < 3 { // as any space of Unicode's does
		text = bytes.TrimSpace(text)
	}
	return len(text) > 0 && numberStarts[text[0]]
}

var numberStarts = byteSet("0123456789+-.iInN")

func byteSet(members string) *[256]bool {
	var set [256]bool
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

// parseShortInt reads up to 18 digits, which cannot overflow, after any minus sign.
func parseShortInt(text []byte) (int64, bool) {
	unsigned, negative := cutMinus(text)
	magnitude, rest := digits(0, unsigned)
	return int64(magnitude) * (1 - 2*bit(negative)), len(rest) == 0 && len(unsigned) > 0 && len(unsigned) <= 18
}

func parseInt(text []byte, t vec.Type) (x int64, err error) {
	x, ok := parseShortInt(text)
	if !ok {
		if x, err = strconv.ParseInt(vec.BytesString(bytes.TrimSpace(text)), 10, 64); err != nil {
			return 0, badText(text, t, err)
		}
	}
	if lo, hi := t.Range(); x < lo || x > hi {
		return 0, badText(text, t, strconv.ErrRange)
	}
	return x, nil
}

func parseFloat(text []byte, t vec.Type) (float64, error) {
	size := 32
	if t == vec.Double {
		if x, ok := parseShortDecimal(text); ok {
			return x, nil
		}
		size = 64
	}
	x, err := strconv.ParseFloat(vec.BytesString(bytes.TrimSpace(text)), size)
	if err != nil {
		return 0, badText(text, t, err)
	}
	return x, nil
}

// parseShortDecimal reads up to 15 digits around a point. They and their power
// of ten are exact as doubles, so one division rounds correctly.
func parseShortDecimal(text []byte) (float64, bool) {
	unsigned, negative := cutMinus(text)
	mantissa, rest := digits(0, unsigned)
	if len(unsigned) > 15 || len(rest) == len(unsigned) {
		return 0, false
	}
	x := float64(int64(mantissa))
	if len(rest) > 0 && rest[0] == '.' {
		unit := float64(vec.Pow10(len(rest) - 1).Int64())
		mantissa, rest = digits(mantissa, rest[1:])
		x = float64(int64(mantissa)) / unit
	}
	if negative {
		x = -x
	}
	return x, len(rest) == 0
}

func badText(text []byte, t vec.Type, cause error) error {
	if errors.Is(cause, strconv.ErrRange) {
		return fmt.Errorf("'%.80s' is out of range for %s", text, t)
	}
	return fmt.Errorf("'%.80s' is not a valid %s", text, t)
}
