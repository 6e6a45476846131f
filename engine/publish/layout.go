package publish

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/format/output"
	"github.com/tsdb/tsdb/partition"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

const (
	dataName = "data.parquet"
	// schemaName is a file with no rows, from which Spark takes the table's columns.
	// Without it, it would miss those that older files lack.
	schemaName = "_common_metadata"
)

// isFileName reports whether a name is one that [fileName] may give.
var isFileName = regexp.MustCompile(`^([a-z_]+=[^/]+/)?` + regexp.QuoteMeta(dataName) + `$`).MatchString

// filesOf returns a table's partitions by the names of their files, and nil for the schema's.
func filesOf(t *table.Table) map[string]*partition.Partition {
	files := map[string]*partition.Partition{schemaName: nil}
	for _, p := range t.Partitions(math.MinInt64, math.MaxInt64) {
		if p.Live() > 0 {
			files[fileName(t, p)] = p
		}
	}
	return files
}

func fileName(t *table.Table, p *partition.Partition) string {
	if t.PartitionBy == partition.None {
		return dataName
	}
	key := output.Key{Name: strings.ToLower(t.PartitionBy.String()), Period: t.PartitionBy}
	for hasColumn(t, key.Name) {
		key.Name = "partition_" + key.Name // or readers would take the folder's value for the column's
	}
	return key.Folder(vec.IntValue(t.Columns[t.Time].Type, p.MinTime)) + "/" + dataName
}

func hasColumn(t *table.Table, name string) bool {
	return slices.ContainsFunc(t.Columns, func(c table.Column) bool { return strings.EqualFold(c.Name, name) })
}

// nanosName names the column that has the exact values of a TIMESTAMP_NS.
func nanosName(t *table.Table, column string) string {
	name := column + "_nanos"
	for hasColumn(t, name) {
		name += "_"
	}
	return name
}

// portable returns the rows of a scan in types that Spark reads, which has neither
// UUIDs nor nanoseconds. The first become text, and the second microseconds, with
// the exact count in one more column.
func portable(scan *plan.Scan) (rows plan.Node, fields []vec.Field, err error) {
	var columns, more []plan.Binding
	add := func(to *[]plan.Binding, name string, c *plan.Column, t vec.Type) {
		value, failure := plan.Convert(c, t)
		if failure != nil {
			err = failure
		}
		*to = append(*to, plan.Binding{Column: &plan.Column{Name: name, Type: t}, Expr: value})
	}
	for _, c := range scan.Output {
		t := c.Type
		switch {
		case t == vec.TimestampNS:
			t = vec.Timestamp
			add(&more, nanosName(scan.Table, c.Name), c, vec.Long)
		case t == vec.UUID:
			t = vec.Varchar
		case t.IsArray() && (t.Element() == vec.UUID || t.Element() == vec.TimestampNS):
			t = vec.ArrayOf(vec.Varchar)
		}
		add(&columns, c.Name, c, t)
	}
	columns = append(columns, more...)
	for _, b := range columns {
		fields = append(fields, vec.Field{Name: b.Column.Name, Type: b.Column.Type.Plain()})
	}
	return &plan.Project{Input: scan, Bindings: columns}, fields, err
}
