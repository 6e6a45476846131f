package plan

import "slices"

// Order returns keys, all of them n's columns, by which its rows are certain
// to be sorted.
func Order(n Node) []SortKey {
	switch n := n.(type) {
	case *Scan:
		if time := n.Time(); slices.Contains(n.Output, time) {
			return []SortKey{{Column: time}}
		}
	case *Project:
		return projectOrder(Order(n.Input), n.Bindings)
	case *Aggregate:
		if n.Bucket != nil {
			return []SortKey{{Column: n.Bucket.Column}}
		}
	case *Fill:
		return []SortKey{{Column: n.Time}}
	case *Sort:
		return n.Keys
	case *Fetch, *Filter, *AsofJoin, *Latest, *Limit:
		return Order(*n.Inputs()[0])
	case Orderer:
		return n.Order()
	}
	return nil
}

// projectOrder returns the leading keys that the bindings copy.
func projectOrder(keys []SortKey, bindings []Binding) []SortKey {
	var kept []SortKey
	for _, key := range keys {
		i := slices.IndexFunc(bindings, func(b Binding) bool { return b.Expr == Expr(key.Column) })
		if i < 0 {
			break
		}
		key.Column = bindings[i].Column
		kept = append(kept, key)
	}
	return kept
}

// Sorted reports whether n's rows are certain to be sorted by keys already.
func Sorted(n Node, keys ...SortKey) bool {
	order := Order(n)
	return len(order) >= len(keys) && slices.EqualFunc(order[:len(keys)], keys, func(have, want SortKey) bool {
		return have.Column == want.Column && have.Desc == want.Desc &&
			(have.NullsFirst == want.NullsFirst || NeverNull(n, want.Column))
	})
}

// NeverNull reports whether c is certain to hold no NULL in n's rows.
func NeverNull(n Node, c *Column) bool {
	switch n := n.(type) {
	case *Scan:
		return slices.ContainsFunc(n.Stored, func(s Stored) bool {
			return s.Column == c && (s.Index == n.Table.Time || n.Table.Columns[s.Index].NotNull)
		})
	case *Sequence:
		return true
	case *Project:
		for _, b := range n.Bindings {
			if source, ok := b.Expr.(*Column); ok && b.Column == c {
				return NeverNull(n.Input, source)
			}
		}
	case *Aggregate:
		return n.Bucket != nil && n.Bucket.Column == c
	case *Fill:
		return n.Time == c
	case *Recall:
		return NeverNull(&Project{Input: n.With.Shared, Bindings: n.Bindings()}, c)
	case *AsofJoin:
		return slices.Contains(n.Left.Columns(), c) && NeverNull(n.Left, c)
	case *Latest:
		return n.Time == c || NeverNull(n.Input, c)
	case *Fetch, *Filter, *Sort, *Limit:
		return NeverNull(*n.Inputs()[0], c)
	case Carrier:
		return slices.Contains(n.Carried(), c) && NeverNull(*n.Inputs()[0], c)
	}
	return false
}

// HeedsOrder reports whether the order of the input's rows can change the result.
func (a *Aggregate) HeedsOrder() bool {
	return a.Bucket != nil || a.Exact || slices.ContainsFunc(a.Measures, func(m Measure) bool { return m.Func.Ordered })
}
