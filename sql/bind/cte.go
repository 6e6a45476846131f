package bind

import (
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// cte is a WITH query in reach, in a list that runs outwards.
type cte struct {
	*ast.CTE
	outer *cte
	// reach is that of its definition.
	reach reach
	// rows is nil until the first use. Each use is a copy of it.
	rows *relation
	// unfinished marks a recursive query as it sees itself. Its rows are those of
	// the round before, and nil outside the recursive term.
	unfinished, used bool
}

// introduce brings variables and WITH queries into reach.
func (b *binder) introduce(variables []ast.Declaration, with []ast.CTE) error {
	if err := b.declareVariables(variables); err != nil {
		return err
	}
	seen := make(map[string]bool, len(with))
	for i, query := range with {
		key := strings.ToLower(query.Name.Text)
		if seen[key] {
			return b.src.Errorf(query.Name, "WITH defines %q twice", query.Name.Text)
		}
		seen[key] = true
		b.ctes = &cte{CTE: &with[i], outer: b.ctes, reach: b.reach}
	}
	return nil
}

// expand returns the rows of a WITH query, which are the same for every use.
func (b *binder) expand(c *cte, use ast.Name) (*relation, error) {
	c.used = true
	if c.rows == nil && c.unfinished {
		return nil, b.src.Errorf(use, "%q can read itself only in the last term of a UNION", use.Text)
	}
	if c.rows == nil {
		rows, err := b.define(c)
		if err != nil {
			return nil, err
		}
		if !plan.Cheap(rows.node) {
			rows.node = plan.Share(c.Name.Text, rows.reachable())
		}
		c.rows = rows
	} else if plan.AnyExpr(c.rows.node, plan.Volatile) {
		return nil, b.src.Unsupported(use, "a second use of a WITH query that reads an outer query and calls a volatile function")
	}
	return b.copyOf(c.rows), b.spend(use, plan.Size(c.rows.node))
}

func (b *binder) define(c *cte) (*relation, error) {
	defer b.restore(b.reach)
	b.reach = c.reach
	var rel *relation
	var err error
	if c.Recursive {
		rel, err = b.recursive(c)
	} else {
		rel, err = b.query(c.Select)
	}
	if err != nil {
		return nil, err
	}
	return rel, b.rename(rel, c.Columns)
}
