package json

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/format/record"
)

// wrapper is an object around the array of rows, as in {"data": [...]}.
type wrapper struct {
	keys []string // that lead to the array
	// named says that the user chose the array, so all else may be left out.
	named bool
	// hasMore says that other members come before the array.
	hasMore bool
	start   int // after the array's bracket; zero until that is found
}

func (w *wrapper) path() string { return strings.Join(w.keys, ".") }

func (w *wrapper) doubt() error {
	path := strings.Trim(input.Quote(w.path()), `"`)
	return fmt.Errorf("the rows may be those of the array \"%s\", but the file holds more: say %s to load only those, or %s for a row of each outer object",
		path, input.Say("record_path", "'"+path+"'"), input.Say("record_path", "''"))
}

// unwrap moves past all that precedes the rows of a wrapper, and returns nil if
// the file has none.
func (s syntax) unwrap(c *record.Cutter, columns *record.Columns) (*wrapper, error) {
	if s.path != nil && *s.path == "" {
		return nil, nil
	}
	w, err := findWrapper(c, s.path)
	switch {
	case err != nil:
		return nil, err
	case w == nil && s.path != nil:
		return nil, c.ErrorAt(1, fmt.Errorf("%s names no array in the first object: %q", input.Say("record_path", ""), *s.path))
	case w == nil, !w.named && columns.Declared() && columns.Find(w.keys[0]) != input.Absent:
		return nil, nil
	}
	if c.Discard(w.start); w.hasMore && !w.named {
		return nil, c.ErrorAt(c.Line(), w.doubt())
	}
	return w, nil
}

// findWrapper reads until the first object has shown its array, or has ended.
func findWrapper(c *record.Cutter, path *string) (*wrapper, error) {
	for {
		w, want := &wrapper{named: path != nil}, ""
		if w.named {
			want = *path
		}
		s := &scanner{}
		s.Start(&record.Chunk{Data: c.Head()})
		first, at := s.token(0)
		if first != '{' || !w.named && s.holdsSeveral(at) {
			return nil, nil
		}
		// What is not valid is for the scanner of rows to report.
		if _, _ = s.search(w, at, want); w.start > 0 {
			return w, nil
		}
		if c.AtEnd() || new(cutter).wholeRecords(s.data) > 0 {
			return nil, nil
		}
		if err := c.Fill(); err != nil {
			return nil, err
		}
	}
}

// holdsSeveral reports whether anything follows the object at a position.
func (s *scanner) holdsSeveral(at int) bool {
	if _, end, err := s.value(at, 0); err == nil {
		_, next := s.token(end)
		return next < len(s.data)
	}
	return lastLineBetweenObjects(s.data) > 0
}

// search reads an object as far as w's array: that at the rest of a path if w is
// named, or else the first of objects.
func (s *scanner) search(w *wrapper, at int, path string) (int, error) {
	for c := byte(','); c == ','; c, at = s.token(at) {
		if c, at = s.token(at + 1); c != '"' {
			break
		}
		cell, end, err := s.text(at)
		if c, at = s.token(end); err != nil || c != ':' {
			return at, errOpenObject
		}
		key := string(s.name(cell))
		rest, leads := strings.CutPrefix(path, key+".")
		w.keys = append(w.keys, key)
		switch c, at = s.token(at + 1); {
		case c == '[' && (w.named && key == path || !w.named && s.opensRows(w, at)):
			w.start = at + 1
		case c == '{' && (leads || !w.named) && len(w.keys) < maxDepth:
			at, err = s.search(w, at, rest)
		default:
			_, at, err = s.value(at, len(w.keys))
		}
		if err != nil || w.start > 0 {
			return at, err
		}
		w.keys, w.hasMore = w.keys[:len(w.keys)-1], true
	}
	if c, _ := s.token(at); c != '}' {
		return at, errOpenObject
	}
	return at + 1, nil
}

// opensRows reports whether an array starts with an object, or is empty and all
// that the file holds.
func (s *scanner) opensRows(w *wrapper, at int) bool {
	c, at := s.token(at + 1)
	return c == '{' || c == ']' && !w.hasMore && len(bytes.TrimLeft(s.data[at+1:], "}"+spaces)) == 0
}

// closeWrapper reads all that follows the array of rows.
func (s *scanner) closeWrapper(at int) (_ int, err error) {
	var c byte
	for range s.wrapper.keys {
		switch c, at = s.token(at); {
		case c == '}':
			at++
		case c != ',':
			return at, s.expected("a comma or }", at)
		case !s.wrapper.named:
			return at, s.wrapper.doubt()
		default:
			if at, err = s.object(at, 0); err != nil {
				return at, err
			}
		}
	}
	if _, at = s.token(at); at < len(s.data) || !s.isLast {
		return at, fmt.Errorf("more follows the object around the rows, which must be alone in its file unless you say %s", input.Say("record_path", "''"))
	}
	return at, nil
}
