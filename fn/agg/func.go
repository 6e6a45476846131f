// Package agg holds the aggregate functions. It is not public API.
//
// A function is a recipe: it names the accumulators that it needs and says how
// to finish them into a result. A [State] lays out the accumulators of all of
// a query's functions as plain words in each group's record, sharing those
// that are the same: avg(x) beside sum(x) and count(*) adds nothing.
//
// Words that are all zero are an empty state, and they hold no pointers, so
// records can be cleared, copied between goroutines and kept outside the Go
// heap. A State is immutable once built.
package agg

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tsdb/tsdb/vec"
)

// Func is an aggregate function, resolved for its argument.
type Func struct {
	Name string
	// Param is the type to which the caller casts the argument.
	Param  vec.Type
	Result vec.Type
	// Ordered says that the result depends on the order of the rows.
	Ordered bool
	// CountsRepeats says that DISTINCT can change the result.
	CountsRepeats bool

	build builder
}

// builder adds to s what a function of arg needs.
type builder func(s *State, arg Arg) Finisher

// Finisher makes out, which has the function's type and a row for each record,
// the function's results.
type Finisher func(out *vec.Vector, from Groups) error

// definition describes the functions of one name.
type definition struct {
	// result returns the result's type, or false if the argument's is wrong.
	result                 func(arg vec.Type) (vec.Type, bool)
	ordered, countsRepeats bool
	build                  builder
}

var definitions = map[string]definition{
	"count":          {result: always(vec.Long), countsRepeats: true, build: buildCount},
	"sum":            {result: ofNumber(vec.Long), countsRepeats: true, build: buildSum},
	"avg":            {result: ofNumber(vec.Double), countsRepeats: true, build: buildAvg},
	"min":            {result: same, build: buildExtreme(least)},
	"max":            {result: same, build: buildExtreme(greatest)},
	"first":          {result: same, ordered: true, build: buildEdge(edge{})},
	"last":           {result: same, ordered: true, build: buildEdge(edge{last: true})},
	"first_not_null": {result: same, ordered: true, build: buildEdge(edge{skipNulls: true})},
	"last_not_null":  {result: same, ordered: true, build: buildEdge(edge{last: true, skipNulls: true})},
	"any_value":      {result: same, build: buildEdge(edge{skipNulls: true})},
}

func same(arg vec.Type) (vec.Type, bool) { return arg, true }

func always(result vec.Type) func(vec.Type) (vec.Type, bool) {
	return func(vec.Type) (vec.Type, bool) { return result, true }
}

// ofNumber gives DOUBLE for floats, and ofInteger for integers and booleans.
func ofNumber(ofInteger vec.Type) func(vec.Type) (vec.Type, bool) {
	return func(arg vec.Type) (vec.Type, bool) {
		if arg.IsFloat() {
			return vec.Double, true
		}
		return ofInteger, arg.IsInteger() || arg == vec.Bool || arg == vec.Null
	}
}

// Has reports whether name, in lower case, is an aggregate function.
func Has(name string) bool {
	_, ok := definitions[name]
	return ok
}

// Names lists the aggregate functions.
func Names() []string { return slices.Sorted(maps.Keys(definitions)) }

// Resolve returns the function of this name for arguments of these types.
func Resolve(name string, args []vec.Type) (*Func, error) {
	def, ok := definitions[name]
	if !ok {
		return nil, fmt.Errorf("unknown aggregate function %s", name)
	}
	f := &Func{Name: name, Ordered: def.ordered, CountsRepeats: def.countsRepeats, build: def.build}
	switch {
	case len(args) == 1:
		f.Param = args[0]
	case len(args) > 1 || name != "count":
		return nil, fmt.Errorf("%s takes one argument, not %d", name, len(args))
	}
	if f.Result, ok = def.result(f.Param); !ok {
		return nil, fmt.Errorf("%s takes a number, not %s", name, f.Param)
	}
	return f, nil
}
