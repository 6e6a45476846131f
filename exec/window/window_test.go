package window_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

type tick struct {
	Seq   int64
	Sym   *string
	Score *int64
	Note  string
}

// result is a tick's window functions, with -1 or nothing for a NULL.
type result struct {
	Seq, Rank, Sum int64
	Before         string
	Smooth         float64
}

const query = `
	SELECT seq, rank() OVER w AS rank, coalesce(sum(score) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING), -1) AS sum,
		lag(note, 1, '') OVER w AS before, ema(seq, 'alpha', 0.5) OVER w AS smooth
	FROM ticks WINDOW w AS (%s)`

func makeTicks(n int) []tick {
	rng, ticks := rand.New(rand.NewPCG(1, 2)), make([]tick, n)
	for i := range ticks {
		ticks[i] = tick{Seq: int64(i), Note: fmt.Sprint("note ", rng.Int64N(1<<(1+rng.IntN(40))))}
		if rng.IntN(20) > 0 {
			ticks[i].Sym = new(fmt.Sprint(rng.IntN(1 + rng.IntN(300))))
		}
		if rng.IntN(20) > 0 {
			ticks[i].Score = new(rng.Int64N(5000))
		}
	}
	return ticks
}

func valueOr[T any](p *T, otherwise T) T { return *cmp.Or(p, &otherwise) }

// model computes the query with plain loops.
func model(ticks []tick, partition func(tick) string, key func(tick) int64) []result {
	partitions, results := map[string][]tick{}, make([]result, len(ticks))
	for _, t := range ticks {
		partitions[partition(t)] = append(partitions[partition(t)], t)
	}
	for _, rows := range partitions {
		slices.SortFunc(rows, func(a, b tick) int { return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a.Seq, b.Seq)) })
		for i, t := range rows {
			r := result{Seq: t.Seq, Rank: int64(i + 1), Sum: -1, Smooth: float64(t.Seq)}
			if i > 0 {
				previous := results[rows[i-1].Seq]
				r.Before, r.Smooth = rows[i-1].Note, (previous.Smooth+r.Smooth)/2
				if key(rows[i-1]) == key(t) {
					r.Rank = previous.Rank
				}
			}
			for _, near := range rows[max(i-2, 0):min(i+2, len(rows))] {
				if near.Score != nil {
					r.Sum = max(r.Sum, 0) + *near.Score
				}
			}
			results[t.Seq] = r
		}
	}
	return results
}

func TestWindowsOverManyMorsels(t *testing.T) {
	ticks, dir := makeTicks(300_000), t.TempDir()
	db, err := tsdb.Open(dir)
	require.NoError(t, err)
	_, err = db.Exec(t.Context(), "CREATE TABLE ticks (seq LONG, sym SYMBOL, score LONG, note VARCHAR)")
	require.NoError(t, err)
	require.NoError(t, cmp.Or(tsdb.Insert(t.Context(), db, "ticks", ticks), db.Close()))

	together, bySym := func(tick) string { return "" }, func(t tick) string { return valueOr(t.Sym, "") }
	tied, byScore := func(tick) int64 { return 0 }, func(t tick) int64 { return -valueOr(t.Score, -1) }
	wanted := map[string][]result{
		"":                                     model(ticks, together, tied),
		"PARTITION BY sym":                     model(ticks, bySym, tied),
		"ORDER BY score DESC":                  model(ticks, together, byScore),
		"PARTITION BY sym ORDER BY score DESC": model(ticks, bySym, byScore),
	}
	scored := len(slices.DeleteFunc(slices.Clone(ticks[:70_001]), func(t tick) bool { return t.Score == nil }))
	var best []result
	for _, r := range wanted["PARTITION BY sym ORDER BY score DESC"] {
		if r.Rank <= 3 {
			best = append(best, result{Seq: r.Seq, Rank: r.Rank})
		}
	}
	for _, limit := range []int64{1 << 30, 24 << 20} {
		db, err := tsdb.Open(dir, tsdb.WithThreads(3), tsdb.WithMemoryLimit(limit))
		require.NoError(t, err)
		for window, want := range wanted {
			check(t, db, fmt.Sprintf(query, window), want)
		}
		const others = "SELECT seq, 0 AS sum, '' AS before, 0.0 AS smooth, "
		check(t, db, others+"count(score) OVER (ROWS UNBOUNDED PRECEDING) + row_number() OVER () AS rank FROM ticks LIMIT 1 OFFSET 70000",
			[]result{{Seq: 70_000, Rank: int64(70_001 + scored)}})
		check(t, db, "SELECT * FROM ("+others+"rank() OVER (PARTITION BY sym ORDER BY score DESC) AS rank FROM ticks) WHERE rank <= 3", best)
		require.NoError(t, db.Close())
	}
}

func check(t *testing.T, db *tsdb.DB, query string, want []result) {
	rows := 0
	for got, err := range tsdb.Select[result](t.Context(), db, query) {
		if err != nil || got != want[rows] {
			require.NoError(t, err, query)
			require.Equal(t, want[rows], got, query)
		}
		rows++
	}
	require.Len(t, want, rows, query)
}
