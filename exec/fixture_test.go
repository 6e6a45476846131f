package exec_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// These tests run SQL on tables of several morsels, with segments that overlap,
// tied times and NULLs, and compare with plain loops over the same rows.

type event struct {
	TS   time.Time
	Seq  int64   // write order
	Sym  *string // a few, one of them rare
	Page *string // many, and long
	User *int64  // many, and wide
	Size *int64  // a few
}

func (e event) micros() int64 { return e.TS.UnixMicro() }

var epoch = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)

func maybe[T any](rng *rand.Rand, x T) *T {
	if rng.IntN(20) == 0 {
		return nil
	}
	return &x
}

// load makes a table of n rows over three days, and returns them in its order.
// The second commit overlaps part of the first, and the third is late.
func load(t *testing.T, db *tsdb.DB, table string, n int) []event {
	rng := rand.New(rand.NewPCG(uint64(n), 1))
	_, err := db.Exec(t.Context(), "CREATE TABLE "+table+
		" (ts TIMESTAMP, seq LONG, sym SYMBOL, page VARCHAR, user LONG, size INT) TIMESTAMP(ts) PARTITION BY DAY")
	require.NoError(t, err)
	var all []event
	for _, commit := range []struct{ rows, fromHour, hours int }{{n * 6 / 10, 0, 50}, {n * 4 / 10, 40, 20}, {10, 47, 2}} {
		first := len(all)
		for range commit.rows {
			sym := fmt.Sprint("s", rng.IntN(12))
			if rng.IntN(n/3) == 0 {
				sym = "rare"
			}
			all = append(all, event{
				TS:   epoch.Add(time.Duration(commit.fromHour*3600+rng.IntN(commit.hours*3600)) * time.Second),
				Seq:  int64(len(all)),
				Sym:  maybe(rng, sym),
				Page: maybe(rng, fmt.Sprint("https://example.com/", rng.IntN(1+rng.IntN(n/4)))),
				User: maybe(rng, int64(rng.Uint64N(uint64(n))*0x9e3779b97f4a7c15)),
				Size: maybe(rng, rng.Int64N(100)-20),
			})
		}
		require.NoError(t, tsdb.Insert(t.Context(), db, table, all[first:]))
	}
	slices.SortStableFunc(all, func(a, b event) int { return a.TS.Compare(b.TS) })
	return all
}

func open(t *testing.T, options ...tsdb.Option) *tsdb.DB {
	db, err := tsdb.Open(t.TempDir(), append([]tsdb.Option{tsdb.WithThreads(3)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// line spells a row of an answer.
func line(values ...any) string {
	fields := make([]string, len(values))
	for i, value := range values {
		switch x := value.(type) {
		case *string:
			value = valueOf(x)
		case *int64:
			value = valueOf(x)
		case time.Time:
			value = x.UnixMicro()
		}
		fields[i] = fmt.Sprint(value)
	}
	return strings.Join(fields, "|")
}

func valueOf[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}

func answer(t *testing.T, db *tsdb.DB, query string) (lines []string) {
	rows, err := db.Query(t.Context(), query)
	require.NoError(t, err, query)
	defer rows.Close()
	values, targets := make([]any, len(rows.Columns())), []any{}
	for i := range values {
		targets = append(targets, &values[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			require.NoError(t, err, query)
		}
		lines = append(lines, line(values...))
	}
	require.NoError(t, rows.Err(), query)
	return lines
}

// analyzed runs a query, and returns its plan with the methods that it took.
func analyzed(t *testing.T, db *tsdb.DB, query string) string {
	return strings.Join(answer(t, db, "EXPLAIN ANALYZE "+query), "\n")
}

func requireMethod(t *testing.T, db *tsdb.DB, query, method string) {
	t.Helper()
	require.Contains(t, analyzed(t, db, query), method, query)
}

// check compares an answer with want, which must not be empty. It reports the
// first difference alone, as the answers are long.
func check(t *testing.T, db *tsdb.DB, query string, want []string) {
	t.Helper()
	sameLines(t, query, want, answer(t, db, query))
}

func checkUnordered(t *testing.T, db *tsdb.DB, query string, want []string) {
	t.Helper()
	sameLines(t, query, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(answer(t, db, query))))
}

func sameLines(t *testing.T, query string, want, got []string) {
	t.Helper()
	require.NotEmpty(t, want, query)
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			require.Equal(t, want[i], got[i], "row %d of %s", i, query)
		}
	}
	require.Equal(t, len(want), len(got), "rows of %s", query)
}

// groups returns the events of each key, in the order in which keys first come.
func groups(events []event, key func(event) string) (all [][]event) {
	places := map[string]int{}
	for _, e := range events {
		k := key(e)
		if _, known := places[k]; !known {
			places[k], all = len(all), append(all, nil)
		}
		all[places[k]] = append(all[places[k]], e)
	}
	return all
}

func lines[T any](rows []T, spell func(T) string) (all []string) {
	for _, row := range rows {
		all = append(all, spell(row))
	}
	return all
}

func where(events []event, keep func(event) bool) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return !keep(e) })
}

// nullsLast orders two values, descending if sign is negative.
func nullsLast[T cmp.Ordered](a, b *T, sign int) int {
	switch {
	case a != nil && b != nil:
		return sign * cmp.Compare(*a, *b)
	case a != nil:
		return -1
	case b != nil:
		return 1
	}
	return 0
}
