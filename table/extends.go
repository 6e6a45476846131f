package table

import "slices"

// Extends reports whether t is a version of old in which columns have at most
// been added or renamed, so that old's keep their places.
func (t *Table) Extends(old *Table) bool {
	same := func(a, b Column) bool { return a.ID == b.ID && a.Type == b.Type }
	n := len(old.Columns)
	return t.id == old.id && len(t.Columns) >= n && slices.EqualFunc(t.Columns[:n], old.Columns, same)
}
