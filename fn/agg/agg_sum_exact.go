package agg

import (
	"errors"
	"math"
	"math/bits"

	"github.com/tsdb/tsdb/vec"
)

var (
	errDecimalOverflow  = errors.New("decimal overflow: the sum has more than 38 digits; sum its argument cast to DOUBLE")
	errIntervalOverflow = errors.New("interval overflow: the sum is longer than 292,000 years")
)

// buildDecimalSum sums DECIMALs with integer layout, as integers are summed.
func buildDecimalSum(s *State, args []Arg) Finisher {
	kind, sum, count := placeSum(s, args[0])
	return func(out *vec.Vector, from Groups) error {
		words, wide := from.at(sum).Words, kind == wideSum{}
		for i, at := range from.Offsets {
			x := vec.Int128Of(int64(words[at]))
			if wide {
				x.Hi = int64(words[at+1])
			}
			out.SetDecimal(i, x)
		}
		nullIfZero(out, from.at(count))
		return nil
	}
}

// longSum is a sum of 128-bit integers, which cannot overflow.
type longSum struct{ low, middle, high, count uint64 }

func (s *longSum) merge(from *longSum) {
	var carry uint64
	s.low, carry = bits.Add64(s.low, from.low, 0)
	s.middle, carry = bits.Add64(s.middle, from.middle, carry)
	s.high += from.high + carry
	s.count += from.count
}

// narrowed returns the sum, and whether it fits.
func (s *longSum) narrowed() (vec.Int128, bool) {
	return vec.Int128{Hi: int64(s.middle), Lo: s.low}, int64(s.high) == int64(s.middle)>>63
}

func (s *longSum) mean(scale int) (float64, bool) {
	if x, fits := s.narrowed(); fits {
		return x.Float(scale) / float64(s.count), s.count > 0
	}
	sum := float64(int64(s.high))*0x1p128 + float64(s.middle)*0x1p64
	return sum / math.Pow10(scale) / float64(s.count), true
}

// wideDecimals sums the DECIMALs that are held in bytes.
type wideDecimals struct{ holds[longSum, *longSum] }

func (wideDecimals) add(to Groups, in input, lo int) {
	for i, at := range to.Offsets {
		x := in.args[0].Decimal(lo + i)
		stateAt[longSum](to.Words, at).merge(&longSum{x.Lo, uint64(x.Hi), uint64(x.Hi >> 63), 1})
	}
}

func finishWideDecimal(out *vec.Vector, row int, s *longSum) error {
	x, fits := s.narrowed()
	switch {
	case s.count == 0:
		out.SetNull(row)
	case !fits || !x.Fits(vec.MaxDigits):
		return errDecimalOverflow
	default:
		out.SetDecimal(row, x)
	}
	return nil
}

// intervalSum is the sums of both parts of some INTERVALs.
type intervalSum struct {
	months, micros vec.Int128
	count          int64
}

func (s *intervalSum) merge(from *intervalSum) {
	s.months, _ = s.months.Add(from.months)
	s.micros, _ = s.micros.Add(from.micros)
	s.count += from.count
}

type intervals struct {
	holds[intervalSum, *intervalSum]
}

func (intervals) add(to Groups, in input, lo int) {
	for i, at := range to.Offsets {
		months, micros := in.args[0].Interval(lo + i)
		stateAt[intervalSum](to.Words, at).merge(&intervalSum{vec.Int128Of(months), vec.Int128Of(micros), 1})
	}
}

func finishIntervalSum(out *vec.Vector, row int, s *intervalSum) error {
	switch months, micros := s.months.Int64(), s.micros.Int64(); {
	case s.count == 0:
		out.SetNull(row)
	case !s.months.IsInt64() || !s.micros.IsInt64() || !vec.IntervalFits(months, micros):
		return errIntervalOverflow
	default:
		out.SetInterval(row, months, micros)
	}
	return nil
}

// finishIntervalAvg turns a fraction of a month into days, at 30 to the month.
func finishIntervalAvg(out *vec.Vector, row int, s *intervalSum) error {
	count := vec.Int128Of(max(s.count, 1))
	months, rest := s.months.QuoRem(count)
	micros, _ := s.micros.Add(vec.Product(rest.Int64(), vec.MonthMicros))
	return finishIntervalSum(out, row, &intervalSum{months, micros.DivRound(count), s.count})
}
