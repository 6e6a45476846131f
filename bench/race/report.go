package race

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/tsdb/tsdb/bench/engine"
)

// Report is the result of a race. In JSON, times are in nanoseconds and sizes in bytes.
type Report struct {
	Workload string
	Machine  string
	Threads  int
	// Checked says that answers were compared.
	Checked bool
	// OneRun says that no query's times were recalled from an earlier race.
	OneRun  bool
	Slack   time.Duration
	Queries []string
	// Rows has the size of each query's largest answer.
	Rows    map[string]int
	Entries []*Entry
	// Absent says why a peer did not take part.
	Absent    map[engine.Kind]string
	HotScore  Score
	ColdScore Score `json:",omitzero"`
}

// Entry is one engine's figures.
type Entry struct {
	Engine engine.Kind
	// Reused says that an earlier race measured the load, and Recalled that it measured all.
	Reused, Recalled bool
	LoadThreads      int
	Load             time.Duration
	Bytes            int64
	// These are peaks of the resident memory that no file backs. They need Linux.
	LoadMemory, QueryMemory int64
	Results                 map[string]*Result
}

// Result is what became of one query on one engine.
type Result struct {
	Fingerprint string
	Hot, Cold   time.Duration `json:",omitzero"`
	Failure     string        `json:",omitzero"`
}

// Score compares tsdb with the fastest of some peers on each query.
type Score struct {
	// SpeedUp is the geometric mean of the ratios of the Rated queries.
	SpeedUp       float64
	Rated, Slower int
}

// ReadReports reads a file that [WriteReports] wrote.
func ReadReports(path string) (reports []*Report, err error) {
	err = readJSON(path, &reports)
	return reports, err
}

// WriteReports writes a list of reports as JSON.
func WriteReports(path string, reports []*Report) error { return writeJSON(path, reports) }

func newReport(w Workload, threads int) *Report {
	r := &Report{
		Workload: w.Name, Threads: threads, Slack: w.Scoring.Slack, Rows: map[string]int{}, Absent: map[engine.Kind]string{},
		Machine: fmt.Sprintf("%s, %s/%s", cpuid.CPU.BrandName, runtime.GOOS, runtime.GOARCH),
	}
	for _, q := range w.Queries {
		r.Queries = append(r.Queries, q.Name)
	}
	return r
}

func newEntry(w Workload, k engine.Kind) *Entry {
	e := &Entry{Engine: k, Results: map[string]*Result{}}
	for _, q := range w.Queries {
		e.Results[q.Name] = &Result{Fingerprint: q.fingerprint(k)}
	}
	return e
}

// passed returns the queries that have not failed so far.
func (e *Entry) passed(w Workload) []Query {
	return slices.DeleteFunc(slices.Clone(w.Queries), func(q Query) bool { return e.Results[q.Name].Failure != "" })
}

func (r *Report) entry(k engine.Kind) *Entry {
	if i := slices.IndexFunc(r.Entries, func(e *Entry) bool { return e.Engine == k }); i >= 0 {
		return r.Entries[i]
	}
	return nil
}

func (r *Report) without(drop func(*Entry) bool) []*Entry {
	return slices.DeleteFunc(slices.Clone(r.Entries), drop)
}

func (r *Report) running() []*Entry { return r.without(func(e *Entry) bool { return e.Recalled }) }
func (r *Report) peers() []*Entry {
	return r.without(func(e *Entry) bool { return e.Engine == engine.TSDB })
}

// LoadSpeedUp is how many times as fast as a peer tsdb loaded, if both did.
func (r *Report) LoadSpeedUp(k engine.Kind) (ratio float64, ok bool) {
	own, peer := r.entry(engine.TSDB), r.entry(k)
	if own == nil || peer == nil {
		return 0, false
	}
	return float64(peer.Load) / float64(own.Load), true
}

func (r *Report) failures() (err error) {
	for _, e := range r.Entries {
		for _, name := range r.Queries {
			if failure := e.Results[name].Failure; failure != "" && essential(e.Engine) {
				err = errors.Join(err, fmt.Errorf("%s: %s", name, failure))
			}
		}
	}
	return err
}

// phase picks a result's hot or cold time.
type phase func(*Result) time.Duration

func hot(r *Result) time.Duration  { return r.Hot }
func cold(r *Result) time.Duration { return r.Cold }

func (p phase) of(e *Entry, query string) (elapsed time.Duration, ok bool) {
	if e == nil || e.Results[query].Failure != "" {
		return 0, false
	}
	elapsed = p(e.Results[query])
	return elapsed, elapsed > 0
}

// duel is tsdb's time on a query, and that of the fastest peer.
type duel struct {
	own, peer time.Duration
	rival     engine.Kind
}

func (r *Report) duel(query string, p phase, peers []*Entry) (d duel, ok bool) {
	for _, e := range peers {
		if elapsed, ok := p.of(e, query); ok && (d.rival == "" || elapsed < d.peer) {
			d.peer, d.rival = elapsed, e.Engine
		}
	}
	d.own, ok = p.of(r.entry(engine.TSDB), query)
	return d, ok && d.rival != ""
}

func (d duel) ratio(slack time.Duration) float64 { return float64(d.peer+slack) / float64(d.own+slack) }

// slower means by more than both 10% and a millisecond.
func (d duel) slower() bool { return d.own-d.peer > max(d.peer/10, time.Millisecond) }

func (r *Report) score(p phase, peers ...*Entry) (s Score) {
	logs := 0.0
	for _, query := range r.Queries {
		if d, ok := r.duel(query, p, peers); ok {
			logs += math.Log(d.ratio(r.Slack))
			if s.Rated++; d.slower() {
				s.Slower++
			}
		}
	}
	if s.Rated > 0 {
		s.SpeedUp = math.Exp(logs / float64(s.Rated))
	}
	return s
}
