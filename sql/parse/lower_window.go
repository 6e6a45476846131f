package parse

import (
	"strconv"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

func (c *cursor) atWindowClause() bool { return c.at("WINDOW") && c.peek(2).key == "AS" }

// windowClause lowers WINDOW. Its expressions travel as a key of ORDER BY.
//
//	WINDOW w AS (PARTITION BY a), v AS (w ORDER BY b) => ORDER BY m(a, b)
func (p *parser) windowClause(query *ast.Select) {
	p.expect("WINDOW")
	m := p.open()
	p.commas(func() {
		name := p.name("a name for the window")
		p.expect("AS")
		query.Windows = append(query.Windows, ast.NamedWindow{Name: name, Window: p.window(m)})
	})
	p.close(m, nil)
}

// atOver tells OVER from an alias of that name.
func (c *cursor) atOver() bool { return c.at("OVER (") || c.at("OVER") && c.peek(1).isName() }

// over lowers OVER, whose expressions are more arguments of the open call m.
func (p *parser) over(m *marker) *ast.Window {
	p.expect("OVER")
	if p.at("(") {
		return p.window(m)
	}
	name := p.name("a window")
	return &ast.Window{Span: name.Span, Base: name}
}

var frameModes = map[string]ast.FrameMode{"ROWS": ast.Rows, "RANGE": ast.Range, "GROUPS": ast.Groups}

// window lowers a window in parentheses.
func (p *parser) window(m *marker) *ast.Window {
	window, start := new(ast.Window), p.start()
	p.expect("(")
	if p.peek(0).isName() && !p.atFrame() && !p.at("PARTITION BY") {
		p.doubtNext("PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS")
		window.Base = p.name("a window")
	}
	if p.accept("PARTITION BY") {
		p.commas(func() { p.arg(m, onto(&window.PartitionBy)) })
	}
	if p.at("ORDER") {
		p.orderArgs(m, &window.OrderBy)
	}
	if p.atFrame() {
		window.Frame = p.frame(m)
	}
	p.refuse("ANCHOR", "ANCHOR")
	p.expect(")")
	window.Span = p.since(start)
	return window
}

// orderArgs lowers an ORDER BY whose keys are arguments of the open call m.
func (p *parser) orderArgs(m *marker, keys *[]ast.OrderKey) {
	p.expect("ORDER BY")
	p.commas(func() {
		i := len(*keys)
		p.nextArg(m, func(e ast.Expr) { (*keys)[i].Expr = e })
		*keys = append(*keys, p.orderKey())
	})
}

func (c *cursor) atFrame() bool { return c.at("ROWS", "RANGE", "GROUPS", "CUMULATIVE") }

func (p *parser) frame(m *marker) *ast.Frame {
	t := p.next()
	frame := &ast.Frame{Mode: frameModes[t.key], End: ast.Bound{Span: t.Span, Kind: ast.CurrentRow}}
	switch {
	case t.key == "CUMULATIVE":
		frame.Start = ast.Bound{Span: t.Span, Kind: ast.UnboundedPreceding}
	case p.accept("BETWEEN"):
		p.bound(m, &frame.Start)
		p.expect("AND")
		p.bound(m, &frame.End)
	default:
		p.bound(m, &frame.Start)
	}
	if !p.at("EXCLUDE PREVAILING") && p.accept("EXCLUDE") {
		frame.Exclude = p.exclusion()
	}
	frame.Span = p.since(t.Start)
	return frame
}

func (c *cursor) exclusion() ast.Exclusion {
	switch c.oneOf("CURRENT ROW", "GROUP", "TIES", "NO OTHERS") {
	case "CURRENT ROW":
		return ast.ExcludeCurrentRow
	case "GROUP":
		return ast.ExcludeGroup
	case "TIES":
		return ast.ExcludeTies
	}
	return ast.ExcludeNoOthers
}

func (p *parser) bound(m *marker, bound *ast.Bound) {
	start := p.start()
	switch {
	case p.accept("UNBOUNDED PRECEDING"):
		bound.Kind = ast.UnboundedPreceding
	case p.accept("UNBOUNDED FOLLOWING"):
		bound.Kind = ast.UnboundedFollowing
	case p.accept("CURRENT ROW"):
		bound.Kind = ast.CurrentRow
	default:
		p.boundOffset(m, bound)
		bound.Kind = ast.Preceding
		if p.oneOf("PRECEDING", "FOLLOWING") == "FOLLOWING" {
			bound.Kind = ast.Following
		}
	}
	bound.Span = p.since(start)
}

// boundOffset lowers 5, x + 1, INTERVAL '1 hour', '5' SECONDS, 5 SECONDS or 5s.
func (p *parser) boundOffset(m *marker, bound *ast.Bound) {
	t := p.peek(0)
	_, hasUnit := strideUnit(p.peek(1))
	digits, letter := cutUnit(p.text(t))
	switch {
	case t.kind == tokenString && hasUnit:
		bound.Offset = p.wholeNumber(t, p.unquote(p.next()))
	case t.kind == tokenNumber && letter != "":
		bound.Offset, bound.Unit = p.wholeNumber(p.next(), digits), letter
		return
	default:
		p.nextArg(m, into(&bound.Offset))
		p.exprFrom(levelOther)
	}
	if unit, ok := strideUnit(p.peek(0)); ok {
		p.next()
		bound.Unit = unit
	}
}

// cutUnit splits a length of time such as 5s. The unit is empty if there is none.
func cutUnit(text string) (digits, unit string) {
	for _, letter := range unitLetters {
		if last := len(text) - 1; last > 0 && text[last:] == letter {
			return text[:last], letter
		}
	}
	return text, ""
}

// wholeNumber returns the LONG that a token holds as text.
func (c *cursor) wholeNumber(t *token, text string) ast.Expr {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		c.failf(t, "%s is not a whole number of units", c.describe(t))
	}
	return &ast.Literal{Span: t.Span, Value: vec.IntValue(vec.Long, n)}
}
