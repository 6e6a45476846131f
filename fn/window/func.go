package window

import (
	"fmt"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/vec"
)

// Func is a window function, resolved for its arguments.
type Func struct {
	Name string
	// Params are the types to which the caller casts the arguments.
	Params []vec.Type
	Result vec.Type
	// Settings describes what was fixed when the function was resolved.
	Settings string
	// Aggregate is set if the function is one.
	Aggregate *agg.Func
	Distinct  bool

	// Framed says that the function reads its frame, and Picks that it returns
	// a row's value, and so can be told to ignore NULLs.
	Framed, Picks bool
	// UsesPeers and UsesKey say what it reads of [Rows], apart from what its frame does.
	UsesPeers, UsesKey bool
	// LooksAhead says that rows after the present one's peers can matter, whatever the frame.
	LooksAhead bool
	// Symmetric says that the order among peers matters only if it does to the frame.
	Symmetric bool

	wholeArgs int // the first arguments, which must have a value for each row
	prepare   preparer
}

type preparer func(f *Func, c *Call, env Env) (Prepared, error)

// Prepare applies f.
func (f *Func) Prepare(c *Call, env Env) (Prepared, error) { return f.prepare(f, c, env) }

// Same reports whether f and g compute the same from the same arguments.
func (f *Func) Same(g *Func) bool {
	if f.Aggregate != nil && g.Aggregate != nil {
		return f.Aggregate.Same(g.Aggregate) && f.Distinct == g.Distinct
	}
	return f.Name == g.Name && f.Settings == g.Settings && f.Aggregate == g.Aggregate
}

// TakesConstant reports whether argument i may be an [Argument] that is constant.
func (f *Func) TakesConstant(i int) bool { return i >= f.wholeArgs }

// param is a kind of parameter.
type param uint8

const (
	aValue param = iota // of any type, which is also the result's
	aCount
)

// definition describes a function that is no aggregate.
type definition struct {
	Func
	aliases  []string
	params   []param
	optional int
	// The rest is for the reference.
	signature, about, example, gives string
}

const (
	overTies = " OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (30), (40)) t(x)"
	fromGaps = " FROM (VALUES (1, 10), (2, NULL), (3, 30)) t(i, x)"
)

var definitions = []definition{{
	Func:    Func{Name: "row_number", Result: vec.Long, prepare: ranking(rowNumber)},
	about:   "The row's number in its partition, from 1. Peers are numbered in the input's order.",
	example: "SELECT row_number()" + overTies, gives: "1; 2; 3; 4; 5",
}, {
	Func:    Func{Name: "rank", Result: vec.Long, UsesPeers: true, Symmetric: true, prepare: ranking(rank)},
	about:   "The `row_number` of the row's first peer, so that ties leave gaps.",
	example: "SELECT rank()" + overTies, gives: "1; 2; 2; 4; 5",
}, {
	Func:    Func{Name: "dense_rank", Result: vec.Long, UsesPeers: true, Symmetric: true, prepare: ranking(denseRank)},
	aliases: []string{"rank_dense"},
	about:   "The number of the row's group of peers, from 1.",
	example: "SELECT dense_rank()" + overTies, gives: "1; 2; 2; 3; 4",
}, {
	Func:    Func{Name: "percent_rank", Result: vec.Double, UsesPeers: true, LooksAhead: true, Symmetric: true, prepare: ranking(percentRank)},
	about:   "`(rank - 1) / (rows - 1)`, or 0 in a partition of one row.",
	example: "SELECT (100 * percent_rank() OVER (ORDER BY x))::INT FROM (VALUES (10), (20), (20), (30), (40)) t(x)", gives: "0; 25; 25; 75; 100",
}, {
	Func:    Func{Name: "cume_dist", Result: vec.Double, UsesPeers: true, LooksAhead: true, Symmetric: true, prepare: ranking(cumeDist)},
	about:   "The fraction of the partition's rows that are the row's peers or come before them.",
	example: "SELECT (100 * cume_dist() OVER (ORDER BY x))::INT FROM (VALUES (10), (20), (20), (30), (40)) t(x)", gives: "20; 60; 60; 80; 100",
}, {
	Func:   Func{Name: "ntile", Result: vec.Long, LooksAhead: true, prepare: ranking(ntile)},
	params: []param{aCount}, signature: "LONG",
	about:   "The row's bucket, from 1, when the partition is cut into that many. The first buckets take the rows left over.",
	example: "SELECT ntile(2)" + overTies, gives: "1; 1; 1; 2; 2",
}, {
	Func:   Func{Name: "lag", Picks: true, wholeArgs: 1, prepare: picking(shift(-1))},
	params: []param{aValue, aCount, aValue}, optional: 2, signature: "ANY, [LONG], [ANY]",
	about:   "The value some rows earlier in the partition, by default one. Where there is no such row it is the third argument, or NULL.",
	example: "SELECT lag(x, 1, 0) IGNORE NULLS OVER (ORDER BY i)" + fromGaps, gives: "0; 10; 10",
}, {
	Func:   Func{Name: "lead", Picks: true, LooksAhead: true, wholeArgs: 1, prepare: picking(shift(1))},
	params: []param{aValue, aCount, aValue}, optional: 2, signature: "ANY, [LONG], [ANY]",
	about:   "Like `lag`, but some rows later.",
	example: "SELECT lead(i) OVER (ORDER BY i)" + fromGaps, gives: "2; 3; NULL",
}, {
	Func:   Func{Name: "first_value", Framed: true, Picks: true, wholeArgs: 1, prepare: picking(firstValue)},
	params: []param{aValue}, signature: "ANY",
	about:   "The value in the frame's first row.",
	example: "SELECT first_value(i) OVER (ORDER BY i ROWS 1 PRECEDING)" + fromGaps, gives: "1; 1; 2",
}, {
	Func:   Func{Name: "last_value", Framed: true, Picks: true, wholeArgs: 1, prepare: picking(lastValue)},
	params: []param{aValue}, signature: "ANY",
	about:   "The value in the frame's last row. With `IGNORE NULLS` it carries values forward over gaps.",
	example: "SELECT last_value(x) IGNORE NULLS OVER (ORDER BY i)" + fromGaps, gives: "10; 10; 30",
}, {
	Func:   Func{Name: "nth_value", Framed: true, Picks: true, wholeArgs: 1, prepare: picking(nthValue)},
	params: []param{aValue, aCount}, signature: "ANY, LONG",
	about:   "The value in the frame's row of that number, from 1, or NULL if the frame is shorter.",
	example: "SELECT nth_value(i, 2) OVER (ORDER BY i)" + fromGaps, gives: "NULL; 2; 2",
}}

