package output

import (
	"fmt"
	"math"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

// newJSON writes each row as an object on a line of its own.
func newJSON(o Options, fields []vec.Field) *text {
	t := &text{end: punctuate("}\n"), null: "null", columns: make([]textColumn, len(fields))}
	if o.Format == JSON {
		t.head, t.between, t.end, t.tail = "[", ",\n", punctuate("}"), "]\n"
	}
	opener := "{"
	for i, f := range distinctNames(fields) {
		t.columns[i].before = punctuate(string(appendJSONText([]byte(opener), []byte(f.Name))) + ":")
		t.columns[i].append, opener = jsonAppender(f.Type), ","
	}
	return t
}

// distinctNames renames the fields that a reader would take for earlier ones.
func distinctNames(fields []vec.Field) []vec.Field {
	names, renamed := make([]string, len(fields)), make([]vec.Field, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	for i, name := range input.Complete(names) {
		renamed[i] = vec.Field{Name: name, Type: fields[i].Type}
	}
	return renamed
}

// jsonAppender writes as a string what JSON has no form for: times, NaN, the
// infinities and the like.
func jsonAppender(t vec.Type) appender {
	plain := plainAppender(t)
	quoted := func(dst []byte, v *vec.Vector, row int) []byte {
		return append(plain(append(dst, '"'), v, row), '"')
	}
	switch {
	case t.IsArray():
		element := jsonAppender(t.Element())
		return func(dst []byte, v *vec.Vector, row int) []byte { return fn.AppendArray(dst, v, row, element) }
	case t.IsFloat():
		return func(dst []byte, v *vec.Vector, row int) []byte {
			if math.Abs(v.Floats[row]) <= math.MaxFloat64 {
				return plain(dst, v, row)
			}
			return quoted(dst, v, row)
		}
	case fn.IsBare(t):
		return plain
	case isTame(t):
		return quoted
	}
	return textAppender(t, jsonEscapes.specials, `"`, appendJSONText)
}

var jsonEscapes = func() *escaper {
	e := &escaper{specialsOf('"', '\\'), [128]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}}
	for c := range ' ' {
		if e.with[c] == "" {
			e.with[c] = fmt.Sprintf(`\u%04x`, c)
		}
	}
	return e
}()

func appendJSONText(dst, text []byte) []byte {
	return append(jsonEscapes.append(append(dst, '"'), text), '"')
}
