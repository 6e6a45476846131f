package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// joining is one time-series join while it is bound.
type joining struct {
	*binder
	*ast.Join
	left, right *relation
	// both has the fields of the two sides.
	both *relation
	keys []plan.JoinKey
	// inequality is the one written in ON, or nil.
	inequality *comparison
	// conditions are the parts of a WINDOW JOIN's ON that are not keys.
	conditions []clause
}

// comparison relates an expression of the left side to one of the right.
type comparison struct {
	at          ast.Node
	op          ast.Op
	left, right plan.Expr
}

func (b *binder) seriesJoin(written *ast.Join) (*relation, error) {
	if written.Kind == ast.HorizonJoin {
		return b.horizonJoin(written)
	}
	left, err := b.from(written.Left)
	if err != nil {
		return nil, err
	}
	return b.seriesJoinTo(left, left, written)
}

// seriesJoinTo binds a join whose left side is bound already. A list of shared
// columns finds the left's in keyed.
func (b *binder) seriesJoinTo(left, keyed *relation, written *ast.Join) (_ *relation, err error) {
	j := &joining{binder: b, Join: written, left: left}
	if j.right, err = b.from(written.Right); err != nil {
		return nil, err
	}
	if j.both, err = b.combine(written, j.left, j.right); err != nil {
		return nil, err
	}
	if err := j.bindUsing(keyed); err != nil {
		return nil, err
	}
	if j.On != nil {
		if err := j.bindOn(j.On); err != nil {
			return nil, err
		}
	}
	switch j.Kind {
	case ast.SpliceJoin:
		j.both.node, err = j.splice()
	case ast.WindowJoin:
		j.both.node, err = j.windowJoin()
	default:
		j.both.node, err = j.asof()
	}
	return j.both, err
}

// takesInequality reports whether ON may say which times to compare.
func (j *joining) takesInequality() bool {
	return j.Kind == ast.AsofJoin || j.Kind == ast.AsofLeftJoin || j.Kind == ast.LtJoin
}

// alikeTimes returns the designated timestamps in one type, no coarser than least.
func (j *joining) alikeTimes(least vec.Type) (c comparison, err error) {
	if j.Tolerance != nil {
		return c, j.src.Errorf(j.Tolerance, "only ASOF, LT and HORIZON JOIN take TOLERANCE")
	}
	if c, err = j.designatedTimes(); err != nil {
		return c, err
	}
	common := max(least, c.left.ResultType(), c.right.ResultType())
	if c.left, err = plan.Convert(c.left, common); err == nil {
		c.right, err = plan.Convert(c.right, common)
	}
	return c, j.place(c.at, err)
}

// seriesBy makes r a series, and returns a column of an expression of its time.
func (r *relation) seriesBy(time plan.Expr) *plan.Column {
	r.makeSeries(r.time)
	return r.compute(time)
}

// bindUsing binds a list of shared columns. They are keys, as in QuestDB,
// unless the list ends in the time or nothing else could be the time. Then the
// last is the inequality, and * shows each of them once, as in DuckDB.
func (j *joining) bindUsing(keyed *relation) error {
	for i, name := range j.Using {
		pair, err := each([]*relation{keyed, j.right}, func(side *relation) (*plan.Column, error) { return j.resolveName(side, name) })
		if err != nil {
			return err
		}
		c := comparison{at: name, op: ast.Eq, left: pair[0], right: pair[1]}
		if i == len(j.Using)-1 && j.takesInequality() && j.isTime(pair[0], pair[1]) {
			c.op = ast.Ge
		}
		if err := j.add(c); err != nil {
			return err
		}
	}
	for i := len(j.left.fields); i < len(j.both.fields); i++ {
		f := &j.both.fields[i]
		f.shadowed = slices.ContainsFunc(j.Using, func(name ast.Name) bool { return strings.EqualFold(name.Text, f.name) })
		f.merged = f.shadowed && j.inequality != nil
	}
	return nil
}

func (j *joining) isTime(left, right *plan.Column) bool {
	if left == j.left.time || right == j.right.time {
		return true
	}
	return (j.left.time == nil || j.right.time == nil) && (left.Type.IsTimestamp() || left.Type == vec.Date)
}

func (j *joining) bindOn(e ast.Expr) error {
	op, ok := e.(*ast.Operator)
	if ok && op.Op == ast.And {
		for _, term := range op.Args {
			if err := j.bindOn(term); err != nil {
				return err
			}
		}
		return nil
	}
	switch equality := ok && (op.Op == ast.Eq || op.Op == ast.NotDistinct); {
	case j.Kind == ast.WindowJoin && !equality:
		return j.addCondition(e)
	case !j.takesInequality() && !equality:
		return j.src.Errorf(e, "ON takes equalities between the two sides, joined by AND")
	case !equality && (!ok || op.Op == ast.Ne || op.Op.Mirrored() == ""):
		return j.src.Errorf(e, "ON takes equalities between the two sides and at most one inequality, joined by AND")
	}
	args, err := each(op.Args, j.scope(j.both, "ON").expr)
	switch {
	case err != nil:
		return err
	case j.left.supplies(args[0]) && j.right.supplies(args[1]):
		return j.add(comparison{at: op, op: op.Op, left: args[0], right: args[1]})
	case j.left.supplies(args[1]) && j.right.supplies(args[0]):
		return j.add(comparison{at: op, op: cmp.Or(op.Op.Mirrored(), op.Op), left: args[1], right: args[0]})
	case j.Kind == ast.WindowJoin:
		return j.addCondition(e)
	}
	return j.src.Errorf(op, "a condition in ON must compare the left side with the right: filter one side in WHERE, or in a subquery")
}

func (j *joining) addCondition(e ast.Expr) error {
	cond, err := j.scope(j.both, "ON").condition(e)
	if err == nil && plan.HasSubquery(cond) {
		err = j.src.Unsupported(e, "a subquery in the ON of WINDOW JOIN")
	}
	j.conditions = append(j.conditions, clause{e, cond})
	return err
}

// supplies reports whether e reads r's fields, and no others.
func (r *relation) supplies(e plan.Expr) bool {
	columns := r.columns()
	return len(plan.ColumnsOf(e)) > 0 && strayColumn(e, func(c *plan.Column) bool { return slices.Contains(columns, c) }) == nil
}

func (j *joining) add(c comparison) error {
	switch {
	case c.op == ast.Eq:
		key, err := plan.NewJoinKey(c.left, c.right)
		j.keys = append(j.keys, key)
		return j.place(c.at, err)
	case c.op == ast.NotDistinct:
		// Converting a key would make NULLs of the values that do not fit.
		if l, r := c.left.ResultType(), c.right.ResultType(); !l.HeldLike(r) {
			return j.src.Errorf(c.at, "IS NOT DISTINCT FROM cannot join %s to %s here without a cast", l, r)
		}
		j.keys = append(j.keys, plan.JoinKey{Left: c.left, Right: c.right, NullsMatch: true})
		return nil
	case j.Kind == ast.LtJoin:
		return j.src.Errorf(c.at, "LT JOIN compares the designated timestamps itself: to choose the times, write ASOF LEFT JOIN ... ON a > b")
	case j.inequality != nil:
		return j.src.Errorf(c.at, "ASOF JOIN takes only one inequality: bound the age of a match with TOLERANCE")
	}
	j.inequality = &c
	return nil
}
