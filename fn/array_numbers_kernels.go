package fn

import (
	endian "encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

func listLengths(out *vec.Vector, l *numberLists, _ []*vec.Vector) bool {
	dst, start := out.Ints, uint32(0)
	for row, end := range l.ends[1:][:len(dst)] {
		dst[row], start = int64(end-start), end
	}
	return true
}

// findInLists sets each row to the position of the second argument in it, or to 0.
func findInLists(dst []int64, l *numberLists, sought *vec.Vector) {
	keys := l.keys()
	for row := range dst {
		var key int64
		if len(sought.Floats) > 0 {
			key = vec.FloatKey(sought.Floats[row])
		} else {
			key = sought.Ints[row]
		}
		dst[row] = int64(slices.Index(keys[l.ends[row]:l.ends[row+1]], key) + 1)
	}
}

func listsContain(out *vec.Vector, l *numberLists, args []*vec.Vector) bool {
	sought := args[1]
	if sought.MayHaveNulls() {
		return false
	}
	if key, ok := soleKey(sought); ok {
		clear(out.Ints)
		l.markRowsWith(out.Ints, key)
		return true
	}
	findInLists(out.Ints, l, sought)
	for row, position := range out.Ints {
		out.Ints[row] = min(position, 1)
	}
	return true
}

// soleKey returns the key of all of v's numbers, if they have only one.
func soleKey(v *vec.Vector) (int64, bool) {
	least, greatest := asm.MinMaxInts(numberWords(v), nil)
	if v.Type.IsFloat() {
		return vec.FloatKey(math.Float64frombits(uint64(least))), least == greatest
	}
	return least, least == greatest
}

// markRowsWith seeks a key among all the rows at once.
func (l *numberLists) markRowsWith(dst []int64, key int64) {
	keys := vec.View[uint64](l.keys())
	l.marks = vec.Sized(l.marks, vec.MaskWords(len(keys)))
	asm.Range(l.marks, keys, uint64(key), uint64(key))
	for row, n := 0, len(keys)-1; row < len(dst); row++ {
		at := l.marks.Next(int(l.ends[row]), n, true)
		if at == n {
			return
		}
		for int(l.ends[row+1]) <= at {
			row++
		}
		dst[row] = 1
	}
}

func positionsInLists(out *vec.Vector, l *numberLists, args []*vec.Vector) bool {
	findInLists(out.Ints, l, args[1])
	for row, position := range out.Ints {
		if position == 0 {
			out.SetNull(row)
		}
	}
	return true
}

// signShift makes an int all ones if it is negative, and otherwise zero.
const signShift = bits.UintSize - 1

func sumLists(out *vec.Vector, l *numberLists, _ []*vec.Vector) bool {
	floats := keysToFloats(l.keys())
	zero := len(floats) - 1 // which a short row adds in its last rounds
	for row := range out.Floats {
		first, end, sum := int(l.ends[row]), int(l.ends[row+1]), 0.0
		for at, stop := first, first+l.rounds(end-first); at < stop; at++ {
			sum += floats[zero+(at-zero)&((at-end)>>signShift)]
		}
		if out.Floats[row] = sum; first == end {
			out.SetNull(row)
		}
	}
	return true
}

func averageLists(out *vec.Vector, l *numberLists, args []*vec.Vector) bool {
	sumLists(out, l, args)
	for row := range out.Floats {
		out.Floats[row] /= float64(l.ends[row+1] - l.ends[row])
	}
	return true
}

// extremesOfLists finds the greatest keys, or with a flip of -1 the least. It leaves
// NaN and infinities to the general way.
func extremesOfLists(out *vec.Vector, l *numberLists, flip int64) bool {
	dst, keys := numberWords(out), l.keys()
	if out.Type.IsFloat() && !allWithin(keys, vec.FloatKey(math.MaxFloat64)) {
		return false
	}
	for row := range dst {
		first, end, best := int(l.ends[row]), int(l.ends[row+1]), int64(math.MinInt64)
		for at, stop := first, first+l.rounds(end-first); at < stop; at++ {
			best = max(best, keys[first+(at-first)&((at-end)>>signShift)]^flip) // past its end, the first again
		}
		if dst[row] = best ^ flip; first == end {
			out.SetNull(row)
		}
	}
	keysToFloats(vec.View[int64](out.Floats))
	return true
}

func leastOfLists(out *vec.Vector, l *numberLists, _ []*vec.Vector) bool {
	return extremesOfLists(out, l, -1)
}

func greatestOfLists(out *vec.Vector, l *numberLists, _ []*vec.Vector) bool {
	return extremesOfLists(out, l, 0)
}

func sortLists(out *vec.Vector, l *numberLists, args []*vec.Vector) bool {
	if slices.ContainsFunc(args[1:], (*vec.Vector).MayHaveNulls) {
		return false
	}
	keys := l.keys()
	for row := range out.Texts {
		list := keys[l.ends[row]:l.ends[row+1]]
		if sortKeys(list); flagAt(args, 1, row, false) {
			slices.Reverse(list)
		}
		out.Texts[row].Len = uint32(numberBytes * len(list))
	}
	heap, tag := vec.Sized(out.Heap, numberBytes*(len(keys)-1)), numberTag
	for i, key := range keys[:len(keys)-1] {
		element := (*[numberBytes]byte)(heap[i*numberBytes:])
		element[0] = tag
		endian.BigEndian.PutUint64(element[1:], uint64(key)^1<<63)
	}
	out.Heap = heap
	vec.CompleteHeaders(out.Texts, heap, 0)
	return true
}

// sortKeys passes each of a few keys through all those before it, which takes no
// branch on their order.
func sortKeys(keys []int64) {
	if len(keys) > 16 {
		slices.Sort(keys)
		return
	}
	for i := 1; i < len(keys); i++ {
		carried, sorted := keys[i], keys[:i]
		for j, key := range sorted {
			sorted[j], carried = min(key, carried), max(key, carried)
		}
		keys[i] = carried
	}
}

// extractNumbers is the kernel of array_extract for arrays of numbers. Unlike those
// above, it reads only as far as a position.
func extractNumbers(out *vec.Vector, args []*vec.Vector) error {
	dst := numberWords(out)
	for row := 0; row < len(dst); {
		end := min(row+vec.PrefetchedAtOnce, len(dst))
		args[0].PrefetchAfter(row)
		for ; row < end; row++ {
			if row += extractPlainly(dst[row:end], args[0].Texts[row:], args[0].Heap, args[1].Ints[row:]); row == end {
				break
			}
			if element := elementAt(args, row); len(element) == numberBytes {
				dst[row] = keyOf(element)
			} else {
				out.SetNull(row)
			}
		}
	}
	keysToFloats(vec.View[int64](out.Floats))
	return nil
}

// extractPlainly sets dst to keys for as long as a position is positive, and has no
// NULL at or before it. It returns for how many rows that is.
func extractPlainly(dst []int64, arrays []vec.Header, heap []byte, positions []int64) int {
	arrays, positions, tag := arrays[:len(dst)], positions[:len(dst)], numberTag
	for row, position := range positions {
		packed := arrays[row].Bytes(heap)
		if uint64(position-1) >= uint64(arrays[row].Len/numberBytes) {
			return row
		}
		start := (int(position) - 1) * numberBytes
		element := (*[numberBytes]byte)(packed[start : start+numberBytes])
		others := element[0] ^ tag
		for at := 0; at < start; at += numberBytes {
			others |= packed[at] ^ tag
		}
		if others != 0 {
			return row
		}
		dst[row] = keyOf(element[:])
	}
	return len(dst)
}
