package calendar

import "github.com/tsdb/tsdb/internal/divide"

// Shifter does arithmetic in months on times with one tick.
type Shifter struct{ perDay divide.Divisor }

// NewShifter returns the shifter of times with a tick.
func NewShifter(tick int64) Shifter { return Shifter{divide.By(nanosPerDay / tick)} }

// Add moves a time by months, as [AddMonths] does, and then by ticks. It reports
// whether the result fits.
func (s Shifter) Add(t, months, ticks int64) (int64, bool) {
	if months != int64(int32(months)) {
		return 0, false
	}
	t, ok := Compose(AddMonths(s.perDay.Floor(t), months), s.perDay.Value(), s.perDay.Mod(t))
	t, fits := Compose(t, 1, ticks)
	return t, ok && fits
}
