package bind

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/parse"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
)

// Registered is what the host program has added to SQL, by names in lower case.
// It never changes. A plan that uses any of it is for one run: its functions
// hold that run's context, and the next run sees what is registered then.
type Registered struct {
	Functions map[string]Function
	Tables    map[string]*plan.ExternalTable
}

// Function resolves a function for a call's arguments. One of its fields is set.
type Function struct {
	Scalar    func(ctx context.Context, args []fn.Arg) (*fn.Scalar, error)
	Aggregate func(ctx context.Context, args []fn.Arg) (*agg.Func, error)
}

func (r *Registered) function(name string) Function {
	if r == nil {
		return Function{}
	}
	return r.Functions[name]
}

func (r *Registered) table(name string) *plan.ExternalTable {
	if r == nil {
		return nil
	}
	return r.Tables[strings.ToLower(name)]
}

func (r *Registered) names() (functions, tables []string) {
	if r == nil {
		return nil, nil
	}
	return slices.Sorted(maps.Keys(r.Functions)), slices.Sorted(maps.Keys(r.Tables))
}

// CheckFunctionName returns an error unless a name, in lower case, is free for
// a function of the host's.
func CheckFunctionName(name string) error {
	if isBuiltIn(name) {
		return fmt.Errorf("%s is a built-in function", name)
	}
	if script, err := parse.Parse("SELECT " + name + "(x)"); err == nil && len(script) == 1 {
		if query, ok := script[0].(*ast.Query); ok && len(query.Select.Items) == 1 {
			if call, ok := query.Select.Items[0].Expr.(*ast.Call); ok && call.Name.Text == name {
				return nil
			}
		}
	}
	return fmt.Errorf("%q cannot name a function: it must be a plain word that SQL does not reserve", name)
}

// applyFunction is [scope.apply] for a call that may be of a registered function.
func (s scope) applyFunction(call *ast.Call, args []plan.Expr) (plan.Expr, error) {
	resolve := s.Registered.function(call.Name.Text).Scalar
	if resolve == nil {
		return s.apply(call, call.Name.Text, args...)
	}
	s.unrepeatable, s.goFunction = true, call.Name.Text
	e, err := plan.ApplyResolved(func(args []fn.Arg) (*fn.Scalar, error) { return resolve(s.Lifetime, args) }, args)
	return e, s.place(call, err)
}

// registeredAggregate returns [plan.AggregateCall.Resolve] for a name.
func (b *binder) registeredAggregate(name string) func([]fn.Arg) (*agg.Func, error) {
	resolve := b.Registered.function(name).Aggregate
	if resolve == nil {
		return nil
	}
	b.unrepeatable, b.goFunction = true, name
	return func(args []fn.Arg) (*agg.Func, error) { return resolve(b.Lifetime, args) }
}

// refuseRegistered keeps a new table or view from taking a registered table's name.
func (b *binder) refuseRegistered(name ast.Name) error {
	if b.Registered.table(name.Text) == nil {
		return nil
	}
	return b.src.Errorf(name, "table %q %w: it is registered from Go", name.Text, table.ErrExists)
}

// external reads a registered table. It hides no other, nor is it hidden.
func (b *binder) external(name ast.Name, t *plan.ExternalTable) (*relation, error) {
	_, isTable := b.Snapshot.Table(name.Text)
	if _, isView := b.Snapshot.View(name.Text); isTable || isView {
		return nil, b.src.Errorf(name, "%q is both in the database and registered from Go: rename one of them", name.Text)
	}
	node := &plan.External{Table: t}
	for i, c := range t.Schema.Columns {
		node.Stored = append(node.Stored, plan.Stored{Column: &plan.Column{Name: c.Name, Type: c.Type}, Index: i})
	}
	rel := newRelation(node)
	if t.Schema.Time >= 0 {
		rel.time = node.Stored[t.Schema.Time].Column
	}
	return rel, nil
}
