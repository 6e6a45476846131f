package govalue

import (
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
func (s Slice) Batches() int { return vec.BatchCount(s.len) }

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
	schema  table.Schema
	sources []source // by column
}

// source fills one column. Without a loader, it fills it with NULL.
type source struct {
	field
	loader
	destination
	cast *fn.Scalar

	boxed           boxedType // if it is for values in interfaces
	shortcut        shortcut
	least, greatest int64 // of an integer column
}

func newSource(f field, to destination) (s source, err error) {
	s = source{field: f, destination: to, shortcut: shortcutFor(f.typ, to.typ)}
	s.least, s.greatest = to.typ.Range()
	if s.loader, err = newLoader(f.typ, to); err == nil {
		s.cast, err = castFor(s.as, to)
	}
	return s, err
}

// maxMappings is how many schemas a type's mappings are kept for. With more, finding
// one would cost as much as making it.
const maxMappings = 16

// mappings holds a []*Mapping for each [reflect.Type], the latest first. No slice changes.
var mappings sync.Map

// MapTo matches the fields of s's structs with a table's columns.
func (s Slice) MapTo(schema *table.Schema) (*Mapping, error) {
	cached, _ := mappings.Load(s.element)
	known, _ := cached.([]*Mapping)
	if i := slices.IndexFunc(known, func(m *Mapping) bool { return SameRules(&m.schema, schema) }); i >= 0 {
		return known[i], nil
	}
	record, err := recordIn(s.element)
	if err != nil {
		return nil, err
	}
	m, err := newMapping(record, schema)
	if err == nil {
		mappings.Store(s.element, append([]*Mapping{m}, known[:min(len(known), maxMappings-1)]...))
	}
	return m, err
}

// recordIn returns the struct that a row's type is, or points to.
func recordIn(row reflect.Type) (reflect.Type, error) {
	record := row
	if isOptional(record) {
		record = record.Elem()
	}
	if !isRecord(record) {
		return nil, fmt.Errorf("rows must be structs or pointers to structs, not %s", row)
	}
	return record, nil
}

// SameRules reports whether Go values convert alike for two schemas.
func SameRules(a, b *table.Schema) bool {
	return a.Time == b.Time && slices.Equal(a.Columns, b.Columns) && slices.Equal(a.DedupKeys, b.DedupKeys)
}

func columnNames(schema *table.Schema) []string {
	names := make([]string, len(schema.Columns))
	for i, c := range schema.Columns {
		names[i] = c.Name
	}
	return names
}

func newMapping(record reflect.Type, schema *table.Schema) (*Mapping, error) {
	names := columnNames(schema)
	fields, at, err := matchFields(record, names)
	if err != nil {
		return nil, err
	}
	m := &Mapping{schema: *schema, sources: make([]source, len(names))}
	for i, name := range names {
		to := destinationOf(schema, i)
		if f := slices.Index(at, i); f >= 0 {
			m.sources[i], err = newSource(fields[f], to)
		} else if to.required {
			err = fmt.Errorf("it cannot be NULL, but %s has no field for it", record)
		}
		if err != nil {
			return nil, placeError(err, m.sources[i].name, name)
		}
	}
	return m, nil
}
