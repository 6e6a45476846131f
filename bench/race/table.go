package race

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
)

// table prints results a line at a time, as they come.
type table struct {
	out     io.Writer
	engines []engine.Kind
	slack   time.Duration
	checked bool
}

type times = map[engine.Kind]time.Duration

func hotTimes(res *result) times  { return res.hot }
func coldTimes(res *result) times { return res.cold }

// rivals returns tsdb's time and that of the fastest peer, if both ran.
func rivals(t times) (own, peer time.Duration, ok bool) {
	var peers []time.Duration
	for k, elapsed := range t {
		if k != engine.TSDB {
			peers = append(peers, elapsed)
		}
	}
	if own, ok = t[engine.TSDB]; !ok || len(peers) == 0 {
		return 0, 0, false
	}
	return own, slices.Min(peers), true
}

func (t table) ratio(own, peer time.Duration) float64 {
	return float64(peer+t.slack) / float64(own+t.slack)
}

// slower means by more than both 10% and a millisecond.
func slower(own, peer time.Duration) bool { return own-peer > max(peer/10, time.Millisecond) }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (t table) printHeader(title string) {
	fmt.Fprintf(t.out, "\n%s\n%-18s %7s", title, "query", "rows")
	for _, k := range t.engines {
		fmt.Fprintf(t.out, " %12s", k+" ms")
	}
	fmt.Fprintf(t.out, " %8s\n", "ratio")
}

func (t table) printLine(res *result, of func(*result) times) {
	if res.err != nil {
		fmt.Fprintf(t.out, "%-18s FAILED\n", res.Name)
		return
	}
	rows := "-"
	if t.checked {
		rows = strconv.Itoa(res.rows)
	}
	fmt.Fprintf(t.out, "%-18s %7s", res.Name, rows)
	for _, k := range t.engines {
		fmt.Fprintf(t.out, " %12.2f", milliseconds(of(res)[k]))
	}
	if own, peer, ok := rivals(of(res)); ok {
		fmt.Fprintf(t.out, " %8.2f", t.ratio(own, peer))
		if slower(own, peer) {
			fmt.Fprint(t.out, "  slower")
		}
	}
	fmt.Fprintln(t.out)
}

// printSummary gives totals and the speed-up, the geometric mean of the ratios.
func (t table) printSummary(results []*result, of func(*result) times) {
	totals := times{}
	logs, rated, losses := 0.0, 0, 0
	for _, res := range passed(results) {
		for k, elapsed := range of(res) {
			totals[k] += elapsed
		}
		if own, peer, ok := rivals(of(res)); ok {
			logs += math.Log(t.ratio(own, peer))
			rated++
			if slower(own, peer) {
				losses++
			}
		}
	}
	fmt.Fprintf(t.out, "%-18s %7s", "total", "")
	for _, k := range t.engines {
		fmt.Fprintf(t.out, " %12.2f", milliseconds(totals[k]))
	}
	fmt.Fprintln(t.out)
	if rated > 0 {
		fmt.Fprintf(t.out, "speed-up %.2f over %d of %d queries, slower on %d (ratios add %v to each time)\n",
			math.Exp(logs/float64(rated)), rated, len(results), losses, t.slack)
	}
}
