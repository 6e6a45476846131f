package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn/window"
)

// Window adds, after its input's columns, functions of the rows around each
// row. It keeps its input's order.
type Window struct {
	Input Node
	Calls []WindowCall
	// Top, if positive, says that only so many first rows are read, and that
	// they depend on no row past those that tie with them in the input's order.
	Top int64
	// Best, if positive, says that the only call is row_number or rank, and that
	// rows for which it is greater may be left out, or given any greater number.
	Best int64
	// OfSteps says that each call finds, for increase(), the last value before a row that
	// is not NULL, and is read only in the rows whose own is not.
	OfSteps bool
}

// WindowCall defines a column by a function of each row's partition, in which
// rows that tie are in the input's order.
type WindowCall struct {
	Column      *Column
	Func        *window.Func
	Args        []Expr
	IgnoreNulls bool
	PartitionBy []*Column
	OrderBy     []SortKey
	// Frame is zero unless the function reads it.
	Frame window.Frame
}

// RowNumber returns a call that numbers each partition's rows in the input's order.
func RowNumber(partitionBy []*Column) WindowCall {
	f := must(window.Resolve("row_number", nil))
	return WindowCall{Column: &Column{Name: f.Name, Type: f.Result}, Func: f, PartitionBy: partitionBy}
}

// Lag returns a call, still without keys, for a column's value in the row before.
func Lag(c *Column) WindowCall {
	args := []Expr{c}
	return WindowCall{Column: &Column{Name: "previous", Type: c.Type}, Func: must(window.Resolve("lag", Describe(args))), Args: args}
}

// UsesPeers reports whether the result depends on which rows tie.
func (c WindowCall) UsesPeers() bool { return c.Func.UsesPeers || c.Frame.UsesPeers() }

// UsesKey reports whether the result depends on the first sort key's values.
func (c WindowCall) UsesKey() bool { return c.Func.UsesKey || c.Frame.UsesKey() }

// Symmetric reports whether the result is the same in any order of the rows that tie.
func (c WindowCall) Symmetric() bool {
	counted := c.Frame.Mode == window.ByRows && (c.Frame.Start.Kind != window.Unbounded || c.Frame.End.Kind != window.Unbounded)
	return c.Func.Symmetric && !counted
}

// LooksAhead reports whether rows after the present one's peers can matter.
func (c WindowCall) LooksAhead() bool {
	return c.Func.LooksAhead || c.Func.Framed && c.Frame.LooksAhead()
}

// Keys lists the columns that partition and order the rows.
func (c WindowCall) Keys() []*Column {
	keys := slices.Clone(c.PartitionBy)
	for _, key := range c.OrderBy {
		keys = append(keys, key.Column)
	}
	return keys
}

// Columns implements [Node].
func (w *Window) Columns() []*Column {
	columns := slices.Clip(w.Input.Columns())
	for _, c := range w.Calls {
		columns = append(columns, c.Column)
	}
	return columns
}

// Inputs implements [Node].
func (w *Window) Inputs() []*Node { return []*Node{&w.Input} }

// Expressions implements [Computer].
func (w *Window) Expressions() []*Expr {
	var places []*Expr
	for _, c := range w.Calls {
		for i := range c.Args {
			places = append(places, &c.Args[i])
		}
	}
	return places
}

// Trim implements [Trimmer].
func (w *Window) Trim(needed func(*Column) bool) (keys []*Column) {
	w.Calls = slices.DeleteFunc(w.Calls, func(c WindowCall) bool { return !needed(c.Column) })
	for _, c := range w.Calls {
		keys = append(keys, c.Keys()...)
	}
	return keys
}

// Order implements [Orderer].
func (w *Window) Order() []SortKey { return Order(w.Input) }

// Carried implements [Carrier].
func (w *Window) Carried() []*Column { return w.Input.Columns() }

// Sifted implements [Sieve]: a condition on them drops whole partitions of every call.
func (w *Window) Sifted() []*Column {
	return slices.DeleteFunc(slices.Clone(w.Input.Columns()), func(key *Column) bool {
		return slices.ContainsFunc(w.Calls, func(c WindowCall) bool { return !slices.Contains(c.PartitionBy, key) })
	})
}

func (w *Window) String() string {
	return string(line(fmt.Sprintf("Window [%s]", list(w.Calls))).when(w.Top > 0, "top %d", w.Top).when(w.Best > 0, "best %d", w.Best))
}

func (c WindowCall) String() string {
	over := line("").
		when(len(c.PartitionBy) > 0, "PARTITION BY %s", list(c.PartitionBy)).
		when(len(c.OrderBy) > 0, "ORDER BY %s", list(c.OrderBy)).
		when(c.Frame != window.Frame{}, "%s", c.Frame)
	return fmt.Sprintf("%s OVER (%s) AS %s", c.call(), strings.TrimSpace(string(over)), c.Column.Name)
}

func (c WindowCall) call() line {
	if f := c.Func; f.Aggregate != nil {
		return line(Measure{Func: f.Aggregate, Args: c.Args, Distinct: f.Distinct}.Call())
	}
	return line(fmt.Sprintf("%s(%s)", c.Func.Name, list(c.Args))).
		when(c.Func.Settings != "", "%s", c.Func.Settings).
		when(c.IgnoreNulls, "IGNORE NULLS")
}
