// Package race loads a workload into several engines, compares their answers,
// times them and prints the result.
//
// A query's times count only once its answers agree with the oracle's. Hot
// runs take turns in this process. Each cold run gets a process of its own, in
// which the program calls [ServeCold]. One race runs at a time, or they would
// disturb each other's times. It is not public API.
package race

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
)

// Workload is a data set and the questions to ask of it.
type Workload struct {
	// Name tells this data from any other, and names its databases.
	Name    string
	Load    map[engine.Kind][]string
	Queries []Query
	Scoring Scoring
}

// Query is a line of the report.
type Query struct {
	Name string
	// Runs are timed in turn, after one run of the first to warm up.
	Runs []answer.Query
}

// Scoring turns times into figures.
type Scoring struct {
	// Hot picks a query's time from those of its runs.
	Hot func([]time.Duration) time.Duration
	// Slack is added to both sides of a ratio, so that no query's tiny time
	// decides the speed-up.
	Slack time.Duration
}

// Median is the middle of the runs' times, or the later of the middle two.
func Median(runs []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(runs))[len(runs)/2]
}

// Race says how to run workloads.
type Race struct {
	Engines []engine.Kind
	// Reuse lists the engines that keep a database loaded by an earlier race.
	Reuse   []engine.Kind
	Dir     string
	Threads int
	Cold    bool
	// Explain prints tsdb's EXPLAIN ANALYZE of each query.
	Explain bool
	// Profile, unless empty, names a file for a CPU profile of tsdb's queries.
	Profile string
	Out     io.Writer
}

// result is what became of a query.
type result struct {
	Query
	rows      int // of its largest answer, if answers were compared
	hot, cold times
	err       error
}

// Run races the engines on a workload. It goes on after a query fails or gets
// a wrong answer, and returns all such errors at the end.
func (r Race) Run(ctx context.Context, w Workload) error {
	dbs, err := r.Open(ctx, w)
	if err != nil {
		return err
	}
	table := table{r.Out, r.Engines, w.Scoring.Slack, len(dbs) > 1 && dbs.Find(engine.Oracle) != nil}
	if !table.checked {
		fmt.Fprintf(r.Out, "Answers are NOT compared: that takes %s and another engine.\n", engine.Oracle)
	}
	table.printHeader("Hot")
	var results []*result
	for _, q := range w.Queries {
		res := &result{Query: q}
		if res.rows, res.err = dbs.Check(ctx, q.Runs...); res.err == nil {
			res.hot, res.err = dbs.timeHot(ctx, q, w.Scoring)
		}
		table.printLine(res, hotTimes)
		results = append(results, res)
	}
	table.printSummary(results, hotTimes)
	err = errors.Join(r.inspect(ctx, dbs, results), dbs.Close())
	if err == nil && r.Cold {
		r.timeCold(ctx, w, table, results)
	}
	for _, res := range results {
		if res.err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", res.Name, res.err))
		}
	}
	return err
}

// Databases are the open databases of a workload, one for each engine.
type Databases []*engine.DB

// Find returns an engine's database, or nil.
func (dbs Databases) Find(k engine.Kind) *engine.DB {
	if i := slices.IndexFunc(dbs, func(db *engine.DB) bool { return db.Kind == k }); i >= 0 {
		return dbs[i]
	}
	return nil
}

// Check compares every engine's answers with the oracle's, if it is among
// them, and returns the row count of the largest.
func (dbs Databases) Check(ctx context.Context, queries ...answer.Query) (int, error) {
	oracle, most := dbs.Find(engine.Oracle), 0
	for _, db := range dbs {
		if oracle == nil || db == oracle {
			continue
		}
		checked := map[string]bool{}
		for _, q := range queries {
			sql := q.SQL(db.Kind)
			if checked[sql] {
				continue
			}
			rows, err := q.Check(ctx, db, oracle)
			if err != nil {
				return 0, fmt.Errorf("%w\n\tin %s's %s", err, db.Kind, sql)
			}
			checked[sql], most = true, max(most, rows)
		}
	}
	return most, nil
}

func (dbs Databases) timeHot(ctx context.Context, q Query, s Scoring) (times, error) {
	hot := times{}
	for _, db := range dbs {
		runtime.GC() // no engine pays for garbage that it did not make
		var runs []time.Duration
		for _, run := range slices.Concat(q.Runs[:1], q.Runs) {
			elapsed, err := db.Time(ctx, run.SQL(db.Kind))
			if err != nil {
				return nil, err
			}
			runs = append(runs, elapsed)
		}
		hot[db.Kind] = s.Hot(runs[1:])
	}
	return hot, nil
}

// Close closes every database.
func (dbs Databases) Close() (err error) {
	for _, db := range dbs {
		err = errors.Join(err, db.Close())
	}
	return err
}
