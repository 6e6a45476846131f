package bind

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/parse"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// maxViewDepth is how deeply views may read views. Each may nest as deeply as a
// statement, and all share one stack.
const maxViewDepth = 32

// view reads a view, or returns nil if there is none of that name.
func (b *binder) view(name ast.Name) (*relation, error) {
	v, ok := b.Snapshot.View(name.Text)
	if err := b.refuseCycle(name); !ok || err != nil {
		return nil, err
	}
	if r, ok := b.Snapshot.Rollup(v.Name); ok {
		return b.scanRollup(r), nil
	}
	rel, err := b.readView(v)
	if err != nil {
		return nil, b.src.Errorf(name, "in view %q: %w", v.Name, withoutPlace(err))
	}
	return rel, nil
}

// withoutPlace is for an error whose place is in another text than the statement's.
func withoutPlace(err error) error {
	if inner, ok := errors.AsType[*ast.Error](err); ok {
		return inner.Unwrap()
	}
	return err
}

// parseQuery parses the stored text of a view.
func parseQuery(text string) (*ast.Query, error) {
	script, err := parse.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(script) == 1 {
		if query, ok := script[0].(*ast.Query); ok {
			return query, nil
		}
	}
	return nil, errors.New("its text is not a query")
}

func (b *binder) refuseCycle(name ast.Name) error {
	depth := 0
	for v := b.variables; v != nil; v = v.outer {
		if strings.EqualFold(v.view, name.Text) {
			return b.src.Errorf(name, "view %q would read itself", v.view)
		}
		if v.view != "" {
			depth++
		}
	}
	if depth > maxViewDepth {
		return b.src.Errorf(name, "views read views more than %d deep", maxViewDepth)
	}
	return nil
}

// readView binds a view's query, which sees none of its reader's names.
func (b *binder) readView(v *table.View) (*relation, error) {
	if b.form != nil {
		b.form.views = append(b.form.views, v)
	}
	query, err := parseQuery(v.Query)
	if err != nil {
		return nil, err
	}
	defer b.restore(b.reach)
	b.reach = reach{src: query.Source, variables: &variable{view: v.Name, outer: b.variables}}
	if err := b.spend(query, len(v.Query)/16); err != nil { // for parsing it
		return nil, err
	}
	rel, err := b.query(query.Select)
	if err != nil {
		return nil, err
	}
	names := make([]ast.Name, len(v.Columns))
	for i, name := range v.Columns {
		names[i].Text = name
	}
	return rel, b.rename(rel, names)
}

func (b *binder) createView(s *ast.CreateView) (plan.Statement, error) {
	old, exists := b.Snapshot.View(s.Name.Text)
	switch {
	case exists && s.IfNotExists:
		return &plan.Nothing{}, nil
	case exists && old.Materialized():
		return nil, b.src.Errorf(s.Name, "materialized view %q %w", old.Name, table.ErrExists)
	case !exists && s.MustExist:
		_, err := b.storedView(s.Name)
		return nil, err
	}
	if err := b.refuseRegistered(s.Name); err != nil {
		return nil, err
	}
	b.variables = &variable{view: s.Name.Text}
	rel, err := b.query(s.Select)
	if err != nil {
		return nil, err
	}
	create := &plan.CreateView{View: table.View{Name: s.Name.Text, Query: s.Text}, IfNotExists: s.IfNotExists, Replace: s.Replace || s.MustExist}
	for _, name := range s.Columns {
		create.View.Columns = append(create.View.Columns, name.Text)
	}
	if err := b.refuseRepeats(s.Columns); err != nil {
		return nil, err
	}
	return create, b.rename(rel, s.Columns)
}

func (b *binder) dropView(s *ast.DropView) (plan.Statement, error) {
	if r, ok := b.Snapshot.Rollup(s.Name.Text); ok {
		return nil, b.src.Errorf(s.Name, "%q is a materialized view: use DROP MATERIALIZED VIEW", r.Name())
	}
	if _, isTable := b.Snapshot.Table(s.Name.Text); isTable || !s.IfExists {
		if _, err := b.storedView(s.Name); err != nil {
			return nil, err
		}
	}
	return &plan.DropView{Name: s.Name.Text, IfExists: s.IfExists}, nil
}

func (b *binder) storedView(name ast.Name) (*table.View, error) {
	if v, ok := b.Snapshot.View(name.Text); ok {
		return v, nil
	}
	if t, ok := b.Snapshot.Table(name.Text); ok {
		return nil, b.src.Errorf(name, "%q is a table, not a view", t.Name)
	}
	var known []string
	for _, v := range b.Snapshot.Views() {
		known = append(known, v.Name)
	}
	return nil, b.src.Errorf(name, "view %q %w%s", name.Text, table.ErrNotFound, hint(name.Text, known))
}

func (b *binder) listViews() *relation {
	l := newListing(typed("view_name", vec.Varchar), typed("view_sql", vec.Varchar))
	for _, v := range b.Snapshot.Views() {
		if !v.Materialized() {
			l.add(vec.TextValue(v.Name), vec.TextValue(v.Query))
		}
	}
	return l.relation()
}

// showView answers SHOW COLUMNS and SHOW CREATE VIEW.
func (b *binder) showView(s *ast.Show) (*relation, error) {
	v, err := b.storedView(s.Table)
	if err != nil {
		return nil, err
	}
	if s.Subject == ast.ShowCreateView {
		return listDefinition(viewDefinition(v)), nil
	}
	rel, err := b.view(s.Table)
	if err != nil {
		return nil, err
	}
	return listColumns(&table.Table{Schema: table.Schema{Columns: rel.shape(), Time: slices.Index(rel.columns(), rel.time)}}), nil
}

// shape returns the columns of a table like r.
func (r *relation) shape() (columns []table.Column) {
	for _, f := range r.fields {
		columns = append(columns, table.Column{Name: f.name, Type: f.column.Type})
	}
	return columns
}

// viewDefinition returns the statement that creates a view.
func viewDefinition(v *table.View) string {
	return fmt.Sprintf("CREATE VIEW %s%s AS %s;", parse.Quote(v.Name), columnList(v.Columns), v.Query)
}

// columnList returns names in parentheses after a space, if there are any.
func columnList(names []string) string {
	if len(names) == 0 {
		return ""
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = parse.Quote(name)
	}
	return " (" + strings.Join(quoted, ", ") + ")"
}
