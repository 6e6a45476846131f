package exec_test

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

func TestOperatorsAgreeWithPlainLoops(t *testing.T) {
	db := open(t)
	events := load(t, db, "e", 200_000)
	t.Run("scan", func(t *testing.T) { testScan(t, db, events) })
	t.Run("group by", func(t *testing.T) { testGroupBy(t, db, events) })
	t.Run("sample by", func(t *testing.T) { testSampleBy(t, db, events) })
	t.Run("sort", func(t *testing.T) { testSort(t, db, events) })
	t.Run("latest on", func(t *testing.T) { testLatest(t, db, events) })
	t.Run("asof join", func(t *testing.T) { testAsof(t, db, load(t, db, "l", 70_000), events) })
}

func seq(e event) string { return line(e.Seq) }

func testScan(t *testing.T, db *tsdb.DB, events []event) {
	check(t, db, "SELECT seq FROM e", lines(events, seq))
	check(t, db, "SELECT seq FROM e LIMIT 65000, 70000", lines(events[65000:70000], seq))
	check(t, db, "SELECT seq FROM e LIMIT -70000", lines(events[len(events)-70000:], seq))
	from, to := epoch.Add(23*time.Hour), epoch.Add(48*time.Hour)
	for cond, keep := range map[string]func(event) bool{
		"ts > '2024-03-01T23:00' AND ts <= '2024-03-03' AND size IS NULL": func(e event) bool {
			return e.TS.After(from) && !e.TS.After(to) && e.Size == nil
		},
		"sym = 'rare' OR size NOT BETWEEN -19 AND 78": func(e event) bool {
			return valueOf(e.Sym) == "rare" || e.Size != nil && (*e.Size < -19 || *e.Size > 78)
		},
		"page LIKE '%/77%' AND size % 2 = 0": func(e event) bool {
			return e.Page != nil && strings.Contains(*e.Page, "/77") && e.Size != nil && *e.Size%2 == 0
		},
		"sym <> 'rare' AND substring(sym, 2)::INT = 11 AND size = 5": func(e event) bool {
			return valueOf(e.Sym) == "s11" && valueOf(e.Size) == int64(5)
		},
	} {
		kept := where(events, keep)
		check(t, db, "SELECT seq FROM e WHERE "+cond, lines(kept, seq))
		check(t, db, "SELECT "+totals+" FROM e WHERE "+cond, []string{total(kept)})
	}
}

const totals = "count(*), count(size), sum(size), min(user), max(size)"

func total(events []event) string {
	var sum, leastUser, greatest *int64
	sizes := 0
	for _, e := range events {
		if e.Size != nil {
			sizes, sum = sizes+1, new(*cmp.Or(sum, new(int64))+*e.Size)
		}
		if nullsLast(e.User, leastUser, 1) < 0 {
			leastUser = e.User
		}
		if nullsLast(e.Size, greatest, -1) < 0 {
			greatest = e.Size
		}
	}
	return line(len(events), sizes, sum, leastUser, greatest)
}

const measures = totals + ", max(page), first(size), last(page)"

func measure(events []event) string {
	greatest := slices.MinFunc(events, func(a, b event) int { return nullsLast(a.Page, b.Page, -1) })
	return line(total(events), greatest.Page, events[0].Size, events[len(events)-1].Page)
}

func distinct(events []event, value func(event) any) int {
	seen := map[any]bool{nil: true}
	for _, e := range events {
		seen[value(e)] = true
	}
	return len(seen) - 1
}

func distinctCounts(events []event) string {
	return line(distinct(events, func(e event) any { return valueOf(e.User) }), distinct(events, func(e event) any { return valueOf(e.Page) }))
}

