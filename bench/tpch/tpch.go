// Package tpch is the workload of TPC-H's 22 queries, on tables and query texts
// that the user supplies. It is not public API.
//
// Both engines load the same Parquet files with the types that those declare, and
// run the same texts. The figures are not TPC-H results: no rule of that
// benchmark is followed beyond its schema and queries.
package tpch

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
	"github.com/tsdb/tsdb/bench/race"
)

const (
	queryCount = 22
	timedRuns  = 5
)

var tables = []string{"region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"}

// sortedBy lists, by query number, the columns that its answer is ordered by.
var sortedBy = map[int][]int{
	1: {0, 1}, 2: {0, 2, 1, 3}, 3: {1, 2}, 4: {0}, 5: {1}, 7: {0, 1, 2}, 8: {0}, 9: {0, 1}, 10: {2},
	11: {1}, 12: {0}, 13: {1, 0}, 15: {0}, 16: {3, 0, 1, 2}, 18: {4, 3}, 20: {0}, 21: {1, 0}, 22: {0},
}

// Workload reads the tables from files such as lineitem.parquet in one
// directory, and the queries from q1.sql to q22.sql in another.
func Workload(name, tableDir, queryDir string) (race.Workload, error) {
	w := race.Workload{Name: name, Scoring: race.ShortQueries}
	var load []string
	for _, table := range tables {
		path := filepath.Join(tableDir, table+".parquet")
		if _, err := os.Stat(path); err != nil {
			return w, err
		}
		load = append(load, fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM read_parquet(%s)", table, engine.Literal(path)))
	}
	for number := 1; number <= queryCount; number++ {
		views, sql, err := readQuery(filepath.Join(queryDir, fmt.Sprintf("q%d.sql", number)))
		if err != nil {
			return w, err
		}
		load = append(load, views...)
		q := answer.Translated{Text: map[engine.Kind]string{engine.TSDB: sql, engine.DuckDB: sql}, SortedBy: sortedBy[number]}
		w.Queries = append(w.Queries, race.Query{Name: fmt.Sprint("Q", number), Runs: slices.Repeat([]answer.Query{q}, timedRuns)})
	}
	w.Load = map[engine.Kind][]string{engine.TSDB: load, engine.DuckDB: load}
	return w, nil
}

var commentLine = regexp.MustCompile(`(?m)^\s*--.*$`)

// readQuery returns the one query of a file, and the statements before it, which
// create its views. It leaves out those that drop them again.
func readQuery(path string) (views []string, sql string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	oneLine := strings.Join(strings.Fields(commentLine.ReplaceAllString(string(text), "")), " ")
	for _, statement := range answer.Split(oneLine, ";") {
		if !strings.HasPrefix(strings.ToUpper(statement), "CREATE ") {
			return views, statement, nil
		}
		views = append(views, statement)
	}
	return nil, "", fmt.Errorf("%s holds no query", path)
}
