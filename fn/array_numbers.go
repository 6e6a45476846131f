package fn

import (
	endian "encoding/binary"
	"slices"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Most arrays are a few numbers, none of them NULL. Their elements have one size, so
// a batch of them is read as one list of keys, and a row is a part of that. Package vec
// draws the encoding.

const (
	// numberBytes is the size of a number in an array: a tag, and then its key.
	numberBytes = 9
	// mostListed is the greatest mean length of arrays that are read as a list. It bounds
	// the memory for that, and the waste of a function that needs few elements.
	mostListed = 64
)

// numberTag is the byte that starts a number in an array.
var numberTag = vec.PackElement(nil, single(vec.IntValue(vec.Long, 0)), 0)[0]

// numberLists is a batch of such arrays, of which a NULL is empty.
type numberLists struct {
	runs    [][]byte // of arrays that lie side by side
	ends    []uint32 // a zero, and then how many there are up to the end of each row
	longest int

	unpacked []int64
	marks    vec.Mask
}

// load reports whether the arrays are of that kind.
func (l *numberLists) load(arrays *vec.Vector) bool {
	if l.measure(arrays) > mostListed*numberBytes*uint64(len(arrays.Texts)) {
		return false
	}
	return !slices.ContainsFunc(l.runs, func(run []byte) bool { return !allNumbers(run) })
}

// measure finds the runs and the ends, and returns the arrays' bytes.
func (l *numberLists) measure(arrays *vec.Vector) (size uint64) {
	l.runs, l.ends = l.runs[:0], vec.Sized(l.ends, len(arrays.Texts)+1)
	headers, longest := arrays.Texts, uint32(0)
	ends := l.ends[1:][:len(headers)]
	for row := 0; row < len(headers); {
		first, end := &headers[row], row+1
		if arrays.IsNull(row) {
			ends[row], row = uint32(size)/numberBytes, end
			continue
		}
		if first.Len > vec.InlineBytes && !arrays.MayHaveNulls() {
			end = len(headers)
		}
		rows, bytes, most := measureRun(ends[row:end], headers[row:end], uint32(size))
		l.runs = append(l.runs, first.Bytes(arrays.Heap)[:bytes])
		row, size, longest = row+rows, size+bytes, max(longest, most)
	}
	l.longest = int(longest / numberBytes)
	return size
}

// measureRun takes the first array and those that follow it in the heap, and sets their
// ends, given the bytes before them.
func measureRun(ends []uint32, arrays []vec.Header, before uint32) (rows int, size uint64, longest uint32) {
	start, longest := arrays[0].Rest, arrays[0].Len
	next, count := start+uint64(longest), (before+longest)/numberBytes
	ends[0], arrays = count, arrays[:len(ends)]
	for rows = 1; rows < len(arrays); rows++ {
		length := arrays[rows].Len
		if length <= vec.InlineBytes || arrays[rows].Rest != next {
			break
		}
		next, longest, count = next+uint64(length), max(longest, length), count+length/numberBytes
		ends[rows] = count
	}
	return rows, next - start, longest
}

// allNumbers reports whether the bytes of whole arrays have no NULL.
func allNumbers(packed []byte) bool {
	tag, others := numberTag, byte(0)
	for ; len(packed) >= 4*numberBytes; packed = packed[4*numberBytes:] {
		others |= (packed[0] ^ tag) | (packed[numberBytes] ^ tag) | (packed[2*numberBytes] ^ tag) | (packed[3*numberBytes] ^ tag)
	}
	for ; len(packed) >= numberBytes; packed = packed[numberBytes:] {
		others |= packed[0] ^ tag
	}
	return others == 0 && len(packed) == 0
}

// keyOf returns the integer, or the [vec.FloatKey], of the number that starts packed.
func keyOf(packed []byte) int64 { return int64(endian.BigEndian.Uint64(packed[1:numberBytes]) ^ 1<<63) }

// keys returns the key of each element, and after the last a zero.
func (l *numberLists) keys() []int64 {
	l.unpacked = vec.Sized(l.unpacked, int(l.ends[len(l.ends)-1])+1)
	keys := l.unpacked
	for _, packed := range l.runs {
		for ; len(keys) > 4 && len(packed) > 4*numberBytes; keys, packed = keys[4:], packed[4*numberBytes:] {
			keys[0], keys[1] = keyOf(packed), keyOf(packed[numberBytes:])
			keys[2], keys[3] = keyOf(packed[2*numberBytes:]), keyOf(packed[3*numberBytes:])
		}
		for ; len(packed) > 0; keys, packed = keys[1:], packed[numberBytes:] {
			keys[0] = keyOf(packed)
		}
	}
	keys[0] = 0
	return l.unpacked
}

// rounds returns how often to go round a loop over a row's elements. If all rows are
// short it is the same for each, as the end of a loop that varies is mispredicted.
func (l *numberLists) rounds(count int) int {
	if l.longest <= 8 {
		return l.longest
	}
	return count
}

// keysToFloats is [vec.KeyFloat] for each key, in place.
func keysToFloats(keys []int64) []float64 {
	if least, _ := asm.MinMaxInts(keys, nil); least < 0 { // any other is its own key
		for i, key := range keys {
			sign := key >> 63
			keys[i] = (key ^ sign - sign) | sign<<63
		}
	}
	return vec.View[float64](keys)
}

// listKernel computes the rows of out, which has the NULLs of all the arguments, from
// the arrays that are the first.
type listKernel func(out *vec.Vector, l *numberLists, args []*vec.Vector) (done bool)

// withLists lets a kernel compute the batches whose arrays are [numberLists].
func withLists(quick listKernel, general binder) binder {
	return func(c *call) (*Scalar, error) {
		s, err := general(c)
		if err != nil || c.Params[0].Element().InBytes() {
			return s, err
		}
		newGeneral := s.New
		s.New = func() Body {
			body, l := newGeneral(), new(numberLists)
			return func(out *vec.Vector, args []*vec.Vector, n int) error {
				if l.load(args[0]) && quick(withNullsOf(out, s.Result, args, n), l, args) {
					return nil
				}
				return body(out, args, n)
			}
		}
		return s, nil
	}
}

// numberWords returns the memory of integers or floats.
func numberWords(out *vec.Vector) []int64 {
	if out.Type.IsFloat() {
		return vec.View[int64](out.Floats)
	}
	return out.Ints
}
