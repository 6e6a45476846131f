package prove

import "strings"

// Query is a question for both engines.
type Query struct {
	// Text is SQL in which «a¦b» stands for a in tsdb and b in the peer. These nest.
	// Of several statements, the last gives the answer.
	Text string
	// Ordered says that the order of the rows is part of the answer.
	Ordered bool
	// MustFailAlike says that tsdb may not answer if the peer fails.
	MustFailAlike bool
	// Features names what the query uses, for the report.
	Features []string
}

// Either returns text for a [Query] that differs between the engines.
func Either(ours, theirs string) string { return "«" + ours + "¦" + theirs + "»" }

// Ours returns the query in tsdb's dialect.
func (q Query) Ours() string { return resolve(q.Text, 0) }

// Theirs returns the query in the peer's dialect.
func (q Query) Theirs() string { return resolve(q.Text, 1) }

func resolve(text string, side int) string {
	var out strings.Builder
	var open []int // which side each unclosed choice has reached
	hidden := 0    // how many of those are the other engine's
	for _, c := range text {
		switch c {
		case '«':
			open = append(open, 0)
			hidden += side
		case '¦':
			open[len(open)-1] = 1
			hidden += 1 - 2*side
		case '»':
			hidden -= open[len(open)-1] ^ side
			open = open[:len(open)-1]
		default:
			if hidden == 0 {
				out.WriteRune(c)
			}
		}
	}
	return out.String()
}
