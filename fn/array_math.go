package fn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/tsdb/tsdb/vec"
)

var (
	numeric  = param{name: "number", usual: vec.Long, takes: vec.Type.IsNumeric}
	numerics = param{name: "number[]", takes: arrayOf(vec.Type.IsNumeric)}
	exacts   = param{name: "DECIMAL[]", takes: arrayOf(vec.Type.IsExact)}
	filling  = param{name: "DOUBLE", usual: vec.Double, takes: is(vec.Double), converts: vec.Type.IsNumeric}

	elementwise = []form{
		{params{numerics, numerics}, bindElementwise},
		{params{numerics, numeric}, bindElementwise},
		{params{numeric, numerics}, bindElementwise},
	}
)

var arrayMathematics = family{"Arrays", []function{
	{"+", "", example{}, elementwise},
	{"-", "", example{}, elementwise},
	{"*", "", example{}, elementwise},
	{"/", "", example{}, elementwise},
	{"neg", "", example{}, []form{{params{numerics}, bindElementwise}}},
	{"array_sum list_sum", "The sum of the elements that are not NULL, or NULL if there are none. Integers and DECIMALs add exactly.", example{"array_sum([1, NULL, 4])", "5"}, []form{
		{params{exacts}, bindExactArraySum},
		{params{doubles}, withLists(sumLists, ofFloats(isAny, 1, sumFloats))},
	}},
	{"array_avg list_avg", "The mean of the elements that are not NULL.", example{"array_avg([1, NULL, 4])", "2.5"}, []form{
		{params{doubles}, withLists(averageLists, ofFloats(isAny, 1, meanOfFloats))},
	}},
	{"array_count", "The number of elements that are not NULL, NaN or infinite.", example{"array_count([1, NULL, 4])", "2"}, []form{
		{params{anyArray}, func(*call) (*Scalar, error) { return reducing(vec.Int, func() reducer { return countElements }), nil }},
	}},
	{"array_min list_min", "The least element that is not NULL, NaN or infinite.", example{"array_min([3, 1, 2])", "1"}, []form{
		{params{anyArray}, withLists(leastOfLists, extremeElement(less))},
	}},
	{"array_max list_max", "The greatest element that is not NULL, NaN or infinite.", example{"array_max([3, 1, 2])", "3"}, []form{
		{params{anyArray}, withLists(greatestOfLists, extremeElement(greater))},
	}},
	{"array_stddev_samp array_stddev", "The sample standard deviation of the finite elements.", example{"array_stddev([1, 3, 5])", "2"}, []form{
		{params{doubles}, ofFloats(finite, 2, func(xs []float64) float64 { return deviationOf(xs, len(xs)-1) })},
	}},
	{"array_stddev_pop", "The population standard deviation of the finite elements.", example{"array_stddev_pop([1, 3])", "1"}, []form{
		{params{doubles}, ofFloats(finite, 1, func(xs []float64) float64 { return deviationOf(xs, len(xs)) })},
	}},
	{"array_cum_sum", "The running sums of the elements, with NULL as zero.", example{"array_cum_sum([1, NULL, 4])", "[1,1,5]"}, []form{
		{params{doubles}, func(*call) (*Scalar, error) { return rearranging(doubles.usual, runningSums), nil }},
	}},
	{"dot_product array_dot_product list_dot_product", "The sum of the products of two equally long arrays, leaving out NULLs.", example{"dot_product([1, 2], [3, 4])", "11"}, []form{
		{params{doubles, doubles}, ofPairs(dotProduct)},
	}},
	{"insertion_point", "The position at which a value belongs in an array that is sorted either way: after equal elements, or before them if the third argument is true.", example{"insertion_point([10, 20, 30], 20)", "3"}, []form{
		{params{doubles, double, optional(boolean)}, func(*call) (*Scalar, error) { return reducing(vec.Int, func() reducer { return insertionPoint }), nil }},
	}},
	{"array_build", "A DOUBLE array of a length, or as long as another array, filled with a number or from an array. The first argument, the number of rows, must be 1.", example{"array_build(1, 3, 0.5)", "[0.5,0.5,0.5]"}, []form{
		{params{constant(integer), integer, filling}, bindArrayBuild},
		{params{constant(integer), integer, doubles}, bindArrayBuild},
		{params{constant(integer), anyArray, filling}, bindArrayBuild},
		{params{constant(integer), anyArray, doubles}, bindArrayBuild},
	}},
	{"l2price", "", example{}, []form{{params{double, doubles, doubles}, ofPairs(arrayBookPrice)}}},
	acrossArrays("sum", "sum", "[5,2]", sumFloats),
	acrossArrays("avg", "mean", "[2.5,2]", meanOfFloats),
	acrossArrays("min", "least", "[1,2]", slices.Min),
	acrossArrays("max", "greatest", "[4,2]", slices.Max),
}}

