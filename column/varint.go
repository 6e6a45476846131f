package column

import "encoding/binary"

// varints reads bytes that have passed their checksum.
type varints struct{ rest []byte }

func (in *varints) int() int {
	if x := in.rest[0]; x < 0x80 {
		in.rest = in.rest[1:]
		return int(x)
	}
	x, n := binary.Uvarint(in.rest)
	in.rest = in.rest[n:]
	return int(x)
}

func (in *varints) bytes(n int) (taken []byte) {
	taken, in.rest = in.rest[:n], in.rest[n:]
	return taken
}

func (in *varints) text() string { return string(in.bytes(in.int())) }

// appendUngapped reads count ascending numbers, each as its distance from the last.
func appendUngapped(dst []uint32, in *varints, count int) []uint32 {
	var x uint32
	for range count {
		x += uint32(in.int())
		dst = append(dst, x)
	}
	return dst
}

func appendVarints(dst []byte, numbers ...int) []byte {
	for _, x := range numbers {
		dst = binary.AppendUvarint(dst, uint64(x))
	}
	return dst
}

func appendSized(dst, text []byte) []byte { return append(appendVarints(dst, len(text)), text...) }

// appendGapped is the inverse of [appendUngapped].
func appendGapped(dst []byte, ascending []uint32) []byte {
	var last uint32
	for _, x := range ascending {
		dst, last = binary.AppendUvarint(dst, uint64(x-last)), x
	}
	return dst
}
