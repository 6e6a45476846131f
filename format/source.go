// Package format reads CSV, TSV and Parquet files as batches, and writes
// batches as results for people and programs. It is not public API.
//
// A [Source] is a set of files with known fields. It is immutable and holds no
// open file, so a plan may keep it. Reading has two stages: a [Reader] cuts
// the files into chunks, serially and cheaply, and any number of [Decoder]s,
// one to a goroutine, turn chunks into batches. Memory is bounded by the
// chunks in hand, whatever the size of the files.
package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/format/csv"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/format/parquet"
	"github.com/tsdb/tsdb/vec"
)

// Target is a column of the table that files are loaded into.
type Target = input.Target

// Source is a set of files, read as one table.
type Source struct {
	format Format
	paths  []string
	sizes  []int64
	input  input.Source
}

// Open finds the files that match the patterns, and infers their fields.
func Open(patterns []string, o Options) (*Source, error) { return OpenFor(patterns, o, nil) }

// OpenFor finds the files that match the patterns, to be read as exactly the
// given columns.
func OpenFor(patterns []string, o Options, into []Target) (*Source, error) {
	s := &Source{}
	if len(patterns) == 0 {
		return nil, errors.New("no file to read")
	}
	for _, pattern := range patterns {
		if err := s.addMatches(pattern); err != nil {
			return nil, err
		}
	}
	s.format = cmp.Or(o.Format, formatOf(s.paths[0]))
	var err error
	switch {
	case s.format != Parquet:
		o.text.Flavor = flavors[s.format]
		s.input, err = csv.Open(s.paths, o.text, into)
	case o.text != csv.Options{}:
		err = errors.New("the only option for Parquet files is binary_as_string")
	default:
		s.input, err = parquet.Open(s.paths, o.bytesAreBinary, into)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// addMatches adds the file of that very name or, failing that, the files that
// the pattern matches, sorted.
func (s *Source) addMatches(pattern string) error {
	paths := []string{pattern}
	if _, err := os.Stat(pattern); errors.Is(err, fs.ErrNotExist) || err != nil && strings.ContainsAny(pattern, "*?") {
		if paths, err = filepath.Glob(pattern); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
		slices.Sort(paths)
	}
	before := len(s.paths)
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil:
			return err
		case info.Mode().IsRegular():
			s.paths, s.sizes = append(s.paths, path), append(s.sizes, info.Size())
		case !info.IsDir():
			return fmt.Errorf("%s is a pipe or a device, which cannot be read twice: save it to a file first", path)
		case path == pattern:
			return fmt.Errorf("%s is a directory: name its files, as in %q", path, filepath.Join(path, "*"))
		}
	}
	if len(s.paths) == before {
		return fmt.Errorf("no file matches %q: %w", pattern, fs.ErrNotExist)
	}
	return nil
}

// extension returns the part of a name that tells its format.
func extension(path string) string {
	path = strings.ToLower(path)
	if ext := filepath.Ext(path); ext == ".gz" || ext == ".zst" || ext == ".zstd" {
		path = strings.TrimSuffix(path, ext)
	}
	return filepath.Ext(path)
}

func formatOf(path string) Format {
	switch extension(path) {
	case ".csv":
		return CSV
	case ".tsv", ".tab":
		return TSV
	case ".parquet":
		return Parquet
	}
	if startsWith(path, "PAR1") {
		return Parquet
	}
	return Auto
}

func startsWith(path, magic string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, len(magic))
	_, err = io.ReadFull(file, head)
	return err == nil && string(head) == magic
}

var flavors = map[Format]csv.Flavor{Auto: csv.ByDelimiter, CSV: csv.CSV, TSV: csv.TSV}

// Fields returns the columns of the rows that s yields.
func (s *Source) Fields() []vec.Field {
	targets := s.input.Targets()
	fields := make([]vec.Field, len(targets))
	for i, t := range targets {
		fields[i] = vec.Field{Name: t.Name, Type: t.Type}
	}
	return fields
}

// String describes s for EXPLAIN.
func (s *Source) String() string {
	text := fmt.Sprintf("%s '%s'", cmp.Or(s.format, CSV), s.paths[0])
	if len(s.paths) > 1 {
		text += fmt.Sprintf(" and %d more", len(s.paths)-1)
	}
	return text
}
