package fn

import (
	"bytes"
	endian "encoding/binary"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/keyword"
	"github.com/tsdb/tsdb/vec"
)

// A body cannot ask for memory or be cancelled, so these bound what one call
// builds before its caller can count it.
const (
	maxValueBytes = 16 << 20
	maxBatchBytes = 256 << 20
)

var (
	errValueTooLong = fmt.Errorf("the value would be longer than %d MiB", maxValueBytes>>20)
	errBatchTooLong = fmt.Errorf("the values for one batch of up to %d rows would take more than %d MiB", vec.BatchRows, maxBatchBytes>>20)
)

// checkBuilt refuses a row's value, or the batch that holds it, for its size.
func checkBuilt(row, valueBytes, batchBytes int) error {
	switch {
	case valueBytes > maxValueBytes:
		return &RowError{row, errValueTooLong}
	case batchBytes > maxBatchBytes:
		return &RowError{row, errBatchTooLong}
	}
	return nil
}

// builder appends a row's result to dst. One whose result can be many times its
// arguments stops once it has passed [maxValueBytes], which gets it refused.
type builder func(dst []byte, args []*vec.Vector, row int) []byte

// fill builds every row of out that is not NULL, straight into its heap.
func (build builder) fill(out *vec.Vector, args []*vec.Vector) error {
	heap, size := out.Heap, 0
	for row := range out.Texts {
		if row%vec.TouchedAtOnce == 0 {
			touchScattered(args, row)
		}
		if out.IsNull(row) {
			continue
		}
		start := len(heap)
		if cap(heap)-start < 2*size {
			heap = vec.Grown(heap, 2*min(size, 1<<16)) // append alone grows in small steps
		}
		heap = build(heap, args, row)
		if size = len(heap) - start; size > maxValueBytes || len(heap) > maxBatchBytes {
			return checkBuilt(row, size, len(heap))
		}
		out.Texts[row].Len = uint32(size)
	}
	out.Heap = heap
	vec.CompleteHeaders(out.Texts, heap, 0)
	return nil
}

// touchScattered brings the text of some rows into the cache, unless it seems to lie
// in order, which the processor foresees by itself.
func touchScattered(args []*vec.Vector, row int) {
	for _, v := range args {
		if next := v.Texts[min(row, len(v.Texts)):]; len(next) > 1 && next[1].Rest != next[0].Rest+uint64(next[0].Len) {
			v.TouchRows(row)
		}
	}
}

// building implements a function that makes new text.
func building(result vec.Type, build builder) binder { return whole(result, build.fill) }

func replace(dst []byte, args []*vec.Vector, row int) []byte {
	return appendReplaced(dst, textAt(args[0], row), textAt(args[1], row), textAt(args[2], row))
}

func appendReplaced(dst, s, old, replacement []byte) []byte {
	for limit := len(dst) + maxValueBytes; len(old) > 0 && len(dst) <= limit; {
		at := asm.Index(s, old)
		if at < 0 {
			break
		}
		dst, s = append(append(dst, s[:at]...), replacement...), s[at+len(old):]
	}
	return append(dst, s...)
}

func reverseText(dst []byte, args []*vec.Vector, row int) []byte {
	s := textAt(args[0], row)
	dst = vec.Grown(dst, len(s))[:len(dst)+len(s)]
	reversed := dst[len(dst)-len(s):]
	if len(s) >= 8 && reverseBytes(reversed, s)&highBits == 0 {
		return dst
	}
	for end := len(s); len(s) > 0; {
		_, width := utf8.DecodeRune(s)
		end -= width
		for i, c := range s[:width] {
			reversed[end+i] = c
		}
		s = s[width:]
	}
	return dst
}

// reverseBytes takes at least eight, and returns the OR of their words.
func reverseBytes(dst, src []byte) (seen uint64) {
	seen = endian.BigEndian.Uint64(src[len(src)-8:])
	endian.LittleEndian.PutUint64(dst, seen)
	for ; len(src) > 8 && len(dst) > 8; src, dst = src[8:], dst[:len(dst)-8] {
		word := endian.BigEndian.Uint64(src)
		endian.LittleEndian.PutUint64(dst[len(dst)-8:], word)
		seen |= word
	}
	return seen
}

func character(dst []byte, args []*vec.Vector, row int) []byte {
	return utf8.AppendRune(dst, rune(args[0].Ints[row]))
}

func isCodePoint(x int64) bool { return x >= 0 && x <= unicode.MaxRune && utf8.ValidRune(rune(x)) }

func hexadecimal(dst []byte, args []*vec.Vector, row int) []byte {
	return strconv.AppendUint(dst, uint64(args[0].Ints[row]), 16)
}

// appendQuoted encloses s in quotes, and doubles those within it.
func appendQuoted(dst, s []byte, quote byte) []byte {
	dst = append(dst, quote)
	for _, c := range s {
		if dst = append(dst, c); c == quote {
			dst = append(dst, c)
		}
	}
	return append(dst, quote)
}

// appendName quotes s unless it is a plain word that SQL does not reserve.
func appendName(dst, s []byte) []byte {
	isWord := len(s) > 0 && !unicode.IsDigit(rune(s[0])) && !bytes.ContainsFunc(s, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if isWord && !keyword.Reserved(string(bytes.ToUpper(s))) {
		return append(dst, s...)
	}
	return appendQuoted(dst, s, '"')
}

// transforming is the form of a function that makes text of text alone.
func transforming(appendResult func(dst, s []byte) []byte) []form {
	return []form{{params{text}, building(vec.Varchar, func(dst []byte, args []*vec.Vector, row int) []byte {
		return appendResult(dst, textAt(args[0], row))
	})}}
}
