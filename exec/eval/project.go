package eval

import (
	"slices"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Project returns the bindings' values for each row of input.
func Project(op *flow.Op, input *flow.Source, bindings []plan.Binding) *flow.Source {
	scope := NewScope(op, input.Columns)
	out := &flow.Source{Morsels: input.Morsels, RowsBefore: input.RowsBefore}
	for _, b := range bindings {
		out.Columns = append(out.Columns, b.Column)
	}
	out.NewCursor = func(w *flow.Worker) flow.Cursor {
		p := &projection{Cursor: input.NewCursor(w), out: vec.Batch{Cols: make([]*vec.Vector, len(bindings))}}
		for _, b := range bindings {
			p.exprs = append(p.exprs, scope.Compile(w, b.Expr))
		}
		return p
	}
	out.Describe = func(c *plan.Column) flow.Facts {
		e := bindings[out.Index(c)].Expr
		facts := factsOf(input, e)
		if plan.IsConstant(e) && len(input.Columns) > 0 {
			facts.Rows = input.Facts(input.Columns[0]).Rows
		}
		return facts
	}
	out.Dictionaries = func(c *plan.Column) []vec.Dictionary { return input.DictionariesOf(Origin(bindings, c)) }
	out.Sole = func(c *plan.Column) vec.Dictionary { return input.SoleDictionary(Origin(bindings, c)) }
	if input.Starts != nil {
		out.Starts = func(c *plan.Column) ([]int64, error) { return input.Starts(Origin(bindings, c)) }
	}
	if input.Candidates != nil {
		out.Candidates = func(c *plan.Column, morsel int) ([]*vec.Vector, int, error) {
			return input.Candidates(Origin(bindings, c), morsel)
		}
	}
	return out
}

// Origin returns the input column that bindings pass on as c, or nil.
func Origin(bindings []plan.Binding, c *plan.Column) *plan.Column {
	for _, b := range bindings {
		if origin, passed := b.Expr.(*plan.Column); passed && b.Column == c {
			return origin
		}
	}
	return nil
}

// Extend returns input with a column for each expression that is not one
// already, and the place of every expression. Equal expressions share a place.
func Extend(op *flow.Op, input *flow.Source, exprs []plan.Expr) (*flow.Source, []int) {
	bindings := plan.Pass(input.Columns)
	places := make([]int, len(exprs))
	for i, e := range exprs {
		places[i] = slices.IndexFunc(bindings, func(b plan.Binding) bool { return plan.Equal(b.Expr, e) })
		if places[i] < 0 || plan.Volatile(e) {
			places[i] = len(bindings)
			bindings = append(bindings, plan.Binding{Column: &plan.Column{Type: e.ResultType()}, Expr: e})
		}
	}
	if len(bindings) == len(input.Columns) {
		return input, places
	}
	return Project(op, input, bindings), places
}

type projection struct {
	flow.Cursor
	exprs []Expr
	out   vec.Batch
}

func (p *projection) Next() (*vec.Batch, error) {
	b, err := p.Cursor.Next()
	if b == nil || err != nil {
		return nil, err
	}
	for i, e := range p.exprs {
		if p.out.Cols[i], err = e.Eval(b); err != nil {
			return nil, err
		}
	}
	p.out.Rows, p.out.Pos = b.Rows, b.Pos
	return &p.out, nil
}
