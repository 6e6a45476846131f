package govalue

import (
	"encoding/binary"
	"reflect"
	"time"
	"unsafe"

	"github.com/tsdb/tsdb/vec"
)

// shortcut names a pair of Go type and column that is common enough to be
// appended without the calls through a loader, which would triple a row's cost.
type shortcut uint8

const (
	noShortcut shortcut = iota
	copyInt
	copyFloat
	copyText
	copyMicros
	copyNanos
)

// nanosSeconds is a number of seconds from 1970 that every timestamp can hold.
const nanosSeconds = 1 << 33

func shortcutFor(t reflect.Type, to vec.Type) shortcut {
	switch kind := t.Kind(); {
	case isValuer(t):
	case (kind == reflect.Int64 || kind == reflect.Int) && t.Size() == 8 && to.IsInteger():
		return copyInt
	case kind == reflect.Float64 && to == vec.Double:
		return copyFloat
	case kind == reflect.String && to.IsText():
		return copyText
	case isTime(t) && to == vec.Timestamp:
		return copyMicros
	case isTime(t) && to == vec.TimestampNS:
		return copyNanos
	}
	return noShortcut
}

// appendShort appends a row's columns from the given one on: the values in row,
// or if there are none the fields of record. It returns the first column that
// needs any care, such as an error, a repair or a NULL, for its loader to give.
func appendShort(dst []*vec.Vector, sources []source, column int, row []any, record unsafe.Pointer) int {
	for ; column < len(sources); column++ {
		v, s := dst[column], &sources[column]
		var src unsafe.Pointer
		if record != nil {
			src = unsafe.Add(record, s.offset)
		} else if s.boxed.holds(row[column]) {
			src = borrow(row[column])
		}
		if src == nil {
			return column
		}
		switch s.shortcut {
		case copyInt:
			x := *(*int64)(src)
			if x < s.least || x > s.greatest {
				return column
			}
			v.Ints = append(v.Ints, x)
		case copyFloat:
			v.Floats = append(v.Floats, *(*float64)(src))
		case copyText:
			text := vec.StringBytes(*(*string)(src))
			if len(text) > vec.InlineBytes {
				return column
			}
			prefix, rest := inlineWords(text)
			if (uint64(prefix)|rest)&notASCII != 0 {
				return column
			}
			v.Texts = append(v.Texts, vec.Header{Len: uint32(len(text)), Rest: rest})
			binary.LittleEndian.PutUint32(v.Texts[len(v.Texts)-1].Prefix[:], prefix)
		case copyMicros, copyNanos:
			t := (*time.Time)(src)
			seconds, nanos := t.Unix(), uint32(t.Nanosecond())
			if uint64(seconds+nanosSeconds) > 2*nanosSeconds {
				return column
			}
			x := seconds*1e9 + int64(nanos)
			if s.shortcut == copyMicros {
				if x = seconds*1e6 + int64(nanos/1e3); s.key && nanos%1e3 != 0 {
					return column
				}
			}
			v.Ints = append(v.Ints, x)
		default:
			return column
		}
		if v.MayHaveNulls() {
			v.MarkLastValid()
		}
	}
	return column
}

const notASCII = 0x8080808080808080

// inlineWords returns short text as the words of its header. Building them in
// registers lets one test stand for the validation of UTF-8.
func inlineWords(text []byte) (prefix uint32, rest uint64) {
	switch n := len(text); {
	case n >= 8:
		return binary.LittleEndian.Uint32(text), binary.LittleEndian.Uint64(text[n-8:]) >> (8 * (12 - n))
	case n >= 4:
		return binary.LittleEndian.Uint32(text), uint64(binary.LittleEndian.Uint32(text[n-4:])) >> (8 * (8 - n))
	}
	for i, c := range text {
		prefix |= uint32(c) << (8 * i)
	}
	return prefix, 0
}
