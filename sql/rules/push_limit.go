package rules

import (
	"math"

	"github.com/tsdb/tsdb/sql/plan"
)

// pushLimit tells a sort how few rows are wanted, and computes projections for
// those rows alone.
//
//	Limit(10, Sort(k, Project(k, f(a)))) => Project(k, f(a), Sort(k top 10))
func pushLimit(l *plan.Limit) plan.Node {
	switch input := l.Input.(type) {
	case *plan.Project:
		l.Input = input.Input
		input.Input = pushLimit(l)
		return input
	case *plan.Sort:
		if l.FromEnd || l.Count <= 0 || l.Offset > math.MaxInt64-l.Count {
			break
		}
		if p, ok := input.Input.(*plan.Project); ok && passes(p, sortColumns(input)...) {
			input.Input = p.Input
			p.Input = pushLimit(l)
			return p
		}
		if top := l.Offset + l.Count; input.Top == 0 || top < input.Top {
			input.Top = top
		}
		if l.Offset == 0 {
			return input
		}
	}
	return l
}

func sortColumns(s *plan.Sort) []*plan.Column {
	columns := make([]*plan.Column, len(s.Keys))
	for i, key := range s.Keys {
		columns[i] = key.Column
	}
	return columns
}
