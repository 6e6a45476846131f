package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// windows collects the window calls of one SELECT. In an expression, each call
// stands as the column that will hold its result.
type windows struct {
	named    []ast.NamedWindow
	calls    []*windowed
	byColumn map[*plan.Column]bool
}

// windowed is a call whose arguments and keys are still expressions.
type windowed struct {
	plan.WindowCall
	args, partitionBy, orderBy []clause
	// source, unless it is nil, has the lineage of the result.
	source plan.Expr
}

func newWindows(named []ast.NamedWindow) *windows {
	return &windows{named: named, byColumn: map[*plan.Column]bool{}}
}

// clauses returns the expressions that the calls read, which grouping rewrites.
func (ws *windows) clauses() (clauses []*clause) {
	for _, call := range ws.calls {
		for _, list := range [][]clause{call.args, call.partitionBy, call.orderBy} {
			for i := range list {
				clauses = append(clauses, &list[i])
			}
		}
	}
	return clauses
}

// defines reports whether c is the column of a call.
func (ws *windows) defines(c *plan.Column) bool { return ws.byColumn[c] }

// usedBy reports whether e holds a window call.
func (ws *windows) usedBy(e plan.Expr) bool { return len(ws.calls) > 0 && readsAny(e, ws.defines) }

// add returns the column of a call, or of an equal one.
func (ws *windows) add(call *windowed) *plan.Column {
	if i := slices.IndexFunc(ws.calls, call.equal); i >= 0 {
		return ws.calls[i].Column
	}
	call.Column = &plan.Column{Name: call.Func.Name, Type: call.Func.Result}
	ws.calls, ws.byColumn[call.Column] = append(ws.calls, call), true
	return call.Column
}

func (w *windowed) equal(other *windowed) bool {
	same := func(a, b []clause) bool {
		return slices.EqualFunc(a, b, func(a, b clause) bool { return plan.Equal(a.expr, b.expr) })
	}
	return w.Func.Same(other.Func) && w.IgnoreNulls == other.IgnoreNulls && w.Frame == other.Frame && slices.Equal(w.OrderBy, other.OrderBy) &&
		same(w.args, other.args) && same(w.partitionBy, other.partitionBy) && same(w.orderBy, other.orderBy)
}

func (b *binder) isWindowCall(call *ast.Call) bool {
	return call.Over != nil || window.Has(call.Name.Text) && !b.isAggregate(call)
}

func (s scope) windowCall(call *ast.Call) (plan.Expr, error) {
	ws := s.windows
	switch {
	case call.Over == nil:
		return nil, s.src.Errorf(call, "%s is a window function, so it needs OVER", call.Name.Text)
	case ws == nil:
		return nil, s.src.Errorf(call, "a window function is not allowed in %s", s.clause)
	}
	over, err := s.inherit(call.Over, ws.named)
	if err == nil {
		err = s.spend(call, len(ws.calls))
	}
	if err != nil {
		return nil, err
	}
	s.clause, s.windows, s.computed, s.guarded = "another window function", nil, false, false
	w := new(windowed)
	if err := s.windowFunction(w, call); err != nil {
		return nil, err
	}
	if err := s.windowKeys(w, over); err != nil {
		return nil, err
	}
	if err := s.windowFrame(w, call, over); err != nil {
		return nil, err
	}
	column := ws.add(w)
	if w.source != nil {
		s.derive(column, w.source)
	}
	return column, nil
}

// inherit returns a window with the parts that it takes from those named before it.
func (b *binder) inherit(w *ast.Window, named []ast.NamedWindow) (*ast.Window, error) {
	if w.Base.Text == "" {
		return w, nil
	}
	i := findWindow(named, w.Base)
	if i < 0 {
		names := make([]string, len(named))
		for i, n := range named {
			names[i] = n.Name.Text
		}
		return nil, b.src.Errorf(w.Base, "unknown window %q%s", w.Base.Text, hint(w.Base.Text, names))
	}
	if len(w.PartitionBy) > 0 {
		return nil, b.src.Errorf(w.PartitionBy[0], "a window that extends %q has its partitions, so it takes no PARTITION BY", w.Base.Text)
	}
	if err := b.spend(w.Base, i+1); err != nil {
		return nil, err
	}
	base, err := b.inherit(named[i].Window, named[:i])
	if err != nil {
		return nil, err
	}
	merged := &ast.Window{Span: w.Span, PartitionBy: base.PartitionBy, OrderBy: base.OrderBy, Frame: cmp.Or(w.Frame, base.Frame)}
	if len(w.OrderBy) > 0 {
		merged.OrderBy = w.OrderBy
	}
	return merged, nil
}

func findWindow(named []ast.NamedWindow, name ast.Name) int {
	return slices.IndexFunc(named, func(n ast.NamedWindow) bool { return strings.EqualFold(n.Name.Text, name.Text) })
}

func (s scope) windowKeys(w *windowed, over *ast.Window) error {
	for _, key := range over.PartitionBy {
		e, err := s.expr(key)
		if err != nil {
			return err
		}
		if plan.IsVariable(e) {
			w.partitionBy = append(w.partitionBy, clause{key, e})
		}
	}
	for _, key := range over.OrderBy {
		e, err := s.expr(key.Expr)
		if err != nil {
			return err
		}
		w.orderBy = append(w.orderBy, clause{key, e})
		w.OrderBy = append(w.OrderBy, plan.SortKey{Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	return nil
}

// window computes the window calls.
func (q *selection) window() error {
	named := q.windows.named
	for i, n := range named {
		if err := q.spend(n.Name, i); err != nil {
			return err
		}
		if findWindow(named[:i], n.Name) >= 0 {
			return q.src.Errorf(n.Name, "window %q is defined twice", n.Name.Text)
		}
		if _, err := q.inherit(n.Window, named[:i]); err != nil {
			return err
		}
	}
	if len(q.windows.calls) == 0 {
		return nil
	}
	var keys []plan.Binding
	column := func(c clause) *plan.Column {
		i := slices.IndexFunc(keys, func(key plan.Binding) bool { return plan.Equal(key.Expr, c.expr) })
		if i < 0 {
			i, keys = len(keys), append(keys, plan.Binding{Column: q.rel.compute(c.expr), Expr: c.expr})
		}
		return keys[i].Column
	}
	node := new(plan.Window)
	for _, call := range q.windows.calls {
		for _, arg := range call.args {
			call.Args = append(call.Args, arg.expr)
		}
		for _, key := range call.partitionBy {
			call.PartitionBy = append(call.PartitionBy, column(key))
		}
		for i, key := range call.orderBy {
			call.OrderBy[i].Column = column(key)
		}
		node.Calls = append(node.Calls, call.WindowCall)
	}
	node.Input, q.rel.node = q.rel.node, node
	return nil
}
