package race

import (
	"errors"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/bench/engine"
)

// The chart's measures, in pixels.
const (
	chartWidth = 760
	margin     = 20
	barStart   = 190
	barRoom    = 440
	lineHeight = 24
)

const chartFrame = `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, sans-serif" font-size="13">
<title>Query time relative to tsdb</title>
<style>
text{fill:#1f2328}.note{fill:#59636e;font-size:12px}.head{font-weight:600}.back{fill:#fff}.own{fill:#0969da}.peer{fill:#afb8c1}.best{fill:#6e7781}
@media (prefers-color-scheme:dark){text{fill:#f0f6fc}.note{fill:#9198a1}.back{fill:#0d1117}.own{fill:#4493f8}.peer{fill:#3d444d}.best{fill:#9198a1}}
</style>
<rect class="back" width="100%%" height="100%%"/>
%s</svg>
`

var titles = map[engine.Kind]string{engine.DuckDB: "DuckDB", engine.ClickHouse: "ClickHouse", engine.QuestDB: "QuestDB"}

type bar struct {
	label, class string
	Score
}

// chart is drawn a line at a time, from the top.
type chart struct {
	strings.Builder
	y int
}

// DrawChart writes an SVG file of each engine's hot time relative to tsdb's.
func DrawChart(path string, reports []*Report) error {
	reports = slices.DeleteFunc(slices.Clone(reports), func(r *Report) bool { return r.score(hot, r.peers()...).Rated == 0 })
	if len(reports) == 0 {
		return errors.New("no report has times of both tsdb and a peer")
	}
	longest := 1.0
	for _, r := range reports {
		for _, b := range r.bars() {
			longest = max(longest, b.SpeedUp)
		}
	}
	c := &chart{y: margin / 2}
	c.text("head", "Query time relative to tsdb: geometric mean of hot runs, shorter is faster")
	for _, r := range reports {
		c.y += lineHeight / 2
		c.text("head", r.caption())
		for _, b := range r.bars() {
			c.bar(b, len(r.Queries), barRoom/longest)
		}
	}
	c.y += lineHeight / 2
	c.text("note", fmt.Sprintf("%d threads on %s", reports[0].Threads, reports[0].Machine))
	return os.WriteFile(path, fmt.Appendf(nil, chartFrame, chartWidth, c.y+margin, c.String()), 0o666)
}

func (r *Report) caption() string {
	caption := fmt.Sprintf("%s: %d queries", r.Workload, len(r.Queries))
	if !r.OneRun {
		caption += ", not from one run"
	}
	if !r.Checked {
		caption += ", answers not compared"
	}
	return caption
}

func (r *Report) bars() []bar {
	best := r.score(hot, r.peers()...)
	bars := []bar{{"tsdb", "own", Score{SpeedUp: 1, Rated: best.Rated}}}
	if len(r.peers()) > 1 {
		bars = append(bars, bar{"Fastest peer on each query", "best", best})
	}
	for _, e := range r.peers() {
		bars = append(bars, bar{titles[e.Engine], "peer", r.score(hot, e)})
	}
	return bars
}

func (c *chart) text(class, text string) {
	c.y += lineHeight
	fmt.Fprintf(c, "<text class=%q x=\"%d\" y=\"%d\">%s</text>\n", class, margin, c.y, html.EscapeString(text))
}

func (c *chart) bar(b bar, queries int, scale float64) {
	c.text("label", b.label)
	value, width := fmt.Sprintf("%.1f×", b.SpeedUp), b.SpeedUp*scale
	if b.Rated < queries {
		value += fmt.Sprintf(` <tspan class="note">on %d of %d</tspan>`, b.Rated, queries)
	}
	fmt.Fprintf(c, "<rect class=%q x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"16\" rx=\"2\"/>", b.class, barStart, c.y-13, width)
	fmt.Fprintf(c, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", barStart+width+6, c.y, value)
}
