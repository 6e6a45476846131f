package fn

import (
	"bytes"
	"errors"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/tsdb/tsdb/vec"
)

var textFunctions = family{"Text", []function{
	{"length char_length", "", example{}, []form{
		{params{text}, plain(vec.Int, eachText(func(s []byte, _ []*vec.Vector, _ int) int64 { return countChars(s) }))},
	}},
	{"strlen length_bytes", "", example{}, []form{
		{params{text}, plain(vec.Int, byteLengths)},
	}},
	{"strpos", "", example{}, []form{
		{params{text, text}, plain(vec.Int, eachText(strpos))},
	}},
	{"lower", "", example{}, []form{
		{params{text}, building(vec.Varchar, lowerCase.appendRow)},
	}},
	{"upper", "", example{}, []form{
		{params{text}, building(vec.Varchar, upperCase.appendRow)},
	}},
	{"replace", "", example{}, []form{
		{params{text, text, text}, building(vec.Varchar, replace)},
	}},
	{"||", "", example{}, []form{
		{params{text, printed}, building(vec.Varchar, concat)},
		{params{printed, text}, building(vec.Varchar, concat)},
	}},
	{"concat", "", example{}, []form{
		{params{repeated(printed)}, bindConcat},
	}},
	{"trim", "", example{}, []form{
		{params{text, optional(text)}, slicing(trim(true, true))},
	}},
	{"ltrim", "", example{}, []form{
		{params{text, optional(text)}, slicing(trim(true, false))},
	}},
	{"rtrim", "", example{}, []form{
		{params{text, optional(text)}, slicing(trim(false, true))},
	}},
	{"left", "", example{}, []form{
		{params{text, integer}, slicing(left)},
	}},
	{"right", "", example{}, []form{
		{params{text, integer}, slicing(right)},
	}},
	{"substring substr", "", example{}, []form{
		{params{text, integer}, slicing(substring)},
		{params{text, integer, integer}, requiring(2, func(n int64) bool { return n >= 0 }, "the length must not be negative", slicing(substring))},
	}},
	{"split_part", "", example{}, []form{
		{params{text, text, integer}, requiring(2, func(n int64) bool { return n != 0 }, "parts count from 1, or from -1 at the end", slicing(splitPart))},
	}},
}}

// eachText makes a loop of a function of a row whose first argument is s.
func eachText(f func(s []byte, args []*vec.Vector, row int) int64) loop {
	return func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
		for row := lo; row < hi; row++ {
			out.Ints[row] = f(args[0].Bytes(row), args, row)
		}
		return true
	}
}

func byteLengths(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
	dst, headers := out.Ints[lo:hi], args[0].Texts[lo:hi]
	for i := range headers {
		dst[i] = int64(headers[i].Len)
	}
	return true
}

func strpos(s []byte, args []*vec.Vector, row int) int64 {
	at := bytes.Index(s, args[1].Bytes(row))
	if at < 0 {
		return 0
	}
	return countChars(s[:at]) + 1
}

// builder appends a row's result to dst.
type builder func(dst []byte, args []*vec.Vector, row int) []byte

var errTextTooLong = errors.New("the text would be longer than 2 GiB")

// fill builds every row of out that is not NULL, straight into its heap.
func (build builder) fill(out *vec.Vector, args []*vec.Vector) error {
	for row := range out.Texts {
		if out.IsNull(row) {
			continue
		}
		start := len(out.Heap)
		out.Heap = build(out.Heap, args, row)
		built := out.Heap[start:]
		if len(built) > math.MaxInt32 {
			return &RowError{row, errTextTooLong}
		}
		out.Texts[row] = vec.MakeHeader(built, start)
		if len(built) <= vec.InlineBytes {
			out.Heap = out.Heap[:start]
		}
	}
	return nil
}

// building implements a function that makes new text.
func building(result vec.Type, build builder) binder {
	return func(*call) (*Scalar, error) { return stateless(result, build.fill), nil }
}

func bindConcat(*call) (*Scalar, error) {
	body := func(out *vec.Vector, args []*vec.Vector, n int) error {
		out.Resize(vec.Varchar, n)
		return builder(concat).fill(out, args)
	}
	return &Scalar{Result: vec.Varchar, Total: true, New: func() Body { return body }}, nil
}

func concat(dst []byte, args []*vec.Vector, row int) []byte {
	for _, arg := range args {
		if !arg.IsNull(row) {
			dst = append(dst, arg.Bytes(row)...)
		}
	}
	return dst
}

func replace(dst []byte, args []*vec.Vector, row int) []byte {
	s, old, replacement := args[0].Bytes(row), args[1].Bytes(row), args[2].Bytes(row)
	for start := len(dst); len(old) > 0 && len(dst)-start <= math.MaxInt32; { // far enough to be refused
		before, after, found := bytes.Cut(s, old)
		if !found {
			break
		}
		dst, s = append(append(dst, before...), replacement...), after
	}
	return append(dst, s...)
}

// letterCase maps characters one to one.
type letterCase struct {
	// short covers the characters of one and two bytes, and so most alphabets.
	short [1 << 11]rune
	other func(rune) rune
}

var lowerCase, upperCase = newLetterCase(unicode.ToLower), newLetterCase(unicode.ToUpper)

func newLetterCase(to func(rune) rune) *letterCase {
	lc := &letterCase{other: to}
	for r := range lc.short {
		lc.short[r] = to(rune(r))
	}
	return lc
}

// appendRow maps ASCII in place, and the rest from the first other byte on.
func (lc *letterCase) appendRow(dst []byte, args []*vec.Vector, row int) []byte {
	s, start := args[0].Bytes(row), len(dst)
	dst = append(dst, s...)
	mapped := dst[start:]
	for i, c := range mapped {
		if c >= utf8.RuneSelf {
			dst = dst[:start+i]
			for _, r := range vec.BytesString(s[i:]) {
				if int(r) >= len(lc.short) {
					dst = utf8.AppendRune(dst, lc.other(r))
				} else if r = lc.short[r]; r >= utf8.RuneSelf && int(r) < len(lc.short) {
					dst = append(dst, 0xc0|byte(r>>6), 0x80|byte(r)&0x3f)
				} else {
					dst = utf8.AppendRune(dst, r)
				}
			}
			break
		}
		mapped[i] = byte(lc.short[c])
	}
	return dst
}
