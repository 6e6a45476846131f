package live

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/rules"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// maxTables bounds the tables of a query, which its positions list.
const maxTables = 64

// query is a plan that can be followed. Its tables have no rows: each run is a
// copy of its nodes, with the rows of some commit.
//
// The plan is a chain of first inputs that ends in the scan of the stream. Every
// node of the chain treats each row by itself, but for at most one aggregate,
// whose groups are windows of the stream's time. So the results for some stretch
// of time follow from the stream's rows in about that stretch, and the other tables.
// Only increase() also reads the sample before.
type query struct {
	root   plan.Node
	fields []vec.Field
	// order has the indexes of all the fields, that of the results' time first.
	order []int

	stream  *plan.Scan
	series  []series
	lookups []*table.Table
	windows *windows // nil without an aggregate

	tables []table.Outline
	// meaning differs if the query's text comes to mean something else.
	meaning string
}

// series is the right side of an ASOF JOIN.
type series struct {
	table     *table.Table
	tolerance int64 // in nanoseconds, or negative for any
}

func refuse(what, advice string) error {
	if advice != "" {
		advice = ": " + advice
	}
	return fmt.Errorf("%s is %w in a subscription%s", what, ast.ErrUnsupported, advice)
}

// RefuseFile is the answer to a query that names a file.
func RefuseFile() error { return refuse("reading files", "") }

// CheckConstant refuses a part of a query that the binder would compute just once,
// if it reads anything that may change.
func CheckConstant(part plan.Node) (err error) {
	plan.EachWithin(part, func(n plan.Node) {
		if is[*plan.Scan](n) || is[*plan.External](n) || is[*plan.Recall](n) || plan.Holds(n, plan.Volatile) {
			err = refuse("a subquery for one value, or PIVOT without a list,", "join the table, or pass the value as an argument")
		}
	})
	return err
}

// newQuery takes a bound plan apart.
func newQuery(bound *plan.Query) (*query, error) {
	q := &query{root: bound.Root}
	for i, c := range q.root.Columns() {
		q.fields = append(q.fields, vec.Field{Name: bound.Names[i], Type: c.Type})
	}
	if err := q.adopt(); err != nil {
		return nil, err
	}
	if err := q.follow(&q.root); err != nil {
		return nil, err
	}
	if q.windows != nil {
		q.windows.optimize()
	} else {
		q.root = rules.ForAnyRows(q.root)
	}
	for i, c := range q.root.Columns() {
		if keys := plan.Order(q.root); len(keys) > 0 && keys[0].Column == c && c.Type.IsTimestamp() {
			q.order = slices.Insert(q.order, 0, i)
		} else {
			q.order = append(q.order, i)
		}
	}
	q.meaning = q.describe()
	return q, nil
}

// adopt empties the plan's tables, and refuses what would not come out the same twice.
func (q *query) adopt() (err error) {
	plan.EachNode(q.root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			if n.View != nil {
				err = refuse(fmt.Sprintf("the materialized view %q", n.View.Name()), "subscribe to its query instead")
			}
			if n.Table = n.Table.WithRowsOf(nil); !slices.Contains(q.tables, n.Table.Outline()) {
				q.tables = append(q.tables, n.Table.Outline())
			}
		case *plan.Join:
			n.Ordered = !n.Kind.PadsLeft()
		}
		for _, e := range plan.Expressions(n) {
			plan.Walk(*e, func(e plan.Expr) bool {
				if call, ok := e.(*plan.Call); ok && call.Func.Volatile {
					err = refuseVolatile(call.Func)
				}
				return true
			})
		}
	})
	if len(q.tables) > maxTables {
		return refuse(fmt.Sprintf("a query of more than %d tables", maxTables), "")
	}
	return err
}

func refuseVolatile(f *fn.Scalar) error {
	if f.Foreign {
		return refuse(f.Name+"()", "register it as Pure, if equal arguments give equal results")
	}
	return refuse(f.Name+"()", "its results could not be retracted, since they differ each time")
}

// follow checks the chain from some place down, and notes its parts.
func (q *query) follow(place *plan.Node) error {
	switch n := (*place).(type) {
	case *plan.Scan:
		q.stream = n
		return nil
	case *plan.Aggregate:
		return q.followWindows(place, n)
	case *plan.AsofJoin:
		if err := q.follow(&n.Left); err != nil {
			return err
		}
		return q.addSeries(n)
	case *plan.Join:
		if n.Kind.PadsLeft() {
			return refusalOf(n)
		}
		if err := q.follow(&n.Left); err != nil {
			return err
		}
		return q.addLookups(n.Right)
	case *plan.Window:
		if n.OfSteps {
			return q.followSteps(n)
		}
	case *plan.Filter, *plan.Project, *plan.Unnest, *plan.Sort:
		return q.follow(n.Inputs()[0])
	}
	return refusalOf(*place)
}

