package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

type decoder struct {
	*source
	wanted  []int
	readers []reader
	scratch scratch

	chunk  *chunk
	handle *input.Handle // nil between chunks
	row    int64         // the next, counted from the start of the file
	left   int64         // rows in the chunk
}

// reader reads one column as its target's type.
type reader struct {
	columnReader
	target  *input.Target
	convert fn.Body // nil if the values need no change
	raw     vec.Vector
	flat    vec.Vector
}

func (s *source) NewDecoder(wanted []int) input.Decoder {
	d := &decoder{source: s, wanted: wanted, readers: make([]reader, len(wanted))}
	for i, target := range wanted {
		d.readers[i].target, d.readers[i].pages.scratch = &s.Targets()[target], &d.scratch
	}
	return d
}

func (d *decoder) Start(next input.Chunk) (err error) {
	if err := d.Close(); err != nil {
		return err
	}
	c := next.(*chunk)
	d.chunk, d.row, d.left = c, c.firstRow, c.Groups[c.group].Rows
	if len(d.wanted) == 0 {
		return nil
	}
	if d.handle, err = c.Open(); err != nil {
		return err
	}
	if now, err := d.handle.Stat(); err != nil || now.Size() != c.Info.Size() || !now.ModTime().Equal(c.Info.ModTime()) {
		return fmt.Errorf("%s changed while it was being read", c.Name)
	}
	for i, target := range d.wanted {
		if position := c.positions[target]; position != input.Absent {
			r := &d.readers[i]
			if err := d.open(r, &c.columns[position]); err != nil {
				return d.columnError(r, err)
			}
		}
	}
	return nil
}

func (d *decoder) open(r *reader, c *column) (err error) {
	if c.unsupported != nil {
		return c.unsupported
	}
	r.meaning = c.meaning
	r.adopt(r.target)
	if r.convert, err = d.conversion(r.columnType(), r.target); err != nil {
		return err
	}
	stored := &d.chunk.Groups[d.chunk.group].Chunks[c.leaf]
	if slots := stored.Meta.Values; slots < d.left || slots > d.left && !r.isList() {
		return fmt.Errorf("%w: the column and its row group differ in length", errDamaged)
	}
	r.lists.start(stored.Meta.Values)
	return r.pages.open(d.handle, stored)
}

// adopt reads stored values straight as their target's type, where that loses less.
func (m *meaning) adopt(target *input.Target) {
	to := target.Type
	if m.isList() && to.IsArray() {
		to = to.Element()
	}
	switch {
	case m.kind == format.Int96 && to == vec.Timestamp && !target.Key, m.typ.IsText() && to.IsText():
		m.typ = to
	case m.bare && (to == vec.Binary || to == vec.UUID && m.kind == format.FixedLenByteArray):
		m.typ = vec.Binary
	}
}

func (d *decoder) Next(b *vec.Batch) error {
	if d.left == 0 {
		return d.Close()
	}
	n := int(min(d.left, vec.BatchRows))
	for i, v := range b.Cols {
		r := &d.readers[i]
		if err := protect(func() error { return r.fill(v, n) }); err != nil {
			return d.columnError(r, err)
		}
	}
	b.Rows = n
	d.row, d.left = d.row+int64(n), d.left-int64(n)
	return nil
}

func (r *reader) fill(dst *vec.Vector, n int) (err error) {
	switch {
	case r.pages.chunk == nil:
		dst.Fill(vec.Value{Type: r.target.Type}, n)
	case r.convert == nil:
		err = r.read(dst, n)
	default:
		if err = r.read(&r.raw, n); err == nil {
			err = r.convert(dst, []*vec.Vector{r.raw.Flat(&r.flat)}, n)
		}
	}
	if err != nil || !r.target.NotNull {
		return err
	}
	if row := firstNull(dst, n); row < n {
		return &fn.RowError{Row: row, Err: input.ErrNull}
	}
	return nil
}

func firstNull(v *vec.Vector, n int) int {
	if !v.MayHaveNulls() {
		return n
	}
	return v.Valid.Next(0, n, false)
}

func (d *decoder) columnError(r *reader, err error) error {
	place := d.chunk.Name
	if bad, ok := errors.AsType[*fn.RowError](err); ok {
		place, err = fmt.Sprintf("%s, row %d", place, d.row+int64(bad.Row)+1), bad.Err
	}
	if len(d.Into) == 0 && (errors.Is(err, errBinary) || errors.Is(err, errInt96) || errors.Is(err, input.ErrNull)) {
		err = input.Misfit(err)
	}
	return fmt.Errorf("%s, column %q: %w", place, r.target.Name, err)
}

func (d *decoder) Size() int {
	size := len(d.scratch.packed) + d.scratch.size()
	for i := range d.readers {
		r := &d.readers[i]
		size += r.size() + r.raw.Size() + r.flat.Size()
	}
	return size
}

func (d *decoder) Close() error {
	for i := range d.readers {
		d.readers[i].close()
	}
	d.scratch.packed.release()
	handle := d.handle
	if d.handle, d.left = nil, 0; handle == nil {
		return nil
	}
	return handle.Close()
}
