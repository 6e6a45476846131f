// Package plan is the typed relational algebra that the binder builds, the
// optimizer rewrites and the executor runs. It is not public API.
//
// A plan is made for one execution: it holds its snapshot's tables and its
// parameters' values. Running it changes nothing in it, so the engine lets runs
// of one query share all but the nodes themselves.
//
// Every node yields its rows in an order; each node's comment says which, and
// [Order] says what is known to be sorted.
package plan

import (
	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// Node is one relational operator.
type Node interface {
	// Columns returns the node's output, in order. It may be empty.
	Columns() []*Column
	// Inputs returns the places that hold the node's inputs.
	Inputs() []*Node
	// String returns one line about the node alone, for EXPLAIN.
	String() string
}

// Stored ties a plan's column to a table's, by its index in the schema.
type Stored struct {
	Column *Column
	Index  int
}

// Scan reads a table in time order, ties in write order.
type Scan struct {
	Table *table.Table
	// View, if set, is the materialized view that is read, and Table is only its
	// schema. Such a scan cannot run: the engine replaces it as it optimizes.
	View *table.Rollup
	// Stored defines every column that Where or Output uses, apart from RowID.
	Stored []Stored
	// MinTime and MaxTime bound the designated timestamp, inclusively.
	MinTime, MaxTime int64
	// Periods, unless it is nil, confines it further to two or more ranges.
	Periods calendar.Ranges
	// Where lists conjuncts in the order written.
	Where []Expr
	// RowID, if set, is a LONG that locates the row for a [Fetch].
	RowID  *Column
	Output []*Column
}

// Fetch adds, after its input's columns, stored columns of the rows that
// RowID locates. It keeps its input's order.
type Fetch struct {
	Input  Node
	Table  *table.Table
	RowID  *Column
	Stored []Stored
}

// Files reads files in the order listed, each from its start.
type Files struct {
	Source *format.Source
	// Stored ties each output column to one of the source's fields.
	Stored []Stored
	// Hints repeat conditions that filters above the node still apply.
	Hints []Hint
}

// Values yields rows that are already known. With no columns and one row, it
// is the input of a SELECT without FROM.
type Values struct {
	Output []*Column
	Rows   *vec.Batch // of any length
}

// Filter keeps the rows for which Cond is true, in order.
type Filter struct {
	Input Node
	Cond  Expr
}

// Binding defines a column by an expression. A column that merely passes
// through is bound to itself.
type Binding struct {
	Column *Column
	Expr   Expr
}

// Project computes its output from each row, in order.
type Project struct {
	Input    Node
	Bindings []Binding
}

// Aggregate yields a row per group: the bucket if there is one, the keys, then
// the measures. With neither bucket nor keys it yields exactly one row. With a
// bucket the rows are in bucket order; otherwise they are in no order.
type Aggregate struct {
	Input    Node
	Bucket   *Bucket
	Keys     []Binding
	Measures []Measure
	// Note is for EXPLAIN, which adds it to the node's line.
	Note string
	// Windowing is set by SAMPLE BY.
	Windowing *Windowing
	// Exact, which needs keys and no bucket, makes each result depend only on its
	// group's rows and their order, down to how it is rounded.
	Exact bool
}

// Bucket is the time key of SAMPLE BY.
type Bucket struct {
	Column *Column // the bucket's start
	Time   *Column // the input is sorted by it, and it is never NULL
	Grid   calendar.Grid
	// FromFirst moves the grid's origin to the first row's time.
	FromFirst bool
}

// FillMode says what an empty bucket holds.
type FillMode uint8

// The ways to fill a column.
const (
	FillValue  FillMode = iota // a constant, or NULL
	FillPrev                   // a column's value in the key's previous row with data
	FillLinear                 // on the line between the key's rows before and after
)

// Filler fills one column.
type Filler struct {
	Column *Column
	Mode   FillMode
	Value  vec.Value // for FillValue, of the column's type
	Source *Column   // for FillPrev: the column itself, or another of its type
}

// Fill adds a row for each bucket and key that its input, which is in bucket
// order, lacks. Its columns are its input's, each of which is the time, a key,
// or has a filler. The rows are in bucket order.
type Fill struct {
	Input   Node
	Time    *Column
	Keys    []*Column
	Fillers []Filler
	Grid    calendar.Grid
	// FromFirst moves the grid's origin to the first row's time.
	FromFirst bool
	// From and To, of Time's type, extend the range unless they are NULL.
	// To is exclusive.
	From, To vec.Value
}

// AsofJoin pairs each left row, in order, with the last right row that has its
// keys and is not later. Its columns are the left's, then the right's.
type AsofJoin struct {
	Left, Right Node
	// Each side is sorted by its time, ascending with NULLs last. Both are
	// timestamps, perhaps of different precisions, or both have one other type
	// of integer layout. A NULL time matches nothing.
	LeftTime, RightTime *Column
	Keys                []JoinKey
	// Strict demands an earlier time, as LT JOIN does.
	Strict bool
	// Inner drops the left rows that have no match.
	Inner bool
	// Tolerance is the greatest age of a match in nanoseconds, or negative for any.
	Tolerance int64
}

// Latest keeps the last row of each key, in its input's order. The input is
// sorted by Time, which is never NULL.
type Latest struct {
	Input Node
	Time  *Column
	Keys  []*Column
}

// SortKey is one term of an ordering.
type SortKey struct {
	Column           *Column
	Desc, NullsFirst bool
}

// Sort orders its input, ties in the input's order.
type Sort struct {
	Input Node
	Keys  []SortKey
	// Top, if positive, keeps only that many first rows.
	Top int64
}

// Limit skips Offset rows and keeps the next Count, or all if Count is
// negative. With FromEnd it counts both backwards from the last row, and still
// yields the rows in order.
type Limit struct {
	Input         Node
	Offset, Count int64
	FromEnd       bool
}
