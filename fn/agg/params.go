package agg

import (
	"fmt"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// param says what may be passed in one place of a call.
type param struct {
	name  string // in a signature
	wants string // in an error
	// takes lists what is passed as it is. NULL, and what converts allows,
	// become the usual type.
	takes, converts func(vec.Type) bool
	usual           vec.Type

	setting  bool // must be a constant
	optional bool
	repeats  bool // stands for any number of arguments, the last
	dates    bool // makes a DATE a TIMESTAMP
	lists    bool // also takes an array of numbers
	time     bool // is the designated timestamp if it is left out
}

var (
	anything = param{name: "any", takes: isAny}
	boolean  = param{name: "BOOLEAN", wants: "a BOOLEAN", usual: vec.Bool, takes: is(vec.Bool)}
	integer  = param{name: "LONG", wants: "an integer", usual: vec.Long, takes: vec.Type.IsInteger}
	double   = param{name: "DOUBLE", wants: "a number", usual: vec.Double, takes: vec.Type.IsFloat, converts: isNumber}
	addend   = param{name: "number", wants: "a number", usual: vec.Long, takes: isAddend}
	printed  = param{name: "any", usual: vec.Varchar, takes: vec.Type.IsText, converts: isAny}
	instant  = param{name: "TIMESTAMP", wants: "a timestamp", usual: vec.Timestamp, takes: isTime}
	doubles  = param{name: "DOUBLE[]", wants: "an array of numbers", usual: doubleArray, takes: is(doubleArray), converts: isNumbers}
	// continuous is for values that have others between them, and ranked for those or any.
	continuous = param{name: "DOUBLE or TIMESTAMP", wants: "a number or a timestamp", usual: vec.Double, takes: isContinuous, converts: vec.Type.IsDecimal, dates: true}
	ranked     = param{name: "any", usual: vec.Double, takes: func(t vec.Type) bool { return !t.IsDecimal() }, converts: vec.Type.IsDecimal, dates: true}

	fraction  = setting("fraction", param{wants: "a fraction from 0 to 1", usual: vec.Double, takes: is(vec.Double), converts: isNumber, lists: true})
	precision = optional(setting("precision", integer))
	separator = optional(setting("separator", printed))

	doubleArray = vec.ArrayOf(vec.Double)
)

func setting(name string, p param) param   { p.setting, p.name = true, name; return p }
func optional(p param) param               { p.optional, p.name = true, "["+p.name+"]"; return p }
func repeated(p param) param               { p.repeats, p.name = true, p.name+", ..."; return p }
func designated(p param) param             { p.time, p.name = true, "["+p.name+"]"; return p }
func is(want vec.Type) func(vec.Type) bool { return func(t vec.Type) bool { return t == want } }

func isAny(vec.Type) bool      { return true }
func isNumber(t vec.Type) bool { return t.IsNumber() || t.IsDecimal() }
func isNumbers(t vec.Type) bool {
	return t.IsArray() && (isNumber(t.Element()) || t.Element() == vec.Null)
}
func isContinuous(t vec.Type) bool { return t.IsInteger() || t.IsFloat() || t.IsTimestamp() }
func isAddend(t vec.Type) bool     { return isNumber(t) || t == vec.Bool || t == vec.Interval }
func isTime(t vec.Type) bool       { return t == vec.Date || t.IsTimestamp() }

// match returns the type that an argument must be given, if it suits p.
func (p param) match(t vec.Type) (vec.Type, bool) {
	switch {
	case p.lists && isNumbers(t):
		return doubleArray, true
	case t == vec.Date && p.dates:
		return vec.Timestamp, true
	case p.takes(t):
		return t, true
	}
	return p.usual, t == vec.Null || p.converts != nil && p.converts(t)
}

// IsOrderedSet reports whether a function may have its first argument written
// as WITHIN GROUP (ORDER BY ...).
func IsOrderedSet(name string) bool {
	return name == "mode" || strings.HasPrefix(name, "percentile_") || strings.HasPrefix(name, "quantile")
}

// OmitsTime reports whether a call with so many arguments wants the designated
// timestamp as one more.
func OmitsTime(name string, args int) bool {
	def := registry.Find(name)
	return def != nil && args == len(def.params)-1 && def.params[args].time
}

// match sets f's parameters and settings. An error says what f takes.
func (f *Func) match(params []param, args []fn.Arg) error {
	last := len(params) - 1
	if len(args) < len(params) && !params[len(args)].optional || len(args) > len(params) && !params[last].repeats {
		if last == 0 {
			return fmt.Errorf("one argument, not %d", len(args))
		}
		return fmt.Errorf("the arguments %s", signature(params))
	}
	for i, arg := range args {
		p := params[min(i, last)]
		t, ok := p.match(arg.Type)
		if !ok {
			return fmt.Errorf("%s, not %s", p.wants, arg.Type)
		}
		if !p.setting {
			f.Params = append(f.Params, t)
		} else if err := f.addSetting(p, arg, t); err != nil {
			return err
		}
	}
	return nil
}

func (f *Func) addSetting(p param, arg fn.Arg, t vec.Type) error {
	if arg.Const == nil {
		return fmt.Errorf("a constant as its %s", strings.Trim(p.name, "[]"))
	}
	value := vec.Value{Type: t}
	if arg.Const.Valid {
		cast, err := fn.Cast(arg.Type, t, false)
		if err == nil {
			value, err = cast.Eval(*arg.Const)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.wants, err)
		}
	}
	f.settings = append(f.settings, value)
	return nil
}

// setting returns setting i, or a default if the call leaves it out.
func (f *Func) setting(i int, otherwise vec.Value) vec.Value {
	if i < len(f.settings) {
		return f.settings[i]
	}
	return otherwise
}

func signature(params []param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	return "(" + strings.Join(names, ", ") + ")"
}
