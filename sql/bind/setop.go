package bind

import "github.com/tsdb/tsdb/sql/ast"

func (b *binder) setOperation(op *ast.SetOp) (*relation, error) {
	return nil, b.src.Unsupported(op, string(op.Kind))
}
