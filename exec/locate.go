package exec

import (
	"context"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/scan"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Locate runs a plan whose first column is a scan's row id, in the order of
// storage. It hands visit each batch's other columns, with the
// place where its rows are stored. A segment's rows come together and ascend.
// The arguments are valid until visit returns, and may be mapped memory.
func Locate(ctx context.Context, env Env, n plan.Node, visit func(s *partition.Segment, rows []uint32, values *vec.Batch) error) error {
	need := flow.Need{AnyOrder: true} // which a scan takes to mean the order of storage
	plan.EachNode(n, func(n plan.Node) {
		if _, sorts := n.(*plan.Sort); sorts {
			need.AnyOrder = false
		}
	})
	s, err := open(ctx, env, n, need)
	if err != nil {
		return err
	}
	defer s.Close()
	var rows []uint32
	var window flow.Window
	for {
		b, err := s.Next()
		if b == nil || err != nil {
			return err
		}
		ids := b.Cols[0].Ints
		for lo := 0; lo < len(ids); lo += len(rows) {
			rows = rows[:0]
			for i := lo; i < len(ids) && ids[i]>>32 == ids[lo]>>32; i++ {
				rows = append(rows, uint32(ids[i]))
			}
			values := &vec.Batch{Cols: window.Range(b, lo, lo+len(rows)).Cols[1:], Rows: len(rows)}
			if err := visit(scan.SegmentOf(s.query, ids[lo]), rows, values); err != nil {
				return err
			}
		}
	}
}
