package scan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/column"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// test is a condition that can run on stored bytes: a test of one column
// against constants, or an AND or OR of such. It never raises an error.
type test struct {
	expr fmt.Stringer // what it stands for

	place int // of the column; -1 for AND and OR
	column.Test
	values []vec.Value // the only ones that pass, if the test names them
	use    *indexUse

	or    bool
	terms []test
}

// newTest returns a test of one column.
func newTest(expr fmt.Stringer, place int, condition column.Test) test {
	t := test{expr: expr, place: place, Test: condition}
	switch {
	case t.Negate:
	case t.In != nil:
		t.values, t.use = t.In, new(indexUse)
	case t.Lo == t.Hi && t.Lo.Value.Valid:
		t.values, t.use = []vec.Value{t.Lo.Value}, new(indexUse)
	}
	return t
}

// translate returns e as a test, if it is one.
func (s *tableScan) translate(e plan.Expr) (test, bool) {
	switch e := e.(type) {
	case *plan.Column:
		place, ok := s.storedPlace(e)
		return newTest(e, place, equalTo(vec.BoolValue(true))), ok
	case *plan.Logic:
		t := test{expr: e, place: -1, or: e.Or}
		for _, term := range e.Terms {
			translated, ok := s.translate(term)
			if !ok {
				return t, false
			}
			t.terms = append(t.terms, translated)
		}
		return t.asList(), true
	case *plan.Call:
		if e.Func.Name != "not" {
			return s.translateCall(e)
		}
		t, ok := s.translate(e.Args[0])
		t.Negate = !t.Negate
		return newTest(e, t.place, t.Test), ok && t.terms == nil
	}
	return test{}, false
}

func (s *tableScan) translateCall(e *plan.Call) (t test, ok bool) {
	if len(e.Args) == 0 {
		return t, false
	}
	c, _ := e.Args[0].(*plan.Column)
	if t.place, ok = s.storedPlace(c); !ok {
		return t, false
	}
	var values []vec.Value
	for _, arg := range e.Args[1:] {
		constant, ok := arg.(*plan.Const)
		if !ok || !constant.Value.Valid || !constant.Value.Type.HeldLike(c.Type) {
			return t, false
		}
		values = append(values, constant.Value)
	}
	switch name := e.Func.Name; name {
	case "=", "<>":
		t.Test = equalTo(values[0])
		t.Negate = name == "<>"
	case "<", "<=":
		t.Hi = column.Bound{Value: values[0], Open: name == "<"}
	case ">", ">=":
		t.Lo = column.Bound{Value: values[0], Open: name == ">"}
	case "between":
		t.Lo.Value, t.Hi.Value = values[0], values[1]
	case "in":
		t.In = values
	case "is_null":
		t.Null = true
	default:
		return t, false
	}
	return newTest(e, t.place, t.Test), true
}

func equalTo(x vec.Value) column.Test {
	return column.Test{Lo: column.Bound{Value: x}, Hi: column.Bound{Value: x}}
}

// asList returns an OR that names values of one column as a list of them, and
// any other test as it is.
func (t test) asList() test {
	var values []vec.Value
	for _, term := range t.terms {
		if !t.or || term.values == nil || term.place != t.terms[0].place {
			return t
		}
		values = append(values, term.values...)
	}
	return newTest(t.expr, t.terms[0].place, column.Test{In: values})
}

// likelyShare guesses the share of rows that pass, until some have been tested.
func (t *test) likelyShare() float32 {
	switch {
	case t.values != nil:
		return 0.1
	case t.Negate:
		return 0.9
	}
	return 0.5
}

// kernels names the families of kernels that run t. Their widths are chosen
// block by block.
func (t test) kernels() string {
	return asm.Level() + " " + strings.Join(t.appendKernels(nil), ", ")
}

func (t test) appendKernels(names []string) []string {
	name := "range"
	switch {
	case t.or:
		name = "or"
	case t.terms != nil:
		name = "and"
	case t.Null:
		name = "validity"
	case t.In != nil:
		name = "in"
	}
	for _, term := range t.terms {
		names = term.appendKernels(names)
	}
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// depth returns how many masks matching t takes.
func (t test) depth() int {
	depth := 0
	for _, term := range t.terms {
		depth = max(depth, term.depth())
	}
	return depth + 1
}
