package plan

import (
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// Expr is a typed scalar expression: a [*Column], [*Const], [*Call], [*Logic]
// or [*Case]. Expressions never change once built, so plans share them.
type Expr interface {
	ResultType() vec.Type
	// String returns the expression as SQL, for EXPLAIN.
	String() string
}

// Column is an output of a node, and the expression that reads it. Its
// identity is its address: one node defines it, and those above pass it on.
type Column struct {
	Name string
	Type vec.Type
}

// Const is a literal, a parameter's value, or a folded expression.
type Const struct {
	Value vec.Value
}

// Call applies a function, operator or cast. Its arguments already have the
// types of the function's parameters.
type Call struct {
	Func *fn.Scalar
	Args []Expr
}

// Logic is a three-valued AND, or OR, of two or more BOOLEAN terms. A term
// raises no error for a row that an earlier term has decided.
type Logic struct {
	Or    bool
	Terms []Expr
}

// Case yields the result of the first branch whose condition is true. Nothing
// in it raises an error for a row that does not reach it.
type Case struct {
	Branches []Branch
	Else     Expr // never nil; every result has its type
}

// Branch is one WHEN and THEN of a [Case].
type Branch struct {
	When, Then Expr
}

// ResultType implements [Expr].
func (c *Column) ResultType() vec.Type { return c.Type }

// ResultType implements [Expr].
func (c *Const) ResultType() vec.Type { return c.Value.Type }

// ResultType implements [Expr].
func (c *Call) ResultType() vec.Type { return c.Func.Result }

// ResultType implements [Expr].
func (*Logic) ResultType() vec.Type { return vec.Bool }

// ResultType implements [Expr].
func (c *Case) ResultType() vec.Type { return c.Else.ResultType() }

// IsConstant reports whether e is a [*Const].
func IsConstant(e Expr) bool {
	_, ok := e.(*Const)
	return ok
}

// IsVariable reports whether e is anything but a [*Const].
func IsVariable(e Expr) bool { return !IsConstant(e) }

// IsTrue reports whether e is the constant TRUE.
func IsTrue(e Expr) bool {
	c, ok := e.(*Const)
	return ok && c.Value == vec.BoolValue(true)
}