var exponentialEntry = fn.Entry{
	Family:     family,
	Names:      []string{"ema"},
	Signatures: []string{"ema(DOUBLE, DOUBLE)", "ema(DOUBLE, VARCHAR, DOUBLE, [DOUBLE])", "avg(DOUBLE, VARCHAR, DOUBLE, [DOUBLE])"},
	About: "The exponential moving average from the partition's first row. The text says what the number is: `'alpha'`, " +
		"`'period'` (the default), or a unit such as `'minute'` for a time of decay. A fourth argument weighs each row by its volume.",
	Example: "SELECT ema(x, 'alpha', 0.5) OVER (ORDER BY i)::INT" + fromGaps, Gives: "10; 10; 20",
}

const family = "Window functions"

var registry = new(fn.Directory[definition]).Add(family, definitions)

// Entry implements [fn.Documented].
func (d definition) Entry() fn.Entry {
	return fn.Entry{
		Names: append([]string{d.Name}, d.aliases...), Signatures: []string{d.Name + "(" + d.signature + ")"},
		About: d.about, Example: d.example, Gives: d.gives,
	}
}

// Has reports whether name, in lower case, is a function that exists only over a window.
func Has(name string) bool { return registry.Find(name) != nil || name == exponentialEntry.Names[0] }

// Names lists the functions that exist only over a window.
func Names() (names []string) {
	for _, entry := range Reference() {
		names = append(names, entry.Names...)
	}
	return names
}

// Reference describes the functions that exist only over a window.
func Reference() []fn.Entry { return append(registry.Entries(), exponentialEntry) }

// Resolve returns a ranking or value function for these arguments.
func Resolve(name string, args []fn.Arg) (*Func, error) {
	d := registry.Find(name)
	if d == nil {
		return nil, fmt.Errorf("unknown window function %s", name)
	}
	if len(args) > len(d.params) || len(args) < len(d.params)-d.optional {
		return nil, fmt.Errorf("wrong number of arguments: the form is %s(%s)", name, d.signature)
	}
	f := d.Func
	for i, arg := range args {
		if err := f.admit(d.params[i], arg); err != nil {
			return nil, err
		}
	}
	for _, p := range d.params[:len(args)] {
		f.Params = append(f.Params, [...]vec.Type{aValue: f.Result, aCount: vec.Long}[p])
	}
	return &f, nil
}

// admit checks an argument, and widens the result to hold a value.
func (f *Func) admit(p param, arg fn.Arg) error {
	if p == aCount {
		if !arg.Type.IsInteger() && arg.Type != vec.Null {
			return fmt.Errorf("%s counts with an integer, not %s", f.Name, arg.Type)
		}
		// A negative offset turns lag into lead.
		f.LooksAhead = f.LooksAhead || !f.Framed && (arg.Const == nil || arg.Const.Int < 0)
		return nil
	}
	if f.Result != vec.Null && arg.Const != nil && arg.Type.IsText() {
		return nil // a literal takes the value's type
	}
	common, ok := fn.Common(f.Result, arg.Type)
	if !ok {
		return fmt.Errorf("the default of %s is %s, which does not go with its %s value", f.Name, arg.Type, f.Result)
	}
	f.Result = common
	return nil
}
