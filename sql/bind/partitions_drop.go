package bind

import (
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// choosePartitions returns the starts of the partitions to drop, in order.
func (b *binder) choosePartitions(t *table.Table, name ast.Name, a *ast.DropPartitions) ([]int64, error) {
	switch {
	case t.PartitionBy == partition.None:
		return nil, b.src.Errorf(name, "table %q is not partitioned: use DELETE or TRUNCATE", t.Name)
	case a.Where != nil:
		return b.partitionsWhere(t, a.Where)
	}
	known := map[string]int64{}
	example := ""
	for _, p := range allPartitions(t) {
		example = partitionName(t, p)
		known[example] = p.Start
	}
	starts, err := each(a.List, func(e ast.Expr) (int64, error) {
		name, err := b.text(e, "a partition's name")
		if start, ok := known[name]; ok || err != nil {
			return start, err
		}
		if example == "" {
			return 0, b.src.Errorf(e, "partition '%s' %w: table %q has none", name, table.ErrNotFound, t.Name)
		}
		return 0, b.src.Errorf(e, "partition '%s' %w; SHOW PARTITIONS lists the names, such as '%s'", name, table.ErrNotFound, example)
	})
	slices.Sort(starts)
	return slices.Compact(starts), err
}

// partitionsWhere returns the partitions that a condition names or covers.
func (b *binder) partitionsWhere(t *table.Table, where ast.Expr) (starts []int64, err error) {
	rel, _ := locatingScan(t, t.Name)
	time := rel.fields[t.Time].column
	cond, err := b.scope(rel, "DROP PARTITION").condition(where)
	if err != nil {
		return nil, err
	}
	if stray := strayColumn(cond, func(c *plan.Column) bool { return c == time }); stray != nil {
		return nil, b.src.Errorf(where, "DROP PARTITION WHERE can read only the designated timestamp %q, not %q: use DELETE", time.Name, stray.Name)
	}
	for _, p := range allPartitions(t) {
		chosen, err := b.chooses(timeCondition{cond, time}, t, p)
		if err != nil {
			return nil, b.place(where, err)
		}
		if chosen {
			starts = append(starts, p.Start)
		}
	}
	return starts, nil
}

// timeCondition reads no column but a table's time.
type timeCondition struct {
	cond plan.Expr
	time *plan.Column
}

// of returns the condition on another time.
func (c timeCondition) of(time plan.Expr) plan.Expr { return plan.Replace(c.cond, c.time, time) }

func (c timeCondition) instant(at int64) plan.Expr {
	return timeConstant(c.time.Type, at)
}

// chooses reports whether c holds at the start of p, and either singles that instant
// out, as an equality does, or holds for every row. So a bound that falls inside a
// partition never takes the rows beyond it.
func (b *binder) chooses(c timeCondition, t *table.Table, p *partition.Partition) (bool, error) {
	var failure error
	holds := func(at int64) bool {
		v, err := evaluate(c.of(c.instant(at)))
		failure = cmp.Or(failure, err)
		return err == nil && v == vec.BoolValue(true)
	}
	switch {
	case !holds(p.Start):
		return false, failure
	case !holds(p.Start+1) && !holds(p.Start-1):
		return true, failure
	case !holds(p.MaxTime):
		return false, failure
	}
	// A range that covers the partition prunes this scan, so a damaged one can be dropped.
	rel := newRelation(plan.NewScan(t))
	time := rel.fields[t.Time].column
	met := c.of(time)
	if plan.Contains(met, makesNull) {
		met = plan.MustApply("not_distinct", met, plan.Bool(true))
	}
	rel.filter(plan.And(plan.MustApply(">=", time, c.instant(p.MinTime)), plan.MustApply("<=", time, c.instant(p.MaxTime)), plan.MustApply("not", met)))
	spared, err := b.Run(&plan.Limit{Input: rel.visible(), Count: 1})
	return err == nil && spared.Rows == 0, cmp.Or(failure, err)
}

// makesNull reports whether e can be NULL though its operands are not.
func makesNull(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Const:
		return !e.Value.Valid
	case *plan.Call:
		return !e.Func.Total
	}
	return false
}
