package parse

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/internal/suggest"
	"github.com/tsdb/tsdb/sql/ast"
)

// cursor walks the tokens of a statement. Its first error sticks, and from then
// on it sees only the end of the statement, so that every rule winds down
// without checking.
type cursor struct {
	src       *ast.Source
	tokens    []token
	pos       int
	err       error
	doubts    []doubt
	variables []declaration // those in reach, innermost last
}

// endToken is what a cursor sees past its last token, or after an error.
var endToken token

// peek returns the token that is n ahead.
func (c *cursor) peek(n int) *token {
	if c.err != nil || c.pos+n >= len(c.tokens) {
		return &endToken
	}
	return &c.tokens[c.pos+n]
}

// next consumes a token.
func (c *cursor) next() *token {
	t := c.peek(0)
	if t.kind != tokenEnd {
		c.pos++
	}
	return t
}

// match returns the number of tokens in a phrase, such as "GROUP BY" or
// "TIMESTAMP (", if it comes next, and otherwise 0.
func (c *cursor) match(phrase string) int {
	for n := 0; ; n++ {
		key := c.peek(n).key
		rest, ok := strings.CutPrefix(phrase, key)
		switch {
		case ok && rest == "":
			return n + 1
		case !ok || rest[0] != ' ':
			return 0
		}
		phrase = rest[1:]
	}
}

// at reports whether one of the phrases comes next.
func (c *cursor) at(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return c.match(phrase) > 0 })
}

// accept consumes the first of the phrases that comes next, if any does.
func (c *cursor) accept(phrases ...string) bool {
	for _, phrase := range phrases {
		if n := c.match(phrase); n > 0 {
			c.pos += n
			return true
		}
	}
	return false
}

// expect consumes a phrase, or fails at the first token that differs.
func (c *cursor) expect(phrase string) {
	for key := range strings.SplitSeq(phrase, " ") {
		if c.accept(key) {
			continue
		}
		if !startsWord(key) {
			key = `"` + key + `"`
		}
		c.unexpected(key)
	}
}

// commas reads one or more items with commas between them.
func (c *cursor) commas(item func()) {
	for item(); c.accept(","); {
		item()
	}
}

// list reads one or more items in parentheses.
func (c *cursor) list(item func()) {
	c.expect("(")
	c.commas(item)
	if !c.accept(")") {
		c.unexpected(`"," or ")"`)
	}
}

// past returns how far ahead the token after the one n ahead is, taking
// brackets and their contents as one.
func (c *cursor) past(n int) int {
	if t := c.peek(n); t.key == "(" || t.key == "[" {
		return t.index + 1 - c.pos
	}
	return n + 1
}

// pastNames is like past, but also passes a word that can only be a name after
// the token n ahead, as in t.limit or AS union.
func (c *cursor) pastNames(n int) int {
	if key, next := c.peek(n).key, c.peek(n+1); (key == "." || key == "AS") && next.kind == tokenWord {
		return n + 2
	}
	return c.past(n)
}

// find returns how far ahead the first of some words is, outside any brackets and
// before the one around the cursor closes, or -1.
func (c *cursor) find(words ...string) int {
	for n := 0; c.peek(n).kind != tokenEnd && c.peek(n).key != ")"; n = c.pastNames(n) {
		if slices.Contains(words, c.peek(n).key) {
			return n
		}
	}
	return -1
}

// holds reports whether a word is directly inside the bracket that comes next.
func (c *cursor) holds(word string) bool {
	for n, end := 1, c.past(0); n < end; n = c.past(n) {
		if c.peek(n).key == word {
			return true
		}
	}
	return false
}

// start returns where the next token starts.
func (c *cursor) start() int { return c.peek(0).Start }

// since returns the span from start to the end of the last token consumed.
func (c *cursor) since(start int) ast.Span {
	return ast.Span{Start: start, End: c.tokens[max(c.pos-1, 0)].End}
}

func (c *cursor) text(t *token) string { return c.src.Text[t.Start:t.End] }

// oneOf consumes and returns whichever of two or more words comes next, or fails.
func (c *cursor) oneOf(words ...string) string {
	want := words[0]
	for i, word := range words {
		if c.accept(word) {
			return word
		}
		if i == len(words)-1 {
			want += " or " + word
		} else if i > 0 {
			want += ", " + word
		}
	}
	t := c.peek(0)
	if word, ok := suggest.Closest(t.key, words); ok && t.kind == tokenWord {
		c.failf(t, "expected %s, found %s; did you mean %s?", want, c.describe(t), word)
	}
	c.unexpected(want)
	return ""
}
