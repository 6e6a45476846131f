// Package parquet reads Parquet files of plain columns and lists through
// parquet-go's page API. It is not public API.
//
// A chunk is one row group. A decoder holds one page of each wanted column at
// a time, and the column's dictionary: text that the file codes stays coded.
// Every call into parquet-go runs under [protect], as it panics on some
// damaged files.
package parquet

import (
	"errors"
	"fmt"
	"os"

	pq "github.com/parquet-go/parquet-go"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

type source struct {
	targets        []input.Target
	names          *input.Names
	bytesAreBinary bool
	// inferred says that the targets are the files' own columns, so that
	// values may widen but never change.
	inferred bool
}

// Open reads files into the given targets or, if there are none, into the
// columns that any of them has. Unannotated bytes are text unless bytesAreBinary.
func Open(paths []string, bytesAreBinary bool, into []input.Target) (input.Source, error) {
	s := &source{targets: into, bytesAreBinary: bytesAreBinary, inferred: len(into) == 0}
	s.names = input.NewNames(into)
	if !s.inferred {
		return s, nil
	}
	for _, path := range paths {
		f, err := s.readFooter(path)
		if err != nil {
			return nil, err
		}
		if s.addTargets(f); len(s.targets) > input.MaxColumns {
			return nil, fmt.Errorf("%s: %w", path, errTooWide)
		}
	}
	return s, nil
}

var errTooWide = fmt.Errorf("more than %d columns, which is the limit", input.MaxColumns)

func (s *source) addTargets(f *file) {
	known := len(s.targets)
	for _, c := range f.columns {
		if i := s.names.FindExact(c.name); i == input.Absent {
			s.targets = append(s.targets, input.Target{Name: c.name, Type: c.columnType()})
		} else if widens(s.targets[i].Type, c.columnType()) {
			s.targets[i].Type = c.columnType()
		}
	}
	if len(s.targets) > known {
		s.names = input.NewNames(s.targets)
	}
}

// widens reports whether each value of one type is the same in another, or an error.
func widens(from, to vec.Type) bool {
	switch {
	case from.IsArray() && to.IsArray():
		return widens(from.Element(), to.Element())
	case from.IsDecimal() && to.IsDecimal():
		common, _ := fn.Common(from, to)
		return common == to
	}
	return from <= to &&
		(from.IsInteger() && to.IsInteger() || from.IsFloat() && to.IsFloat() || input.IsTime(from) && input.IsTime(to))
}

func (s *source) Targets() []input.Target { return s.targets }

// file is a file's footer. It is shared by decoders, which open the file for
// themselves.
type file struct {
	path      string
	info      os.FileInfo
	footer    *pq.File
	columns   []column
	positions []int // each target's column, or input.Absent
}

// readBytes is the buffer of each column being read: a few pages' headers, and
// less than would add up over a thousand columns.
const readBytes = 32 << 10

func (s *source) readFooter(path string) (*file, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	f := &file{path: path}
	if f.info, err = handle.Stat(); err != nil {
		return nil, err
	}
	err = protect(func() (err error) {
		f.footer, err = pq.OpenFile(handle, f.info.Size(),
			pq.SkipPageIndex(true), pq.SkipBloomFilters(true), pq.ReadBufferSize(readBytes))
		if err != nil {
			return fmt.Errorf("not a Parquet file, or its footer is damaged or of a form that is not supported: %w", err)
		}
		f.columns, err = columnsOf(f.footer, s.bytesAreBinary)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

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

func (s *source) Cut(path string) (input.Cutter, error) {
	f, err := s.readFooter(path)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(f.columns))
	for i, c := range f.columns {
		names[i] = c.name
	}
	if f.positions, err = s.names.Match(names); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &cutter{file: f}, nil
}

// chunk is a row group.
type chunk struct {
	*file
	group    int
	firstRow int64
}

type cutter struct {
	*file
	groups int
	rows   int64
}

func (c *cutter) Next() (input.Chunk, error) {
	groups := c.footer.RowGroups()
	if c.groups == len(groups) {
		return nil, nil
	}
	next := &chunk{c.file, c.groups, c.rows}
	c.rows += groups[c.groups].NumRows()
	c.groups++
	return next, nil
}

func (c *cutter) Offset() int64 {
	return int64(float64(c.info.Size()) * float64(c.rows) / float64(max(1, c.rows, c.footer.NumRows())))
}

func (*cutter) Close() error { return nil }
