package bind

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

// maxGroupingArgs is how many bits a LONG has, apart from its sign.
const maxGroupingArgs = 63

var groupingEntries = []fn.Entry{{
	Family: "Aggregates", Names: []string{"grouping", "grouping_id"}, Signatures: []string{"grouping(key, ...)"},
	About:   "A bit for each key, the last one lowest, which is 1 where the row's grouping set leaves that key out.",
	Example: "SELECT x, grouping(x) FROM long_sequence(1) GROUP BY ROLLUP (x) ORDER BY 2", Gives: "1,0; NULL,1",
}}

// groupingCall is a call of grouping(), which stands as the column that will hold it.
type groupingCall struct {
	*ast.Call
	column *plan.Column
	keys   []plan.Expr
}

func (s scope) groupingCall(call *ast.Call) (plan.Expr, error) {
	q := s.selection
	switch {
	case q == nil || s.measures == nil:
		return nil, s.src.Errorf(call, "%s is not allowed in %s", call.Name.Text, s.clause)
	case len(call.Args) == 0 || len(call.Args) > maxGroupingArgs:
		return nil, s.src.Errorf(call, "%s takes 1 to %d keys of GROUP BY", call.Name.Text, maxGroupingArgs)
	}
	keys, err := each(call.Args, q.rows(call.Name.Text).expr)
	if err != nil {
		return nil, err
	}
	for _, earlier := range q.groupingCalls {
		if slices.EqualFunc(earlier.keys, keys, plan.Equal) {
			return earlier.column, nil
		}
	}
	column := &plan.Column{Name: s.src.TextOf(call), Type: vec.Long}
	q.groupingCalls = append(q.groupingCalls, groupingCall{call, column, keys})
	return column, nil
}

func (q *selection) isGroupingCall(c *plan.Column) bool {
	return slices.ContainsFunc(q.groupingCalls, func(call groupingCall) bool { return call.column == c })
}

// checkKeyIsApart refuses a key that only simplifies to an earlier one, as
// if(true, a, b) does to a. A set may hold one without the other, but once bound
// they cannot be told apart.
func (q *selection) checkKeyIsApart(key clause) error {
	if q.GroupingSets == nil {
		return nil
	}
	for _, earlier := range q.groups.written {
		if plan.Equal(earlier.expr, key.expr) && !strings.EqualFold(q.spelling(earlier), q.spelling(key)) {
			return q.src.Unsupported(key.at, "a key of grouping sets that simplifies to another")
		}
	}
	return nil
}

// qualifiersAndPunctuation is what may differ between two spellings of one key.
var qualifiersAndPunctuation = regexp.MustCompile(`("[^"]*"|[\pL_][\pL\d_]*)\.|[\s()"]`)

// spelling is empty for a column, which may be written as a star or an alias.
func (q *selection) spelling(key clause) string {
	written := key.at
	if it, ok := written.(ast.Item); ok {
		written = it.Expr
	}
	switch written.(type) {
	case *ast.Column, *ast.Star:
		return ""
	}
	return qualifiersAndPunctuation.ReplaceAllString(q.src.TextOf(written), "")
}

// aggregateBySets makes the rows those of an aggregate by all the keys or, with
// grouping sets, those of an aggregate for each set in turn.
func (q *selection) aggregateBySets(all *plan.Aggregate) error {
	for _, call := range q.groupingCalls {
		if i := slices.IndexFunc(call.keys, func(e plan.Expr) bool { return !q.groups.has(e) }); i >= 0 {
			return q.src.Errorf(call.Args[i], "%s is not a key of GROUP BY", q.src.TextOf(call.Args[i]))
		}
	}
	if q.GroupingSets == nil {
		restated := bucketEpochs(all)
		q.rel.node = plan.Extend(withAColumn(all), append(restated, q.groupingBits(q.groups)...)...)
		return nil
	}
	if q.gainsFromStates(all) {
		all = overStates(all)
	}
	all.Input = plan.Share("rows to group", all.Input)
	union := &plan.Union{Output: plan.Extend(all, q.groupingBits(q.groups)...).Columns()}
	for _, places := range q.GroupingSets {
		set := q.keysOf(places)
		for _, key := range q.groups.written {
			// It should be NULL here, but the select list holds its value and not the key.
			if _, constant := key.expr.(*plan.Const); constant && !set.has(key.expr) {
				return q.src.Unsupported(key.at, "a constant key that a grouping set leaves out")
			}
		}
		var c plan.Copier
		part := plan.UnionPart{Input: c.Node(q.aggregateBy(set, *all)), Columns: c.Columns(union.Output)}
		if err := q.spend(q.Select, plan.Size(part.Input)); err != nil {
			return err
		}
		union.Parts = append(union.Parts, part)
	}
	q.rel.node, q.rel.time = union, nil
	if all.Bucket != nil {
		q.rel.time = all.Bucket.Column
		q.rel.sort(plan.SortKey{Column: q.rel.time})
	}
	return nil
}

// keysOf returns the keys of one grouping set.
func (q *selection) keysOf(places []int) *grouping {
	set := &grouping{time: q.groups.time}
	for _, place := range places {
		set.add(q.groups.written[place].expr)
	}
	return set
}

// aggregateBy returns an aggregate by some of its keys, with NULL for the others.
func (q *selection) aggregateBy(set *grouping, a plan.Aggregate) plan.Node {
	constants := q.groupingBits(set)
	a.Keys = slices.DeleteFunc(slices.Clone(a.Keys), func(key plan.Binding) bool {
		if set.has(q.groups.definition(key.Column)) {
			return false
		}
		constants = append(constants, plan.Binding{Column: key.Column, Expr: plan.Null(key.Column.Type)})
		return true
	})
	rows := &relation{node: a.Input}
	q.spanBuckets(&a, rows, a.Bucket != nil)
	a.Input = rows.node
	return plan.Extend(withAColumn(&a), constants...)
}

// withAColumn gives the one group of an aggregate a column, to be a row.
func withAColumn(a *plan.Aggregate) *plan.Aggregate {
	if len(a.Columns()) == 0 {
		a.Measures = []plan.Measure{plan.MustMeasure("count", nil)}
	}
	return a
}

// groupingBits defines the calls of grouping() for one set.
func (q *selection) groupingBits(set *grouping) (bindings []plan.Binding) {
	for _, call := range q.groupingCalls {
		var bits int64
		for _, key := range call.keys {
			if bits <<= 1; !set.has(key) {
				bits++
			}
		}
		bindings = append(bindings, plan.Binding{Column: call.column, Expr: plan.Long(bits)})
	}
	return bindings
}
