package parse

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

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
		value = c.number(t, false)
	case t.kind == tokenSymbol:
		value = c.number(c.next(), t.key == "-")
	case t.key != "NULL":
		value = vec.BoolValue(t.key == "TRUE")
	}
	return &ast.Literal{Span: c.since(t.Start), Value: value}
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
	case strings.HasSuffix(c.text(t), "m"):
		c.unsupported(t, "the DECIMAL literal "+c.describe(t))
	case !errors.Is(err, strconv.ErrRange):
		c.failf(t, "%s is not a number", c.describe(t))
	case value.Type == vec.Long:
		c.failf(t, "%s is out of range for LONG; add .0 to make it a DOUBLE", c.describe(t))
	default:
		c.failf(t, "%s is out of range for DOUBLE", c.describe(t))
	}
	return value
}

// parseNumber reads a decimal number. It may have _ between digits and, if it
// is whole, a final L. The value has its type even beside an error.
func parseNumber(text string, negative bool) (vec.Value, error) {
	whole, separated := true, false
	for i := range len(text) {
		switch ch := text[i]; {
		case isDigit(text, i):
		case ch == '_' && isDigit(text, i-1) && isDigit(text, i+1):
			separated = true
		case strings.IndexByte(".eE+-", ch) >= 0:
			whole = false
		case (ch == 'L' || ch == 'l') && whole && i == len(text)-1:
			text = text[:i]
		default:
			return vec.Value{}, strconv.ErrSyntax
		}
	}
	if separated {
		text = strings.ReplaceAll(text, "_", "")
	}
	if negative {
		text = "-" + text
	}
	if whole {
		n, err := strconv.ParseInt(text, 10, 64)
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
