package vec

import (
	"bytes"
	"encoding/binary"
)

// An array is held as its elements in turn, in a form whose bytes compare as
// the elements do, NULLs last:
//
//	NULL            | 0x02 |
//	integer, float  | 0x01 | 8B: the integer or FloatKey, big-endian, sign bit flipped |
//	bytes           | 0x01 | the bytes, with 0xff after each 0x00 | 0x00 |
const (
	presentTag = 0x01
	nullTag    = 0x02
	zeroEscape = 0xff

	numberBytes = 1 + 8
)

// ArrayOf returns the type of one-dimensional arrays of a type other than an
// array. SYMBOLs in an array are VARCHARs.
func ArrayOf(element Type) Type {
	if element == Symbol {
		element = Varchar
	}
	return array | element.Plain()<<8
}

// IsArray reports whether t is an array type.
func (t Type) IsArray() bool { return t&kindBits == array }

// Element returns the type of an array's elements.
func (t Type) Element() Type { return t >> 8 }

// AppendArray adds a row that holds rows lo to hi-1 of elements.
func (v *Vector) AppendArray(elements *Vector, lo, hi int) {
	v.AppendText(nil)
	v.SetArray(len(v.Texts)-1, elements, lo, hi)
}

// SetArray makes a row hold rows lo to hi-1 of elements.
func (v *Vector) SetArray(row int, elements *Vector, lo, hi int) {
	v.Flatten()
	start := len(v.Heap)
	v.Heap = Grown(v.Heap, numberBytes*(hi-lo))
	for i := lo; i < hi; i++ {
		v.Heap = PackElement(v.Heap, elements, i)
	}
	if v.Texts[row].Set(v.Heap[start:], start); len(v.Heap)-start <= InlineBytes {
		v.Heap = v.Heap[:start]
	}
}

// PackElement appends a row of elements to the bytes of an array. Two arrays'
// bytes, joined, are likewise those of one array.
func PackElement(dst []byte, elements *Vector, row int) []byte {
	if elements.IsNull(row) {
		return append(dst, nullTag)
	}
	dst = append(dst, presentTag)
	switch elements.Type.Layout() {
	case IntLayout:
		return binary.BigEndian.AppendUint64(dst, uint64(elements.Ints[row])^1<<63)
	case FloatLayout:
		return binary.BigEndian.AppendUint64(dst, uint64(FloatKey(elements.Floats[row]))^1<<63)
	}
	text := elements.Bytes(row)
	for zero := bytes.IndexByte(text, 0); zero >= 0; zero = bytes.IndexByte(text, 0) {
		dst, text = append(append(dst, text[:zero+1]...), zeroEscape), text[zero+1:]
	}
	return append(append(dst, text...), 0)
}

// Unpack makes elements the elements of all of v's arrays, of which a NULL has
// none. It returns where each row's end, reusing ends.
func (v *Vector) Unpack(elements *Vector, ends []uint32) []uint32 {
	ends = Sized(ends, v.Len())
	if !v.Type.Element().InBytes() && v.Dict == nil && !v.MayHaveNulls() && v.unpackNumbers(elements, ends) {
		return ends
	}
	elements.Reset(v.Type.Element())
	for row := range ends {
		if !v.IsNull(row) {
			elements.AppendElements(v.Bytes(row))
		}
		ends[row] = uint32(elements.Len())
	}
	return ends
}

// unpackNumbers is Unpack for flat arrays of numbers, which reads those that
// are neighbours in the heap as one. It gives up if an element is NULL.
func (v *Vector) unpackNumbers(elements *Vector, ends []uint32) bool {
	elements.Reset(v.Type.Element())
	layout, count := elements.Type.Layout(), uint32(0)
	var lo, hi int // the heap's bytes that wait to be read
	for row := range v.Texts {
		h := &v.Texts[row]
		if h.Len%numberBytes != 0 {
			return false
		}
		count += h.Len / numberBytes
		if ends[row] = count; h.Len > InlineBytes && int(h.Rest) == hi {
			hi += int(h.Len)
			continue
		}
		if len(elements.appendLeadingNumbers(v.Heap[lo:hi], layout)) > 0 {
			return false
		}
		if lo, hi = 0, 0; h.Len > InlineBytes {
			lo, hi = int(h.Rest), int(h.Rest)+int(h.Len)
		} else if len(elements.appendLeadingNumbers(h.Bytes(v.Heap), layout)) > 0 {
			return false
		}
	}
	return len(elements.appendLeadingNumbers(v.Heap[lo:hi], layout)) == 0
}

// AppendElements adds the elements in the bytes of an array to a flat vector.
func (v *Vector) AppendElements(packed []byte) {
	layout := v.Type.Layout()
	if layout != TextLayout && len(v.Valid) == 0 {
		packed = v.appendLeadingNumbers(packed, layout)
	}
	for len(packed) > 0 {
		var element []byte
		switch element, packed = CutElement(packed, layout); {
		case element[0] != presentTag, layout != TextLayout && len(element) < numberBytes:
			v.AppendNull()
		case layout == IntLayout:
			v.AppendInt(numberIn(element))
		case layout == FloatLayout:
			v.AppendFloat(KeyFloat(numberIn(element)))
		default:
			v.appendEscaped(element[1:max(1, len(element)-1)])
		}
	}
}

// appendLeadingNumbers adds the elements before the first NULL to a vector that has
// none, and returns the rest.
func (v *Vector) appendLeadingNumbers(packed []byte, layout Layout) []byte {
	if layout == IntLayout {
		ints := v.Ints
		for ; len(packed) >= numberBytes && packed[0] == presentTag; packed = packed[numberBytes:] {
			ints = append(ints, numberIn(packed))
		}
		v.Ints = ints
		return packed
	}
	floats := v.Floats
	for ; len(packed) >= numberBytes && packed[0] == presentTag; packed = packed[numberBytes:] {
		floats = append(floats, KeyFloat(numberIn(packed)))
	}
	v.Floats = floats
	return packed
}

// numberIn returns the integer, or the [FloatKey], of an element.
func numberIn(element []byte) int64 { return int64(binary.BigEndian.Uint64(element[1:]) ^ 1<<63) }

// CutElement splits the bytes of an array that is not empty after its first
// element, which has this layout.
func CutElement(packed []byte, layout Layout) (first, rest []byte) {
	end := 1
	switch {
	case packed[0] != presentTag:
	case layout != TextLayout:
		end = min(numberBytes, len(packed))
	default:
		for end < len(packed) && (packed[end-1] != 0 || packed[end] == zeroEscape) {
			zero := bytes.IndexByte(packed[end:], 0)
			if end += zero + 1; zero < 0 {
				end = len(packed)
			}
		}
	}
	return packed[:end], packed[end:]
}

// CountTexts returns the number of elements in the bytes of an array of text, if it can
// tell from their ends alone.
func CountTexts(packed []byte) (n int, ok bool) {
	if bytes.IndexByte(packed, nullTag) >= 0 || bytes.IndexByte(packed, zeroEscape) >= 0 {
		return 0, false
	}
	return bytes.Count(packed, []byte{0}), true
}

func (v *Vector) appendEscaped(text []byte) {
	if bytes.IndexByte(text, 0) < 0 {
		v.AppendText(text)
		return
	}
	var buf [64]byte
	plain := buf[:0]
	for i, c := range text {
		if i == 0 || text[i-1] != 0 {
			plain = append(plain, c)
		}
	}
	v.AppendText(plain)
}
