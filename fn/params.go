package fn

import (
	"errors"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// param says what may be passed in one place of a call.
type param struct {
	name string
	// usual is the type given to NULL, and to the types that converts allows.
	// Without one, NULL is left to another form.
	usual           vec.Type
	takes, converts func(vec.Type) bool
	// reads gives the type that constant text stands for here, if any.
	reads func(text string) (vec.Type, bool)

	constant bool // must be a constant other than NULL
	optional bool
	repeats  bool // stands for one or more arguments, the last
}

var (
	anything = param{name: "any", usual: vec.Null, takes: anyType}
	boolean  = param{name: "BOOLEAN", usual: vec.Bool, takes: is(vec.Bool), reads: always(vec.Bool)}
	integer  = param{name: "LONG", usual: vec.Long, takes: vec.Type.IsInteger, reads: readsInteger}
	double   = param{name: "DOUBLE", usual: vec.Double, takes: vec.Type.IsFloat, converts: vec.Type.IsExact, reads: always(vec.Double)}
	text     = param{name: "VARCHAR", usual: vec.Varchar, takes: vec.Type.IsText}
	printed  = param{name: "any", usual: vec.Varchar, takes: vec.Type.IsText, converts: anyType}
	// timestamp makes a DATE a TIMESTAMP, and instant leaves it as it is.
	timestamp = param{name: "TIMESTAMP", usual: vec.Timestamp, takes: vec.Type.IsTimestamp, converts: is(vec.Date), reads: readsTimestamp}
	instant   = param{name: "TIMESTAMP", usual: vec.Timestamp, takes: isTime, reads: readsTimestamp}
	// counted reads no text, which would not say in what unit to count.
	counted = param{name: "TIMESTAMP", usual: vec.Timestamp, takes: isTime}

	decimal = param{name: "DECIMAL", takes: vec.Type.IsDecimal}
	// exact is the other operand of a DECIMAL.
	exact    = param{name: "DECIMAL", usual: vec.Byte, takes: vec.Type.IsExact, reads: readsDecimal}
	interval = param{name: "INTERVAL", usual: vec.Interval, takes: is(vec.Interval), converts: vec.Type.IsElapsed, reads: readsInterval}
	address  = param{name: "IPV4", usual: vec.IPv4, takes: is(vec.IPv4), reads: always(vec.IPv4)}
	blob     = param{name: "BINARY", usual: vec.Binary, takes: is(vec.Binary), reads: always(vec.Binary)}
	anyArray = param{name: "any[]", usual: vec.ArrayOf(vec.Null), takes: vec.Type.IsArray}
	doubles  = param{name: "DOUBLE[]", usual: vec.ArrayOf(vec.Double), takes: arrayOf(vec.Type.IsFloat), converts: arrayOf(vec.Type.IsExact), reads: always(vec.ArrayOf(vec.Double))}
)

// declared is p for arguments of its own type only. It keeps a form from taking
// the NULLs and constant text that a more usual form of the name should have.
func declared(p param) param { return param{name: p.name, takes: p.takes} }

func arrayOf(element func(vec.Type) bool) func(vec.Type) bool {
	return func(t vec.Type) bool { return t.IsArray() && (t.Element() == vec.Null || element(t.Element())) }
}

func constant(p param) param { p.constant, p.name = true, "constant "+p.name; return p }
func optional(p param) param { p.optional, p.name = true, "["+p.name+"]"; return p }
func repeated(p param) param { p.repeats, p.name = true, p.name+", ..."; return p }

func is(want vec.Type) func(vec.Type) bool { return func(t vec.Type) bool { return t == want } }

func anyType(vec.Type) bool { return true }

func isTime(t vec.Type) bool { return t == vec.Date || t.IsTimestamp() }

func always(t vec.Type) func(string) (vec.Type, bool) {
	return func(string) (vec.Type, bool) { return t, true }
}

func readsInteger(text string) (vec.Type, bool) {
	_, err := parseInt(vec.StringBytes(text), vec.Long)
	return vec.Long, err == nil
}

func readsDecimal(text string) (vec.Type, bool) {
	x, ok := decimalOf(text)
	return x.Type, ok
}

// readsInterval leaves an integer to be one, though it could count seconds.
func readsInterval(text string) (vec.Type, bool) {
	_, _, err := parseInterval(vec.StringBytes(text))
	_, isInteger := readsInteger(text)
	return vec.Interval, err == nil && !isInteger
}

func readsTimestamp(text string) (vec.Type, bool) { return timeTypeOf(text, vec.Timestamp), true }

// timeTypeOf returns the coarsest type, from least on, that holds a time exactly.
// One beyond the range of TIMESTAMP_NS is a TIMESTAMP at finest.
func timeTypeOf(text string, least vec.Type) vec.Type {
	switch nanos, err := calendar.ParseTime(vec.StringBytes(text), 1, nil); {
	case err == nil && nanos%1e3 != 0:
		return vec.TimestampNS
	case errors.Is(err, calendar.ErrRange):
		least = min(least, vec.Timestamp)
	}
	if _, err := calendar.ParseDate(vec.StringBytes(text)); err != nil {
		return max(least, vec.Timestamp)
	}
	return least
}

// isLiteralText reports whether arg may be read as a value of another type.
func isLiteralText(arg Arg) bool { return arg.Const != nil && arg.Type.IsText() }

func (p param) match(arg Arg, readText bool) (vec.Type, bool) {
	switch {
	case p.constant && (arg.Const == nil || !arg.Const.Valid):
		return 0, false
	case p.takes(arg.Type):
		return arg.Type, true
	case arg.Type == vec.Null, p.converts != nil && p.converts(arg.Type):
		return p.usual, p.usual != vec.Null
	case !readText || p.reads == nil || !isLiteralText(arg):
		return 0, false
	}
	return p.reads(arg.Const.Text)
}

type params []param

// match returns the types that args must be given, if they suit ps.
func (ps params) match(args []Arg, readText bool) ([]vec.Type, bool) {
	last := len(ps) - 1
	if len(args) < len(ps) && !ps[len(args)].optional || len(args) > len(ps) && (last < 0 || !ps[last].repeats) {
		return nil, false
	}
	types := make([]vec.Type, len(args))
	for i, arg := range args {
		var ok bool
		if types[i], ok = ps[min(i, last)].match(arg, readText); !ok {
			return nil, false
		}
	}
	return types, true
}

func (ps params) names() []string {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.name
	}
	return names
}
