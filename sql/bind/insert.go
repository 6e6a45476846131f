package bind

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// destination is the columns of a table that INSERT or COPY fills, in the order
// in which it gives them.
type destination struct {
	*table.Table
	indexes []int // in the schema
	targets []format.Target
}

func (b *binder) destination(name ast.Name, listed []ast.Name) (_ *destination, err error) {
	t := b.Into
	if t == nil {
		if t, err = b.storedTable(name); err != nil {
			return nil, err
		}
	}
	if err := b.refuseRepeats(listed); err != nil {
		return nil, err
	}
	d := &destination{Table: t}
	for _, name := range listed {
		i, err := b.columnIndex(&t.Schema, name)
		if err != nil {
			return nil, err
		}
		d.add(i)
	}
	for i, c := range t.Columns {
		if listed == nil {
			d.add(i)
		} else if format.TargetOf(&t.Schema, i).NotNull && !slices.Contains(d.indexes, i) {
			return nil, b.src.Errorf(listed[0], "column %q cannot be NULL, so it must be listed", c.Name)
		}
	}
	return d, nil
}

func (d *destination) add(index int) {
	d.indexes = append(d.indexes, index)
	d.targets = append(d.targets, format.TargetOf(&d.Schema, index))
}

// load returns the statement that inserts a row of values, of the targets'
// types, for each of rows. The other columns are NULL.
func (d *destination) load(rows plan.Node, values []plan.Binding) *plan.Insert {
	bindings := make([]plan.Binding, len(d.Columns))
	for i, value := range values {
		bindings[d.indexes[i]] = value
	}
	for i, c := range d.Columns {
		if bindings[i].Column == nil {
			bindings[i] = plan.Binding{Column: &plan.Column{Name: c.Name, Type: c.Type}, Expr: plan.Null(c.Type)}
		}
	}
	if !slices.Equal(bindings, plan.Pass(rows.Columns())) {
		rows = &plan.Project{Input: rows, Bindings: bindings}
	}
	return &plan.Insert{Table: d.Table, Rows: rows}
}

// widen gives rows of the targets all the table's columns, the others NULL. They
// stay plain values, which a small INSERT adds without running a plan.
func (d *destination) widen(rows *plan.Values) *plan.Values {
	n := len(d.Columns)
	if len(d.indexes) == n && slices.IsSorted(d.indexes) {
		return rows
	}
	wide := &plan.Values{Output: make([]*plan.Column, n), Rows: &vec.Batch{Cols: make([]*vec.Vector, n), Rows: rows.Rows.Rows}}
	for i, index := range d.indexes {
		wide.Output[index], wide.Rows.Cols[index] = rows.Output[i], rows.Rows.Cols[i]
	}
	for i, c := range d.Columns {
		if wide.Output[i] == nil {
			wide.Output[i], wide.Rows.Cols[i] = &plan.Column{Name: c.Name, Type: c.Type}, new(vec.Vector)
			wide.Rows.Cols[i].Fill(vec.Value{Type: c.Type}, wide.Rows.Rows)
		}
	}
	return wide
}

func (b *binder) insert(s *ast.Insert) (plan.Statement, error) {
	d, err := b.destination(s.Table, s.Columns)
	if err != nil {
		return nil, err
	}
	if rows := s.Select.Values; rows != nil && s.Select.OrderBy == nil && s.Select.Limit == nil {
		if err := cmp.Or(b.introduce(s.Select.Declare, s.Select.With), b.checkWidth(rows[0][0], len(rows[0]), d)); err != nil {
			return nil, err
		}
		node, err := b.typedValues(rows, d.targets)
		if err != nil {
			return nil, err
		}
		if len(rows) > vec.BatchRows {
			return d.load(node, plan.Pass(node.Columns())), nil
		}
		return &plan.Insert{Table: d.Table, Rows: d.widen(node)}, nil
	}

	rel, err := b.query(s.Select)
	if err != nil {
		return nil, err
	}
	if err := b.checkWidth(s.Select, len(rel.fields), d); err != nil {
		return nil, err
	}
	values := make([]plan.Binding, len(d.targets))
	for i, target := range d.targets {
		b.inference.expect(constantOr(rel.node, rel.fields[i].column), target.Type)
		value, err := stored(exactSource(rel.node, rel.fields[i].column, target.Type), target)
		if err != nil {
			return nil, b.src.Errorf(itemAt(s.Select, i, len(values)), "column %q: %w", target.Name, err)
		}
		values[i] = plan.Define(value)
	}
	return d.load(rel.node, values), nil
}

// exactSource returns the digits of the literal that a query selects as c, if
// it is bound for a DECIMAL, and otherwise c.
func exactSource(n plan.Node, c *plan.Column, t vec.Type) plan.Expr {
	if project, ok := n.(*plan.Project); ok && t.IsDecimal() {
		for _, b := range project.Bindings {
			if literal, ok := b.Expr.(*plan.Const); ok && b.Column == c && literal.Value.Valid {
				return &plan.Const{Value: fn.Toward(literal.Value, t)}
			}
		}
	}
	return c
}

func (b *binder) checkWidth(at ast.Node, width int, d *destination) error {
	if width != len(d.targets) {
		return b.src.Errorf(at, "each row has %s for %s of %q", plural(width, "value"), plural(len(d.targets), "column"), d.Name)
	}
	return nil
}

// itemAt returns the text of one of a query's n columns, if no star hides it.
func itemAt(s *ast.Select, i, n int) ast.Node {
	if len(s.Items) == n {
		return s.Items[i]
	}
	return s
}

// stored converts a value for a column, as a load does. A constant that the
// column would refuse is an error at once.
func stored(e plan.Expr, target format.Target) (plan.Expr, error) {
	c, constant := e.(*plan.Const)
	switch from := e.ResultType(); {
	case constant && !c.Value.Valid && target.NotNull:
		return nil, errNull
	case from == target.Type:
		return e, nil
	case from == vec.Null:
		return plan.Null(target.Type), nil
	}
	cast, err := target.Cast(e.ResultType())
	if err != nil {
		return nil, err
	}
	if constant {
		v, err := cast.Eval(c.Value)
		return &plan.Const{Value: v}, err
	}
	// Under its own name, it cannot be taken for a laxer conversion of the same value.
	strict := *cast
	if strict.Name = "assign"; target.Key {
		strict.Name = "assign_key"
	}
	strict.New = func() fn.Body {
		body := cast.New()
		return func(out *vec.Vector, args []*vec.Vector, n int) error {
			if err := body(out, args, n); err != nil {
				return fmt.Errorf("column %q: %w", target.Name, err)
			}
			return nil
		}
	}
	return &plan.Call{Func: &strict, Args: []plan.Expr{e}}, nil
}

func (b *binder) copyFrom(s *ast.Copy) (plan.Statement, error) {
	d, err := b.destination(s.Table, s.Columns)
	if err != nil {
		return nil, err
	}
	patterns, options, err := b.fileArguments(s.Path, s.Options)
	if err != nil {
		return nil, err
	}
	options.Env, options.Door = b.Files, input.Copy
	load, err := d.loadFiles(patterns, options)
	return load, b.place(s.Path, err)
}
