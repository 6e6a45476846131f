package bind

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

var joinKinds = map[ast.JoinKind]plan.JoinKind{
	ast.InnerJoin: plan.InnerJoin, ast.CrossJoin: plan.InnerJoin,
	ast.LeftJoin: plan.LeftJoin, ast.RightJoin: plan.RightJoin, ast.FullJoin: plan.FullJoin,
	ast.SemiJoin: plan.SemiJoin, ast.AntiJoin: plan.AntiJoin,
}

// pairing is one relational join while it is bound.
type pairing struct {
	*binder
	*ast.Join
	kind        plan.JoinKind
	left, right *relation
	// both has the fields of the two sides.
	both *relation
	on   []plan.Expr
	// merged defines the shared columns that neither side has as they are.
	merged []plan.Binding
}

func (b *binder) join(written *ast.Join) (*relation, error) {
	if written.Kind.IsSeries() {
		return b.seriesJoin(written)
	}
	left, err := b.from(written.Left)
	if err != nil {
		return nil, err
	}
	return b.joinTo(left, written)
}

// joinTo binds a join whose left side is bound already.
func (b *binder) joinTo(left *relation, written *ast.Join) (*relation, error) {
	p := &pairing{binder: b, Join: written, kind: joinKinds[written.Kind], left: left}
	if u, ok := written.Right.(*ast.Unnest); ok && p.keepsEveryPair() {
		return p.withElements(u)
	}
	beside, err := p.bindRight()
	if err != nil {
		return nil, err
	}
	if p.both, err = b.combine(written, left, p.right); err != nil {
		return nil, err
	}
	if err := p.bindCondition(); err != nil {
		return nil, err
	}
	if len(beside) > 0 {
		return p.eachLeftRow(beside)
	}
	join := plan.NewJoin(p.kind, left.node, p.right.node, p.on...)
	join.Ordered = !p.kind.PadsLeft() && len(plan.Order(left.node)) > 0
	return p.result(join), nil
}

// bindRight binds the right side, and returns what it reads of the left.
func (p *pairing) bindRight() (_ plan.Arguments, err error) {
	defer p.restore(p.reach)
	p.lateral = p.scope(p.left, "FROM").enclose(p.lateral)
	p.right, err = p.from(p.Right)
	return p.lateral.given, err
}

func (p *pairing) eachLeftRow(given plan.Arguments) (*relation, error) {
	if p.kind.PadsLeft() {
		return nil, p.src.Errorf(p.Join, "the right side of a RIGHT or FULL JOIN cannot read the left")
	}
	rows := plan.Subquery{Name: "lateral", Root: p.right.node, Outputs: p.right.reachable().Columns(), Place: p.placer(p.Right)}
	return p.result(plan.NewLateral(p.kind, p.left.node, rows, given, p.on...)), nil
}

// combine returns the fields of two sides, with the left's time and no node.
func (b *binder) combine(written *ast.Join, left, right *relation) (*relation, error) {
	both := &relation{fields: slices.Concat(left.fields, right.fields), time: left.time, displaced: left.displaced}
	if left.windowJoins != nil && written.Kind != ast.WindowJoin || right.windowJoins != nil {
		return nil, b.src.Errorf(written, "only another WINDOW JOIN can follow one: put it in a subquery")
	}
	tables := map[string]bool{}
	for _, f := range left.fields {
		tables[strings.ToLower(f.table)] = f.table != ""
	}
	for _, f := range right.fields {
		if tables[strings.ToLower(f.table)] {
			return nil, b.src.Errorf(written.Right, "%q appears twice in FROM: give one of them an alias", f.table)
		}
	}
	// EXPLAIN would otherwise show ts >= ts.
	uses := make(map[string]int, len(both.fields))
	for _, f := range both.fields {
		uses[f.name]++
	}
	for _, f := range both.fields {
		if uses[f.name] > 1 && f.table != "" {
			f.column.Name = f.qualifiedName()
		}
	}
	return both, b.spend(written, len(both.fields))
}

// keepsEveryPair reports whether the join is an inner or left one with no
// condition but TRUE.
func (p *pairing) keepsEveryPair() bool {
	always := p.On == nil && p.Using == nil && !p.Natural
	if l, ok := p.On.(*ast.Literal); ok {
		always = plan.IsTrue(literal(l))
	}
	return always && (p.kind == plan.InnerJoin || p.kind == plan.LeftJoin)
}

// withElements puts the elements of arrays beside the rows that hold them.
func (p *pairing) withElements(u *ast.Unnest) (*relation, error) {
	elements, err := p.unnestBeside(p.left, u, p.kind == plan.LeftJoin)
	if err != nil {
		return nil, err
	}
	if p.both, err = p.combine(p.Join, p.left, elements); err != nil {
		return nil, err
	}
	return p.result(elements.node), nil
}

func (p *pairing) bindCondition() error {
	if p.On == nil {
		return p.bindShared()
	}
	cond, err := p.scope(p.both, "ON").condition(p.On)
	if err == nil {
		p.on = plan.Conjuncts(cond)
	}
	return err
}

// bindShared equates the columns of USING or NATURAL. Each pair becomes one
// field, ahead of the rest, and is otherwise reached only by qualified names.
func (p *pairing) bindShared() error {
	names := p.Using
	if p.Natural {
		names = p.commonNames()
	}
	if err := p.refuseRepeats(names); err != nil {
		return err
	}
	var shared []field
	for _, name := range names {
		column, err := p.equate(name)
		if err != nil {
			return err
		}
		declared := p.left.find(&ast.Column{Name: name})[0].name
		shared = append(shared, field{name: declared, column: column, merged: p.UsingOn})
		for i, f := range p.both.fields {
			if !f.shadowed && strings.EqualFold(f.name, name.Text) {
				p.both.fields[i].shadowed, p.both.fields[i].merged = true, f.merged || !p.UsingOn
			}
		}
	}
	p.both.fields = append(shared, p.both.fields...)
	return nil
}

// commonNames returns the names that both sides have, in the left's order.
func (p *pairing) commonNames() []ast.Name {
	var names []ast.Name
	for _, f := range p.left.fields {
		ref := &ast.Column{Name: ast.Name{Span: p.Span, Text: f.name}}
		if !f.shadowed && len(p.right.find(ref)) > 0 && p.left.find(ref)[0] == f {
			names = append(names, ref.Name)
		}
	}
	return names
}

// equate joins on a column of both sides, and returns the one that stands for both.
func (p *pairing) equate(name ast.Name) (*plan.Column, error) {
	pair, err := each([]*relation{p.left, p.right}, func(side *relation) (plan.Expr, error) { return p.resolveName(side, name) })
	if err != nil {
		return nil, err
	}
	equal, err := plan.Apply("=", pair...)
	if err != nil {
		return nil, p.place(name, err)
	}
	p.on = append(p.on, equal)
	value := pair[0]
	switch p.kind {
	case plan.RightJoin:
		value = pair[1]
	case plan.FullJoin:
		if pair, err = p.unify(pair); err != nil {
			return nil, p.place(name, err)
		}
		value = plan.MustApply("coalesce", pair...)
	}
	binding := plan.Define(value)
	if !binding.Passes() {
		p.derive(binding.Column, pair...)
		p.merged = append(p.merged, binding)
	}
	return binding.Column, nil
}

func (p *pairing) result(node plan.Node) *relation {
	p.both.node = plan.Extend(node, p.merged...)
	switch {
	case !p.kind.Pairs():
		p.both.fields = p.left.fields
	case p.kind.PadsLeft():
		p.both.time, p.both.displaced = nil, ""
	}
	return p.both
}
