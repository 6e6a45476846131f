package fn

import (
	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var choices = family{"Conditional", []function{
	{"coalesce ifnull nvl", "The first argument that is not NULL. Later ones raise no error for a row that it settles.", example{"coalesce(NULL, 2, 3)", "2"}, []form{
		{params{repeated(anything)}, choosing(nil)},
	}},
	{"greatest", "The greatest argument, skipping NULLs.", example{"greatest(1, NULL, 3)", "3"}, []form{
		{params{repeated(anything)}, choosing(&greater)},
	}},
	{"least", "The least argument, skipping NULLs.", example{"least('b', 'a')", "a"}, []form{
		{params{repeated(anything)}, choosing(&less)},
	}},
	{"nullif", "NULL if the arguments are equal, and otherwise the first.", example{"nullif(0, 0)", "NULL"}, []form{
		{params{anything, anything}, bindNullIf},
	}},
}}

// choosing implements a function that takes its first argument that is not
// NULL, and then any later one that is better, if there is such a relation.
func choosing(better *relation) binder {
	return func(c *call) (*Scalar, error) {
		result, err := c.unify()
		return &Scalar{Result: result, Total: true, New: func() Body {
			ch := chooser{better: better}
			return func(out *vec.Vector, args []*vec.Vector, n int) error {
				if err := checkCopies(args...); err != nil {
					return err
				}
				out.Reset(result)
				out.Append(args[0], 0, n)
				for _, arg := range args[1:] {
					ch.offer(out, arg)
				}
				return nil
			}
		}}, err
	}
}

// checkCopies refuses flat vectors that would be too large once their rows,
// which may all share one value, had a copy each.
func checkCopies(vectors ...*vec.Vector) error {
	total := 0
	for _, v := range vectors {
		total += CopiedBytes(v)
	}
	return checkBuilt(0, 0, total)
}

// CopiedBytes returns at least the heap that a copy of a flat vector takes.
func CopiedBytes(v *vec.Vector) (total int) {
	for i := range v.Texts {
		total += int(v.Texts[i].Len)
	}
	return total
}

type chooser struct {
	comparer
	better *relation
	taken  vec.Mask
	rows   []uint32
}

// offer replaces the rows of out that src improves on.
func (ch *chooser) offer(out, src *vec.Vector) {
	ch.taken = ch.taken.Cleared(out.Len())
	if out.MayHaveNulls() {
		copy(ch.taken, out.Valid)
		asm.Not(ch.taken, out.Len())
	}
	if ch.better != nil {
		asm.Or(ch.taken, ch.test(*ch.better, src, out))
	}
	ch.rows = asm.Rows(ch.rows[:0], keepValid(ch.taken, src))
	if out.MayHaveNulls() {
		asm.Or(out.Valid, ch.taken)
	}
	switch out.Type.Layout() {
	case vec.IntLayout:
		copyRows(out.Ints, src.Ints, ch.rows)
	case vec.FloatLayout:
		copyRows(out.Floats, src.Floats, ch.rows)
	case vec.TextLayout:
		for _, row := range ch.rows {
			out.SetText(int(row), src.Bytes(int(row)))
		}
	}
}

func copyRows[T number](dst, src []T, rows []uint32) {
	for _, row := range rows {
		dst[row] = src[row]
	}
}

func bindNullIf(c *call) (*Scalar, error) {
	err := c.align()
	return &Scalar{Result: c.Params[0], New: func() Body {
		var cmp comparer
		return func(out *vec.Vector, args []*vec.Vector, n int) error {
			a, b := args[0], args[1]
			kept := keepValid(cmp.test(equal, a, b), b)
			asm.Not(kept, n)
			share(out, a, c.Params[0])
			out.Valid = append(out.Valid[:0], keepValid(kept, a)...)
			return nil
		}
	}}, err
}

// share makes out a copy of src, of a type with its layout, that shares its heap.
func share(out, src *vec.Vector, t vec.Type) {
	out.Reset(t)
	out.Ints = append(out.Ints, src.Ints...)
	out.Floats = append(out.Floats, src.Floats...)
	out.Texts = append(out.Texts, src.Texts...)
	out.ShareHeap(src.Heap)
	out.AddNulls(src)
}
