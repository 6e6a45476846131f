package views

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/rules"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// definition is a view's compiled query. Its columns stand for those of no plan:
// each plan puts its own in their places. It never changes.
type definition struct {
	query *grouping
	grid  calendar.Grid
	times calendar.Ranges // that the query's WHERE allows

	// inputs has the source's columns that the query reads, by their IDs.
	inputs    map[uint32]*plan.Column
	notNull   map[*plan.Column]bool
	time, tie *plan.Column // see [agg.TimeArg] and [agg.TieArg]

	// The store has these columns, in this order. Each field is in the source's
	// columns, and defines one of the store's.
	start       *plan.Column
	keyColumns  []*plan.Column
	fields      []plan.Measure
	epoch, kept *plan.Column

	// mergers are those of count(*) and the query's measures, which most queries repeat.
	mergers []merger

	// having and outputs are in the query's bucket, keys and measures.
	having, outputs []plan.Expr
}

var errNoBuckets = errors.New("a materialized view needs SAMPLE BY, or a GROUP BY of buckets such as date_trunc('hour', ts), on its table's designated timestamp")

func compile(snapshot *table.Snapshot, stored *table.RollupDefinition) (*definition, error) {
	bound, err := bind.RollupQuery(snapshot, stored)
	if err != nil {
		return nil, err
	}
	if overlaps(bound.Root) {
		return nil, errors.New("a materialized view cannot have EVERY or SESSION: store plain buckets, and put that in the queries of the view")
	}
	root := rules.Normalize(bound.Root)
	above := flatten(root, true)
	a, ok := above.below.(*plan.Aggregate)
	if !ok {
		return nil, refusal(above.below)
	}
	d := &definition{query: groupingOf(a), outputs: mapAll(root.Columns(), func(c *plan.Column) plan.Expr { return above.inline(c) })}
	switch d.having = above.where; {
	case a.Bucket != nil && a.Bucket.FromFirst:
		return nil, errors.New("a materialized view cannot have ALIGN TO FIRST OBSERVATION, since a late row would move every bucket")
	case d.query == nil || above.tooBig:
		return nil, refusal(flatten(a.Input, false).below)
	case !d.query.findBucket():
		return nil, errNoBuckets
	}
	d.grid, d.times = d.query.bucket.Grid, d.query.scan.Times()
	d.findInputs()
	return d, d.layOut()
}

// overlaps reports whether a bound plan has windows that are not buckets side by side.
func overlaps(root plan.Node) (found bool) {
	plan.EachNode(root, func(n plan.Node) {
		a, ok := n.(*plan.Aggregate)
		found = found || ok && a.Windowing != nil && (a.Windowing.Gap > 0 || a.Windowing.Hops > 1)
	})
	return found
}

// refusal says why a view cannot have a node where it has.
func refusal(n plan.Node) error {
	var what string
	switch n.(type) {
	case *plan.Scan, *plan.Sort:
		return errNoBuckets
	case *plan.Values:
		return errors.New("the query of the materialized view can have no rows")
	case *plan.Aggregate:
		return errors.New("a materialized view can group its rows only once: make a view of a view")
	case *plan.Fill:
		what = "FILL"
	case *plan.Latest:
		what = "LATEST ON"
	default:
		kind, _, _ := strings.Cut(n.String(), " ")
		what = strings.ToUpper(kind)
	}
	return fmt.Errorf("a materialized view cannot have %s: put that in the queries of the view", what)
}

// findBucket makes a bucket of a key that is one, unless there is a bucket already.
func (g *grouping) findBucket() bool {
	for i := 0; g.bucket == nil && i < len(g.keys); i++ {
		call, ok := g.keys[i].Expr.(*plan.Call)
		if ok && call.Func.Grid != nil && call.Args[1] == plan.Expr(g.scan.Time()) {
			g.bucket = &plan.Bucket{Column: g.keys[i].Column, Grid: *call.Func.Grid}
			g.keys = slices.Delete(g.keys, i, i+1)
		}
	}
	return g.bucket != nil
}

func (d *definition) findInputs() {
	scan := d.query.scan
	d.time, d.tie = scan.Time(), &plan.Column{Name: "rowid", Type: vec.Long}
	d.inputs, d.notNull = map[uint32]*plan.Column{}, map[*plan.Column]bool{}
	read := append(d.query.columnsRead(), d.time)
	for _, s := range scan.Stored {
		if slices.Contains(read, s.Column) {
			d.inputs[scan.Table.Columns[s.Index].ID], d.notNull[s.Column] = s.Column, plan.NeverNull(scan, s.Column)
		}
	}
}

