package output

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/vec"
)

// plainAppender returns [fn.AppendText], or what gives the same text sooner.
func plainAppender(t vec.Type) appender {
	switch {
	case t.IsInteger():
		return appendInteger
	case t == vec.Double:
		return appendDouble
	case t.IsTimestamp():
		return timeAppender(t)
	}
	return fn.AppendText
}

// through returns an appender that passes each value's text through protect.
func through(t vec.Type, protect func(dst, text []byte) []byte) appender {
	if t.IsText() {
		return func(dst []byte, v *vec.Vector, row int) []byte { return protect(dst, v.Bytes(row)) }
	}
	var text []byte
	plain := plainAppender(t)
	return func(dst []byte, v *vec.Vector, row int) []byte {
		text = plain(text[:0], v, row)
		return protect(dst, text)
	}
}

// textAppender is [through] for a format that puts most text between two quotes, or
// none, and changes it no further. Such text is tested while it is copied. Any with a
// special byte, or that may start with a space or a quote, is left to protect.
func textAppender(t vec.Type, s specials, quote string, protect func(dst, text []byte) []byte) appender {
	if !t.IsText() {
		return through(t, protect)
	}
	return func(dst []byte, v *vec.Vector, row int) []byte {
		h := &v.Texts[row]
		text, start := h.Bytes(v.Heap), len(dst)+len(quote)
		end := start + len(text)
		if first := h.Prefix[0]; first <= '"' || first > '~' || end+8 > cap(dst) || !s.copyPlain(dst[start:end+8], text) {
			return protect(dst, text)
		}
		if quote == "" {
			return dst[:end]
		}
		dst = dst[:end+1]
		dst[start-1], dst[end] = quote[0], quote[0]
		return dst
	}
}

const zeroDigits = '0' * eachByte

// threeDigits has the digits of each number below 1,000, a byte each and the
// first lowest.
var threeDigits = func() (table [1000]uint32) {
	for x := range uint32(len(table)) {
		table[x] = x/100 | x/10%10<<8 | x%10<<16
	}
	return table
}()

// sixDigits is threeDigits for a number below a million.
func sixDigits(x uint64) uint64 { return uint64(threeDigits[x/1000]) | uint64(threeDigits[x%1000])<<24 }

// appendFirst appends the first n bytes of a word.
func appendFirst(dst []byte, word uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
}

func appendUnsigned(dst []byte, x uint64) []byte {
	if x >= 1e6 {
		return appendFirst(appendUnsigned(dst, x/1e6), sixDigits(x%1e6)+zeroDigits, 6)
	}
	digits := sixDigits(x)
	zeros := bits.TrailingZeros64(digits|1<<40) / 8
	return appendFirst(dst, (digits+zeroDigits)>>(8*zeros&63), 6-zeros)
}

func appendInteger(dst []byte, v *vec.Vector, row int) []byte {
	x := v.Ints[row]
	if x < 0 {
		dst, x = append(dst, '-'), -x
	}
	return appendUnsigned(dst, uint64(x))
}

// appendDouble is quick for prices and readings. If a number of up to 15 digits
// reads back as x, no other so short does, so it is x's shortest form.
func appendDouble(dst []byte, v *vec.Vector, row int) []byte {
	x := v.Floats[row]
	magnitude := math.Abs(x)
	if inRange := magnitude >= 1e-6 && magnitude < 1e9; !inRange {
		return fn.AppendText(dst, v, row)
	}
	millionths := int64(magnitude*1e6 + 0.5)
	if float64(millionths)/1e6 != magnitude {
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	if x < 0 {
		dst = append(dst, '-')
	}
	dst = appendUnsigned(dst, uint64(millionths)/1e6)
	fraction := sixDigits(uint64(millionths) % 1e6)
	if fraction == 0 {
		return dst
	}
	return appendFirst(append(dst, '.'), fraction+zeroDigits, 8-bits.LeadingZeros64(fraction)/8)
}

// timeAppender keeps the text of the last minute, which most rows share.
func timeAppender(t vec.Type) appender {
	tick := t.TickNanos()
	var (
		minute     []byte // up to the seconds
		start, end int64
	)
	return func(dst []byte, v *vec.Vector, row int) []byte {
		x := v.Ints[row]
		if x < start || x >= end {
			from, length := len(dst), 60e9/tick
			dst = fn.AppendText(dst, v, row)
			if x >= 0 && x < math.MaxInt64-length {
				start = x - x%length
				end = start + length
				minute = append(minute[:0], dst[from:from+bytes.LastIndexByte(dst[from:], ':')+1]...)
			}
			return dst
		}
		nanos := uint64((x - start) * tick)
		dst = appendFirst(append(dst, minute...), (uint64(threeDigits[nanos/1e9]>>8)+zeroDigits)&0xffff|'.'<<16, 3)
		dst = appendFirst(dst, sixDigits(nanos%1e9/1e3)+zeroDigits, 6)
		if tick == 1 {
			dst = appendFirst(dst, uint64(threeDigits[nanos%1e3])+zeroDigits, 3)
		}
		return append(dst, 'Z')
	}
}
