package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/system"
	"github.com/tsdb/tsdb/vec"
)

// scope is what the names in an expression can mean. It is passed by value, so
// that a part of an expression can change it for itself.
type scope struct {
	*binder
	input *relation
	// clause names the place, for errors.
	clause string
	// aliases are the select items in reach. A column hides an item of the same
	// name, unless the rows are grouped and no key reads that column.
	aliases []*item
	groups  *grouping
	// computed says that the items have their columns, which aliases then read.
	computed bool
	// measures collects aggregate calls, and is nil where none is allowed.
	measures *measures
	// windows collects window calls, and is nil where none is allowed.
	windows *windows
	// selection is the SELECT, in the clauses that may follow its grouping.
	selection *selection
	// guarded says that perhaps no row reaches the expression.
	guarded bool
}

func (b *binder) scope(input *relation, clause string) scope {
	return scope{binder: b, input: input, clause: clause}
}

func (s scope) expr(e ast.Expr) (plan.Expr, error) {
	if err := s.spend(e, 1); err != nil {
		return nil, err
	}
	switch e := e.(type) {
	case *ast.Literal:
		return s.noteSuffix(e, literal(e)), nil
	case *ast.List:
		return s.array(e)
	case *ast.Variable:
		return s.variable(e)
	case *ast.Param:
		return s.parameter(e)
	case *ast.Column:
		return s.reference(e)
	case *ast.Operator:
		return s.operator(e)
	case *ast.Call:
		return s.call(e)
	case *ast.Case:
		return s.caseOf(e)
	case *ast.Cast:
		bound, err := s.cast(e)
		return s.noteSuffix(e, bound), err
	case *ast.Nested:
		return s.subquery(e)
	case *ast.Row:
		return nil, s.src.Errorf(e, "a row of values can only be compared with another, or be IN a list or a subquery")
	}
	return nil, s.src.Errorf(e, "%s is not allowed in %s", s.src.TextOf(e), s.clause)
}

// condition binds an expression that must be true, false or NULL.
func (s scope) condition(e ast.Expr) (plan.Expr, error) {
	cond, err := s.expr(e)
	if err != nil {
		return nil, err
	}
	s.inference.expect(cond, vec.Bool)
	if t := cond.ResultType(); t != vec.Bool && t != vec.Null && !isConstantText(cond) {
		return nil, s.src.Errorf(e, "a condition must be BOOLEAN, not %s", t)
	}
	cond, err = plan.Convert(cond, vec.Bool)
	return cond, s.place(e, err)
}

// reference binds a name, in this query or in one around it.
func (s scope) reference(ref *ast.Column) (plan.Expr, error) {
	owner := s.ownerOf(ref)
	if owner == nil {
		return s.local(ref)
	}
	e, err := owner.scope.local(ref)
	if err != nil {
		return nil, err
	}
	return owner.pass(e), nil
}

// local binds the name of a column or of a select item.
func (s scope) local(ref *ast.Column) (plan.Expr, error) {
	columns := s.input.find(ref)
	if len(columns) == 1 && (s.groups == nil || s.groups.reads(columns[0].column)) {
		return columns[0].column, nil
	}
	if len(columns) == 0 || s.groups != nil || s.computed {
		it, err := s.findItem(s.aliases, ref)
		if err != nil {
			return nil, err
		}
		if it != nil {
			return s.alias(ref, it)
		}
	}
	if name := strings.ToLower(s.src.TextOf(ref)); len(columns) == 0 && s.callsBare(name) {
		return s.call(&ast.Call{Span: ref.Span, Name: ast.Name{Span: ref.Span, Text: name}})
	}
	return s.resolve(s.input, ref, itemNames(s.aliases)...)
}

// callsBare reports whether a word that names no column is a call without its
// parentheses: the standard's, or QuestDB's count.
func (s scope) callsBare(word string) bool {
	bare := []string{"current_user", "session_user", "current_role", "user", "current_schema", "current_catalog"}
	return slices.Contains(bare, word) || word == "count" && s.inSelectList()
}

func (s scope) alias(ref *ast.Column, it *item) (plan.Expr, error) {
	if s.computed {
		return it.column, nil
	}
	return it.expr, cmp.Or(s.admit(ref, it), s.repeat(ref, it.expr))
}

// admit refuses an item that holds what is not allowed here.
func (s scope) admit(at ast.Node, it *item) error {
	var held string
	switch {
	case it.windowed && s.windows == nil:
		held = "a window function"
	case it.aggregated && s.measures == nil:
		held = "an aggregate"
	case it.unnested && !s.inSelectList():
		held = "unnest"
	default:
		return nil
	}
	return s.src.Errorf(at, "%q holds %s, which is not allowed in %s", it.name, held, s.clause)
}

