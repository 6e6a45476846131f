package eval

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// rowCost is how many dictionary entries, read in order, cost as much to
// compute as one row, whose text is anywhere in the heap.
const rowCost = 4

// keptCost is the other way about: how many rows of a light function cost as much as
// an entry whose result is kept as text.
const keptCost = 4

// light reports whether e is one step from a short value, such as a UUID, to text.
func light(e plan.Expr, column *plan.Column) bool {
	call, ok := e.(*plan.Call)
	short := column.Type == vec.UUID || column.Type.IsDecimal()
	return ok && short && e.ResultType().InBytes() && len(call.Args) == 1 && call.Args[0] == plan.Expr(column)
}

// soleTextColumn returns the text column of which e is a fixed function, if any.
func soleTextColumn(e plan.Expr) *plan.Column {
	if columns := plan.ColumnsOf(e); len(columns) == 1 && columns[0].Type.InBytes() && !plan.Volatile(e) {
		return columns[0]
	}
	return nil
}

// passesNull reports whether e is surely NULL where its only column is.
func passesNull(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Column:
		return true
	case *plan.Call:
		return e.Func.Strict && slices.ContainsFunc(e.Args, passesNull)
	}
	return false
}

// perEntry computes a function of one text column once for each dictionary
// entry, when enough rows will ask, and otherwise row by row.
type perEntry struct {
	scope      *Scope
	worker     *flow.Worker
	expr       plan.Expr
	column     int
	passesNull bool
	light      bool

	inner    Expr // of a batch that holds the column alone
	argument vec.Batch

	dict    vec.Dictionary
	asked   int // rows that have come with dict
	results *entryResults
	out     vec.Vector
}

func (c compiler) perEntry(e plan.Expr, column *plan.Column) Expr {
	return &perEntry{
		scope: c.scope, worker: c.worker, expr: e,
		column: slices.Index(c.columns, column), passesNull: passesNull(e), light: light(e, column),
		inner:    compiler{op: c.op, worker: c.worker, columns: []*plan.Column{column}}.compile(e),
		argument: vec.Batch{Cols: make([]*vec.Vector, 1)},
	}
}

// lookUp returns the results for v's dictionary, or nil to go row by row.
func (p *perEntry) lookUp(v *vec.Vector) *entryResults {
	if v.Dict == nil || v.MayHaveNulls() && !p.passesNull {
		return nil
	}
	if v.Dict != p.dict {
		p.scope.release(p.results)
		p.dict, p.asked, p.results = v.Dict, 0, nil
	}
	p.asked += v.Len()
	if p.results == nil && p.pays(max(p.asked, p.worker.Expected), v.Dict.Len()) {
		p.results = p.scope.acquire(p.expr, v.Dict)
		p.results.compute(p.scope.op, v.Type, p.rowByRow)
	}
	if p.results == nil || p.results.failed.Load() {
		return nil
	}
	return p.results
}

// pays reports whether so many entries are quicker to compute than so many rows.
func (p *perEntry) pays(rows, entries int) bool {
	if p.light {
		return rows >= keptCost*entries
	}
	return rowCost*rows >= entries
}

func (p *perEntry) rowByRow(v *vec.Vector) (*vec.Vector, error) {
	p.argument.Cols[0], p.argument.Rows = v, v.Len()
	return p.inner.Eval(&p.argument)
}

func (p *perEntry) Eval(b *vec.Batch) (*vec.Vector, error) {
	v := b.Cols[p.column]
	results := p.lookUp(v)
	if results == nil {
		return p.rowByRow(v)
	}
	results.gather(&p.out, v.Codes)
	p.out.AddNulls(v)
	return &p.out, nil
}

func (p *perEntry) selectRows(dst vec.Mask, b *vec.Batch) (vec.Mask, error) {
	v := b.Cols[p.column]
	results := p.lookUp(v)
	if results == nil {
		p.argument.Cols[0], p.argument.Rows = v, v.Len()
		return selectTrue(dst, p.inner, &p.argument)
	}
	dst = vec.Sized(dst, vec.MaskWords(b.Rows))
	asm.Lookup(dst, v.Codes, results.truth)
	if v.MayHaveNulls() {
		asm.And(dst, v.Valid)
	}
	return dst, nil
}
