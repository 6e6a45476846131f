package fn

import (
	"bytes"

	"github.com/tsdb/tsdb/vec"
)

var textArray = vec.ArrayOf(vec.Varchar)

var splitters = family{"Text", []function{
	{"string_split string_to_array str_split split", "The parts between separators, as an array; the characters, if the separator is empty.", example{"string_split('a,b,,c', ',') = ARRAY['a', 'b', '', 'c']", "true"}, []form{
		{params{text, text}, patterned(textArray, compileSplit)},
	}},
}}

var regexpSplitters = family{"Patterns", []function{
	{"regexp_extract_all", "As `regexp_extract`, but an array with every match, and NULL where the group took no part.", example{"regexp_extract_all('a1b22', '[0-9]+') = ARRAY['1', '22']", "true"}, []form{
		{params{text, text, optional(groupNumber), optional(text)}, patterned(textArray, compileExtractAll)},
	}},
	{"regexp_split_to_array string_split_regex", "The parts between matches, as an array. An empty match at either end splits nothing.", example{"regexp_split_to_array('a, b;c', '[,;] *') = ARRAY['a', 'b', 'c']", "true"}, []form{
		{params{text, text, optional(text)}, patterned(textArray, compileRegexpSplit)},
	}},
}}

// partList builds one array of text at a time.
type partList struct {
	packed []byte
	part   vec.Vector // one row, a view of the subject
}

// add appends s[lo:hi], or a NULL if lo is negative.
func (l *partList) add(s []byte, lo, hi int) {
	if len(l.packed) > maxValueBytes {
		return
	}
	if l.part.Valid = l.part.Valid[:0]; lo < 0 {
		l.part.SetNull(0)
	} else {
		l.part.Heap = s
		l.part.Texts[0].Set(s[lo:hi], lo)
	}
	l.packed = vec.PackElement(l.packed, &l.part, 0)
}

// listingParts makes an applier of a function that adds the parts of s to a list.
func listingParts(split func(l *partList, s []byte) error) applier {
	var l partList
	l.part.Resize(vec.Varchar, 1)
	return eachSubject(func(out *vec.Vector, row int, s []byte) error {
		l.packed = l.packed[:0]
		if err := split(&l, s); err != nil {
			return &RowError{row, err}
		}
		out.SetText(row, l.packed)
		return checkBuilt(row, len(l.packed), len(out.Heap))
	})
}

// emptyElement is the two bytes that enclose a text in an array.
var emptyElement = vec.PackElement(nil, single(vec.TextValue("")), 0)

func compileSplit(operands []string) (func() applier, error) {
	separator, opening, closing := []byte(operands[0]), emptyElement[0], emptyElement[1]
	between := []byte{closing, opening}
	return func() applier {
		return listingParts(func(l *partList, s []byte) error {
			if len(separator) > 0 && bytes.IndexByte(s, 0) < 0 { // no part needs an escape
				l.packed = append(appendReplaced(append(l.packed, opening), s, separator, between), closing)
				return nil
			}
			if len(s) == 0 && len(separator) == 0 {
				l.add(s, 0, 0)
			}
			for part := range bytes.SplitSeq(s, separator) {
				l.add(part, 0, len(part))
			}
			return nil
		})
	}, nil
}

func compileExtractAll(operands []string) (func() applier, error) {
	re, group, err := compileGroup(operands)
	return func() applier {
		m := re.NewMatcher()
		return listingParts(func(l *partList, s []byte) error {
			return m.Each(s, group, func(lo, hi int) { l.add(s, lo, hi) })
		})
	}, err
}

func compileRegexpSplit(operands []string) (func() applier, error) {
	re, err := compileRegexp(operands[0], operand(operands, 1, ""))
	return func() applier {
		m := re.NewMatcher()
		return listingParts(func(l *partList, s []byte) error {
			done := 0
			err := m.Each(s, 0, func(lo, hi int) {
				if hi > 0 && lo < len(s) {
					l.add(s, done, lo)
					done = hi
				}
			})
			l.add(s, done, len(s))
			return err
		})
	}, err
}
