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

	or    bool
	terms []test
}

// translate returns e as a test, if it is one.
func (s *tableScan) translate(e plan.Expr) (test, bool) {
	switch e := e.(type) {
	case *plan.Column:
		place, ok := s.storedPlace(e)
		return test{expr: e, place: place, Test: equalTo(vec.BoolValue(true))}, ok
	case *plan.Logic:
		t := test{expr: e, place: -1, or: e.Or}
		for _, term := range e.Terms {
			translated, ok := s.translate(term)
			if !ok {
				return t, false
			}
			t.terms = append(t.terms, translated)
		}
		return t, true
	case *plan.Call:
		if e.Func.Name != "not" {
			return s.translateCall(e)
		}
		t, ok := s.translate(e.Args[0])
		t.expr, t.Negate = e, !t.Negate
		return t, ok && t.terms == nil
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
	t.expr = e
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
	return t, true
}

func equalTo(x vec.Value) column.Test {
	return column.Test{Lo: column.Bound{Value: x}, Hi: column.Bound{Value: x}}
}

// namedValues returns the only values that pass t, if it lists them.
func (t test) namedValues() []vec.Value {
	switch {
	case t.Negate:
		return nil
	case t.Lo == t.Hi && t.Lo.Value.Valid:
		return []vec.Value{t.Lo.Value}
	}
	return t.In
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

// matcher is a test in one segment's stored values.
type matcher struct {
	verdict column.Verdict // for the whole segment; with Some, the rest is set
	leaf    *column.Matcher
	or      bool
	terms   []matcher
}

// deciding returns the verdict of one term that settles an AND or OR, and the
// verdict of a term that changes nothing.
func deciding(or bool) (settles, neutral column.Verdict) {
	if or {
		return column.All, column.None
	}
	return column.None, column.All
}

func (s *tableScan) compile(t test, seg *segment) (matcher, error) {
	if t.place >= 0 {
		r, err := s.reader(seg, t.place)
		if err != nil {
			return matcher{}, err
		}
		leaf, err := r.Compile(t.Test)
		if err != nil {
			return matcher{}, err
		}
		return matcher{verdict: leaf.Verdict(), leaf: leaf}, nil
	}
	settles, neutral := deciding(t.or)
	m := matcher{verdict: neutral, or: t.or}
	for _, term := range t.terms {
		compiled, err := s.compile(term, seg)
		if err != nil || compiled.verdict == settles {
			return compiled, err
		}
		if compiled.verdict == column.Some {
			m.verdict, m.terms = column.Some, append(m.terms, compiled)
		}
	}
	return m, nil
}

// blockVerdict judges a block by its statistics.
func (m *matcher) blockVerdict(block int) column.Verdict {
	if m.leaf != nil {
		return m.leaf.BlockVerdict(block)
	}
	settles, verdict := deciding(m.or)
	for i := range m.terms {
		switch m.terms[i].blockVerdict(block) {
		case settles:
			return settles
		case column.Some:
			verdict = column.Some
		}
	}
	return verdict
}

// match returns a mask of the rows that pass, for a block whose verdict is
// Some. The mask is masks[0]; those after it are scratch.
func (m *matcher) match(masks []vec.Mask, block, rows int, scratch *column.Scratch) error {
	if m.leaf != nil {
		masks[0] = vec.Sized(masks[0], vec.MaskWords(rows))
		return m.leaf.Match(masks[0], block, scratch)
	}
	combine := asm.And
	if masks[0] = masks[0].Filled(rows); m.or {
		combine, masks[0] = asm.Or, masks[0].Cleared(rows)
	}
	for i := range m.terms {
		if m.terms[i].blockVerdict(block) != column.Some {
			continue
		}
		if err := m.terms[i].match(masks[1:], block, rows, scratch); err != nil {
			return err
		}
		combine(masks[0], masks[1])
	}
	return nil
}

// depth returns how many masks matching t takes.
func (t test) depth() int {
	depth := 0
	for _, term := range t.terms {
		depth = max(depth, term.depth())
	}
	return depth + 1
}
