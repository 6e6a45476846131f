package bind_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/sql/parse"
	"github.com/tsdb/tsdb/sql/plan"
	"github.com/tsdb/tsdb/table"
	"github.com/tsdb/tsdb/vec"
)

// What statements mean is tested end to end, by testdata/sql/bind_*.test at the
// module's root. These tests cover what those files cannot express.

func bindText(t *testing.T, c bind.Context, text string) (*plan.Query, error) {
	t.Helper()
	store, err := table.Open(t.TempDir(), table.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	columns := []table.Column{{Name: "ts", Type: vec.Timestamp}, {Name: "Sym", Type: vec.Symbol}, {Name: "v", Type: vec.Long}}
	require.NoError(t, store.Create(table.Schema{Name: "t", Columns: columns}))
	c.Snapshot, err = store.Snapshot()
	require.NoError(t, err)
	t.Cleanup(c.Snapshot.Release)

	statements, err := parse.Parse(text)
	require.NoError(t, err)
	bound, err := bind.Bind(c, statements[0])
	if err != nil {
		return nil, err
	}
	return bound.(*plan.Query), nil
}

func TestResultNames(t *testing.T) {
	for text, want := range map[string][]string{
		"SELECT TS, sym, v AS Total FROM t":                  {"ts", "Sym", "Total"},
		"SELECT COUNT(*), sum(v), sum(v), 1 AS sum1 FROM t":  {"count", "sum", "sum2", "sum1"},
		"SELECT v::INT, (v  +\n1) * 2, 'a', 2 AS v FROM t":   {"v1", "(v + 1) * 2", "'a'", "v"},
		"SELECT * REPLACE (1 AS SYM) FROM t":                 {"ts", "Sym", "v"},
		"SELECT * FROM t ASOF JOIN t u ON (sym)":             {"ts", "Sym", "v", "ts1", "Sym1", "v1"},
		"SELECT *, u.* FROM t ASOF JOIN t u USING (sym, ts)": {"ts", "Sym", "v", "v1", "ts1", "Sym1", "v2"},
		"SELECT v FROM t ORDER BY ts DESC":                   {"v"},
		"VALUES (1, 2)":                                      {"column1", "column2"},
	} {
		q, err := bindText(t, bind.Context{}, text)
		require.NoError(t, err, text)
		assert.Equal(t, want, q.Names, text)
		assert.Len(t, q.Root.Columns(), len(want), text)
	}
}

func TestParametersAreConstants(t *testing.T) {
	c := bind.Context{
		Positional: []vec.Value{{}, vec.TextValue("2024-01-02"), vec.IntValue(vec.Long, 3)},
		Now:        time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	q, err := bindText(t, c, "SELECT * FROM t WHERE v = $1 AND ts BETWEEN $2 AND now() ORDER BY $3 LIMIT $3")
	require.NoError(t, err)
	assert.Equal(t, `Limit 3
  Filter v = NULL AND ts BETWEEN '2024-01-02T00:00:00.000000Z' AND '2025-01-01T00:00:00.000000Z'
    Scan t [ts, Sym, v]
`, plan.Outline(q.Root))
}

func TestArgumentsMustMatchParameters(t *testing.T) {
	one := vec.IntValue(vec.Long, 1)
	for _, c := range []struct {
		text    string
		context bind.Context
		want    string
	}{
		{"SELECT $1, $2", bind.Context{Positional: []vec.Value{one}}, "column 12: no argument was given for the parameter $2"},
		{"SELECT ?", bind.Context{Positional: []vec.Value{one, one}}, "takes 1 argument, but was given 2"},
		{"SELECT :limit", bind.Context{}, "no argument was given for the parameter :limit"},
		{"SELECT :limit", bind.Context{Named: map[string]vec.Value{"limt": one}}, `no parameter :limt; did you mean "limit"?`},
	} {
		_, err := bindText(t, c.context, c.text)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestErrorsKeepTheirCauseAndPlace(t *testing.T) {
	_, err := bindText(t, bind.Context{}, "SELECT *\n  FROM missing")
	require.ErrorIs(t, err, table.ErrNotFound)
	var placed *ast.Error
	require.ErrorAs(t, err, &placed)
	assert.Equal(t, [2]int{2, 8}, [2]int{placed.Line, placed.Column})
}

func TestDoublingIsRefused(t *testing.T) {
	aliases, queries := "SELECT v AS a0", "WITH q0 AS (SELECT * FROM t)"
	for i := range 40 {
		aliases += fmt.Sprintf(", a%d + a%[1]d AS a%d", i, i+1)
		queries += fmt.Sprintf(", q%d AS (SELECT * FROM q%d UNION ALL SELECT * FROM q%[2]d)", i+1, i)
	}
	for _, text := range []string{aliases + " FROM t", queries + " SELECT * FROM q40"} {
		_, err := bindText(t, bind.Context{}, text)
		assert.ErrorContains(t, err, "too large")
	}
}

func TestOnlyUnprovenOrderIsSorted(t *testing.T) {
	for text, want := range map[string]int{
		"SELECT count(*) FROM (SELECT ts AS at FROM t WHERE v > 0 LIMIT 9) SAMPLE BY 1h": 0,
		"SELECT * FROM t ASOF JOIN t u ORDER BY t.ts NULLS FIRST":                        0,
		"SELECT * FROM t ASOF JOIN t u ORDER BY u.ts":                                    1,
		"SELECT count(*) FROM (SELECT ts, count(*) FROM t) SAMPLE BY 1h":                 1,
		"SELECT * FROM t ASOF JOIN (SELECT * FROM t ORDER BY ts DESC)":                   2,
	} {
		q, err := bindText(t, bind.Context{}, text)
		require.NoError(t, err, text)
		assert.Equal(t, want, strings.Count(plan.Outline(q.Root), "Sort"), text)
	}
}
