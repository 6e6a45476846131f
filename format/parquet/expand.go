package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tsdb/tsdb/vec"
)

// expander rewrites the values of the rarer encodings as plain ones.
type expander struct {
	ints, prefixes []int64
	heap           []byte
}

// maxPageBytes is the most that a header can give. A page that is smaller for its
// encoding may expand to no more.
const maxPageBytes = math.MaxInt32

var (
	errLongPage    = fmt.Errorf("its values take more than %d GiB", (maxPageBytes+1)>>30)
	errValueLength = errors.New("a value has an impossible length")
)

// expand returns a page's values, valid until its next call.
func (e *expander) expand(p *page, m *meaning) ([]byte, error) {
	switch {
	case p.encoding == format.ByteStreamSplit && m.width > 0:
		return e.join(p.values, m.width)
	case p.encoding == format.DeltaBinaryPacked && (m.kind == format.Int32 || m.kind == format.Int64):
		return e.sum(p, m.width)
	case p.encoding == format.DeltaLengthByteArray && m.kind == format.ByteArray,
		p.encoding == format.DeltaByteArray && (m.kind == format.ByteArray || m.kind == format.FixedLenByteArray):
		return e.assemble(p, m.width)
	}
	return nil, fmt.Errorf("its values of the type %s have the encoding %s", m.kind, p.encoding)
}

// sum adds deltas in 64 bits whatever their width, as some writers subtract them.
func (e *expander) sum(p *page, width int) (_ []byte, err error) {
	if e.ints, _, err = cutDeltas(e.ints, p.values, p.slots); width == 8 {
		return vec.View[byte](e.ints), err
	}
	narrow := vec.View[int32](e.ints)[:len(e.ints)]
	for i, x := range e.ints {
		narrow[i] = int32(x)
	}
	return vec.View[byte](narrow), err
}

// assemble makes byte arrays of a width or, if that is zero, each after its length. The
// library's assembly would write past its memory for lengths that are damaged.
//
//	| bytes shared with the value before, in DELTA_BYTE_ARRAY | lengths of the rests | the rests |
func (e *expander) assemble(p *page, width int) (_ []byte, err error) {
	rests := p.values
	if p.encoding == format.DeltaByteArray {
		if e.prefixes, rests, err = cutDeltas(e.prefixes, rests, p.slots); err != nil {
			return nil, err
		}
	}
	if e.ints, rests, err = cutDeltas(e.ints, rests, p.slots); err != nil {
		return nil, err
	}
	if p.encoding != format.DeltaByteArray {
		e.prefixes = vec.Sized(e.prefixes, len(e.ints))
		clear(e.prefixes)
	}
	size, err := e.measure(len(rests), width)
	if err != nil {
		return nil, err
	}
	e.heap = vec.Sized(e.heap, size)[:0]
	last := 0 // where the value before starts
	for i, rest := range e.ints {
		if width == 0 {
			e.heap = binary.LittleEndian.AppendUint32(e.heap, uint32(e.prefixes[i]+rest))
		}
		shared := e.heap[last:][:e.prefixes[i]]
		last, e.heap, rests = len(e.heap), append(append(e.heap, shared...), rests[:rest]...), rests[rest:]
	}
	return e.heap, nil
}

// measure checks the lengths against the bytes that are stored, and returns the size
// of what they assemble to.
func (e *expander) measure(stored, width int) (size int, _ error) {
	if len(e.prefixes) != len(e.ints) {
		return 0, errShortPage
	}
	length := 0
	for i := range e.ints {
		shared, rest := int(int32(e.prefixes[i])), int(int32(e.ints[i]))
		e.prefixes[i], e.ints[i] = int64(shared), int64(rest)
		if shared < 0 || shared > length || rest < 0 || rest > stored || width > 0 && shared+rest != width {
			return 0, errValueLength
		}
		if length, stored = shared+rest, stored-rest; width == 0 {
			size += 4
		}
		if size += length; size > maxPageBytes {
			return 0, errLongPage
		}
	}
	return size, nil
}

// join takes the first bytes of all values, then their second ones, and so on.
func (e *expander) join(values []byte, width int) (_ []byte, err error) {
	var split bytestreamsplit.Encoding
	switch width {
	case 4:
		e.ints = vec.Sized(e.ints, len(values)/8+1)
		narrow, err := split.DecodeInt32(vec.View[int32](e.ints), values)
		return vec.View[byte](narrow), err
	case 8:
		e.ints, err = split.DecodeInt64(e.ints, values)
		return vec.View[byte](e.ints), err
	}
	e.heap, err = split.DecodeFixedLenByteArray(e.heap, values, width)
	return e.heap, err
}

func (e *expander) size() int { return 8*(cap(e.ints)+cap(e.prefixes)) + cap(e.heap) }
