// Package parquet reads Parquet files of plain columns and lists. It is not public API.
//
// A chunk is one row group. A decoder holds one page of each wanted column at a
// time, and the column's dictionary. Values go from the page straight to vectors:
// plain text stays in the page, and text that the file codes stays coded. parquet-go
// decodes the metadata and the rarer encodings. It panics on some damaged files, so
// all reading runs under [protect].
package parquet

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

type source struct {
	input.Request
	names          *input.Names
	bytesAreBinary bool
	findings       []input.Finding
	// unsure holds the targets that a survey could learn something of.
	unsure map[int]bool
	// first is the footer of the first file, if the targets were inferred. To keep
	// all would take memory without bound.
	first *file
}

// Open reads files into the given targets or, if there are none, into the
// columns that any of them has. Unannotated bytes are text unless bytesAreBinary.
func Open(r input.Request, bytesAreBinary bool) (input.Source, error) {
	s := &source{Request: r, names: input.NewNames(r.Into), bytesAreBinary: bytesAreBinary, unsure: map[int]bool{}}
	if len(r.Into) > 0 {
		s.names.IgnoresExtra = r.IgnoreExtra
		return s, nil
	}
	for i := range r.Files {
		f, err := s.readFooter(i)
		if err != nil {
			return nil, err
		}
		s.first = cmp.Or(s.first, f)
		if s.addTargets(f); s.names.Len() > input.MaxColumns {
			return nil, fmt.Errorf("%s: %w", f.Name, input.ErrTooWide)
		}
	}
	s.findings, s.names.Sampled = make([]input.Finding, s.names.Len()), true
	for i := range s.Targets() {
		if s.makeTime(&s.Targets()[i]); r.Thorough() && s.unsure[i] {
			if err := s.survey(i); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *source) addTargets(f *file) {
	for _, c := range f.columns {
		i := s.names.FindExact(c.name)
		if i == input.Absent {
			i = s.names.Len()
			s.names.Add(input.Target{Name: c.name, Type: c.columnType()})
		} else if t := &s.Targets()[i]; widens(t.Type, c.columnType()) {
			t.Type = c.columnType()
		}
		s.unsure[i] = s.unsure[i] || !c.isList() && (c.bare || input.IsTime(c.typ))
	}
}

// makeTime changes the type of a target that the user says is a time.
func (s *source) makeTime(t *input.Target) {
	if s.MustBeTime(t.Name) && !input.IsTime(t.Type) {
		t.Type = s.Epochs.Of(t.Name).Type()
	}
	if s.IsTimestamp(t.Name) && t.Type == vec.Date {
		t.Type = vec.Timestamp
	}
}

func (s *source) Targets() []input.Target { return s.names.Targets() }

func (s *source) Findings() input.Findings { return input.Findings{Columns: s.findings} }

var errDamaged = errors.New("the file is damaged")

// protect turns a panic into an error.
func protect(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w (%v)", errDamaged, cause)
		}
	}()
	return f()
}

func (s *source) Cut(index int) (_ input.Cutter, err error) {
	f := s.first
	if index > 0 || f == nil {
		if f, err = s.readFooter(index); err != nil {
			return nil, err
		}
	}
	names := make([]string, len(f.columns))
	for i, c := range f.columns {
		names[i] = c.name
	}
	positions, err := s.names.Match(names)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return &cutter{chunk{file: f, targets: s.Targets(), positions: positions}}, nil
}

// chunk is a row group.
type chunk struct {
	*file
	targets   []input.Target
	positions []int // each target's column, or input.Absent
	group     int
	firstRow  int64
}

type cutter struct{ next chunk }

func (c *cutter) Next() (input.Chunk, error) {
	next := c.next
	if next.group == len(next.Groups) {
		return nil, nil
	}
	c.next.group, c.next.firstRow = next.group+1, next.firstRow+next.Groups[next.group].Rows
	return &next, nil
}

func (c *cutter) Offset() int64 {
	cut := c.next.firstRow
	return int64(float64(c.next.Info.Size()) * float64(cut) / float64(max(1, cut, c.next.Rows)))
}

func (*cutter) Close() error { return nil }
