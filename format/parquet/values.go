package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// decode makes dst the first n of some plain values, which have [slack], and returns
// the rest. Text shares their memory.
func (m *meaning) decode(dst *vec.Vector, data []byte, n int) (rest []byte, err error) {
	if n*m.width > len(data) || n > 8*len(data) {
		return nil, errShortPage
	}
	switch dst.Resize(m.typ, n); {
	case m.kind != format.ByteArray:
		return data[n*m.width:], m.decodeFixed(dst, data)
	case m.typ.IsDecimal():
		return decodeSizedDecimals(dst, data)
	}
	return decodeSizedTexts(dst, data)
}

// decodeFixed fills dst with values of one width, which are little-endian but for decimals.
func (m *meaning) decodeFixed(dst *vec.Vector, data []byte) error {
	switch m.kind {
	case format.Boolean:
		for i := range dst.Ints {
			dst.Ints[i] = int64(data[i>>3] >> (i & 7) & 1)
		}
	case format.Int32:
		keep := int64(-1)
		if m.unsigned {
			keep = math.MaxUint32
		}
		for i := range dst.Ints {
			dst.Ints[i] = int64(int32(binary.LittleEndian.Uint32(data[4*i:4*i+4]))) & keep
		}
		return m.checkRange(dst.Ints)
	case format.Int64:
		if copy(vec.View[byte](dst.Ints), data); m.millis {
			return millisToMicros(dst.Ints)
		}
		return m.checkRange(dst.Ints)
	case format.Int96:
		return decodeInt96(dst, data)
	case format.Float:
		for i := range dst.Floats {
			dst.Floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i : 4*i+4])))
		}
	case format.Double:
		copy(vec.View[byte](dst.Floats), data)
	default:
		return m.decodeBytes(dst, data)
	}
	return nil
}

// decodeBytes fills dst with byte arrays of one width.
func (m *meaning) decodeBytes(dst *vec.Vector, data []byte) (err error) {
	for i, n := 0, dst.Len(); i < n && err == nil; i++ {
		switch value := data[i*m.width:][:m.width]; {
		case m.typ.IsDecimal():
			err = setDecimal(dst, i, value)
		case m.typ == vec.Interval:
			err = setInterval(dst, i, value)
		case m.typ == vec.Float:
			dst.Floats[i] = float16(binary.LittleEndian.Uint16(value))
		default:
			dst.SetText(i, value)
		}
	}
	return cmp.Or(err, checkText(dst))
}

// checkRange refuses what the stored width allows and the type does not.
func (m *meaning) checkRange(values []int64) error {
	if !m.unsigned && !m.typ.IsDecimal() && m.typ != vec.Byte && m.typ != vec.Short && (m.typ != vec.Int || m.kind == format.Int32) {
		return nil
	}
	lo, hi := m.typ.Range()
	if m.unsigned {
		lo = 0
	}
	outside, most := asm.MinMaxInts(values, nil)
	if outside >= lo {
		outside = most
	}
	switch {
	case len(values) == 0, lo <= outside && outside <= hi:
		return nil
	case m.unsigned:
		return fmt.Errorf("the unsigned value %d is out of range for %s", uint64(outside), m.typ)
	}
	return fmt.Errorf("the value %d is out of range for %s", outside, m.typ)
}

func millisToMicros(times []int64) error {
	for i, t := range times {
		if t > math.MaxInt64/1000 || t < math.MinInt64/1000 {
			return fmt.Errorf("%d milliseconds is out of range for TIMESTAMP", t)
		}
		times[i] = t * 1000
	}
	return nil
}

var (
	errInt96    = errors.New("the INT96 time is out of range")
	int96Advice = map[vec.Type]string{vec.TimestampNS: "; a TIMESTAMP column takes more years"}
)

