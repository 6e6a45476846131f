package parse

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// longUnits are the units that INTERVAL takes and a stride does not.
var longUnits = strings.Fields(`QUARTER QUARTERS DECADE DECADES CENTURY CENTURIES MILLENNIUM MILLENNIA`)

func isIntervalUnit(t *token) bool {
	_, ok := strideUnit(t)
	return ok || slices.Contains(longUnits, t.key)
}

// atInterval tells an INTERVAL literal from a column or a function of that name.
func (c *cursor) atInterval() bool {
	if c.peek(0).key != "INTERVAL" {
		return false
	}
	switch amount := c.peek(1); {
	case amount.key == "-" || amount.key == "+":
		return c.peek(2).kind == tokenNumber && isIntervalUnit(c.peek(3))
	case amount.key == "(" || amount.kind == tokenParam || amount.kind == tokenVariable:
		return isIntervalUnit(c.peek(c.past(1)))
	default:
		return amount.kind == tokenString || amount.kind == tokenNumber
	}
}

// interval lowers the forms of INTERVAL to casts of text.
//
//	INTERVAL '3' DAY, INTERVAL 3 DAY => '3 day'::INTERVAL
//	INTERVAL (x) DAY                 => x * '1 day'::INTERVAL
func (p *parser) interval() {
	start := p.next().Start
	if p.atConstant() && p.peek(0).kind != tokenParam {
		p.mark(p.constantInterval(start))
		return
	}
	product := operation(ast.Span{}, ast.Mul, nil, nil)
	m := p.open()
	p.nextArg(m, into(&product.Args[0]))
	p.primary()
	unit := p.next()
	product.Args[1] = castOfText(unit.Span, "1 "+strings.ToLower(unit.key), vec.Interval)
	product.Span = p.since(start)
	p.close(m, product)
}

func (c *cursor) constantInterval(start int) ast.Expr {
	text := ""
	if c.at("-", "+") {
		text = c.next().key
	}
	amount := c.next()
	if amount.kind == tokenString {
		text = c.unquote(amount)
	} else {
		text += signedDigits(c.text(amount), false)
	}
	switch {
	case isIntervalUnit(c.peek(0)):
		text += " " + strings.ToLower(c.next().key)
		if c.at("TO") && isIntervalUnit(c.peek(1)) {
			c.unsupported(c.peek(0), "an INTERVAL with a range of fields")
		}
	case amount.kind != tokenString:
		c.unexpected("a unit such as DAY")
	}
	return castOfText(c.since(start), text, vec.Interval)
}

func castOfText(span ast.Span, text string, to vec.Type) *ast.Cast {
	return &ast.Cast{Span: span, Expr: &ast.Literal{Span: span, Value: vec.TextValue(text)}, Type: to}
}

func (c *cursor) atTypedLiteral() bool {
	return c.peek(0).kind == tokenWord && c.peek(c.typeLength()).kind == tokenString
}

// typedLiteral reads TIMESTAMP '2024-01-01' and its like.
func (c *cursor) typedLiteral() ast.Expr {
	start := c.start()
	if c.accept("X") {
		return c.binary(start)
	}
	cast := &ast.Cast{Type: c.dataType()}
	cast.Expr = c.constant()
	cast.Span = c.since(start)
	return cast
}

// binary reads the quoted part of x'00ff'.
func (c *cursor) binary(start int) ast.Expr {
	t := c.next()
	bytes, err := hex.DecodeString(c.unquote(t))
	if err != nil {
		c.failf(t, "x'...' takes pairs of hexadecimal digits")
	}
	value := vec.TextValue(string(bytes))
	value.Type = vec.Binary
	return &ast.Literal{Span: c.since(start), Value: value}
}

// decimal makes QuestDB's 1.5m, given it without the m, a cast to the narrowest
// DECIMAL that holds it.
func (c *cursor) decimal(span ast.Span, digits string) ast.Expr {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(digits, "-"), ".")
	precision := max(len(strings.TrimLeft(whole, "0"))+len(fraction), 1)
	if precision > vec.MaxDigits {
		c.failf(span, "a DECIMAL of more than %d digits is %w", vec.MaxDigits, ast.ErrUnsupported)
		return castOfText(span, digits, vec.Double)
	}
	return castOfText(span, digits, vec.DecimalOf(precision, len(fraction)))
}

// cutDecimal returns a number such as 1.5m without its m, if it is one.
func cutDecimal(text string) (digits string, ok bool) {
	digits, ok = strings.CutSuffix(text, "m")
	return digits, ok && strings.Trim(digits, "0123456789_.") == "" && strings.Count(digits, ".") <= 1
}
