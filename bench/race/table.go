package race

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/engine"
)

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
func megabytes(bytes int64) float64        { return float64(bytes) / 1e6 }

func (e *Entry) printLoad(out io.Writer) {
	fmt.Fprintf(out, "%-10s load %7.2f s %9.1f MB on disk %7.0f MB peak memory", e.Engine, e.Load.Seconds(), megabytes(e.Bytes), megabytes(e.LoadMemory))
	if e.Reused || e.Recalled {
		fmt.Fprintf(out, " (reused: loaded earlier, by %d threads)", e.LoadThreads)
	}
	fmt.Fprintln(out)
}

// printRow prints a label and a cell for each engine, without ending the line.
func (r *Report) printRow(out io.Writer, label, rows string, cell func(*Entry) string) {
	fmt.Fprintf(out, "%-24s %7s", label, rows)
	for _, e := range r.Entries {
		fmt.Fprintf(out, " %13s", cell(e))
	}
}

func (r *Report) printTimes(out io.Writer, title string, p phase) {
	fmt.Fprintf(out, "\n%s\n", title)
	r.printRow(out, "query", "rows", func(e *Entry) string { return string(e.Engine) + " ms" })
	fmt.Fprintf(out, " %8s  %s\n", "ratio", "to")
	for _, query := range r.Queries {
		r.printQuery(out, query, p)
	}
	r.printRow(out, "total of those timed", "", func(e *Entry) string {
		var total time.Duration
		for _, query := range r.Queries {
			elapsed, _ := p.of(e, query)
			total += elapsed
		}
		return fmt.Sprintf("%.2f", milliseconds(total))
	})
	fmt.Fprintln(out)
	r.printScores(out, p)
}

func (r *Report) printQuery(out io.Writer, query string, p phase) {
	rows := "-"
	if r.Checked {
		rows = strconv.Itoa(r.Rows[query])
	}
	r.printRow(out, query, rows, func(e *Entry) string {
		if elapsed, ok := p.of(e, query); ok {
			return fmt.Sprintf("%.2f", milliseconds(elapsed))
		}
		if essential(e.Engine) {
			return "FAILED"
		}
		return "left out"
	})
	if d, ok := r.duel(query, p, r.peers()); ok {
		fmt.Fprintf(out, " %8.2f  %s", d.ratio(r.Slack), d.rival)
		if d.slower() {
			fmt.Fprint(out, ", slower")
		}
	}
	fmt.Fprintln(out)
}

func (r *Report) printScores(out io.Writer, p phase) {
	s := r.score(p, r.peers()...)
	if s.Rated == 0 {
		return
	}
	r.printRow(out, "speed-up over each", "", func(e *Entry) string {
		if e.Engine == engine.TSDB {
			return ""
		}
		return fmt.Sprintf("%.2f", r.score(p, e).SpeedUp)
	})
	fmt.Fprintf(out, "\nspeed-up %.2f over %d of %d queries, slower on %d (ratios add %v to each time)\n", s.SpeedUp, s.Rated, len(r.Queries), s.Slower, r.Slack)
}

// finish completes the report, and prints its memory figures and its caveats.
func (r *Report) finish(out io.Writer) {
	r.HotScore, r.ColdScore = r.score(hot, r.peers()...), r.score(cold, r.peers()...)
	r.OneRun = len(r.running()) == len(r.Entries)
	fmt.Fprintln(out)
	r.printRow(out, "peak memory, hot, MB", "", func(e *Entry) string { return fmt.Sprintf("%.0f", megabytes(e.QueryMemory)) })
	fmt.Fprintln(out)
	for _, e := range r.peers() {
		for _, query := range r.Queries {
			if reason, _, _ := strings.Cut(e.Results[query].Failure, "\n"); reason != "" {
				fmt.Fprintf(out, "%s is left out of %s: %.300s\n", e.Engine, query, reason)
			}
		}
		if e.Recalled {
			fmt.Fprintf(out, "NOT FROM ONE RUN: the times of %s are from an earlier one.\n", e.Engine)
		}
	}
	if !r.Checked {
		fmt.Fprintf(out, "Answers were NOT compared: that takes %s and another engine, and -check.\n", engine.Oracle)
	}
}
