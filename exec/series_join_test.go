package exec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func sumAndCount(t *testing.T, db *tsdb.DB, sql string) (sum, n int64) {
	require.NoError(t, db.QueryRow(t.Context(), sql).Scan(&sum, &n), sql)
	return sum, n
}

// A WINDOW JOIN is a join on a range of times, plus an ASOF JOIN at its start.
func TestWindowJoinAgreesWithOtherJoins(t *testing.T) {
	db := open(t)
	load(t, db, "l", 3_000)
	load(t, db, "r", 400_000)
	for _, c := range []struct{ key, before, after string }{
		{"sym", "20", "7"}, {"user", "100000", "0"}, {"sym", "abs(l.size) * 9", "(l.seq % 50)"},
	} {
		from, to := fmt.Sprintf("l.ts - %s * 1000000", c.before), fmt.Sprintf("l.ts + %s * 1000000", c.after)
		inside := fmt.Sprintf("SELECT l.seq AS id, r.seq FROM l JOIN r ON l.%[1]s = r.%[1]s AND r.ts BETWEEN %s AND %s", c.key, from, to)
		prevailing := fmt.Sprintf("SELECT l.seq, r.seq FROM l ASOF JOIN r ON l.%[1]s = r.%[1]s AND %[2]s >= r.ts WHERE r.ts < %[2]s", c.key, from)
		for clause, rows := range map[string]string{"EXCLUDE": inside, "INCLUDE": inside + " UNION ALL " + prevailing} {
			wantSum, wantRows := sumAndCount(t, db, "SELECT sum(id * seq), count() FROM ("+rows+")")
			require.Positive(t, wantRows)
			for _, product := range []string{"l.seq * sum(r.seq)", "sum(l.seq * r.seq)"} {
				sql := fmt.Sprintf(`SELECT sum(product), sum(n) FROM (SELECT %s AS product, count() AS n FROM l WINDOW JOIN r ON (%s)
					RANGE BETWEEN %s SECONDS PRECEDING AND %s SECONDS FOLLOWING %s PREVAILING)`, product, c.key, c.before, c.after, clause)
				sum, n := sumAndCount(t, db, sql)
				require.Equal(t, []int64{wantSum, wantRows}, []int64{sum, n}, sql)
			}
		}
	}
}

// Each query has a twin that hides its form, so that every pair of rows is computed.
func TestWindowJoinOfBothSidesAgreesWithPairs(t *testing.T) {
	db := open(t)
	load(t, db, "l", 300)
	load(t, db, "r", 25_000)
	odd := "CASE %s.size %% 40 WHEN 0 THEN -0.0 WHEN 1 THEN 'inf'::DOUBLE WHEN 2 THEN '-inf'::DOUBLE WHEN 3 THEN 'nan'::DOUBLE WHEN 4 THEN 1.5 END"
	sides := strings.NewReplacer("$l", fmt.Sprintf(odd, "l"), "$r", fmt.Sprintf(odd, "r"))
	joined := func(measures, on string) string {
		return sides.Replace("SELECT " + measures + " FROM l WINDOW JOIN r ON " + on + " RANGE BETWEEN abs(l.size) * 9 MINUTES PRECEDING AND 1 MINUTE FOLLOWING EXCLUDE PREVAILING")
	}
	checkTwins := func(query, twin, method string) {
		check(t, db, query, answer(t, db, twin))
		requireMethod(t, db, query, method)
		require.NotContains(t, analyzed(t, db, twin), method, twin)
	}
	const measures = "count(), count(r.user), sum(r.seq), min(r.size)"
	for _, cond := range []string{"r.size < l.size", "l.user <= r.user", "r.size / 2.0 > l.size * 0.25", "l.seq >= r.size", "$r >= $l"} {
		checkTwins(joined(measures, cond), joined(measures, "coalesce("+cond+", false)"), "windows searched by")
	}
	for extreme, split := range map[string]string{"min(%s)": "[least(", "max(%s)": "[greatest(", "max(abs(%s))": "[greatest("} {
		for _, term := range []string{"r.seq - l.size", "l.size + r.size", "$l - $r", "$r + $l"} {
			checkTwins(joined(fmt.Sprintf(extreme, term), "(sym)"), joined(fmt.Sprintf(extreme, "("+term+") * 1"), "(sym)"), split)
		}
	}
}

// Where no times are shared, a SPLICE JOIN is an ASOF JOIN each way.
func TestSpliceJoinAgreesWithAsofJoins(t *testing.T) {
	db := open(t)
	load(t, db, "l", 70_000)
	load(t, db, "r", 150_000)
	const sides = "WITH later AS (SELECT ts + 1 AS t, seq, sym FROM r ORDER BY t) SELECT sum(a * b), count() FROM "
	wantSum, wantRows := sumAndCount(t, db, sides+`(SELECT l.seq a, later.seq b FROM l ASOF JOIN later ON (sym)
		UNION ALL SELECT l.seq, later.seq FROM later ASOF JOIN l ON (sym))`)
	sum, n := sumAndCount(t, db, sides+"(SELECT l.seq a, later.seq b FROM l SPLICE JOIN later ON (sym))")
	require.Equal(t, []int64{wantSum, wantRows}, []int64{sum, n})
}
