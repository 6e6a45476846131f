package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tsdb/tsdb/format/input"
)

// Bounds implements [input.Bounded] for signed integers, dates and timestamps that
// need no conversion. Writers have recorded wrong extremes for every other type.
func (c *chunk) Bounds(target int) (lo, hi int64, known bool) {
	position := c.positions[target]
	if position == input.Absent {
		return 0, 0, false
	}
	column, to := &c.columns[position], c.targets[target].Type
	same := input.IsTime(to) && column.typ == to || column.typ.IsInteger() && to.IsInteger()
	if !same || column.isList() || column.unsigned || !c.ordersByType(column.leaf) {
		return 0, 0, false
	}
	var ends [2]int64
	stored := c.Groups[c.group].Chunks[column.leaf].Meta.Extremes
	for i, end := range [][]byte{stored.Min, stored.Max} {
		switch {
		case column.kind == format.Int32 && len(end) == 4:
			ends[i] = int64(int32(binary.LittleEndian.Uint32(end)))
		case column.kind == format.Int64 && len(end) == 8:
			ends[i] = int64(binary.LittleEndian.Uint64(end))
		default:
			return 0, 0, false
		}
	}
	known = ends[0] <= ends[1] && (!column.millis || millisToMicros(ends[:]) == nil)
	return ends[0], ends[1], known
}

// ordersByType reports whether a leaf's extremes are by the order of its type. The
// specification gives them no meaning unless the file says so.
func (f *storedFooter) ordersByType(leaf int) bool {
	return leaf < len(f.Orders) && f.Orders[leaf].ByType != nil
}
