package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/vec"
)

var tableFunctions = []string{
	"long_sequence", "generate_series", "range",
	"read_csv", "read_csv_auto", "read_parquet", "read_json", "read_json_auto", "read_line_protocol", "read_lines",
	"tables", "views", "materialized_views", "table_columns", "table_partitions", "cold_storage", "publishing", "functions", "query_activity",
}

// TableFunctions lists the functions that may stand in FROM.
func TableFunctions() []string { return slices.Clone(tableFunctions) }

var formatsRead = map[string]format.Format{
	"read_parquet": format.Parquet, "read_json": format.JSON, "read_json_auto": format.JSON, "read_line_protocol": format.Line,
	"read_lines": format.Text,
}

func (b *binder) tableFunction(call *ast.TableFunc) (*relation, error) {
	name := call.Name.Text
	if !slices.Contains(tableFunctions, name) {
		if standsAsTable(call) {
			return b.functionAsTable(call)
		}
		return nil, b.src.Errorf(call.Name, "unknown table function %q%s", name, hint(name, tableFunctions))
	}
	switch name {
	case "long_sequence":
		return b.sequence(call)
	case "generate_series", "range":
		return b.generateSeries(call)
	case "table_columns":
		return b.describe(call, ast.ShowColumns)
	case "table_partitions":
		return b.describe(call, ast.ShowPartitions)
	}
	if !strings.HasPrefix(name, "read_") {
		return b.listCatalog(call)
	}
	if len(call.Args) != 1 {
		return nil, b.src.Errorf(call, "%s takes a path or a list of paths, and then options as name = value", name)
	}
	patterns, options, err := b.fileArguments(call.Args[0], call.Options)
	if err != nil {
		return nil, err
	}
	options.Format = cmp.Or(formatsRead[name], options.Format)
	return b.openFiles(call, patterns, options)
}

// listCatalog binds a function that lists objects of one kind.
func (b *binder) listCatalog(call *ast.TableFunc) (*relation, error) {
	if len(call.Args)+len(call.Options) > 0 {
		return nil, b.src.Errorf(call, "%s takes no arguments", call.Name.Text)
	}
	switch call.Name.Text {
	case "views":
		return b.listViews(), nil
	case "publishing":
		return b.listPublishing(), nil
	case "cold_storage":
		return b.listCold()
	case "materialized_views":
		return b.listRollups(), nil
	case "functions":
		return listFunctions(), nil
	case "query_activity":
		return b.listActivity(), nil
	}
	return b.listTables()
}

// file reads FROM 'text': the table, view or WITH query of that name, or else the
// files at that path.
func (b *binder) file(f *ast.File) (*relation, error) {
	if b.input != nil || b.isTableName(f.Path) {
		return b.named(ast.Name{Span: f.Span, Text: f.Path})
	}
	paths, err := b.admitFile(f, f.Path, ReadFile)
	if err != nil {
		return nil, err
	}
	return b.openFiles(f, paths, format.Options{})
}

func (b *binder) openFiles(at ast.Node, patterns []string, options format.Options) (*relation, error) {
	options.Env = b.Files
	source, err := format.Open(patterns, options)
	if err != nil {
		return nil, b.place(at, err)
	}
	return newRelation(readFiles(source)), nil
}

func readFiles(source *format.Source) *plan.Files {
	files := &plan.Files{Source: source}
	for i, f := range source.Fields() {
		files.Stored = append(files.Stored, plan.Stored{Column: &plan.Column{Name: f.Name, Type: f.Type}, Index: i})
	}
	return files
}

// fileArguments binds the paths and options of COPY or of a table function.
func (b *binder) fileArguments(path ast.Expr, options []ast.Option) ([]string, format.Options, error) {
	paths := []ast.Expr{path}
	if list, ok := path.(*ast.List); ok {
		paths = list.Items
	}
	patterns, err := each(paths, func(e ast.Expr) ([]string, error) { return b.filePaths(e, ReadFile) })
	if err != nil {
		return nil, format.Options{}, err
	}
	named := make(map[string]vec.Value, len(options))
	for _, o := range options {
		if named[o.Name.Text], err = b.constant(o.Value, "an option"); err != nil {
			return nil, format.Options{}, err
		}
	}
	parsed, err := format.ParseOptions(named)
	if err != nil {
		return nil, parsed, b.place(culprit(path, options, named), err)
	}
	return slices.Concat(patterns...), parsed, nil
}

// culprit returns the first option that is wrong by itself, or else the path.
func culprit(path ast.Expr, options []ast.Option, named map[string]vec.Value) ast.Node {
	for _, o := range options {
		if _, err := format.ParseOptions(map[string]vec.Value{o.Name.Text: named[o.Name.Text]}); err != nil {
			return o
		}
	}
	return path
}
