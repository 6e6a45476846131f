package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/format/record"
)

// layout is all that is known of one file once its head has been read.
type layout struct {
	dialect
	firstLine     int      // of the header, or of the first row
	width         int      // the fields in each record; zero if the file has none
	header        []string // nil if there is none
	positions     []int    // each target's field, or input.Absent
	unused        []int    // the fields of no target, which must be empty
	keepsNullRows bool
	// padsWithQuotes says that a row of nothing but "" is a blank one.
	padsWithQuotes bool
	margins        *margins // nil if every line is taken for a row
}

// file is a file whose head is being read.
type file struct {
	*record.Cutter
	layout
	declared      bool // its targets are a table's
	allText       bool // and all are text, so digits are no sign that "" means nothing
	afterHeadless bool // they come from a file with no header
}

var (
	errHeader     = errors.New("this line may be a header or a row: say " + input.Say("header", "true") + " or " + input.Say("header", "false"))
	errLateHeader = errors.New("this line looks like a header, but the first file has none: name this file first, or say " +
		input.Say("header", "false") + " if the line is a row")
)

// readLayout finds the file's dialect and header, and stops at its first row.
// It returns the rows that it saw. names is nil if there are no targets yet, and
// width is zero unless the file is expected to have that many columns.
func (c *file) readLayout(o Options, names *input.Names, width int) (*head, error) {
	h, err := c.sniff(o, width)
	if err != nil {
		return nil, err
	}
	l := &c.layout
	l.dialect = *h.dialect
	if len(h.rows) == 0 {
		return h, nil
	}
	f := headerFinder{h, record.NewJudge(o.Values), names}
	if o.Skip == nil && (o.Header == nil || *o.Header) {
		// A file that gave the targets must show the same header as it did then.
		title, doubted := headerFinder{h, f.judge, nil}.titleRows()
		if width > 0 || doubted || f.targetsNamed(h.rows[title]) == 0 {
			title, doubted = f.titleRows()
		}
		switch {
		case !doubted:
		case o.Header != nil:
			title = 0
		default:
			return nil, c.ErrorAt(c.Line()+h.lines(h.rows[0].start), fmt.Errorf("this line may be a title or the header: say %s if it is a title, or %s",
				input.Say("skip", strconv.Itoa(c.Line()-1+h.lines(h.rows[title].start))), input.Say("header", "true")))
		}
		h.rows = h.rows[title:]
	}
	first := h.rows[0]
	line := c.Line() + h.lines(first.start)
	if first.malformed {
		h.pos = first.start
		_, err := h.fields(nil)
		return nil, c.ErrorAt(line, err)
	}
	if !utf8.Valid(h.data[first.start:first.end]) {
		return nil, c.ErrorAt(line, record.ErrNotUTF8)
	}
	isHeader := o.Header != nil && *o.Header
	if o.Header == nil {
		if isHeader, err = c.hasHeader(f); err != nil {
			return nil, c.ErrorAt(line, err)
		}
	}
	l.firstLine, l.width = line, len(first.fields)
	// A lone "" is how programs keep a NULL from being a blank line.
	l.padsWithQuotes = l.width > 1 && (h.quotesAll() || !c.allText && f.hasValues())
	if isHeader {
		l.header = h.names(first)
		if o.DoubtsMargins && !o.Values.AllVarchar {
			l.margins = f.margins()
		}
	}
	return h, nil
}

// hasHeader decides on the first row. A table's columns are sure, so only their
// names make a header. Inferred ones would take any line for a row, and turn to text.
func (c *file) hasHeader(f headerFinder) (bool, error) {
	if named := f.targetsNamed(f.rows[0]) > 0; named || c.declared {
		return named, nil
	}
	isHeader, err := f.looksLikeHeader()
	if c.afterHeadless && (isHeader || err != nil) {
		return false, errLateHeader
	}
	return isHeader, err
}

