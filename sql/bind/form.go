package bind

import (
	"errors"
	"slices"
	"strconv"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// Form is what must be known of a query, besides its plan, to use that plan for
// other runs. Each conjunct of a WHERE that reads a parameter or the clock is a
// blank in the plan: a call of an unknown function, which cannot fail, of the
// conjunct's columns. Every run binds those conjuncts afresh, so its values may
// be of any type and mean just what they would in a whole new plan.
//
// A Form never changes, and holds no value of a run and no data.
type Form struct {
	src    *ast.Source
	tables []table.Schema
	views  []*table.View
	blanks []blank
}

// blank is a conjunct that each run binds for itself.
type blank struct {
	stub    *fn.Scalar
	columns []*plan.Column // the stub's arguments
	written ast.Expr
	reach   reach
	input   *relation // the fields of those columns, and no node
}

// NewForm returns the plan of a query, with blanks. It reports false for a query
// with a mistake, and for one that anything outside its blanks ties to this run:
// a parameter, the clock, chance, or rows of any kind.
func NewForm(c Context, s *ast.Query) (*plan.Query, *Form, bool) {
	c.Run = nil // so that whatever needs rows is an error
	b := newBinder(c, s.Source)
	b.form = &Form{src: s.Source}
	bound, err := b.bind(s)
	if err != nil || b.varying > 0 || b.unrepeatable {
		return nil, nil, false
	}
	query, stored := bound.(*plan.Query), true
	plan.EachNode(query.Root, func(n plan.Node) {
		switch n.(type) {
		case *plan.Scan, *plan.Recall:
		default: // a file, or a listing of the catalog, may differ next time
			stored = stored && len(n.Inputs()) > 0
		}
	})
	return query, b.form, stored
}

// scan reads a stored table. In a form that is its definition alone, so that
// nothing in the plan can depend on the rows of this run.
func (b *binder) scan(t *table.Table) *relation {
	if b.form != nil {
		b.form.tables = append(b.form.tables, t.Schema)
		t = &table.Table{Schema: t.Schema}
	}
	return scan(t)
}

// filter binds the condition of WHERE, with blanks if it is for a form.
func (s scope) filter(e ast.Expr) (plan.Expr, error) {
	if s.form == nil || s.outer != nil {
		return s.condition(e)
	}
	if and, ok := e.(*ast.Operator); ok && and.Op == ast.And {
		return s.connect(and, scope.filter)
	}
	before := s.varying
	cond, err := s.condition(e)
	if err != nil || s.varying == before {
		return cond, err
	}
	columns := plan.ColumnsOf(cond)
	if len(columns) == 0 || plan.CanFail(cond) || slices.ContainsFunc(columns, s.hasLineage) {
		return cond, nil
	}
	s.varying = before
	return s.form.addBlank(s, e, columns), nil
}

func (f *Form) addBlank(s scope, written ast.Expr, columns []*plan.Column) plan.Expr {
	stub := &fn.Scalar{Name: "blank " + strconv.Itoa(len(f.blanks)), Result: vec.Bool, New: func() fn.Body {
		return func(*vec.Vector, []*vec.Vector, int) error {
			return errors.New("internal error: a blank was not filled")
		}
	}}
	call, input := &plan.Call{Func: stub}, &relation{}
	for _, c := range columns {
		call.Args, stub.Params = append(call.Args, c), append(stub.Params, c.Type)
	}
	for _, field := range s.input.fields {
		if slices.Contains(columns, field.column) {
			input.fields = append(input.fields, field)
		}
	}
	f.blanks = append(f.blanks, blank{stub, columns, written, reach{src: s.src, variables: s.variables}, input})
	return call
}

// Suits reports whether the query's names still mean what they did.
func (f *Form) Suits(snapshot *table.Snapshot) bool {
	for i := range f.tables {
		if t, ok := snapshot.Table(f.tables[i].Name); !ok || !t.Equal(&f.tables[i]) {
			return false
		}
	}
	for _, known := range f.views {
		if v, ok := snapshot.View(known.Name); !ok || v.Query != known.Query || !slices.Equal(v.Columns, known.Columns) {
			return false
		}
	}
	return true
}

// Size returns about how many bytes f holds, the query's own tree apart.
func (f *Form) Size() (bytes int) {
	const perColumn, perBlank = 64, 512
	for _, t := range f.tables {
		bytes += perColumn * len(t.Columns)
	}
	for _, v := range f.views {
		bytes += ast.BytesPerCharacter * len(v.Query)
	}
	return bytes + perBlank*len(f.blanks)
}

// IsBlank reports whether e is one of f's blanks.
func (f *Form) IsBlank(e plan.Expr) bool { return f.find(e) >= 0 }

func (f *Form) find(e plan.Expr) int {
	if call, ok := e.(*plan.Call); ok {
		for i := range f.blanks {
			if f.blanks[i].stub == call.Func {
				return i
			}
		}
	}
	return -1
}

// Filled is a form with the conjuncts of one run.
type Filled struct {
	*Form
	conjuncts []plan.Expr
}

// Fill binds the blanks for a run. It reports false if the run needs a plan of
// its own, if only to find its error.
func (f *Form) Fill(c Context) (Filled, bool) {
	b, filled := newBinder(c, f.src), Filled{f, make([]plan.Expr, len(f.blanks))}
	for i := range f.blanks {
		b.reach = f.blanks[i].reach
		cond, err := b.scope(f.blanks[i].input, "WHERE").condition(f.blanks[i].written)
		// A name that the blank's columns lack, such as user, may have become a call.
		if err != nil || b.unrepeatable || plan.CanFail(cond) {
			return filled, false
		}
		filled.conjuncts[i] = cond
	}
	b.src = f.src
	return filled, b.refuseSurplusArguments() == nil
}

// Conjunct returns what a blank stands for, and any other expression as it is.
// The optimizer may have given the blank other arguments.
func (f Filled) Conjunct(e plan.Expr) plan.Expr {
	i := f.find(e)
	if i < 0 {
		return e
	}
	return plan.Substitute(f.conjuncts[i], func(part plan.Expr) plan.Expr {
		if c, ok := part.(*plan.Column); ok {
			return e.(*plan.Call).Args[slices.Index(f.blanks[i].columns, c)]
		}
		return nil
	})
}
