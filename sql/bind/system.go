package bind

import (
	"errors"
	"slices"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/decorrelate"
	"github.com/tsdb/tsdb/sql/pgtype"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/system"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// ErrNoSnapshot says that a statement that was given only [Context.Into] reads the
// catalog, and must be bound again with a snapshot.
var ErrNoSnapshot = errors.New("the statement needs a snapshot")

// postgres is what a binder knows of PostgreSQL's catalog.
type postgres struct {
	catalog *system.Catalog // nil until it is used
	// bases holds the arrays that do not count from 1.
	bases map[plan.Expr]base
	// describing says that only the types of a view's columns are wanted.
	describing bool
}

// system returns the statement's catalog. What is read from it holds for this run only.
func (b *binder) system() (*system.Catalog, error) {
	if b.Snapshot == nil {
		return nil, ErrNoSnapshot
	}
	if b.unrepeatable = true; b.catalog == nil {
		source := system.Source{Snapshot: b.Snapshot, Session: b.Session, Functions: Reference, ViewColumns: b.viewColumns}
		functions, tables := b.Registered.names()
		for _, name := range functions {
			source.HostFunctions = append(source.HostFunctions, system.HostFunction{Name: name, Aggregate: b.Registered.function(name).Aggregate != nil})
		}
		for _, name := range tables {
			source.HostTables = append(source.HostTables, &b.Registered.table(name).Schema)
		}
		b.catalog = system.New(source)
	}
	return b.catalog, nil
}

// viewColumns runs no query, since listing the views must not cost what reading
// them does. So it knows nothing of a view whose columns depend on rows.
func (b *binder) viewColumns(v *table.View) []table.Column {
	if b.describing {
		return nil
	}
	inner := newBinder(b.Context, b.src)
	inner.Run, inner.describing = decorrelate.New(nil).Run, true
	rel, err := inner.readView(v)
	if err != nil {
		return nil
	}
	return rel.shape()
}

// systemRelation reads a table of pg_catalog or of information_schema.
func (b *binder) systemRelation(schema string, name ast.Name) (*relation, error) {
	found := system.Find(schema, name.Text)
	if found == nil {
		return nil, b.src.Errorf(name, "table %q %w in %s%s", name.Text, table.ErrNotFound, schema, hint(name.Text, system.Names(schema)))
	}
	catalog, err := b.system()
	if err != nil {
		return nil, err
	}
	if b.bases == nil {
		b.bases = map[plan.Expr]base{}
	}
	node := &plan.Values{Rows: catalog.Rows(found)}
	for i, c := range found.Columns {
		node.Output = append(node.Output, &plan.Column{Name: c.Name, Type: c.Type})
		if found.FromZero[i] {
			b.bases[node.Output[i]] = fromZero
		}
	}
	return newRelation(node), nil
}

func (s scope) systemCall(call *ast.Call, args []plan.Expr) (plan.Expr, error) {
	catalog, err := s.system()
	if err != nil {
		return nil, err
	}
	types := make([]vec.Type, len(args))
	for i, arg := range args {
		types[i] = arg.ResultType()
	}
	f, err := catalog.Resolve(call.Name.Text, types)
	if err != nil {
		return nil, s.place(call, err)
	}
	for i := range args {
		s.inference.expect(args[i], f.Params[i])
		if args[i], err = s.convertObject(call.Args[i], args[i], f.Params[i], false); err != nil {
			return nil, err
		}
	}
	return s.checked(call, plan.Fold(f, args...))
}

func isObject(e plan.Expr) bool { return pgtype.IsReg(e.ResultType()) }

// namesObject reports whether a conversion is between an object and its name.
func namesObject(from, to vec.Type) bool {
	return pgtype.IsReg(from) && to.IsText() || from.IsText() && pgtype.IsReg(to)
}

// convertObject is [plan.Convert] for a value that may be, or become, a regclass
// or one of its like.
func (s scope) convertObject(at ast.Node, e plan.Expr, to vec.Type, try bool) (plan.Expr, error) {
	from := e.ResultType()
	if !namesObject(from, to) {
		e, err := plan.Convert(e, to)
		return e, s.place(at, err)
	}
	catalog, err := s.system()
	if err != nil {
		return nil, err
	}
	if to.IsText() {
		return plan.Convert(plan.Fold(catalog.Namer(from), e), to)
	}
	if e, err = plan.Convert(e, vec.Varchar); err != nil {
		return nil, s.place(at, err)
	}
	return s.checked(at, plan.Fold(catalog.Finder(to, try), e))
}

var (
	comparisons = []string{"=", "<>", "in", "not_distinct"}
	printers    = []string{"||", "concat", "concat_ws", "format", "quote_ident", "quote_literal"}
)

// besideObjects makes a name that is compared with an object an object, and an
// object that is printed its name.
func (s scope) besideObjects(at ast.Node, function string, args []plan.Expr) (_ []plan.Expr, err error) {
	object := slices.IndexFunc(args, isObject)
	if object < 0 {
		return args, nil
	}
	args = slices.Clone(args)
	for i := 0; i < len(args) && err == nil; i++ {
		switch {
		case slices.Contains(comparisons, function) && isConstantText(args[i]):
			args[i], err = s.convertObject(at, args[i], args[object].ResultType(), false)
		case slices.Contains(printers, function) && isObject(args[i]):
			args[i], err = s.convertObject(at, args[i], vec.Varchar, false)
		}
	}
	return args, err
}

// shown binds a query whose rows leave the engine, with each object as its name.
func (b *binder) shown(s *ast.Select) (*relation, error) {
	rel, err := b.query(s)
	if err != nil {
		return nil, err
	}
	for i, f := range rel.fields {
		if !isObject(f.column) {
			continue
		}
		name, err := b.scope(rel, selectList).convertObject(s, f.column, vec.Varchar, false)
		if err != nil {
			return nil, err
		}
		rel.fields[i].column = rel.compute(name)
	}
	return rel, nil
}