// repeat accounts for one more use of a bound expression, and refuses it if
// the uses could disagree.
func (b *binder) repeat(at ast.Node, e plan.Expr) error {
	if plan.Erratic(e) {
		return b.src.Errorf(at, "%s would be computed again here, with another value: compute it in a subquery", b.src.TextOf(at))
	}
	return b.spend(at, plan.Parts(e))
}

func (s scope) operator(op *ast.Operator) (plan.Expr, error) {
	if op.Op == ast.And || op.Op == ast.Or {
		return s.connect(op, scope.condition)
	}
	if row, ok := op.Args[0].(*ast.Row); ok {
		return s.rowOperator(op, row)
	}
	if op.Op == ast.In || op.Op == ast.Between {
		return s.membership(op)
	}
	args, err := each(op.Args, s.expr)
	if err != nil {
		return nil, err
	}
	return s.apply(op, string(op.Op), args...)
}

// connect binds AND or OR.
func (s scope) connect(op *ast.Operator, bindTerm func(scope, ast.Expr) (plan.Expr, error)) (plan.Expr, error) {
	terms := make([]plan.Expr, len(op.Args))
	for i, arg := range op.Args {
		var err error
		if terms[i], err = bindTerm(s, arg); err != nil {
			return nil, err
		}
		s.guarded = true
	}
	return plan.Connect(op.Op == ast.Or, terms...), nil
}

func (s scope) call(call *ast.Call) (plan.Expr, error) {
	name := call.Name.Text
	switch {
	case s.isWindowCall(call):
		return s.windowCall(call)
	case s.isAggregate(call):
		return s.ownedAggregate(call)
	case call.Distinct || call.Filter != nil || call.OrderBy != nil || call.IgnoreNulls:
		return nil, s.refuseAggregateClauses(call)
	case name == "grouping" || name == "grouping_id":
		return s.groupingCall(call)
	case name == "unnest":
		return s.unnestCall(call)
	case name == "generate_series" && s.inSelectList():
		return s.unnestCall(callAt(call, name, call))
	case isTimeCall(call):
		return s.timeCall(call)
	case isChoice(call):
		return s.choice(call)
	case isSubscriptCall(call):
		return s.subscriptCall(call)
	case !system.Has(name) && !fn.Has(name) && s.Registered.function(name).Scalar == nil:
		return nil, s.unknownFunction(call.Name)
	}
	args, err := each(call.Args, s.expr)
	switch {
	case err != nil:
		return nil, err
	case system.Has(name):
		return s.systemCall(call, args)
	case len(args) > 1 && s.bases[args[0]] != fromOne:
		return s.applyFromZero(call, args)
	}
	e, err := s.applyFunction(call, args)
	return s.seeded(e), err
}

// refuseAggregateClauses returns the error for a call that is written as an
// aggregate's, but is of another function or of none.
func (b *binder) refuseAggregateClauses(call *ast.Call) error {
	name := call.Name.Text
	if !isBuiltIn(name) && b.Registered.function(name).Scalar == nil {
		return b.unknownFunction(call.Name)
	}
	return b.src.Errorf(call, "%s is not an aggregate, so it takes no DISTINCT, FILTER, ORDER BY or IGNORE NULLS", name)
}

func (s scope) apply(at ast.Node, name string, args ...plan.Expr) (plan.Expr, error) {
	args, err := s.besideObjects(at, name, args)
	if err != nil {
		return nil, err
	}
	s.inference.expectArguments(name, args)
	e, err := plan.Apply(name, args...)
	if err != nil {
		return nil, s.place(at, err)
	}
	if e, err = s.checked(at, e); err != nil {
		return nil, err
	}
	if name != "array_slice" { // which counts from 1 again
		s.noteBase(e, args)
	}
	return s.followUnits(at, name, args, e)
}

// checked reports the error of a constant call that every row would reach,
// now that its place is still known.
func (s scope) checked(at ast.Node, e plan.Expr) (plan.Expr, error) {
	call, ok := e.(*plan.Call)
	s.unrepeatable = s.unrepeatable || ok && call.Func.Volatile
	if !ok || s.guarded || s.outer != nil || call.Func.Volatile || slices.ContainsFunc(call.Args, plan.IsVariable) {
		return e, nil
	}
	_, err := evaluate(call)
	return e, s.place(at, err)
}

func isConstantText(e plan.Expr) bool { return plan.IsConstant(e) && e.ResultType().IsText() }
