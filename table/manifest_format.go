package table

import (
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/partition"
)

// The manifest is a header, a mark, and one frame for each edit. Integers are
// little-endian, and each sum is the XXH64 of the rest of its line:
//
//	        +----------+------------+--------------+--------+
//	header  | magic:8B | version:4B | identity:16B | sum:8B |
//	        +----------+------------+--------------+--------+
//	mark    | synced:8B | sum:8B |
//	        +-----------+--------+------+
//	frame   | length:8B | edit | sum:8B |
//	        +-----------+------+--------+
//
// The mark is the only part that is overwritten. It is set after each sync, so
// it never claims more bytes than are on the disk. A frame that is bad or
// missing before the mark is therefore damage, and one after it a torn write.
const (
	manifestMagic   = "tsdbmani"
	manifestVersion = 1

	sumBytes    = 8
	markOffset  = 28 + sumBytes
	framesStart = markOffset + 8 + sumBytes
)

var littleEndian = binary.LittleEndian

// appendSum adds the sum of the bytes from start on.
func appendSum(b []byte, start int) []byte {
	return littleEndian.AppendUint64(b, xxhash.Sum64(b[start:]))
}

// summed reports whether b ends in the sum of the rest of it.
func summed(b []byte) bool {
	end := len(b) - sumBytes
	return littleEndian.Uint64(b[end:]) == xxhash.Sum64(b[:end])
}

func encodeMark(synced int64) []byte {
	return appendSum(littleEndian.AppendUint64(nil, uint64(synced)), 0)
}

func appendFrame(b []byte, e *edit) []byte {
	start := len(b)
	w := encoder{littleEndian.AppendUint64(b, 0)}
	e.encode(&w)
	littleEndian.PutUint64(w.bytes[start:], uint64(len(w.bytes)-start-8))
	return appendSum(w.bytes, start)
}

// encodeManifest returns a whole manifest of one edit.
func encodeManifest(identity partition.Identity, e *edit) []byte {
	b := littleEndian.AppendUint32([]byte(manifestMagic), manifestVersion)
	b = appendSum(append(b, identity[:]...), 0)
	b = appendFrame(append(b, encodeMark(0)...), e)
	copy(b[markOffset:], encodeMark(int64(len(b))))
	return b
}

// nextFrame returns the edit that b begins with and its frame's size, which is
// zero unless the frame is whole.
func nextFrame(b []byte) (edit []byte, size int) {
	const overhead = 8 + sumBytes
	if len(b) < overhead || littleEndian.Uint64(b) > uint64(len(b)-overhead) {
		return nil, 0
	}
	size = int(littleEndian.Uint64(b)) + overhead
	if !summed(b[:size]) {
		return nil, 0
	}
	return b[8 : size-sumBytes], size
}

// replayed is what a manifest holds.
type replayed struct {
	identity partition.Identity
	catalog  *catalog
	// firstEnd and end are where the first and the last whole frame end.
	firstEnd, end int
	// clean says that the mark vouches for every byte.
	clean bool
}

func replay(path string, b []byte) (*replayed, error) {
	if err := checkHeader(path, b); err != nil {
		return nil, err
	}
	r := &replayed{identity: partition.Identity(b[12:]), catalog: newCatalog(), end: framesStart}
	for data, size := nextFrame(b[r.end:]); size > 0; data, size = nextFrame(b[r.end:]) {
		e, err := decodeEdit(data)
		if err == nil {
			_, err = r.catalog.apply(e)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %s: the edit at byte %d is invalid: %s", ErrCorrupt, path, r.end, err.Error())
		}
		if r.end += size; r.firstEnd == 0 {
			r.firstEnd = r.end
		}
	}
	// Without a sound mark, nothing may pass for a torn write.
	synced, mark := uint64(len(b)), b[markOffset:framesStart]
	if summed(mark) {
		synced = littleEndian.Uint64(mark)
	}
	if uint64(r.end) < synced || r.firstEnd == 0 {
		return nil, fmt.Errorf("%w: %s: the edit at byte %d is damaged or missing", ErrCorrupt, path, r.end)
	}
	r.clean = summed(mark) && synced == uint64(len(b))
	return r, nil
}

func checkHeader(path string, b []byte) error {
	if len(b) < framesStart || string(b[:8]) != manifestMagic || !summed(b[:markOffset]) {
		return fmt.Errorf("%w: %s: the header is damaged, or this is not a manifest", ErrCorrupt, path)
	}
	if version := littleEndian.Uint32(b[8:]); version > manifestVersion {
		return fmt.Errorf("%w: %s has format %d, and this release reads up to %d", ErrVersion, path, version, manifestVersion)
	}
	return nil
}
