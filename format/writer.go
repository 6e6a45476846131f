package format

import (
	"io"

	"github.com/tsdb/tsdb/vec"
)

// Style is a format that results can be written in: Table, CSV, JSON or JSONL.
type Style = Format

// ParseStyle finds a style by its name.
func ParseStyle(name string) (Style, error) { return parseFormat(name, Table, CSV, JSON, JSONL) }

// encoder appends the parts of a result in one style.
type encoder interface {
	begin(dst []byte) []byte
	row(dst []byte, b *vec.Batch, row int) []byte
	end(dst []byte) []byte
}

// flushBytes is enough output to make a system call's cost vanish.
const flushBytes = 64 << 10

// Writer writes one result, buffered. After a failure it writes nothing more.
type Writer struct {
	out     io.Writer
	encoder encoder
	buf     []byte
	err     error
}

// NewWriter starts a result with the given fields.
func NewWriter(w io.Writer, style Style, fields []vec.Field) *Writer {
	var e encoder
	switch style {
	case CSV:
		e = &csvEncoder{fields: fields}
	case JSON, JSONL:
		e = newJSONEncoder(fields, style == JSON)
	default:
		e = newTableEncoder(fields)
	}
	return &Writer{out: w, encoder: e, buf: e.begin(nil)}
}

// Write adds the rows of b, and keeps no reference to it.
func (w *Writer) Write(b *vec.Batch) error {
	for row := 0; row < b.Rows && w.err == nil; row++ {
		if w.buf = w.encoder.row(w.buf, b, row); len(w.buf) >= flushBytes {
			w.flush()
		}
	}
	return w.err
}

// Close ends the result and flushes it. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.buf = w.encoder.end(w.buf)
	w.flush()
	return w.err
}

func (w *Writer) flush() {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
}
