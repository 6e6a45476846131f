package exec

import (
	"context"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/exec/scan"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// Locate runs a plan that filters and projects one scan, and whose first column
// is the scan's row id. It hands visit each batch's other columns, with the
// place where its rows are stored. A segment's rows come together and ascend.
// The arguments are valid until visit returns, and may be mapped memory.
func Locate(ctx context.Context, env Env, n plan.Node, visit func(s *partition.Segment, rows []uint32, values *vec.Batch) error) error {
	s, err := open(ctx, env, n, flow.Need{AnyOrder: true})
	if err != nil {
		return err
	}
	defer s.Close()
	var rows []uint32
	for {
		b, err := s.Next()
		if b == nil || err != nil {
			return err
		}
		ids := b.Cols[0].Ints
		rows = vec.Sized(rows, b.Rows)
		for i := range rows {
			rows[i] = uint32(ids[i])
		}
		if err := visit(scan.SegmentOf(s.query, ids[0]), rows, &vec.Batch{Cols: b.Cols[1:], Rows: b.Rows}); err != nil {
			return err
		}
	}
}
