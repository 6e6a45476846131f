package fn

import (
	"bytes"

	"github.com/tsdb/tsdb/vec"
)

var arraySearches = family{"Arrays", []function{
	{"array_contains list_contains array_has list_has", "`x = ANY (a)`: whether an element equals the value. With no match, a NULL element gives NULL.", example{"array_contains([1, 2], 2)", "true"}, []form{
		{params{anyArray, anything}, withLists(listsContain, searching(0, equal, vec.Bool, appendFound))},
		{params{constant(text), anything}, withLists(listsContain, searching(0, equal, vec.Bool, appendFound))},
	}},
	{"array_position list_position", "The position of the first element that equals the value, or that is NULL if the value is. NULL if there is none.", example{"array_position(['a', 'b'], 'b')", "2"}, []form{
		{params{anyArray, anything}, withLists(positionsInLists, searching(0, equal, vec.Int, appendPosition))},
	}},
	withAny("<>", notEqual), withAny("<", less), withAny("<=", atMost), withAny(">", greater), withAny(">=", atLeast),
}}

// withAny describes the operator of x op ANY (array).
func withAny(op string, r relation) function {
	bind := searching(1, r, vec.Bool, appendFound)
	return function{names: op + "any", forms: []form{{params{anything, anyArray}, bind}, {params{anything, constant(text)}, bind}}}
}

// search is what looking through an array for a value found.
type search struct {
	position            int64 // from 1, or 0 for none
	soughtNull, anyNull bool
	empty               bool
}

// searching implements a function of the first element to which a value has a
// relation. The array, or its text, is one of two arguments.
func searching(array int, r relation, result vec.Type, report func(out *vec.Vector, s search)) binder {
	value := 1 - array
	return func(c *call) (*Scalar, error) {
		if err := c.requireElement(value); err != nil {
			return nil, err
		}
		if c.Params[array].IsText() {
			c.Params[array] = vec.ArrayOf(elementLike(c.Params[value]))
		}
		t, err := c.unifyElements(0, 1)
		return &Scalar{Result: result, New: func() Body {
			var sought []byte
			return func(out *vec.Vector, args []*vec.Vector, n int) error {
				out.Reset(result)
				for row := range n {
					if args[array].IsNull(row) {
						out.AppendNull()
						continue
					}
					sought = vec.PackElement(sought[:0], args[value], row)
					report(out, findElement(textAt(args[array], row), sought, r, t.Element().Layout()))
				}
				return nil
			}
		}}, err
	}
}

// elementLike returns the type in which to read elements that are compared with a t.
func elementLike(t vec.Type) vec.Type {
	switch {
	case t.IsInteger():
		return vec.Long
	case t.IsFloat() || t.IsDecimal():
		return vec.Double
	case t == vec.Null || t.IsText():
		return vec.Varchar
	case t == vec.Date:
		return vec.Timestamp
	}
	return t
}

// findElement compares packed elements, of which only a NULL is one byte long.
// NULLs equal each other, and have no other relation.
func findElement(packed, sought []byte, r relation, layout vec.Layout) search {
	s := search{soughtNull: len(sought) == 1, empty: len(packed) == 0}
	for position := int64(1); len(packed) > 0; position++ {
		var element []byte
		element, packed = vec.CutElement(packed, layout)
		if (len(element) > 1 || r == equal) && r.follows(bytes.Compare(sought, element)) {
			s.position = position
			break
		}
		s.anyNull = s.anyNull || len(element) == 1
	}
	return s
}

// follows reports whether r holds between two values that compare with this sign.
func (r relation) follows(sign int) bool {
	if r.swapped {
		sign = -sign
	}
	return (r.ordered && sign < 0 || !r.ordered && sign == 0) != r.negated
}

func appendFound(out *vec.Vector, s search) {
	if s.soughtNull && !s.empty || s.position == 0 && s.anyNull {
		out.AppendNull()
	} else {
		out.AppendInt(bit(s.position > 0))
	}
}

func appendPosition(out *vec.Vector, s search) {
	if s.position == 0 {
		out.AppendNull()
	} else {
		out.AppendInt(s.position)
	}
}
