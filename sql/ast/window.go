package ast

// Window is what follows OVER. Every part is optional.
type Window struct {
	Span
	// Base is the named window that this one is, or extends.
	Base        Name
	PartitionBy []Expr
	OrderBy     []OrderKey
	Frame       *Frame
}

// NamedWindow is one entry of a WINDOW clause.
type NamedWindow struct {
	Name   Name
	Window *Window
}

// Frame is the rows around the present one that a window takes in. One bound
// alone arrives with CURRENT ROW as End, and CUMULATIVE as ROWS UNBOUNDED PRECEDING.
type Frame struct {
	Span
	Mode       FrameMode
	Start, End Bound
	Exclude    Exclusion
}

// FrameMode says in what a frame's offsets are counted.
type FrameMode uint8

// The modes of a [Frame].
const (
	Rows FrameMode = iota
	Range
	Groups
)

// Bound is one end of a [Frame].
type Bound struct {
	Span
	Kind BoundKind
	// Offset belongs to Preceding and Following. In '5' SECONDS it is the LONG 5.
	Offset Expr
	// Unit is the letter of any unit after the offset, as in a [Stride].
	Unit string
}

// BoundKind is a kind of [Bound]. They are in the order of the rows.
type BoundKind uint8

// The kinds of [Bound].
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Exclusion is what EXCLUDE takes out of a frame.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNoOthers Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)
