package bind

import (
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// variable is a name that DECLARE defines, in a list that runs outwards. It
// stands for its expression, which is bound afresh wherever it is used.
//
// An entry with a view in place of a declaration marks where that view was
// entered. Names beyond it are out of reach, but may override the view's own.
type variable struct {
	*ast.Declaration
	src   *ast.Source
	view  string
	outer *variable
	// override, if set, is the caller's variable that takes this one's place.
	override *variable
}

func (b *binder) declareVariables(declared []ast.Declaration) error {
	for i, d := range declared {
		if err := b.spend(d, 1); err != nil {
			return err
		}
		v := &variable{Declaration: &declared[i], src: b.src, outer: b.variables}
		if v.override = v.callers(); v.override != nil && !d.Overridable {
			return b.src.Errorf(d, "@%s is declared by the query too, but is not OVERRIDABLE", d.Name.Text)
		}
		b.variables = v
	}
	return nil
}

func (v *variable) is(name string) bool { return v.view == "" && strings.EqualFold(v.Name.Text, name) }

// callers returns v's nearest namesake outside the view that declares v, if any.
func (v *variable) callers() *variable {
	outside := false
	for other := v.outer; other != nil; other = other.outer {
		if outside && other.is(v.Name.Text) {
			return other
		}
		outside = outside || other.view != ""
	}
	return nil
}

// declared returns the variable that a name stands for.
func (b *binder) declared(use *ast.Variable) (*variable, error) {
	var known []string
	for v := b.variables; v != nil && v.view == ""; v = v.outer {
		if v.is(use.Name.Text) {
			for v.override != nil {
				v = v.override
			}
			return v, nil
		}
		known = append(known, v.Name.Text)
	}
	return nil, b.src.Errorf(use, "@%s is not declared%s", use.Name.Text, hint(use.Name.Text, known))
}

func (s scope) variable(use *ast.Variable) (plan.Expr, error) {
	v, err := s.declared(use)
	if err != nil {
		return nil, err
	}
	defer s.enter(v)()
	return s.expr(v.Value)
}

// tableVariable reads the query, or the table, that a variable stands for.
func (b *binder) tableVariable(t *ast.TableVariable) (*relation, error) {
	v, err := b.declared(&ast.Variable{Span: t.Span, Name: t.Name})
	if err != nil {
		return nil, err
	}
	defer b.enter(v)()
	switch value := v.Value.(type) {
	case *ast.Nested:
		if value.Kind == ast.Scalar {
			return b.query(value.Select)
		}
	case *ast.Column:
		return b.named(value.Name)
	case *ast.Variable:
		return b.tableVariable(&ast.TableVariable{Span: value.Span, Name: value.Name})
	}
	name, err := b.text(v.Value, "a table's name")
	if err != nil {
		return nil, err
	}
	return b.named(ast.Name{Span: v.Value.Pos(), Text: name})
}

// enter goes to where v was declared, until leave is called.
func (b *binder) enter(v *variable) (leave func()) {
	src, reach := b.src, b.variables
	b.src, b.variables = v.src, v.outer
	return func() { b.src, b.variables = src, reach }
}
