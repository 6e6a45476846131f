package bind

import "github.com/tsdb/tsdb/sql/ast"

// unnest returns left's rows, each once for every element of its arrays. The
// fields are just the new ones, with their label. With outer, a row without
// elements stays, beside NULLs.
func (b *binder) unnest(left *relation, u *ast.Unnest, outer bool) (*relation, error) {
	return nil, b.src.Unsupported(u, "UNNEST")
}
