package bind

import (
	"regexp"
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// units follows lengths of time through arithmetic, where their types do not. A
// difference of timestamps that is scaled becomes a plain number, since (b - a) / 1000
// may be meant to change its unit. Compared with a length in the other unit, such a
// number would be wrong by a factor of 1,000.
type units struct {
	// durations are Go's time.Durations, and what is computed from them and integers.
	// Dividing one leaves a time.Duration, as in Go.
	durations map[plan.Expr]bool
	// scaledFrom has, for a plain number, the type of the length that it came from.
	scaledFrom map[plan.Expr]vec.Type
	// suffixed holds the numbers that are written as lengths are, such as 5m.
	suffixed map[plan.Expr]excerpt
}

// excerpt is a node with the text that it is in, which may be a view's.
type excerpt struct {
	src *ast.Source
	at  ast.Node
}

func (u *units) noteDuration(e plan.Expr) {
	if u.durations == nil {
		u.durations = map[plan.Expr]bool{}
	}
	u.durations[e] = true
}

// argument returns the value of a parameter.
func (u *units) argument(v vec.Value) plan.Expr {
	e := &plan.Const{Value: v}
	if v.Type == vec.Nanos {
		u.noteDuration(e)
	}
	return e
}

// lengthsAmong returns the types of the lengths that args are, or were scaled from.
func (u *units) lengthsAmong(args []plan.Expr) (types []vec.Type) {
	for _, arg := range args {
		if t := arg.ResultType(); t.IsElapsed() {
			types = append(types, t)
		} else if t, ok := u.scaledFrom[arg]; ok {
			types = append(types, t)
		}
	}
	return types
}

// noteScaled remembers e if it is a plain number, and its args have lengths in one unit.
func (u *units) noteScaled(e plan.Expr, args []plan.Expr) {
	if t := e.ResultType(); !t.IsNumeric() || t.IsElapsed() {
		return
	}
	if lengths := slices.Compact(u.lengthsAmong(args)); len(lengths) == 1 {
		if u.scaledFrom == nil {
			u.scaledFrom = map[plan.Expr]vec.Type{}
		}
		u.scaledFrom[e] = lengths[0]
	}
}

// followUnits returns e, which is a call on args, in its unit.
func (s scope) followUnits(at ast.Node, name string, args []plan.Expr, e plan.Expr) (_ plan.Expr, err error) {
	lengths := s.lengthsAmong(args)
	if len(lengths) == 0 {
		return e, nil
	}
	if name != "*" && name != "/" { // a factor or a divisor is a number in any case
		if err := s.refuseSuffixes(args); err != nil {
			return nil, err
		}
	}
	scaled := slices.ContainsFunc(args, func(arg plan.Expr) bool { return s.scaledFrom[arg].IsElapsed() })
	elapsed := slices.ContainsFunc(args, func(arg plan.Expr) bool { return arg.ResultType().IsElapsed() })
	if scaled && elapsed && slices.Min(lengths) != slices.Max(lengths) {
		return nil, s.src.Errorf(at, "a length of time has become a plain number here, and meets one in another unit: "+
			"cast it to INTERVAL before scaling or averaging it, or cast both sides to LONG")
	}
	if name == "/" && len(lengths) == 1 && s.durations[args[0]] && e.ResultType() == vec.Long {
		if e, err = plan.Convert(e, vec.Nanos); err != nil {
			return nil, s.place(at, err)
		}
	}
	if e.ResultType() == vec.Nanos && !slices.ContainsFunc(args, func(arg plan.Expr) bool { return arg.ResultType().IsElapsed() && !s.durations[arg] }) {
		s.noteDuration(e)
	}
	if isRatio := name == "/" && len(lengths) == 2; !isRatio {
		s.noteScaled(e, args)
	}
	return e, nil
}

// looksLikeLength matches the DECIMAL and DOUBLE literals that elsewhere are minutes and days.
var looksLikeLength = regexp.MustCompile(`^-?\d+[mdD]$`)

// noteSuffix remembers e if it is written as a length would be, and returns it.
func (b *binder) noteSuffix(written ast.Expr, e plan.Expr) plan.Expr {
	if e != nil && e.ResultType() != vec.Long && e.ResultType().IsNumeric() && looksLikeLength.MatchString(b.src.TextOf(written)) {
		if b.suffixed == nil {
			b.suffixed = map[plan.Expr]excerpt{}
		}
		b.suffixed[e] = excerpt{b.src, written}
	}
	return e
}

// refuseSuffixes keeps 5m from meaning five microseconds beside a length of time.
func (u *units) refuseSuffixes(args []plan.Expr) error {
	for _, arg := range args {
		if x, ok := u.suffixed[arg]; ok && len(u.lengthsAmong(args)) > 0 {
			return x.src.Errorf(x.at, "%s is a number here: write a length of time as an INTERVAL, such as INTERVAL '5 minutes'", x.src.TextOf(x.at))
		}
	}
	return nil
}
