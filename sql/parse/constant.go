package parse

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// atConstant reports whether a literal or a parameter comes next.
func (c *cursor) atConstant() bool {
	switch t := c.peek(0); t.key {
	case "NULL", "TRUE", "FALSE":
		return true
	case "-", "+": // a cast binds more tightly than a sign
		return c.peek(1).kind == tokenNumber && c.peek(2).key != "::"
	default:
		return t.kind == tokenString || t.kind == tokenNumber || t.kind == tokenParam
	}
}

// constant reads what atConstant saw.
func (c *cursor) constant() ast.Expr {
	t := c.next()
	var value vec.Value
	switch {
	case t.kind == tokenParam:
		_, name, _ := strings.Cut(c.text(t), ":")
		return &ast.Param{Span: t.Span, Index: t.index, Name: name}
	case t.kind == tokenString:
		value = vec.TextValue(c.unquote(t))
	case t.kind == tokenNumber:
		return c.numeral(t, t)
	case t.kind == tokenSymbol:
		return c.numeral(t, c.next())
	case t.key != "NULL":
		value = vec.BoolValue(t.key == "TRUE")
	}
	return &ast.Literal{Span: t.Span, Value: value}
}

// expectConstant reads a constant, or fails, saying what it wants.
func (c *cursor) expectConstant(want string) ast.Expr {
	if !c.atConstant() {
		c.unexpected(want)
	}
	return c.constant()
}

// numeral makes the literal of the number t, whose sign, if any, is first.
func (c *cursor) numeral(first, t *token) ast.Expr {
	if digits, ok := cutDecimal(c.text(t)); ok {
		return c.decimal(c.since(first.Start), signedDigits(digits, first.key == "-"))
	}
	literal := &ast.Literal{Span: c.since(first.Start), Value: c.number(t, first.key == "-")}
	if literal.Value.Type == vec.Double {
		literal.Digits = signedDigits(strings.TrimRight(c.text(t), "Dd"), first.key == "-")
	}
	return literal
}

func signedDigits(text string, negative bool) string {
	if text = strings.ReplaceAll(text, "_", ""); negative {
		return "-" + text
	}
	return text
}

// wordAsText reads a word that stands for its own text, like csv in FORMAT csv.
func (c *cursor) wordAsText(what string) ast.Expr {
	word := c.anyName(what)
	return &ast.Literal{Span: word.Span, Value: vec.TextValue(word.Text)}
}

func (c *cursor) number(t *token, negative bool) vec.Value {
	value, err := parseNumber(c.text(t), negative)
	switch {
	case err == nil:
	case isStride(c.text(t)):
		c.failf(t, "%s is not a number; a length of time is written as INTERVAL '1h'", c.describe(t))
	case !errors.Is(err, strconv.ErrRange):
		c.failf(t, "%s is not a number", c.describe(t))
	case value.Type == vec.Long:
		c.failf(t, "%s is out of range for LONG; add .0 to make it a DOUBLE", c.describe(t))
	default:
		c.failf(t, "%s is out of range for DOUBLE", c.describe(t))
	}
	return value
}

func isStride(text string) bool {
	_, err := calendar.ParseStride(text)
	return err == nil
}

// parseNumber reads a decimal number. It may have _ between digits, and end in d for
// a DOUBLE or, if it is whole, in L. A whole number beyond LONG is a DECIMAL. The
// value has its type even beside an error.
func parseNumber(text string, negative bool) (vec.Value, error) {
	whole, long := true, false
	for i := range len(text) {
		switch ch := text[i]; {
		case isDigit(text, i), ch == '_' && isDigit(text, i-1) && isDigit(text, i+1):
		case strings.IndexByte(".eE+-", ch) >= 0:
			whole = false
		case (ch == 'L' || ch == 'l') && whole && i == len(text)-1:
			text, long = text[:i], true
		case (ch == 'D' || ch == 'd') && i == len(text)-1:
			text, whole = text[:i], false
		default:
			return vec.Value{}, strconv.ErrSyntax
		}
	}
	text = signedDigits(text, negative)
	if whole {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil && !long {
			if exact, ok := fn.Exact(vec.Value{Type: vec.Double, Valid: true, Text: text}); ok {
				return exact, nil
			}
		}
		return vec.IntValue(vec.Long, n), err
	}
	x, err := strconv.ParseFloat(text, 64)
	return vec.FloatValue(vec.Double, x), err
}

// unquote returns the contents of a string or of a quoted name.
func (c *cursor) unquote(t *token) string {
	text := c.text(t)
	body := text[1 : len(text)-1]
	switch text[0] {
	case '"':
		return strings.ReplaceAll(body, `""`, `"`)
	case '\'':
		return strings.ReplaceAll(body, "''", "'")
	}
	body, ok := unescape(body[1:])
	if !ok {
		c.failf(t, `the text has a bad escape; write \\ for a backslash`)
	}
	return body
}

// unescape reads the body of E'text'. It takes the escapes that PostgreSQL and
// Go agree on.
func unescape(body string) (string, bool) {
	var text []byte
	for body != "" {
		if strings.HasPrefix(body, "''") || strings.HasPrefix(body, `\"`) {
			text, body = append(text, body[1]), body[2:]
			continue
		}
		r, multibyte, rest, err := strconv.UnquoteChar(body, '\'')
		switch {
		case err != nil || strings.HasPrefix(body, `\a`):
			return "", false
		case multibyte:
			text = utf8.AppendRune(text, r)
		default:
			text = append(text, byte(r))
		}
		body = rest
	}
	return string(text), utf8.Valid(text)
}

// one is the 1 that is meant where a number is left out before a token.
func one(before *token) ast.Expr {
	return &ast.Literal{Span: before.Span, Value: vec.IntValue(vec.Long, 1)}
}
