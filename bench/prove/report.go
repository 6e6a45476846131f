package prove

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"text/tabwriter"
)

// report hands out the rounds and counts what becomes of their queries.
type report struct {
	Proof
	stopped  atomic.Bool // by an error
	mu       sync.Mutex
	rounds   int
	total    tally
	features map[string]*tally
}

type tally struct {
	verdicts [differed + 1]int
	nonEmpty int // of those that agreed
}

func (t *tally) add(o outcome) {
	t.verdicts[o.verdict]++
	if o.verdict == agreed && o.rows > 0 {
		t.nonEmpty++
	}
}

func (t *tally) compared() int   { return t.verdicts[agreed] + t.verdicts[differed] }
func (t *tally) mismatches() int { return t.verdicts[weFailed] + t.verdicts[differed] }

func newReport(p Proof) *report { return &report{Proof: p, features: map[string]*tally{}} }

func (r *report) nextRound() (round int, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Round != 0 {
		round, ok = r.Round, r.rounds == 0
	} else {
		// A peer that fails most queries must not keep the run going for ever.
		hopeless := r.rounds*roundQueries > 2*r.Queries+r.Sessions*roundQueries
		round, ok = r.rounds+1, r.total.compared() < r.Queries && r.total.mismatches() < maxMismatches && !hopeless
	}
	if ok = ok && !r.stopped.Load(); ok {
		r.rounds++
	}
	return round, ok
}

func (r *report) count(q Query, o outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total.add(o)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(q.Features))) {
		if r.features[name] == nil {
			r.features[name] = new(tally)
		}
		r.features[name].add(o)
	}
	if r.Verbose && o.verdict != agreed && !o.isMismatch() {
		fmt.Fprintf(r.Out, "-- NOT COMPARED: %s\n%s;\n\n", o.detail, q.Theirs())
	}
}

// printMismatch writes a script for each engine, and reports whether to go on.
func (r *report) printMismatch(round int, with settings, f finding) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintf(r.Out, "-- MISMATCH: prove -peer %s -seed %d -round %d\n-- %s\n", r.Peer.Name(), r.Seed, round, f.outcome.detail)
	fmt.Fprintf(r.Out, "-- tsdb, with %+v:\n", with)
	for _, t := range f.tables {
		for _, sql := range t.statements() {
			fmt.Fprintf(r.Out, "%s;\n", sql)
		}
	}
	fmt.Fprintf(r.Out, "%s;\n-- %s:\n", f.query.Ours(), r.Peer.Name())
	for _, t := range f.tables {
		fmt.Fprintf(r.Out, "%s;\n", r.Peer.Script(t))
	}
	fmt.Fprintf(r.Out, "%s;\n\n", f.query.Theirs())
	return r.total.mismatches() < maxMismatches
}

// finish prints the counts, and returns an error unless the run is a proof.
func (r *report) finish() error {
	fmt.Fprintf(r.Out, "tsdb and %s, seed %d, %d rounds\n", r.Peer.Name(), r.Seed, r.rounds)
	w := tabwriter.NewWriter(r.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "feature\tcompared\twith rows\tboth failed\tpeer failed\tpeer contradicted itself\tmismatches")
	line := func(name string, t *tally) {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%d\n", name, t.compared(), t.nonEmpty,
			t.verdicts[bothFailed], t.verdicts[peerFailed], t.verdicts[peerWavered], t.mismatches())
	}
	for _, name := range slices.Sorted(maps.Keys(r.features)) {
		line(name, r.features[name])
	}
	line("all queries", &r.total)
	switch err := w.Flush(); {
	case err != nil:
		return err
	case r.total.mismatches() > 0:
		return fmt.Errorf("%d mismatches with %s", r.total.mismatches(), r.Peer.Name())
	case r.Round == 0 && r.total.compared() < r.Queries:
		return fmt.Errorf("both engines answered only %d of the %d queries asked for", r.total.compared(), r.Queries)
	}
	return nil
}
