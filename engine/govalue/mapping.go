package govalue

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// Slice is a user's slice of structs, or of pointers to structs.
type Slice struct {
	element reflect.Type
	first   unsafe.Pointer
	len     int
}

// SliceOf returns a view of rows, which it never changes.
func SliceOf[T any](rows []T) Slice {
	return Slice{reflect.TypeFor[T](), unsafe.Pointer(unsafe.SliceData(rows)), len(rows)}
}

// Batches returns the number of batches that the rows make.
func (s Slice) Batches() int { return (s.len + vec.BatchRows - 1) / vec.BatchRows }

// appendRecords appends the addresses of structs lo to hi-1.
func (s Slice) appendRecords(records []unsafe.Pointer, lo, hi int) ([]unsafe.Pointer, error) {
	size, indirect := int(s.element.Size()), s.element.Kind() == reflect.Pointer
	for i := lo; i < hi; i++ {
		record := unsafe.Add(s.first, i*size)
		if indirect {
			if record = *(*unsafe.Pointer)(record); record == nil {
				return nil, fmt.Errorf("rows[%d] is nil", i)
			}
		}
		records = append(records, record)
	}
	return records, nil
}

// Mapping says how a struct type fills a table's columns.
type Mapping struct {
	columns []table.Column
	time    int
	sources []source // by column
}

// source fills one column. Without a loader, it fills it with NULL.
type source struct {
	field
	loader
	cast     *fn.Scalar
	required bool
}

// mappings holds the latest Mapping of each type and table name.
var mappings sync.Map

type mappingKey struct {
	element reflect.Type
	table   string
}

// MapTo matches the fields of s's structs with a table's columns.
func (s Slice) MapTo(schema *table.Schema) (*Mapping, error) {
	key := mappingKey{s.element, schema.Name}
	if cached, ok := mappings.Load(key); ok {
		if m := cached.(*Mapping); m.time == schema.Time && slices.Equal(m.columns, schema.Columns) {
			return m, nil
		}
	}
	record := s.element
	if isOptional(record) {
		record = record.Elem()
	}
	if !isRecord(record) {
		return nil, fmt.Errorf("rows must be structs or pointers to structs, not %s", s.element)
	}
	m, err := newMapping(record, schema)
	if err == nil {
		mappings.Store(key, m)
	}
	return m, err
}

func newMapping(record reflect.Type, schema *table.Schema) (*Mapping, error) {
	names := make([]string, len(schema.Columns))
	for i, c := range schema.Columns {
		names[i] = c.Name
	}
	fields, at, err := matchFields(record, names)
	if err != nil {
		return nil, err
	}
	m := &Mapping{columns: schema.Columns, time: schema.Time, sources: make([]source, len(names))}
	for i, c := range m.columns {
		s := &m.sources[i]
		s.required = c.NotNull || i == m.time
		if f := slices.Index(at, i); f >= 0 {
			err = s.use(fields[f], destination{c.Type, i == m.time})
		} else if s.required {
			err = fmt.Errorf("it cannot be NULL, but %s has no field for it", record)
		}
		if err != nil {
			return nil, placeError(err, s.name, c.Name)
		}
	}
	return m, nil
}

func (s *source) use(f field, to destination) (err error) {
	s.field = f
	if s.loader, err = newLoader(f.typ, to); err == nil {
		s.cast, err = castFor(s.as, to.typ)
	}
	return err
}

// Encoder turns structs into batches of a table's columns.
type Encoder struct {
	*Mapping
	casts   []fn.Body // by column
	records []unsafe.Pointer
	uncast  vec.Vector
	batch   *vec.Batch
}

// NewEncoder returns an encoder for one goroutine to use.
func (m *Mapping) NewEncoder() *Encoder {
	e := &Encoder{Mapping: m, casts: make([]fn.Body, len(m.columns))}
	types := make([]vec.Type, len(m.columns))
	for i, s := range m.sources {
		types[i] = m.columns[i].Type
		if s.cast != nil {
			e.casts[i] = s.cast.New()
		}
	}
	e.batch = vec.NewBatch(types...)
	return e
}

// Encode returns one of the batches of the slice that was mapped, valid until
// the next call.
func (e *Encoder) Encode(rows Slice, batch int) (_ *vec.Batch, err error) {
	lo := batch * vec.BatchRows
	hi := min(lo+vec.BatchRows, rows.len)
	if e.records, err = rows.appendRecords(slices.Grow(e.records[:0], hi-lo), lo, hi); err != nil {
		return nil, err
	}
	for i, c := range e.columns {
		err := e.encodeColumn(i)
		if failed, ok := errors.AsType[*fn.RowError](err); ok {
			return nil, fmt.Errorf("rows[%d], %w", lo+failed.Row, placeError(failed.Err, e.sources[i].name, c.Name))
		} else if err != nil {
			return nil, placeError(err, e.sources[i].name, c.Name)
		}
	}
	e.batch.Rows, e.batch.Pos = hi-lo, int64(lo)
	return e.batch, nil
}

func (e *Encoder) encodeColumn(i int) error {
	s, out, typ := &e.sources[i], e.batch.Cols[i], e.columns[i].Type
	switch {
	case s.load == nil:
		out.Fill(vec.Value{Type: typ}, len(e.records))
		return nil
	case s.cast == nil:
		return s.loadAll(out, typ, e.records)
	}
	if err := s.loadAll(&e.uncast, s.as, e.records); err != nil {
		return err
	}
	return e.casts[i](out, []*vec.Vector{&e.uncast}, len(e.records))
}

func (s *source) loadAll(dst *vec.Vector, typ vec.Type, records []unsafe.Pointer) error {
	dst.Resize(typ, len(records)) // so that appending never has to grow it
	dst.Reset(typ)
	for row, record := range records {
		err := s.load(dst, unsafe.Add(record, s.offset))
		if err == nil && s.required && dst.IsNull(row) {
			err = errors.New("the column cannot be NULL")
		}
		if err != nil {
			return &fn.RowError{Row: row, Err: err}
		}
	}
	return nil
}
