package format

import (
	"encoding/hex"
	"math"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

// jsonEncoder writes each row as an object on a line of its own.
type jsonEncoder struct {
	keys    [][]byte // each with the punctuation around it
	inArray bool
	started bool
}

func newJSONEncoder(fields []vec.Field, inArray bool) *jsonEncoder {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	e := &jsonEncoder{inArray: inArray}
	// Of equal keys, a parser would keep only one.
	for i, name := range input.Complete(names) {
		var key []byte
		if i > 0 {
			key = append(key, ',')
		}
		e.keys = append(e.keys, append(appendJSONText(key, []byte(name)), ':'))
	}
	return e
}

func (e *jsonEncoder) begin(dst []byte) []byte {
	if e.inArray {
		return append(dst, '[')
	}
	return dst
}

func (e *jsonEncoder) row(dst []byte, b *vec.Batch, row int) []byte {
	if e.inArray && e.started {
		dst = append(dst, ",\n"...)
	}
	e.started = true
	dst = append(dst, '{')
	for i, v := range b.Cols {
		dst = appendJSONValue(append(dst, e.keys[i]...), v, row)
	}
	if e.inArray {
		return append(dst, '}')
	}
	return append(dst, "}\n"...)
}

func (e *jsonEncoder) end(dst []byte) []byte {
	if e.inArray {
		return append(dst, "]\n"...)
	}
	return dst
}

// appendJSONValue writes as a string what JSON has no form for: times, NaN,
// the infinities and the like.
func appendJSONValue(dst []byte, v *vec.Vector, row int) []byte {
	switch t := v.Type; {
	case v.IsNull(row):
		return append(dst, "null"...)
	case t.IsText():
		return appendJSONText(dst, v.Bytes(row))
	case t.IsArray():
		return fn.AppendArray(dst, v, row, appendJSONValue)
	case t == vec.Binary:
		return append(hex.AppendEncode(append(dst, `"\\x`...), v.Bytes(row)), '"')
	case t == vec.Bool, t.IsExact(), t.IsFloat() && math.Abs(v.Floats[row]) <= math.MaxFloat64:
		return fn.AppendText(dst, v, row)
	}
	return append(fn.AppendText(append(dst, '"'), v, row), '"')
}

func appendJSONText(dst, text []byte) []byte {
	dst = append(dst, '"')
	plain := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = appendEscape(append(dst, text[plain:i]...), rune(c))
		plain = i + 1
	}
	return append(append(dst, text[plain:]...), '"')
}

// appendEscape appends JSON's escape for a character below U+10000.
func appendEscape(dst []byte, r rune) []byte {
	const digits = "0123456789abcdef"
	switch r {
	case '"', '\\':
		return append(dst, '\\', byte(r))
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	}
	return append(dst, '\\', 'u', digits[r>>12&15], digits[r>>8&15], digits[r>>4&15], digits[r&15])
}
