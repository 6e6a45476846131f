// Package agg holds the aggregate functions. It is not public API.
//
// Most functions are recipes: they name the accumulators that they need and say
// how to finish them into a result. A [State] lays out the accumulators of all
// of a query's functions as plain words in each group's record, sharing those
// that are the same: avg(x) beside sum(x) and count(*) adds nothing.
//
// Words that are all zero are an empty state, and they hold no pointers, so
// records can be cleared, copied between goroutines and kept outside the Go
// heap. A State's layout is immutable once built.
//
// The other functions are holistic: they need a group's rows side by side. A
// [Computer] computes those, or any other, over ranges of rows.
package agg

import (
	"fmt"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// Func is an aggregate function, resolved for its arguments. It is immutable.
type Func struct {
	// Name is the canonical name, whichever alias was written.
	Name string
	// Params are the types to which the caller casts the arguments. Settings,
	// such as a percentile's fraction, are constants that follow these in a
	// call. They are part of the function, and are not passed to it.
	Params []vec.Type
	Result vec.Type
	// Empty is the result for no rows.
	Empty vec.Value
	// Ordered says that the result depends on the order of the rows.
	Ordered bool
	// CountsRepeats says that DISTINCT can change the result.
	CountsRepeats bool
	// KeepsNulls says that a row of NULLs can change the result.
	KeepsNulls bool
	// Holistic says that the function needs a [Computer]. A [State] can hold it
	// only if it is Sketched or Sequential, and on their terms.
	Holistic bool
	// Sketched says that its state refers to [State.Sketches].
	Sketched bool
	// Sequential says that its state is right if rows are added, and states are
	// merged, in the order of Order.
	Sequential bool
	// Order is the order in which a holistic function takes a group's rows.
	Order []Key
	// OrderSaves says that it takes any order, and that one only to save memory.
	OrderSaves bool

	values   int // how many of Params are the function's own, and not a clause's
	settings []vec.Value
	clauses  clauses
	foreign  bool
	// identity tells apart the functions of a [Split] that have one name.
	identity string

	build  builder // nil if there is a reducer
	reduce func(c *Computer) reducer

	edge       *edge // of first, last and their like
	best       *Key  // of arg_min and arg_max
	byRank     func(f *Func) ByRank
	ofElements *Func
}

// builder adds to s what a function of args needs.
type builder func(s *State, args []Arg) Finisher

// Finisher makes out, which has the function's type and a row for each record,
// the function's results.
type Finisher func(out *vec.Vector, from Groups) error

// family is the functions of one section of the reference.
type family struct {
	title     string
	functions []function
}

// function is an entry of the reference, with what implements it.
type function struct {
	// names are the function's own name and then its aliases, between spaces.
	names   string
	params  []param
	define  definer
	about   string
	example example
}

// definer completes a function whose name, parameters and settings are set.
type definer func(f *Func) error

// gives defines a function by the type of its result and its accumulators.
func gives(result vec.Type, build builder) definer {
	return func(f *Func) error {
		f.Result, f.build = result, build
		return nil
	}
}

// counts defines a function whose result is a LONG, and zero for no rows.
func counts(build builder) definer {
	return func(f *Func) error {
		f.Result, f.build, f.Empty.Valid = vec.Long, build, true
		return nil
	}
}

// chooses defines a function that has its argument's type, and ignores repeats.
func chooses(build builder) definer {
	return func(f *Func) error {
		f.Result, f.build, f.CountsRepeats = f.Params[0], build, false
		return nil
	}
}

// registry is in the order of the reference.
var registry = func() (all fn.Directory[function]) {
	for _, f := range []family{basics, positions, statistics, regressions, trails, quantiles, collections} {
		all.Add(f.title, f.functions)
	}
	return all
}()

// Has reports whether name, in lower case, is an aggregate function.
func Has(name string) bool { return registry.Find(name) != nil }

// Resolve returns the function of this name for these arguments.
func Resolve(name string, args []fn.Arg) (*Func, error) {
	def := registry.Find(name)
	if def == nil {
		return nil, fmt.Errorf("unknown aggregate function %s", name)
	}
	f := &Func{Name: strings.Fields(def.names)[0], CountsRepeats: true}
	if err := f.match(def.params, args); err != nil {
		return nil, fmt.Errorf("%s takes %w", name, err)
	}
	f.values = len(f.Params)
	if err := def.define(f); err != nil {
		return nil, fmt.Errorf("%s takes %w", name, err)
	}
	f.Empty.Type = f.Result
	return f, nil
}