func testGroupBy(t *testing.T, db *tsdb.DB, events []event) {
	for keys, key := range map[string]func(event) string{
		"sym, size": func(e event) string { return line(e.Sym, e.Size) },
		"page":      func(e event) string { return line(e.Page) },
		"user, sym": func(e event) string { return line(e.User, e.Sym) },
		"user":      func(e event) string { return line(e.User) },
	} {
		all := groups(events, key)
		checkUnordered(t, db, "SELECT "+keys+", "+measures+" FROM e",
			lines(all, func(g []event) string { return line(key(g[0]), measure(g)) }))
		checkUnordered(t, db, "SELECT "+keys+", count(DISTINCT user), count(DISTINCT page) FROM e",
			lines(all, func(g []event) string { return line(key(g[0]), distinctCounts(g)) }))

		slices.SortFunc(all, func(a, b []event) int { return len(b) - len(a) })
		check(t, db, "SELECT n FROM (SELECT "+keys+", count(*) n FROM e) ORDER BY n DESC LIMIT 20",
			lines(all[:20], func(g []event) string { return line(len(g)) }))
	}
	check(t, db, "SELECT "+measures+", count(DISTINCT user), count(DISTINCT page) FROM e",
		[]string{line(measure(events), distinctCounts(events))})
}

func testSampleBy(t *testing.T, db *tsdb.DB, events []event) {
	for stride, width := range map[string]time.Duration{"5s": 5 * time.Second, "1h": time.Hour, "1d": 24 * time.Hour} {
		bucket := func(e event) string { return line(e.TS.Truncate(width)) }
		keyed := func(e event) string { return line(bucket(e), e.Sym) }
		check(t, db, "SELECT ts, "+measures+" FROM e SAMPLE BY "+stride,
			lines(groups(events, bucket), func(g []event) string { return line(bucket(g[0]), measure(g)) }))
		if width >= time.Hour {
			check(t, db, "SELECT ts, sym, "+measures+" FROM e SAMPLE BY "+stride,
				lines(groups(events, keyed), func(g []event) string { return line(keyed(g[0]), measure(g)) }))
			check(t, db, "SELECT ts, count(DISTINCT user), count(DISTINCT page) FROM e SAMPLE BY "+stride,
				lines(groups(events, bucket), func(g []event) string { return line(bucket(g[0]), distinctCounts(g)) }))
		}
	}
}

func testSort(t *testing.T, db *tsdb.DB, events []event) {
	for by, compare := range map[string]func(a, b event) int{
		"ts DESC":            func(a, b event) int { return b.TS.Compare(a.TS) },
		"size NULLS FIRST":   func(a, b event) int { return -nullsLast(a.Size, b.Size, -1) },
		"page DESC, size":    func(a, b event) int { return cmp.Or(nullsLast(a.Page, b.Page, -1), nullsLast(a.Size, b.Size, 1)) },
		"user::DOUBLE, -seq": func(a, b event) int { return cmp.Or(nullsLast(a.User, b.User, 1), cmp.Compare(b.Seq, a.Seq)) },
		"sym, ts DESC":       func(a, b event) int { return cmp.Or(nullsLast(a.Sym, b.Sym, 1), b.TS.Compare(a.TS)) },
	} {
		sorted := slices.SortedStableFunc(slices.Values(events), compare)
		check(t, db, "SELECT seq FROM e ORDER BY "+by, lines(sorted, seq))
		check(t, db, "SELECT seq FROM e ORDER BY "+by+" LIMIT 70000 OFFSET 80001", lines(sorted[80001:150001], seq))
		check(t, db, "SELECT seq, page FROM e ORDER BY "+by+" LIMIT 500 OFFSET 3",
			lines(sorted[3:503], func(e event) string { return line(e.Seq, e.Page) }))
	}
}

