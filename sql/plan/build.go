package plan

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// Where returns the rows of n that meet the conjuncts. Each one that can fail
// starts a filter of its own: within an AND, an earlier NULL would not spare it.
func Where(n Node, conjuncts ...Expr) Node {
	for len(conjuncts) > 0 {
		end := len(conjuncts)
		if i := slices.IndexFunc(conjuncts[1:], CanFail); i >= 0 {
			end = i + 1
		}
		n, conjuncts = &Filter{Input: n, Cond: And(conjuncts[:end:end]...)}, conjuncts[end:]
	}
	return n
}

// Null returns the NULL of a type.
func Null(t vec.Type) *Const { return &Const{Value: vec.Value{Type: t}} }

// Bool returns TRUE or FALSE.
func Bool(b bool) *Const { return &Const{Value: vec.BoolValue(b)} }

// Long returns a LONG.
func Long(n int64) *Const { return &Const{Value: vec.IntValue(vec.Long, n)} }

// NotNull returns e IS NOT NULL.
func NotNull(e Expr) Expr { return MustApply("not", MustApply("is_null", e)) }

// OnlyIf returns e where cond is true, and NULL elsewhere.
func OnlyIf(cond, e Expr) Expr { return Choose([]Branch{{When: cond, Then: e}}, Null(e.ResultType())) }

// Describe returns what a function may know of its arguments when it is resolved.
func Describe(args []Expr) []fn.Arg {
	described := make([]fn.Arg, len(args))
	for i, arg := range args {
		described[i].Type = arg.ResultType()
		if c, ok := arg.(*Const); ok {
			described[i].Const = &c.Value
		}
	}
	return described
}

// Apply returns a call of a function or operator, with its arguments cast as
// it asks. A constant argument that does not convert is an error.
func Apply(name string, args ...Expr) (Expr, error) {
	if list, ok := asInList(name, args); ok {
		return apply("in", list)
	}
	e, err := apply(name, besideDecimals(args, vec.Type.IsFloat))
	if c, ok := e.(*Const); ok && c.Value.Type == vec.Double {
		return withDigits(c, name, args), nil
	}
	return e, err
}

// asInList restates x = ANY of a constant array as the arguments of IN, which
// looks a value up at once, and which a scan can test.
func asInList(name string, args []Expr) ([]Expr, bool) {
	if name != "array_contains" || len(args) != 2 || IsConstant(args[1]) {
		return nil, false
	}
	array, ok := args[0].(*Const)
	if !ok || !array.Value.Type.IsArray() {
		return nil, false
	}
	list := AppendElements([]Expr{args[1]}, array)
	return list, len(list) > 1
}

// AppendElements adds the elements of an array to a list. A NULL array has none.
func AppendElements(list []Expr, array *Const) []Expr {
	elements := vec.New(array.Value.Type.Element())
	elements.AppendElements(vec.StringBytes(array.Value.Text))
	for i := range elements.Len() {
		list = append(list, &Const{Value: elements.Value(i)})
	}
	return list
}

func apply(name string, args []Expr) (Expr, error) {
	return ApplyResolved(func(args []fn.Arg) (*fn.Scalar, error) { return fn.Resolve(name, args) }, args)
}

// ApplyResolved is [Apply] for the function that resolve returns.
func ApplyResolved(resolve func([]fn.Arg) (*fn.Scalar, error), args []Expr) (Expr, error) {
	f, err := resolve(Describe(args))
	if err != nil {
		return nil, err
	}
	converted := make([]Expr, len(args))
	for i, arg := range args {
		if converted[i], err = Convert(arg, f.Params[i]); err != nil {
			return nil, err
		}
	}
	return Fold(f, converted...), nil
}

// Convert returns e as a t. A constant that does not convert is an error.
func Convert(e Expr, t vec.Type) (Expr, error) {
	if e.ResultType() == t {
		return e, nil
	}
	c, constant := e.(*Const)
	if constant && c.Value.Type == vec.Null {
		return Null(t), nil
	}
	if constant {
		c = &Const{Value: fn.Toward(c.Value, t)}
		e = c
	}
	cast, err := fn.Cast(e.ResultType(), t, false)
	if err != nil {
		return nil, err
	}
	if !constant {
		return &Call{Func: cast, Args: []Expr{e}}, nil
	}
	v, err := cast.Eval(c.Value)
	if err != nil {
		return nil, err
	}
	return &Const{Value: v}, nil
}

// maxFoldedGrowth is how many bytes longer than its arguments a folded value may
// be. A plan's constants are outside the memory limit.
const maxFoldedGrowth = 64 << 10

// Fold returns a call of f, or its value if that is known already. A call that
// fails stays a call: its error belongs to the rows that reach it, if any do.
func Fold(f *fn.Scalar, args ...Expr) Expr {
	call := &Call{Func: f, Args: args}
	if f.Volatile {
		return call
	}
	var values []vec.Value
	room := maxFoldedGrowth
	for _, arg := range args {
		c, ok := arg.(*Const)
		if !ok {
			return call
		}
		values, room = append(values, c.Value), room+len(c.Value.Text)+16
	}
	if v, err := f.Eval(values...); err == nil && len(v.Text) <= room {
		return &Const{Value: v}
	}
	return call
}

// Connect returns the AND, or the OR, of terms: flat, and without the constants
// that decide nothing and the terms that a constant keeps from being reached.
func Connect(or bool, terms ...Expr) Expr {
	kept := make([]Expr, 0, len(terms))
	known := true // every term kept is a constant, and so NULL
	for _, term := range terms {
		c, constant := term.(*Const)
		switch inner, _ := term.(*Logic); {
		case constant && c.Value.Valid && (c.Value.Int != 0) == or:
			return c
		case constant && c.Value.Valid:
		case inner != nil && inner.Or == or:
			kept = append(kept, inner.Terms...)
		default:
			kept = append(kept, term)
		}
		known = known && constant
	}
	switch {
	case len(kept) == 0:
		return Bool(!or)
	case len(kept) == 1 || known:
		return kept[0]
	}
	return &Logic{Or: or, Terms: kept}
}

// Choose returns a CASE without the branches that constant conditions rule out.
func Choose(branches []Branch, otherwise Expr) Expr {
	var kept []Branch
	for _, b := range branches {
		c, constant := b.When.(*Const)
		if !constant {
			kept = append(kept, b)
		} else if c.Value.Valid && c.Value.Int != 0 {
			otherwise = b.Then
			break
		}
	}
	if len(kept) == 0 {
		return otherwise
	}
	return &Case{Branches: kept, Else: otherwise}
}

// Define binds e to a column: itself if it is one, or else a new one.
func Define(e Expr) Binding {
	c, ok := e.(*Column)
	if !ok {
		c = &Column{Name: ShortName(e.String()), Type: e.ResultType()}
	}
	return Binding{Column: c, Expr: e}
}

// ShortName shortens the text that names a computed column. It holds the names
// of the columns that it reads, and so could double with each level of a query.
func ShortName(text string) string {
	const longest = 200
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}

// MustApply is [Apply] for a call that the planner makes up, and knows to suit
// its arguments. An error is a bug.
func MustApply(name string, args ...Expr) Expr { return must(Apply(name, args...)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
