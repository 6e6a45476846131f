package bind

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/system"
	"github.com/tsdb/tsdb/vec"
)

// Reference describes every function that SQL can call.
func Reference() []fn.Entry {
	return slices.Concat(
		fn.Reference(),
		choiceEntries,
		timeEntries,
		generatorEntries,
		unnestEntries,
		catalogEntries,
		system.Reference(),
		subscriptEntries,
		agg.Reference(),
		groupingEntries,
		window.Reference(),
	)
}

// isBuiltIn reports whether a name, in lower case, is that of a function of any kind.
func isBuiltIn(name string) bool {
	documented := slices.ContainsFunc(Reference(), func(e fn.Entry) bool { return slices.Contains(e.Names, name) })
	return documented || fn.Has(name) || name == "assign" || slices.Contains(tableFunctions, name)
}

const catalog = "The catalog"

var catalogEntries = []fn.Entry{{
	Family: catalog, Names: []string{"tables"}, Signatures: []string{"tables()"},
	About:   "A row for each table: its name, timestamp, partitioning, DEDUP and TTL, its number of rows, and their first and last time.",
	Example: "CREATE TABLE t (x INT); SELECT table_name, table_row_count FROM tables()", Gives: "t,0",
}, {
	Family: catalog, Names: []string{"cold_storage"}, Signatures: []string{"cold_storage()"},
	About:   "A row for each table that has [cold storage](../cold.md#watching-it): where, how much, and how far it reaches.",
	Example: "SELECT count(*) FROM cold_storage()", Gives: "0",
}, {
	Family: catalog, Names: []string{"publishing"}, Signatures: []string{"publishing()"},
	About:   "A row for each table that is [published](../publishing.md#watching-it): where, as of when, and why its last round failed.",
	Example: "SELECT count(*) FROM publishing()", Gives: "0",
}, {
	Family: catalog, Names: []string{"views"}, Signatures: []string{"views()"},
	About:   "A row for each view: its name and its query.",
	Example: "CREATE VIEW v AS SELECT 1; SELECT * FROM views()", Gives: "v,SELECT 1",
}, {
	Family: catalog, Names: []string{"table_columns"}, Signatures: []string{"table_columns(constant VARCHAR)"},
	About:   "A row for each column of a table or view: its name and type, and whether it takes NULL, is the timestamp, and is a DEDUP key.",
	Example: "CREATE TABLE t (x INT); SELECT * FROM table_columns('t')", Gives: "x,INT,true,false,false",
}, {
	Family: catalog, Names: []string{"table_partitions"}, Signatures: []string{"table_partitions(constant VARCHAR)"},
	About:   "A row for each partition of a table: its name and times, its rows, its segments and their size.",
	Example: "CREATE TABLE t AS (SELECT TIMESTAMP '2024-03-04' ts) TIMESTAMP(ts) PARTITION BY DAY; SELECT name, numRows FROM table_partitions('t')", Gives: "2024-03-04,1",
}, {
	Family: catalog, Names: []string{"functions"}, Signatures: []string{"functions()"},
	About:   "A row for each name of each entry in this reference: the name, its signatures with a line for each, its description, and `is_table`: whether it stands in FROM.",
	Example: "SELECT signature FROM functions() WHERE name = 'views'", Gives: "views()",
}, {
	Family: catalog, Names: []string{"query_activity"}, Signatures: []string{"query_activity()"},
	About: "A row for each running statement: `query_id`, which `CANCEL QUERY` takes, `username`, `query_start`, `state_change`, " +
		"`state` (`active` or `cancelled`) and the first 2,000 characters of the `query`. A read-only user of the server sees only its own.",
	Example: "SELECT state FROM query_activity() WHERE query LIKE 'SELECT state%'", Gives: "active",
}}

func listFunctions() *relation {
	l := newListing(typed("name", vec.Varchar), typed("signature", vec.Varchar), typed("description", vec.Varchar), typed("is_table", vec.Bool))
	for _, e := range Reference() {
		for _, name := range e.Names {
			isTable := name == "unnest" || slices.Contains(tableFunctions, name)
			l.add(vec.TextValue(name), vec.TextValue(strings.Join(e.Signatures, "\n")), vec.TextValue(e.About), vec.BoolValue(isTable))
		}
	}
	return l.relation()
}

// absentFunctions are those of QuestDB that tsdb lacks, by what they belong to.
var absentFunctions = map[string]string{
	"GEOHASH":                      "make_geohash rnd_geohash within",
	"LONG256":                      "rnd_long256 to_long256",
	"arrays of several dimensions": "matmul transpose",
	"charts in text":               "bar",
	"QuestDB's server": "cancel_query flush_query_cache hydrate_table_metadata live_views memory_metrics reader_pool " +
		"reload_config reload_tick_calendars reload_tls storage_policies touch wal_tables writer_pool",
}

// unknownFunction returns the error for a call of a name that no function has.
func (b *binder) unknownFunction(name ast.Name) error {
	for topic, names := range absentFunctions {
		if slices.Contains(strings.Fields(names), name.Text) {
			return b.src.Unsupported(name, name.Text+"(), a function of "+topic+",")
		}
	}
	known, _ := b.Registered.names()
	for _, e := range Reference() {
		known = append(known, e.Names...)
	}
	return b.src.Errorf(name, "unknown function %q%s", name.Text, hint(name.Text, known))
}
