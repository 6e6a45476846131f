package agg

import (
	"errors"
	"math"
	"unicode/utf8"

	"github.com/tsdb/tsdb/vec"
)

// maxBars bounds a sparkline, beyond which it is no picture.
const maxBars = 1 << 20

var bars = []rune("▁▂▃▄▅▆▇█")

// sparkline draws values as bars between a floor and a ceiling, which are NULL
// where the values decide them.
type sparkline struct {
	floor, ceiling vec.Value
	width          int
}

func defineSparkline(f *Func) error {
	width := f.setting(2, vec.IntValue(vec.Long, maxBars))
	s := sparkline{f.setting(0, vec.Value{}), f.setting(1, vec.Value{}), int(min(width.Int, maxBars))}
	switch {
	case s.width < 1:
		return errors.New("a positive width")
	case s.floor.Valid && s.ceiling.Valid && s.floor.Float >= s.ceiling.Float:
		return errors.New("a min that is below its max")
	}
	f.Holistic, f.Ordered, f.Result, f.reduce = true, true, vec.Varchar, s.reducer
	return nil
}

func (s sparkline) reducer(c *Computer) reducer {
	var parts []weightedSum
	return func(out *vec.Vector, args []*vec.Vector, r Range) error {
		n, low, high := 0, math.Inf(1), math.Inf(-1)
		err := c.eachFinite(args[0], r, func(x float64) { n, low, high = n+1, min(low, x), max(high, x) })
		if err != nil {
			return err
		}
		if s.floor.Valid {
			low = s.floor.Float
		}
		if s.ceiling.Valid {
			high = s.ceiling.Float
		}
		parts = vec.Extended(parts[:0], min(n, s.width))
		i := 0
		if err := c.eachFinite(args[0], r, func(x float64) { parts[i*len(parts)/n].merge(&weightedSum{1, x}); i++ }); err != nil {
			return err
		}
		return c.gather(out, Range{0, len(parts)}, func(dst []byte, lo, hi int, _ bool) ([]byte, bool) {
			for _, part := range parts[lo:hi] {
				mean, _ := part.mean()
				bar := 0
				if height := (mean - low) / (high - low); high > low && height > 0 {
					bar = int(min(height, 1) * float64(len(bars)-1))
				}
				dst = utf8.AppendRune(dst, bars[bar])
			}
			return dst, true
		})
	}
}

// eachFinite passes on the values of a range that are not NULL, NaN or infinite.
func (c *Computer) eachFinite(v *vec.Vector, r Range, each func(x float64)) error {
	return c.steps(r, func(lo, hi int) error {
		for row := lo; row < hi; row++ {
			if x := v.Floats[row]; !v.IsNull(row) && math.Abs(x) <= math.MaxFloat64 {
				each(x)
			}
		}
		return nil
	})
}
