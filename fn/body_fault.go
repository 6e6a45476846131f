package fn

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// RowError is the error of a [Body], with the row that caused it. It is
// returned by pointer.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }

// fault explains why a loop failed on a row. If it returns nil the row is NULL.
type fault func(c *call, args []*vec.Vector, row int) error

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
