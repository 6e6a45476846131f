package plan

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// MapOperands returns e with f applied to each of its direct operands, in the
// order in which they are evaluated. It returns e itself if f changes none.
func MapOperands(e Expr, f func(Expr) Expr) Expr {
	switch e := e.(type) {
	case *Call:
		if args, changed := mapShared(e.Args, f); changed {
			return &Call{Func: e.Func, Args: args}
		}
	case *Logic:
		if terms, changed := mapShared(e.Terms, f); changed {
			return &Logic{Or: e.Or, Terms: terms}
		}
	case *Case:
		branches, changed := mapShared(e.Branches, func(b Branch) Branch { return Branch{f(b.When), f(b.Then)} })
		if otherwise := f(e.Else); changed || otherwise != e.Else {
			return &Case{Branches: branches, Else: otherwise}
		}
	}
	return e
}

// mapShared applies f to each item, copying the list only if one changes.
func mapShared[T comparable](list []T, f func(T) T) (_ []T, changed bool) {
	for i, item := range list {
		if mapped := f(item); mapped != item {
			if !changed {
				list, changed = slices.Clone(list), true
			}
			list[i] = mapped
		}
	}
	return list, changed
}

// Walk visits e and then, if visit returns true, its operands likewise.
func Walk(e Expr, visit func(Expr) bool) {
	if visit(e) {
		MapOperands(e, func(operand Expr) Expr {
			Walk(operand, visit)
			return operand
		})
	}
}

// Parts returns how many parts [Walk] finds in e.
func Parts(e Expr) (parts int) {
	Walk(e, func(Expr) bool {
		parts++
		return true
	})
	return parts
}

// Rewrite replaces each part of e with what f makes of it, operands first.
func Rewrite(e Expr, f func(Expr) Expr) Expr {
	return f(MapOperands(e, func(operand Expr) Expr { return Rewrite(operand, f) }))
}

// Contains reports whether any part of e matches.
func Contains(e Expr, match func(Expr) bool) bool {
	found := false
	Walk(e, func(e Expr) bool {
		found = found || match(e)
		return !found
	})
	return found
}

// ColumnsOf returns the distinct columns that exprs read, in order of first
// use. It skips a nil expression.
func ColumnsOf(exprs ...Expr) []*Column {
	var columns []*Column
	for _, e := range exprs {
		Walk(e, func(e Expr) bool {
			if c, ok := e.(*Column); ok && !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
			return true
		})
	}
	return columns
}

// CanFail reports whether some row can make e raise an error.
func CanFail(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Func.CanFail
	})
}

// Volatile reports whether e can give different results for equal rows.
func Volatile(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Func.Volatile
	})
}

// Erratic reports whether e is volatile, and not even [fn.Scalar.Steady].
func Erratic(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.erratic()
	})
}

func (c *Call) erratic() bool { return c.Func.Volatile && !c.Func.Steady }

// Expressions returns the places in a node that hold expressions.
func Expressions(n Node) []*Expr {
	var places []*Expr
	switch n := n.(type) {
	case *Scan:
		for i := range n.Where {
			places = append(places, &n.Where[i])
		}
	case *Filter:
		places = append(places, &n.Cond)
	case *Project:
		for i := range n.Bindings {
			places = append(places, &n.Bindings[i].Expr)
		}
	case *Aggregate:
		for i := range n.Keys {
			places = append(places, &n.Keys[i].Expr)
		}
		for i := range n.Measures {
			places = append(places, n.Measures[i].Expressions()...)
		}
	case *AsofJoin:
		return keyExpressions(n.Keys)
	case Computer:
		return n.Expressions()
	}
	return places
}

// ReadOnce reports whether n's rows must not be read again, since reading them uses
// up a file, which may be a pipe, or a scan of the host program's.
func ReadOnce(n Node) bool {
	return rereadsAny(n, func(n Node) bool {
		switch n.(type) {
		case *Files, *External:
			return true
		}
		return false
	})
}

// Repeatable reports whether n's rows may be read again, and are then the same.
func Repeatable(n Node) bool {
	return !ReadOnce(n) && !rereadsAny(n, func(n Node) bool {
		return slices.ContainsFunc(Expressions(n), func(e *Expr) bool { return Volatile(*e) })
	})
}

// rereadsAny reports whether reading n's rows again would run a node that matches.
func rereadsAny(n Node, matches func(Node) bool) bool {
	switch n.(type) {
	case *Sort, *Latest, *Fill:
		return false // they read their input once, and hold what they need of it
	}
	return matches(n) || slices.ContainsFunc(n.Inputs(), func(input *Node) bool { return rereadsAny(*input, matches) })
}

// Equal reports whether a and b are the same computation. An erratic call
// equals only itself.
func Equal(a, b Expr) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Const:
		b, ok := b.(*Const)
		return ok && identical(a.Value, b.Value)
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Func.Name == b.Func.Name && a.Func.Result == b.Func.Result &&
			!a.erratic() && slices.EqualFunc(a.Args, b.Args, Equal)
	case *Logic:
		b, ok := b.(*Logic)
		return ok && a.Or == b.Or && slices.EqualFunc(a.Terms, b.Terms, Equal)
	case *Case:
		b, ok := b.(*Case)
		return ok && Equal(a.Else, b.Else) && slices.EqualFunc(a.Branches, b.Branches, func(x, y Branch) bool {
			return Equal(x.When, y.When) && Equal(x.Then, y.Then)
		})
	}
	return false
}

// identical is stricter than SQL's equality: it tells 0 from -0, and 1 from 1.0.
func identical(v, w vec.Value) bool {
	return v.Type == w.Type && v.Valid == w.Valid && v.Int == w.Int && v.Text == w.Text &&
		math.Float64bits(v.Float) == math.Float64bits(w.Float)
}

// Conjuncts returns the terms of which e is the AND, in order.
func Conjuncts(e Expr) []Expr { return appendConjuncts(nil, e) }

func appendConjuncts(terms []Expr, e Expr) []Expr {
	and, ok := e.(*Logic)
	if !ok || and.Or {
		return append(terms, e)
	}
	terms = slices.Grow(terms, len(and.Terms))
	for _, term := range and.Terms {
		terms = appendConjuncts(terms, term)
	}
	return terms
}

// And returns the conjunction of terms, which is true if there are none.
func And(terms ...Expr) Expr {
	switch len(terms) {
	case 0:
		return Bool(true)
	case 1:
		return terms[0]
	}
	return &Logic{Terms: terms}
}

// Substitute replaces the outermost parts of e for which f returns non-nil.
func Substitute(e Expr, f func(Expr) Expr) Expr {
	if replacement := f(e); replacement != nil {
		return replacement
	}
	return MapOperands(e, func(operand Expr) Expr { return Substitute(operand, f) })
}

// Replace returns e with one part, wherever that very part stands, written as another.
func Replace(e, old, with Expr) Expr {
	return Substitute(e, func(part Expr) Expr {
		if part == old {
			return with
		}
		return nil
	})
}

// Reuse makes e read the columns of bindings instead of computing what they
// hold. Constants stay, since a function may have been resolved for their values.
func Reuse(e Expr, bindings []Binding) Expr {
	return Substitute(e, func(part Expr) Expr {
		if _, constant := part.(*Const); constant {
			return part
		}
		for _, b := range bindings {
			if Equal(b.Expr, part) {
				return b.Column
			}
		}
		return nil
	})
}
