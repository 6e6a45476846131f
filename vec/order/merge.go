package order

import (
	"slices"

	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/vec"
)

// maxRuns is the most ascending runs that are quicker to merge than to scatter.
const maxRuns = 8

// mergeRuns is [Sorter.byDigits] for digits that lie in at most maxRuns ascending runs.
func (s *Sorter) mergeRuns(rows []uint32, digits []uint64) {
	cuts := make([]int, 1, maxRuns+1)
	for i := 1; i < len(digits); i++ {
		if digits[i] < digits[i-1] {
			cuts = append(cuts, i)
		}
	}
	cuts = append(cuts, len(digits))
	s.spareRows, s.spareDigits = vec.Sized(s.spareRows, len(rows)), vec.Sized(s.spareDigits, len(rows))
	for len(cuts) > 2 && s.proceed(len(digits)) {
		shortest := 1 // the cut between the two neighbours with the fewest rows
		for i := 2; i < len(cuts)-1; i++ {
			if cuts[i+1]-cuts[i-1] < cuts[shortest+1]-cuts[shortest-1] {
				shortest = i
			}
		}
		lo, middle, hi := cuts[shortest-1], cuts[shortest], cuts[shortest+1]
		copy(s.spareRows, rows[lo:hi])
		copy(s.spareDigits, digits[lo:hi])
		merge(rows[lo:hi], digits[lo:hi], s.spareRows, s.spareDigits, middle-lo)
		cuts = slices.Delete(cuts, shortest, shortest+1)
	}
}

// merge fills rows and digits from the two runs on either side of a place. It takes
// no branch on a digit, and works from both ends, as each step waits for the last.
func merge(rows []uint32, digits []uint64, fromRows []uint32, from []uint64, middle int) {
	n := len(digits)
	a, b, lastA, lastB := 0, middle, middle-1, n-1
	front, back := 0, n-1
	for ; a <= lastA && b <= lastB && front < back; front, back = front+1, back-1 {
		takesB := branchless.OneIf(from[b] < from[a])
		next := a + (b-a)&-takesB
		rows[front], digits[front], a, b = fromRows[next], from[next], a+1-takesB, b+takesB

		takesA := branchless.OneIf(from[lastB] < from[lastA])
		next = lastB + (lastA-lastB)&-takesA
		rows[back], digits[back], lastA, lastB = fromRows[next], from[next], lastA-takesA, lastB-1+takesA
	}
	if a > lastA { // what is left is all of one run
		a = b
	}
	copy(rows[front:back+1], fromRows[a:])
	copy(digits[front:back+1], from[a:])
}
