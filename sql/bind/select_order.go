package bind

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// bindOrder binds the keys of ORDER BY and DISTINCT ON.
func (q *selection) bindOrder() error {
	for _, key := range q.OrderBy {
		if _, all := key.Expr.(*ast.Star); all {
			for _, it := range q.items {
				q.order, q.directions = append(q.order, clause{key, it.column}), append(q.directions, key)
			}
			continue
		}
		q.directions = append(q.directions, key)
		if err := q.addOrderKey(key.Expr, "ORDER BY"); err != nil {
			return err
		}
	}
	for _, key := range q.DistinctOn {
		if err := q.addOrderKey(key, "DISTINCT ON"); err != nil {
			return err
		}
	}
	return nil
}

// addOrderKey binds a key in which an item hides a column of its name.
func (q *selection) addOrderKey(key ast.Expr, place string) error {
	if err := q.refuseTextKey(key, place); err != nil {
		return err
	}
	var e plan.Expr
	it, err := q.itemFor(key)
	if it != nil {
		e = it.column
	} else if err == nil {
		s := q.aggregates(place)
		s.computed = true
		e, err = s.expr(key)
	}
	q.order = append(q.order, clause{key, e})
	return err
}

// refuseTextKey catches a name in single quotes, which would be a key that does nothing.
func (b *binder) refuseTextKey(key ast.Expr, place string) error {
	if l, ok := key.(*ast.Literal); ok && l.Value.Type.IsText() {
		return b.src.Errorf(key, "%s is text, which is the same in every row: in %s, a name goes bare or in double quotes", b.src.TextOf(key), place)
	}
	return nil
}

// distinctOn keeps the first row, in the order so far, of each value of its keys.
func (q *selection) distinctOn() error {
	var keys []*plan.Column
	for _, key := range q.order[len(q.directions):] {
		keys = append(keys, q.rel.compute(key.expr))
	}
	if keys != nil {
		q.rel.keepFirstOfEach(keys...)
	}
	return nil
}

func (q *selection) sort() error {
	var keys []plan.SortKey
	for i, key := range q.directions {
		if plan.IsConstant(q.order[i].expr) {
			continue
		}
		column := q.rel.compute(q.order[i].expr)
		q.order[i].expr = column
		if !slices.ContainsFunc(keys, func(earlier plan.SortKey) bool { return earlier.Column == column }) {
			keys = append(keys, plan.SortKey{Column: column, Desc: key.Desc, NullsFirst: key.NullsFirst})
		}
	}
	q.rel.sort(keys...)
	return nil
}

func (q *selection) limit() error {
	l := q.Limit
	if l == nil {
		return nil
	}
	bounds, err := each([]ast.Expr{l.Count, l.Offset, l.Lo, l.Hi}, func(e ast.Expr) (vec.Value, error) {
		if e == nil {
			return vec.Value{}, nil
		}
		v, err := q.integer(e, "a bound of LIMIT")
		v.Int = max(v.Int, -math.MaxInt64) // so that it can be negated
		return v, err
	})
	if err != nil {
		return err
	}
	count, offset, lo, hi := bounds[0], bounds[1].Int, bounds[2], bounds[3]
	switch {
	case offset < 0:
		return q.src.Errorf(l.Offset, "OFFSET must not be negative")
	case count.Int < 0 && offset > 0:
		return q.src.Errorf(l.Offset, "a negative LIMIT takes no OFFSET: write LIMIT -m, -n for the last m rows without the last n")
	case count.Int < 0:
		q.keep(plan.Limit{Count: -count.Int, FromEnd: true})
	case count.Valid:
		q.keep(plan.Limit{Offset: offset, Count: count.Int})
	case offset > 0:
		q.keep(plan.Limit{Offset: offset, Count: -1})
	case lo.Valid && hi.Valid:
		return q.keepRange(lo.Int, hi.Int)
	case l.Lo != nil || l.Hi != nil:
		return q.src.Errorf(l, "the bounds of LIMIT lo, hi must not be NULL")
	}
	return nil
}

// keepRange applies LIMIT lo, hi. A negative bound counts from the end, and
// bounds that count from the same end may come in either order.
func (q *selection) keepRange(lo, hi int64) error {
	switch {
	case lo >= 0 && hi >= 0:
		q.keep(plan.Limit{Offset: min(lo, hi), Count: max(lo, hi) - min(lo, hi)})
	case lo < 0 && hi <= 0:
		q.keep(plan.Limit{Offset: -max(lo, hi), Count: max(lo, hi) - min(lo, hi), FromEnd: true})
	case lo >= 0:
		q.keep(plan.Limit{Offset: lo, Count: -1})
		q.keep(plan.Limit{Offset: -hi, Count: -1, FromEnd: true})
	default:
		return q.src.Errorf(q.Limit, "a LIMIT that starts from the end must stop there too: write LIMIT -m, -n")
	}
	return nil
}

func (q *selection) keep(limit plan.Limit) {
	limit.Input, q.rel.node = q.rel.node, &limit
}
