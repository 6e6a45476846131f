package race

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/bench/engine"
)

var errNotRecorded = errors.New("run it once without -recall")

// fingerprint tells a query's runs from any others.
func (q Query) fingerprint(k engine.Kind) string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(strings.Join(q.texts(k), "\n")))
}

func (r Race) figuresPath(w Workload, k engine.Kind) string {
	return fmt.Sprintf("%s.%d-threads.json", r.dir(w, k), r.Threads)
}

// remember keeps each peer's checked figures for a later race to recall, beside
// those of the queries and the cold runs that this one skipped.
func (r Race) remember(w Workload, report *Report) (err error) {
	for _, e := range report.running() {
		if e.Engine == engine.TSDB || !report.Checked && e.Engine != engine.Oracle {
			continue
		}
		kept, earlier := *e, Entry{}
		kept.Results = maps.Clone(e.Results)
		_ = readJSON(r.figuresPath(w, e.Engine), &earlier) // there may be none
		for name, old := range earlier.Results {
			switch now := kept.Results[name]; {
			case now == nil:
				kept.Results[name] = old
			case !r.Cold && now.Fingerprint == old.Fingerprint:
				kept.Results[name] = &Result{Fingerprint: now.Fingerprint, Hot: now.Hot, Cold: old.Cold, Failure: now.Failure}
			}
		}
		err = errors.Join(err, writeJSON(r.figuresPath(w, e.Engine), kept))
	}
	return err
}

// recall insists on every figure, as a missing one would flatter tsdb.
func (r Race) recall(ctx context.Context, w Workload, k engine.Kind) (*Entry, error) {
	var earlier Entry
	if err := readJSON(r.figuresPath(w, k), &earlier); err != nil {
		return nil, fmt.Errorf("%w: %w", err, errNotRecorded)
	}
	results := map[string]*Result{}
	for _, q := range w.Queries {
		result := earlier.Results[q.Name]
		switch {
		case result == nil || result.Fingerprint != q.fingerprint(k):
			return nil, fmt.Errorf("it has no time for %s as that is now written: %w", q.Name, errNotRecorded)
		case r.Cold && result.Cold == 0 && result.Failure == "":
			return nil, fmt.Errorf("it has no cold time for %s: give -cold=false, or %w", q.Name, errNotRecorded)
		case !r.Cold:
			result.Cold = 0
		}
		results[q.Name] = result
	}
	earlier.Results, earlier.Recalled = results, true
	if k != engine.Oracle || r.Unchecked {
		return &earlier, nil
	}
	_, err := r.prepare(ctx, w, k) // its answers are still needed
	return &earlier, err
}
