package exec_test

import (
	"fmt"
	"strings"
	"testing"
)

// pairing is a join condition, in SQL and in Go. Rows can match only if they
// have the same key, which spares the model most pairs.
type pairing struct {
	on    string
	key   func(e event) string
	match func(l, r event) bool
}

func equal[T comparable](a, b *T) bool { return a != nil && b != nil && *a == *b }

var pairings = []pairing{
	{"l.seq = r.seq", func(e event) string { return line(e.Seq) }, func(_, _ event) bool { return true }},
	{"l.page = r.page", func(e event) string { return line(e.Page) }, func(l, r event) bool { return equal(l.Page, r.Page) }},
	{"l.ts = r.ts AND l.size < r.size", func(e event) string { return line(e.TS) }, func(l, r event) bool {
		return l.Size != nil && r.Size != nil && *l.Size < *r.Size
	}},
	{"l.size IS NOT DISTINCT FROM r.size AND l.sym IS NOT DISTINCT FROM r.sym", func(e event) string { return line(e.Size, e.Sym) },
		func(_, _ event) bool { return true }},
	{"l.sym = r.sym AND l.seq BETWEEN r.seq - 20 AND r.seq + r.size", func(e event) string { return line(e.Sym) }, func(l, r event) bool {
		return l.Sym != nil && r.Size != nil && l.Seq >= r.Seq-20 && l.Seq <= r.Seq+*r.Size
	}},
}

// matches returns the right rows of each left row, in order.
func (p pairing) matches(left, right []event) [][]event {
	byKey := map[string][]event{}
	for _, r := range right {
		byKey[p.key(r)] = append(byKey[p.key(r)], r)
	}
	all := make([][]event, len(left))
	for i, l := range left {
		for _, r := range byKey[p.key(l)] {
			if p.match(l, r) {
				all[i] = append(all[i], r)
			}
		}
	}
	return all
}

func TestJoinKinds(t *testing.T) {
	db := open(t)
	rows := map[string][]event{"large": load(t, db, "large", 68_000), "small": load(t, db, "small", 300)}
	for _, sides := range [][2]string{{"large", "small"}, {"small", "large"}} {
		left, right := rows[sides[0]], rows[sides[1]]
		for _, p := range pairings {
			var inner, outer, semi, anti, marks []string
			matched := map[int64]bool{}
			for i, found := range p.matches(left, right) {
				l := left[i]
				for _, r := range found {
					pair := line(l.Seq, r.Seq, r.Page)
					inner, outer, matched[r.Seq] = append(inner, pair), append(outer, pair), true
				}
				if marks = append(marks, line(l.Seq, len(found) > 0)); len(found) > 0 {
					semi = append(semi, line(l.Seq))
				} else {
					anti, outer = append(anti, line(l.Seq)), append(outer, line(l.Seq, nil, nil))
				}
			}
			pairs := fmt.Sprintf("SELECT l.seq, r.seq, r.page FROM %s l %%s JOIN %s r ON %s", sides[0], sides[1], p.on)
			exists := fmt.Sprintf("EXISTS (SELECT 1 FROM %s r WHERE %s)", sides[1], p.on)
			check(t, db, fmt.Sprintf(pairs, "INNER"), inner)
			check(t, db, fmt.Sprintf(pairs, "LEFT"), outer)
			check(t, db, "SELECT seq FROM "+sides[0]+" l WHERE "+exists, semi)
			check(t, db, "SELECT seq, "+exists+" FROM "+sides[0]+" l", marks)
			if anti != nil {
				check(t, db, "SELECT seq FROM "+sides[0]+" l WHERE NOT "+exists, anti)
			}
			for _, r := range right {
				if !matched[r.Seq] {
					outer = append(outer, line(nil, r.Seq, r.Page))
				}
			}
			checkUnordered(t, db, fmt.Sprintf(pairs, "FULL"), outer)
		}
	}
}

func TestJoinOnWideKeys(t *testing.T) {
	db := open(t)
	events := load(t, db, "e", 40_000)
	for on, key := range map[string]func(event) string{
		"l.user = r.user":                 func(e event) string { return line(e.User) },
		"l.user = r.user AND l.ts = r.ts": func(e event) string { return line(e.User, e.TS) },
	} {
		var want []string
		p := pairing{key: key, match: func(l, r event) bool { return l.User != nil && r.Seq%7 == 0 }}
		for i, found := range p.matches(events, events) {
			for _, r := range found {
				want = append(want, line(events[i].Seq, r.Seq))
			}
		}
		check(t, db, "SELECT l.seq, r.seq FROM e l JOIN (SELECT * FROM e WHERE seq % 7 = 0) r ON "+on, want)
	}
}

func TestRangeJoinIsNotQuadratic(t *testing.T) {
	db := open(t)
	const points = "(SELECT x FROM long_sequence(300000)) p"
	const spans = "(SELECT x AS lo, CASE WHEN x = 1 THEN 300000 ELSE x + 1 END AS hi FROM long_sequence(300000)) s"
	for query, want := range map[string]string{
		"SELECT count(*) FROM " + points + " JOIN " + spans + " ON p.x BETWEEN s.lo AND s.hi":             "899997",
		"SELECT count(*) FROM " + points + " WHERE EXISTS (SELECT 1 FROM " + spans + " WHERE s.lo < p.x)": "299999",
	} {
		check(t, db, query, []string{want})
		requireMethod(t, db, query, "sorted for a range")
	}
}

func TestJoinFiltersScans(t *testing.T) {
	db := open(t)
	load(t, db, "e", 40_000)
	const picked = " IN (SELECT %s FROM e WHERE seq %% 50 = 0)"
	for where, note := range map[string]string{
		"ts > (SELECT max(ts) - 3600000000 FROM e)": "partitions: 1 of 3",
		"seq IN (SELECT x FROM long_sequence(5))":   "seq among a join's 5 keys",
		"seq" + fmt.Sprintf(picked, "seq"):          "seq in a bitmap of a join's keys",
		"user" + fmt.Sprintf(picked, "user"):        "user in a Bloom filter of a join's keys",
		"page" + fmt.Sprintf(picked, "page"):        "page in a set of texts of a join's keys",
	} {
		requireMethod(t, db, "SELECT count(*) FROM e WHERE "+where, note)
	}
}

func TestJoinOfManyTables(t *testing.T) {
	db := open(t)
	load(t, db, "e", 90)
	from, where := []string{"e t0"}, []string{"t0.seq < 7"}
	for i := 1; i < 100; i++ {
		from, where = append(from, fmt.Sprint("e t", i)), append(where, fmt.Sprintf("t%d.seq = t%d.seq", i, (i+1)%100))
	}
	check(t, db, "SELECT count(*) FROM "+strings.Join(from, ", ")+" WHERE "+strings.Join(where, " AND "), []string{"7"})
}
