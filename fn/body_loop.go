package fn

import "github.com/tsdb/tsdb/vec"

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

// plain implements a function whose loop always goes well.
func plain(result vec.Type, l loop) binder {
	return whole(result, func(out *vec.Vector, args []*vec.Vector) error {
		l(out, args, 0, out.Len())
		return nil
	})
}

// checked implements a function whose loop can fail.
func checked(result vec.Type, l loop, explain fault) binder {
	return func(c *call) (*Scalar, error) {
		s := stateless(result, func(out *vec.Vector, args []*vec.Vector) error { return l.check(c, out, args, explain) })
		s.CanFail = true
		return s, nil
	}
}

// check runs l on all of out, and has each row that failed, but for NULLs, explained.
func (l loop) check(c *call, out *vec.Vector, args []*vec.Vector, explain fault) error {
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
