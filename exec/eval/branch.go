package eval

import (
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// partial computes an expression for only some rows, so that the others can
// raise no error.
type partial struct {
	Expr
	used []int // the places of its columns
	sub  vec.Batch
}

func (c compiler) partial(e plan.Expr) *partial {
	p := &partial{Expr: c.compile(e), sub: vec.Batch{Cols: make([]*vec.Vector, len(c.columns))}}
	for _, column := range plan.ColumnsOf(e) {
		place := slices.Index(c.columns, column)
		p.used, p.sub.Cols[place] = append(p.used, place), vec.New(column.Type)
	}
	return p
}

// narrow returns a batch of the chosen rows, which ascend, to evaluate p on.
func (p *partial) narrow(b *vec.Batch, rows []uint32) *vec.Batch {
	if len(rows) == b.Rows {
		return b
	}
	for _, place := range p.used {
		p.sub.Cols[place].Gather(b.Cols[place], rows)
	}
	p.sub.Rows = len(rows)
	return &p.sub
}

// logic is AND or OR. One value, false or true, decides it; otherwise it is
// NULL if a term is.
type logic struct {
	deciding uint64
	terms    []*partial
	canFail  []bool

	open, known, mask vec.Mask // rows not yet decided; rows with no NULL term
	rows              []uint32
	out               vec.Vector
}

func (c compiler) logic(e *plan.Logic) Expr {
	l := new(logic)
	if e.Or {
		l.deciding = 1
	}
	for _, term := range e.Terms {
		l.terms, l.canFail = append(l.terms, c.partial(term)), append(l.canFail, plan.CanFail(term))
	}
	return l
}

func (l *logic) Eval(b *vec.Batch) (*vec.Vector, error) {
	l.open, l.known = l.open.Filled(b.Rows), l.known.Filled(b.Rows)
	for i, term := range l.terms {
		open := asm.Count(l.open)
		if open == 0 {
			break
		}
		apply := l.applyToAll
		if l.canFail[i] && open < b.Rows {
			apply = l.applyToOpen
		}
		if err := apply(term, b); err != nil {
			return nil, err
		}
	}
	l.mask = append(l.mask[:0], l.open...)
	asm.Not(l.mask, b.Rows)
	asm.Or(l.known, l.mask)

	l.out.Resize(vec.Bool, b.Rows)
	if l.deciding == 1 {
		asm.Expand(l.out.Ints, l.mask)
	} else {
		asm.Expand(l.out.Ints, l.open)
	}
	if asm.Count(l.known) < b.Rows {
		l.out.Valid = append(l.out.Valid, l.known...)
	}
	return &l.out, nil
}

func (l *logic) applyToAll(term *partial, b *vec.Batch) error {
	v, err := term.Eval(b)
	if err != nil {
		return err
	}
	l.mask = equalTo(l.mask, v, l.deciding)
	asm.AndNot(l.open, l.mask)
	if v.MayHaveNulls() {
		asm.And(l.known, v.Valid)
	}
	return nil
}

func (l *logic) applyToOpen(term *partial, b *vec.Batch) error {
	l.rows = asm.Rows(l.rows[:0], l.open)
	v, err := term.Eval(term.narrow(b, l.rows))
	if err != nil {
		return err
	}
	for i, row := range l.rows {
		if v.IsNull(i) {
			l.known.Clear(int(row))
		} else if uint64(v.Ints[i]) == l.deciding {
			l.open.Clear(int(row))
		}
	}
	return nil
}

// KeepRows returns, in dst's memory, each rows[i] whose bit i is set in mask.
func KeepRows(dst, rows []uint32, mask vec.Mask) []uint32 {
	dst = asm.Rows(dst[:0], mask)
	for i, kept := range dst {
		dst[i] = rows[kept]
	}
	return dst
}