// decodeInt96 reads the nanoseconds of a day, and its Julian number.
func decodeInt96(dst *vec.Vector, data []byte) (err error) {
	const julianEpoch = 2440588
	for i := range dst.Ints {
		nanos, day := int64(binary.LittleEndian.Uint64(data[12*i:])), int64(int32(binary.LittleEndian.Uint32(data[12*i+8:])))
		t := time.Unix((day-julianEpoch)*86400, nanos).UTC()
		// Spark counts microseconds from Julian day zero, and lets the last years wrap.
		if julian, fits := calendar.Compose(day, 86_400e6, nanos/1e3); fits && julian < math.MinInt64+julianEpoch*86_400e6 {
			t = time.UnixMicro(julian - julianEpoch*86_400e6).UTC()
		}
		if dst.Ints[i], err = calendar.FromTime(t, dst.Type.TickNanos()); err != nil {
			return fmt.Errorf("%w for %s: %s%s", errInt96, dst.Type, t.Format(time.DateOnly), int96Advice[dst.Type])
		}
	}
	return nil
}

func float16(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	var x float64
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent < 31:
		x = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		x = math.Inf(1)
	default:
		return math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}

// decodeSizedDecimals fills dst with decimals that each follow their length.
func decodeSizedDecimals(dst *vec.Vector, data []byte) (rest []byte, err error) {
	for i, n := 0, dst.Len(); i < n && err == nil; i++ {
		var value []byte
		if value, data, err = cutSized(data); err == nil {
			err = setDecimal(dst, i, value)
		}
	}
	return data, err
}

// setDecimal reads a big-endian two's complement of any length.
func setDecimal(dst *vec.Vector, row int, stored []byte) error {
	x, fits := vec.Int128{}, true
	if len(stored) == 16 {
		x, stored = vec.Int128{Hi: int64(binary.BigEndian.Uint64(stored)), Lo: binary.BigEndian.Uint64(stored[8:])}, nil
	} else if len(stored) > 0 {
		x = vec.Int128Of(int64(int8(stored[0]) >> 7))
	}
	for _, c := range stored {
		fits = fits && x.Hi<<8>>8 == x.Hi
		x = vec.Int128{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(c)}
	}
	if !fits || !x.Fits(dst.Type.Precision()) {
		return fmt.Errorf("a value is out of range for %s", dst.Type)
	}
	dst.SetDecimal(row, x)
	return nil
}

// setInterval reads months, days and milliseconds, each in 32 unsigned bits.
func setInterval(dst *vec.Vector, row int, stored []byte) error {
	part := func(n int) int64 { return int64(binary.LittleEndian.Uint32(stored[4*n:])) }
	micros, fits := calendar.Compose(part(1), 86_400e6, part(2)*1e3)
	if !fits || !vec.IntervalFits(part(0), micros) {
		return fmt.Errorf("%d months and %d days is out of range for INTERVAL", part(0), part(1))
	}
	dst.SetInterval(row, part(0), micros)
	return nil
}

// decodeSizedTexts fills dst with texts that each follow their length, and stay where they are.
func decodeSizedTexts(dst *vec.Vector, data []byte) (rest []byte, err error) {
	// Lengths that read as ASCII leave valid text valid, and no character can span
	// one. So all that lies between the longer lengths is checked at once.
	at, checked, suspect := 0, 0, false
	for i := range dst.Texts {
		length, start := binary.LittleEndian.Uint32(data[at:at+4]), at+4
		if at = start + int(length); at > len(data) {
			clear(dst.Texts)
			return nil, errShortPage
		}
		if length >= utf8.RuneSelf {
			suspect, checked = suspect || !utf8.Valid(data[checked:start-4]), start
		}
		input.SetHeader(&dst.Texts[i], data, uint32(start), length)
	}
	if dst.ShareHeap(data[:at]); suspect || !utf8.Valid(data[checked:at]) {
		err = checkText(dst)
	}
	return data[at:], err
}

// checkText refuses bytes that are not UTF-8, if they are to be text.
func checkText(v *vec.Vector) error {
	for i := 0; v.Type.IsText() && i < len(v.Texts); i++ {
		if text := v.Bytes(i); !utf8.Valid(text) {
			return fmt.Errorf("value %s: %w", input.Quote(text), errBinary)
		}
	}
	return nil
}

var errBinary = errors.New("not valid UTF-8: load it into a BINARY column, or say " + input.Say("binary_as_string", "false"))
