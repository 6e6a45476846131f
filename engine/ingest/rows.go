// Package ingest stores line protocol in tables, which it creates and extends as
// their names appear. It is not public API.
//
// It works in two steps. [Rows.Read] decodes a stream in the types that it was
// sent in, with no regard to any table, and keeps only the values that are there.
// [Rows.AddTo] then fits those to the tables of a transaction. So no transaction
// waits for a client, and one that loses a race is repeated without the stream.
// A [Writer] takes both steps, and commits.
package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/format/line"
	"github.com/tsdb/tsdb/format/record"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
)

const (
	// maxLineBytes bounds one line.
	maxLineBytes = 16 << 20
	// MaxNameBytes bounds the name of a new table or column.
	MaxNameBytes = 255
	// maxNames bounds the tables and columns that one set of rows may name, each of
	// which takes about nameBytes, which is far more than its line.
	maxNames  = 100_000
	nameBytes = 512

	// chunkBytes are read at once. More would leave the L2 cache before they are decoded.
	chunkBytes = 128 << 10
	// maxForesight bounds how far [Options.Bytes] is trusted ahead of what has come.
	maxForesight = 32
)

// Options adjust how lines are read and stored.
type Options struct {
	// Precision is the unit of a line's timestamp that has no suffix. Zero is nanoseconds.
	Precision input.Unit
	// No table is created in a database that has Tables, and no column in a table
	// that has Columns. Zero is no limit.
	Tables, Columns int
	// Bytes, if known, is the length of the stream. It only spares allocations.
	Bytes int64
}

// LineError says why a line cannot be stored.
type LineError struct {
	// Line counts from one. A line end within a value starts no new line.
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Unwrap returns the cause.
func (e *LineError) Unwrap() error { return e.Err }

// Rows are decoded lines, for any number of tables. They count against the
// engine's memory limit until they are closed, and belong to one goroutine.
type Rows struct {
	// Now is given to the lines read next that have no timestamp. It starts as the present.
	Now time.Time

	options Options
	memory  *memory.Account

	measurements []*measurement
	named        map[string]*measurement // by each spelling, and in lower case
	names        int
	lines, rows  int
	bytes        int64 // read so far
	held         int   // counted in memory

	*scratch // while reading
	last     *measurement
	pending  []*measurement // those that may have cells
}

// scratch is what reading needs, and rows do not keep.
type scratch struct {
	parser line.Parser
	buffer []byte
	data   []byte // the part of buffer that the parser has
	text   []byte
}

var scratches = sync.Pool{New: func() any {
	return &scratch{parser: line.Parser{Wire: true}, buffer: newBuffer(chunkBytes)}
}}

func newBuffer(size int) []byte { return make([]byte, size, size+record.Overread) }

// NewRows returns no rows yet.
func NewRows(e *engine.Engine, o Options) *Rows {
	o.Precision = cmp.Or(o.Precision, input.Nanos)
	r := &Rows{options: o, memory: e.NewAccount(), Now: time.Now(), named: map[string]*measurement{}}
	r.memory.SetFrugal(true) // clients can send again, and must leave room for commits
	return r
}

// Close releases the rows.
func (r *Rows) Close() { r.memory.Close() }

// Len returns the number of rows.
func (r *Rows) Len() int { return r.rows }

// Lines returns the number of lines read, with comments and blank ones.
func (r *Rows) Lines() int { return r.lines }

// Read adds the lines of a stream, whose last needs no end. After an error the
// rows can only be closed.
func (r *Rows) Read(from io.Reader) error {
	r.scratch = scratches.Get().(*scratch)
	defer func() {
		if len(r.buffer) == chunkBytes {
			scratches.Put(r.scratch)
		}
		r.scratch = nil
	}()
	return guard.Run(func() error { return r.read(from) })
}

func (r *Rows) read(from io.Reader) error {
	for kept := 0; ; {
		n, final, err := fill(from, r.buffer[kept:])
		if err != nil {
			return err
		}
		r.data, r.bytes = r.buffer[:kept+n], r.bytes+int64(n)
		used, err := r.decode(final)
		// Cells are of earlier lines, so their errors come first.
		if err = cmp.Or(r.flushAll(), err); err != nil || final {
			return err
		}
		if used == 0 {
			if err := r.widen(); err != nil {
				return err
			}
		}
		kept = copy(r.buffer, r.data[used:])
	}
}

// fill is [io.ReadFull], which could not tell the end of a stream from a stream's
// own report that it was cut short.
func fill(from io.Reader, buffer []byte) (n int, final bool, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = from.Read(buffer[n:])
		n += more
	}
	if err == io.EOF { //nolint:errorlint // which readers never wrap
		return n, true, nil
	}
	return n, false, err
}

