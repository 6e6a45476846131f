package bind

import (
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// view reads a view, or returns nil if there is none of that name.
func (*binder) view(ast.Name) (*relation, error) { return nil, nil }

func (b *binder) createView(s *ast.CreateView) (plan.Statement, error) {
	return nil, b.src.Unsupported(s, "CREATE VIEW")
}

func (b *binder) dropView(s *ast.DropView) (plan.Statement, error) {
	return nil, b.src.Unsupported(s, "DROP VIEW")
}
