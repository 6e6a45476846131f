package race

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
)

// profileTime is how long each query repeats under the profiler. Equal times
// weigh the queries equally, as the speed-up does.
const profileTime = 500 * time.Millisecond

// inspect explains and profiles tsdb's queries, in runs apart from the timed ones.
func (r Race) inspect(ctx context.Context, dbs Databases, results []*result) error {
	db := dbs.Find(engine.TSDB)
	if db == nil {
		return nil
	}
	results = passed(results)
	if r.Explain {
		for _, res := range results {
			if err := r.explain(ctx, db, res.Query); err != nil {
				return err
			}
		}
	}
	if r.Profile == "" {
		return nil
	}
	return r.profile(ctx, db, results)
}

func passed(results []*result) []*result {
	return slices.DeleteFunc(slices.Clone(results), func(res *result) bool { return res.err != nil })
}

func (r Race) explain(ctx context.Context, db *engine.DB, q Query) error {
	sql := q.Runs[0].SQL(db.Kind)
	lines, err := db.Answer(ctx, "EXPLAIN ANALYZE "+sql)
	fmt.Fprintf(r.Out, "\n%s: %s\n", q.Name, sql)
	for _, line := range lines {
		fmt.Fprintln(r.Out, line...)
	}
	return err
}

// StartProfile writes a CPU profile to a file, until stop is called.
func StartProfile(path string) (stop func(), err error) {
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() {
		pprof.StopCPUProfile()
		f.Close()
	}, nil
}

func (r Race) profile(ctx context.Context, db *engine.DB, results []*result) error {
	stop, err := StartProfile(r.Profile)
	if err != nil {
		return err
	}
	defer stop()
	for _, res := range results {
		pprof.Do(ctx, pprof.Labels("query", res.Name), func(ctx context.Context) {
			for i, start := 0, time.Now(); err == nil && time.Since(start) < profileTime; i++ {
				_, err = db.Time(ctx, res.Runs[i%len(res.Runs)].SQL(db.Kind))
			}
		})
	}
	return err
}
