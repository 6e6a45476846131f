package eval

import (
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// factsOf derives what holds for e from what holds for input's columns. Narrow
// bounds let a computed key index an array, and a computed sum fit in a word.
func factsOf(input *flow.Source, e plan.Expr) flow.Facts {
	facts := flow.TypeFacts(e.ResultType())
	switch e := e.(type) {
	case *plan.Column:
		return input.Facts(e)
	case *plan.Const:
		facts.Min, facts.Max, facts.NotNull = e.Value.Int, e.Value.Int, e.Value.Valid
	case *plan.Case:
		facts = factsOf(input, e.Else)
		for _, branch := range e.Branches {
			of := factsOf(input, branch.Then)
			facts = flow.Facts{Min: min(facts.Min, of.Min), Max: max(facts.Max, of.Max), NotNull: facts.NotNull && of.NotNull, Rows: max(facts.Rows, of.Rows)}
		}
	case *plan.Call:
		facts.NotNull = e.Func.Total
		args := make([]flow.Facts, len(e.Args))
		for i, arg := range e.Args {
			args[i] = factsOf(input, arg)
			facts.NotNull, facts.Rows = facts.NotNull && args[i].NotNull, max(facts.Rows, args[i].Rows)
		}
		if lo, hi, ok := bounds(e.Func, args); ok {
			facts.Min, facts.Max = lo, hi
		}
	}
	return facts
}

// bounds returns the range of f's results, if it knows a narrower one than their type's.
func bounds(f *fn.Scalar, args []flow.Facts) (lo, hi int64, ok bool) {
	if f.Below > 0 {
		return 0, f.Below - 1, true
	}
	if !isScaled(f.Result) || slices.ContainsFunc(f.Params, func(t vec.Type) bool { return !isScaled(t) }) {
		return 0, 0, false
	}
	if len(args) == 1 && f.Name == "cast" && f.Params[0].Scale() == f.Result.Scale() {
		lo, hi = f.Result.Range()
		return args[0].Min, args[0].Max, lo <= args[0].Min && args[0].Max <= hi
	}
	if len(args) != 2 {
		return 0, 0, false
	}
	a, b, scale := args[0], args[1], f.Result.Scale()
	oneScale, narrow := f.Params[0].Scale() == scale && f.Params[1].Scale() == scale, isNarrow(a) && isNarrow(b)
	switch {
	case f.Name == "least" && oneScale && a.NotNull && b.NotNull:
		return min(a.Min, b.Min), min(a.Max, b.Max), true
	case f.Name == "greatest" && oneScale && a.NotNull && b.NotNull:
		return max(a.Min, b.Min), max(a.Max, b.Max), true
	case (f.Name == "least" || f.Name == "greatest") && oneScale:
		return min(a.Min, b.Min), max(a.Max, b.Max), true
	case f.Name == "+" && oneScale && narrow:
		return a.Min + b.Min, a.Max + b.Max, true
	case f.Name == "-" && oneScale && narrow:
		return a.Min - b.Max, a.Max - b.Min, true
	case f.Name == "*" && f.Params[0].Scale()+f.Params[1].Scale() == scale && narrow:
		w, x, y, z := a.Min*b.Min, a.Min*b.Max, a.Max*b.Min, a.Max*b.Max
		return min(w, x, y, z), max(w, x, y, z), true
	case f.Name == "/" && oneScale && scale == 0 && !f.Result.IsDecimal() && b.Min > 0:
		return min(a.Min/b.Min, a.Min/b.Max), max(a.Max/b.Min, a.Max/b.Max), true
	case f.Name == "%" && oneScale && b.Min > 0:
		return max(min(a.Min, 0), 1-b.Max), min(max(a.Max, 0), b.Max-1), true
	}
	return 0, 0, false
}

// isScaled reports whether t's values are integers, or DECIMALs held as such.
func isScaled(t vec.Type) bool { return t.IsExact() && !t.InBytes() && !t.IsElapsed() }

// isNarrow reports whether products of such values cannot overflow.
func isNarrow(f flow.Facts) bool { return f.Min > -1<<31 && f.Max < 1<<31 }
