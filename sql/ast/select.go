package ast

// Select is a query. Clauses that were left out are nil.
//
// A bare `trades WHERE ...` arrives as SELECT * FROM trades WHERE .... VALUES
// has Values instead of Items, and otherwise only With, OrderBy and Limit.
type Select struct {
	Span
	With       []CTE    // each sees those before it
	Values     [][]Expr // at least one row, all of one length
	Distinct   bool
	Items      []Item
	From       Table
	Where      Expr
	LatestOn   *LatestOn
	SampleBy   *SampleBy
	GroupBy    []Expr // positions and aliases are left to the binder
	GroupByAll bool
	Having     Expr
	OrderBy    []OrderKey
	Limit      *Limit
}

// CTE is one named query of a WITH clause.
type CTE struct {
	Span
	Name    Name
	Columns []Name // optional
	Select  *Select
}

// Item is one entry of a select list. Its Expr may be a [*Star].
type Item struct {
	Span
	Expr  Expr
	Alias Name // optional
}

// OrderKey is one key of ORDER BY. NULLs sort last unless NullsFirst.
type OrderKey struct {
	Span
	Expr             Expr
	Desc, NullsFirst bool
}

// Limit is LIMIT Count, OFFSET Offset or both, or else LIMIT Lo, Hi. Any of
// them may be negative or a parameter.
type Limit struct {
	Span
	Count, Offset Expr
	Lo, Hi        Expr
}

// LatestOn is LATEST ON Time PARTITION BY Keys.
type LatestOn struct {
	Span
	Time *Column
	Keys []Expr
}

// SampleBy is the SAMPLE BY clause. Its expressions are optional.
type SampleBy struct {
	Span
	Stride           Stride
	From, To         Expr
	Fill             []Fill
	FirstObservation bool // ALIGN TO FIRST OBSERVATION, rather than CALENDAR
	TimeZone, Offset Expr
}

// Stride is a length of time, such as 15m or 0.5m, unchecked and as written.
// A unit in words, as in 2 HOURS, is shortened to its letter.
type Stride struct {
	Span
	Text string
}

// FillKind says how SAMPLE BY fills an empty bucket.
type FillKind uint8

// The kinds of FILL.
const (
	FillNone FillKind = iota
	FillNull
	FillPrev
	FillLinear
	FillConstant
)

// Fill is one entry of FILL(...).
type Fill struct {
	Span
	Kind   FillKind
	Column Name // of PREV(column); optional
	Value  Expr // of FillConstant
}

// Table is what FROM reads: a [*TableName], [*TableFunc], [*File], [*Subquery],
// [*Join] or [*Show].
type Table interface {
	Node
	table()
}

// Label is what may follow any table but a join. Every part is optional.
type Label struct {
	Alias     Name
	Columns   []Name // new names for the leading columns
	Timestamp Name   // TIMESTAMP(column)
}

// TableName is a stored table or a CTE.
type TableName struct {
	Span
	Label
	Name Name
}

// TableFunc is a call such as read_csv('a.csv', header = true).
type TableFunc struct {
	Span
	Label
	Name    Name // in lower case
	Args    []Expr
	Options []Option
}

// File is FROM 'text': a path or, as in QuestDB, the name of a table.
type File struct {
	Span
	Label
	Path string
}

// Subquery is a query in parentheses.
type Subquery struct {
	Span
	Label
	Select *Select
}

// JoinKind is a kind of join.
type JoinKind uint8

// The kinds of join.
const (
	AsofJoin     JoinKind = iota // ASOF JOIN
	AsofLeftJoin                 // ASOF LEFT JOIN, which differs only when On has an inequality
	LtJoin                       // LT JOIN
)

// Join is a time-series join, with at most one of Using and On. A chain of
// joins nests to the left. Its span starts at the join's keyword.
type Join struct {
	Span
	Kind        JoinKind
	Left, Right Table
	Using       []Name // USING (k1, k2), ON (k1, k2) or ON k
	On          Expr
	Tolerance   *Stride
}

func (*TableName) table() {}
func (*TableFunc) table() {}
func (*File) table()      {}
func (*Subquery) table()  {}
func (*Join) table()      {}
