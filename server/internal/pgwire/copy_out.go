package pgwire

import (
	"math"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/server/internal/pgwire/pgvalue"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/vec"
)

// copyOut carries out COPY TO STDOUT. Each row is one message, as clients expect.
func (c *conn) copyOut(p *portal, s *ast.CopyOut) (int64, error) {
	o, err := newCopyOptions(s.Source, s.Options)
	if err != nil {
		return 0, err
	}
	if err := c.open(p); err != nil {
		return 0, err
	}
	fields := p.result.fields
	c.send(&pgproto3.CopyOutResponse{OverallFormat: byte(o.format), ColumnFormatCodes: o.columnFormats(len(fields))})
	send := c.copyLinesOut
	if o.format == pgvalue.Binary {
		send = c.copyTuplesOut
	}
	rows, err := send(p, &o)
	if err == nil {
		c.send(&pgproto3.CopyDone{})
	}
	return rows, err
}

// copyTuplesOut puts the header in the first message that has anything else, as
// PostgreSQL does: clients that read a row from each message rely on it.
func (c *conn) copyTuplesOut(p *portal, _ *copyOptions) (int64, error) {
	header := append([]byte(binarySignature), make([]byte, 8)...)
	tuple := pgvalue.NewTuple(p.result.fields, formats{pgvalue.Binary}.of, pgvalue.Dialect{})
	rows, err := c.sendRows(p, math.MaxInt64, func(dst []byte, columns []*vec.Vector, row int) []byte {
		start := len(dst)
		dst, header = append(beginMessage(dst, 'd'), header...), nil
		return endMessage(tuple.Append(dst, columns, row), start)
	})
	if err == nil {
		c.send(&pgproto3.CopyData{Data: append(header, 0xff, 0xff)})
	}
	return rows, err
}

func (c *conn) copyLinesOut(p *portal, o *copyOptions) (int64, error) {
	w := newLineWriter(o, p.result.fields)
	if o.header {
		var line []byte
		for i, f := range p.result.fields {
			line = w.appendEnd(w.appendField(line, []byte(f.Name)), i)
		}
		c.send(&pgproto3.CopyData{Data: line})
	}
	return c.sendRows(p, math.MaxInt64, w.appendRow)
}

// lineWriter writes rows in the formats text and csv.
type lineWriter struct {
	*copyOptions
	values []pgvalue.Appender
	// special has, for each byte that cannot stand as it is, what follows its backslash.
	special [256]byte
	text    []byte
}

func newLineWriter(o *copyOptions, fields []vec.Field) *lineWriter {
	w := &lineWriter{copyOptions: o}
	for _, f := range fields {
		value := pgvalue.NewAppender(f.Type, pgvalue.Text)
		if f.Type == vec.TimestampNS { // a copy loses no digits
			value = fn.AppendText
		}
		w.values = append(w.values, value)
	}
	w.special[o.delimiter] = o.delimiter
	if w.special['\n'], w.special['\r'] = 'n', 'r'; o.csv {
		w.special[o.quote] = o.quote
		return w
	}
	for i, c := range []byte(controls) {
		w.special[c] = controlLetters[i]
	}
	w.special['\\'] = '\\'
	return w
}

// The format text writes each of these controls as a backslash and its letter.
const controls, controlLetters = "\b\f\n\r\t\v", "bfnrtv"

func (w *lineWriter) appendRow(dst []byte, columns []*vec.Vector, row int) []byte {
	start := len(dst)
	dst = beginMessage(dst, 'd')
	for i, v := range columns {
		if v.IsNull(row) {
			dst = append(dst, w.null...)
		} else {
			w.text = w.values[i](w.text[:0], v, row)
			dst = w.appendField(dst, w.text)
		}
		dst = w.appendEnd(dst, i)
	}
	return endMessage(dst, start)
}

func (w *lineWriter) appendEnd(dst []byte, column int) []byte {
	if column == len(w.values)-1 {
		return append(dst, '\n')
	}
	return append(dst, w.delimiter)
}

func (w *lineWriter) appendField(dst, text []byte) []byte {
	var found byte
	for _, c := range text {
		found |= w.special[c]
	}
	switch {
	case w.csv && (found != 0 || string(text) == w.null || string(text) == endMarker):
		return w.appendQuoted(dst, text)
	case found == 0:
		return append(dst, text...)
	}
	for _, c := range text {
		if letter := w.special[c]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

func (w *lineWriter) appendQuoted(dst, text []byte) []byte {
	dst = append(dst, w.quote)
	for _, c := range text {
		if c == w.quote || c == w.escape {
			dst = append(dst, w.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, w.quote)
}