var scalarOperators = index([]family{arithmetic})

// bindElementwise applies the operator of the call's name to each element.
func bindElementwise(c *call) (*Scalar, error) {
	args := slices.Clone(c.Args)
	for i, t := range c.Params {
		if t.IsArray() {
			args[i] = Arg{Type: t.Element()}
		}
	}
	for _, f := range scalarOperators[c.Name][0].forms {
		types, ok := f.params.match(args, false)
		if !ok {
			continue
		}
		operator, err := (&call{Name: c.Name, Args: args, Params: types}).bind(f.bind)
		if err != nil {
			return nil, err
		}
		for i, t := range operator.Params {
			if c.Params[i].IsArray() {
				t = vec.ArrayOf(t)
			}
			c.Params[i] = t
		}
		return mappingElements(operator)(c)
	}
	return nil, mismatch(c.Name, scalarOperators[c.Name], args)
}

func isAny(float64) bool { return true }

// counts reports whether an element is neither NULL, NaN nor infinite.
func counts(elements *vec.Vector, i int) bool {
	return !elements.IsNull(i) && (!elements.Type.IsFloat() || finite(elements.Floats[i]))
}

// ofFloats implements a statistic of the wanted elements, which is NULL with
// fewer than least of them.
func ofFloats(wanted func(float64) bool, least int, statistic func([]float64) float64) binder {
	reduce := reducer(func(out, elements *vec.Vector, _ []*vec.Vector, _ int) error {
		kept := elements.Floats[:0]
		for i, x := range elements.Floats {
			if !elements.IsNull(i) && wanted(x) {
				kept = append(kept, x)
			}
		}
		if len(kept) < least {
			out.AppendNull()
		} else {
			out.AppendFloat(statistic(kept))
		}
		return nil
	})
	return func(*call) (*Scalar, error) { return reducing(vec.Double, func() reducer { return reduce }), nil }
}

func sumFloats(xs []float64) (sum float64) {
	for _, x := range xs {
		sum += x
	}
	return sum
}

func meanOfFloats(xs []float64) float64 { return sumFloats(xs) / float64(len(xs)) }

func deviationOf(xs []float64, freedom int) float64 {
	mean, squares := meanOfFloats(xs), 0.0
	for _, x := range xs {
		squares += (x - mean) * (x - mean)
	}
	return math.Sqrt(squares / float64(freedom))
}

func bindExactArraySum(c *call) (*Scalar, error) {
	result := vec.Long
	if element := c.Params[0].Element(); element.IsDecimal() {
		result = vec.DecimalOf(vec.MaxDigits, element.Scale())
	}
	s := reducing(result, func() reducer {
		return func(out, elements *vec.Vector, args []*vec.Vector, row int) error {
			sum, fits, found := vec.Int128{}, true, false
			for i := 0; i < elements.Len() && fits; i++ {
				if !elements.IsNull(i) {
					sum, fits = sum.Add(elements.Decimal(i))
					found = true
				}
			}
			if !fits || !sum.Fits(vec.MaxDigits) || result == vec.Long && !sum.IsInt64() {
				return overflow(c, args, row)
			}
			if out.AppendDecimal(sum); !found {
				out.SetNull(row)
			}
			return nil
		}
	})
	s.CanFail = true
	return s, nil
}

func countElements(out, elements *vec.Vector, _ []*vec.Vector, _ int) error {
	var n int64
	for i := range elements.Len() {
		n += bit(counts(elements, i))
	}
	out.AppendInt(n)
	return nil
}

// extremeElement picks the element that is less, or greater, than all others.
func extremeElement(r relation) binder {
	reduce := reducer(func(out, elements *vec.Vector, _ []*vec.Vector, _ int) error {
		best := -1
		for i := range elements.Len() {
			if counts(elements, i) && (best < 0 || precedes(elements, i, best) != r.swapped) {
				best = i
			}
		}
		if best < 0 {
			out.AppendNull()
		} else {
			out.Append(elements, best, best+1)
		}
		return nil
	})
	return func(c *call) (*Scalar, error) {
		return reducing(c.Params[0].Element(), func() reducer { return reduce }), nil
	}
}

func precedes(v *vec.Vector, i, j int) bool {
	switch v.Type.Layout() {
	case vec.IntLayout:
		return v.Ints[i] < v.Ints[j]
	case vec.FloatLayout:
		return v.Floats[i] < v.Floats[j]
	}
	return string(v.Bytes(i)) < string(v.Bytes(j))
}

func runningSums(dst []byte, elements *vec.Vector, _ []*vec.Vector, _ int) ([]byte, error) {
	var sum float64
	for i, x := range elements.Floats {
		if !elements.IsNull(i) {
			sum += x
		}
		elements.Floats[i] = sum
	}
	elements.Valid = elements.Valid[:0]
	return packRange(dst, elements, 0, elements.Len()), nil
}

