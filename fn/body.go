package fn

import (
	"fmt"
	"slices"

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

// loop computes rows lo to hi-1 of numbers, NULL or not, and reports whether
// all went well. It does not stop to say which row did not: that is found
// afterwards, by running it on one row at a time.
//
// A hot loop is best a named function. In a closure whose maker gets inlined,
// the compiler inlines nothing.
type loop func(out *vec.Vector, args []*vec.Vector, lo, hi int) (ok bool)

type number interface{ int64 | float64 }

// lane returns the numbers of v.
func lane[T number](v *vec.Vector) []T {
	if ints, ok := any(&v.Ints).(*[]T); ok {
		return *ints
	}
	return *any(&v.Floats).(*[]T)
}

// textAt is [vec.Vector.Bytes] for an argument, which is flat. Unlike that it is inlined.
func textAt(v *vec.Vector, row int) []byte { return v.Texts[row].Bytes(v.Heap) }

// unary makes a loop over the last argument. Any before it are constants.
func unary[A, R number](f func(dst []R, src []A) bool) loop {
	return func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
		return f(lane[R](out)[lo:hi], lane[A](args[len(args)-1])[lo:hi])
	}
}

// binary makes a loop over the last two arguments.
func binary[A, B, R number](f func(dst []R, a []A, b []B) bool) loop {
	return func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
		return f(lane[R](out)[lo:hi], lane[A](args[len(args)-2])[lo:hi], lane[B](args[len(args)-1])[lo:hi])
	}
}

// oneByOne is [unary] for a function that cannot fail.
func oneByOne[A, R number](f func(dst []R, src []A)) loop {
	return unary(func(dst []R, src []A) bool {
		f(dst, src)
		return true
	})
}

// pairwise is [binary] for a function that cannot fail.
func pairwise[T number](f func(dst, a, b []T)) loop {
	return binary(func(dst, a, b []T) bool {
		f(dst, a, b)
		return true
	})
}

// each makes a loop of a function that costs more than a call does.
func each[A, R number](f func(A) R) loop {
	return unary(func(dst []R, src []A) bool {
		for i, x := range src {
			dst[i] = f(x)
		}
		return true
	})
}

// eachPair is [each] for two arguments and a function that can fail.
func eachPair[A, B, R number](f func(A, B) (R, bool)) loop {
	return binary(func(dst []R, a []A, b []B) bool {
		all := true
		for i, x := range a {
			var ok bool
			dst[i], ok = f(x, b[i])
			all = all && ok
		}
		return all
	})
}

// eachRow is [eachPair] for any number of arguments.
func eachRow[R number](f func(args []*vec.Vector, row int) (R, bool)) loop {
	return func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
		dst, all := lane[R](out), true
		for row := lo; row < hi; row++ {
			var ok bool
			dst[row], ok = f(args, row)
			all = all && ok
		}
		return all
	}
}

func identity[T number](dst, src []T) bool {
	copy(dst, src)
	return true
}

// byRow makes a loop of a function that computes one row, which is not NULL.
func byRow(compute func(out *vec.Vector, args []*vec.Vector, row int) (ok bool)) loop {
	return func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
		all := true
		for row := lo; row < hi; row++ {
			all = (out.IsNull(row) || compute(out, args, row)) && all
		}
		return all
	}
}

// bit returns 1 for true, without a branch.
func bit(b bool) int64 { return int64(branchless.OneIf(b)) }

// plain implements a function whose loop always goes well.
func plain(result vec.Type, l loop) binder {
	return whole(result, func(out *vec.Vector, args []*vec.Vector) error {
		l(out, args, 0, out.Len())
		return nil
	})
}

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

// fault explains why a loop failed on a row. If it returns nil the row is NULL.
type fault func(c *call, args []*vec.Vector, row int) error

