package fn

import (
	"errors"

	"github.com/tsdb/tsdb/vec"
)

// Array functions unpack one row at a time, so that their scratch is the size
// of one array even when a batch repeats a long constant.

// elementsOf makes dst the elements of a row of arrays, and returns it.
func elementsOf(dst, arrays *vec.Vector, row int) *vec.Vector {
	dst.Reset(arrays.Type.Element())
	if !arrays.IsNull(row) {
		dst.AppendElements(arrays.Bytes(row))
	}
	return dst
}

// packRange appends rows lo to hi-1 of elements to the bytes of an array.
func packRange(dst []byte, elements *vec.Vector, lo, hi int) []byte {
	for i := lo; i < hi; i++ {
		dst = vec.PackElement(dst, elements, i)
	}
	return dst
}

// composer is a [builder] that can fail, or answer errNullRow.
type composer func(dst []byte, args []*vec.Vector, row int) ([]byte, error)

var errNullRow = errors.New("the row is NULL")

// fill is [builder.fill], and stops at the first error.
func (compose composer) fill(out *vec.Vector, args []*vec.Vector) error {
	var failed *RowError
	err := builder(func(dst []byte, args []*vec.Vector, row int) []byte {
		if failed != nil {
			return dst
		}
		built, err := compose(dst, args, row)
		switch {
		case err == nil:
			return built
		case errors.Is(err, errNullRow):
			out.SetNull(row)
		default:
			failed = &RowError{row, err}
		}
		return dst
	}).fill(out, args)
	if failed != nil {
		return failed
	}
	return err
}

// composing implements a strict function that makes bytes, with scratch of its own.
func composing(result vec.Type, newComposer func() composer) binder {
	return func(*call) (*Scalar, error) {
		s := strict(result, func() kernel { return newComposer().fill })
		s.Total, s.CanFail = false, true
		return s, nil
	}
}

// composingNulls is [composing] for a function that sees its NULL arguments.
func composingNulls(result vec.Type, newComposer func() composer) *Scalar {
	return &Scalar{Result: result, CanFail: true, New: func() Body {
		compose := newComposer()
		return func(out *vec.Vector, args []*vec.Vector, n int) error {
			out.Resize(result, n)
			return compose.fill(out, args)
		}
	}}
}

// rearranging implements a function that makes an array from the elements of
// its first argument, and is NULL where that is.
func rearranging(result vec.Type, f func(dst []byte, elements *vec.Vector, args []*vec.Vector, row int) ([]byte, error)) *Scalar {
	return composingNulls(result, func() composer {
		var elements vec.Vector
		return func(dst []byte, args []*vec.Vector, row int) ([]byte, error) {
			if args[0].IsNull(row) {
				return dst, errNullRow
			}
			return f(dst, elementsOf(&elements, args[0], row), args, row)
		}
	})
}

// reducer appends one row to out, from the elements of the first argument.
type reducer func(out, elements *vec.Vector, args []*vec.Vector, row int) error

// reducing implements a function that is NULL where its first argument is.
func reducing(result vec.Type, newReducer func() reducer) *Scalar {
	return &Scalar{Result: result, New: func() Body {
		var elements vec.Vector
		reduce := newReducer()
		return func(out *vec.Vector, args []*vec.Vector, n int) error {
			out.Reset(result)
			for row := range n {
				if args[0].IsNull(row) {
					out.AppendNull()
				} else if err := reduce(out, elementsOf(&elements, args[0], row), args, row); err != nil {
					return &RowError{row, err}
				}
			}
			return nil
		}
	}}
}

// ofArrays converts each element. TRY_CAST makes NULL those that do not convert.
func (v conversion) ofArrays() binder {
	inner := v
	inner.from, inner.to = v.from.Element(), v.to.Element()
	cast, err := inner.resolve()
	switch {
	case err != nil:
		return nil
	case inner.from == vec.Null, v.from.HeldLike(v.to) && inner.from.IsInteger() && inner.to.IsInteger() && inner.from <= inner.to:
		return relabel(v.to)
	}
	return func(c *call) (*Scalar, error) {
		s, err := mappingElements(cast)(c)
		s.Total, s.CanFail = true, cast.CanFail
		return s, err
	}
}

var errLengths = errors.New("the arrays differ in length")

// mappingElements applies a strict function at each position of its arguments,
// which are equally long arrays, or single values that stand at every position.
func mappingElements(f *Scalar) binder {
	return composing(vec.ArrayOf(f.Result), func() composer {
		body, operands, results := f.New(), vec.NewBatch(f.Params...).Cols, new(vec.Vector)
		var repeats []uint32
		return func(dst []byte, args []*vec.Vector, row int) ([]byte, error) {
			n := -1
			for i, arg := range args {
				if !arg.Type.IsArray() {
					continue
				}
				if length := elementsOf(operands[i], arg, row).Len(); n < 0 {
					n = length
				} else if length != n {
					return dst, errLengths
				}
			}
			if n == 0 {
				return dst, nil
			}
			for i, arg := range args {
				if !arg.Type.IsArray() {
					repeats = vec.Sized(repeats, n)
					for k := range repeats {
						repeats[k] = uint32(row)
					}
					operands[i].Gather(arg, repeats)
				}
			}
			if err := body(results, operands, n); err != nil {
				return dst, err
			}
			return packRange(dst, results, 0, n), nil
		}
	})
}
