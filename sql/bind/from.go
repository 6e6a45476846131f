package bind

import (
	"cmp"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/system"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

func (b *binder) from(t ast.Table) (*relation, error) {
	var (
		rel   *relation
		label ast.Label
		name  string
		err   error
	)
	switch t := t.(type) {
	case nil:
		return newRelation(plan.OneRow()), nil
	case *ast.Join:
		return b.join(t)
	case *ast.TableName:
		label, name = t.Label, t.Name.Text
		if t.Schema.Text != "" {
			rel, err = b.systemRelation(t.Schema.Text, t.Name)
		} else {
			rel, err = b.named(t.Name)
		}
	case *ast.File:
		label, name = t.Label, t.Path
		rel, err = b.file(t)
	case *ast.TableFunc:
		label, name = t.Label, t.Name.Text
		rel, err = b.tableFunction(t)
	case *ast.TableVariable:
		label, name = t.Label, t.Name.Text
		rel, err = b.tableVariable(t)
	case *ast.Show:
		rel, err = b.show(t)
	case *ast.Subquery:
		label = t.Label
		rel, err = b.derived(t)
	case *ast.Unnest:
		return b.unnestBeside(newRelation(plan.OneRow()), t, false)
	case *ast.Pivot:
		label = t.Label
		rel, err = b.pivot(t)
	default:
		err = b.src.Unsupported(t, "this kind of table")
	}
	if err != nil {
		return nil, err
	}
	if err := b.spend(t, len(rel.fields)); err != nil {
		return nil, err
	}
	for i := range rel.fields {
		rel.fields[i].table = cmp.Or(label.Alias.Text, name)
	}
	if err := b.rename(rel, label.Columns); err != nil {
		return nil, err
	}
	return rel, b.designate(rel, label.Timestamp)
}

// derived binds a query in FROM.
func (b *binder) derived(t *ast.Subquery) (*relation, error) {
	defer b.restore(b.reach)
	if t.Lateral {
		b.outer = b.lateral
	}
	return b.query(t.Select)
}

// unnestBeside is unnest with the tables further left in reach.
func (b *binder) unnestBeside(left *relation, u *ast.Unnest, outer bool) (*relation, error) {
	defer b.restore(b.reach)
	b.outer = b.lateral
	return b.unnest(left, u, outer)
}

// named reads a WITH query, a stored table, one of pg_catalog, or tables() without
// its parentheses.
func (b *binder) named(name ast.Name) (*relation, error) {
	var queries []string
	for c := b.ctes; c != nil; c = c.outer {
		if strings.EqualFold(c.Name.Text, name.Text) {
			return b.expand(c, name)
		}
		queries = append(queries, c.Name.Text)
	}
	if b.input != nil {
		return b.scanInput(name)
	}
	if t := b.Registered.table(name.Text); t != nil {
		return b.external(name, t)
	}
	if rel, err := b.view(name); rel != nil || err != nil {
		return rel, err
	}
	if _, stored := b.Snapshot.Table(name.Text); !stored && strings.EqualFold(name.Text, "tables") {
		return b.listTables()
	} else if !stored && system.Find(system.PGCatalog, name.Text) != nil {
		return b.systemRelation(system.PGCatalog, name)
	}
	t, err := b.storedTable(name, queries...)
	if err != nil {
		return nil, err
	}
	return b.scan(t), nil
}

// isTableName reports whether a name is that of a table, a view or a WITH query.
func (b *binder) isTableName(name string) bool {
	for c := b.ctes; c != nil; c = c.outer {
		if strings.EqualFold(c.Name.Text, name) {
			return true
		}
	}
	_, isTable := b.Snapshot.Table(name)
	_, isView := b.Snapshot.View(name)
	return isTable || isView || b.Registered.table(name) != nil
}

// storedTable finds a table. An error may suggest one of the other names.
func (b *binder) storedTable(name ast.Name, others ...string) (*table.Table, error) {
	if t, ok := b.Snapshot.Table(name.Text); ok {
		return t, nil
	}
	if v, ok := b.Snapshot.View(name.Text); ok {
		return nil, b.src.Errorf(name, "%q is a %s, not a table", v.Name, kindOf(v))
	}
	if b.Registered.table(name.Text) != nil {
		return nil, b.src.Errorf(name, "%q is registered from Go, so it can only be selected from", name.Text)
	}
	_, registered := b.Registered.names()
	others = append(others, registered...)
	for _, t := range b.Snapshot.Tables() {
		others = append(others, t.Name)
	}
	for _, v := range b.Snapshot.Views() {
		others = append(others, v.Name)
	}
	return nil, b.src.Errorf(name, "table %q %w%s", name.Text, table.ErrNotFound, hint(name.Text, others))
}

func scan(t *table.Table) *relation {
	node := plan.NewScan(t)
	rel := newRelation(node)
	rel.time = node.Time()
	return rel
}

// rename gives new names to a relation's leading columns.
func (b *binder) rename(rel *relation, names []ast.Name) error {
	if n := len(rel.fields); len(names) > n {
		return b.src.Errorf(names[n], "%d names were given for %s", len(names), plural(n, "column"))
	}
	for i, name := range names {
		rel.fields[i].name = name.Text
	}
	return nil
}

// designate makes the named column, if any, the relation's time.
func (b *binder) designate(rel *relation, name ast.Name) (err error) {
	if name.Text == "" {
		return nil
	}
	if rel.time, err = b.resolveName(rel, name); err != nil {
		return err
	}
	return b.requireTimestamp(name, rel.time.Type)
}

func (b *binder) requireTimestamp(at ast.Node, t vec.Type) error {
	if !t.IsTimestamp() {
		return b.src.Errorf(at, "%s must be a TIMESTAMP or TIMESTAMP_NS, not %s", b.src.TextOf(at), t)
	}
	return nil
}
