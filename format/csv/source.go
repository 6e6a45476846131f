// Package csv reads delimited text, CSV and TSV, as people and programs really
// write it. It is not public API.
//
// Each file's head gives its dialect (sniff.go) and its header (layout.go). A
// sample of rows gives each column's reading: its type, and how its numbers or
// dates are spelled (infer.go). What could be read in two ways is an error that
// names the option that settles it.
//
// A cutter then divides the file into chunks of whole records, each of which
// belongs to the decoder that starts it. A batch's text points into its chunk.
package csv

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

// The rows sampled unless an option says otherwise. Types need more of them
// than spellings do, which each file of a load is sampled for.
const (
	typeSampleRows     = 20480
	spellingSampleRows = 2048
)

type source struct {
	options Options
	targets []input.Target
	names   *input.Names
	// inferred holds the readings of all files, if they gave the targets.
	inferred []reading
}

// Open reads files into the given targets or, if there are none, into columns
// inferred from the files.
func Open(paths []string, o Options, into []input.Target) (input.Source, error) {
	s := &source{options: o, targets: into}
	if len(into) > 0 {
		s.names = input.NewNames(into)
		return s, nil
	}
	if err := s.inferNames(paths); err != nil {
		return nil, err
	}
	var err error
	if s.inferred, err = s.infer(paths, typeSampleRows); err != nil {
		return nil, err
	}
	for i, r := range s.inferred {
		s.targets[i].Type = r.typ
	}
	return s, nil
}

func (s *source) Targets() []input.Target { return s.targets }

// inferNames takes the targets' names from the first file that is not empty.
// Their types stay NULL, for unknown.
func (s *source) inferNames(paths []string) error {
	for _, path := range paths {
		c, err := newCutter(path)
		if err != nil {
			return err
		}
		h, err := c.readLayout(s.options, nil)
		if err == nil && c.layout.width > 0 {
			s.nameTargets(c.layout, h)
		}
		if c.Close(); err != nil || s.names != nil {
			return err
		}
	}
	return fmt.Errorf("%s is empty, so its columns are unknown", paths[0])
}

func (s *source) nameTargets(l *layout, h *head) {
	names := make([]string, l.width)
	copy(names, l.header)
	// A delimiter at the end of every line adds no column.
	for l.header != nil && len(names) > 1 && names[len(names)-1] == "" && h.isEmptyColumn(len(names)-1) {
		names = names[:len(names)-1]
	}
	for _, name := range input.Complete(names) {
		s.targets = append(s.targets, input.Target{Name: name, Type: vec.Null})
	}
	s.names, s.options.Header = input.NewNames(s.targets), new(l.header != nil)
}

func (h *head) isEmptyColumn(i int) bool {
	return !slices.ContainsFunc(h.rows, func(r row) bool { return i < len(r.fields) && len(h.cell(r.fields[i])) > 0 })
}

// open returns a cutter at the first row of a file.
func (s *source) open(path string) (*cutter, error) {
	c, err := newCutter(path)
	if err != nil {
		return nil, err
	}
	h, err := c.readLayout(s.options, s.names)
	if err == nil {
		s.renameHeader(c.layout.header)
		err = c.bind(h, s.names)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// renameHeader gives empty and repeated names the names that inference would,
// where the targets have those.
func (s *source) renameHeader(header []string) {
	for i, name := range input.Complete(header) {
		if s.names.Find(name) != input.Absent {
			header[i] = name
		}
	}
}

func (s *source) Cut(path string) (input.Cutter, error) {
	readings := s.inferred
	if readings == nil {
		var err error
		if readings, err = s.infer([]string{path}, spellingSampleRows); err != nil {
			return nil, err
		}
	}
	c, err := s.open(path)
	if err != nil {
		return nil, err
	}
	c.layout.readings = readings
	return c, nil
}
