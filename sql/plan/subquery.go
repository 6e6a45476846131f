package plan

import (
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

// Subquery is a query as a function of its parameters. It never changes: each
// use runs a copy.
type Subquery struct {
	Name     string
	Question Question
	Root     Node
	Outputs  []*Column
	Params   []*Param
	// Test reads Outputs and Operands, which are passed after Params.
	Test     Expr
	Operands []*Param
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

// Call returns the subquery's answer for some arguments. To all that walks or
// rewrites expressions it is one more call, whose first argument is s.
func (s *Subquery) Call(args ...Expr) *Call {
	f := &fn.Scalar{Name: "subquery", Result: s.ResultType(), Volatile: AnyExpr(s.Root, Volatile)}
	f.CanFail = s.Question == AskValue && !AtMostOneRow(s.Root) || s.CanFail()
	call := &Call{Func: f, Args: append([]Expr{s}, args...)}
	for _, arg := range call.Args {
		f.Params = append(f.Params, arg.ResultType())
	}
	return call
}

// CanFail reports whether an expression within s can raise an error.
func (s *Subquery) CanFail() bool { return AnyExpr(s.Root, CanFail) || CanFail(s.Test) }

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
// read both. The arguments read left. The subquery's columns become the join's.
func NewLateral(kind JoinKind, left Node, s Subquery, args []Expr, on ...Expr) *Lateral {
	l := &Lateral{Kind: kind, Left: left}
	s.Question = AskRows
	on = slices.Clone(on)
	outer := left.Columns()
	for _, c := range ColumnsOf(on...) {
		if !slices.Contains(outer, c) {
			continue
		}
		p := &Param{Name: c.Name, Type: c.Type}
		s.Params, args = append(s.Params, p), append(args, c)
		for i := range on {
			on[i] = Replace(on[i], c, p)
		}
	}
	s.Root = Where(s.Root, on...)
	for _, p := range ParamsOf(s.Root) {
		if !slices.Contains(s.Params, p) {
			s.Params, args = append(s.Params, p), append(args, p)
		}
	}
	if kind.Pairs() {
		l.Output = s.Outputs
	}
	l.Call = s.Call(args...)
	return l
}

// Replace returns e with a column or parameter written as another expression.
func Replace(e, leaf, with Expr) Expr {
	return Rewrite(e, func(part Expr) Expr {
		if part == leaf {
			return with
		}
		return part
	})
}

// ParamsOf returns the distinct parameters that n and the nodes under it read.
func ParamsOf(n Node) []*Param {
	var params []*Param
	EachNode(n, func(n Node) {
		for _, e := range Expressions(n) {
			Walk(*e, func(e Expr) bool {
				if p, ok := e.(*Param); ok && !slices.Contains(params, p) {
					params = append(params, p)
				}
				return true
			})
		}
	})
	return params
}
