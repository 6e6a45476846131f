package fn

import (
	endian "encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

func repeatText(dst []byte, args []*vec.Vector, row int) []byte {
	return appendCopies(dst, textAt(args[0], row), args[1].Ints[row])
}

// appendCopies appends s n times, or just often enough to pass [maxValueBytes].
func appendCopies(dst, s []byte, n int64) []byte {
	if n <= 0 || len(s) == 0 {
		return dst
	}
	if len(s) == 1 && n <= 8 {
		return endian.LittleEndian.AppendUint64(dst, uint64(s[0])*eachByte)[:len(dst)+int(n)]
	}
	size := len(s) * int(min(n, int64(maxValueBytes/len(s)+1)))
	dst = slices.Grow(dst, size)
	copies := dst[len(dst):][:size]
	for done := copy(copies, s); done < size; done *= 2 {
		copy(copies[done:], copies[:done])
	}
	return dst[:len(dst)+size]
}

var oneSpace = []byte{' '}

// padText cuts or fills text to a number of characters.
func padText(dst []byte, args []*vec.Vector, row int, atStart bool) []byte {
	s, length, filler := textAt(args[0], row), max(args[1].Ints[row], 0), oneSpace
	if len(args) > 2 {
		filler = textAt(args[2], row)
	}
	missing := length - countChars(s)
	if missing <= 0 || len(filler) == 0 {
		return append(dst, s[:skipChars(s, length)]...)
	}
	if !atStart {
		dst, s = append(dst, s...), nil
	}
	width := max(countChars(filler), 1)
	dst = appendCopies(dst, filler, missing/width)
	return append(append(dst, filler[:skipChars(filler, missing%width)]...), s...)
}

// stretching implements a function whose second argument sets the length of its result.
func stretching(k kernel) binder {
	return requiring(1, inRange(math.MinInt64, maxValueBytes), errValueTooLong.Error(), func(*call) (*Scalar, error) {
		s := stateless(vec.Varchar, k)
		s.CanFail = true
		return s, nil
	})
}

// padding implements lpad, or rpad.
func padding(atStart bool) binder {
	general := builder(func(dst []byte, args []*vec.Vector, row int) []byte { return padText(dst, args, row, atStart) }).fill
	return func(c *call) (*Scalar, error) {
		length, _ := c.constant(1)
		filler, _ := c.constant(2)
		if len(c.Args) == 2 {
			filler.Text = " "
		}
		if length.Int < 1 || length.Int > maxValueBytes || len(filler.Text) != 1 {
			return stretching(general)(c)
		}
		return stretching(func(out *vec.Vector, args []*vec.Vector) error {
			if padASCII(out, args[0], int(length.Int), filler.Text[0], atStart) {
				return nil
			}
			out.Heap = out.Heap[:0]
			return general(out, args)
		})(c)
	}
}

// padASCII fills the heap, and then writes the texts over that. It reports whether a
// byte was a character in all that it wrote.
func padASCII(out, src *vec.Vector, length int, filler byte, atStart bool) bool {
	if length*len(src.Texts) > maxValueBytes { // at which appendCopies stops
		return false
	}
	heap := appendCopies(out.Heap, []byte{filler}, int64(length*len(src.Texts)))
	for row := range src.Texts {
		s, at := textAt(src, row), row*length
		if s = s[:min(len(s), length)]; atStart {
			at += length - len(s)
		}
		copy(heap[at:], s)
	}
	out.Heap = heap
	if _, greatest := asm.MinMaxLanes(heap, nil); greatest >= utf8.RuneSelf {
		return false
	}
	for row := range out.Texts {
		out.Texts[row].Len = uint32(length)
	}
	vec.CompleteHeaders(out.Texts, heap, 0)
	return true
}
