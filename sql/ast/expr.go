package ast

import "github.com/tsdb/tsdb/vec"

// Expr is a [*Literal], [*Param], [*Column], [*Star], [*List], [*Operator],
// [*Call], [*Case] or [*Cast]. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// Literal is NULL, a BOOLEAN, LONG, DOUBLE or VARCHAR. A minus sign before a
// number is part of it. TIMESTAMP '...' and its like are a [Cast] of text.
type Literal struct {
	Span
	Value vec.Value
}

// Param is $1, ? or :name.
type Param struct {
	Span
	Index int    // from 0, for $n and ?
	Name  string // for :name, as written; otherwise empty
}

// Column is a reference to a column.
type Column struct {
	Span
	Table Name // optional
	Name  Name
}

// Star is * or t.*. It appears only as a whole [Item].
type Star struct {
	Span
	Table   Name // optional
	Exclude []Name
	Replace []Item // each has an Alias: the column that it replaces
}

// List is [a, b]. It appears only as a whole argument or option of a table
// function or COPY.
type List struct {
	Span
	Items []Expr
}

// Op names an operator. Those that package fn has go by its names.
type Op string

// The operators, with their arguments where those are not just left and right.
// Each negated form, such as NOT IN, IS NOT NULL, IS DISTINCT FROM or !~, is
// Not of the plain one. x = NULL and x <> NULL arrive as IS [NOT] NULL, and
// x IS TRUE as NotDistinct of x and TRUE.
const (
	And         Op = "and" // two or more
	Or          Op = "or"  // two or more
	Not         Op = "not" // x
	Neg         Op = "neg" // x
	Add         Op = "+"
	Sub         Op = "-"
	Mul         Op = "*"
	Div         Op = "/"
	Mod         Op = "%"
	BitAnd      Op = "&"
	BitOr       Op = "|"
	Concat      Op = "||"
	Eq          Op = "="
	Ne          Op = "<>"
	Lt          Op = "<"
	Le          Op = "<="
	Gt          Op = ">"
	Ge          Op = ">="
	Match       Op = "~"
	Like        Op = "like"    // x, pattern, and perhaps the escape
	ILike       Op = "ilike"   // the same
	Between     Op = "between" // x, lo, hi
	In          Op = "in"      // x, then one or more values
	IsNull      Op = "is_null" // x
	NotDistinct Op = "not_distinct"
)

// Operator is an operator applied to its arguments.
type Operator struct {
	Span
	Op   Op
	Args []Expr
}

// Call is a call of a scalar or aggregate function. Special forms arrive as
// plain calls:
//
//	count(*)                    count()
//	current_timestamp           now()
//	current_date                CAST(now() AS DATE)
//	extract(f FROM x)           date_part('f', x)
//	substring(s FROM a FOR n)   substring(s, a, n)
//	position(a IN s)            strpos(s, a)
//	trim(LEADING c FROM s)      ltrim(s, c); likewise rtrim and trim
type Call struct {
	Span
	Name     Name // in lower case
	Args     []Expr
	Distinct bool
	Filter   Expr // FILTER (WHERE ...); optional
}

// Case is either form of CASE.
type Case struct {
	Span
	Operand Expr // optional
	Whens   []When
	Else    Expr // optional
}

// When is one branch of a [Case].
type When struct {
	Span
	If, Then Expr
}

// Cast is CAST, TRY_CAST, x::type or a typed literal.
type Cast struct {
	Span
	Expr Expr
	Type vec.Type
	Try  bool
}

func (*Literal) expr()  {}
func (*Param) expr()    {}
func (*Column) expr()   {}
func (*Star) expr()     {}
func (*List) expr()     {}
func (*Operator) expr() {}
func (*Call) expr()     {}
func (*Case) expr()     {}
func (*Cast) expr()     {}
