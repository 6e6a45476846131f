package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
)

// The clauses by which a scope tells where it is.
const (
	selectList        = "the select list"
	aggregateArgument = "another aggregate"
)

// item is one column of a select list, after its stars are expanded.
type item struct {
	clause
	name string
	// aliased says that the user chose the name.
	aliased bool
	// These say that the expression holds a call of an aggregate or grouping(), of
	// a window function, and of unnest.
	aggregated, windowed, unnested bool
	// displacesTime says that the item has the name of the input's time, but
	// another value.
	displacesTime bool
	// column holds the item once it is computed.
	column *plan.Column
}

func itemNames(items []*item) []string {
	names := make([]string, len(items))
	for i, it := range items {
		names[i] = it.name
	}
	return names
}

func (q *selection) selectList() error {
	written := q.Items
	if q.Values != nil || q.SetOp != nil {
		written = []ast.Item{{Span: q.Span, Expr: &ast.Star{Span: q.Span}}}
	}
	for _, w := range written {
		var err error
		if star, ok := w.Expr.(*ast.Star); ok {
			err = q.addStar(star)
		} else {
			err = q.addItem(w)
		}
		if err != nil {
			return err
		}
	}
	if len(q.items) == 0 {
		return q.src.Errorf(written[0], "the select list has no columns")
	}
	q.noteDisplacedTime()
	numberNamesakes(q.items)
	for _, it := range q.items {
		it.column = &plan.Column{Name: it.name, Type: it.expr.ResultType()}
		q.derive(it.column, it.expr)
	}
	return nil
}

func (q *selection) addItem(w ast.Item) error {
	e, err := q.aggregates(selectList).expr(w.Expr)
	if err != nil {
		return err
	}
	it := &item{clause: clause{w, e}, name: w.Alias.Text, aliased: w.Alias.Text != ""}
	it.aggregated = q.measures.usedBy(e) || readsAny(e, q.isGroupingCall)
	it.windowed, it.unnested = q.windows.usedBy(e), readsAny(e, q.isUnnestCall)
	if !it.aliased {
		it.name = q.defaultName(w.Expr)
	}
	q.items = append(q.items, it)
	return nil
}

func readsAny(e plan.Expr, match func(*plan.Column) bool) bool {
	return slices.ContainsFunc(plan.ColumnsOf(e), match)
}

// defaultName names an item after its column or function, or else by its text.
func (q *selection) defaultName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Column:
		if found := q.rel.find(e); len(found) > 0 {
			return found[0].name
		}
		return e.Name.Text
	case *ast.Call:
		if e.Name.Text == ast.FieldCall {
			return e.Args[1].(*ast.Literal).Value.Text
		}
		return e.Name.Text
	case *ast.Nested:
		if items := e.Select.Items; e.Kind == ast.Scalar && len(items) == 1 && items[0].Alias.Text != "" {
			return items[0].Alias.Text
		}
	case *ast.Cast:
		switch e.Expr.(type) {
		case *ast.Column, *ast.Call, *ast.Cast:
			return q.defaultName(e.Expr)
		}
	}
	return strings.Join(strings.Fields(q.src.TextOf(e)), " ")
}

func (q *selection) addStar(star *ast.Star) error {
	fields, err := q.fieldsOf(q.rel, star.Table)
	if err != nil {
		return err
	}
	if len(fields) == 0 {
		return q.src.Errorf(star, "* needs a FROM clause")
	}
	if err := cmp.Or(q.spend(star, len(fields)), q.checkStar(star, &relation{fields: fields})); err != nil {
		return err
	}
	for _, f := range fields {
		named := func(name ast.Name) bool { return strings.EqualFold(name.Text, f.name) }
		if slices.ContainsFunc(star.Exclude, named) {
			continue
		}
		i := slices.IndexFunc(star.Replace, func(r ast.Item) bool { return named(r.Alias) })
		if i < 0 {
			q.items = append(q.items, &item{clause: clause{star, f.column}, name: f.name})
			continue
		}
		if err := q.addItem(star.Replace[i]); err != nil {
			return err
		}
		q.items[len(q.items)-1].name = f.name
	}
	return nil
}

// checkStar demands that EXCLUDE and REPLACE name columns of the star, once each.
func (q *selection) checkStar(star *ast.Star, covered *relation) error {
	names := slices.Clone(star.Exclude)
	for _, r := range star.Replace {
		names = append(names, r.Alias)
	}
	for i, name := range names {
		// Excluding a name that two tables share excludes both columns.
		if i >= len(star.Exclude) || len(covered.find(&ast.Column{Name: name})) == 0 {
			if _, err := q.resolveName(covered, name); err != nil {
				return err
			}
		}
	}
	return q.refuseRepeats(names)
}

// refuseRepeats reports a column that a list names twice.
func (b *binder) refuseRepeats(names []ast.Name) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		key := strings.ToLower(name.Text)
		if seen[key] {
			return b.src.Errorf(name, "column %q is named twice", name.Text)
		}
		seen[key] = true
	}
	return nil
}

// noteDisplacedTime marks the item that an outer query would mistake for the time.
func (q *selection) noteDisplacedTime() {
	i := slices.IndexFunc(q.rel.fields, func(f field) bool { return f.column == q.rel.time })
	if i < 0 {
		return
	}
	var namesake *item
	for _, it := range q.items {
		if strings.EqualFold(it.name, q.rel.fields[i].name) && (namesake == nil || it.aliased && !namesake.aliased) {
			namesake = it
		}
	}
	if namesake != nil && namesake.expr != plan.Expr(q.rel.time) {
		namesake.displacesTime = true
	}
}

// numberNamesakes makes the names that the user did not choose distinct, as
// QuestDB does: sum, sum1, sum2. A number never takes another item's name.
func numberNamesakes(items []*item) {
	owners := make(map[string]*item, len(items))
	keys := make([]string, len(items))
	for i, it := range items {
		keys[i] = strings.ToLower(it.name)
		if owner := owners[keys[i]]; owner == nil || it.aliased && !owner.aliased {
			owners[keys[i]] = it
		}
	}
	numbers := map[string]int{}
	for i, it := range items {
		for key := keys[i]; !it.aliased && owners[key] != it; {
			numbers[keys[i]]++
			suffix := strconv.Itoa(numbers[keys[i]])
			if key = keys[i] + suffix; owners[key] == nil {
				owners[key], it.name = it, it.name+suffix
			}
		}
	}
}

// findItem returns the item that an unqualified name means, or nil.
func (b *binder) findItem(items []*item, ref *ast.Column) (*item, error) {
	var found *item
	for _, it := range items {
		switch {
		case ref.Table.Text != "" || !strings.EqualFold(it.name, ref.Name.Text):
		case found == nil:
			found = it
		case !plan.Equal(found.expr, it.expr):
			return nil, b.src.Errorf(ref, "%q is ambiguous: two select items have that name", ref.Name.Text)
		}
	}
	return found, nil
}

// itemFor returns the item that a whole key of GROUP BY or ORDER BY means, by
// its position or its name, or nil.
func (q *selection) itemFor(key ast.Expr) (*item, error) {
	switch key := key.(type) {
	case *ast.Column:
		return q.findItem(q.items, key)
	case *ast.Literal:
		position := key.Value.Int
		if !key.Value.Type.IsInteger() {
			break
		}
		if position < 1 || position > int64(len(q.items)) {
			return nil, q.src.Errorf(key, "position %d is not in the select list, which has %s", position, plural(len(q.items), "column"))
		}
		return q.items[position-1], nil
	}
	return nil, nil
}
