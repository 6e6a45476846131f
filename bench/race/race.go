// Package race loads a workload into several engines, compares their answers,
// times them and reports the result.
//
// A query's times count only once its answers agree with the oracle's. Answers are
// compared in this process. Each load, each engine's hot runs and each cold run get
// a process of their own, in which the program calls [ServeJob]. One race runs at a
// time, or they would disturb each other's times. It is not public API.
package race

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tsdb/tsdb/bench/answer"
	"github.com/tsdb/tsdb/bench/engine"
)

// shortQueryRuns is how many runs mark a query as a short one.
const shortQueryRuns = 10

// Workload is a data set and the questions to ask of it.
type Workload struct {
	// Name tells this data from any other, and names its databases.
	Name string
	// Load has the statements of each engine that can take part.
	Load map[engine.Kind][]string
	// Convert is for an engine that cannot read the workload's files. It has a query
	// whose rows DuckDB writes, untimed, to the file [Converted] for that engine's load.
	Convert map[engine.Kind]string
	// Settle runs after the load and is not timed. It finishes work that an engine
	// would otherwise do in the background of its queries.
	Settle  map[engine.Kind][]string
	Queries []Query
	Scoring Scoring
}

// Query is a line of the report.
type Query struct {
	Name string
	// Runs are timed in turn, after one run of the first to warm up.
	Runs []answer.Query
}

func (q Query) texts(k engine.Kind) (texts []string) {
	for _, run := range slices.Concat(q.Runs[:1], q.Runs) {
		texts = append(texts, run.SQL(k))
	}
	return texts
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

// Percentile returns one of some times in milliseconds, and sorts them.
func Percentile(times []time.Duration, percent int) float64 {
	slices.Sort(times)
	return milliseconds(times[(len(times)-1)*percent/100])
}

// Race says how to run workloads.
type Race struct {
	Engines []engine.Kind
	// Reuse lists the engines that keep a database loaded by an earlier race.
	Reuse []engine.Kind
	// Recall lists the peers that are not run, and keep their latest figures.
	Recall []engine.Kind
	// Discard deletes each database but the oracle's before the next is loaded.
	Discard bool
	Dir     string
	Threads int
	// Unchecked skips the comparison of answers.
	Unchecked bool
	Cold      bool
	// Wire has tsdb queried as QuestDB is, by PostgreSQL's protocol. The oracle, which
	// has no server, is then not timed.
	Wire bool
	// Explain prints tsdb's EXPLAIN ANALYZE of each query.
	Explain bool
	// Profile, unless empty, names a file for a CPU profile of tsdb's queries.
	Profile string
	Out     io.Writer
}

// Run races the engines on a workload, and prints the report. A peer is left out of
// what it cannot do or gets wrong. The same from tsdb or the oracle is an error,
// returned beside the report of the rest.
func (r Race) Run(ctx context.Context, w Workload) (*Report, error) {
	report, answers := newReport(w, r.Threads), engine.Answers{}
	report.Checked = !r.Unchecked && len(r.Engines) > 1 && slices.Contains(r.Engines, engine.Oracle)
	err := r.enter(ctx, w, report, func(e *Entry) error {
		if r.untimed(e) {
			return nil
		}
		if report.Checked && e.Engine != engine.Oracle {
			if err := r.check(ctx, w, e, answers, report.Rows); err != nil {
				return err
			}
		}
		return r.measure(ctx, w, e)
	})
	if err != nil {
		return nil, err
	}
	if report.Entries = report.without(r.untimed); r.Wire {
		report.Workload += "-wire"
	}
	if report.printTimes(r.Out, "Hot", hot); r.Cold {
		report.printTimes(r.Out, coldTitle, cold)
	}
	report.finish(r.Out)
	return report, errors.Join(report.failures(), r.remember(w, report))
}

func (r Race) untimed(e *Entry) bool { return r.Wire && e.Engine == engine.Oracle }

// check compares an engine's answers with the oracle's, which it adds to answers.
func (r Race) check(ctx context.Context, w Workload, e *Entry, answers engine.Answers, rows map[string]int) error {
	oracle, err := r.open(w, engine.Oracle)
	if err != nil {
		return err
	}
	oracle.KeepAnswers(answers)
	db, err := r.queryJob(w, e.Engine).open()
	if err != nil {
		return errors.Join(err, oracle.Close())
	}
	both := Databases{db, oracle}
	for _, q := range w.Queries {
		most, err := both.Check(ctx, q.Runs...)
		if rows[q.Name] = max(rows[q.Name], most); err != nil {
			e.Results[q.Name].Failure = err.Error()
		}
	}
	return both.Close()
}

// measure does all that is left to do with an engine's database.
func (r Race) measure(ctx context.Context, w Workload, e *Entry) error {
	if err := r.timeHot(ctx, w, e); err != nil {
		return err
	}
	if e.Engine == engine.TSDB {
		if err := r.inspect(ctx, w, e); err != nil {
			return err
		}
	}
	if r.Cold {
		r.timeCold(ctx, w, e)
	}
	if r.Discard && e.Engine != engine.Oracle {
		return remove(r.dir(w, e.Engine))
	}
	return nil
}

func (r Race) job(w Workload, k engine.Kind) job {
	return job{Engine: k, Dir: r.dir(w, k), Threads: r.Threads}
}

func (r Race) queryJob(w Workload, k engine.Kind) job {
	j := r.job(w, k)
	j.Served = r.Wire
	return j
}

func (r Race) timeHot(ctx context.Context, w Workload, e *Entry) error {
	j, queries := r.queryJob(w, e.Engine), e.passed(w)
	// One run is too few for a JVM to compile the code of a short query.
	for _, q := range queries {
		if e.Engine == engine.QuestDB && len(q.Runs) >= shortQueryRuns {
			j.Queries = append(j.Queries, q.texts(e.Engine))
		}
	}
	rehearsed := len(j.Queries)
	for _, q := range queries {
		j.Queries = append(j.Queries, q.texts(e.Engine))
	}
	done, err := j.spawn(ctx)
	if err != nil {
		return err
	}
	e.QueryMemory = done.PeakMemory
	for i, q := range queries {
		result := e.Results[q.Name]
		if result.Failure = done.Failures[rehearsed+i]; result.Failure == "" {
			result.Hot = w.Scoring.Hot(done.Times[rehearsed+i][1:])
		}
	}
	return nil
}

func (r Race) timeCold(ctx context.Context, w Workload, e *Entry) {
	for _, q := range e.passed(w) {
		j, result := r.job(w, e.Engine), e.Results[q.Name]
		j.Queries = [][]string{q.texts(e.Engine)[:1]}
		var done receipt
		err := evict(j.Dir)
		if err == nil {
			done, err = j.spawn(ctx)
		}
		if err != nil {
			result.Failure = err.Error()
		} else if result.Failure = done.Failures[0]; result.Failure == "" {
			result.Cold = done.Times[0][0]
		}
	}
}

// Databases are open databases of a workload, one for each engine.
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

// Close closes every database.
func (dbs Databases) Close() (err error) {
	for _, db := range dbs {
		err = errors.Join(err, db.Close())
	}
	return err
}
