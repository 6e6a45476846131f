package plan

import (
	"reflect"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// Extend returns n's rows with more columns after its own.
func Extend(n Node, bindings ...Binding) Node {
	if len(bindings) == 0 {
		return n
	}
	return &Project{Input: n, Bindings: append(Pass(n.Columns()), bindings...)}
}

// OneRow returns a node of one row and no columns.
func OneRow() Node { return &Values{Rows: &vec.Batch{Rows: 1}} }

// Size returns how many nodes and parts of expressions a copy of n makes.
func Size(n Node) (size int) {
	EachNode(n, func(Node) { size++ })
	walkAll(n, func(Expr) bool { size++; return true })
	return size
}

// Copier copies plans, giving each column a new one in its place. It finds a
// node's parts by reflection, so that it cannot overlook one.
type Copier struct {
	// Deep also copies what a [Recall] shares with plans that are not copied.
	Deep bool
	// Params, if set, gives the expressions that replace parameters.
	Params Arguments

	columns map[*Column]*Column
	withs   map[*With]*With
}

// Copy returns a plan with n's rows, in new columns.
func Copy(n Node) Node { return new(Copier).Node(n) }

// Rename has the copier put the columns of to in place of those of from.
func (c *Copier) Rename(from, to []*Column) {
	if c.columns == nil {
		c.columns = map[*Column]*Column{}
	}
	for i, column := range from {
		c.columns[column] = to[i]
	}
}

// Column returns the column that stands for one of the original's.
func (c *Copier) Column(old *Column) *Column {
	if old != nil && c.columns[old] == nil {
		c.Rename([]*Column{old}, []*Column{{Name: old.Name, Type: old.Type}})
	}
	return c.columns[old]
}

// Columns is [Copier.Column] for a list.
func (c *Copier) Columns(old []*Column) []*Column {
	columns := slices.Clone(old)
	for i, column := range old {
		columns[i] = c.Column(column)
	}
	return columns
}

// Expr returns e as the copy would have it.
func (c *Copier) Expr(e Expr) Expr {
	return Substitute(e, func(e Expr) Expr {
		switch e := e.(type) {
		case *Column:
			return c.Column(e)
		case *Param:
			return c.Params[e]
		}
		return nil
	})
}

// Node returns a copy of n and of all the nodes under it.
func (c *Copier) Node(n Node) Node {
	switch n := n.(type) {
	case *With:
		return c.with(n)
	case *Recall:
		if c.Deep || c.withs[n.With] != nil {
			return &Recall{With: c.with(n.With), Output: c.Columns(n.Output), Of: c.Columns(n.Of)}
		}
		return &Recall{With: n.With, Output: c.Columns(n.Output), Of: slices.Clone(n.Of)}
	}
	return c.pointee(reflect.ValueOf(n)).Interface().(Node)
}

func (c *Copier) with(old *With) *With {
	if c.withs == nil {
		c.withs = map[*With]*With{}
	}
	if c.withs[old] == nil {
		w := *old
		c.withs[old] = &w
		c.renew(reflect.ValueOf(&w).Elem())
	}
	return c.withs[old]
}

// pointee returns a pointer to a copy of what p points to.
func (c *Copier) pointee(p reflect.Value) reflect.Value {
	fresh := reflect.New(p.Type().Elem())
	fresh.Elem().Set(p.Elem())
	c.renew(fresh.Elem())
	return fresh
}

// renew replaces the parts of a shallow copy that must not be shared. What
// other packages define, such as tables and functions, never changes.
func (c *Copier) renew(v reflect.Value) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			c.renew(v.Index(i))
		}
	case reflect.Struct:
		for i := 0; isOurs(v.Type()) && i < v.NumField(); i++ {
			c.renew(v.Field(i))
		}
	case reflect.Interface, reflect.Pointer:
		switch part := v.Interface().(type) {
		case Expr:
			v.Set(reflect.ValueOf(c.Expr(part)))
		case Node:
			v.Set(reflect.ValueOf(c.Node(part)))
		default:
			if v.Kind() == reflect.Pointer && isOurs(v.Type().Elem()) {
				v.Set(c.pointee(v))
			}
		}
	}
}

func isOurs(t reflect.Type) bool { return t.PkgPath() == reflect.TypeFor[Column]().PkgPath() }
