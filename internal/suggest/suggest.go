// Package suggest finds the name that a mistyped one was probably meant to be.
// It is not public API, and holds no state.
package suggest

import "strings"

// Closest returns the candidate nearest to name, ignoring letter case, if it
// is near enough to be a slip: about one edit in three characters. Among
// equals the first wins.
func Closest(name string, candidates []string) (string, bool) {
	typed := []rune(strings.ToLower(name))
	best, found, limit := "", false, (len(typed)+1)/3
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) > limit {
			continue
		}
		if d := distance(typed, meant); d <= limit {
			best, found, limit = candidate, true, d-1
		}
	}
	return best, found
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			d := previous[j]
			if a[i] != b[j] {
				d = 1 + min(d, previous[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, 1+older[j-1])
			}
			row[j+1] = d
		}
	}
	return row[len(b)]
}
