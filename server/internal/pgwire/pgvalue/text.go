package pgvalue

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// textAppender departs from tsdb's own text only where clients would not read that.
func textAppender(t vec.Type) Appender {
	switch {
	case t.IsInteger():
		return func(dst []byte, v *vec.Vector, row int) []byte { return strconv.AppendInt(dst, v.Ints[row], 10) }
	case t == vec.Bool:
		return func(dst []byte, v *vec.Vector, row int) []byte { return append(dst, "ft"[v.Ints[row]&1]) }
	case t == vec.Date:
		return func(dst []byte, v *vec.Vector, row int) []byte {
			return withEra(calendar.AppendDate(dst, v.Ints[row]), len(dst))
		}
	case t.IsTimestamp():
		return timestampTextAppender("")
	case t == vec.Interval:
		return appendIntervalText
	case t.IsArray():
		return arrayTextAppender(t.Element(), textAppender(t.Element()))
	}
	return fn.AppendText
}

// micros returns a timestamp of either precision in PostgreSQL's, rounded down.
func micros(v *vec.Vector, row int) int64 {
	x := v.Ints[row]
	if v.Type != vec.TimestampNS {
		return x
	}
	return x/1e3 + x%1e3>>63
}

// timestampTextAppender writes 2024-03-04 09:30:00.25, and then an offset that may be empty.
func timestampTextAppender(offset string) Appender {
	return func(dst []byte, v *vec.Vector, row int) []byte {
		start := len(dst)
		dst = calendar.AppendTime(dst, micros(v, row), 1e3)
		dst[len(dst)-len("T09:30:00.000000Z")] = ' '
		end := len(dst) - len("Z")
		for dst[end-1] == '0' {
			end--
		}
		if dst[end-1] == '.' {
			end--
		}
		return withEra(append(dst[:end], offset...), start)
	}
}

const beforeChrist = " BC"

// withEra rewrites the time at dst[start:] if its year is before 1, which
// PostgreSQL counts backwards with no year 0.
func withEra(dst []byte, start int) []byte {
	if dst[start] != '-' && string(dst[start:start+4]) != "0000" {
		return dst
	}
	digits, rest, _ := bytes.Cut(bytes.TrimPrefix(dst[start:], []byte("-")), []byte("-"))
	year, _ := strconv.Atoi(string(digits))
	return fmt.Appendf(dst[:start], "%04d-%s%s", year+1, string(rest), beforeChrist)
}

func appendIntervalText(dst []byte, v *vec.Vector, row int) []byte {
	start := len(dst)
	dst = fn.AppendText(dst, v, row)
	if at := bytes.Index(dst[start:], []byte("month")); at >= 0 {
		dst = slices.Delete(dst, start+at+len("mon"), start+at+len("month"))
	}
	return dst
}

// arrayTextAppender writes {a,"b c",NULL}.
func arrayTextAppender(element vec.Type, value Appender) Appender {
	elements := new(vec.Vector)
	var text []byte
	return func(dst []byte, v *vec.Vector, row int) []byte {
		elements.Reset(element)
		elements.AppendElements(v.Bytes(row))
		dst = append(dst, '{')
		for i := range elements.Len() {
			if i > 0 {
				dst = append(dst, ',')
			}
			if elements.IsNull(i) {
				dst = append(dst, "NULL"...)
			} else {
				text = value(text[:0], elements, i)
				dst = appendElement(dst, text)
			}
		}
		return append(dst, '}')
	}
}

func appendElement(dst, text []byte) []byte {
	if len(text) > 0 && !bytes.ContainsAny(text, "{},\"\\ \t\n\r\v\f") && !bytes.EqualFold(text, []byte("null")) &&
		text[0] != '[' && len(bytes.TrimSpace(text)) == len(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

// textReader reads all that SQL reads as a t, and PostgreSQL's other spellings.
func textReader(t vec.Type) Reader {
	parse := fn.Parser(t)
	switch {
	case isTime(t):
		return func(dst *vec.Vector, text []byte) error { return parse(dst, plainTime(text)) }
	case t == vec.IPv4:
		return func(dst *vec.Vector, text []byte) error { return parse(dst, bytes.TrimSuffix(text, []byte("/32"))) }
	}
	return parse
}

func isTime(t vec.Type) bool { return t == vec.Date || t.IsTimestamp() }

// plainTime rewrites a year before Christ, and drops the offset that JDBC puts
// after a date.
func plainTime(text []byte) []byte {
	if len(text) > len("2024-03-04 ") && text[10] == ' ' && (text[11] == '+' || text[11] == '-') {
		return text[:10]
	}
	if text, ok := bytes.CutSuffix(text, []byte(beforeChrist)); ok {
		digits, rest, _ := bytes.Cut(text, []byte("-"))
		if year, err := strconv.Atoi(string(digits)); err == nil && year > 0 {
			return fmt.Appendf(nil, "-%04d-%s", year-1, rest)
		}
	}
	return text
}
