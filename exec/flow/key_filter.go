package flow

import "github.com/tsdb/tsdb/sql/plan"

// KeyFilter describes the values of a column that a join can match.
type KeyFilter struct {
	Column *plan.Column
}
