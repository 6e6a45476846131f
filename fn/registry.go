// Package fn holds the operators, casts and scalar functions of SQL, each with
// its signature and its vectorized body in one place. It is not public API.
//
// [Resolve] picks one for the types of a call's arguments and specializes it on
// those that are constant, so the [Scalar] is good for those arguments only: to
// change or swap them, resolve again. A Scalar is immutable and may be shared.
// Each goroutine makes its own [Body], which owns whatever scratch it needs.
package fn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/internal/suggest"
	"github.com/tsdb/tsdb/vec"
)

// family is the functions of one section of the reference.
type family struct {
	title     string
	functions []function
}

// function is an entry of the reference, with the forms that it describes.
type function struct {
	// names are the function's own name and then its aliases, between spaces.
	names   string
	about   string
	example example
	forms   []form
}

// example is an expression and its value as text. The tests run it.
type example struct{ sql, gives string }

// form is one signature of a function, with what implements it.
type form struct {
	params params
	bind   binder
}

// overloads is every form of a name, in the order in which they are tried.
type overloads struct {
	name  string
	forms []form
}

// binder implements a call that matches its form. It may refine the call's
// Params; [Resolve] copies them, and the name, into the Scalar.
type binder func(c *call) (*Scalar, error)

// families is in the order of the reference. A name may be in several.
var families = slices.Concat([]family{
	comparisons, arithmetic, bitwise, decimalFunctions, intervalFunctions, addressFunctions, binaryFunctions,
	arrayFunctions, arraySearches, arraySeries, arrayMathematics,
	choices, roundings, mathematics, trigonometry, finance, spatial,
	textFunctions, splitters, matchers, regexpSplitters, jsonFunctions, hashes, randomNumbers, randomTexts, introspection,
}, timeFamilies)

var registry = index(families)

// wordOperators are in the registry under names that users do not call.
var wordOperators = []string{"between", "ilike", "in", "is_null", "like", "neg", "not", "not_distinct"}

// index finds what each name stands for: an alias may serve several functions.
func index(families []family) map[string][]*overloads {
	byOwnName, byName := map[string]*overloads{}, map[string][]*overloads{}
	for _, family := range families {
		for _, f := range family.functions {
			names := strings.Fields(f.names)
			all := cmp.Or(byOwnName[names[0]], &overloads{name: names[0]})
			all.forms, byOwnName[all.name] = append(all.forms, f.forms...), all
			for _, name := range names {
				if !slices.Contains(byName[name], all) {
					byName[name] = append(byName[name], all)
				}
			}
		}
	}
	return byName
}

// Has reports whether name, in any letter case, is a function or an operator.
func Has(name string) bool { return registry[strings.ToLower(name)] != nil }

// callableNames lists the functions and their aliases, but no operators, in order.
func callableNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry)), func(name string) bool { return !isCallable(name) })
}

func isCallable(name string) bool { return !isSymbol(name) && !slices.Contains(wordOperators, name) }

func isSymbol(name string) bool { return name[0] < 'a' || name[0] > 'z' }

// Resolve finds the form of a function or operator that suits args.
func Resolve(name string, args []Arg) (*Scalar, error) {
	name = strings.ToLower(name)
	candidates := registry[name]
	if candidates == nil {
		if meant, ok := suggest.Closest(name, callableNames()); ok {
			return nil, fmt.Errorf("unknown function %s; did you mean %s?", name, meant)
		}
		return nil, fmt.Errorf("unknown function %s", name)
	}
	// Constant text stands for another type only if no form takes it as text.
	for _, readText := range []bool{false, true} {
		for _, all := range candidates {
			for _, f := range all.forms {
				if types, ok := f.params.match(args, readText); ok {
					return (&call{all.name, args, types}).bind(f.bind)
				}
			}
		}
	}
	return nil, mismatch(name, candidates, args)
}

func mismatch(name string, candidates []*overloads, args []Arg) error {
	given := make([]string, len(args))
	for i, arg := range args {
		given[i] = arg.Type.String()
	}
	if (name == "+" || name == "-") && len(args) == 2 && args[0].Type.IsTimestamp() && args[1].Type.IsNumeric() { // 5m and 1d are numbers
		return fmt.Errorf("cannot compute %s: a length of time is written as INTERVAL '5m' or INTERVAL '1 day'", spell(name, given))
	}
	var accepted []string
	for _, all := range candidates {
		for _, f := range all.forms {
			if signature := spell(name, f.params.names()); !slices.Contains(accepted, signature) {
				accepted = append(accepted, signature)
			}
		}
	}
	return fmt.Errorf("cannot compute %s: expected %s", spell(name, given), strings.Join(accepted, " or "))
}

// spell writes a call as the user would.
func spell(name string, args []string) string {
	switch {
	case name == "neg":
		name = "-"
	case isSymbol(name) && len(args) == 2:
		return args[0] + " " + name + " " + args[1]
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// call is a use of a function that is being resolved.
type call struct {
	Name   string
	Args   []Arg
	Params []vec.Type
}

func (c *call) bind(b binder) (*Scalar, error) {
	s, err := b(c)
	if err != nil {
		return nil, err
	}
	s.Name, s.Params = c.Name, c.Params
	return s, nil
}

// constant returns argument i as its parameter's type, if it is a constant that
// converts and is not NULL. The caller, which converts it too, reports the rest.
func (c *call) constant(i int) (vec.Value, bool) {
	if i >= len(c.Args) || c.Args[i].Const == nil {
		return vec.Value{}, false
	}
	return convert(*c.Args[i].Const, c.Params[i])
}

// bounds returns the least and greatest value of an argument with [vec.IntLayout].
func (c *call) bounds(i int) (lo, hi int64) {
	if x, ok := c.constant(i); ok {
		return x.Int, x.Int
	}
	return c.Params[i].Range()
}

// Eval computes s for one row of arguments, which have the types of s.Params.
func (s *Scalar) Eval(args ...vec.Value) (vec.Value, error) {
	vectors := make([]*vec.Vector, len(args))
	for i, arg := range args {
		vectors[i] = vec.New(s.Params[i])
		vectors[i].AppendValue(arg)
	}
	var out vec.Vector
	if err := s.New()(&out, vectors, 1); err != nil {
		return vec.Value{}, err
	}
	return out.Value(0), nil
}
