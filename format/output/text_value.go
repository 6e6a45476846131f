package output

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/ascii"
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

func appendInteger(dst []byte, v *vec.Vector, row int) []byte {
	return ascii.AppendInt(dst, v.Ints[row])
}

// appendDouble is quick for prices and readings. If a number of up to 15 digits
// reads back as x, no other so short does, so it is x's shortest form.
func appendDouble(dst []byte, v *vec.Vector, row int) []byte {
	x := v.Floats[row]
	magnitude := math.Abs(x)
	millionths := int64(magnitude*1e6 + 0.5)
	if inRange := magnitude >= 1e-6 && magnitude < 1e9; !inRange || float64(millionths)/1e6 != magnitude {
		return fn.AppendText(dst, v, row)
	}
	if x < 0 {
		dst = append(dst, '-')
	}
	whole, fraction := uint64(millionths)/1e6, uint64(millionths)%1e6
	if dst = ascii.AppendPadded(dst, whole, ascii.Width(whole)); fraction == 0 {
		return dst
	}
	dst = ascii.AppendPadded(append(dst, '.'), fraction*100, 8) // a word, whose last zeros are then counted at once
	return dst[:len(dst)-bits.LeadingZeros64(binary.LittleEndian.Uint64(dst[len(dst)-8:])^'0'*eachByte)/8]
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
		ticks := uint64(x - start)
		dst = ascii.AppendPadded(append(dst, minute...), ticks*uint64(tick)/1e9, 2)
		if dst = append(dst, '.'); tick == 1 {
			return append(ascii.AppendPadded(dst, ticks%1e9, 9), 'Z')
		}
		return append(ascii.AppendPadded(dst, ticks%1e6, 6), 'Z')
	}
}
