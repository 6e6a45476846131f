package engine

import (
	"fmt"
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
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
	columns := slices.Clone(s.Rows.Columns())
	rows, err := t.collect(s.Rows)
	if err != nil {
		return nil, err
	}
	if time := s.Schema.Time; time >= 0 && rows.Cols[time].MayHaveNulls() && rows.Cols[time].Valid.Next(0, rows.Rows, false) < rows.Rows {
		return nil, fmt.Errorf("column %q is the designated timestamp, and cannot be NULL", s.Schema.Columns[time].Name)
	}
	return &plan.Values{Output: columns, Rows: rows}, nil
}
