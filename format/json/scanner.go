package json

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/format/record"
)

// maxDepth is how deep a row's values may nest. It bounds the stack.
const maxDepth = 100

var (
	errDeep       = fmt.Errorf("values nest deeper than the limit of %d", maxDepth)
	errOpenArray  = errors.New("the array is never closed: the file is incomplete")
	errOpenObject = errors.New("the object is never closed")
)

// scanner reads objects. Its methods take the position at which to start, and
// return the one after what they read or, with an error, that of the fault.
type scanner struct {
	row     *record.Row
	isArray bool
	wrapper *wrapper // nil if there is none

	data    []byte
	marks   record.Marks // of what ends or interrupts a string
	inArray bool
	isLast  bool
	key     []byte
	leads   []lead // of the last row's members
}

func (s *scanner) Start(c *record.Chunk) {
	s.data, s.inArray, s.isLast = c.Data, s.isArray && !c.First || s.wrapper != nil, c.Last
	s.leads = s.leads[:0]
	s.marks = s.marks.Of(s.data, '"', '\\', '\n')
}

func (s *scanner) Record(cells []record.Cell, at int) ([]record.Cell, int, *record.Fault) {
	start, err := s.seekObject(at)
	switch {
	case err != nil && !s.inArray && s.wrapper != nil:
		return cells, 0, &record.Fault{Err: err, At: start}
	case err != nil:
		return cells, 0, s.fault(err, start, start)
	case start == len(s.data):
		return cells, start, nil
	}
	s.row.Begin(cells)
	end, err := s.readRow(start)
	if err != nil {
		return cells, 0, s.fault(err, start, end)
	}
	return s.row.End(), end, nil
}

// fault describes an error in the record at start, and finds the next record if it can.
func (s *scanner) fault(err error, start, at int) *record.Fault {
	f := &record.Fault{Err: err, At: at}
	if at > start && (at == len(s.data) || s.data[at] == '{' && s.data[at-1] == '\n') {
		f.Err, f.At = errOpenObject, start
	}
	if _, end, err := s.value(start, 0); err == nil {
		f.Next = end
	} else if !s.isArray {
		f.Next = s.nextUnindentedLine(start)
	}
	return f
}

func (s *scanner) nextUnindentedLine(at int) int {
	for at++; at < len(s.data); at++ {
		if s.data[at-1] == '\n' && !isSpace(s.data[at]) {
			break
		}
	}
	return min(at, len(s.data))
}

// seekObject passes what stands between rows.
func (s *scanner) seekObject(at int) (int, error) {
	for ; at < len(s.data); at++ {
		switch c := s.data[at]; {
		case c == '{' && s.inArray == s.isArray:
			return at, nil
		case isSpace(c), c == ',' && s.inArray == s.isArray:
		case c == ']' && s.wrapper != nil:
			s.inArray = false
			return s.closeWrapper(at + 1)
		case c == '[' && s.isArray && !s.inArray, c == ']' && s.inArray:
			s.inArray = c == '['
		case s.inArray != s.isArray:
			return at, s.expected("nothing after the array", at)
		default:
			return at, s.expected("an object, as each row must be", at)
		}
	}
	if s.isLast && s.inArray {
		return max(at-1, 0), errOpenArray
	}
	return at, nil
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

// token passes spaces, and returns the next byte: zero at the end.
func (s *scanner) token(at int) (byte, int) {
	for ; at < len(s.data); at++ {
		if c := s.data[at]; !isSpace(c) {
			return c, at
		}
	}
	return 0, at
}

func (s *scanner) expected(what string, at int) error {
	const shown = 30
	found, _, _ := bytes.Cut(s.data[at:min(at+shown, len(s.data))], []byte{'\n'})
	return fmt.Errorf("not valid JSON: expected %s, but found %s", what, input.Quote(bytes.ToValidUTF8(found, nil)))
}

// object passes an object, from its opening brace or any comma between its members.
func (s *scanner) object(at, depth int) (_ int, err error) {
	for more := true; more; {
		var key record.Cell
		if key, at, err = s.keyAfter(at); err != nil || key.Kind == 0 {
			break
		}
		if _, at, err = s.value(at, depth+1); err != nil {
			break
		}
		at, more, err = s.separator(at)
	}
	return at, err
}

// keyAfter reads from a brace or a comma through a key and its colon or, with no key,
// through the end of the object.
func (s *scanner) keyAfter(at int) (key record.Cell, _ int, err error) {
	c, at := s.token(at + 1)
	switch {
	case c == '}':
		return key, at + 1, nil
	case c != '"':
		return key, at, s.expected("a key in double quotes", at)
	}
	if key, at, err = s.text(at); err != nil {
		return key, at, err
	}
	if c, at = s.token(at); c != ':' {
		return key, at, s.expected("a colon", at)
	}
	return key, at + 1, nil
}

// separator finds the comma after a member, or passes the end of the object.
func (s *scanner) separator(at int) (_ int, isComma bool, _ error) {
	switch c, at := s.token(at); c {
	case ',':
		return at, true, nil
	case '}':
		return at + 1, false, nil
	default:
		return at, false, s.expected("a comma or }", at)
	}
}

func (s *scanner) name(key record.Cell) []byte {
	if !key.Escaped {
		return key.In(s.data)
	}
	s.key = unescape(s.key[:0], key.In(s.data))
	return s.key
}

// list reads an array, and returns the kind that its elements make it.
func (s *scanner) list(at, depth int) (record.Kind, int, error) {
	kind := record.NumberList | record.TextList
	c, at := s.token(at + 1)
	for first := true; c != ']' || !first; first = false {
		element, end, err := s.value(at, depth+1)
		if err != nil {
			return 0, end, err
		}
		switch element.Kind {
		case record.Null:
		case record.Number:
			kind &= record.NumberList
		case record.String:
			kind &= record.TextList
		default:
			kind = 0
		}
		if c, at = s.token(end); c == ']' {
			break
		} else if c != ',' {
			return 0, at, s.expected("a comma or ]", at)
		}
		at++
	}
	return kind | record.Nested, at + 1, nil
}

func (s *scanner) value(at, depth int) (_ record.Cell, end int, err error) {
	c, at := s.token(at)
	var kind record.Kind
	switch rest := s.data[at:]; {
	case c == '"':
		return s.text(at)
	case c == 'n' && bytes.HasPrefix(rest, []byte("null")):
		kind, end = record.Null, at+len("null")
	case c == 't' && bytes.HasPrefix(rest, []byte("true")):
		kind, end = record.Truth, at+len("true")
	case c == 'f' && bytes.HasPrefix(rest, []byte("false")):
		kind, end = record.Truth, at+len("false")
	case c != '{' && c != '[':
		if kind, end = record.Number, at+record.NumberLength(rest); end == at {
			err = s.expected("a value", at)
		}
	case depth > maxDepth:
		end, err = at, errDeep
	case c == '{':
		kind = record.Nested
		end, err = s.object(at, depth)
	default:
		kind, end, err = s.list(at, depth)
	}
	return record.Cell{Start: uint32(at), End: uint32(end), Kind: kind}, end, err
}
