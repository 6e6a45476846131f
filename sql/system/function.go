package system

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/pgtype"
	"github.com/tsdb/tsdb/vec"
)

// function is one that reads the catalog or the session. They are called for few
// rows, and so compute one at a time.
type function struct {
	// names has those that differ only in name, between spaces.
	names string
	// forms lists the parameters of each form, by PostgreSQL's types. Forms differ
	// in their length. The last parameter may end in "...".
	forms  []string
	result string
	// One of compute and try is set. Either returns what [valueOf] takes.
	compute func(c *Catalog, args []vec.Value) any
	try     func(c *Catalog, args []vec.Value) (any, error)
	// seesNulls is set unless any NULL argument makes the result NULL.
	seesNulls             bool
	about, example, gives string
}

// Family is the title of the reference's page on the catalog's functions.
const Family = "The PostgreSQL catalog"

var registry = new(fn.Directory[function]).
	Add("System", sessionFunctions).
	Add(Family, slices.Concat(objectFunctions, privilegeFunctions, textFunctions))

// Has reports whether a name, in lower case, is one of this package's functions.
func Has(name string) bool { return registry.Find(name) != nil }

// Reference describes the functions.
func Reference() []fn.Entry { return registry.Entries() }

// Entry implements [fn.Documented].
func (f function) Entry() fn.Entry {
	names := strings.Fields(f.names)
	return fn.Entry{Names: names, Signatures: f.signatures(names[0]), About: f.about, Example: f.example, Gives: f.gives}
}

func (f function) signatures(name string) (all []string) {
	for _, form := range f.forms {
		all = append(all, name+"("+strings.Join(strings.Fields(form), ", ")+")")
	}
	return all
}

// Resolve returns a function, of which [Has] knows, for arguments of some types.
func (c *Catalog) Resolve(name string, args []vec.Type) (*fn.Scalar, error) {
	f := registry.Find(name)
	for _, form := range f.forms {
		params, ok := match(form, args)
		if !ok {
			continue
		}
		s := rowByRow(name, params, typeNamed(f.result), !f.seesNulls, func(args []vec.Value) (any, error) {
			if f.try != nil {
				return f.try(c, args)
			}
			return f.compute(c, args), nil
		})
		s.CanFail = f.try != nil
		return s, nil
	}
	given := make([]string, len(args))
	for i, t := range args {
		given[i] = t.String()
	}
	return nil, fmt.Errorf("cannot compute %s(%s): expected %s", name, strings.Join(given, ", "), strings.Join(f.signatures(name), " or "))
}

// match returns the types that args must be given, if they suit a form. Text may
// stand for any type, as a quoted literal does in PostgreSQL.
func match(form string, args []vec.Type) ([]vec.Type, bool) {
	form, repeats := strings.CutSuffix(form, "...")
	names := strings.Fields(form)
	if len(args) != len(names) && !repeats {
		return nil, false
	}
	params := make([]vec.Type, len(args))
	for i, arg := range args {
		want := typeNamed(names[min(i, len(names)-1)])
		switch _, related := fn.Common(arg, want); {
		case want == vec.Null:
			want = arg
		case !related && !arg.IsText() && (!want.IsText() || !pgtype.IsReg(arg)):
			return nil, false
		}
		params[i] = want
	}
	return params, true
}

func rowByRow(name string, params []vec.Type, result vec.Type, strict bool, compute func([]vec.Value) (any, error)) *fn.Scalar {
	body := func(out *vec.Vector, args []*vec.Vector, n int) error {
		out.Reset(result)
		values := make([]vec.Value, len(args))
		for row := range n {
			for i, arg := range args {
				values[i] = arg.Value(row)
			}
			if strict && slices.ContainsFunc(values, isNull) {
				out.AppendNull()
				continue
			}
			x, err := compute(values)
			if err != nil {
				return &fn.RowError{Row: row, Err: err}
			}
			out.AppendValue(valueOf(result, x))
		}
		return nil
	}
	return &fn.Scalar{Name: name, Params: params, Result: result, Strict: strict, New: func() fn.Body { return body }}
}

func isNull(v vec.Value) bool { return !v.Valid }

// always computes a function whose result does not depend on its arguments.
func always(x any) func(*Catalog, []vec.Value) any {
	return func(*Catalog, []vec.Value) any { return x }
}
