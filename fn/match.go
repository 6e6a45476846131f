package fn

import (
	"bytes"
	"slices"

	"github.com/tsdb/tsdb/fn/pattern"
	"github.com/tsdb/tsdb/fn/words"
	"github.com/tsdb/tsdb/vec"
)

var matchers = family{"Patterns", []function{
	{"like", "", example{}, []form{
		{params{text, text, optional(text)}, patterned(vec.Bool, compileLike(false))},
	}},
	{"ilike", "", example{}, []form{
		{params{text, text, optional(text)}, lowered(patterned(vec.Bool, compileLike(true)))},
	}},
	{"contains", "Whether the second text occurs in the first.", example{"contains('timeout', 'me')", "true"}, []form{
		{params{text, text}, affix(pattern.Containing, bytes.Contains)},
	}},
	{"starts_with prefix", "Whether the first text starts with the second.", example{"starts_with('timeout', 'time')", "true"}, []form{
		{params{text, text}, affix(pattern.StartingWith, bytes.HasPrefix)},
	}},
	{"ends_with suffix", "Whether the first text ends with the second.", example{"ends_with('timeout', 'time')", "false"}, []form{
		{params{text, text}, affix(pattern.EndingWith, bytes.HasSuffix)},
	}},
	{"search", "`search(s, query)` is whether `s` has the words, phrases and prefixes of a [query](../search.md).", example{`search('Connection reset; retrying', '"connection reset" AND retr*')`, "true"}, []form{
		{params{text, text}, patterned(vec.Bool, compileWords)},
	}},
	{"~", "", example{}, []form{
		{params{text, text}, patterned(vec.Bool, compileSearch)},
	}},
	{"regexp_matches regexp_like", "`regexp_matches(s, pattern, flags)` is whether a part of `s` matches, as `s ~ pattern` is.", example{"regexp_matches('Error 42', '^error', 'i')", "true"}, []form{
		{params{text, text, optional(text)}, patterned(vec.Bool, compileSearch)},
	}},
	{"regexp_replace", "`regexp_replace(s, pattern, replacement, flags)` replaces the first match, or with the flag `g` all. `\\1` and `$1` stand for a group, up to the ninth, and `\\0` for the match; `\\\\` and `\\$` are literal.", example{"regexp_replace('a1b22', '[0-9]+', '<$0>', 'g')", "a<1>b<22>"}, []form{
		{params{text, text, text, optional(text)}, patterned(vec.Varchar, compileReplace)},
	}},
	{"regexp_full_match", "Whether all of the text matches.", example{"regexp_full_match('ab12', '[a-z]+')", "false"}, []form{
		{params{text, text, optional(text)}, patterned(vec.Bool, compileFullMatch)},
	}},
	{"regexp_extract", "`regexp_extract(s, pattern, group, flags)` is the first match, or one group of it; empty if there is none.", example{"regexp_extract('took 35ms', '([0-9]+)ms', 1)", "35"}, []form{
		{params{text, text, optional(groupNumber), optional(text)}, patterned(vec.Varchar, compileExtract)},
	}},
	{"regexp_count", "The number of matches, which do not overlap.", example{"regexp_count('a1b22', '[0-9]+')", "2"}, []form{
		{params{text, text}, patterned(vec.Int, compileCount)},
	}},
}}

// groupNumber is an integer that arrives as text, as all operands do.
var groupNumber = param{name: "LONG", usual: vec.Varchar, takes: func(vec.Type) bool { return false }, converts: vec.Type.IsInteger}

// applier computes rows lo to hi-1 of out from those of subject, in one goroutine.
type applier func(out, subject *vec.Vector, lo, hi int) error

// eachSubject makes an applier of a function that computes one row that is not NULL.
func eachSubject(compute func(out *vec.Vector, row int, s []byte) error) applier {
	return func(out, subject *vec.Vector, lo, hi int) error {
		for row := lo; row < hi; row++ {
			if out.IsNull(row) {
				continue
			}
			if err := compute(out, row, textAt(subject, row)); err != nil {
				return err
			}
		}
		return nil
	}
}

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
			return func(out *vec.Vector, args []*vec.Vector) error { return apply(out, args[0], 0, out.Len()) }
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
		if err := r.apply(out, args[0], row, row+1); err != nil {
			return err
		}
	}
	return nil
}

func (r *recompiler) prepare(args []*vec.Vector, row int) error {
	if slices.EqualFunc(r.operands, args, func(s string, v *vec.Vector) bool { return s == string(v.Bytes(row)) }) {
		return nil
	}
	operands := make([]string, len(args))
	for i, arg := range args {
		operands[i] = string(textAt(arg, row))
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
	return func(out, subject *vec.Vector, lo, hi int) error {
		filter(out.Ints[lo:hi], subject.Texts[lo:hi], subject.Heap)
		return nil
	}
}

func compileLike(lower bool) compiler {
	return func(operands []string) (func() applier, error) {
		like, err := pattern.CompileLike(operands[0], operand(operands, 1, `\`), lower)
		return func() applier { return filtering(like.Filter) }, err
	}
}

func compileWords(operands []string) (func() applier, error) {
	query, err := words.Parse(operands[0])
	return func() applier { return filtering(query.NewMatcher().Filter) }, err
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
			lower, match := stateless(vec.Varchar, lowerCase.fill).New(), newMatch()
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
			return bit(test(s, textAt(args[1], row)))
		}))(c)
	}
}
