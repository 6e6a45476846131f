package fn

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/internal/ascii"
	"github.com/tsdb/tsdb/vec"
)

// directive is a piece of a template: literal text, and then perhaps an argument.
type directive struct {
	literal string
	verb    byte // zero if there is no argument
	arg     int
	flags
	width, precision int // precision is negative if it is not given
}

// flags are the signs between a directive's % and its width.
type flags struct{ left, plus, space, zeros bool }

func parseFlags(text string) flags {
	has := func(flag string) bool { return strings.Contains(text, flag) }
	return flags{left: has("-"), plus: has("+"), space: has(" "), zeros: has("0")}
}

// template is the first argument of format or printf, parsed.
type template []directive

// directiveSyntax has groups for the position, flags, width, precision and verb.
var directiveSyntax = regexp.MustCompile(`^%(?:([1-9]\d{0,3})\$)?([-+ 0]*)(\d{0,4})(?:\.(\d{1,3}))?([sILdixXobfeEgG])`)

// templated is the forms of a function of a template and any number of values.
func templated(strict bool) []form {
	return []form{
		{params{constant(text)}, formatting(strict)},
		{params{constant(text), repeated(anything)}, formatting(strict)},
	}
}

// formatting implements a function of a template. If it is not strict, a NULL
// is written as nothing, or by %L as NULL.
func formatting(strict bool) binder {
	return func(c *call) (*Scalar, error) {
		t, err := parseTemplate(c.Args[0].Const.Text)
		if err == nil {
			err = t.setParams(c)
		}
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", c.Name, err)
		}
		if strict {
			return stateless(vec.Varchar, builder(t.appendRow).fill), nil
		}
		return lenient(vec.Varchar, builder(t.appendRow).fill), nil
	}
}

func parseTemplate(rest string) (t template, err error) {
	for next := 1; ; {
		at := strings.IndexByte(rest, '%')
		if at < 0 {
			return append(t, directive{literal: rest}), nil
		}
		if strings.HasPrefix(rest[at:], "%%") {
			t, rest = append(t, directive{literal: rest[:at+1]}), rest[at+2:]
			continue
		}
		parts := directiveSyntax.FindStringSubmatch(rest[at:])
		if parts == nil {
			return nil, fmt.Errorf("invalid directive at '%.12s': write %%%% for a percent sign", rest[at:])
		}
		d := directive{rest[:at], parts[5][0], digitsOr(parts[1], next), parseFlags(parts[2]), digitsOr(parts[3], 0), digitsOr(parts[4], -1)}
		d.zeros = d.zeros && (d.precision < 0 || d.param().name != integer.name) // an integer's precision overrides it
		t, rest, next = append(t, d), rest[at+len(parts[0]):], d.arg+1
	}
}

func digitsOr(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}

// setParams gives each argument the type that its directive writes.
func (t template) setParams(c *call) error {
	used := make([]bool, len(c.Args))
	for _, d := range t {
		if d.verb == 0 {
			continue
		}
		if d.arg >= len(c.Args) {
			return fmt.Errorf("%%%c has no argument", d.verb)
		}
		wanted, ok := d.param().match(c.Args[d.arg], false)
		if !ok || used[d.arg] && wanted != c.Params[d.arg] {
			return fmt.Errorf("%%%c cannot write argument %d, a %s", d.verb, d.arg, c.Args[d.arg].Type)
		}
		c.Params[d.arg], used[d.arg] = wanted, true
	}
	if unused := slices.Index(used[1:], false); unused >= 0 {
		return fmt.Errorf("no directive, such as %%s, writes argument %d", unused+1)
	}
	return nil
}

func (d *directive) param() param {
	switch d.verb {
	case 's', 'I', 'L':
		return printed
	case 'f', 'e', 'E', 'g', 'G':
		return double
	}
	return integer
}

func (t template) appendRow(dst []byte, args []*vec.Vector, row int) []byte {
	for i, limit := 0, len(dst)+maxValueBytes; i < len(t) && len(dst) <= limit; i++ {
		d := &t[i]
		if dst = append(dst, d.literal...); d.verb != 0 {
			start := len(dst)
			dst = d.justify(d.appendValue(dst, args[d.arg], row), start)
		}
	}
	return dst
}

func (d *directive) appendValue(dst []byte, v *vec.Vector, row int) []byte {
	switch {
	case v.IsNull(row) && d.verb == 'L':
		return append(dst, "NULL"...)
	case v.IsNull(row):
		return dst
	case v.Type.IsFloat():
		return d.appendFloat(dst, v.Floats[row])
	case v.Type.IsInteger():
		return d.appendInt(dst, v.Ints[row])
	}
	switch s := v.Bytes(row); {
	case d.verb == 'I':
		return appendName(dst, s)
	case d.verb == 'L':
		return appendQuoted(dst, s, '\'')
	case d.precision >= 0:
		return append(dst, s[:skipChars(s, int64(d.precision))]...)
	default:
		return append(dst, s...)
	}
}

func (d *directive) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case d.plus:
		return append(dst, '+')
	case d.space:
		return append(dst, ' ')
	}
	return dst
}

func (d *directive) appendFloat(dst []byte, x float64) []byte {
	dst = d.appendSign(dst, math.Signbit(x) && !math.IsNaN(x))
	if x = math.Abs(x); !finite(x) {
		return appendFloat(dst, x, 64)
	}
	precision := d.precision
	if precision < 0 {
		precision = 6
	}
	if d.verb == 'f' {
		return ascii.AppendFixed(dst, x, precision)
	}
	return strconv.AppendFloat(dst, x, d.verb, precision, 64)
}

var oneZero = []byte{'0'}

func (d *directive) appendInt(dst []byte, x int64) []byte {
	start, magnitude, base := len(dst), uint64(max(x, -x)), 16
	switch dst = d.appendSign(dst, x < 0); d.verb {
	case 'd', 'i':
		width := max(ascii.Width(magnitude), d.precision)
		if d.zeros && !d.left { // which spares [directive.justify] the work
			width = max(width, d.width-(len(dst)-start))
		}
		return ascii.AppendPadded(dst, magnitude, width)
	case 'o':
		base = 8
	case 'b':
		base = 2
	}
	var buffer [64]byte
	digits := strconv.AppendUint(buffer[:0], magnitude, base)
	dst = appendCopies(dst, oneZero, int64(d.precision-len(digits)))
	for _, c := range digits {
		if d.verb == 'X' && c >= 'a' {
			c -= 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// justify pads the value at dst[start:] to the width.
func (d *directive) justify(dst []byte, start int) []byte {
	if d.width == 0 {
		return dst
	}
	missing, end := d.width-int(countChars(dst[start:])), len(dst)
	if dst = appendCopies(dst, oneSpace, int64(missing)); missing <= 0 || d.left {
		return dst
	}
	filler := byte(' ')
	if number := bytes.TrimLeft(dst[start:end], "+- "); d.zeros && d.isDigits(number) {
		filler, start = '0', end-len(number)
	}
	copy(dst[start+missing:], dst[start:end])
	for i := range missing {
		dst[start+i] = filler
	}
	return dst
}

// isDigits reports whether zeros may pad what the directive has written: not text,
// a NULL, NaN or Infinity.
func (d *directive) isDigits(written []byte) bool {
	return d.verb != 's' && d.verb != 'I' && d.verb != 'L' && len(written) > 0 && written[0] != 'N' && written[0] != 'I'
}
