package plan

import "slices"

// ForEach returns the rows that l would keep of each value of the keys, taken
// alone. They are in the input's order, and have more columns.
func (l Limit) ForEach(keys []*Column) Node {
	number := RowNumber(keys)
	if sort, ok := l.Input.(*Sort); ok && !l.FromEnd { // sort only the rows that are kept
		number.OrderBy = sort.Keys
		return &Sort{Input: l.byNumber(sort.Input, number), Keys: slices.Clone(sort.Keys)}
	}
	if l.FromEnd {
		l.Input = &Window{Input: l.Input, Calls: []WindowCall{number}}
		forward := number.Column
		number = RowNumber(keys)
		number.OrderBy = []SortKey{{Column: forward, Desc: true}}
	}
	return l.byNumber(l.Input, number)
}

// byNumber keeps the rows whose numbers are within l's bounds.
func (l Limit) byNumber(input Node, number WindowCall) Node {
	is := func(op string, bound int64) Expr {
		return MustApply(op, number.Column, Long(bound))
	}
	var conds []Expr
	if l.Offset > 0 {
		conds = append(conds, is(">", l.Offset))
	}
	if last := l.Offset + l.Count; l.Count >= 0 && last >= 0 { // or else it overflowed
		conds = append(conds, is("<=", last))
	}
	return Where(&Window{Input: input, Calls: []WindowCall{number}}, conds...)
}
