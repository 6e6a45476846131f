package plan

import (
	"slices"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// Exact readies alternatives for taking one type. If one is a DECIMAL, literal
// numbers become the narrowest DECIMALs that hold them.
func Exact(alternatives []Expr) []Expr { return besideDecimals(alternatives, vec.Type.IsNumber) }

// besideDecimals is [Exact] for the literals of chosen types.
func besideDecimals(args []Expr, chosen func(vec.Type) bool) []Expr {
	if !slices.ContainsFunc(args, holdsDecimals) {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if c, ok := arg.(*Const); ok && chosen(c.Value.Type) {
			if x, ok := fn.Exact(c.Value); ok {
				args[i] = &Const{Value: x}
			}
		}
	}
	return args
}

func holdsDecimals(e Expr) bool {
	t := e.ResultType()
	return t.IsDecimal() || t.IsArray() && t.Element().IsDecimal()
}

// withDigits gives the DOUBLE that a call folded to the digits of its exact
// value, if it is a sum, difference or product of literals.
func withDigits(folded *Const, name string, args []Expr) *Const {
	if name != "+" && name != "-" && name != "*" && name != "neg" {
		return folded
	}
	operands := make([]Expr, len(args))
	for i, arg := range args {
		x, ok := fn.Exact(arg.(*Const).Value)
		if !ok {
			return folded
		}
		operands[i] = &Const{Value: vec.DecimalValue(vec.DecimalOf(vec.MaxDigits, x.Type.Scale()), x.Decimal())}
	}
	e, _ := apply(name, operands)
	if exact, ok := e.(*Const); ok {
		folded.Value.Text = fn.Text(exact.Value)
	}
	return folded
}