// layOut chooses the columns of the store. They always give count(*).
func (d *definition) layOut() error {
	d.start = &plan.Column{Name: d.time.Name, Type: d.time.Type}
	d.epoch, d.kept = &plan.Column{Name: "epoch", Type: vec.Long}, &plan.Column{Name: "kept", Type: vec.Bool}
	for _, key := range d.query.keys {
		if t := key.Column.Type; t != t.Plain() || t == vec.Null {
			return fmt.Errorf("a materialized view cannot store the key %s: cast it to a type", key.Expr)
		}
		d.keyColumns = append(d.keyColumns, new(*key.Column))
	}
	for _, m := range append([]plan.Measure{plan.MustMeasure("count", nil)}, d.query.measures...) {
		_, fields, ok := d.split(m)
		if !ok {
			return unmergeable(m)
		}
		for _, field := range fields {
			if field.Func != nil && !slices.ContainsFunc(d.fields, field.Equal) {
				field.Column = &plan.Column{Name: plan.ShortName(field.Call()), Type: field.Func.Result}
				d.fields = append(d.fields, field)
			}
		}
		merge, _ := d.mergerOf(m)
		d.mergers = append(d.mergers, merge)
	}
	return nil
}

// merger computes a measure from the store's fields, of which the epoch has no function.
type merger struct {
	*agg.Func
	of     plan.Measure
	fields []plan.Measure
}

// mergerOf reports false if the store lacks a field that the measure needs.
func (d *definition) mergerOf(m plan.Measure) (merger, bool) {
	if i := slices.IndexFunc(d.mergers, func(known merger) bool { return known.of.Equal(m) }); i >= 0 {
		return d.mergers[i], true
	}
	merge, fields, ok := d.split(m)
	for i, field := range fields {
		if field.Func == nil {
			fields[i].Column = d.epoch
		} else if found := slices.IndexFunc(d.fields, field.Equal); found >= 0 {
			fields[i] = d.fields[found]
		} else {
			return merger{}, false
		}
	}
	return merger{merge, m, fields}, ok
}

func unmergeable(m plan.Measure) error {
	advice := "compute it in the queries of the table"
	switch {
	case m.Distinct && m.Func.Name == "count":
		advice = "use approx_count_distinct, or make its argument a key"
	case m.Func.IsPercentile():
		advice = "use approx_percentile"
	}
	return fmt.Errorf("a materialized view cannot have %s, whose parts do not merge in any order: %s", m.Call(), advice)
}

// split returns the function that merges a measure's states, and the measures that
// compute its arguments. Those have no columns, and the epoch has no function.
func (d *definition) split(m plan.Measure) (merge *agg.Func, fields []plan.Measure, ok bool) {
	split, ok := m.Func.Split(mapAll(m.Args, d.neverNull), d.time.Type)
	if !ok || m.Distinct {
		return nil, nil, false
	}
	for _, field := range split.Fields {
		args := mapAll(field.Args, func(place int) plan.Expr {
			switch place {
			case agg.TimeArg:
				return d.time
			case agg.TieArg:
				return d.tie
			}
			return m.Args[place]
		})
		if field.Guarded {
			args[0] = plan.OnlyIf(plan.NotNull(m.Args[0]), args[0])
		}
		fields = append(fields, plan.Measure{Func: field.Func, Args: args})
	}
	return split.Merge, fields, true
}

func (d *definition) neverNull(e plan.Expr) bool {
	if c, ok := e.(*plan.Const); ok {
		return c.Value.Valid
	}
	c, _ := e.(*plan.Column)
	return d.notNull[c]
}

// stored returns the columns of the store.
func (d *definition) stored() []*plan.Column {
	return slices.Concat([]*plan.Column{d.start}, d.keyColumns, measureColumns(d.fields), []*plan.Column{d.epoch, d.kept})
}

func measureColumns(measures []plan.Measure) []*plan.Column {
	return mapAll(measures, func(m plan.Measure) *plan.Column { return m.Column })
}

// storedColumns numbers the names of the store's columns, which may repeat.
func (d *definition) storedColumns() (columns []table.Column) {
	for i, c := range d.stored() {
		columns = append(columns, table.Column{Name: fmt.Sprintf("%d: %s", i, c.Name), Type: c.Type})
	}
	return columns
}
