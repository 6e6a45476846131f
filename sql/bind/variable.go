package bind

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// variable is a name that DECLARE defines, in a list that runs outwards. It
// stands for its expression, which is bound afresh wherever it is used.
type variable struct {
	*ast.Declaration
	src   *ast.Source
	outer *variable
}

func (b *binder) declareVariables(declared []ast.Declaration) error {
	for i := range declared {
		b.variables = &variable{Declaration: &declared[i], src: b.src, outer: b.variables}
	}
	return nil
}

func (v *variable) find(name string) *variable {
	for v != nil && !strings.EqualFold(v.Name.Text, name) {
		v = v.outer
	}
	return v
}

func (s scope) variable(use *ast.Variable) (plan.Expr, error) {
	v := s.variables.find(use.Name.Text)
	if v == nil {
		var known []string
		for v := s.variables; v != nil; v = v.outer {
			known = append(known, v.Name.Text)
		}
		slices.Sort(known)
		return nil, s.src.Errorf(use, "@%s is not declared%s", use.Name.Text, hint(use.Name.Text, known))
	}
	defer func(src *ast.Source, reach *variable) { s.src, s.variables = src, reach }(s.src, s.variables)
	s.src, s.variables = v.src, v.outer
	return s.expr(v.Value)
}
