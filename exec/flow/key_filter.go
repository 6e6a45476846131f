package flow

import (
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// KeyFilter describes the values of a column that a join can match. NULL is
// never among them. A source may apply all of it, some of it or none.
type KeyFilter struct {
	Column *plan.Column
	// Min and Max are inclusive bounds, or NULL for none.
	Min, Max vec.Value
	// Values, if not nil, lists all that can match.
	Values []vec.Value
	// NewSieve, if not nil, returns a finer test for one goroutine.
	NewSieve func() Sieve
	// Method names that test, for EXPLAIN.
	Method string
}

// Sieve returns a mask, in dst's memory, of the rows of v that may match.
type Sieve func(dst vec.Mask, v *vec.Vector) vec.Mask

// Restate returns the filters for whose columns origin gives another, as
// filters of that one. It must hold the same values.
func Restate(filters []KeyFilter, origin func(*plan.Column) *plan.Column) []KeyFilter {
	var restated []KeyFilter
	for _, f := range filters {
		if f.Column = origin(f.Column); f.Column != nil {
			restated = append(restated, f)
		}
	}
	return restated
}
