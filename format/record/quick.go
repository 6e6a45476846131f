package record

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// The loops here read the commonest spellings eight bytes at a time. Each stops
// at a cell that it is not sure of, and leaves that one to [parser.parse].

// Overread is the capacity that data needs past its end, for those loads.
const Overread = input.Overread

// quickLoop appends the values of every step-th cell from at on, and returns the
// index at which it stopped.
type quickLoop func(dst *vec.Vector, data []byte, cells []Cell, at, step int) int

func (p *parser) chooseQuickLoop() quickLoop {
	switch t := p.typ; {
	case t.IsInteger():
		return p.quickIntegers
	case t == vec.Double && !p.doubtsMarks:
		return p.quickDoubles
	case t == vec.Date && p.pattern == "":
		return p.quickDates
	case t.IsTimestamp() && p.pattern == "":
		return p.quickTimes
	}
	return nil
}

const (
	eachByte  = 0x0101010101010101
	maxDigits = 19 // more could wrap a uint64
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

func load(data []byte, at uint32) uint64 { return binary.LittleEndian.Uint64(data[at : at+8]) }

// nonDigits has bits in the first byte of a word that is not from 0 to 9, and none before it.
func nonDigits(w uint64) uint64 { return (w | (w + 6*eachByte)) & (0xf0 * eachByte) }

// fewDigits reads the first one to eight bytes of a word as a number.
func fewDigits(w uint64, n uint32) (uint64, bool) {
	w = (w ^ '0'*eachByte) << ((64 - 8*n) & 63)
	pairs := w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	fours := pairs * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return fours * (10000<<32 + 1) >> 32, nonDigits(w) == 0
}

// digits reads one to [maxDigits] digits.
func digits(data []byte, start, end uint32) (uint64, bool) {
	head := (end-start-1)&7 + 1
	x, ok := fewDigits(load(data, start), head)
	for at := start + head; at < end; at += 8 {
		more, also := fewDigits(load(data, at), 8)
		x, ok = x*1e8+more, ok && also
	}
	return x, ok
}

// afterSign returns where a cell's digits start, and 1 or -1.
func afterSign(data []byte, c Cell) (start uint32, sign int64) {
	if c.End > c.Start && data[c.Start] == '-' {
		return c.Start + 1, -1
	}
	return c.Start, 1
}

func (p *parser) quickIntegers(dst *vec.Vector, data []byte, cells []Cell, at, step int) int {
	lo, hi := p.typ.Range()
	for kinds := p.admits; at < len(cells); at += step {
		c := cells[at]
		start, sign := afterSign(data, c)
		if c.Kind&kinds == 0 || c.End-start-1 >= maxDigits || data[start] == '0' && c.End-start > 1 {
			break
		}
		magnitude, ok := fewDigits(load(data, start), c.End-start)
		if c.End-start > 8 {
			magnitude, ok = digits(data, start, c.End)
		}
		x := sign * int64(magnitude)
		if !ok || magnitude > math.MaxInt64 || x < lo || x > hi {
			break
		}
		dst.AppendInt(x)
	}
	return at
}

// quickDoubles reads digits around a mark. They and their power of ten are exact
// as doubles, so one division rounds correctly.
func (p *parser) quickDoubles(dst *vec.Vector, data []byte, cells []Cell, at, step int) int {
	kinds, marks := p.admits, uint64('.'*eachByte)
	if p.decimal == ',' {
		kinds, marks = kinds&spelled, ','*eachByte
	}
	for ; at < len(cells); at += step {
		c := cells[at]
		start, sign := afterSign(data, c)
		length, word := c.End-start, load(data, start)
		zeroed := word ^ marks
		whole := min(length, uint32(bits.TrailingZeros64((zeroed-eachByte)&^zeroed&(0x80*eachByte))/8))
		if c.Kind&kinds == 0 || whole == 0 || whole == 8 && length > 8 || length > maxDigits || byte(word) == '0' && whole > 1 {
			break
		}
		mantissa, ok := fewDigits(word, whole)
		scale := uint64(1)
		if length > whole+1 {
			fraction, also := digits(data, start+whole+1, c.End)
			scale = powersOfTen[length-whole-1]
			mantissa, ok = mantissa*scale+fraction, ok && also
		}
		if !ok || mantissa >= 1<<53 {
			break
		}
		dst.AppendFloat(float64(int64(mantissa)) / float64(int64(scale)) * float64(sign))
	}
	return at
}

const (
	dateLength = len("2024-03-04")
	timeLength = len("2024-03-04T09:30:00")
)

// readDay makes p.days the date at a position, which is most often the last one.
func (p *parser) readDay(data []byte, at uint32) bool {
	text := [dateLength]byte(data[at:])
	if text == p.day {
		return true
	}
	year, isYear := fewDigits(load(data, at), 4)
	month, isMonth := fewDigits(load(data, at+5), 2)
	day, isDay := fewDigits(load(data, at+8), 2)
	if !isYear || !isMonth || !isDay || text[4] != '-' || text[7] != '-' || !calendar.ValidDate(int64(year), int64(month), int64(day)) {
		return false
	}
	p.day, p.days = text, calendar.Days(int64(year), int64(month), int64(day))
	return true
}

func (p *parser) quickDates(dst *vec.Vector, data []byte, cells []Cell, at, step int) int {
	for ; at < len(cells); at += step {
		if c := cells[at]; c.Kind&spelled == 0 || int(c.End-c.Start) != dateLength || !p.readDay(data, c.Start) {
			break
		}
		dst.AppendInt(p.days)
	}
	return at
}

// readClock reads a word that spells 09:30:00 as seconds.
func readClock(w uint64) (int64, bool) {
	const zero, colons = 0x30303a30303a3030, 0x0000ff0000ff0000
	w ^= zero
	pairs := w*10 + w>>8
	hour, minute, second := int64(byte(pairs)), int64(byte(pairs>>24)), int64(byte(pairs>>48))
	return hour*3600 + minute*60 + second, nonDigits(w) == 0 && w&colons == 0 && hour < 24 && minute < 60 && second < 60
}

func (p *parser) quickTimes(dst *vec.Vector, data []byte, cells []Cell, at, step int) int {
	places := uint32(6)
	if p.typ == vec.TimestampNS {
		places = 9
	}
	for ; at < len(cells); at += step {
		c := cells[at]
		if c.Kind&spelled == 0 || int(c.End-c.Start) < timeLength || !p.readDay(data, c.Start) {
			if !p.quickCount(dst, data, c) {
				break
			}
			continue
		}
		between, point, end := data[int(c.Start)+dateLength], c.Start+uint32(timeLength), c.End
		seconds, ok := readClock(load(data, point-8))
		if end > point && data[end-1] == 'Z' {
			end--
		}
		var fraction uint64
		if n := end - point - 1; end > point {
			if !ok || data[point] != '.' || n-1 >= places {
				break
			}
			fraction, ok = digits(data, point+1, end)
			fraction *= powersOfTen[places-n]
		}
		ticks, fits := calendar.Compose(p.days*86400+seconds, int64(powersOfTen[places]), int64(fraction))
		if !ok || !fits || between != 'T' && between != ' ' {
			break
		}
		dst.AppendInt(ticks)
	}
	return at
}

// quickCount appends a whole number of units since 1970, if that is what a cell is.
func (p *parser) quickCount(dst *vec.Vector, data []byte, c Cell) bool {
	unit, length := p.unit, c.End-c.Start
	if unit == 0 && length >= nanosDigits {
		unit = input.Nanos
	}
	if c.Kind != Stamp && !p.counts || c.Kind <= Null || unit == 0 || length-1 >= maxDigits || p.inferred && p.typ < unit.Type() {
		return false
	}
	count, ok := digits(data, c.Start, c.End)
	ticks, exact, err := unit.Ticks(int64(count), 0, p.typ)
	if ok = ok && count <= math.MaxInt64 && exact && err == nil; ok {
		dst.AppendInt(ticks)
	}
	return ok
}

// appendHeader appends the header of a cell's text, in a heap that starts with data.
func appendHeader(dst *vec.Vector, data []byte, c Cell) {
	dst.Texts = append(dst.Texts, vec.Header{})
	input.SetHeader(&dst.Texts[len(dst.Texts)-1], data, c.Start, c.End-c.Start)
	if dst.MayHaveNulls() {
		dst.MarkLastValid()
	}
}
