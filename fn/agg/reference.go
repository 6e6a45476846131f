package agg

import (
	"strings"

	"github.com/tsdb/tsdb/fn"
)

// example is a SELECT and its rows as text. The tests run it.
type example struct{ sql, gives string }

// ofValues returns the example of a call over a column x.
func ofValues(call, gives string) example {
	return example{"SELECT " + call + " FROM (VALUES (1), (2), (2), (7)) AS t(x)", gives}
}

// ofPairs returns the example of a call over the columns x and y.
func ofPairs(call, gives string) example {
	return example{"SELECT " + call + " FROM (VALUES (1, 2), (1, 4), (3, 6), (3, 8)) AS t(x, y)", gives}
}

// ofGaps returns the example of a call over a column x that starts and ends with NULL.
func ofGaps(call, gives string) example {
	return example{"SELECT " + call + " FROM (VALUES (NULL), (5), (3), (NULL)) AS t(x)", gives}
}

// ofCounter returns the example of a call over the times ts of a counter x.
func ofCounter(call, gives string) example {
	return example{"SELECT " + call + " FROM (SELECT x, to_timestamp(s) AS ts FROM (VALUES (0, 10), (10, 30), (40, 5)) AS t(s, x))", gives}
}

// Reference describes the aggregate functions.
func Reference() []fn.Entry { return registry.Entries() }

// Entry implements [fn.Documented].
func (f function) Entry() fn.Entry {
	names := strings.Fields(f.names)
	return fn.Entry{
		Names: names, Signatures: []string{names[0] + signature(f.params)},
		About: f.about, Example: f.example.sql, Gives: f.example.gives,
	}
}
