package agg

import (
	"fmt"

	"github.com/tsdb/tsdb/vec"
)

// maxResultBytes bounds one group's text or array, which is copied whole by
// every operator that it passes.
const maxResultBytes = 256 << 20

// gather appends to out, as one value, what add makes of each few rows of a range.
// It is NULL unless add reports that it, or an earlier call, took a row.
func (c *Computer) gather(out *vec.Vector, r Range, add func(dst []byte, lo, hi int, took bool) ([]byte, bool)) error {
	took := false
	c.bytes = c.bytes[:0]
	err := c.steps(r, func(lo, hi int) error {
		if c.bytes, took = add(c.bytes, lo, hi, took); len(c.bytes) > maxResultBytes {
			return fmt.Errorf("a result of %s would be larger than %d MiB", c.f.Name, maxResultBytes>>20)
		}
		return c.count()
	})
	if !took || err != nil {
		out.AppendNull()
	} else {
		out.AppendText(c.bytes)
	}
	return err
}

// joinTexts appends those of rows lo to hi-1 that are not NULL, each after a separator
// unless it is the very first. It stops once dst is too long for a result.
func (c *Computer) joinTexts(dst []byte, v *vec.Vector, lo, hi int, separator string, took bool) ([]byte, bool) {
	texts := within(v, lo, hi, &c.flat)
	for i := 0; i < hi-lo && len(dst) <= maxResultBytes; i++ {
		if v.IsNull(lo + i) {
			continue
		}
		if took && len(separator) == 1 {
			dst = append(dst, separator[0])
		} else if took {
			dst = append(dst, separator...)
		}
		dst, took = texts.Texts[i].Append(dst, texts.Heap), true
	}
	return dst, took
}

// within returns a flat view of the text in rows lo to hi-1, without their NULLs.
func within(v *vec.Vector, lo, hi int, scratch *vec.Vector) vec.Vector {
	if v.Dict == nil {
		return vec.Vector{Texts: v.Texts[lo:hi], Heap: v.Heap}
	}
	v.Dict.Gather(scratch, v.Codes[lo:hi])
	return vec.Vector{Texts: scratch.Texts, Heap: scratch.Heap}
}

func defineStringAgg(f *Func) error {
	separator := f.setting(0, vec.TextValue(",")).Text
	f.Holistic, f.Ordered, f.Result = true, true, vec.Varchar
	f.reduce = func(c *Computer) reducer {
		return func(out *vec.Vector, args []*vec.Vector, r Range) error {
			return c.gather(out, r, func(dst []byte, lo, hi int, took bool) ([]byte, bool) {
				return c.joinTexts(dst, args[0], lo, hi, separator, took)
			})
		}
	}
	return nil
}

func defineStringDistinctAgg(f *Func) error {
	f.clauses.distinct, f.CountsRepeats = true, false
	return defineStringAgg(f)
}

func defineArrayAgg(f *Func) error {
	if f.Params[0] == vec.Null {
		f.Params[0] = vec.Long
	}
	joins := f.Params[0].IsArray()
	f.Holistic, f.Ordered, f.KeepsNulls, f.Result = true, true, !joins, f.Params[0]
	if !joins {
		f.Result = vec.ArrayOf(f.Result)
	}
	f.reduce = func(c *Computer) reducer {
		return func(out *vec.Vector, args []*vec.Vector, r Range) error {
			return c.gather(out, r, func(dst []byte, lo, hi int, _ bool) ([]byte, bool) {
				if joins {
					dst, _ = c.joinTexts(dst, args[0], lo, hi, "", false)
					return dst, len(dst) > 0
				}
				for row := lo; row < hi && len(dst) <= maxResultBytes; row++ {
					dst = vec.PackElement(dst, args[0], row)
				}
				return dst, true
			})
		}
	}
	return nil
}

// byElement defines a function of arrays that applies another to the elements
// at each of their positions.
func byElement(build builder) definer {
	return func(f *Func) error {
		f.Holistic, f.Result = true, f.Params[0]
		f.ofElements = &Func{Name: f.Name, Params: []vec.Type{vec.Double}, Result: vec.Double, values: 1, build: build}
		f.reduce = func(c *Computer) reducer {
			e := &elementwise{Computer: c, elements: vec.NewBatch(vec.Double)}
			e.finish = build(&e.state, []Arg{{Type: vec.Double}})
			return e.reduce
		}
		return nil
	}
}

// elementwise has a group for each position in some arrays.
type elementwise struct {
	*Computer
	state    State
	finish   Finisher
	groups   Groups
	elements *vec.Batch
}

func (e *elementwise) reduce(out *vec.Vector, args []*vec.Vector, r Range) error {
	e.groups.Words, e.groups.Offsets = e.groups.Words[:0], e.groups.Offsets[:0]
	elements := e.elements.Cols[0]
	for row := r.Lo; row < r.Hi; row++ {
		if args[0].IsNull(row) {
			continue
		}
		elements.Reset(vec.Double)
		elements.AppendElements(args[0].Bytes(row))
		for len(e.groups.Offsets) < elements.Len() {
			e.groups.Offsets = append(e.groups.Offsets, uint32(len(e.groups.Words)))
			e.groups.Words = vec.Extended(e.groups.Words, len(e.groups.Words)+e.state.Words())
		}
		e.state.Update(Groups{Words: e.groups.Words, Offsets: e.groups.Offsets[:elements.Len()]}, 0, e.elements)
		if err := e.spend(1 + elements.Len()); err != nil {
			return err
		}
	}
	if len(e.groups.Offsets) == 0 {
		out.AppendNull()
		return nil
	}
	elements.Resize(vec.Double, len(e.groups.Offsets))
	err := e.finish(elements, e.groups)
	out.AppendArray(elements, 0, elements.Len())
	return err
}
