// Package join is the relational joins. It is not public API.
package join

import (
	"errors"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
)

// Open opens a join and its inputs.
func Open(*flow.Op, *plan.Join, flow.Need) (*flow.Source, error) { return nil, errors.ErrUnsupported }
