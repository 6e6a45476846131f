// Package window is OVER. It is not public API.
package window

import (
	"errors"

	"github.com/tsdb/tsdb/exec/flow"
	"github.com/tsdb/tsdb/sql/plan"
)

// Open opens a window and its input.
func Open(*flow.Op, *plan.Window, flow.Need) (*flow.Source, error) { return nil, errors.ErrUnsupported }
