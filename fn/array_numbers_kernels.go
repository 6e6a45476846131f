package fn

import (
	endian "encoding/binary"
	"math"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

func listLengths(out *vec.Vector, l *numberLists, _ []*vec.Vector) bool {
	for row := range out.Ints {
		out.Ints[row] = int64(l.ends[row+1] - l.ends[row])
	}
	return true
}

func extractFromLists(out *vec.Vector, l *numberLists, args []*vec.Vector) bool {
	dst, keys := numberWords(out), append(l.keys, 0) // so that any row has a place to read
	if !out.MayHaveNulls() {
		out.Valid = out.Valid.Filled(len(dst))
	}
	for row, position := range args[1].Ints {
		first, count := int64(l.ends[row]), int64(l.ends[row+1]-l.ends[row])
		place := position - 1 + position>>63&(count+1)
		found := bit(uint64(place) < uint64(count))
		dst[row] = keys[first+place&-found]
		out.Valid[row>>6] &^= uint64(1-found) << (row & 63)
	}
	if l.keys = keys; asm.Count(out.Valid) == len(dst) {
		out.Valid = out.Valid[:0]
	}
	keysToFloats(vec.View[int64](out.Floats))
	return true
}

// findInLists sets each row to the position of the second argument in it, or to 0.
func findInLists(dst []int64, l *numberLists, sought *vec.Vector) {
	for row := range dst {
		var key int64
		if len(sought.Floats) > 0 {
			key = vec.FloatKey(sought.Floats[row])
		} else {
			key = sought.Ints[row]
		}
		dst[row] = int64(slices.Index(l.row(row), key) + 1)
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
	l.marks = vec.Sized(l.marks, vec.MaskWords(len(l.keys)))
	asm.Range(l.marks, vec.View[uint64](l.keys), uint64(key), uint64(key))
	for row, n := 0, len(l.keys); row < len(dst); row++ {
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

func sumLists(out *vec.Vector, l *numberLists, _ []*vec.Vector) bool {
	floats := keysToFloats(l.keys)
	for row := range out.Floats {
		list := floats[l.ends[row]:l.ends[row+1]]
		if out.Floats[row] = sumFloats(list); len(list) == 0 {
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
	if out.Type.IsFloat() && !allWithin(l.keys, vec.FloatKey(math.MaxFloat64)) {
		return false
	}
	dst := numberWords(out)
	for row := range dst {
		list := l.row(row)
		if len(list) == 0 {
			out.SetNull(row)
			continue
		}
		// Four at a time, the last ones twice, so that few lengths need another round.
		best, last := int64(math.MinInt64), len(list)-1
		for i := 0; i <= last; i += 4 {
			best = max(best, list[i]^flip, list[min(i+1, last)]^flip, list[min(i+2, last)]^flip, list[min(i+3, last)]^flip)
		}
		dst[row] = best ^ flip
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
	for row := range out.Texts {
		list := l.row(row)
		if sortKeys(list); flagAt(args, 1, row, false) {
			slices.Reverse(list)
		}
		out.Texts[row].Len = uint32(numberBytes * len(list))
	}
	heap, tag := vec.Sized(out.Heap, numberBytes*len(l.keys)), numberTag
	for i, key := range l.keys {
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
