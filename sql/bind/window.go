package bind

import (
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// windows collects the window calls of one SELECT. In an expression, each call
// stands as the column that will hold its result.
type windows struct{}

func newWindows([]ast.NamedWindow) *windows { return &windows{} }

// clauses returns the expressions that the calls read, which grouping rewrites.
func (*windows) clauses() []*clause { return nil }

// defines reports whether c is the column of a call.
func (*windows) defines(*plan.Column) bool { return false }

// usedBy reports whether e holds a window call.
func (*windows) usedBy(plan.Expr) bool { return false }

func isWindowCall(call *ast.Call) bool { return call.Over != nil }

func (s scope) windowCall(call *ast.Call) (plan.Expr, error) {
	return nil, s.src.Unsupported(call, "OVER")
}

// window computes the window calls.
func (*selection) window() error { return nil }
