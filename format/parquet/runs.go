package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/tsdb/tsdb/asm"
)

var errShortPage = fmt.Errorf("%w: a page has fewer values than its header gives", errDamaged)

// runs decodes levels, dictionary codes and truth values, as they are needed. Each
// run starts with a varint:
//
//	| count<<1     | one number, in whole bytes    |   repeated
//	| count/8<<1|1 | numbers, the lowest bit first |   packed
type runs struct {
	data  []byte // after the present run; it has [slack]
	width int    // of a number, in bits

	left     int // in the present run
	isPacked bool
	repeated uint32
	packed   []byte
	lane     int // the next of packed
}

const (
	maxWidth = 32
	// maxVectorWidth is the most that [asm.Unpack] takes.
	maxVectorWidth = 25
	// vectorLanes is how many numbers it takes at once.
	vectorLanes = 64
)

// packedBits returns the bits of data, which has no header.
func packedBits(data []byte) runs {
	return runs{width: 1, left: 8 * len(data), isPacked: true, packed: data}
}

// advance moves on to a run that has numbers left.
func (r *runs) advance() error {
	for r.left == 0 {
		header, size := binary.Uvarint(r.data)
		if size <= 0 || header >= 1<<32 {
			return errShortPage
		}
		count, body := int(header>>1), r.data[size:]
		if r.isPacked = header&1 == 1; r.isPacked {
			size = min(count*r.width, len(body)) // some writers do not pad the last run
			r.left, r.packed, r.lane = 8*size/r.width, body, 0
		} else if size = (r.width + 7) / 8; size <= len(body) {
			r.left, r.repeated = count, uint32(asm.PackedLane(body, uint(8*size), 0))
		} else {
			return errShortPage
		}
		r.data = body[size:]
	}
	return nil
}

// skipAll passes the next n numbers if they are one run of x, and reports whether they were.
func (r *runs) skipAll(x uint32, n int) bool {
	if r.advance() != nil || r.isPacked || r.repeated != x || r.left < n {
		return false
	}
	r.left -= n
	return true
}

// read fills dst with the next numbers.
func (r *runs) read(dst []uint32) error {
	if r.width == 0 { // for which a writer may leave out the runs
		clear(dst)
		return nil
	}
	for len(dst) > 0 {
		if err := r.advance(); err != nil {
			return err
		}
		n := min(r.left, len(dst))
		if r.isPacked {
			r.unpack(dst, n)
		} else {
			for i := range dst[:n] {
				dst[i] = r.repeated
			}
		}
		r.left, dst = r.left-n, dst[n:]
	}
	return nil
}

// unpack sets the first n of dst, and may change the others.
func (r *runs) unpack(dst []uint32, n int) {
	packed, i := r.packed[:cap(r.packed)], 0
	for ; i < n && ((r.lane+i)%8 != 0 || r.width > maxVectorWidth); i++ {
		dst[i] = uint32(asm.PackedLane(packed, uint(r.width), uint(r.lane+i)))
	}
	if i < n {
		whole := (n - i + vectorLanes - 1) &^ (vectorLanes - 1)
		asm.Unpack(dst[i:min(i+whole, len(dst))], packed[(r.lane+i)/8*r.width:], r.width, 0, 0)
	}
	r.lane += n
}
