package format

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

const (
	// A table holds rows back to measure them, up to either of these bounds.
	// Later rows stream, and widen a column when they must.
	measuredRows  = 1000
	measuredBytes = 1 << 20
	// maxColumnWidth keeps one long value from padding every other row. A
	// longer value is written whole, out of line with the rest.
	maxColumnWidth = 80
)

// tableEncoder aligns a result for people:
//
//	sym | price
//	----+------
//	ETH |  12.5
//	(1 row)
type tableEncoder struct {
	fields []vec.Field
	widths []int
	rows   int64

	// The cells not yet written, row by row: first the header.
	cells     []cell
	text      []byte
	streaming bool

	scratch []byte
}

type cell struct{ start, end, width int }

func newTableEncoder(fields []vec.Field) *tableEncoder {
	return &tableEncoder{fields: fields, widths: make([]int, len(fields))}
}

func (e *tableEncoder) begin(dst []byte) []byte {
	for i, f := range e.fields {
		e.hold(i, []byte(f.Name))
	}
	return dst
}

func (e *tableEncoder) row(dst []byte, b *vec.Batch, row int) []byte {
	for i, v := range b.Cols {
		if v.IsNull(row) {
			e.scratch = append(e.scratch[:0], "NULL"...)
		} else {
			e.scratch = fn.AppendText(e.scratch[:0], v, row)
		}
		e.hold(i, e.scratch)
	}
	e.rows++
	if e.streaming || e.rows >= measuredRows || len(e.text) >= measuredBytes {
		return e.release(dst)
	}
	return dst
}

func (e *tableEncoder) end(dst []byte) []byte {
	if dst = e.release(dst); e.rows == 1 {
		return append(dst, "(1 row)\n"...)
	}
	return fmt.Appendf(dst, "(%d rows)\n", e.rows)
}

// hold measures a value, escaping the characters that would move the cursor
// or command the terminal.
func (e *tableEncoder) hold(column int, value []byte) {
	c := cell{start: len(e.text)}
	for _, r := range vec.BytesString(value) {
		before := len(e.text)
		if unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			e.text = appendEscape(e.text, r)
			c.width += len(e.text) - before
		} else {
			e.text = utf8.AppendRune(e.text, r)
			c.width += runeWidth(r)
		}
	}
	c.end = len(e.text)
	e.cells = append(e.cells, c)
	e.widths[column] = max(e.widths[column], min(c.width, maxColumnWidth))
}

// runeWidth returns the terminal columns that r takes.
func runeWidth(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// release writes the rows that are held.
func (e *tableEncoder) release(dst []byte) []byte {
	for cells := e.cells; len(cells) > 0; cells = cells[len(e.fields):] {
		dst = e.appendLine(dst, cells[:len(e.fields)])
		if !e.streaming {
			dst, e.streaming = e.appendRule(dst), true
		}
	}
	e.cells, e.text = e.cells[:0], e.text[:0]
	return dst
}

var padding = strings.Repeat(" ", maxColumnWidth)

func (e *tableEncoder) appendLine(dst []byte, cells []cell) []byte {
	for i, c := range cells {
		if i > 0 {
			dst = append(dst, " | "...)
		}
		text, pad := e.text[c.start:c.end], padding[:max(0, e.widths[i]-c.width)]
		switch {
		case e.fields[i].Type.IsNumeric():
			dst = append(append(dst, pad...), text...)
		case i < len(cells)-1:
			dst = append(append(dst, text...), pad...)
		default:
			dst = append(dst, text...)
		}
	}
	return append(dst, '\n')
}

func (e *tableEncoder) appendRule(dst []byte) []byte {
	for i, w := range e.widths {
		if i > 0 {
			dst = append(dst, "-+-"...)
		}
		dst = append(dst, strings.Repeat("-", w)...)
	}
	return append(dst, '\n')
}
