package fn

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var arrayFunctions = family{"Arrays", []function{
	{"list_value", "An array of the arguments, in their common type; also written `[a, b]` or `ARRAY[a, b]`.", example{"[1, 2.5, NULL]", "[1,2.5,null]"}, []form{
		{params{optional(repeated(anything))}, bindArray},
	}},
	{"array_extract list_extract", "`a[i]`: the element at a position, counted from 1, or from -1 at the end. NULL if there is none.", example{"array_extract([10, 20, 30], -1)", "30"}, []form{
		{params{anyArray, integer}, bindArrayExtract},
	}},
	{"array_slice list_slice", "`a[i:j]`: the elements from one position to another, both included, or to the end.", example{"array_slice([10, 20, 30, 40], 2, 3)", "[20,30]"}, []form{
		{params{anyArray, integer, optional(integer)}, keepingType(sliceArray)},
	}},
	{"length", "", example{}, []form{{params{declared(anyArray)}, withLists(listLengths, plain(vec.Int, byRow(arrayLength)))}}},
	{"array_length dim_length cardinality", "The number of elements. The dimension, if it is given, must be 1.", example{"dim_length([7, NULL], 1)", "2"}, []form{
		{params{anyArray}, withLists(listLengths, plain(vec.Int, byRow(arrayLength)))},
		{params{anyArray, integer}, checked(vec.Int, byRow(arrayLength), func(*call, []*vec.Vector, int) error { return ErrDimensions })},
	}},
	{"||", "", example{}, []form{
		{params{declared(anyArray), anything}, joiningArrays(true, true)},
		{params{anything, declared(anyArray)}, joiningArrays(true, true)},
	}},
	{"array_cat array_concat list_concat", "Joins arrays, as `||` does. A NULL array adds nothing.", example{"array_cat([1], [2, 3])", "[1,2,3]"}, []form{
		{params{anyArray, repeated(anyArray)}, joiningArrays(true, true)},
	}},
	{"array_append list_append", "Adds an element at the end.", example{"array_append([1], 2)", "[1,2]"}, []form{
		{params{anyArray, anything}, joiningArrays(true, false)},
	}},
	{"array_prepend list_prepend", "Adds an element at the start.", example{"array_prepend(1, [2])", "[1,2]"}, []form{
		{params{anything, anyArray}, joiningArrays(false, true)},
	}},
	{"array_remove", "The array without the elements that equal a value, or that are NULL if it is.", example{"array_remove([1, 2, 1], 1)", "[2]"}, []form{
		{params{anyArray, anything}, bindArrayRemove},
	}},
	{"array_reverse list_reverse", "The elements in the opposite order.", example{"array_reverse([1, 2, 3])", "[3,2,1]"}, []form{
		{params{anyArray}, keepingType(reverseArray)},
	}},
	{"array_sort list_sort", "Sorts the elements, descending if the second argument is true. NULLs come first if the third is true, which it is by default when descending.", example{"array_sort([2, NULL, 1])", "[1,2,null]"}, []form{
		{params{anyArray, optional(boolean), optional(boolean)}, withLists(sortLists, bindArraySort)},
	}},
	{"shift", "Moves the elements right, or left for a negative distance, filling the gap with a value or with NULL.", example{"shift([1, 2, 3], 1, 0)", "[0,1,2]"}, []form{
		{params{anyArray, integer, optional(anything)}, bindArrayShift},
	}},
	{"flatten", "The array itself, since it has one dimension.", example{"flatten([1, 2])", "[1,2]"}, []form{
		{params{anyArray}, func(c *call) (*Scalar, error) { return relabel(c.Params[0])(c) }},
	}},
	{"array_to_string", "Joins the text of the elements with a separator. NULLs are left out, or written as the third argument.", example{"array_to_string([1, NULL, 3], '-')", "1-3"}, []form{
		{params{anyArray, text, optional(text)}, func(*call) (*Scalar, error) { return rearranging(vec.Varchar, joinElements), nil }},
	}},
}}

func bindArray(c *call) (*Scalar, error) {
	element, err := c.unify()
	if element.IsArray() {
		err = ErrDimensions
	}
	s := composingNulls(vec.ArrayOf(element), func() composer {
		return func(dst []byte, args []*vec.Vector, row int) ([]byte, error) {
			limit := len(dst) + maxValueBytes
			for i := 0; i < len(args) && len(dst) <= limit; i++ {
				dst = vec.PackElement(dst, args[i], row)
			}
			return dst, nil
		}
	})
	s.Total, s.CanFail = true, false
	return s, err
}

