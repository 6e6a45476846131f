package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// Import is a load of files into a table, which is made from them if need be.
type Import struct {
	Table    string
	Patterns []string
	Options  format.Options
	// Untimed keeps a new table from having a designated timestamp.
	Untimed bool
	// PartitionBy, if set, replaces the period that a new table would be given.
	PartitionBy *partition.Period
	// Types replace those that some of a new table's columns would be given.
	Types []vec.Field
}

// Bind returns the plan of the import and, if that creates the table, its design.
func (i *Import) Bind(c Context) (plan.Statement, *format.Design, error) {
	admitted, err := each(i.Patterns, func(p string) ([]string, error) { return c.admitPath(p, ReadFile) })
	if err != nil {
		return nil, nil, err
	}
	patterns, options := slices.Concat(admitted...), i.Options
	options.Env = c.Files
	if t, exists := c.Snapshot.Table(i.Table); exists {
		load, err := intoTable(t, patterns, options)
		return load, nil, err
	}
	design, err := format.NewDesign(patterns, options, !i.Untimed)
	if err != nil {
		return nil, nil, err
	}
	if i.PartitionBy != nil {
		design.Period = *i.PartitionBy
	}
	if design.Time < 0 && design.Period != partition.None {
		return nil, nil, options.Door.Explain(fmt.Errorf("partitions need a designated timestamp: say %s", input.Say("timestamp", "'COLUMN'")))
	}
	schema := table.Schema{Name: i.Table, Time: design.Time, PartitionBy: design.Period}
	for _, f := range design.Fields() {
		schema.Columns = append(schema.Columns, table.Column{Name: f.Name, Type: f.Type})
	}
	create := &plan.CreateTable{Schema: schema, Rows: readFiles(design.Source)}
	if len(i.Types) > 0 {
		err = i.retype(create, patterns, options)
	}
	return create, design, err
}

// retype gives a new table the types that were asked for, and reads the files as those.
func (i *Import) retype(create *plan.CreateTable, patterns []string, options format.Options) error {
	columns := create.Schema.Columns
	for _, f := range i.Types {
		at := findColumn(&create.Schema, f.Name)
		if at < 0 {
			return fmt.Errorf("the file has no column %q", f.Name)
		}
		columns[at].Type = f.Type
	}
	load, err := intoTable(&table.Table{Schema: create.Schema}, patterns, options)
	if err == nil {
		create.Rows = load.(*plan.Insert).Rows
	}
	return err
}

func intoTable(t *table.Table, patterns []string, options format.Options) (plan.Statement, error) {
	if name := options.Timestamp(); t.Time >= 0 && name != "" && !strings.EqualFold(name, t.Columns[t.Time].Name) {
		return nil, fmt.Errorf("table %q exists, and its designated timestamp is %q, not %q", t.Name, t.Columns[t.Time].Name, name)
	}
	d := &destination{Table: t}
	for index := range t.Columns {
		d.add(index)
	}
	return d.loadFiles(patterns, options)
}

// loadFiles returns the statement that inserts the rows of files.
func (d *destination) loadFiles(patterns []string, options format.Options) (plan.Statement, error) {
	source, err := format.OpenFor(patterns, options, d.targets)
	if err != nil {
		return nil, err
	}
	files := readFiles(source)
	load := d.load(files, plan.Pass(files.Columns()))
	load.RefuseExpired = true
	return load, nil
}
