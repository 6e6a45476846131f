package plan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// What this file defines exists only while a statement is bound: package
// decorrelate turns it all into joins.

// Param is a value that a subquery takes from a row of a query around it.
type Param struct {
	Name string
	Type vec.Type
}

// ResultType implements [Expr].
func (p *Param) ResultType() vec.Type { return p.Type }

func (p *Param) String() string { return p.Name }

// Question says what is asked of a subquery's rows.
type Question uint8

// The questions.
const (
	AskValue  Question = iota // the value in the only row, or NULL
	AskExists                 // whether there is a row
	AskAny                    // the three-valued OR of Test over the rows
	AskRows                   // all of them, for a [Lateral]
)

// ErrSecondRow is the error of an [AskValue] that has more than one answer.
var ErrSecondRow = errors.New("a subquery used as a value returned more than one row")

// Subquery is a query as a function of its parameters. It never changes: each
// use runs a copy.
type Subquery struct {
	Name     string
	Question Question
	Root     Node
	Outputs  []*Column
	Test     Expr
	// Params are those that Root and Test read, in the order of the arguments.
	Params []*Param
	// Place gives an error the subquery's position in the statement.
	Place func(error) error
}

// ResultType implements [Expr].
func (s *Subquery) ResultType() vec.Type {
	if s.Question == AskValue {
		return s.Outputs[0].Type
	}
	return vec.Bool
}

func (s *Subquery) String() string { return s.Name }

// Arguments gives values to parameters.
type Arguments map[*Param]Expr

// Call returns the subquery's answer. To all that walks or rewrites expressions
// it is one more call, whose first argument is the subquery. Parameters that
// are not given belong to queries further out, and are passed on.
func (s Subquery) Call(given Arguments) *Call {
	f := &fn.Scalar{Name: "subquery", Result: s.ResultType(), Volatile: AnyExpr(s.Root, Volatile)}
	f.CanFail = s.Question == AskValue && !AtMostOneRow(s.Root) || AnyExpr(s.Root, CanFail) || CanFail(s.Test)
	call := &Call{Func: f, Args: []Expr{&s}}
	s.Params = nil
	note := func(e Expr) bool {
		if p, ok := e.(*Param); ok && !slices.Contains(s.Params, p) {
			s.Params, call.Args = append(s.Params, p), append(call.Args, cmp.Or(given[p], e))
		}
		return true
	}
	Walk(s.Test, note)
	walkAll(s.Root, note)
	for _, arg := range call.Args {
		f.Params = append(f.Params, arg.ResultType())
	}
	return call
}

// SubqueryOf returns the subquery that e calls, and the arguments, or nil.
func SubqueryOf(e Expr) (*Subquery, []Expr) {
	if call, ok := e.(*Call); ok && len(call.Args) > 0 {
		if s, ok := call.Args[0].(*Subquery); ok {
			return s, call.Args[1:]
		}
	}
	return nil, nil
}

// HasSubquery reports whether e calls a subquery.
func HasSubquery(e Expr) bool { return Contains(e, is[*Subquery]) }

// HasParam reports whether e reads a parameter.
func HasParam(e Expr) bool { return Contains(e, is[*Param]) }

func is[T Expr](e Expr) bool {
	_, ok := e.(T)
	return ok
}

// Holds reports whether one of n's own expressions matches.
func Holds(n Node, match func(Expr) bool) bool {
	return slices.ContainsFunc(Expressions(n), func(e *Expr) bool { return match(*e) })
}

// AnyExpr reports whether an expression of n, or of a node under it, matches.
func AnyExpr(n Node, match func(Expr) bool) bool {
	return Holds(n, match) || slices.ContainsFunc(n.Inputs(), func(input *Node) bool { return AnyExpr(*input, match) })
}

// EachWithin is [EachNode] that also visits the nodes of each subquery, once.
func EachWithin(n Node, visit func(Node)) {
	roots, seen := []Node{n}, map[*Subquery]bool{}
	note := func(e Expr) bool {
		if s, ok := e.(*Subquery); ok && !seen[s] {
			roots, seen[s] = append(roots, s.Root), true
		}
		return true
	}
	for len(roots) > 0 {
		n, roots = roots[0], roots[1:]
		EachNode(n, visit)
		walkAll(n, note)
	}
}

// walkAll is [Walk] for every expression of n and of the nodes under it.
func walkAll(n Node, visit func(Expr) bool) {
	EachNode(n, func(n Node) {
		for _, e := range Expressions(n) {
			Walk(*e, visit)
		}
	})
}

// AtMostOneRow reports whether n is certain not to yield two rows.
func AtMostOneRow(n Node) bool {
	switch n := n.(type) {
	case *Values:
		return n.Rows.Rows <= 1
	case *Aggregate:
		return n.Bucket == nil && len(n.Keys) == 0
	case *Limit:
		return n.Count == 0 || n.Count == 1 || AtMostOneRow(n.Input)
	case *Latest:
		return len(n.Keys) == 0
	case *Recall:
		return AtMostOneRow(n.With.Shared)
	case *Project, *Filter, *Sort:
		return AtMostOneRow(*n.Inputs()[0])
	}
	return false
}

// Lateral joins each left row, in order, to a subquery's rows for that row.
// Its kind is inner, left, semi or anti.
type Lateral struct {
	Kind JoinKind
	Left Node
	// Call is a call of the subquery.
	Call Expr
	// Output has a column for each of the subquery's outputs, if Kind pairs rows.
	Output []*Column
}

// Columns implements [Node].
func (l *Lateral) Columns() []*Column { return slices.Concat(l.Left.Columns(), l.Output) }

// Inputs implements [Node].
func (l *Lateral) Inputs() []*Node { return []*Node{&l.Left} }

func (l *Lateral) String() string { return "Lateral " + l.Kind.String() }

// Expressions implements [Computer].
func (l *Lateral) Expressions() []*Expr { return []*Expr{&l.Call} }

// Order implements [Orderer].
func (l *Lateral) Order() []SortKey { return Order(l.Left) }

// Carried implements [Carrier].
func (l *Lateral) Carried() []*Column { return l.Left.Columns() }

// NewLateral joins left to the rows of s that meet the conjuncts, which may
// read both. It adds to the arguments, which read left.
func NewLateral(kind JoinKind, left Node, s Subquery, given Arguments, on ...Expr) *Lateral {
	cond := And(on...)
	for _, c := range left.Columns() {
		p := &Param{Name: c.Name, Type: c.Type}
		given[p], cond = c, Replace(cond, c, p)
	}
	if len(on) > 0 {
		s.Root = Where(s.Root, Conjuncts(cond)...)
	}
	s.Question = AskRows
	l := &Lateral{Kind: kind, Left: left, Call: s.Call(given)}
	if kind.Pairs() {
		l.Output = s.Outputs
	}
	return l
}