// unifyElements gives one element type to the chosen parameters, which are
// arrays or single elements, and returns the type of such arrays.
func (c *call) unifyElements(chosen ...int) (vec.Type, error) {
	elements := &call{Name: c.Name}
	for _, i := range chosen {
		arg := c.Args[i]
		if c.Params[i].IsArray() {
			arg = Arg{Type: c.Params[i].Element()}
		}
		elements.Args, elements.Params = append(elements.Args, arg), append(elements.Params, arg.Type)
	}
	element, err := elements.unify()
	for _, i := range chosen {
		if c.Params[i].IsArray() {
			c.Params[i] = vec.ArrayOf(element)
		} else {
			c.Params[i] = element
		}
	}
	return vec.ArrayOf(element), err
}

// requireElement refuses an array in the place of an element.
func (c *call) requireElement(i int) error {
	if i < len(c.Params) && c.Params[i].IsArray() {
		return ErrDimensions
	}
	return nil
}

func keepingType(f func(dst []byte, elements *vec.Vector, args []*vec.Vector, row int) ([]byte, error)) binder {
	return func(c *call) (*Scalar, error) { return rearranging(c.Params[0], f), nil }
}

// skipElements returns what follows the first n elements of a row of arrays,
// and how many of them there were.
func skipElements(arrays *vec.Vector, row int, n int64) (rest []byte, skipped int64) {
	layout := arrays.Type.Element().Layout()
	for rest = textAt(arrays, row); len(rest) > 0 && skipped != n; skipped++ {
		_, rest = vec.CutElement(rest, layout)
	}
	return rest, skipped
}

func arrayLength(out *vec.Vector, args []*vec.Vector, row int) bool {
	out.Ints[row] = elementCount(args[0], row)
	return len(args) == 1 || args[1].Ints[row] == 1
}

func elementCount(arrays *vec.Vector, row int) int64 {
	if arrays.Type.Element().InBytes() {
		if n, ok := vec.CountTexts(textAt(arrays, row)); ok {
			return int64(n)
		}
	}
	_, n := skipElements(arrays, row, -1)
	return n
}

func bindArrayExtract(c *call) (*Scalar, error) {
	s := stateless(c.Params[0].Element(), extractNumbers)
	if s.Result.InBytes() {
		s = stateless(s.Result, extractTexts)
	}
	s.Total = false
	return s, nil
}

func extractTexts(out *vec.Vector, args []*vec.Vector) error {
	out.Reset(out.Type)
	for row := range args[0].Texts {
		if element := elementAt(args, row); element == nil {
			out.AppendNull()
		} else {
			out.AppendElements(element)
		}
	}
	return nil
}

// elementAt returns the bytes of the element that a row of array_extract asks for, or nil.
func elementAt(args []*vec.Vector, row int) (element []byte) {
	if args[0].IsNull(row) || args[1].IsNull(row) {
		return nil
	}
	position := args[1].Ints[row]
	if position < 0 {
		position += elementCount(args[0], row) + 1
	}
	if position > 0 {
		if rest, _ := skipElements(args[0], row, position-1); len(rest) > 0 {
			element, _ = vec.CutElement(rest, args[0].Type.Element().Layout())
		}
	}
	return element
}

func sliceArray(dst []byte, elements *vec.Vector, args []*vec.Vector, row int) ([]byte, error) {
	n := int64(elements.Len())
	bounds := [2]int64{1, n}
	for i, arg := range args[1:] {
		if arg.IsNull(row) {
			return dst, errNullRow
		}
		if bounds[i] = arg.Ints[row]; bounds[i] < 0 {
			bounds[i] += n + 1
		}
	}
	return packRange(dst, elements, int(min(max(bounds[0], 1)-1, n)), int(max(min(bounds[1], n), 0))), nil
}

// joiningArrays joins arrays and single elements. It is told whether the first
// argument, and the last, may be an array; a bare NULL there is taken for one.
func joiningArrays(first, last bool) binder {
	return func(c *call) (*Scalar, error) {
		all := make([]int, len(c.Args))
		for i := range all {
			all[i] = i
			switch mayBeArray := i == 0 && first || i > 0 && last; {
			case !mayBeArray && c.Params[i].IsArray():
				return nil, ErrDimensions
			case mayBeArray && c.Params[i] == vec.Null:
				c.Params[i] = anyArray.usual
			}
		}
		result, err := c.unifyElements(all...)
		return &Scalar{Result: result, CanFail: true, New: func() Body {
			elements, parts := make([]vec.Vector, len(all)), make([]*vec.Vector, len(all))
			return func(out *vec.Vector, args []*vec.Vector, n int) error {
				for i, arg := range args {
					if parts[i] = arg; !arg.Type.IsArray() {
						parts[i] = &elements[i]
						if err := wrapElements(parts[i], arg); err != nil {
							return err
						}
					}
				}
				out.Resize(result, n)
				addCommonNulls(out, parts)
				return concatenate(out, parts)
			}
		}}, err
	}
}

