package csv

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

// reading is one way to read a column: a type, and how its values are spelled.
// Each spelling is rewritten to the standard one, which package fn parses.
type reading struct {
	typ     vec.Type
	decimal byte    // of numbers that may group their digits; zero for the standard spelling
	order   order   // of dates
	pattern Pattern // of dates, instead of an order
	// inferred says that the user did not choose the type, so a value that it
	// would change in any way does not fit.
	inferred bool
}

// readingsOf lists the ways to read a type, the likeliest first. NULL stands
// for any type but text.
func readingsOf(t vec.Type, o *Options) []reading {
	types := []vec.Type{t}
	if t == vec.Null {
		types = []vec.Type{vec.Date, vec.Timestamp, vec.TimestampNS, vec.Bool, vec.Long, vec.Double}
	}
	var all []reading
	for _, typ := range types {
		for _, r := range spellingsOf(typ, o) {
			r.typ, r.inferred = typ, t == vec.Null
			all = append(all, r)
		}
	}
	return all
}

func spellingsOf(t vec.Type, o *Options) []reading {
	switch {
	case t.IsNumeric() && o.Decimal == ',':
		return []reading{{decimal: ','}}
	case t.IsNumeric() && o.Decimal == '.':
		return []reading{{}, {decimal: '.'}}
	case t.IsNumeric():
		return []reading{{}, {decimal: '.'}, {decimal: ','}}
	case input.IsTime(t) && o.DateFormat == "" && o.TimestampFormat == "":
		return []reading{{}, {order: dayFirst}, {order: monthFirst}}
	case input.IsTime(t):
		var all []reading
		for _, p := range []Pattern{o.TimestampFormat, o.DateFormat} {
			if p != "" {
				all = append(all, reading{pattern: p})
			}
		}
		return append(all, reading{})
	}
	return []reading{{}}
}

// errMisfit stands for every refusal of a spelling, so that trying one costs
// no allocation. [parser.explain] puts it in words.
var errMisfit = errors.New("misfit")

// parser reads values one way, for one goroutine.
type parser struct {
	reading
	// parse appends the value of text, which is trimmed and not empty.
	parse    func(dst *vec.Vector, text []byte) error
	standard func(dst *vec.Vector, text []byte) error
	scratch  []byte
}

func (r reading) newParser() *parser {
	p := &parser{reading: r, standard: fn.Parser(r.typ)}
	switch {
	case input.IsTime(r.typ):
		p.parse = p.parseTime
	case r.typ.IsNumeric() && (r.inferred || r.decimal != 0):
		p.parse = p.parseNumber
	case r.typ == vec.Bool && r.inferred:
		p.parse = p.parseBool
	default:
		p.parse = p.standard
	}
	return p
}

func (p *parser) parseBool(dst *vec.Vector, text []byte) error {
	if !bytes.EqualFold(text, []byte("true")) && !bytes.EqualFold(text, []byte("false")) {
		return errMisfit
	}
	return p.standard(dst, text)
}

func (p *parser) parseNumber(dst *vec.Vector, text []byte) error {
	if p.decimal != 0 {
		var ok bool
		if p.scratch, ok = respellNumber(p.scratch[:0], text, p.decimal); !ok {
			return errMisfit
		}
		if text = p.scratch; p.typ.IsInteger() && !p.inferred {
			text = trimZeroFraction(text)
		}
	}
	if p.inferred && !isShortInteger(text) && !isFaithful(text, p.typ) {
		return errMisfit
	}
	return p.standard(dst, text)
}

func (p *parser) parseTime(dst *vec.Vector, text []byte) error {
	ok := true
	switch {
	case p.pattern != "":
		p.scratch, ok = p.pattern.respell(p.scratch[:0], text)
		text = p.scratch
	case !isISO(text):
		if p.scratch, ok = respellDate(p.scratch[:0], text, p.order); ok {
			text = p.scratch
		} else {
			ok = !p.inferred && !isInteger(text)
		}
	}
	if !ok || p.inferred && !holdsTime(p.typ, text) {
		return errMisfit
	}
	return p.standard(dst, text)
}

// holdsTime reports whether a type keeps all of a time in the standard spelling.
func holdsTime(t vec.Type, text []byte) bool {
	if t == vec.Date {
		return len(text) == len("2024-03-04")
	}
	return fn.HoldsFraction(t, text)
}

// explain turns a failure to parse text into advice.
func (p *parser) explain(text []byte, err error) error {
	text = trim(text)
	switch {
	case errors.Is(err, input.ErrNull), errors.Is(err, fn.ErrRoundedKey):
		return err
	case p.inferred:
		return fmt.Errorf("does not fit %s, the type inferred from the first rows: say sample_size=-1 or all_varchar=true", p.typ)
	case p.pattern != "":
		return fmt.Errorf("not a time in the format '%s'", p.pattern)
	case input.IsTime(p.typ) && isInteger(text):
		return errors.New(input.EpochAdvice + "; for digits such as 20240304, say dateformat='%Y%m%d'")
	case errors.Is(err, errMisfit):
		err = fmt.Errorf("not a valid %s with the decimal separator %q", p.typ, p.decimal)
	}
	switch {
	case !bytes.ContainsAny(text, "0123456789"):
		return fmt.Errorf("%w (say nullstr if it means NULL, or skip if the line is no row)", err)
	case input.IsTime(p.typ) && !isISO(text):
		return fmt.Errorf("%w (dateformat and timestampformat read other forms)", err)
	case p.typ.IsNumeric() && bytes.Contains(text, []byte{','}):
		return fmt.Errorf("%w (decimal_separator says what a comma means)", err)
	}
	return err
}

// judge tells numbers, dates and truth values from other text.
type judge struct {
	parsers []*parser
	scratch vec.Vector
}

func newJudge(t vec.Type, o *Options) *judge {
	j := &judge{}
	for _, r := range readingsOf(t, o) {
		j.parsers = append(j.parsers, r.newParser())
	}
	return j
}

func (j *judge) fits(p *parser, text []byte) bool {
	j.scratch.Reset(p.typ)
	return p.parse(&j.scratch, text) == nil
}

// isValue reports whether text is something that no column is named.
func (j *judge) isValue(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	for _, p := range j.parsers {
		if j.fits(p, text) {
			return true
		}
	}
	return isInteger(text)
}
