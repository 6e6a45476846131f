package bind

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/pgtype"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// inference learns the types of parameters from their uses, while a statement is
// bound for [Describe]. At any other time it is nil, and its expectations do nothing.
type inference struct {
	standIns []vec.Value // an untyped NULL until the type is known
	untyped  map[plan.Expr]int
	used     []int // the parameters in the order in which they were bound
	learned  bool
}

func (n *inference) use(p *ast.Param) plan.Expr {
	c := &plan.Const{Value: n.standIns[p.Index]}
	if n.used = append(n.used, p.Index); c.Value.Type == vec.Null {
		n.untyped[c] = p.Index
	}
	return c
}

func (n *inference) learn(index int, t vec.Type) {
	if t == vec.Symbol || pgtype.IsReg(t) {
		t = vec.Varchar
	}
	if n.standIns[index].Type == vec.Null && t != vec.Null && t != vec.ArrayOf(vec.Null) {
		n.standIns[index], n.learned = standInOf(t.Plain()), true
	}
}

// defaultToText settles the parameters whose use says nothing, and reports whether there were any.
func (n *inference) defaultToText() bool {
	for i := range n.standIns {
		n.learn(i, vec.Varchar)
	}
	return n.learned
}

func (n *inference) isUntyped(e plan.Expr) bool {
	_, ok := n.untyped[e]
	return ok
}

// expect says that e, if it is a parameter, should be a t.
func (n *inference) expect(e plan.Expr, t vec.Type) {
	if n != nil && n.isUntyped(e) {
		n.learn(n.untyped[e], t)
	}
}

// expectWritten is expect for an expression that is not yet bound.
func (n *inference) expectWritten(e ast.Expr, t vec.Type) {
	if p, ok := e.(*ast.Param); n != nil && ok && p.Name == "" {
		n.learn(p.Index, t)
	}
}

// expectAlike gives the parameters among alternatives the type of the others.
func (n *inference) expectAlike(alternatives []plan.Expr) {
	if n == nil {
		return
	}
	if unified, err := unify(slices.Clone(alternatives)); err == nil {
		for _, e := range alternatives {
			n.expect(e, unified[0].ResultType())
		}
	}
}

// expectArguments gives the parameters among a call's arguments the types that it takes.
func (n *inference) expectArguments(name string, args []plan.Expr) {
	if n == nil || !slices.ContainsFunc(args, n.isUntyped) {
		return
	}
	known := vec.Null
	for _, arg := range args {
		known = cmp.Or(known, arg.ResultType())
	}
	f, err := fn.Resolve(name, plan.Describe(args))
	if err != nil {
		return
	}
	for i, t := range f.Params {
		switch {
		case t == vec.Byte && known.IsDecimal(): // which is all that a NULL beside a DECIMAL needs
			t = known
		case name == "+" && known.IsTimestamp():
			t = vec.Interval
		}
		n.expect(args[i], t)
	}
}

// expectSeries gives the parameters of generate_series the type of its other
// arguments. The step between times stays text, which may be a stride.
func (n *inference) expectSeries(written []ast.Expr, args []vec.Value) {
	if n == nil {
		return
	}
	t, err := seriesType(args)
	if err != nil { // a step that no numbers have
		t = vec.Timestamp
	}
	for i, e := range written {
		if i < 2 || !t.IsTimestamp() {
			n.expectWritten(e, t)
		}
	}
}
