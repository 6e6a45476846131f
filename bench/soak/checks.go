package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tsdb/tsdb"
)

// checkTotals wants an unbroken run of rows, with every acknowledged row that
// the TTL has not passed.
func (r *run) checkTotals(ctx context.Context) error {
	durable := r.durable.Load()
	var count, lo, hi, sum int64
	err := r.db.QueryRow(ctx, "SELECT count(*), min(seq), max(seq), sum(seq) FROM readings").Scan(&count, &lo, &hi, &sum)
	switch {
	case err != nil:
		return err
	case count != hi-lo+1 || sum != count*lo+count*(count-1)/2:
		return fmt.Errorf("rows %d to %d have a count of %d and a sum of %d", lo, hi, count, sum)
	case hi+1 < durable:
		return fmt.Errorf("%d rows were acknowledged, but the last is %d", durable, hi)
	case lo > 0 && r.timeOf(hi).Sub(r.timeOf(lo-1)) < ttlHours*time.Hour:
		return fmt.Errorf("row %d expired early, when the last was %d", lo-1, hi)
	}
	return nil
}

// checkBuckets wants each row of one series, in the bucket of its time.
func (r *run) checkBuckets(ctx context.Context) error {
	type bucket struct {
		TS                 time.Time
		Count, First, Last int64
	}
	const query = "SELECT ts, count(*) AS count, first(seq) AS first, last(seq) AS last FROM readings WHERE sym = $1 SAMPLE BY 10m"
	sym, next := symbol(rand.Int64N(series)), int64(-1)
	for b, err := range tsdb.Select[bucket](ctx, r.db, query, sym) {
		if err != nil {
			return err
		}
		within := func(seq int64) bool { return r.timeOf(seq).Truncate(10 * time.Minute).Equal(b.TS) }
		follows := next < 0 && symbol(b.First) == sym || b.First == next
		if !follows || b.Last != b.First+(b.Count-1)*series || !within(b.First) || !within(b.Last) {
			return fmt.Errorf("%s has the bucket %+v where row %d should be next", sym, b, next)
		}
		next = b.Last + series
	}
	return nil
}

// checkLatest wants the last row of each series, which are the last rows of all.
func (r *run) checkLatest(ctx context.Context) error {
	durable := r.durable.Load()
	var latest []int64
	for seq, err := range tsdb.Select[int64](ctx, r.db, "SELECT seq FROM readings LATEST ON ts PARTITION BY sym") {
		if err != nil {
			return err
		}
		latest = append(latest, seq)
	}
	slices.Sort(latest)
	if n := len(latest); n == 0 || latest[n-1]-latest[0] != int64(n-1) || latest[n-1]+1 < durable {
		return fmt.Errorf("with %d rows acknowledged, the latest are %v", durable, latest)
	}
	return nil
}
