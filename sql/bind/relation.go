package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// field is a column as the user names it.
type field struct {
	table, name string
	column      *plan.Column
	// shadowed marks the right side's copy of a key named in a join's column
	// list, which only a qualified name reaches. With merged, so does only t.*.
	shadowed, merged bool
	// alone marks the one column of a function, which its table's name also means.
	alone bool
}

// relation is a plan with the names of its columns. The node may have more
// columns than there are fields: sort keys, or a time that was not selected.
type relation struct {
	node   plan.Node
	fields []field
	// time is what SAMPLE BY and time-series joins go by, or nil. It proves
	// nothing about the order of the rows.
	time *plan.Column
	// displaced is the name of the time, if an expression has taken it over.
	displaced string
	// windowJoins are the WINDOW JOINs that end the node, until a SELECT is done with them.
	windowJoins []windowJoined
}

// newRelation names a node's columns by their own names.
func newRelation(n plan.Node) *relation {
	columns := n.Columns()
	r := &relation{node: n, fields: make([]field, len(columns))}
	for i, c := range columns {
		r.fields[i] = field{name: c.Name, column: c}
	}
	return r
}

func (r *relation) names() []string {
	names := make([]string, len(r.fields))
	for i, f := range r.fields {
		names[i] = f.name
	}
	return names
}

func (r *relation) columns() []*plan.Column {
	columns := make([]*plan.Column, len(r.fields))
	for i, f := range r.fields {
		columns[i] = f.column
	}
	return columns
}

// visible returns a node that yields exactly r's fields.
func (r *relation) visible() plan.Node { return plan.Exactly(r.node, r.columns()) }

// reachable returns a node with just the columns that an outer query can use.
func (r *relation) reachable() plan.Node {
	used := map[*plan.Column]bool{r.time: true}
	for _, f := range r.fields {
		used[f.column] = true
	}
	return plan.Exactly(r.node, slices.DeleteFunc(slices.Clone(r.node.Columns()), func(c *plan.Column) bool { return !used[c] }))
}

// find returns the fields that a reference could mean.
func (r *relation) find(ref *ast.Column) []field {
	var found []field
	for _, f := range r.fields {
		if strings.EqualFold(f.name, ref.Name.Text) && (ref.Table.Text == "" && !f.shadowed || f.belongsTo(ref.Table)) {
			found = append(found, f)
		}
	}
	for i := 0; i < len(r.fields) && found == nil; i++ {
		if f := r.fields[i]; f.alone && f.belongsTo(ref.Name) && (ref.Table.Text == "" || f.belongsTo(ref.Table)) {
			f.name = f.table
			found = append(found, f)
		}
	}
	return found
}

func (f field) belongsTo(table ast.Name) bool {
	return table.Text != "" && strings.EqualFold(f.table, table.Text)
}

func (f field) qualifiedName() string {
	if f.table == "" {
		return f.name
	}
	return f.table + "." + f.name
}

// resolve returns the one column that a reference means. An error may suggest
// one of the other names that would have done.
func (b *binder) resolve(r *relation, ref *ast.Column, others ...string) (*plan.Column, error) {
	name := ref.Name.Text
	switch found := r.find(ref); {
	case len(found) == 1:
		return found[0].column, nil
	case len(found) > 1:
		return nil, b.src.Errorf(ref, "column %q is ambiguous: it could be %s or %s", name, found[0].qualifiedName(), found[1].qualifiedName())
	}
	fields, err := b.fieldsOf(r, ref.Table)
	if err = cmp.Or(b.refuseJoinedColumn(r, ref), err); err != nil {
		return nil, err
	}
	known := append((&relation{fields: fields}).names(), others...)
	advice := hint(name, known)
	if advice == "" && ref.Table.Text == "" && strings.HasPrefix(b.src.Text[ref.Name.Start:], `"`) {
		advice = "; text goes in single quotes"
	}
	return nil, b.src.Errorf(ref.Name, "unknown column %q%s", name, advice)
}

func (b *binder) resolveName(r *relation, name ast.Name) (*plan.Column, error) {
	return b.resolve(r, &ast.Column{Span: name.Span, Name: name})
}

// fieldsOf returns the fields of one of r's tables or, with no name, of all.
func (b *binder) fieldsOf(r *relation, table ast.Name) ([]field, error) {
	fields := make([]field, 0, len(r.fields))
	for _, f := range r.fields {
		if table.Text == "" && !f.merged || f.belongsTo(table) {
			fields = append(fields, f)
		}
	}
	if len(fields) > 0 || table.Text == "" {
		return fields, nil
	}
	if slices.ContainsFunc(r.fields, func(f field) bool { return strings.EqualFold(f.name, table.Text) }) {
		return nil, b.src.Errorf(table, "%q is not a table or alias in FROM, but a column; for a member of JSON, write %s->>'name'", table.Text, table.Text)
	}
	var tables []string
	for _, f := range r.fields {
		if f.table != "" {
			tables = append(tables, f.table)
		}
	}
	return nil, b.src.Errorf(table, "%q is not a table or alias in FROM%s", table.Text, hint(table.Text, tables))
}

// timeOf returns r's time, for a clause that needs it.
func (b *binder) timeOf(r *relation, at ast.Node, needer string) (*plan.Column, error) {
	switch {
	case r.time != nil:
		return r.time, nil
	case r.displaced != "":
		return nil, b.src.Errorf(at, "%s needs a designated timestamp, but %q is now an expression: write TIMESTAMP(%s) after the subquery, or order it by that column",
			needer, r.displaced, r.displaced)
	}
	return nil, b.src.Errorf(at, "%s needs a designated timestamp: name one with TIMESTAMP(column) after the table or subquery", needer)
}

func (r *relation) filter(cond plan.Expr) {
	r.node = plan.Where(r.node, plan.Conjuncts(cond)...)
}

// compute returns a column that holds e, adding it to the node if need be.
func (r *relation) compute(e plan.Expr) *plan.Column {
	if c, ok := e.(*plan.Column); ok {
		return c
	}
	binding := plan.Define(e)
	r.node = plan.Extend(r.node, binding)
	return binding.Column
}

// keepFirstOfEach drops the rows that have the keys of an earlier one.
func (r *relation) keepFirstOfEach(keys ...*plan.Column) {
	r.node = plan.Limit{Input: r.node, Count: 1}.ForEach(keys)
}

// sort orders the rows, unless they are known to be in that order.
func (r *relation) sort(keys ...plan.SortKey) {
	if !plan.Sorted(r.node, keys...) {
		r.node = &plan.Sort{Input: r.node, Keys: keys}
	}
}

// makeSeries drops the rows that have no time, and sorts the others by it.
func (r *relation) makeSeries(time *plan.Column) {
	if !plan.NeverNull(r.node, time) {
		r.filter(plan.NotNull(time))
	}
	r.sort(plan.SortKey{Column: time})
}
