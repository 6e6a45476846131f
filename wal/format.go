// Package wal keeps files that grow by durable appends: the write-ahead log,
// whose frames are a [Record] each, and the manifest. It is not public API.
//
// A file is a header, a mark, and one group of frames for each append. Integers
// are little-endian, and each sum is the XXH64 of the rest of its line:
//
//	        +----------+------------+--------------+-----------+--------+
//	header  | magic:8B | version:4B | identity:16B | number:8B | sum:8B |
//	        +----------+------------+--------------+-----------+--------+
//	mark    | synced:8B | sum:8B |  twice
//	        +-----------+--------+---------------------------+--------+
//	group   | length:8B | size:uvarint frame | size frame ... | sum:8B |
//	        +-----------+-------------------------------------+--------+
//
// A group counts whole or not at all. Its sum comes last, so a write that stops
// short leaves nothing to replay, and is seeded with the header's sum plus the
// group's offset, so bytes left over from elsewhere never pass for a group.
//
// The mark is the only part that is overwritten. It is set after each sync, so
// it never claims more bytes than are on the disk. A group that is bad or
// missing before the mark is therefore damage, and one after it a torn write.
// A write that stops short spoils at most one of the mark's two copies.
//
// A [Writer] belongs to one goroutine at a time. [Read] may run beside it, in
// any process.
package wal

import (
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tsdb/tsdb/column"
)

const (
	version = 1

	lengthBytes = 8
	sumBytes    = 8
	markOffset  = 36 + sumBytes
	markBytes   = 8 + sumBytes

	// Start is the size of a file without frames.
	Start = markOffset + 2*markBytes
)

var littleEndian = binary.LittleEndian

// Header says what a file is.
type Header struct {
	// Magic is 8 bytes that name the kind of file.
	Magic string
	// Identity is the database's.
	Identity [16]byte
	// Number tells the file from others of its kind.
	Number uint64
}

func (h Header) encode() []byte {
	b := littleEndian.AppendUint32([]byte(h.Magic), version)
	b = littleEndian.AppendUint64(append(b, h.Identity[:]...), h.Number)
	return appendSum(b, 0, 0)
}

// decodeHeader takes the first [Start] bytes of a file.
func decodeHeader(path string, b []byte) (Header, error) {
	if !summed(b[:markOffset], 0) {
		return Header{}, corrupt(path, "the header is damaged")
	}
	if v := littleEndian.Uint32(b[8:]); v > version {
		return Header{}, fmt.Errorf("%s: %w: it has format %d, and this release reads up to %d", path, column.ErrVersion, v, version)
	}
	return Header{Magic: string(b[:8]), Identity: [16]byte(b[12:]), Number: littleEndian.Uint64(b[28:])}, nil
}

// seedOf returns what a file's groups are seeded with, given its first bytes.
func seedOf(b []byte) uint64 { return littleEndian.Uint64(b[markOffset-sumBytes:]) }

func encodeMark(synced int64) []byte {
	b := appendSum(littleEndian.AppendUint64(make([]byte, 0, 2*markBytes), uint64(synced)), 0, 0)
	return append(b, b...)
}

// decodeMark returns the greater of the copies that are sound, or zero.
func decodeMark(b []byte) (synced int64) {
	for _, mark := range [][]byte{b[:markBytes], b[markBytes:]} {
		if summed(mark, 0) {
			synced = max(synced, int64(littleEndian.Uint64(mark)))
		}
	}
	return synced
}

func appendGroup(b []byte, seed uint64, frames [][]byte) []byte {
	start := len(b)
	b = littleEndian.AppendUint64(b, 0)
	for _, frame := range frames {
		b = append(binary.AppendUvarint(b, uint64(len(frame))), frame...)
	}
	littleEndian.PutUint64(b[start:], uint64(len(b)-start-lengthBytes))
	return appendSum(b, start, seed)
}

// appendSum adds the sum of the bytes from start on.
func appendSum(b []byte, start int, seed uint64) []byte {
	return littleEndian.AppendUint64(b, sum(b[start:], seed))
}

// summed reports whether b ends in the sum of the rest of it.
func summed(b []byte, seed uint64) bool {
	end := len(b) - sumBytes
	return littleEndian.Uint64(b[end:]) == sum(b[:end], seed)
}

func sum(b []byte, seed uint64) uint64 {
	var digest xxhash.Digest
	digest.ResetWithSeed(seed)
	_, _ = digest.Write(b)
	return digest.Sum64()
}

func corrupt(path, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", path, column.ErrCorrupt, fmt.Sprintf(format, args...))
}
