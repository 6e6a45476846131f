package rules

import "github.com/tsdb/tsdb/sql/plan"

// dropSort removes a sort of rows that are in order already. Ties keep their
// input's order either way.
//
//	Sort(ts, Scan) => Scan
func dropSort(s *plan.Sort) plan.Node {
	if s.Top == 0 && plan.Sorted(s.Input, s.Keys...) {
		return s.Input
	}
	return s
}
