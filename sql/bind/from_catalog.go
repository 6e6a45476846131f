package bind

import (
	"fmt"
	"strings"

	"github.com/tsdb/tsdb/format"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/parse"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

func (b *binder) show(s *ast.Show) (*relation, error) {
	if s.Subject == ast.ShowTables {
		l := newListing(typed("table_name", vec.Varchar))
		for _, t := range b.Snapshot.Tables() {
			l.add(vec.TextValue(t.Name))
		}
		return l.relation(), nil
	}
	if _, ok := b.Snapshot.Rollup(s.Table.Text); ok || s.Subject == ast.ShowCreateMaterializedView {
		return b.showRollup(s)
	}
	if _, isView := b.Snapshot.View(s.Table.Text); s.Subject == ast.ShowCreateView || isView && s.Subject == ast.ShowColumns {
		return b.showView(s)
	}
	t, err := b.storedTable(s.Table)
	switch {
	case err != nil:
		return nil, err
	case s.Subject == ast.ShowColumns:
		return listColumns(t), nil
	case s.Subject == ast.ShowPartitions:
		return b.listPartitions(t)
	}
	return listDefinition(definition(&t.Schema)), nil
}

func listDefinition(statement string) *relation {
	l := newListing(typed("ddl", vec.Varchar))
	l.add(vec.TextValue(statement))
	return l.relation()
}

// describe binds a function that lists something of the table that it names.
func (b *binder) describe(call *ast.TableFunc, subject ast.Subject) (*relation, error) {
	if len(call.Args) != 1 || len(call.Options) > 0 {
		return nil, b.src.Errorf(call, "%s takes one argument, a table's name in single quotes", call.Name.Text)
	}
	name, err := b.text(call.Args[0], "a table's name")
	if err != nil {
		return nil, err
	}
	return b.show(&ast.Show{Subject: subject, Table: ast.Name{Span: call.Args[0].Pos(), Text: name}})
}

func (b *binder) listTables() (*relation, error) {
	l := newListing(
		typed("table_name", vec.Varchar), typed("designatedTimestamp", vec.Varchar), typed("partitionBy", vec.Varchar),
		typed("dedup", vec.Bool), typed("ttlValue", vec.Long), typed("ttlUnit", vec.Varchar),
		typed("table_row_count", vec.Long), typed("table_min_timestamp", vec.Timestamp), typed("table_max_timestamp", vec.Timestamp),
	)
	for _, t := range b.Snapshot.Tables() {
		var time, ttlUnit vec.Value
		if t.Time >= 0 {
			time = vec.TextValue(t.Columns[t.Time].Name)
		}
		if t.TTL.N > 0 {
			ttlUnit = vec.TextValue(ttlUnits[t.TTL.Unit])
		}
		bounds, err := b.liveBounds(t, allPartitions(t)...)
		if err == nil {
			bounds, err = each(bounds, func(v vec.Value) (vec.Value, error) { return assign(v, vec.Timestamp) })
		}
		if err != nil {
			return nil, err
		}
		rows := long(t.Rows())
		if t.Partial() {
			rows, bounds[1] = vec.Value{}, vec.Value{}
		}
		l.add(vec.TextValue(t.Name), time, vec.TextValue(t.PartitionBy.String()),
			vec.BoolValue(len(t.DedupKeys) > 0), long(t.TTL.N), ttlUnit, rows, bounds[0], bounds[1])
	}
	return l.relation(), nil
}

func listColumns(t *table.Table) *relation {
	l := newListing(
		typed("column", vec.Varchar), typed("type", vec.Varchar),
		typed("nullable", vec.Bool), typed("designated", vec.Bool), typed("upsertKey", vec.Bool),
	)
	for i := range t.Columns {
		c := format.TargetOf(&t.Schema, i)
		l.add(vec.TextValue(c.Name), vec.TextValue(c.Type.String()), vec.BoolValue(!c.NotNull), vec.BoolValue(i == t.Time), vec.BoolValue(c.Key))
	}
	return l.relation()
}

// definition returns the statement that creates an empty table like this one.
func definition(s *table.Schema) string {
	names, columns := make([]string, len(s.Columns)), make([]string, len(s.Columns))
	for i, c := range s.Columns {
		names[i] = parse.Quote(c.Name)
		if columns[i] = names[i] + " " + c.Type.String(); c.NotNull {
			columns[i] += " NOT NULL"
		}
		if c.TextIndex {
			columns[i] += " INDEX TEXT"
		}
	}
	text := fmt.Sprintf("CREATE TABLE %s (%s)", parse.Quote(s.Name), strings.Join(columns, ", "))
	if s.Time >= 0 {
		text += fmt.Sprintf(" TIMESTAMP(%s) PARTITION BY %s", names[s.Time], s.PartitionBy)
	}
	text += ttlClause(s.TTL)
	if len(s.DedupKeys) > 0 {
		var keys []string
		for _, i := range s.DedupKeys {
			keys = append(keys, names[i])
		}
		text += fmt.Sprintf(" DEDUP UPSERT KEYS(%s)", strings.Join(keys, ", "))
	}
	return text + ";"
}
