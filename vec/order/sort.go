// Package order sorts and compares the rows of vectors. It is not public API.
//
// Sorting never moves values: it permutes row numbers. Each key is read as a
// string of 64-bit digits whose unsigned order is the key's order. Rows are
// radix-sorted by one digit, and only those that tie look at the next.
package order

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/tsdb/tsdb/internal/branchless"
	"github.com/tsdb/tsdb/vec"
)

// Key is one term of an ordering.
type Key struct {
	Vector           *vec.Vector
	Desc, NullsFirst bool
}

// Compare orders row i of the keys a and row j of the like keys b.
func Compare(a []Key, i int, b []Key, j int) int {
	for k, key := range a {
		if c := key.compare(i, b[k].Vector, j); c != 0 {
			return c
		}
	}
	return 0
}

func (k Key) compare(i int, other *vec.Vector, j int) int {
	v, c := k.Vector, 0
	if aNull, bNull := v.IsNull(i), other.IsNull(j); aNull && bNull {
		return 0
	} else if aNull || bNull {
		if aNull == k.NullsFirst {
			return -1
		}
		return 1
	}
	switch v.Type.Layout() {
	case vec.IntLayout:
		c = cmp.Compare(v.Ints[i], other.Ints[j])
	case vec.FloatLayout:
		c = cmp.Compare(vec.FloatKey(v.Floats[i]), vec.FloatKey(other.Floats[j]))
	case vec.TextLayout:
		switch {
		case v.Dict == nil && other.Dict == nil:
			c = v.Texts[i].Compare(v.Heap, &other.Texts[j], other.Heap)
		case v.Dict == other.Dict && v.Dict.Sorted():
			c = cmp.Compare(v.Codes[i], other.Codes[j])
		default:
			c = vec.CompareBytes(v.Bytes(i), other.Bytes(j))
		}
	}
	if k.Desc {
		return -c
	}
	return c
}

// Sort orders row numbers by the keys. Rows that tie keep their order.
func Sort(rows []uint32, keys ...Key) {
	new(Sorter).Sort(rows, keys...)
}

// Sorter is [Sort] for callers that sort often: it keeps its scratch memory.
type Sorter struct {
	// Stop, unless nil, is asked every few milliseconds. Once it gives an error,
	// which it must go on giving, sorts end early and leave rows in any order.
	Stop func() error

	work                int // rows since Stop was asked
	stopped             bool
	digits, spareDigits []uint64
	spareRows           []uint32
}

// Sort orders row numbers by the keys. Rows that tie keep their order.
func (s *Sorter) Sort(rows []uint32, keys ...Key) {
	s.digits = vec.Sized(s.digits, len(rows))
	s.byKeys(rows, s.digits, keys)
}

// stepRows is how many rows are handled between two calls of Stop.
const stepRows = 1 << 15

// proceed counts rows as about to be handled, and reports whether they should be.
func (s *Sorter) proceed(rows int) bool {
	if s.work += rows; s.work >= stepRows && s.Stop != nil {
		s.work, s.stopped = 0, s.Stop() != nil
	}
	return !s.stopped
}

// fewRows is how many rows are quicker to compare whole than digit by digit.
const fewRows = 8

// byKeys sorts rows, using digits, which is as long, as scratch.
func (s *Sorter) byKeys(rows []uint32, digits []uint64, keys []Key) {
	if len(rows) < 2 || len(keys) == 0 {
		return
	}
	if keys[0].Vector.MayHaveNulls() {
		var nulls []uint32
		rows, nulls = s.splitNulls(rows, keys[0])
		s.byKeys(nulls, digits[:len(nulls)], keys[1:])
	}
	s.byValues(rows, digits[:len(rows)], keys, 0)
}

// splitNulls moves the rows whose key is NULL to their end of rows.
func (s *Sorter) splitNulls(rows []uint32, key Key) (values, nulls []uint32) {
	s.spareRows = vec.Sized(s.spareRows, len(rows))
	back, valid, flip, n := s.spareRows, key.Vector.Valid, branchless.OneIf(key.NullsFirst), 0
	for i, row := range rows {
		rows[n], back[i-n] = row, row
		n += int(valid.Bit(int(row))) ^ flip
	}
	if copy(rows[n:], back); key.NullsFirst {
		return rows[n:], rows[:n]
	}
	return rows[:n], rows[n:]
}

// byValues sorts rows whose first key is not NULL and, if it is text, agrees
// in its first depth bytes.
func (s *Sorter) byValues(rows []uint32, digits []uint64, keys []Key, depth int) {
	if !s.proceed(len(rows)) {
		return
	}
	key := keys[0]
	byBytes := key.Vector.Type.InBytes() && (key.Vector.Dict == nil || !key.Vector.Dict.Sorted())
	if len(rows) < 2 || byBytes && len(rows) <= fewRows {
		slices.SortStableFunc(rows, func(a, b uint32) int { return Compare(keys, int(a), keys, int(b)) })
		return
	}
	var flip uint64
	if key.Desc {
		flip = ^flip
	}
	continues := func(digit uint64) bool { return byBytes && byte(digit^flip) > digitBytes }
	for ; ; depth += digitBytes { // a loop, as a shared prefix may be very long
		for lo := 0; lo < len(rows) && s.proceed(min(stepRows, len(rows)-lo)); lo += stepRows {
			readDigits(digits[lo:], key.Vector, rows[lo:min(lo+stepRows, len(rows))], depth, flip)
		}
		if s.byDigits(rows, digits); s.stopped {
			return
		}
		if digits[0] != digits[len(digits)-1] || !continues(digits[0]) {
			break
		}
	}
	if !byBytes && len(keys) == 1 {
		return
	}
	for lo, hi := 0, 1; lo < len(rows) && !s.stopped; lo, hi = hi, hi+1 {
		for hi < len(rows) && digits[hi] == digits[lo] {
			hi++
		}
		switch {
		case hi-lo == 1:
		case continues(digits[lo]):
			s.byValues(rows[lo:hi], digits[lo:hi], keys, depth+digitBytes)
		default:
			s.byKeys(rows[lo:hi], digits[lo:hi], keys[1:])
		}
	}
}

// digitBytes is how much text one digit holds. Its last byte says how many of
// them are real, or is one more when the text continues.
const digitBytes = 7

func readDigits(digits []uint64, v *vec.Vector, rows []uint32, depth int, flip uint64) {
	const sign = 1 << 63
	digits = digits[:len(rows)]
	switch layout := v.Type.Layout(); {
	case layout == vec.IntLayout:
		for i, row := range rows {
			digits[i] = uint64(v.Ints[row]) ^ sign ^ flip
		}
	case layout == vec.FloatLayout:
		for i, row := range rows {
			digits[i] = uint64(vec.FloatKey(v.Floats[row])) ^ sign ^ flip
		}
	case v.Dict == nil:
		for i, row := range rows {
			digits[i] = textDigit(v.Texts[row].Bytes(v.Heap)[depth:]) ^ flip
		}
	case v.Dict.Sorted():
		for i, row := range rows {
			digits[i] = uint64(v.Codes[row]) ^ flip
		}
	default:
		for i, row := range rows {
			digits[i] = textDigit(v.Dict.At(v.Codes[row])[depth:]) ^ flip
		}
	}
}

func textDigit(text []byte) uint64 {
	if len(text) > digitBytes {
		return binary.BigEndian.Uint64(text)&^0xff | (digitBytes + 1)
	}
	digit := uint64(len(text))
	for i, b := range text {
		digit |= uint64(b) << (56 - 8*i)
	}
	return digit
}
