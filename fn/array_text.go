package fn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tsdb/tsdb/vec"
)

// ErrDimensions refuses an array of arrays.
var ErrDimensions = errors.New("an array of more than one dimension is not supported")

// spareElements spares printing and parsing, which keep no state, an allocation for each row.
var spareElements = sync.Pool{New: func() any { return new(vec.Vector) }}

// AppendArray appends a row of arrays as [a,b,null], with each element that is
// not NULL as the given function writes it.
func AppendArray(dst []byte, v *vec.Vector, row int, element func(dst []byte, v *vec.Vector, row int) []byte) []byte {
	elements := spareElements.Get().(*vec.Vector)
	defer spareElements.Put(elements)
	dst = append(dst, '[')
	for i := range elementsOf(elements, v, row).Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if elements.IsNull(i) {
			dst = append(dst, "null"...)
		} else {
			dst = element(dst, elements, i)
		}
	}
	return append(dst, ']')
}

// appendElement quotes all but numbers and BOOLEANs, with \ before " and \.
func appendElement(dst []byte, v *vec.Vector, row int) []byte {
	if IsBare(v.Type) {
		return AppendText(dst, v, row)
	}
	dst = append(dst, '"')
	start := len(dst)
	dst = AppendText(dst, v, row)
	if bytes.ContainsAny(dst[start:], `"\`) {
		text := slices.Clone(dst[start:])
		dst = dst[:start]
		for _, c := range text {
			if c == '"' || c == '\\' {
				dst = append(dst, '\\')
			}
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// arrayParser reads elements between brackets or braces. Each is bare, null, or
// in either kind of quotes.
func arrayParser(t vec.Type, parse func(*vec.Vector, []byte) error) func(*vec.Vector, []byte) error {
	return func(dst *vec.Vector, text []byte) error {
		list := bytes.TrimSpace(text)
		last := len(list) - 1
		if last < 1 || (list[0] != '[' || list[last] != ']') && (list[0] != '{' || list[last] != '}') {
			return badText(text, t, nil)
		}
		elements := spareElements.Get().(*vec.Vector)
		defer spareElements.Put(elements)
		elements.Reset(t.Element())
		if err := parseElements(elements, bytes.TrimSpace(list[1:last]), list[0] == '[', parse); err != nil {
			return fmt.Errorf("%w: %w", badText(text, t, nil), err)
		}
		dst.AppendArray(elements, 0, elements.Len())
		return nil
	}
}

var errElement = errors.New("expected elements between commas")

func parseElements(dst *vec.Vector, list []byte, brackets bool, parse func(*vec.Vector, []byte) error) (err error) {
	for more := len(list) > 0; more && err == nil; {
		var element, stray []byte
		switch list = bytes.TrimSpace(list); {
		case len(list) == 0 || list[0] == ',':
			return errElement
		case list[0] == '[' || list[0] == '{':
			return ErrDimensions
		case list[0] == '"' || list[0] == '\'' && brackets:
			if element, list, more = cutQuoted(list, brackets); !more {
				return errElement
			}
			if stray, list, more = bytes.Cut(list, []byte{','}); len(bytes.TrimSpace(stray)) > 0 {
				return errElement
			}
		default:
			element, list, more = bytes.Cut(list, []byte{','})
			if element = bytes.TrimSpace(element); bytes.EqualFold(element, []byte("null")) {
				dst.AppendNull()
				continue
			}
		}
		err = parse(dst, element)
	}
	return err
}

// cutQuoted cuts the quoted element that begins list. A backslash stands for
// what it does in JSON, if that is allowed and fits, or else for the next byte.
func cutQuoted(list []byte, allowJSON bool) (element, rest []byte, closed bool) {
	end, escaped := 1, false
	for ; end < len(list) && list[end] != list[0]; end++ {
		if list[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	switch {
	case end >= len(list):
		return nil, nil, false
	case !escaped:
		return list[1:end], list[end+1:], true
	}
	if text := ""; allowJSON && json.Unmarshal(list[:end+1], &text) == nil {
		return []byte(text), list[end+1:], true
	}
	for i := 1; i < end; i++ {
		if list[i] == '\\' {
			i++
		}
		element = append(element, list[i])
	}
	return element, list[end+1:], true
}
