package prove

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tsdb/tsdb/bench/answer"
)

// reply is what one engine said.
type reply struct {
	rows []Row
	err  error
}

type verdict int

const (
	agreed verdict = iota
	bothFailed
	peerFailed
	peerWavered
	weFailed
	differed
)

type outcome struct {
	verdict verdict
	rows    int
	detail  string
}

func (o outcome) isMismatch() bool { return o.verdict >= weFailed }

func judge(q Query, ours, theirs reply) outcome {
	switch {
	case ours.err != nil && (theirs.err == nil || isBug(ours.err)):
		return outcome{verdict: weFailed, detail: "tsdb failed: " + firstLine(ours.err)}
	case ours.err != nil:
		return outcome{verdict: bothFailed, detail: firstLine(ours.err) + "; " + firstLine(theirs.err)}
	case theirs.err != nil && q.MustFailAlike:
		return outcome{verdict: differed, detail: "tsdb answered, but the peer failed: " + firstLine(theirs.err)}
	case theirs.err != nil:
		return outcome{verdict: peerFailed, detail: firstLine(theirs.err)}
	}
	compare := compareBags
	if q.Ordered {
		compare = compareLists
	}
	if detail := compare(ours.rows, theirs.rows); detail != "" {
		detail = fmt.Sprintf("tsdb has %d rows and the peer %d; %s", len(ours.rows), len(theirs.rows), detail)
		return outcome{differed, len(theirs.rows), detail}
	}
	return outcome{verdict: agreed, rows: len(ours.rows)}
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// compareLists describes the first difference, if any.
func compareLists(ours, theirs []Row) string {
	for i := range min(len(ours), len(theirs)) {
		if !equalRows(ours[i], theirs[i]) {
			return fmt.Sprintf("row %d is %s in tsdb and %s in the peer", i+1, ours[i], theirs[i])
		}
	}
	return describeExtra(ours[min(len(ours), len(theirs)):], theirs[min(len(ours), len(theirs)):])
}

// compareBags pairs each row with an equal one, in whatever order.
func compareBags(ours, theirs []Row) string {
	// In sorted order a row's match is nearly always the first that is left.
	slices.SortFunc(ours, compareFloats)
	slices.SortFunc(theirs, compareFloats)
	unmatched := map[string][]Row{}
	for _, row := range theirs {
		key := exactPart(row)
		unmatched[key] = append(unmatched[key], row)
	}
	var onlyOurs, onlyTheirs []Row
	for _, row := range ours {
		key := exactPart(row)
		rows := unmatched[key]
		at := slices.IndexFunc(rows, func(r Row) bool { return equalRows(row, r) })
		if at < 0 {
			onlyOurs = append(onlyOurs, row)
			continue
		}
		copy(rows[1:], rows[:at])
		unmatched[key] = rows[1:]
	}
	for _, rows := range unmatched {
		onlyTheirs = append(onlyTheirs, rows...)
	}
	return describeExtra(onlyOurs, onlyTheirs)
}

func describeExtra(ours, theirs []Row) string {
	if len(ours)+len(theirs) == 0 {
		return ""
	}
	const shown = 3
	return fmt.Sprintf("only tsdb has %v; only the peer has %v", ours[:min(len(ours), shown)], theirs[:min(len(theirs), shown)])
}

func compareFloats(a, b Row) int {
	return slices.CompareFunc(a, b, func(a, b Value) int {
		x, _ := a.(float64)
		y, _ := b.(float64)
		return cmp.Compare(x, y)
	})
}

// exactPart is the same for equal rows: it leaves out the floats.
func exactPart(values []Value) string {
	return join(values, func(value Value) string {
		switch v := value.(type) {
		case float64:
			return ""
		case []Value:
			return exactPart(v)
		}
		return describe(value)
	})
}

func equalRows(a, b []Value) bool { return slices.EqualFunc(a, b, equal) }

func equal(a, b Value) bool {
	switch x := a.(type) {
	case float64:
		y, ok := b.(float64)
		return ok && answer.Near(x, y)
	case time.Time:
		y, ok := b.(time.Time)
		return ok && x.Equal(y)
	case []Value:
		y, ok := b.([]Value)
		return ok && equalRows(x, y)
	}
	return a == b
}
