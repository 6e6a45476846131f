package rules

import (
	"slices"

	"github.com/tsdb/tsdb/sql/plan"
)

// pushLimit tells a sort how few rows are wanted, and computes projections for
// those rows alone.
//
//	Limit(10, Sort(k, Project(k, f(a)))) => Project(k, f(a), Sort(k top 10))
func pushLimit(l *plan.Limit) plan.Node {
	top := l.Offset + l.Count // the rows that are needed, if they are the first
	if l.FromEnd || l.Count <= 0 || top < 0 {
		top = 0
	}
	switch input := l.Input.(type) {
	case *plan.Union:
		for i := 0; top > 0 && i < len(input.Parts); i++ {
			input.Parts[i].Input = pushLimit(&plan.Limit{Input: input.Parts[i].Input, Count: top})
		}
	case *plan.Join:
		if top > 0 && keepsLeft(input.Kind) {
			input.Left = pushLimit(&plan.Limit{Input: input.Left, Count: top})
		}
	case *plan.Project:
		l.Input = input.Input
		input.Input = pushLimit(l)
		return input
	case *plan.Sort:
		if top == 0 {
			break
		}
		if p, ok := input.Input.(*plan.Project); ok && passes(p, sortColumns(input)...) {
			input.Input = p.Input
			p.Input = pushLimit(l)
			return p
		}
		if input.Top == 0 || top < input.Top {
			input.Top = top
		}
		pushTop(input)
		if l.Offset == 0 {
			return input
		}
	}
	return l
}

// pushTop chooses the first rows before a join that would keep them all.
//
//	Sort(a.k top 10, Join left(a, b)) => Sort(a.k top 10, Join left(Sort(k top 10, a), b))
func pushTop(s *plan.Sort) {
	j, ok := bare(s.Input).(*plan.Join)
	if !ok || !keepsLeft(j.Kind) {
		return
	}
	left := plan.SideOf(j.Left)
	if !slices.ContainsFunc(s.Keys, func(key plan.SortKey) bool { return !left[key.Column] }) {
		j.Left = pushLimit(&plan.Limit{Input: &plan.Sort{Input: j.Left, Keys: s.Keys}, Count: s.Top})
	}
}

func sortColumns(s *plan.Sort) []*plan.Column {
	columns := make([]*plan.Column, len(s.Keys))
	for i, key := range s.Keys {
		columns[i] = key.Column
	}
	return columns
}