// ofPairs implements a function of the elements of its last two arguments,
// which are equally long. It is NULL where f reports no result.
func ofPairs(f func(a, b *vec.Vector, args []*vec.Vector, row int) (float64, bool)) binder {
	return func(*call) (*Scalar, error) {
		s := strict(vec.Double, func() kernel {
			var a, b vec.Vector
			return func(out *vec.Vector, args []*vec.Vector) error {
				for row := range out.Floats {
					if out.IsNull(row) {
						continue
					}
					if elementsOf(&a, args[len(args)-2], row).Len() != elementsOf(&b, args[len(args)-1], row).Len() {
						return &RowError{row, errLengths}
					}
					var ok bool
					if out.Floats[row], ok = f(&a, &b, args, row); !ok {
						out.SetNull(row)
					}
				}
				return nil
			}
		})
		s.Total, s.CanFail = false, true
		return s, nil
	}
}

func dotProduct(a, b *vec.Vector, _ []*vec.Vector, _ int) (sum float64, ok bool) {
	for i, x := range a.Floats {
		if !a.IsNull(i) && !b.IsNull(i) {
			sum += x * b.Floats[i]
		}
	}
	return sum, true
}

func insertionPoint(out, elements *vec.Vector, args []*vec.Vector, row int) error {
	if args[1].IsNull(row) {
		out.AppendNull()
		return nil
	}
	xs, x, ahead := elements.Floats, args[1].Floats[row], flagAt(args, 2, row, false)
	descending := len(xs) > 0 && xs[0] > xs[len(xs)-1]
	out.AppendInt(1 + int64(sort.Search(len(xs), func(i int) bool {
		if xs[i] == x {
			return ahead
		}
		return xs[i] > x != descending
	})))
	return nil
}

var errNegativeLength = errors.New("array_build: the length must not be negative")

func bindArrayBuild(c *call) (*Scalar, error) {
	if rows, _ := c.constant(0); rows.Int != 1 {
		return nil, fmt.Errorf("array_build takes 1 as its first argument: %w", ErrDimensions)
	}
	return composingNulls(doubles.usual, func() composer {
		var source vec.Vector
		return func(dst []byte, args []*vec.Vector, row int) ([]byte, error) {
			n, err := builtLength(args[1], row)
			if err != nil && (args[0].IsNull(row) || args[2].IsNull(row)) {
				return dst, errNullRow // a NULL raises no error
			} else if err != nil {
				return dst, err
			}
			filler, at := args[2], row
			if filler.Type.IsArray() {
				copied := min(n, elementsOf(&source, filler, row).Len())
				dst, n, filler, at = packRange(dst, &source, 0, copied), n-copied, nullElement, 0
			}
			for range n {
				dst = vec.PackElement(dst, filler, at)
			}
			return dst, nil
		}
	}), nil
}

func builtLength(size *vec.Vector, row int) (int, error) {
	switch {
	case size.IsNull(row):
		return 0, errNullRow
	case size.Type.IsArray():
		return int(elementCount(size, row)), nil
	case size.Ints[row] < 0:
		return 0, errNegativeLength
	case size.Ints[row] > maxValueBytes/numberBytes:
		return 0, errValueTooLong
	}
	return int(size.Ints[row]), nil
}

// acrossArrays describes a function that takes a statistic at each position of several arrays.
func acrossArrays(suffix, word, gives string, statistic func([]float64) float64) function {
	name := "array_elem_" + suffix
	about := "The " + word + " of the arrays' elements at each position, leaving out NULLs. The result is as long as the longest."
	return function{name, about, example{name + "([1, 2], [4])", gives}, []form{
		{params{doubles, repeated(doubles)}, func(c *call) (*Scalar, error) {
			return composingNulls(doubles.usual, func() composer { return statisticAcross(len(c.Args), statistic) }), nil
		}},
	}}
}

func statisticAcross(arrays int, statistic func([]float64) float64) composer {
	unpacked, results := make([]vec.Vector, arrays), new(vec.Vector)
	var present []float64
	return func(dst []byte, args []*vec.Vector, row int) ([]byte, error) {
		n, err := 0, errNullRow
		for i, arg := range args {
			if n = max(n, elementsOf(&unpacked[i], arg, row).Len()); !arg.IsNull(row) {
				err = nil
			}
		}
		results.Resize(vec.Double, n)
		for at := range n {
			present = present[:0]
			for i := range unpacked {
				if v := &unpacked[i]; at < v.Len() && !v.IsNull(at) {
					present = append(present, v.Floats[at])
				}
			}
			if len(present) == 0 {
				results.SetNull(at)
			} else {
				results.Floats[at] = statistic(present)
			}
		}
		return packRange(dst, results, 0, n), err
	}
}
