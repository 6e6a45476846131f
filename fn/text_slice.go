package fn

import (
	"bytes"
	endian "encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// slicer returns the bounds of a row's result within s, its first argument.
type slicer func(s []byte, args []*vec.Vector, row int) (lo, hi int)

// slicing implements a function whose result is a part of its first argument,
// and so shares that argument's heap.
func slicing(slice slicer) binder { return whole(vec.Varchar, slice.fill) }

// A header has so many bytes, and a short text starts so far into them.
const headerBytes, shortTextAt = 16, 4

func (slice slicer) fill(out *vec.Vector, args []*vec.Vector) error {
	src := args[0]
	out.ShareHeap(src.Heap)
	headers := vec.View[byte](src.Texts) // which serve as the heap of the short texts
	for row := range src.Texts {
		h, part := &src.Texts[row], out.Texts[row:row+1]
		lo, hi := slice(h.Bytes(src.Heap), args, row)
		if part[0].Len = uint32(hi - lo); h.Len > vec.InlineBytes {
			vec.CompleteHeaders(part, src.Heap, int(h.Rest)+lo)
		} else {
			vec.CompleteHeaders(part, headers, row*headerBytes+shortTextAt+lo)
		}
	}
	return nil
}

func left(s []byte, args []*vec.Vector, row int) (lo, hi int) {
	n := args[1].Ints[row]
	if n < 0 {
		n += countChars(s)
	} else if startsInASCII(s, n) {
		return 0, int(n)
	}
	return 0, skipChars(s, n)
}

func right(s []byte, args []*vec.Vector, row int) (lo, hi int) {
	n := args[1].Ints[row]
	if n < 0 {
		return skipChars(s, -max(n, -int64(len(s)))), len(s)
	}
	if n <= 8 && len(s) >= 8 && endian.LittleEndian.Uint64(s[len(s)-8:])&highBits == 0 {
		return len(s) - int(n), len(s)
	}
	for lo = len(s); lo > 0 && n > 0; n -= bit(utf8.RuneStart(s[lo])) {
		lo--
	}
	return lo, len(s)
}

// substring counts from 1. Positions before that use up length but hold nothing.
func substring(s []byte, args []*vec.Vector, row int) (lo, hi int) {
	start := args[1].Ints[row]
	if len(args) > 2 && start > 0 && start <= int64(len(s)) {
		if end := start - 1 + min(args[2].Ints[row], int64(len(s))); end >= start && startsInASCII(s, end) {
			return int(start - 1), int(end)
		}
	}
	first := max(start, 1)
	lo = skipChars(s, first-1)
	if len(args) == 2 {
		return lo, len(s)
	}
	end, _ := calendar.Compose(start, 1, args[2].Ints[row])
	return lo, lo + skipChars(s[lo:], max(end, first)-first)
}

// trimming implements a function that removes spaces, or the characters of a second argument.
func trimming(start, end bool) binder {
	return func(c *call) (*Scalar, error) {
		unwanted, known := c.constant(1)
		if len(c.Args) == 1 {
			unwanted.Text, known = " ", true
		}
		if !known || utf8.RuneCountInString(unwanted.Text) < len(unwanted.Text) {
			return slicing(trimmer{start: start, end: end}.trimChars)(c)
		}
		return slicing(trimmer{start, end, byteSet(unwanted.Text)}.trimBytes)(c)
	}
}

type trimmer struct {
	start, end bool
	unwanted   *[256]bool
}

func (t trimmer) trimBytes(s []byte, _ []*vec.Vector, _ int) (lo, hi int) {
	for hi = len(s); t.end && hi > 0 && t.unwanted[s[hi-1]]; {
		hi--
	}
	for t.start && lo < hi && t.unwanted[s[lo]] {
		lo++
	}
	return lo, hi
}

func (t trimmer) trimChars(s []byte, args []*vec.Vector, row int) (lo, hi int) {
	unwanted := vec.BytesString(textAt(args[1], row))
	if t.end {
		s = bytes.TrimRight(s, unwanted)
	}
	if t.start {
		lo = len(s) - len(bytes.TrimLeft(s, unwanted))
	}
	return lo, len(s)
}

func splitPart(s []byte, args []*vec.Vector, row int) (lo, hi int) {
	separator, n := textAt(args[1], row), args[2].Ints[row]
	if len(separator) == 0 {
		return 0, len(s) * int(bit(n == 1 || n == -1))
	}
	if n < 0 {
		n += int64(bytes.Count(s, separator)) + 2
	}
	if len(separator) == 1 && n > 2 && n <= int64(len(s)) && len(s) <= 128 {
		var skipped int64
		lo, skipped = skipSeparators(s, separator[0], n-1)
		n -= skipped
	}
	for ; n > 0; n-- {
		switch size := asm.Index(s[lo:], separator); {
		case n == 1 && size < 0:
			return lo, len(s)
		case n == 1:
			return lo, lo + size
		case size < 0:
			return 0, 0
		default:
			lo += size + len(separator)
		}
	}
	return 0, 0
}

// skipSeparators passes up to n of them, as far as s has whole words, and returns the
// place after the last. In a short text that is quicker than a search for each.
func skipSeparators(s []byte, separator byte, n int64) (after int, skipped int64) {
	for at := 0; at+8 <= len(s); at += 8 {
		x := endian.LittleEndian.Uint64(s[at:]) ^ uint64(separator)*eachByte
		marks := highBits &^ ((x&^highBits + 0x7f*eachByte) | x)
		count := int64(bits.OnesCount64(marks))
		if skipped+count >= n {
			return at + nthMarked(marks, n-skipped-1) + 1, n
		}
		if skipped += count; marks != 0 {
			after = at + 8 - bits.LeadingZeros64(marks)/8
		}
	}
	return after, skipped
}