// checked implements a function whose loop can fail.
func checked(result vec.Type, l loop, explain fault) binder {
	return func(c *call) (*Scalar, error) {
		s := stateless(result, func(out *vec.Vector, args []*vec.Vector) error {
			if l(out, args, 0, out.Len()) {
				return nil
			}
			for row := range out.Len() {
				if out.IsNull(row) || l(out, args, row, row+1) {
					continue
				}
				if err := explain(c, args, row); err != nil {
					return &RowError{row, err}
				}
				out.SetNull(row)
			}
			return nil
		})
		s.CanFail = true
		return s, nil
	}
}

// orNull implements a function that is NULL where its loop fails.
func orNull(result vec.Type, l loop) binder {
	return func(c *call) (*Scalar, error) {
		s, err := checked(result, l, func(*call, []*vec.Vector, int) error { return nil })(c)
		s.CanFail, s.Total = false, false
		return s, err
	}
}

// monotonic is [checked] for a loop over one or two integers whose result is
// extreme where they are. If it fits there, as INT + 1 does, it always will.
func monotonic(result vec.Type, l loop, explain fault) binder {
	return func(c *call) (*Scalar, error) {
		corners := make([]*vec.Vector, len(c.Args))
		for i := range corners {
			lo, hi := c.bounds(i)
			corners[i] = &vec.Vector{Ints: [][]int64{{lo, hi, lo, hi}, {lo, lo, hi, hi}}[i]}
		}
		narrowed := within(result, l)
		if narrowed(&vec.Vector{Ints: make([]int64, 4)}, corners, 0, 4) {
			return plain(result, l)(c)
		}
		return checked(result, narrowed, explain)(c)
	}
}

// within makes l fail also where its result does not fit t.
func within(t vec.Type, l loop) loop {
	least, greatest := t.Range()
	beyond := ^(greatest - least) // the bits that no distance from least has
	if beyond == 0 {
		return l
	}
	return func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
		ok := l(out, args, lo, hi)
		var distances int64
		for _, x := range out.Ints[lo:hi] {
			distances |= x - least
		}
		return ok && distances&beyond == 0
	}
}

// requiring makes a strict function fail unless its integer argument i is allowed.
func requiring(i int, allowed func(int64) bool, rule string, bind binder) binder {
	return func(c *call) (*Scalar, error) {
		s, err := bind(c)
		if x, known := c.constant(i); err != nil || known && allowed(x.Int) {
			return s, err
		}
		unchecked := s.New
		s.CanFail, s.New = true, func() Body {
			body := unchecked()
			return func(out *vec.Vector, args []*vec.Vector, n int) error {
				for row, x := range args[i].Ints {
					if !allowed(x) && !anyNull(args, row) {
						return &RowError{row, breaks(rule)(c, args, row)}
					}
				}
				return body(out, args, n)
			}
		}
		return s, nil
	}
}

func anyNull(args []*vec.Vector, row int) bool {
	return slices.ContainsFunc(args, func(v *vec.Vector) bool { return v.IsNull(row) })
}

func inRange(least, greatest int64) func(int64) bool {
	return func(x int64) bool { return x >= least && x <= greatest }
}

func overflow(c *call, args []*vec.Vector, row int) error {
	return fmt.Errorf("overflow: %s is out of range", c.spellRow(args, row))
}

func undefined(c *call, args []*vec.Vector, row int) error {
	return fmt.Errorf("%s is undefined", c.spellRow(args, row))
}

// breaks blames a row for breaking a rule.
func breaks(rule string) fault {
	return func(c *call, args []*vec.Vector, row int) error {
		return fmt.Errorf("%s: %s", c.spellRow(args, row), rule)
	}
}

func (c *call) spellRow(args []*vec.Vector, row int) string {
	values := make([]string, len(args))
	for i, arg := range args {
		values[i] = quote(arg, row)
	}
	return spell(c.Name, values)
}

// RowError is the error of a [Body], with the row that caused it. It is
// returned by pointer.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }
