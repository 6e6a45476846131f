package fn

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn/pattern"
	"github.com/tsdb/tsdb/vec"
)

var matchers = family{"Patterns", []function{
	{"like", "", example{}, []form{
		{params{text, text, optional(text)}, patterned(vec.Bool, compileLike(false))},
	}},
	{"ilike", "", example{}, []form{
		{params{text, text, optional(text)}, lowered(patterned(vec.Bool, compileLike(true)))},
	}},
	{"contains", "", example{}, []form{
		{params{text, text}, affix(pattern.Containing, bytes.Contains)},
	}},
	{"starts_with", "", example{}, []form{
		{params{text, text}, affix(pattern.StartingWith, bytes.HasPrefix)},
	}},
	{"ends_with", "", example{}, []form{
		{params{text, text}, affix(pattern.EndingWith, bytes.HasSuffix)},
	}},
	{"~", "", example{}, []form{
		{params{text, text}, patterned(vec.Bool, compileSearch)},
	}},
	{"regexp_matches", "", example{}, []form{
		{params{text, text, optional(text)}, patterned(vec.Bool, compileSearch)},
	}},
	{"regexp_replace", "", example{}, []form{
		{params{text, text, text, optional(text)}, patterned(vec.Varchar, compileReplace)},
	}},
}}

// applier computes rows lo to hi-1 of out from those of subject, in one goroutine.
type applier func(out, subject *vec.Vector, lo, hi int)

// compiler prepares for the values of all the arguments after the subject.
type compiler func(operands []string) (newApplier func() applier, err error)

// patterned compiles a function's operands: once if they are constants, and
// otherwise for each row in which they change.
func patterned(result vec.Type, compile compiler) binder {
	return func(c *call) (*Scalar, error) {
		var operands []string
		for i := 1; i < len(c.Args); i++ {
			x, known := c.constant(i)
			if !known {
				s := strict(result, func() kernel { return (&recompiler{compile: compile}).run })
				s.CanFail = true
				return s, nil
			}
			operands = append(operands, x.Text)
		}
		newApplier, err := compile(operands)
		return strict(result, func() kernel {
			apply := newApplier()
			return func(out *vec.Vector, args []*vec.Vector) error {
				apply(out, args[0], 0, out.Len())
				return nil
			}
		}), err
	}
}

// recompiler is the kernel of a function whose pattern varies by row.
type recompiler struct {
	compile  compiler
	operands []string // those that apply was compiled for
	apply    applier
}

func (r *recompiler) run(out *vec.Vector, args []*vec.Vector) error {
	for row := range out.Len() {
		if out.IsNull(row) {
			continue
		}
		if err := r.prepare(args[1:], row); err != nil {
			return &RowError{row, err}
		}
		r.apply(out, args[0], row, row+1)
	}
	return nil
}

func (r *recompiler) prepare(args []*vec.Vector, row int) error {
	if slices.EqualFunc(r.operands, args, func(s string, v *vec.Vector) bool { return s == string(v.Bytes(row)) }) {
		return nil
	}
	operands := make([]string, len(args))
	for i, arg := range args {
		operands[i] = string(arg.Bytes(row))
	}
	newApplier, err := r.compile(operands)
	if err == nil {
		r.operands, r.apply = operands, newApplier()
	}
	return err
}

// operand returns an optional operand.
func operand(operands []string, i int, otherwise string) string {
	if i < len(operands) {
		return operands[i]
	}
	return otherwise
}

// filtering adapts a pattern's Filter method.
func filtering(filter func(dst []int64, texts []vec.Header, heap []byte)) applier {
	return func(out, subject *vec.Vector, lo, hi int) {
		filter(out.Ints[lo:hi], subject.Texts[lo:hi], subject.Heap)
	}
}

func compileLike(lower bool) compiler {
	return func(operands []string) (func() applier, error) {
		like, err := pattern.CompileLike(operands[0], operand(operands, 1, `\`), lower)
		return func() applier { return filtering(like.Filter) }, err
	}
}

// lowered gives a function its first argument in lower case.
func lowered(bind binder) binder {
	return func(c *call) (*Scalar, error) {
		s, err := bind(c)
		if err != nil {
			return nil, err
		}
		newMatch := s.New
		s.New = func() Body {
			lower, match := stateless(vec.Varchar, builder(lowerCase.appendRow).fill).New(), newMatch()
			inner := []*vec.Vector{new(vec.Vector)}
			return func(out *vec.Vector, args []*vec.Vector, n int) error {
				if err := lower(inner[0], args[:1], n); err != nil {
					return err
				}
				inner = append(inner[:1], args[1:]...)
				return match(out, inner, n)
			}
		}
		return s, nil
	}
}

// affix tests for a piece of text: as a pattern if it is constant.
func affix(compile func(string) *pattern.Like, test func(s, piece []byte) bool) binder {
	return func(c *call) (*Scalar, error) {
		if _, known := c.constant(1); known {
			return patterned(vec.Bool, func(operands []string) (func() applier, error) {
				return func() applier { return filtering(compile(operands[0]).Filter) }, nil
			})(c)
		}
		return plain(vec.Bool, eachText(func(s []byte, args []*vec.Vector, row int) int64 {
			return bit(test(s, args[1].Bytes(row)))
		}))(c)
	}
}

// compileRegexp reads the flags that shape a pattern, and skips 'g'.
func compileRegexp(expr, flags string) (*pattern.Regexp, error) {
	if strings.Trim(flags, "gims") != "" {
		return nil, fmt.Errorf("invalid regular expression flags '%s': expected any of g, i, m and s", flags)
	}
	if modes := strings.ReplaceAll(flags, "g", ""); modes != "" {
		expr = "(?" + modes + ")" + expr
	}
	return pattern.CompileRegexp(expr)
}

func compileSearch(operands []string) (func() applier, error) {
	re, err := compileRegexp(operands[0], operand(operands, 1, ""))
	return func() applier { return filtering(re.NewMatcher().Filter) }, err
}

func compileReplace(operands []string) (func() applier, error) {
	flags := operand(operands, 2, "")
	re, err := compileRegexp(operands[0], flags)
	if err != nil {
		return nil, err
	}
	replacement, err := re.CompileReplacement(operands[1], strings.Contains(flags, "g"))
	return func() applier {
		matcher := re.NewMatcher()
		return func(out, subject *vec.Vector, lo, hi int) { replaceRows(out, subject, lo, hi, matcher, replacement) }
	}, err
}

// replaceRows shares the subject's heap for as long as every result is a part
// of its subject, as it is when a pattern only picks out a group.
func replaceRows(out, subject *vec.Vector, lo, hi int, m *pattern.Matcher, r *pattern.Replacement) {
	sharing := hi-lo == out.Len()
	if sharing {
		out.ShareHeap(subject.Heap)
	}
	for row := lo; row < hi; row++ {
		h := &subject.Texts[row]
		result, at := m.Replace(h.Bytes(subject.Heap), r)
		if sharing = sharing && (at >= 0 || len(result) <= vec.InlineBytes); sharing {
			out.Texts[row].Set(result, int(h.Rest)+at)
		} else {
			out.SetText(row, result)
		}
	}
}
