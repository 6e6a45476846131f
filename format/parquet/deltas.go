package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/delta"
)

var errDeltas = errors.New("its deltas are malformed")

// cutDeltas decodes the numbers, up to so many, that data starts with. The library
// makes room for any count and unpacks any width, so the blocks are first walked here:
//
//	header   | numbers in a block | parts in a block | count | first number |   varints
//	block    | least delta:varint | bits of a delta:1B for each part | the parts |
func cutDeltas(dst []int64, data []byte, most int) (numbers []int64, rest []byte, err error) {
	rest, whole := data, true
	varint := func() uint64 {
		x, size := binary.Uvarint(rest)
		rest, whole = rest[max(size, 0):], whole && size > 0
		return x
	}
	perBlock, parts, count, _ := varint(), varint(), varint(), varint()
	switch {
	case !whole || parts == 0 || parts > perBlock || perBlock > maxPageBytes:
		return nil, nil, errDeltas
	case count > uint64(most):
		return nil, nil, errPageSize
	case count > maxPageBytes/8:
		return nil, nil, errLongPage
	}
	perPart := int(perBlock / parts)
	for left := int(count) - 1; left > 0; {
		if varint(); !whole || int(parts) > len(rest) {
			return nil, nil, errShortPage
		}
		widths := rest[:parts]
		for rest = rest[parts:]; left > 0 && len(widths) > 0; left, widths = left-perPart, widths[1:] {
			switch width := int(widths[0]); {
			case width > 64:
				return nil, nil, errDeltas
			case min(left, perPart)*width > 8*len(rest):
				return nil, nil, errShortPage
			default:
				rest = rest[min(perPart*width/8, len(rest)):] // some writers do not pad the last part
			}
		}
	}
	numbers, err = new(delta.BinaryPackedEncoding).DecodeInt64(dst, data)
	return numbers, rest, err
}