func (q *query) addSeries(j *plan.AsofJoin) error {
	right := j.Right
	for is[*plan.Filter](right) || is[*plan.Project](right) || is[*plan.Sort](right) {
		right = *right.Inputs()[0]
	}
	scan, ok := right.(*plan.Scan)
	switch {
	case !ok:
		return refuse("ASOF JOIN to anything but a table, perhaps filtered,", "")
	case j.LeftTime != q.stream.Time() || j.RightTime != scan.Time():
		return refuse("an ASOF JOIN that does not look back from one designated timestamp to the other", "")
	}
	q.series = append(q.series, series{scan.Table, j.Tolerance})
	return nil
}

func is[N plan.Node](n plan.Node) bool {
	_, ok := n.(N)
	return ok
}

// addLookups notes the tables on the right of a join. That side is always computed
// whole, so it need only come out the same each time.
func (q *query) addLookups(side plan.Node) error {
	switch n := side.(type) {
	case *plan.Scan:
		q.lookups = append(q.lookups, n.Table)
		switch stream := q.stream.Table; {
		case n.Table.Outline() == stream.Outline():
			return refuse("looking up rows of the table that is followed", "")
		case stream.Time < 0 && n.Table.Time >= 0:
			return refuse(fmt.Sprintf("following %q and looking up %q", stream.Name, n.Table.Name), "put the time series first in FROM")
		}
	case *plan.Aggregate:
		if n.Windowing != nil {
			return refuse("SAMPLE BY on the right of a join", "")
		}
		if len(n.Keys) == 0 && slices.ContainsFunc(n.Measures, func(m plan.Measure) bool { return m.Column.Type.IsFloat() }) {
			return refuse("an aggregate of floating-point numbers without GROUP BY", "")
		}
		n.Exact = len(n.Keys) > 0
	case *plan.Join:
		if n.Kind.PadsLeft() {
			return refusalOf(n)
		}
	case *plan.Window:
		if !n.OfSteps {
			return refusalOf(n)
		}
	case *plan.Values, *plan.Sequence, *plan.Filter, *plan.Project, *plan.Unnest, *plan.Sort, *plan.Latest:
	default:
		return refusalOf(n)
	}
	for _, input := range side.Inputs() {
		if err := q.addLookups(*input); err != nil {
			return err
		}
	}
	return nil
}

// refusalOf names, as SQL does, a node that cannot be followed.
func refusalOf(n plan.Node) error {
	switch n := n.(type) {
	case *plan.Join:
		return refuse(strings.ToUpper(n.Kind.String())+" JOIN", "")
	case *plan.Limit:
		return refuse("LIMIT", "bound the time in WHERE instead")
	case *plan.Latest:
		return refuse("LATEST ON", "follow the rows themselves, or take last() with SAMPLE BY")
	case *plan.Fill:
		return refuse("FILL", "")
	case *plan.Window:
		return refuse("a window function (OVER), or DISTINCT ON,", "")
	case *plan.WindowJoin:
		return refuse("WINDOW JOIN", "")
	case *plan.SpliceJoin:
		return refuse("SPLICE JOIN", "")
	case *plan.Union:
		return refuse("UNION, INTERSECT, EXCEPT or a grouping set", "")
	case *plan.With, *plan.Recall:
		return refuse("reading a WITH query or a subquery more than once", "")
	case *plan.Recursion:
		return refuse("WITH RECURSIVE", "")
	case *plan.Accumulate:
		return refuse("timestamp_sequence()", "")
	}
	return refuse("reading anything but stored tables", "")
}

// describe returns the plan with the identities of what it reads.
func (q *query) describe() string {
	var text strings.Builder
	fmt.Fprint(&text, plan.Outline(q.root), q.fields, q.tables)
	plan.EachNode(q.root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			for _, s := range scan.Stored {
				c := scan.Table.Columns[s.Index]
				fmt.Fprint(&text, scan.Table.Outline(), c.ID, c.Type)
			}
		}
	})
	if w := q.windows; w != nil {
		fmt.Fprintln(&text, w.Grid, w.Lateness)
	}
	return text.String()
}

// rewrite returns a copy of a plan's nodes, in which change has replaced each
// after its inputs. It is given the original and the copy.
func rewrite(original plan.Node, change func(original, copied plan.Node) plan.Node) plan.Node {
	v := reflect.New(reflect.TypeOf(original).Elem())
	v.Elem().Set(reflect.ValueOf(original).Elem())
	copied := v.Interface().(plan.Node)
	for _, input := range copied.Inputs() {
		*input = rewrite(*input, change)
	}
	return change(original, copied)
}
