package pattern

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// class is a set of characters.
type class struct {
	ranges []rune    // pairs of first and last
	bytes  [256]bool // the bytes that can only belong to members
	wide   bool      // some characters beyond ASCII are members, but not all
	// A class that lacks at most one character, of ASCII, is searched for that.
	nearlyAll bool
	lacking   []byte
}

// classOf returns the characters that re matches, if it matches just one.
func classOf(re *syntax.Regexp) (*class, bool) {
	switch {
	case re.Op == syntax.OpCharClass:
		return newClass(re.Rune), true
	case re.Op == syntax.OpAnyChar:
		return newClass([]rune{0, unicode.MaxRune}), true
	case re.Op == syntax.OpAnyCharNotNL:
		return newClass([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}), true
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1:
		return classOfRune(re.Rune[0], re.Flags), true
	}
	return nil, false
}

func classOfRune(r rune, flags syntax.Flags) *class {
	ranges := []rune{r, r}
	for other := unicode.SimpleFold(r); flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	slices.Sort(ranges)
	return newClass(ranges)
}

func newClass(ranges []rune) *class {
	c := &class{ranges: ranges}
	n := len(ranges)
	allWide := n > 0 && ranges[n-2] <= utf8.RuneSelf && ranges[n-1] == unicode.MaxRune
	c.wide = !allWide && n > 0 && ranges[n-1] >= utf8.RuneSelf
	for b := range c.bytes {
		if b >= utf8.RuneSelf {
			c.bytes[b] = allWide
		} else if c.bytes[b] = c.has(rune(b)); !c.bytes[b] {
			c.lacking = append(c.lacking, byte(b))
		}
	}
	c.nearlyAll = allWide && len(c.lacking) <= 1
	return c
}

func (c *class) has(r rune) bool {
	i, isBound := slices.BinarySearch(c.ranges, r)
	return isBound || i%2 == 1
}

// width returns the length of the member that begins text, or 0 if none does.
func (c *class) width(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	r, width := utf8.DecodeRune(text)
	if c.bytes[text[0]] || c.wide && c.has(r) {
		return width
	}
	return 0
}

// span returns the length of the members that begin text, up to limit of them
// unless that is negative.
func (c *class) span(text []byte, limit int) (n int) {
	if limit >= 0 {
		n, _ = c.take(text, limit)
		return n
	}
	if c.nearlyAll {
		if len(c.lacking) > 0 {
			if n = bytes.IndexByte(text, c.lacking[0]); n >= 0 {
				return n
			}
		}
		return len(text)
	}
	for {
		for n < len(text) && c.bytes[text[n]] {
			n++
		}
		if !c.wide {
			return n
		}
		width := c.width(text[n:])
		if width == 0 {
			return n
		}
		n += width
	}
}

// take returns the length of the first limit members that begin text, and how
// many short of limit there are.
func (c *class) take(text []byte, limit int) (n, short int) {
	for ; limit > 0; limit-- {
		width := c.width(text[n:])
		if width == 0 {
			break
		}
		n += width
	}
	return n, limit
}
