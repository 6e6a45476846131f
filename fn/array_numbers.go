package fn

import (
	endian "encoding/binary"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

// Most arrays are a few numbers, none of them NULL. Their elements have one size, so
// a batch of them is read as one list of keys, and a row is a part of that.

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
	keys  []int64  // each an integer, or a [vec.FloatKey]
	ends  []uint32 // a zero, and then where each row's end
	marks vec.Mask
}

func (l *numberLists) row(i int) []int64 { return l.keys[l.ends[i]:l.ends[i+1]] }

// load reports whether the arrays are of that kind.
func (l *numberLists) load(arrays *vec.Vector) bool {
	l.keys, l.ends = l.keys[:0], vec.Sized(l.ends, len(arrays.Texts)+1)
	var start, end, size uint64 // the part of the heap that is still to read, and all the bytes so far
	ends, limit := l.ends[1:], mostListed*numberBytes*uint64(len(arrays.Texts))
	l.ends[0] = 0
	for row := range ends {
		h := &arrays.Texts[row]
		if !arrays.IsNull(row) {
			if size += uint64(h.Len); size > limit {
				return false
			}
			switch {
			case h.Len > vec.InlineBytes && h.Rest == end:
				end += uint64(h.Len)
			case !l.add(arrays.Heap[start:end]):
				return false
			case h.Len > vec.InlineBytes:
				start, end = h.Rest, h.Rest+uint64(h.Len)
			case !l.add(h.Bytes(nil)):
				return false
			default:
				start = end
			}
		}
		ends[row] = uint32(size) / numberBytes
	}
	return l.add(arrays.Heap[start:end])
}

// add takes the bytes of whole arrays, and reports whether they are all numbers.
func (l *numberLists) add(packed []byte) bool {
	count, tag, others := len(packed)/numberBytes, numberTag, byte(0)
	l.keys = vec.Grown(l.keys, count)[:len(l.keys)+count]
	keys := l.keys[len(l.keys)-count:]
	for i := range keys {
		element := (*[numberBytes]byte)(packed[i*numberBytes:])
		keys[i], others = int64(endian.BigEndian.Uint64(element[1:])^1<<63), others|(element[0]^tag)
	}
	return others == 0 && len(packed) == count*numberBytes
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
