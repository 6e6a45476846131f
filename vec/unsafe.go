package vec

import "unsafe"

// inline returns the bytes of h that hold a short value.
func (h *Header) inline() *[InlineBytes]byte {
	return (*[InlineBytes]byte)(unsafe.Add(unsafe.Pointer(h), 4))
}

// Plain lists the pointer-free element types that [View] converts between.
type Plain interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 |
		~float32 | ~float64 | ~[2]uint64 | Header | Int128
}

// View returns the memory of s as elements of another type, leaving out a
// partial last one. It lives as long as s does. The memory must be aligned for
// To; anything else is a bug in the caller.
func View[To, From Plain](s []From) []To {
	var to To
	var from From
	n := uintptr(len(s)) * unsafe.Sizeof(from) / unsafe.Sizeof(to)
	if n == 0 {
		return nil
	}
	data := unsafe.Pointer(unsafe.SliceData(s))
	if uintptr(data)%unsafe.Alignof(to) != 0 {
		panic("vec: misaligned view")
	}
	return unsafe.Slice((*To)(data), n)
}

// StringBytes returns the bytes of s without copying them. Do not modify them.
func StringBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// BytesString returns b as a string without copying it. The string must not
// be kept, in an error for one, past the next change to b.
func BytesString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