// widen makes room for a line that fills the buffer.
func (r *Rows) widen() error {
	size := len(r.buffer)
	if size >= maxLineBytes {
		return &LineError{r.lines + 1, fmt.Errorf("it is longer than the limit of %d MiB, or has a string that is never closed", maxLineBytes>>20)}
	}
	r.buffer = newBuffer(2 * size)
	return r.hold(size)
}

// hold counts memory. Rows that would not fit however long they waited are an [ErrTooMany].
func (r *Rows) hold(bytes int) error {
	if bytes <= 0 {
		return nil
	}
	if r.held += bytes; int64(r.held) > r.memory.Limit()/2 {
		return ErrTooMany
	}
	return r.memory.Reserve(bytes)
}

// ErrTooMany refuses rows that should be sent in parts.
var ErrTooMany = errors.New("the rows take more than half the memory limit: send fewer at once")

// decode locates the values in r.data, and returns how much of it is done with.
// Unless that is final, a line that reaches its end may go on, so is left.
func (r *Rows) decode(final bool) (used int, err error) {
	p := &r.parser
	for p.Reset(r.data); !p.Done(); used = p.Offset() {
		m, isPoint := r.follow(), false
		if m == nil {
			isPoint, err = p.Next()
		}
		if p.Done() && !final {
			if m != nil {
				m.cells = m.cells[:len(m.cells)-len(m.shape.Slots)]
			}
			return used, nil
		}
		if r.lines++; err != nil {
			return used, &LineError{r.lines, err}
		}
		if isPoint {
			m, err = r.learn()
		}
		if err == nil && m != nil {
			err = r.accept(m)
		}
		if err != nil {
			return used, err
		}
	}
	return used, nil
}

// follow reads a line that has the shape of its measurement's last, or returns nil.
func (r *Rows) follow() *measurement {
	if m := r.last; m != nil && m.follow(&r.parser) {
		return m
	}
	if m := r.named[string(r.parser.Upcoming())]; m != nil && m != r.last && m.follow(&r.parser) {
		return m
	}
	return nil
}

// accept makes a row of the line whose cells m has just been given.
func (r *Rows) accept(m *measurement) error {
	r.last, r.rows, m.lines = m, r.rows+1, append(m.lines, uint32(r.lines))
	if !m.listed {
		m.listed, r.pending = true, append(r.pending, m)
	}
	if len(m.cells) >= tileCells {
		return r.flush(m)
	}
	return nil
}

func (r *Rows) flushAll() (err error) {
	for _, m := range r.pending {
		m.listed, err = false, cmp.Or(err, r.flush(m))
	}
	r.pending = r.pending[:0]
	return err
}

// measurementOf returns the measurement of the point last read.
func (r *Rows) measurementOf() (*measurement, error) {
	return lookUp(r, r.named, r.parser.Measurement, func(name string) *measurement {
		m := &measurement{name: name, firstLine: r.lines, named: map[string]*column{}, time: column{line: r.lines}}
		r.measurements = append(r.measurements, m)
		return m
	})
}

// lookUp finds or makes what a name stands for, in any letter case.
func lookUp[T any](r *Rows, named map[string]*T, c record.Cell, create func(name string) *T) (*T, error) {
	spelled := r.unescape(c)
	if found := named[string(spelled)]; found != nil {
		return found, nil
	}
	if r.names++; r.names > maxNames {
		return nil, &LineError{r.lines, fmt.Errorf("more than %d tables and columns are named at once", maxNames)}
	}
	name := string(spelled)
	folded := strings.ToLower(name)
	if named[folded] == nil {
		named[folded] = create(name)
	}
	named[name] = named[folded]
	return named[name], r.hold(nameBytes + len(name))
}

// unescape returns the value of a cell, which is valid until the next call.
func (s *scratch) unescape(c record.Cell) []byte {
	if !c.Escaped {
		return c.In(s.data)
	}
	s.text = s.parser.Append(s.text[:0], c)
	return s.text
}
