package rules_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/sql/parse"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/sql/rules"
	"github.com/tsdb/tsdb/table"
)

var rewrite = flag.Bool("rewrite", false, "replace the plans in testdata with the actual ones")

const divider = "\n----\n"

// snapshot returns a database with the tables t and r, and one of many columns.
func snapshot(tb testing.TB) *table.Snapshot {
	store, err := table.Open(tb.TempDir(), table.Options{})
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, store.Close()) })
	current := func() *table.Snapshot {
		s, err := store.Snapshot()
		require.NoError(tb, err)
		tb.Cleanup(s.Release)
		return s
	}
	statements, err := parse.Parse(`
		CREATE TABLE t (ts TIMESTAMP, day DATE, k SYMBOL, s VARCHAR, n INT, big LONG, x DOUBLE) TIMESTAMP(ts);
		CREATE TABLE r (ts TIMESTAMP_NS, k SYMBOL, v LONG, w LONG) TIMESTAMP(ts);
		CREATE TABLE wide (` + numbered("c%d SHORT", 105) + `)`)
	require.NoError(tb, err)
	for _, s := range statements {
		create, err := bind.Bind(bind.Context{Snapshot: current()}, s)
		require.NoError(tb, err)
		require.NoError(tb, store.Create(create.(*plan.CreateTable).Schema))
	}
	return current()
}

// sizes stands in for statistics: t is large, r is small, and each condition
// keeps a tenth.
type sizes struct{}

func (s sizes) Rows(scan *plan.Scan) float64 {
	return map[string]float64{"t": 1e6, "r": 1e3, "wide": 1e5}[scan.Table.Name] * math.Pow(0.1, float64(len(scan.Where)))
}

func (sizes) Distinct(*plan.Scan, *plan.Column) float64 { return 1e3 }

var optimize = rules.Optimizer{Statistics: sizes{}}.Optimize

// numbered lists n items, each with its number in place of %d.
func numbered(item string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(item, i)
	}
	return strings.Join(items, ", ")
}

func bound(tb testing.TB, s *table.Snapshot, query ast.Statement) plan.Node {
	statement, err := bind.Bind(bind.Context{Snapshot: s}, query)
	require.NoError(tb, err)
	return statement.(*plan.Query).Root
}

// TestPlans reads cases parted by blank lines: a query, ----, and its plan.
// That the plans give the right answers is tested at the module's root.
func TestPlans(t *testing.T) {
	s := snapshot(t)
	paths, err := filepath.Glob("testdata/*.plans")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		cases := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), "\n\n")
		for i, c := range cases {
			query, want, _ := strings.Cut(c, divider)
			statements, err := parse.Parse(query)
			require.NoError(t, err)
			root := bound(t, s, statements[0])
			columns := slices.Clone(root.Columns())
			root = optimize(root)
			assert.True(t, slices.Equal(columns, root.Columns()), "the columns changed: %s", query)

			got := strings.TrimSpace(plan.Outline(root))
			cases[i] = query + divider + got
			if !*rewrite {
				assert.Equal(t, want, got, "%s: %s", path, query)
			}
		}
		if *rewrite {
			require.NoError(t, os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644))
		}
	}
}

func BenchmarkBindAndOptimize(b *testing.B) {
	s := snapshot(b)
	for name, query := range map[string]string{
		"90_sums":     "SELECT " + numbered("sum(c1 + %d)", 90) + " FROM wide",
		"105_columns": "SELECT * FROM wide WHERE c3 > 0 ORDER BY c2 LIMIT 10",
		"small":       "SELECT ts, avg(x) FROM t WHERE k = 'a' AND ts >= '2024-01-01' SAMPLE BY 1m",
	} {
		statements, err := parse.Parse(query)
		require.NoError(b, err)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				optimize(bound(b, s, statements[0]))
			}
		})
	}
}
