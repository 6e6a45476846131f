package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"net/netip"
	"strconv"

	"github.com/tsdb/tsdb/vec"
)

const (
	// exactDigits is how many digits a DOUBLE is sure to keep.
	exactDigits = 15
	// After a plus sign, this many digits are likelier a telephone number.
	telephoneDigits = 8
)

func isDigit(c byte) bool { return c-'0' <= 9 }

// countDigits returns how many digits text starts with.
func countDigits(text []byte) (n int) {
	for ; n+8 <= len(text); n += 8 {
		if others := nonDigits(binary.LittleEndian.Uint64(text[n:]) ^ '0'*eachByte); others != 0 {
			return n + bits.TrailingZeros64(others)/8
		}
	}
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func unsigned(text []byte) []byte {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

// IsInteger reports whether text is digits, with or without a sign.
func IsInteger(text []byte) bool {
	digits := unsigned(text)
	return len(digits) > 0 && countDigits(digits) == len(digits)
}

// NumberLength returns the length of the number that text starts with, as JSON
// and line protocol write one: zero if there is none.
func NumberLength(text []byte) int {
	n := 0
	if len(text) > 0 && text[0] == '-' {
		n++
	}
	digits := countDigits(text[n:])
	if n += digits; n < len(text) && text[n] == '.' {
		places := countDigits(text[n+1:])
		n, digits = n+1+places, digits+places
	}
	switch {
	case digits == 0:
		return nonFiniteLength(text)
	case n < len(text) && text[n]|0x20 == 'e':
		exponent := unsigned(text[n+1:])
		if digits := countDigits(exponent); digits > 0 {
			return len(text) - len(exponent) + digits
		}
	}
	return n
}

func nonFiniteLength(text []byte) int {
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(text, []byte(word)) {
			return len(word)
		}
	}
	return 0
}

// isShortInteger reports whether text is an integer that LONG and DOUBLE both
// keep as it is written.
func isShortInteger(text []byte) bool {
	if len(text) > 1 && text[0] == '-' {
		text = text[1:]
	}
	return len(text) <= exactDigits && countDigits(text) == len(text) && (len(text) == 1 || text[0] != '0')
}

// isFaithful reports whether reading text as a LONG or DOUBLE, if it parses,
// loses nothing: no leading zero, no fraction and no digit of an integer.
func isFaithful(text []byte, t vec.Type) bool {
	body := unsigned(text)
	whole := countDigits(body)
	switch {
	case whole > 1 && body[0] == '0':
		return false
	case whole < len(body):
		return t == vec.Double && body[whole]|0x20 != 'x' && bytes.IndexByte(body, '_') < 0
	case text[0] == '+' && whole >= telephoneDigits:
		return false
	case t == vec.Long || whole <= exactDigits:
		return true
	}
	x, err := strconv.ParseFloat(vec.BytesString(body), 64)
	// Past the range of LONG an integer is an identifier, even if it is exact.
	return err == nil && x < 1<<63 && string(strconv.AppendFloat(make([]byte, 0, 32), x, 'f', 0, 64)) == string(body)
}

// isFaithfulList is [isFaithful] for each number between brackets.
func isFaithfulList(list []byte, t vec.Type) bool {
	for element := range bytes.SplitSeq(list[1:len(list)-1], []byte{','}) {
		if element = Trim(element); len(element) > 0 && element[0] != 'n' && !isFaithful(element, t) {
			return false
		}
	}
	return true
}

// respellNumber appends a number with a decimal point and no groups. Digits
// may be grouped in threes, by the other mark or by a no-break space.
func respellNumber(dst, text []byte, decimal byte) ([]byte, bool) {
	if rest, ok := cutMinus(text); ok {
		dst, text = append(dst, '-'), rest
	}
	rest := unsigned(text)
	lead := countDigits(rest)
	mayGroup := lead >= 1 && lead <= 3 && rest[0] != '0'
	dst, rest = append(dst, text[:len(text)-len(rest)+lead]...), rest[lead:]
	for mayGroup {
		group, ok := cutGroupMark(rest, decimal)
		if !ok || countDigits(group) != 3 {
			break
		}
		dst, rest = append(dst, group[:3]...), group[3:]
	}
	if len(rest) > 0 && rest[0] == decimal {
		dst, rest = append(dst, '.'), rest[1:]
	}
	return append(dst, rest...), bytes.IndexByte(rest, '.') < 0 && bytes.IndexByte(rest, ',') < 0
}

// cutMinus removes the typographer's minus, or the accountant's: (12) and 12-.
func cutMinus(text []byte) (rest []byte, ok bool) {
	if last := len(text) - 1; last > 1 && text[0] == '(' && text[last] == ')' {
		return text[1:last], true
	}
	if rest, ok = bytes.CutSuffix(text, []byte{'-'}); ok {
		return rest, true
	}
	return bytes.CutPrefix(text, []byte("\u2212"))
}

// isAccountants reports whether a number ends as (12) and 12- do. So do notes
// and grades, which must stay text unless the user chose the type.
func isAccountants(text []byte) bool {
	return bytes.HasSuffix(text, []byte{')'}) || bytes.HasSuffix(text, []byte{'-'})
}

func isAddress(text []byte) bool {
	_, err := netip.ParseAddr(string(text))
	return err == nil
}

// mayGroupThousands reports whether a number's one mark stands as in 1,234.
func mayGroupThousands(text []byte) bool {
	text, _ = cutMinus(text)
	body := unsigned(text)
	lead := countDigits(body)
	return lead >= 1 && lead <= 3 && body[0] != '0' && len(body) == lead+4 && countDigits(body[lead+1:]) == 3
}

// trimZeroFraction makes an integer of 12.0, as data frames write one in a
// column with gaps. It leaves 12.000, which may be twelve thousand.
func trimZeroFraction(text []byte) []byte {
	if whole, fraction, ok := bytes.Cut(text, []byte{'.'}); ok && len(fraction) != 3 && len(bytes.Trim(fraction, "0")) == 0 {
		return whole
	}
	return text
}

func cutGroupMark(text []byte, decimal byte) (rest []byte, ok bool) {
	if len(text) > 0 && text[0] != decimal && (text[0] == '.' || text[0] == ',') {
		return text[1:], true
	}
	if rest, ok = bytes.CutPrefix(text, []byte("\u00a0")); ok {
		return rest, true
	}
	return bytes.CutPrefix(text, []byte("\u202f"))
}
