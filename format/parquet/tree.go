package parquet

import (
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// node is a group or a leaf of a schema.
type node struct {
	*format.SchemaElement
	children []*node
	index    int // among the leaves, if it is one
	max      maxLevels
}

// maxLevels counts, on the way down to a node, those that repeat and those that may be missing.
type maxLevels struct{ repeats, defined uint32 }

func (n *node) isLeaf() bool { return n.Type.Valid && len(n.children) == 0 }

// schemaWalk reads a schema, which lists each group before its children.
type schemaWalk struct {
	rest   []format.SchemaElement
	leaves int
}

// next reads a node with all its descendants.
func (w *schemaWalk) next(parent *node, depth int) (*node, error) {
	switch {
	case len(w.rest) == 0:
		return nil, errLength
	case depth > maxDepth:
		return nil, errDeep
	}
	n := &node{SchemaElement: &w.rest[0], index: w.leaves}
	if w.rest = w.rest[1:]; parent != nil {
		switch n.max = parent.max; n.RepetitionType.V {
		case format.Repeated:
			n.max = maxLevels{n.max.repeats + 1, n.max.defined + 1}
		case format.Optional:
			n.max.defined++
		}
	}
	for range n.NumChildren.V {
		child, err := w.next(n, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	if n.isLeaf() {
		w.leaves++
	}
	return n, nil
}

// values returns the leaf of a top-level column that is plain, or a list of plain
// values in any of the forms that writers have used, and otherwise nil.
func (n *node) values() *node {
	if n.isLeaf() {
		return n
	}
	_, isList := annotation(n.SchemaElement).(*format.ListType)
	if !isList || n.max.repeats > 0 || len(n.children) != 1 || n.children[0].max.repeats == 0 {
		return nil
	}
	leaf := n.children[0]
	if len(leaf.children) == 1 {
		leaf = leaf.children[0]
	}
	if !leaf.isLeaf() || leaf.max.repeats > 1 {
		return nil
	}
	return leaf
}

// annotation returns an element's logical type, in whichever form the file gives it, or nil.
func annotation(e *format.SchemaElement) format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil, !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	}
	return convertedTypes[e.ConvertedType.V]
}

var (
	millis = format.TimeUnit{Value: new(format.MilliSeconds)}
	micros = format.TimeUnit{Value: new(format.MicroSeconds)}
)

// convertedTypes are the annotations of old files.
var convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8: new(format.StringType), deprecated.Enum: new(format.EnumType),
	deprecated.Json: new(format.JsonType), deprecated.Bson: new(format.BsonType),
	deprecated.List: new(format.ListType), deprecated.Date: new(format.DateType),

	deprecated.TimeMillis: &format.TimeType{Unit: millis}, deprecated.TimestampMillis: &format.TimestampType{Unit: millis},
	deprecated.TimeMicros: &format.TimeType{Unit: micros}, deprecated.TimestampMicros: &format.TimestampType{Unit: micros},

	deprecated.Uint8: &format.IntType{BitWidth: 8}, deprecated.Int8: &format.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Uint16: &format.IntType{BitWidth: 16}, deprecated.Int16: &format.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Uint32: &format.IntType{BitWidth: 32}, deprecated.Int32: &format.IntType{BitWidth: 32, IsSigned: true},
	deprecated.Uint64: &format.IntType{BitWidth: 64}, deprecated.Int64: &format.IntType{BitWidth: 64, IsSigned: true},
}
