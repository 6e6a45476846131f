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
	time     bool // is the designated timestamp if it is left out
}

var (
	anything = param{name: "any", takes: vec.Type.Known}
	boolean  = param{name: "BOOLEAN", wants: "a BOOLEAN", usual: vec.Bool, takes: is(vec.Bool)}
	integer  = param{name: "LONG", wants: "an integer", usual: vec.Long, takes: vec.Type.IsInteger}
	double   = param{name: "DOUBLE", wants: "a number", usual: vec.Double, takes: vec.Type.IsFloat, converts: isNumber}
	addend   = param{name: "number", wants: "a number", usual: vec.Long, takes: isAddend}
	printed  = param{name: "any", usual: vec.Varchar, takes: vec.Type.IsText, converts: vec.Type.Known}
	instant  = param{name: "TIMESTAMP", wants: "a timestamp", usual: vec.Timestamp, takes: isTime}
)

func setting(name string, p param) param   { p.setting, p.name = true, name; return p }
func optional(p param) param               { p.optional, p.name = true, "["+p.name+"]"; return p }
func repeated(p param) param               { p.repeats, p.name = true, p.name+", ..."; return p }
func designated(p param) param             { p.time, p.name = true, "["+p.name+"]"; return p }
func is(want vec.Type) func(vec.Type) bool { return func(t vec.Type) bool { return t == want } }

func isNumber(t vec.Type) bool { return t.IsNumber() }
func isAddend(t vec.Type) bool { return isNumber(t) || t == vec.Bool }
func isTime(t vec.Type) bool   { return t == vec.Date || t.IsTimestamp() }

// OmitsTime reports whether a call with so many arguments wants the designated
// timestamp as one more.
func OmitsTime(name string, args int) bool {
	def := registry[name]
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
		p, t := params[min(i, last)], arg.Type
		if !p.takes(t) {
			if t != vec.Null && (p.converts == nil || !p.converts(t)) {
				return fmt.Errorf("%s, not %s", p.wants, t)
			}
			t = p.usual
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
