package agg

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
