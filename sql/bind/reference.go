package bind

import (
	"slices"
	"strings"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/fn/window"
	"github.com/tsdb/tsdb/sql/ast"
)

// Reference describes every function that SQL can call.
func Reference() []fn.Entry {
	return slices.Concat(
		fn.Reference(),
		choiceEntries,
		timeEntries,
		generatorEntries,
		agg.Reference(),
		groupingEntries,
		window.Reference(),
	)
}

// absentFunctions are those of QuestDB that tsdb lacks, by what they belong to.
var absentFunctions = map[string]string{
	"GEOHASH":        "make_geohash rnd_geohash within",
	"LONG256":        "rnd_long256 to_long256",
	"JSON":           "json_extract",
	"charts in text": "bar",
	"QuestDB's server": "flush_query_cache hydrate_table_metadata live_views memory_metrics reader_pool " +
		"reload_config storage_policies touch wal_tables writer_pool",
}

// unknownFunction returns the error for a call of a name that no function has.
func (b *binder) unknownFunction(name ast.Name) error {
	for topic, names := range absentFunctions {
		if slices.Contains(strings.Fields(names), name.Text) {
			return b.src.Unsupported(name, name.Text+"(), a function of "+topic+",")
		}
	}
	var known []string
	for _, e := range Reference() {
		known = append(known, e.Names...)
	}
	return b.src.Errorf(name, "unknown function %q%s", name.Text, hint(name.Text, known))
}