func testLatest(t *testing.T, db *tsdb.DB, events []event) {
	latest := func(events []event, key func(event) string) []string {
		last := map[string]int64{}
		for _, e := range events {
			last[key(e)] = e.Seq
		}
		return lines(where(events, func(e event) bool { return last[key(e)] == e.Seq }), seq)
	}
	sym := func(e event) string { return line(e.Sym) }
	check(t, db, "SELECT seq FROM e LATEST ON ts PARTITION BY sym", latest(events, sym))
	check(t, db, "SELECT seq FROM e LATEST ON ts PARTITION BY size", latest(events, func(e event) string { return line(e.Size) }))
	check(t, db, "SELECT seq FROM e LATEST ON ts PARTITION BY page, sym", latest(events, func(e event) string { return line(e.Page, e.Sym) }))
	check(t, db, "SELECT seq FROM e WHERE sym IN ('s1', 'rare') LATEST ON ts PARTITION BY sym",
		latest(where(events, func(e event) bool { return sym(e) == "s1" || sym(e) == "rare" }), sym))
}

func testAsof(t *testing.T, db *tsdb.DB, left, right []event) {
	join := func(left []event, key func(event) any, minAge, maxAge int64) []string {
		last, passed := map[any]event{}, 0
		return lines(left, func(l event) string {
			for ; passed < len(right) && right[passed].micros() <= l.micros()-minAge; passed++ {
				last[key(right[passed])] = right[passed]
			}
			if r, ok := last[key(l)]; ok && key(l) != nil && l.micros()-r.micros() <= maxAge {
				return line(l.Seq, r.Seq, r.Page)
			}
			return line(l.Seq, nil, nil)
		})
	}
	const pick, forever = "SELECT l.seq, e.seq, e.page FROM l ", 1 << 62
	sym, page := func(e event) any { return valueOf(e.Sym) }, func(e event) any { return valueOf(e.Page) }
	check(t, db, pick+"ASOF JOIN e", join(left, func(event) any { return 0 }, 0, forever))
	check(t, db, pick+"LT JOIN e ON (sym)", join(left, sym, 1, forever))
	check(t, db, pick+"ASOF JOIN e ON (page)", join(left, page, 0, forever))
	check(t, db, pick+"ASOF JOIN e ON (page) TOLERANCE 9h", join(left, page, 0, 9*3600e6))
	check(t, db, pick+"ASOF JOIN (SELECT * FROM e LIMIT 1000000) e ON (sym)", join(left, sym, 0, forever))
	check(t, db, pick+"ASOF JOIN e ON (page) WHERE l.seq % 5000 = 0",
		join(where(left, func(e event) bool { return e.Seq%5000 == 0 }), page, 0, forever))

	// Workers take the left side's morsels in any order.
	matched := slices.DeleteFunc(join(left, page, 0, forever), func(l string) bool { return strings.Contains(l, "|<nil>|") })
	check(t, db, "SELECT count(e.seq) FROM l ASOF JOIN e ON (page)", []string{line(len(matched))})
}

func TestGroupsTakeMemoryByTheirNumberAndNotTheirRows(t *testing.T) {
	db := open(t, tsdb.WithMemoryLimit(64<<20), tsdb.WithThreads(1), tsdb.WithSpillDir(os.DevNull))
	const query = "SELECT count(*), min(n), max(n) FROM (SELECT x % 50000 * 1000003 k, count(*) n FROM long_sequence(5000000))"
	check(t, db, query, []string{"50000|100|100"})

	_, err := db.Exec(t.Context(), strings.Replace(query, "% 50000", "", 1))
	require.ErrorContains(t, err, "could not spill")
	check(t, db, query, []string{"50000|100|100"})
}

func TestEndlessQueriesStreamAndStop(t *testing.T) {
	db := open(t)
	const filled = "SELECT ts, count(*) n FROM (SELECT x::TIMESTAMP ts FROM long_sequence(1) ORDER BY ts) SAMPLE BY 1U FROM '1970' TO '2200' FILL(0)"
	check(t, db, filled+" LIMIT 3", []string{"0|0", "1|1", "2|0"})
	for _, query := range []string{
		"SELECT * FROM (" + filled + ") WHERE n > 1",
		"SELECT x FROM long_sequence(1000000000000) WHERE x < 0",
		"SELECT sum(x % 2) FROM long_sequence(1000000000000)",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := db.Exec(ctx, query)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded, query)
	}
}
