package engine

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/exec"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

func (t *task) createTable(s *plan.CreateTable) (written int64, err error) {
	if _, exists := t.env.Snapshot.Table(s.Schema.Name); exists && s.IfNotExists {
		return 0, nil
	}
	rows := s.Rows
	if rows != nil && !t.ownsTx {
		if rows, err = t.holdRows(s); err != nil {
			return 0, err
		}
	}
	if err := t.tx.Create(s.Schema); err != nil || rows == nil {
		return 0, err
	}
	created, _ := t.tx.Table(s.Schema.Name)
	if written, err = t.insert(&plan.Insert{Table: created, Rows: rows}); err != nil && !t.ownsTx {
		t.tx.Rollback()
		return 0, fmt.Errorf("the transaction was rolled back, since its new table %q could not be filled: %w", s.Schema.Name, err)
	}
	return written, err
}

// holdRows computes and checks a new table's rows ahead of its creation, which
// the caller's transaction could not take back.
func (t *task) holdRows(s *plan.CreateTable) (plan.Node, error) {
	held := &plan.Values{Output: slices.Clone(s.Rows.Columns()), Rows: new(vec.Batch)}
	for _, c := range held.Output {
		held.Rows.Cols = append(held.Rows.Cols, vec.New(c.Type))
	}
	stream, err := exec.Open(t.ctx, t.env, t.optimize(s.Rows))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for size, time := t.env.Memory.NewGauge(), s.Schema.Time; ; {
		b, err := stream.Next()
		if b == nil || err != nil {
			return held, err
		}
		if time >= 0 && b.Cols[time].MayHaveNulls() && b.Cols[time].Valid.Next(0, b.Rows, false) < b.Rows {
			return nil, fmt.Errorf("column %q is the designated timestamp, and cannot be NULL", s.Schema.Columns[time].Name)
		}
		held.Rows.Append(b, 0, b.Rows)
		if err := size.Set(held.Rows.Size()); err != nil {
			return nil, err
		}
	}
}
