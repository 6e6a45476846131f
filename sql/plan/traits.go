package plan

// These interfaces let a node say what the optimizer may assume of it, so that
// the rules need not know every kind. Without one, nothing is assumed.

// Computer is a node that holds expressions.
type Computer interface {
	Node
	// Expressions returns the places that hold them.
	Expressions() []*Expr
}

// Trimmer is a node that can do without columns. Every node that the rules do
// not know by name must be one.
type Trimmer interface {
	Node
	// Trim drops what the node computes only for columns that are not needed.
	// It returns the input columns that it still reads, apart from expressions.
	Trim(needed func(*Column) bool) []*Column
}

// Orderer is a node that knows an order of its rows.
type Orderer interface {
	Node
	// Order returns keys, all of them the node's columns, that sort its rows.
	Order() []SortKey
}

// Carrier is a node that passes on columns of its first input.
type Carrier interface {
	Node
	// Carried returns those in which it puts no value of its own, not even NULL.
	Carried() []*Column
}

// Sieve is a node that lets some conditions pass to its first input.
type Sieve interface {
	Node
	// Sifted returns the columns that such a condition may read.
	Sifted() []*Column
}
