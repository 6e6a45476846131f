package fn

import (
	"math"
	"slices"

	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/vec"
)

// Periods returns the times for which s is true, if it tests an interval literal.
func Periods(s *Scalar, args []Arg) (calendar.Ranges, bool) {
	if s.Name != "in_periods" {
		return nil, false
	}
	periods, err := periodsOf(&call{s.Name, args, s.Params})
	return periods, err == nil
}

func periodsOf(c *call) (calendar.Ranges, error) {
	now, _ := c.constant(2)
	return calendar.ParsePeriods(c.Args[1].Const.Text, calendar.ToTime(now.Int, c.Params[2].TickNanos()), c.Params[0].TickNanos())
}

func bindInPeriods(c *call) (*Scalar, error) {
	periods, err := periodsOf(c)
	return stateless(vec.Bool, func(out *vec.Vector, args []*vec.Vector) error {
		markPeriods(out.Ints, args[0].Ints, periods)
		return nil
	}), err
}

// markPeriods searches only for a time that leaves the range or gap of the one before.
func markPeriods(dst, times []int64, periods calendar.Ranges) {
	around, inside := calendar.Range{First: 0, Last: -1}, false
	for i, t := range times {
		if t < around.First || t > around.Last {
			around, inside = periods.Around(t)
		}
		dst[i] = bit(inside)
	}
}

// maxInverted is how many ranges [Preimage] traces back one by one. Each takes
// two binary searches.
const maxInverted = 1024

// Preimage returns values of the one variable among args outside which s has
// none of some results. It is exact if s has one wherever it does not overflow
// inside them. It fails unless s never falls as its argument rises.
func Preimage(s *Scalar, args []Arg, results calendar.Ranges) (_ calendar.Ranges, exact, ok bool) {
	place := slices.IndexFunc(args, func(a Arg) bool { return a.Const == nil })
	if place < 0 || !rises(s, args, place) {
		return nil, false, false
	}
	f := newRising(s, args, place)
	if _, ok := f.at(0); !ok {
		return nil, false, false
	}
	if exact = len(results) <= maxInverted; !exact {
		results = calendar.Ranges{results.Hull()}
	}
	var ranges []calendar.Range
	for _, r := range results {
		first, reached := f.reaching(r.First)
		last := int64(math.MaxInt64)
		if r.Last < math.MaxInt64 {
			if end, passed := f.reaching(r.Last + 1); passed {
				last, reached = end-1, reached && end > first
			}
		}
		if reached {
			ranges = append(ranges, calendar.Range{First: first, Last: last})
		}
	}
	return calendar.Union(ranges), exact, true
}

// rises reports whether s never falls as the argument at place, which alone
// varies, rises. Adding months does not qualify: the evening of January 30
// and the morning of the 31st land on one day.
func rises(s *Scalar, args []Arg, place int) bool {
	counts := func(t vec.Type) bool { return isTime(t) || t.IsInteger() }
	for i, arg := range args {
		if i != place && (arg.Const == nil || !arg.Const.Valid && s.Strict) {
			return false
		}
	}
	if !counts(args[place].Type) || !counts(s.Result) {
		return false
	}
	switch s.Name {
	case "cast", "date", "year", "last_day", "epoch_ms", "epoch_us", "epoch_ns",
		"date_trunc", "timestamp_floor", "timestamp_ceil", "time_bucket", "date_bin":
		return true
	case "date_part":
		return unitName(args[0].Const.Text) == "year"
	case "dateadd":
		stride, err := strideOfUnit(&call{Args: args})
		return err == nil && place == 2 && stride.Unit < calendar.Month && len(args) == 3
	case "+", "-":
		other := args[1-place].Const
		if other.Type == vec.Interval {
			if months, _ := other.Interval(); months != 0 {
				return false
			}
		}
		return place == 0 || s.Name == "+"
	}
	return false
}

// rising computes a function that never falls, one value at a time.
type rising struct {
	body     Body
	args     []*vec.Vector
	variable *vec.Vector
	out      vec.Vector
}

func newRising(s *Scalar, args []Arg, place int) *rising {
	f := &rising{body: s.New(), variable: single(vec.IntValue(args[place].Type, 0))}
	for _, arg := range args {
		if arg.Const == nil {
			f.args = append(f.args, f.variable)
		} else {
			f.args = append(f.args, single(*arg.Const))
		}
	}
	return f
}

func (f *rising) at(x int64) (int64, bool) {
	f.variable.Ints[0] = x
	if err := f.body(&f.out, f.args, 1); err != nil || f.out.IsNull(0) {
		return 0, false
	}
	return f.out.Ints[0], true
}

// reaching returns the least argument whose result is at least y, if any is.
// As zero has a result, one that overflows does so on its own side of zero.
func (f *rising) reaching(y int64) (int64, bool) {
	if y == math.MinInt64 {
		return y, true
	}
	reaches := func(x int64) bool {
		result, ok := f.at(x)
		return ok && result >= y || !ok && x > 0
	}
	lo, hi := f.variable.Type.Range()
	for lo < hi {
		if middle := lo + int64(uint64(hi-lo)/2); reaches(middle) {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo, reaches(lo)
}
