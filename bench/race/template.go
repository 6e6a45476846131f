package race

import (
	"cmp"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
)

// ShortQueries is the scoring of workloads whose queries may take under a millisecond.
var ShortQueries = Scoring{Hot: Median, Slack: 100 * time.Microsecond}

// Template is a query with parameters.
type Template struct {
	Name string
	Runs int
	// SortedBy lists the columns, from 0, that the answer is ordered by.
	SortedBy []int
	Text     Dialects
}

// Dialects has a query's text for each engine. Where it has none, ClickHouse reads
// DuckDB's, and any engine tsdb's.
type Dialects map[engine.Kind]string

// Query fills in the parameters of each run.
func (t Template) Query(parameters func(run int) *strings.Replacer) Query {
	q := Query{Name: t.Name}
	for run := range t.Runs {
		values := parameters(run)
		filled := answer.Translated{Text: map[engine.Kind]string{}, SortedBy: t.SortedBy}
		for _, k := range engine.Kinds {
			sql := t.Text[k]
			if k == engine.ClickHouse {
				sql = cmp.Or(sql, t.Text[engine.DuckDB])
			}
			filled.Text[k] = strings.Join(strings.Fields(values.Replace(cmp.Or(sql, t.Text[engine.TSDB]))), " ")
		}
		q.Runs = append(q.Runs, filled)
	}
	return q
}

// Between is a condition for a period of the column ts.
func Between(from time.Time, length time.Duration) string {
	return "ts >= " + engine.Literal(from) + " AND ts < " + engine.Literal(from.Add(length))
}
