package bind

import "github.com/tsdb/tsdb/sql/ast"

func (b *binder) pivot(p *ast.Pivot) (*relation, error) { return nil, b.src.Unsupported(p, "PIVOT") }
