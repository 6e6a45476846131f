package exec_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

type reading struct {
	TS    time.Time
	Host  *string
	Level int64
	Load  float64
	Gap   *int64
}

// loadReadings makes a table in which hosts mostly report in turn. Some readings
// are missing, and some stretches have new hosts, any order, NULLs or negative loads.
func loadReadings(t *testing.T, db *tsdb.DB) (all []reading) {
	rng := rand.New(rand.NewPCG(3, 1))
	for tick := range 4000 {
		hosts := rng.Perm(150 + tick/1500)
		if tick/100 != 7 {
			slices.Sort(hosts)
		}
		for _, host := range hosts {
			r := reading{epoch.Add(time.Duration(tick) * time.Minute), new(fmt.Sprint("h", host)), rng.Int64N(200) - 50, float64(rng.IntN(400)) / 4, new(int64(tick))}
			switch tick / 100 {
			case 11:
				r.Gap, r.Load = maybe(rng, int64(host)), -r.Load-1
			case 20:
				r.Host = maybe(rng, *r.Host)
			}
			if rng.IntN(3000) > 0 {
				all = append(all, r)
			}
		}
	}
	_, err := db.Exec(t.Context(), "CREATE TABLE r (ts TIMESTAMP, host SYMBOL, level LONG, load DOUBLE, gap LONG) TIMESTAMP(ts) PARTITION BY DAY")
	require.NoError(t, err)
	for part := range slices.Chunk(all, len(all)-1000) {
		require.NoError(t, tsdb.Insert(t.Context(), db, "r", part))
	}
	return all
}

const readingMeasures = "count(*), sum(level), min(level), sum(load), max(load), count(gap), first(level), last(load)"

// sampleReadings returns the lines of a SAMPLE BY, in the order of bucket and then of first row.
func sampleReadings(all []reading, width time.Duration) (answer []string) {
	type key struct {
		bucket time.Time
		host   any
	}
	var keys []key
	members := map[key][]reading{}
	for _, r := range all {
		k := key{r.TS.Truncate(width), valueOf(r.Host)}
		if members[k] = append(members[k], r); len(members[k]) == 1 {
			keys = append(keys, k)
		}
	}
	for _, k := range keys {
		g, levels, least, loads, greatest, gaps := members[k], int64(0), int64(math.MaxInt64), 0.0, math.Inf(-1), 0
		for _, r := range g {
			levels, least, loads, greatest = levels+r.Level, min(least, r.Level), loads+r.Load, max(greatest, r.Load)
			if r.Gap != nil {
				gaps++
			}
		}
		answer = append(answer, line(k.bucket, k.host, len(g), levels, least, loads, greatest, gaps, g[0].Level, g[len(g)-1].Load))
	}
	return answer
}

func TestSampleByOfSeriesThatTakeTurns(t *testing.T) {
	db := open(t, tsdb.WithThreads(1)) // whose stints are the longest
	all := loadReadings(t, db)
	for stride, width := range map[string]time.Duration{"20m": 20 * time.Minute, "1d": 24 * time.Hour} {
		query, want := "SELECT ts, host, "+readingMeasures+" FROM r SAMPLE BY "+stride, sampleReadings(all, width)
		check(t, db, query, want)
		check(t, db, strings.Replace(query, "host", "host || ''", 1), want)
		for _, n := range []int{1, 200} {
			check(t, db, fmt.Sprint(query, " LIMIT -", n), want[len(want)-n:])
		}
		bucketOf := func(line string) string { return strings.Split(line, "|")[0] }
		slices.SortStableFunc(want, func(a, b string) int { return strings.Compare(bucketOf(b), bucketOf(a)) })
		check(t, db, query+" ORDER BY ts DESC LIMIT 400", want[:400])
	}
	requireMethod(t, db, "SELECT ts, max(level) FROM r SAMPLE BY 1m ORDER BY ts DESC LIMIT 5", "only the last buckets")

	grouped := "SELECT date_trunc('hour', ts), host, " + readingMeasures + " FROM r GROUP BY host, 1"
	checkUnordered(t, db, grouped, sampleReadings(all, time.Hour))
	requireMethod(t, db, grouped, "runs of sorted time")
}

func TestHolisticSampleByTakesPeriods(t *testing.T) {
	db := open(t)
	all := loadReadings(t, db)
	for stride, width := range map[string]time.Duration{"20m": 20 * time.Minute, "1d": 24 * time.Hour} {
		query := "SELECT ts, host, " + strings.Replace(readingMeasures, "min(level)", "quantile_disc(level, 0)", 1) + " FROM r SAMPLE BY " + stride
		check(t, db, query, sampleReadings(all, width))
		requireMethod(t, db, query, "a few buckets at a time")
	}
	const unkeyed = "SELECT ts, count(*), %s FROM r SAMPLE BY 7m"
	check(t, db, fmt.Sprintf(unkeyed, "quantile_disc(gap, 1)"), answer(t, db, fmt.Sprintf(unkeyed, "max(gap)")))
}

func TestHolisticBucketsSpillByBucket(t *testing.T) {
	db := open(t, tsdb.WithMemoryLimit(16<<20), tsdb.WithThreads(1), tsdb.WithSpillDir(t.TempDir()))
	_, err := db.Exec(t.Context(), "CREATE TABLE r (ts TIMESTAMP, host SYMBOL, level LONG) TIMESTAMP(ts)")
	require.NoError(t, err)
	for part := range 10 {
		_, err = db.Exec(t.Context(), "INSERT INTO r SELECT (n * 500000)::TIMESTAMP, 'h', n FROM (SELECT x - 1 + $1 AS n FROM long_sequence(60000))", part*60000)
		require.NoError(t, err)
	}
	for _, groups := range []string{
		"SELECT date_trunc('second', ts), quantile_disc(level, 1) AS m FROM r GROUP BY 1",
		"SELECT ts, host, quantile_disc(level, 1) AS m FROM r SAMPLE BY 1s",
	} {
		query := "SELECT count(*), sum(m) FROM (" + groups + ")"
		check(t, db, query, []string{"300000|90000000000"})
		requireMethod(t, db, query, "parts on disk")
	}
}

func TestPercentilesOfManyRowsByKey(t *testing.T) {
	const query = "SELECT x % 3, median(x), quantile_disc(nullif(x, 3)::DOUBLE, 0) FROM long_sequence(1100000) WHERE x <= 1000000 GROUP BY 1"
	check(t, open(t), query, []string{"1|500000.5|1", "2|500000|2", "0|500001|6"})
}
