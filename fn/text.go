package fn

import (
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var textFunctions = family{"Text", []function{
	{"length char_length character_length len", "The number of characters; of bytes in a BINARY, or of elements in an array.", example{"length('naïve')", "5"}, []form{
		{params{text}, plain(vec.Int, charLengths)},
	}},
	{"strlen length_bytes octet_length", "The number of bytes.", example{"strlen('naïve')", "6"}, []form{
		{params{text}, plain(vec.Int, byteLengths)},
	}},
	{"strpos position instr", "Where the second text first occurs in the first, or 0. Positions count characters, from 1. `position(piece IN s)` is the same.", example{"strpos('banana', 'na')", "3"}, []form{
		{params{text, text}, plain(vec.Int, eachText(strpos))},
	}},
	{"lower to_lowercase lcase", "Lower case, by Unicode's one-to-one mapping.", example{"lower('ÉCOLE')", "école"}, []form{
		{params{text}, whole(vec.Varchar, lowerCase.fill)},
	}},
	{"upper to_uppercase ucase", "Upper case, by Unicode's one-to-one mapping.", example{"upper('école')", "ÉCOLE"}, []form{
		{params{text}, whole(vec.Varchar, upperCase.fill)},
	}},
	{"replace", "`replace(s, old, new)` replaces every occurrence.", example{"replace('a-b-c', '-', '+')", "a+b+c"}, []form{
		{params{text, text, text}, building(vec.Varchar, replace)},
	}},
	{"||", "", example{}, []form{
		{params{text, printed}, whole(vec.Varchar, concatenate)},
		{params{printed, text}, whole(vec.Varchar, concatenate)},
	}},
	{"concat", "Joins values of any type, skipping NULLs.", example{"concat('v', NULL, 2)", "v2"}, []form{
		{params{repeated(printed)}, bindConcat},
	}},
	{"trim btrim", "Without spaces, or the characters of the second argument, at either end.", example{"trim('--a-b-', '-')", "a-b"}, []form{
		{params{text, optional(text)}, trimming(true, true)},
	}},
	{"ltrim", "As `trim`, at the start only.", example{"ltrim('00420', '0')", "420"}, []form{
		{params{text, optional(text)}, trimming(true, false)},
	}},
	{"rtrim", "As `trim`, at the end only.", example{"rtrim('00420', '0')", "0042"}, []form{
		{params{text, optional(text)}, trimming(false, true)},
	}},
	{"left", "The first `n` characters, or all but the last `-n`.", example{"left('sensor', -2)", "sens"}, []form{
		{params{text, integer}, slicing(left)},
	}},
	{"right", "The last `n` characters, or all but the first `-n`.", example{"right('sensor', 2)", "or"}, []form{
		{params{text, integer}, slicing(right)},
	}},
	{"substring substr", "`substring(s, start, length)`, to the end if there is no length. Positions before 1 use up length, and a negative length is an error.", example{"substring('sensor', 2, 3)", "ens"}, []form{
		{params{text, integer}, slicing(substring)},
		{params{text, integer, integer}, requiring(2, func(n int64) bool { return n >= 0 }, "the length must not be negative", slicing(substring))},
	}},
	{"split_part", "`split_part(s, separator, n)` is the `n`th part, from the end if `n` is negative; empty if there is none.", example{"split_part('eu.west.3', '.', -2)", "west"}, []form{
		{params{text, text, integer}, requiring(2, func(n int64) bool { return n != 0 }, "parts count from 1, or from -1 at the end", slicing(splitPart))},
	}},
	{"concat_ws", "Joins the values after the first argument with that between them, skipping NULLs.", example{"concat_ws('/', 'a', NULL, 3)", "a/3"}, []form{
		{params{text, repeated(printed)}, bindConcatSeparated},
	}},
	{"lpad", "`lpad(s, n, filler)` makes `s` `n` characters long, by filling at its start, with spaces by default, or by cutting its end.", example{"lpad('42', 5, '0')", "00042"}, []form{
		{params{text, integer, optional(text)}, padding(true)},
	}},
	{"rpad", "As `lpad`, but fills at the end.", example{"rpad('ab', 5, '.:')", "ab.:."}, []form{
		{params{text, integer, optional(text)}, padding(false)},
	}},
	{"repeat", "The text `n` times over; empty unless `n` is positive.", example{"repeat('ab', 3)", "ababab"}, []form{
		{params{text, integer}, stretching(builder(repeatText).fill)},
	}},
	{"reverse", "The characters from last to first.", example{"reverse('año')", "oña"}, []form{
		{params{text}, building(vec.Varchar, reverseText)},
	}},
	{"initcap", "Each run of letters and digits with its first in upper case and the rest in lower.", example{"initcap('new YORK-city')", "New York-City"}, []form{
		{params{text}, building(vec.Varchar, capitalize)},
	}},
	{"translate", "`translate(s, from, to)` replaces each character of `from` with the one at its place in `to`, or drops it if there is none.", example{"translate('1.234,5', ',.', '.')", "1234.5"}, []form{
		{params{text, text, text}, patterned(vec.Varchar, compileTranslation)},
	}},
	{"ascii unicode ord", "The code point of the first character, or 0 for empty text.", example{"ascii('€')", "8364"}, []form{
		{params{text}, plain(vec.Int, eachText(firstCodePoint))},
	}},
	{"chr", "The character with a code point.", example{"chr(8364)", "€"}, []form{
		{params{integer}, requiring(0, isCodePoint, "no character has that code point", building(vec.Varchar, character))},
	}},
	{"to_hex hex", "An integer in hexadecimal; a negative one as its 64-bit two's complement.", example{"to_hex(48879)", "beef"}, []form{
		{params{integer}, building(vec.Varchar, hexadecimal)},
	}},
	{"quote_ident", "The text as a name: in double quotes unless it is one word that SQL does not reserve.", example{"quote_ident('unit price')", `"unit price"`}, transforming(appendName)},
	{"quote_literal", "The text as a literal, in single quotes.", example{"quote_literal('it''s')", "'it''s'"}, transforming(func(dst, s []byte) []byte { return appendQuoted(dst, s, '\'') })},
	{"format", "Fills a template. `%s` writes any value, `%I` a name, `%L` a literal, `%d` `%x` `%X` `%o` `%b` an integer, `%f` `%e` `%g` a double, and `%%` a percent sign. Before the letter may come a position (`2$`), flags (`-`, `+`, `0`, space), a width and a precision, as in C. NULL is written as nothing, or by `%L` as `NULL`. Every argument must be used.", example{"format('%s is %L', 'unit', 'kg')", "unit is 'kg'"}, templated(false)},
	{"printf", "As `format`, but NULL if an argument is.", example{"printf('%03d: %.2f', 7, 1.5)", "007: 1.50"}, templated(true)},
}}

// eachText makes a loop of a function of a row whose first argument is s.
func eachText(f func(s []byte, args []*vec.Vector, row int) int64) loop {
	return func(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
		for row := lo; row < hi; row++ {
			out.Ints[row] = f(textAt(args[0], row), args, row)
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

func charLengths(out *vec.Vector, args []*vec.Vector, lo, hi int) bool {
	dst, headers, heap := out.Ints[lo:hi], args[0].Texts[lo:hi], args[0].Heap
	for i := range headers {
		dst[i] = countChars(headers[i].Bytes(heap))
	}
	return true
}

func strpos(s []byte, args []*vec.Vector, row int) int64 {
	at := asm.Index(s, textAt(args[1], row))
	if at < 0 {
		return 0
	}
	return countChars(s[:at]) + 1
}

func firstCodePoint(s []byte, _ []*vec.Vector, _ int) int64 {
	r, width := utf8.DecodeRune(s)
	return int64(r) * bit(width > 0)
}
