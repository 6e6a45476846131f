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
	start int       // of the next statement in text
	end   endFinder // of that statement, counting from its start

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
		rest := s.text.String()[s.start:]
		switch found := s.end.find(rest); {
		case s.end.pos > maxBytes:
			return "", errTooLong
		case found:
			statement := s.take(s.end.pos)
			if s.pass(len(";")); statement != "" {
				return statement, nil
			}
		case s.err == nil:
			s.read()
		case blankLength(rest) < len(rest) && errors.Is(s.err, io.EOF):
			return s.take(len(rest)), nil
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
	return blankLength(rest) < len(rest)
}

// blankLength returns the length of the spaces and comments that start a text.
func blankLength(text string) (n int) {
	for {
		kind, length := scan(text[n:])
		if kind != tokenSpace {
			return n
		}
		n += length
	}
}

// take passes n bytes, and returns them from their first token on.
func (s *Splitter) take(n int) string {
	text := s.text.String()[s.start:][:n]
	blank := blankLength(text)
	s.pass(blank)
	if blank < n {
		s.last = s.next
	}
	s.pass(n - blank)
	s.end = endFinder{}
	return text[blank:]
}

// pass is done with n bytes.
func (s *Splitter) pass(n int) {
	passed := s.text.String()[s.start:][:n]
	if end := strings.LastIndexByte(passed, '\n'); end >= 0 {
		s.next = Place{s.next.Line + strings.Count(passed, "\n"), 1}
		passed = passed[end+1:]
	}
	s.next.Column += utf8.RuneCountInString(passed)
	s.start += n
}

// read drops the text that is done with, and appends one read.
func (s *Splitter) read() {
	if s.start > 0 {
		rest := s.text.String()[s.start:]
		s.text.Reset()
		s.text.WriteString(rest)
		s.start = 0
	}
	var n int
	n, s.err = s.r.Read(s.chunk)
	s.text.Grow(n) // doubles, where Write would add a quarter
	s.text.Write(s.chunk[:n])
}
