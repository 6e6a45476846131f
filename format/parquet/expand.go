package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tsdb/tsdb/vec"
)

// expander rewrites the values of the rarer encodings as plain ones.
type expander struct {
	ints       []int64
	heap, text []byte
	offsets    []uint32
}

var deltaEncodings = map[format.Encoding]encoding.Encoding{
	format.DeltaBinaryPacked:    new(delta.BinaryPackedEncoding),
	format.DeltaLengthByteArray: new(delta.LengthByteArrayEncoding),
	format.DeltaByteArray:       new(delta.ByteArrayEncoding),
}

// expand returns a page's values, valid until its next call.
func (e *expander) expand(p *page, m *meaning) (_ []byte, err error) {
	deltas := deltaEncodings[p.encoding]
	switch {
	case len(p.values) == 0:
		return nil, nil
	case p.encoding == format.ByteStreamSplit:
		return e.join(p.values, m.width)
	case deltas == nil:
		return nil, fmt.Errorf("its values have the encoding %s", p.encoding)
	case deltaCount(p.values) > uint64(p.slots): // for which the library would make room
		return nil, errPageSize
	case m.kind == format.Int32, m.kind == format.Int64:
		return e.sum(deltas, p.values, m.width)
	case m.kind == format.FixedLenByteArray:
		e.heap, err = deltas.DecodeFixedLenByteArray(e.heap, p.values, m.width)
		return e.heap, err
	case m.kind == format.ByteArray:
		if e.heap, e.offsets, err = deltas.DecodeByteArray(e.heap, p.values, e.offsets); err == nil {
			e.text, err = new(plain.Encoding).EncodeByteArray(e.text, e.heap, e.offsets)
		}
		return e.text, err
	}
	return nil, fmt.Errorf("its values of the type %s have the encoding %s", m.kind, p.encoding)
}

// deltaCount reads the third varint of a header, which counts the values.
func deltaCount(data []byte) (count uint64) {
	for range 3 {
		var size int
		count, size = binary.Uvarint(data)
		data = data[max(size, 0):]
	}
	return count
}

// sum adds deltas in 64 bits whatever their width, as some writers subtract them.
func (e *expander) sum(deltas encoding.Encoding, values []byte, width int) (_ []byte, err error) {
	if e.ints, err = deltas.DecodeInt64(e.ints, values); width == 8 {
		return vec.View[byte](e.ints), err
	}
	narrow := vec.View[int32](e.ints)[:len(e.ints)]
	for i, x := range e.ints {
		narrow[i] = int32(x)
	}
	return vec.View[byte](narrow), err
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

func (e *expander) size() int { return 8*cap(e.ints) + cap(e.heap) + cap(e.text) + 4*cap(e.offsets) }