// quotesAll reports whether the first row is all in quotes, needed or not.
func (h *head) quotesAll() bool {
	if len(h.rows) == 0 {
		return false
	}
	fields := h.rows[0].fields
	isPlain := func(f field) bool {
		return f.End > f.Start && !bytes.ContainsAny(h.raw(f), "\"\r\n"+string(h.delimiter))
	}
	return !slices.ContainsFunc(fields, func(f field) bool { return !isQuoted(f) }) && slices.ContainsFunc(fields, isPlain)
}

// sniff reads enough of the file to know its dialect.
func (c *file) sniff(o Options, columns int) (*head, error) {
	c.Newline = sniffNewline(c.Head())
	skip := 0
	if o.Skip != nil {
		skip = *o.Skip
	} else if delimiter, ok := declaredDelimiter(c.Head()); ok && (o.Delimiter == 0 || o.Delimiter == delimiter) {
		skip, o.Delimiter = 1, delimiter
	}
	if err := c.SkipLines(skip); err != nil {
		return nil, err
	}
	for {
		c.EndLastLine()
		s := sniffer{o, c.Head(), c.AtEnd(), c.Marked, c.Newline, columns}
		if h := s.sniff(); len(h.rows) > 0 || c.AtEnd() {
			return h, nil
		}
		if err := c.Fill(); err != nil {
			return nil, err
		}
	}
}

// names reads a row as a header.
func (h *head) names(r row) []string {
	names := make([]string, len(r.fields))
	for i, f := range r.fields {
		names[i] = string(h.cell(f))
	}
	return names
}

// bind maps the file's fields to the targets, and moves past the header.
func (c *file) bind(h *head, names *input.Names) (err error) {
	l := &c.layout
	if l.width == 0 {
		c.Discard(len(c.Head()))
		return nil
	}
	first, line := h.rows[0], l.firstLine
	if l.header != nil {
		if l.positions, err = names.Match(l.header); err != nil {
			return c.ErrorAt(line, adviseOnHeader(err, line, names))
		}
		first.start = first.end
	} else {
		if l.width < names.Len() || h.filled(first.fields[names.Len():]) > 0 && !names.IgnoresExtra {
			err := l.widthError(h.data[first.start:first.end], l.width, names.Len())
			if c.declared && l.width > names.Len() {
				err = fmt.Errorf("%w, or %s to leave out the last fields", err, input.Say("ignore_extra", "true"))
			}
			return c.ErrorAt(line, err)
		}
		if len(h.empties) > 0 && len(h.empties[0].fields) == l.width {
			first = h.empties[0] // for the scanner to judge
		}
		for i := range names.Len() {
			l.positions = append(l.positions, i)
		}
	}
	for i := range l.width {
		if !slices.Contains(l.positions, i) && !names.IgnoresExtra {
			l.unused = append(l.unused, i)
		}
	}
	c.Discard(first.start)
	return nil
}

func adviseOnHeader(err error, line int, names *input.Names) error {
	if names.Sampled {
		return err
	}
	return fmt.Errorf("%w; to load by position instead, say %s and %s", err, input.Say("header", "false"), input.Say("skip", strconv.Itoa(line)))
}

func (l *layout) widthError(text []byte, found, expected int) error {
	advice := input.Say("delim", "") + " if that is the wrong separator"
	if l.doubtsQuotes {
		advice = input.Say("quote", `'"'`) + " if fields are quoted"
	}
	fields := "1 field"
	if expected != 1 {
		fields = fmt.Sprint(expected, " fields")
	}
	return fmt.Errorf("expected %s separated by %q but found %d in %s: say %s, or %s to pass over a title",
		fields, l.delimiter, found, input.Quote(record.Trim(text)), advice, input.Say("skip", ""))
}

// filled counts the fields that are not empty.
func (h *head) filled(fields []field) (n int) {
	for _, f := range fields {
		if len(h.cell(f)) > 0 {
			n++
		}
	}
	return n
}
