package fn

import (
	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/vec"
)

// kernel computes the rows of out, which has its length and the NULLs of args.
type kernel func(out *vec.Vector, args []*vec.Vector) error

// strict returns a function that is NULL exactly where an argument is.
func strict(result vec.Type, newKernel func() kernel) *Scalar {
	return &Scalar{Result: result, Strict: true, Total: true, New: func() Body {
		compute := newKernel()
		return func(out *vec.Vector, args []*vec.Vector, n int) error {
			return compute(withNullsOf(out, result, args, n), args)
		}
	}}
}

// withNullsOf makes out n rows of a type, NULL where any argument is, and returns it.
func withNullsOf(out *vec.Vector, t vec.Type, args []*vec.Vector, n int) *vec.Vector {
	out.Resize(t, n)
	for _, arg := range args {
		out.AddNulls(arg)
	}
	return out
}

// stateless is [strict] for a kernel that keeps no scratch.
func stateless(result vec.Type, k kernel) *Scalar {
	return strict(result, func() kernel { return k })
}

// whole implements a strict function by a kernel that keeps no scratch.
func whole(result vec.Type, k kernel) binder {
	return func(*call) (*Scalar, error) { return stateless(result, k), nil }
}

// lenient returns a function whose kernel starts with no NULLs, and sets its own.
func lenient(result vec.Type, k kernel) *Scalar {
	body := func(out *vec.Vector, args []*vec.Vector, n int) error {
		out.Resize(result, n)
		return k(out, args)
	}
	return &Scalar{Result: result, New: func() Body { return body }}
}

// fixed implements a function that has one value, whatever its arguments.
func fixed(x vec.Value) binder {
	return func(*call) (*Scalar, error) {
		return lenient(x.Type, func(out *vec.Vector, _ []*vec.Vector) error {
			out.Fill(x, out.Len())
			return nil
		}), nil
	}
}

// textAt is [vec.Vector.Bytes] for an argument, which is flat. Unlike that it is inlined.
func textAt(v *vec.Vector, row int) []byte { return v.Texts[row].Bytes(v.Heap) }

// bit returns 1 for true, without a branch.
func bit(b bool) int64 { return int64(branchless.OneIf(b)) }

// perGoroutine implements a function whose binder makes state that cannot be
// shared. That binder must not fail.
func perGoroutine(newBinder func() binder) binder {
	return func(c *call) (*Scalar, error) {
		s, err := newBinder()(c)
		s.New = func() Body {
			own, _ := newBinder()(c)
			return own.New()
		}
		return s, err
	}
}
