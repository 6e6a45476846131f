package format

import (
	"bytes"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// csvEncoder writes NULL as an empty field, and empty text as "".
type csvEncoder struct {
	fields []vec.Field
	array  []byte // scratch
}

func (e *csvEncoder) begin(dst []byte) []byte {
	for i, f := range e.fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendCSVText(dst, []byte(f.Name))
	}
	return append(dst, '\n')
}

func (e *csvEncoder) row(dst []byte, b *vec.Batch, row int) []byte {
	for i, v := range b.Cols {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case v.IsNull(row):
		case v.Type.IsText():
			dst = appendCSVText(dst, v.Bytes(row))
		case v.Type.IsArray():
			e.array = fn.AppendText(e.array[:0], v, row)
			dst = appendCSVText(dst, e.array)
		default:
			dst = fn.AppendText(dst, v, row)
		}
	}
	return append(dst, '\n')
}

func (*csvEncoder) end(dst []byte) []byte { return dst }

var csvSpecial = [256]bool{',': true, '"': true, '\r': true, '\n': true}

func needsQuotes(text []byte) bool {
	for _, c := range text {
		if csvSpecial[c] {
			return true
		}
	}
	return len(text) == 0
}

func appendCSVText(dst, text []byte) []byte {
	if !needsQuotes(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for {
		i := bytes.IndexByte(text, '"')
		if i < 0 {
			return append(append(dst, text...), '"')
		}
		dst = append(append(dst, text[:i+1]...), '"')
		text = text[i+1:]
	}
}
