package bind

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

func (s scope) caseOf(c *ast.Case) (plan.Expr, error) {
	test := scope.condition
	if c.Operand != nil {
		operand, err := s.expr(c.Operand)
		if err != nil {
			return nil, err
		}
		test = func(s scope, e ast.Expr) (plan.Expr, error) { return s.matches(c.Operand, operand, e) }
	}

	s.guarded = true
	branches := make([]plan.Branch, len(c.Whens))
	results := make([]plan.Expr, len(c.Whens)+1)
	results[len(branches)] = plan.Null(vec.Null)
	var err error
	for i, when := range c.Whens {
		if branches[i].When, err = test(s, when.If); err != nil {
			return nil, err
		}
		if results[i], err = s.expr(when.Then); err != nil {
			return nil, err
		}
	}
	if c.Else != nil {
		if results[len(branches)], err = s.expr(c.Else); err != nil {
			return nil, err
		}
	}
	s.inference.expectAlike(results)
	if err := s.refuseSuffixes(results); err != nil {
		return nil, err
	}
	if results, err = s.unify(results); err != nil {
		return nil, s.src.Errorf(c, "in CASE: %w", err)
	}
	for i := range branches {
		branches[i].Then = results[i]
	}
	return s.choose(branches, results), nil
}

// choose returns a CASE, given all its results, of which the last is the ELSE.
func (b *binder) choose(branches []plan.Branch, results []plan.Expr) plan.Expr {
	e := plan.Choose(branches, results[len(branches)])
	b.derive(e, results...)
	return e
}

// matches binds the test of one WHEN against the operand of a simple CASE.
func (s scope) matches(at ast.Node, operand plan.Expr, e ast.Expr) (plan.Expr, error) {
	if err := s.repeat(at, operand); err != nil {
		return nil, err
	}
	value, err := s.expr(e)
	if err != nil {
		return nil, err
	}
	return s.apply(e, "=", operand, value)
}

// coalesce becomes a CASE if an argument can fail, so that it raises no error
// for a row that an earlier one has settled.
func (s scope) coalesce(call *ast.Call) (plan.Expr, error) {
	if len(call.Args) == 0 {
		return nil, s.src.Errorf(call, "coalesce takes one or more arguments")
	}
	s.guarded = true
	args, err := each(call.Args, s.expr)
	if err != nil {
		return nil, err
	}
	s.inference.expectAlike(args)
	if err := s.refuseSuffixes(args); err != nil {
		return nil, err
	}
	if args, err = s.unify(args); err != nil {
		return nil, s.src.Errorf(call, "in coalesce: %w", err)
	}
	if !slices.ContainsFunc(args[1:], plan.CanFail) {
		return s.apply(call, "coalesce", args...)
	}
	last := len(args) - 1
	branches := make([]plan.Branch, last)
	for i, arg := range args[:last] {
		if err := s.repeat(call.Args[i], arg); err != nil {
			return nil, err
		}
		branches[i] = plan.Branch{When: plan.NotNull(arg), Then: arg}
	}
	return s.choose(branches, args), nil
}

// unify is [unify] that keeps each alternative's lineage.
func (b *binder) unify(alternatives []plan.Expr) ([]plan.Expr, error) {
	unified, err := unify(alternatives)
	for i, e := range unified {
		b.derive(e, alternatives[i])
	}
	return unified, err
}

// unify converts alternatives to one type. Constant text takes the type of the
// others, as a quoted literal does in PostgreSQL.
func unify(alternatives []plan.Expr) ([]plan.Expr, error) {
	alternatives = plan.Exact(alternatives)
	common := vec.Null
	for _, e := range alternatives {
		if isConstantText(e) {
			continue
		}
		wider, ok := fn.Common(common, e.ResultType())
		if !ok {
			return nil, fmt.Errorf("%s and %s cannot be mixed without a cast", common, e.ResultType())
		}
		common = wider
	}
	if common == vec.Null && slices.ContainsFunc(alternatives, isConstantText) {
		common = vec.Varchar
	}
	return each(alternatives, func(e plan.Expr) (plan.Expr, error) {
		if !isConstantText(e) {
			return plan.Convert(e, common)
		}
		v, err := assign(e.(*plan.Const).Value, common)
		return &plan.Const{Value: v}, err
	})
}

// choiceEntries describes the functions that are a CASE in another form.
var choiceEntries = []fn.Entry{{
	Family: "Conditional", Names: []string{"if", "iff", "iif"}, Signatures: []string{"if(BOOLEAN, any, [any])"},
	About:   "The second argument if the first is true, and otherwise the third, or NULL. As in CASE, only the one chosen is computed.",
	Example: "if(2 > 1, 'yes', 'no')", Gives: "yes",
}, {
	Family: "Conditional", Names: []string{"nvl2"}, Signatures: []string{"nvl2(any, any, any)"},
	About:   "The second argument if the first is not NULL, and otherwise the third.",
	Example: "nvl2(NULL, 'set', 'unset')", Gives: "unset",
}, {
	Family: "Conditional", Names: []string{"switch"}, Signatures: []string{"switch(any, any, any, ...)"},
	About:   "`switch(x, key, value, …, default)` is `CASE x WHEN key THEN value … ELSE default END`. The default is optional.",
	Example: "switch(2, 1, 'one', 2, 'two', 'many')", Gives: "two",
}}

// isChoice reports whether a call computes only the arguments that it needs.
func isChoice(call *ast.Call) bool {
	names := []string{"coalesce", "ifnull", "nvl", "if", "iff", "iif", "nvl2", "switch"}
	return slices.Contains(names, call.Name.Text)
}

func (s scope) choice(call *ast.Call) (plan.Expr, error) {
	name, args := call.Name.Text, call.Args
	switch name {
	case "if", "iff", "iif":
		if len(args) != 2 && len(args) != 3 {
			return nil, s.src.Errorf(call, "%s takes a condition and one or two values", name)
		}
		return s.caseOf(caseFrom(call, nil, args))
	case "nvl2":
		if len(args) != 3 {
			return nil, s.src.Errorf(call, "nvl2 takes three arguments")
		}
		isNull := &ast.Operator{Span: call.Span, Op: ast.IsNull, Args: args[:1]}
		return s.caseOf(caseFrom(call, nil, []ast.Expr{isNull, args[2], args[1]}))
	case "switch":
		if len(args) < 3 {
			return nil, s.src.Errorf(call, "switch takes a value, pairs of a key and a result, and perhaps a default")
		}
		return s.caseOf(caseFrom(call, args[0], args[1:]))
	}
	return s.coalesce(call)
}

// caseFrom pairs up parts as WHEN and THEN. One left over is the ELSE.
func caseFrom(call *ast.Call, operand ast.Expr, parts []ast.Expr) *ast.Case {
	c := &ast.Case{Span: call.Span, Operand: operand}
	for ; len(parts) >= 2; parts = parts[2:] {
		c.Whens = append(c.Whens, ast.When{Span: call.Span, If: parts[0], Then: parts[1]})
	}
	if len(parts) == 1 {
		c.Else = parts[0]
	}
	return c
}
