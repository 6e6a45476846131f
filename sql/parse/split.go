package parse

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// Splitter cuts a stream of SQL into statements, without parsing them. It
// belongs to one goroutine.
type Splitter struct {
	r     io.Reader
	err   error // r's, which waits until the text before it is used up
	chunk []byte
	text  strings.Builder
	start int // of the next statement in text
	pos   int // of the first token not yet scanned

	next, last Place // of text[start], and of the statement last returned
}

// Place is a position in a stream. Both counts start at 1, and columns count
// characters.
type Place struct{ Line, Column int }

// NewSplitter returns a Splitter of r.
func NewSplitter(r io.Reader) *Splitter {
	return &Splitter{r: r, chunk: make([]byte, 64<<10), next: Place{1, 1}}
}

// Next returns the next statement, from its first token to just before its
// semicolon, as soon as that arrives. The last statement needs no semicolon, and
// empty ones are skipped. After the last, the error is [io.EOF].
func (s *Splitter) Next() (string, error) {
	for {
		if text, ok := s.cut(); ok {
			return text, nil
		}
		rest := s.text.String()[s.start:]
		switch {
		case len(rest) > maxBytes:
			return "", errTooLong
		case s.err == nil:
			s.read()
		case rest != "" && errors.Is(s.err, io.EOF):
			s.last = s.next
			s.pass()
			return rest, nil
		default:
			return "", s.err
		}
	}
}

// Place returns where the statement that Next last returned begins.
func (s *Splitter) Place() Place { return s.last }

// Unfinished reports whether Next is waiting for the rest of a statement or of
// a comment. It is for the reader to call, when it is asked for another line.
func (s *Splitter) Unfinished() bool {
	rest := s.text.String()[s.start:]
	if rest == "" {
		return false
	}
	kind, _ := scan(rest)
	return kind != tokenSpace
}

// pass is done with the text that has been scanned.
func (s *Splitter) pass() {
	passed := s.text.String()[s.start:s.pos]
	if end := strings.LastIndexByte(passed, '\n'); end >= 0 {
		s.next = Place{s.next.Line + strings.Count(passed, "\n"), 1}
		passed = passed[end+1:]
	}
	s.next.Column += utf8.RuneCountInString(passed)
	s.start = s.pos
}

// cut scans what has arrived for the end of a statement.
func (s *Splitter) cut() (statement string, ok bool) {
	text := s.text.String()
	for s.pos < len(text) {
		kind, length := scan(text[s.pos:])
		at, semicolon := s.pos, text[s.pos] == ';'
		if s.err == nil && !semicolon && (at+length == len(text) || !utf8.FullRuneInString(text[at:])) {
			break // the token may go on in the next read
		}
		s.pos += length
		switch {
		case at == s.start && (semicolon || kind == tokenSpace):
			s.pass()
		case semicolon:
			statement, s.last = text[s.start:at], s.next
			s.pass()
			return statement, true
		}
	}
	return "", false
}

// read drops the text that is done with, and appends one read.
func (s *Splitter) read() {
	if s.start > 0 {
		rest := s.text.String()[s.start:]
		s.text.Reset()
		s.text.WriteString(rest)
		s.start, s.pos = 0, s.pos-s.start
	}
	var n int
	n, s.err = s.r.Read(s.chunk)
	s.text.Write(s.chunk[:n])
}
