package output

import (
	"encoding/binary"
	"math/bits"

	"github.com/tsdb/tsdb/vec"
)

// appender appends a value that is not NULL. It may keep state, so it belongs
// to one goroutine.
type appender func(dst []byte, v *vec.Vector, row int) []byte

// text lays out rows in a text format, for one goroutine.
type text struct {
	head, tail string      // of the file
	between    string      // two rows
	end        punctuation // of each row
	null       string
	columns    []textColumn
}

type textColumn struct {
	before punctuation
	append appender

	values *vec.Vector // of the present batch
	flat   vec.Vector
}

func newText(o Options, fields []vec.Field) *text {
	switch o.Format {
	case JSON, JSONL:
		return newJSON(o, fields)
	case TSV:
		return newDelimited(o, fields, "\n", tsvAppender)
	case Spreadsheet:
		t := newDelimited(o, fields, "\r\n", spreadsheetDialect(o).appender)
		t.head = byteOrderMark + t.head
		return t
	}
	return newDelimited(o, fields, "\n", csvDialect(o).appender)
}

// newDelimited returns lines of fields, below a header that is written as a row
// of text would be.
func newDelimited(o Options, fields []vec.Field, end string, appenderOf func(vec.Type) appender) *text {
	t := &text{end: punctuate(end), null: *o.Null, columns: make([]textColumn, len(fields))}
	var header []byte
	names, appendName := vec.New(vec.Varchar), appenderOf(vec.Varchar)
	for i, f := range fields {
		c := &t.columns[i]
		if c.append = appenderOf(f.Type); i > 0 {
			c.before = punctuate(string(rune(o.Delimiter)))
		}
		names.AppendText([]byte(f.Name))
		header = appendName(c.before.append(header), names, i)
	}
	if !o.NoHeader {
		t.head = string(header) + end
	}
	return t
}

// take makes b the present batch.
func (t *text) take(b *vec.Batch) {
	for i := range t.columns {
		c := &t.columns[i]
		c.values = b.Cols[i].Flat(&c.flat)
	}
}

// appendRows appends rows lo to hi-1 of the present batch, which may be the first
// of their file.
func (t *text) appendRows(dst []byte, lo, hi int, first bool) []byte {
	for row := lo; row < hi; row++ {
		if t.between != "" && (row > lo || !first) {
			dst = append(dst, t.between...)
		}
		for i := range t.columns {
			c := &t.columns[i]
			if dst = c.before.append(dst); c.values.IsNull(row) {
				dst = append(dst, t.null...)
			} else {
				dst = c.append(dst, c.values, row)
			}
		}
		dst = t.end.append(dst)
	}
	return dst
}

// punctuation is fixed text. It is copied in a block of fixed size if it fits in
// one, which takes no call.
type punctuation struct {
	text  string
	block [16]byte
}

func punctuate(text string) (p punctuation) {
	p.text = text
	copy(p.block[:], text)
	return p
}

func (p *punctuation) append(dst []byte) []byte {
	if n := len(dst); len(p.text) <= len(p.block) && n+len(p.block) <= cap(dst) {
		*(*[16]byte)(dst[n : n+len(p.block)]) = p.block
		return dst[:n+len(p.text)]
	}
	return append(dst, p.text...)
}

// specials finds the bytes that a format cannot write as they are: two of its
// own, and the control characters. Each field is a byte, eight times over.
type specials struct{ a, b uint64 }

const eachByte = 0x0101010101010101

func specialsOf(a, b byte) specials { return specials{uint64(a) * eachByte, uint64(b) * eachByte} }

// index returns the place of the first special byte, or the length of text.
func (s specials) index(text []byte) int {
	if len(text) < 8 {
		for i, c := range text {
			if c < ' ' || c == byte(s.a) || c == byte(s.b) {
				return i
			}
		}
		return len(text)
	}
	last := len(text) - 8
	for i := 0; i < last; i += 8 {
		if found := s.mark(binary.LittleEndian.Uint64(text[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return last + bits.TrailingZeros64(s.mark(binary.LittleEndian.Uint64(text[last:])))/8
}

// copyPlain copies text, and reports whether it has no special byte. Both slices have
// room for a word.
func (s specials) copyPlain(dst, text []byte) bool {
	if len(text) < 8 {
		word := binary.LittleEndian.Uint64(text[:8])
		binary.LittleEndian.PutUint64(dst, word)
		return s.mark(word)<<(64-8*len(text)) == 0
	}
	var found uint64
	for at, last := 0, len(text)-8; at < len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[min(at, last):])
		binary.LittleEndian.PutUint64(dst[min(at, last):], word)
		found |= s.mark(word)
	}
	return found == 0
}

// mark sets the top bit of the first special byte, by the borrow of a
// subtraction. Later bytes may be marked falsely.
func (s specials) mark(word uint64) uint64 {
	return ((word - ' '*eachByte) | ((word ^ s.a) - eachByte) | ((word ^ s.b) - eachByte)) &^ word & (0x80 * eachByte)
}

// escaper replaces the special bytes of text.
type escaper struct {
	specials
	with [128]string // empty for a byte that stays
}

func (e *escaper) append(dst, text []byte) []byte {
	for {
		i := e.index(text)
		if i == len(text) {
			return append(dst, text...)
		}
		if with := e.with[text[i]]; with != "" {
			dst = append(append(dst, text[:i]...), with...)
		} else {
			dst = append(dst, text[:i+1]...)
		}
		text = text[i+1:]
	}
}
