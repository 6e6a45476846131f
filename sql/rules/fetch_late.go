package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// maxFetched is the largest Top whose rows are fetched late. Beyond it, visiting
// blocks in sorted order costs more than carrying the columns through the sort.
const maxFetched = 1 << 16

// fetchLate has a top sort or a Latest choose rows by their keys alone, and
// reads the other columns for just the rows chosen.
//
//	Sort(k top 10, Scan[k, a, b]) => Fetch([a, b], Sort(k top 10, Scan[k, rowid]))
func fetchLate(n plan.Node) plan.Node {
	scan, keys := chooser(n)
	if scan == nil {
		rewriteInputs(n, fetchLate)
		return n
	}
	early, output := setOf(keys), setOf(scan.Output)
	late := slices.DeleteFunc(slices.Clone(scan.Stored), func(s plan.Stored) bool { return early[s.Column] || !output[s.Column] })
	if len(late) == 0 {
		return n
	}
	columns := n.Columns()
	scan.RowID = &plan.Column{Name: "rowid", Type: vec.Long}
	early.add(scan.RowID)
	scan.Output = append(slices.Clip(scan.Output), scan.RowID)
	prune(scan, early)
	return plan.Exactly(&plan.Fetch{Input: n, Table: scan.Table, RowID: scan.RowID, Stored: late}, columns)
}

// chooser returns the scan from which n picks a few rows, if there is one, and
// the columns by which it picks them.
func chooser(n plan.Node) (scan *plan.Scan, keys []*plan.Column) {
	switch n := n.(type) {
	case *plan.Limit:
		return chooser(n.Input)
	case *plan.Sort:
		if n.Top > 0 && n.Top <= maxFetched {
			scan, _ = n.Input.(*plan.Scan)
		}
		return scan, sortColumns(n)
	case *plan.Latest:
		scan, _ = n.Input.(*plan.Scan)
		return scan, append([]*plan.Column{n.Time}, n.Keys...)
	}
	return nil, nil
}
