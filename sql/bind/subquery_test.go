package bind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/sql/plan"
)

func TestPlainCorrelationIsOneJoin(t *testing.T) {
	for cond, want := range map[string]string{
		"EXISTS (SELECT * FROM t u WHERE u.sym = t.sym AND u.v <> t.v)": "Join semi",
		"NOT EXISTS (SELECT * FROM t u WHERE u.sym = t.sym)":            "Join anti",
		"ts NOT IN (SELECT ts FROM t u WHERE v > 0)":                    "Join anti",
		"v < (SELECT 0.5 * sum(v) FROM t u WHERE u.sym = t.sym)":        "Join left",
		"v = (SELECT v FROM t u WHERE u.ts = t.ts + 1)":                 "Join single",
	} {
		q, err := bindText(t, bind.Context{}, "SELECT * FROM t WHERE "+cond)
		require.NoError(t, err, cond)
		outline := plan.Outline(q.Root)
		assert.Contains(t, outline, want+" keys", cond)
		assert.Equal(t, 1, strings.Count(outline, "Join"), outline)
	}
}

func TestCostlyQueriesAreComputedOnce(t *testing.T) {
	text := "WITH q0 AS (SELECT * FROM t)"
	for i := range 40 {
		text += fmt.Sprintf(", q%d AS (SELECT l.* FROM q%d l ASOF JOIN q%[2]d r)", i+1, i)
	}
	q, err := bindText(t, bind.Context{}, text+" SELECT * FROM q40")
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(plan.Outline(q.Root), "Scan"))
}

func TestDoublingSubqueriesAreRefused(t *testing.T) {
	text := "SELECT v FROM t"
	for i := range 25 {
		text = fmt.Sprintf("SELECT (%s) AS a FROM t t%d WHERE a > 0 AND v > t%d.v LIMIT 1", text, i, i+1)
	}
	_, err := bindText(t, bind.Context{}, "SELECT ("+text+") FROM t t25")
	assert.ErrorContains(t, err, "too large")
}