// wrapElements makes each row of dst an array of that row of src alone.
func wrapElements(dst, src *vec.Vector) error {
	dst.Resize(vec.ArrayOf(src.Type), src.Len())
	return builder(packElement).fill(dst, []*vec.Vector{src})
}

func packElement(dst []byte, args []*vec.Vector, row int) []byte {
	return vec.PackElement(dst, args[0], row)
}

// addCommonNulls makes NULL the rows of out, which has none, that are NULL in all of vectors.
func addCommonNulls(out *vec.Vector, vectors []*vec.Vector) {
	out.AddNulls(vectors[0])
	for _, v := range vectors[1:] {
		if !v.MayHaveNulls() {
			out.Valid = out.Valid[:0]
		}
		asm.Or(out.Valid, v.Valid)
	}
}

func bindArrayRemove(c *call) (*Scalar, error) {
	if err := c.requireElement(1); err != nil {
		return nil, err
	}
	result, err := c.unifyElements(0, 1)
	return composingNulls(result, func() composer {
		var unwanted []byte
		return func(dst []byte, args []*vec.Vector, row int) ([]byte, error) {
			if args[0].IsNull(row) {
				return dst, errNullRow
			}
			unwanted = vec.PackElement(unwanted[:0], args[1], row)
			for rest := textAt(args[0], row); len(rest) > 0; {
				var element []byte
				if element, rest = vec.CutElement(rest, result.Element().Layout()); !bytes.Equal(element, unwanted) {
					dst = append(dst, element...)
				}
			}
			return dst, nil
		}
	}), err
}

func reverseArray(dst []byte, elements *vec.Vector, _ []*vec.Vector, _ int) ([]byte, error) {
	for i := elements.Len() - 1; i >= 0; i-- {
		dst = vec.PackElement(dst, elements, i)
	}
	return dst, nil
}

// flagAt returns an optional BOOLEAN argument, or usual if it is absent or NULL.
func flagAt(args []*vec.Vector, i, row int, usual bool) bool {
	if i >= len(args) || args[i].IsNull(row) {
		return usual
	}
	return args[i].Ints[row] != 0
}

// bindArraySort sorts the elements as they are packed.
func bindArraySort(c *call) (*Scalar, error) {
	layout := c.Params[0].Element().Layout()
	return composing(c.Params[0], func() composer {
		var elements [][]byte
		return func(dst []byte, args []*vec.Vector, row int) ([]byte, error) {
			elements = elements[:0]
			for rest := textAt(args[0], row); len(rest) > 0; {
				elements = append(elements, nil)
				elements[len(elements)-1], rest = vec.CutElement(rest, layout)
			}
			descending := flagAt(args, 1, row, false)
			direction, nullSide := 1-2*bit(descending), 1-2*bit(flagAt(args, 2, row, descending))
			slices.SortFunc(elements, func(a, b []byte) int {
				return int(cmp.Or(nullSide*(bit(len(a) == 1)-bit(len(b) == 1)), direction*int64(bytes.Compare(a, b))))
			})
			for _, element := range elements {
				dst = append(dst, element...)
			}
			return dst, nil
		}
	})(c)
}

func bindArrayShift(c *call) (*Scalar, error) {
	if err := c.requireElement(2); err != nil {
		return nil, err
	}
	result, err := c.unifyElements([]int{0, 2}[:len(c.Args)-1]...)
	return rearranging(result, shiftArray), err
}

var nullElement = single(vec.Value{})

func shiftArray(dst []byte, elements *vec.Vector, args []*vec.Vector, row int) ([]byte, error) {
	if args[1].IsNull(row) {
		return dst, errNullRow
	}
	n := int64(elements.Len())
	distance := min(max(args[1].Ints[row], -n), n)
	limit := len(dst) + maxValueBytes
	for i := int64(0); i < n && len(dst) <= limit; i++ {
		switch from := i - distance; {
		case from >= 0 && from < n:
			dst = vec.PackElement(dst, elements, int(from))
		case len(args) > 2:
			dst = vec.PackElement(dst, args[2], row)
		default:
			dst = vec.PackElement(dst, nullElement, 0)
		}
	}
	return dst, nil
}

func joinElements(dst []byte, elements *vec.Vector, args []*vec.Vector, row int) ([]byte, error) {
	if args[1].IsNull(row) {
		return dst, errNullRow
	}
	var separator []byte
	limit := len(dst) + maxValueBytes
	for i := 0; i < elements.Len() && len(dst) <= limit; i++ {
		switch {
		case !elements.IsNull(i):
			dst = AppendText(append(dst, separator...), elements, i)
		case len(args) > 2 && !args[2].IsNull(row):
			dst = append(append(dst, separator...), textAt(args[2], row)...)
		default:
			continue
		}
		separator = textAt(args[1], row)
	}
	return dst, nil
}
