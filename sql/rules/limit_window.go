package rules

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// limitWindow tells a window how few rows are wanted, if none of its functions
// looks further ahead in the input than a row's peers.
//
//	Limit(10, Window(lag(a) OVER (ORDER BY ts), Scan)) => Limit(10, Window(... top 10, Scan))
func limitWindow(l *plan.Limit) plan.Node {
	w, ok := l.Input.(*plan.Window)
	if !ok || l.FromEnd || l.Count <= 0 || l.Offset > math.MaxInt64-l.Count {
		return l
	}
	if !slices.ContainsFunc(w.Calls, func(c plan.WindowCall) bool {
		return c.LooksAhead() || !plan.Sorted(w.Input, c.OrderBy...) || c.UsesPeers() && len(c.OrderBy) == 0
	}) {
		w.Top = l.Offset + l.Count
	}
	return l
}
