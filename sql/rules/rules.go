// Package rules rewrites a plan into a faster one with the same columns and the
// same answer. It is not public API.
//
// The optimizer is the list of passes in this file, and each rule has a file of
// its own. A rule may spare a row an error by never computing what fails, but
// never raises an error for a row that the plan as written would have excluded.
//
// Rules change nodes in place, and leave expressions, which plans share, alone.
// The package holds no state, so different plans may be optimized at once.
package rules

import (
	"github.com/tsdb/tsdb/sql/plan"
)

// pass rewrites a whole plan.
type pass func(plan.Node) plan.Node

// Optimizer rewrites one plan.
type Optimizer struct {
	Statistics Statistics
	// Views, if set, is given the plan once it is [Normalize]d, to put in what
	// materialized views have stored. It reports whether it has changed anything.
	Views func(plan.Node) (plan.Node, bool)

	estimator *estimator // nil until a join needs it
}

// Normalize runs the first passes, which need no statistics. They bring queries
// that differ only in their spelling to one form.
func Normalize(n plan.Node) plan.Node {
	return run(n,
		dropOrder,    // while the columns that rows are sorted by are still there
		pruneColumns, // early, so that the others see only what is used
		everywhere(simplify),
		everywhere(inlineShared),
		pushFilters,
		everywhere(mergeProjects),
		everywhere(inlineIntoAggregate),
		everywhere(simplify), // again, now that expressions have met their columns
		everywhere(boundTime),
		everywhere(inlineShared), // again, now that some branches are known to be empty
		everywhere(sampleGroups),
	)
}

// Optimize returns a plan with n's columns and answer. It takes n apart to make it.
func (o Optimizer) Optimize(n plan.Node) plan.Node {
	return run(n,
		Normalize,
		o.useViews,
		everywhere(dropSort),
		everywhere(groupPartitions),
		o.withEstimates((*estimator).orderJoins),
		everywhere(dropDependentKeys),
		everywhere(shiftSums),
		everywhere(splitExtremes),
		everywhere(countModes),
		everywhere(countRows),
		everywhere(shareMeasures),
		everywhere(mergeProjects),
		everywhere(pushLimit),
		everywhere(limitWindow),
		everywhere(rankWindow),
		o.withEstimates((*estimator).chooseAllSides),
		everywhere(liftOverLatest),
		everywhere(shareSubexpressions),
		pruneColumns,
		fetchLate,
		everywhere(mergeProjects),
		everywhere(dropIdleProject),
		everywhere(hintSources),
	)
}

func run(n plan.Node, passes ...pass) plan.Node {
	for _, p := range passes {
		n = p(n)
	}
	return n
}

func (o *Optimizer) useViews(n plan.Node) plan.Node {
	if o.Views == nil {
		return n
	}
	n, changed := o.Views(n)
	if changed {
		return Normalize(n)
	}
	return n
}

// ForAnyRows simplifies a plan in ways that suit whatever rows its tables come to
// have. Its joins keep their sides and their order, and its aggregates their form.
func ForAnyRows(n plan.Node) plan.Node {
	return run(n,
		pruneColumns, everywhere(simplify), pushFilters, everywhere(mergeProjects), everywhere(simplify),
		everywhere(boundTime), everywhere(dropSort), pruneColumns, everywhere(mergeProjects), everywhere(dropIdleProject),
	)
}

// OptimizeScan is for a scan, in an optimized plan, whose conditions have changed.
func OptimizeScan(scan *plan.Scan) plan.Node { return boundTime(simplify(scan)) }

// withEstimates runs a rule on plans that have joins.
func (o *Optimizer) withEstimates(rule func(*estimator, plan.Node) plan.Node) pass {
	return func(root plan.Node) plan.Node {
		plan.EachNode(root, func(n plan.Node) {
			if _, joins := n.(*plan.Join); joins && o.estimator == nil {
				o.estimator = newEstimator(o.Statistics, root)
			}
		})
		if o.estimator == nil {
			return root
		}
		return rule(o.estimator, root)
	}
}

// everywhere applies a rule to each node of its kind, inputs first.
func everywhere[N plan.Node](rule func(N) plan.Node) pass {
	var apply pass
	apply = func(n plan.Node) plan.Node {
		rewriteInputs(n, apply)
		if match, ok := n.(N); ok {
			return rule(match)
		}
		return n
	}
	return apply
}

func rewriteInputs(n plan.Node, p pass) {
	for _, input := range n.Inputs() {
		*input = p(*input)
	}
}
