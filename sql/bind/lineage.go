package bind

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// derive passes on to e what its type does not say of the expressions from which it
// takes its values: the unit of a scaled length, and where an array counts from.
func (b *binder) derive(e plan.Expr, from ...plan.Expr) {
	if !slices.Contains(from, e) {
		b.noteScaled(e, from)
		b.noteBase(e, from)
	}
}

// hasLineage reports whether there is more to know of c than its type.
func (b *binder) hasLineage(c *plan.Column) bool {
	return b.scaledFrom[c] != vec.Null || b.bases[c] != fromOne
}

// copyOf returns a relation with r's rows and names, in new columns.
func (b *binder) copyOf(r *relation) *relation {
	var c plan.Copier
	twin := &relation{node: c.Node(r.node), fields: slices.Clone(r.fields), time: c.Column(r.time), displaced: r.displaced}
	for i, f := range r.fields {
		twin.fields[i].column = c.Column(f.column)
		b.derive(twin.fields[i].column, f.column)
	}
	return twin
}
