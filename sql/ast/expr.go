package ast

import "github.com/tsdb/tsdb/vec"

// Expr is a [*Literal], [*Param], [*Variable], [*Column], [*Star], [*List], [*Row],
// [*Operator], [*Call], [*Case], [*Cast] or [*Nested]. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// Literal is NULL, a BOOLEAN, LONG, DOUBLE, VARCHAR or BINARY. A minus sign before
// a number is part of it. TIMESTAMP '...' and its like are a [Cast] of text.
type Literal struct {
	Span
	Value vec.Value
	// Digits is a DOUBLE as written, with its sign and without any _.
	Digits string
}

// Variable is a use of a name that DECLARE defines.
type Variable struct {
	Span
	Name Name // without the @
}

// Row is (a, b), with two or more items. It may be compared, or be IN something.
type Row struct {
	Span
	Items []Expr
}

// Nested is a query within an expression.
//
//	(q)               Scalar
//	EXISTS (q)        Exists
//	ARRAY (q)         Array
//	x < ANY (q)       Any, with Left and Op; x IN (q) is x = ANY (q)
//	x < ALL (q)       All, with Left and Op
type Nested struct {
	Span
	Kind   NestedKind
	Left   Expr
	Op     Op
	Select *Select
}

// NestedKind says what is asked of a [Nested] query.
type NestedKind uint8

// The kinds of [Nested].
const (
	Scalar NestedKind = iota
	Exists
	Any
	All
	Array
)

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

// List is [a, b] or ARRAY[a, b].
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
	BitNot      Op = "bit_not" // x
	ShiftLeft   Op = "<<"
	ShiftRight  Op = ">>"
	Within      Op = "<<="
	Covers      Op = ">>="
	JSONPart    Op = "->"
	JSONText    Op = "->>"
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
//	x AT TIME ZONE z            to_timezone(x, z)
//	a[i]                        array_extract(a, i)
//	a[i:j]                      array_slice(a, i, j); left out, i is 0 and j is absent
//	(x).f                       FieldCall of x and 'f'
//	x ~* p                      regexp_matches(x, p, 'i')
//	x = ANY (a)                 array_contains(a, x), where a is no query
//	x < ANY (a)                 the operator "<any"; ALL is NOT of the opposite
type Call struct {
	Span
	Name     Name // in lower case
	Args     []Expr
	Distinct bool
	Filter   Expr // FILTER (WHERE ...); optional
	// OrderBy is written after the arguments or, with WithinGroup, after the call.
	OrderBy     []OrderKey
	WithinGroup bool
	IgnoreNulls bool
	Over        *Window // optional
}

// FieldCall names the [Call] that picks a field of a row. No function has that name.
const FieldCall = ""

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
func (*Variable) expr() {}
func (*Row) expr()      {}
func (*Nested) expr()   {}

var (
	opposites = map[Op]Op{Eq: Ne, Ne: Eq, Lt: Ge, Ge: Lt, Gt: Le, Le: Gt}
	mirrors   = map[Op]Op{Eq: Eq, Ne: Ne, Lt: Gt, Gt: Lt, Le: Ge, Ge: Le}
)

// Opposite returns the comparison that is true exactly when o is false, or nothing
// if o is no comparison. NaN is ordered like any value, so this holds for floats too.
func (o Op) Opposite() Op { return opposites[o] }

// Mirrored returns the comparison that holds when the sides are swapped, or nothing
// if o is no comparison.
func (o Op) Mirrored() Op { return mirrors[o] }
