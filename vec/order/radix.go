package order

import (
	"math/bits"

	"github.com/tsdb/tsdb/vec"
)

const (
	// maxRadixBits bounds one pass's buckets; the places being written to in
	// more of them would not stay in the L1 cache.
	maxRadixBits = 10

	// insertionRows is how many rows are quicker to insert than to scatter.
	insertionRows = 32
)

// byDigits sorts digits, and rows with them, stably.
func (s *Sorter) byDigits(rows []uint32, digits []uint64) {
	if len(digits) <= insertionRows {
		insertionSort(rows, digits)
		return
	}
	if !s.proceed(len(digits)) {
		return
	}
	least, greatest, descents := digits[0], digits[0], uint64(0)
	for i, digit := range digits[1:] {
		least, greatest = min(least, digit), max(greatest, digit)
		_, descent := bits.Sub64(digit, digits[i], 0)
		descents += descent
	}
	if descents == 0 || !s.proceed(len(digits)) {
		return
	}
	spread := bits.Len64(greatest - least)
	if descents < maxRuns && spread > maxRadixBits {
		s.mergeRuns(rows, digits)
		return
	}
	width := min(spread, maxRadixBits, bits.Len(uint(len(digits)))+1)
	shift := uint(spread-width) & 63

	var buckets [1 << maxRadixBits]uint32
	ends := buckets[:1<<width]
	for _, digit := range digits {
		ends[(digit-least)>>shift]++
	}
	start := uint32(0)
	for i, count := range ends {
		ends[i], start = start, start+count
	}
	s.spareRows, s.spareDigits = vec.Sized(s.spareRows, len(rows)), vec.Sized(s.spareDigits, len(rows))
	sortedRows, sortedDigits := s.spareRows, s.spareDigits
	for i, digit := range digits {
		end := &ends[(digit-least)>>shift]
		sortedRows[*end], sortedDigits[*end] = rows[i], digit
		*end++
	}
	copy(rows, sortedRows)
	copy(digits, sortedDigits)
	if shift == 0 || s.stopped {
		return
	}
	// Small buckets are finished together, as their sizes would be mispredicted.
	small := uint32(0)
	start = 0
	for _, end := range ends {
		if end-start > insertionRows {
			insertionSort(rows[small:start], digits[small:start])
			s.byDigits(rows[start:end], digits[start:end])
			small = end
		}
		start = end
	}
	insertionSort(rows[small:], digits[small:])
}

func insertionSort(rows []uint32, digits []uint64) {
	rows = rows[:len(digits)]
	for i := 1; i < len(digits); i++ {
		row, digit, j := rows[i], digits[i], i
		for ; j > 0 && digits[j-1] > digit; j-- {
			rows[j], digits[j] = rows[j-1], digits[j-1]
		}
		rows[j], digits[j] = row, digit
	}
}
