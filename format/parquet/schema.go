package parquet

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/vec"
)

// column is one of a file's top-level columns.
type column struct {
	name string
	leaf int // its place among a row group's column chunks
	meaning
}

// meaning says what a column's stored values stand for. Those of a list are its elements.
type meaning struct {
	typ      vec.Type
	kind     format.Type
	width    int // of a plain value in bytes, if all have one
	unsigned bool
	millis   bool
	// bare says that bytes have no annotation, and so are what their target is.
	bare bool

	max maxLevels
	// emptyList is the definition level of one. Below it a list is NULL.
	emptyList uint32
	// unsupported says why the column cannot be read. Its type is then VARCHAR,
	// so that a query of other columns still binds.
	unsupported error
}

func columnsOf(root *node, bytesAreBinary bool) ([]column, error) {
	switch {
	case len(root.children) == 0:
		return nil, errors.New("the file has no columns")
	case len(root.children) > input.MaxColumns:
		return nil, input.ErrTooWide
	}
	names := make([]string, len(root.children))
	for i, n := range root.children {
		names[i] = strings.ToValidUTF8(n.Name, "\ufffd")
	}
	columns := make([]column, len(names))
	for i, name := range input.Complete(names) {
		top := root.children[i]
		leaf := top.values()
		if leaf == nil {
			columns[i] = column{name: name, meaning: unsupported("nested type (a map, a struct or a list of such)")}
			continue
		}
		m := meaningOf(leaf.SchemaElement, bytesAreBinary)
		if m.unsupported == nil {
			m.max, m.emptyList = leaf.max, top.max.defined-top.max.repeats
		}
		columns[i] = column{name, leaf.index, m}
	}
	return columns, nil
}

func (m *meaning) isList() bool { return m.max.repeats > 0 }

// columnType returns the type of the column's rows.
func (m *meaning) columnType() vec.Type {
	if m.isList() {
		return vec.ArrayOf(m.typ)
	}
	return m.typ
}

func unsupported(what string) meaning {
	return meaning{typ: vec.Varchar, unsupported: fmt.Errorf("the Parquet %s is not supported", what)}
}

// meaningOf reads a leaf's type and its annotation.
func meaningOf(e *format.SchemaElement, bytesAreBinary bool) meaning {
	m := meaning{kind: e.Type.V, width: plainWidths[e.Type.V]}
	if m.kind == format.FixedLenByteArray {
		if m.width = int(e.TypeLength.V); m.width <= 0 {
			return unsupported(fmt.Sprintf("type of %d bytes", m.width))
		}
	}
	logical := annotation(e)
	if logical == nil && e.ConvertedType.Valid {
		if m.typ = vec.Interval; e.ConvertedType.V == deprecated.Interval && m.kind == format.FixedLenByteArray && m.width == 12 {
			return m
		}
		return unsupported(fmt.Sprintf("converted type %d of %s", e.ConvertedType.V, m.kind))
	}
	isInteger, isBytes := m.kind == format.Int32 || m.kind == format.Int64, m.kind == format.ByteArray || m.kind == format.FixedLenByteArray
	var fits bool
	switch l := logical.(type) {
	case nil:
		m.typ, fits = plainTypes[m.kind]
		if m.bare = isBytes; isBytes && bytesAreBinary {
			m.typ = vec.Binary
		}
	case *format.DecimalType:
		m.typ = vec.DecimalOf(int(l.Precision), int(l.Scale))
		fits = 0 <= l.Scale && l.Scale <= l.Precision && l.Precision <= vec.MaxDigits && m.typ.Known() && (isBytes || isInteger && !m.typ.InBytes())
	case *format.UUIDType:
		m.typ, fits = vec.UUID, m.kind == format.FixedLenByteArray && m.width == 16
	case *format.StringType, *format.EnumType, *format.JsonType:
		m.typ, fits = vec.Varchar, isBytes
	case *format.IntType:
		m.typ, m.unsigned, fits = integerType(l), !l.IsSigned, isInteger
	case *format.DateType:
		m.typ, fits = vec.Date, m.kind == format.Int32
	case *format.TimestampType:
		unit := l.Unit.Value.Duration()
		m.typ, m.millis, fits = vec.Timestamp, unit == time.Millisecond, m.kind == format.Int64
		if unit == time.Nanosecond {
			m.typ = vec.TimestampNS
		}
	case *format.Float16Type:
		m.typ, fits = vec.Float, m.kind == format.FixedLenByteArray && m.width == 2
	}
	switch {
	case fits:
		return m
	case logical == nil:
		return unsupported(fmt.Sprintf("type %d", m.kind))
	}
	return unsupported("type " + logical.String())
}

var plainTypes = map[format.Type]vec.Type{
	format.Boolean: vec.Bool, format.Int32: vec.Int, format.Int64: vec.Long, format.Int96: vec.TimestampNS,
	format.Float: vec.Float, format.Double: vec.Double, format.ByteArray: vec.Varchar, format.FixedLenByteArray: vec.Varchar,
}

var plainWidths = map[format.Type]int{format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8}

// integerType returns the narrowest type that holds an annotation's range or,
// for 64 unsigned bits, the lower half of it.
func integerType(t *format.IntType) vec.Type {
	bits := int(t.BitWidth)
	if !t.IsSigned {
		bits++
	}
	switch {
	case bits <= 8:
		return vec.Byte
	case bits <= 16:
		return vec.Short
	case bits <= 32:
		return vec.Int
	}
	return vec.Long
}
