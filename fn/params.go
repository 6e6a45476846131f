package fn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// param says what may be passed in one place of a call.
type param struct {
	name string
	// usual is the type given to NULL, and to the types that converts allows.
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
	double   = param{name: "DOUBLE", usual: vec.Double, takes: vec.Type.IsFloat, converts: vec.Type.IsInteger, reads: always(vec.Double)}
	text     = param{name: "VARCHAR", usual: vec.Varchar, takes: vec.Type.IsText}
	printed  = param{name: "any", usual: vec.Varchar, takes: vec.Type.IsText, converts: anyType}
	// timestamp makes a DATE a TIMESTAMP, and instant leaves it as it is.
	timestamp = param{name: "TIMESTAMP", usual: vec.Timestamp, takes: vec.Type.IsTimestamp, converts: is(vec.Date), reads: readsTimestamp}
	instant   = param{name: "TIMESTAMP", usual: vec.Timestamp, takes: isTime, reads: readsTimestamp}
	// counted reads no text, which would not say in what unit to count.
	counted = param{name: "TIMESTAMP", usual: vec.Timestamp, takes: isTime}
)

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
		return p.usual, true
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

// Common returns the type that holds the values of both a and b.
func Common(a, b vec.Type) (vec.Type, bool) {
	switch {
	case a == b, a == vec.Null, b == vec.Null, a.IsInteger() && b.IsInteger(), isTime(a) && isTime(b):
		return max(a, b), true // within a family, wider types come later
	case a.IsNumber() && b.IsNumber():
		return vec.Double, true
	case a.IsText() && b.IsText():
		return vec.Varchar, true
	}
	return vec.Null, false
}

// align makes a call's parameters comparable: NULLs and constant text take
// their type from the other arguments, which keep theirs.
func (c *call) align() error {
	shared := vec.Null
	for _, arg := range c.Args {
		if isLiteralText(arg) {
			continue
		}
		t, ok := Common(shared, arg.Type)
		if !ok {
			return fmt.Errorf("cannot use %s with %s in %s: cast one of them", shared, arg.Type, c.title())
		}
		shared = t
	}
	if shared == vec.Null && slices.ContainsFunc(c.Args, isLiteralText) {
		shared = vec.Varchar
	}
	for i, arg := range c.Args {
		switch {
		case arg.Type == vec.Null:
			c.Params[i] = shared
		case !isLiteralText(arg) || shared.IsText():
		case shared.IsInteger():
			c.Params[i] = vec.Long
		case isTime(shared) && arg.Const.Valid:
			c.Params[i] = timeTypeOf(arg.Const.Text, shared)
		default:
			c.Params[i] = shared
		}
	}
	return nil
}

// unify gives all of a call's parameters one type, and returns it.
func (c *call) unify() (vec.Type, error) {
	if err := c.align(); err != nil {
		return vec.Null, err
	}
	shared := vec.Null
	for _, t := range c.Params {
		shared, _ = Common(shared, t)
	}
	for i := range c.Params {
		c.Params[i] = shared
	}
	return shared, nil
}

// title names a call in an error.
func (c *call) title() string {
	if isSymbol(c.Name) || slices.Contains(wordOperators, c.Name) {
		return "a comparison"
	}
	return c.Name
}
