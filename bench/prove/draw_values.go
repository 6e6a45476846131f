package prove

import (
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"strings"
	"time"

	"github.com/tsdb/tsdb/vec"
)

// source draws a column's value in a row.
type source func(row int) Value

var (
	words = []string{"a", "b", "ab", "", "B", "buy", "a longer one, past the header", "é", "12", " a b ", "a%", "-7"}

	extremeTexts = []string{
		"", " ", "'", `"`, `\`, "%", "_", "NULL", "a,b", "日本語", "😀", "ÀÉî", "twelve bytes", "twelve bytes!", "twelve bytes?",
		"9223372036854775807", "2024-02-29", "true", strings.Repeat("long ", 60),
	}
	extremeFloats = []float64{
		0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -math.MaxFloat64,
		math.SmallestNonzeroFloat64, 1 << 53, 1 << 63, -(1 << 63), 0.1, 0.5, 1.5, 2.5, -0.5, 1e-7,
	}
	extremeTimes = []time.Time{
		day(1970, 1, 1), day(1970, 1, 1).Add(-1), day(1900, 3, 1), day(2000, 2, 29), day(2021, 1, 3), day(2024, 12, 30),
		day(2025, 1, 1).Add(-1), day(1700, 1, 31), day(2250, 12, 31),
	}
)

// column draws a way to fill a column.
func (d drawer) column(t vec.Type) source {
	shape, extremePercent := d.shape(), oneOf(d.Rand, 0, 0, 0, 3, 30)
	value := d.values(t)
	return d.withNulls(t, func(row int) Value {
		if d.IntN(100) < extremePercent {
			return d.extreme(t)
		}
		return value(shape(row))
	})
}

// withNulls adds NULLs to a source, and takes out what the peer cannot hold.
func (d drawer) withNulls(t vec.Type, draw source) source {
	percent := oneOf(d.Rand, 0, 0, 0, 0, 0, 0, 2, 2, 10, 10, 10, 20, 20, 30, 50, 90, 100)
	return func(row int) Value {
		for {
			var v Value
			if d.IntN(100) >= percent {
				v = draw(row)
			}
			if d.peer.HoldsValue(t, v) {
				return v
			}
			if v = d.extreme(t); d.peer.HoldsValue(t, v) {
				return v
			}
		}
	}
}

// shape draws a series of numbers that leads to one of the stored encodings.
func (d drawer) shape() func(row int) int64 {
	base, run := d.Int64N(20)-5, oneOf(d.Rand, 3, 50)
	scatter := func(n int) int64 { return int64(uint32(n+1)*2654435761) - 1<<31 }
	few := func(int) int64 { return d.Int64N(12) - 3 }
	return oneOf(d.Rand, few, few, few,
		func(int) int64 { return base },
		func(int) int64 { return d.Int64N(2) },
		func(int) int64 { return d.Int64N(256) - 100 },
		func(int) int64 { return d.Int64N(1<<16) - 1<<15 },
		func(int) int64 { return d.Int64N(1<<32) - 1<<31 },
		func(int) int64 { return d.Int64N(50) * 1000 },
		func(row int) int64 { return base * int64(row) },
		func(row int) int64 { return 1000*int64(row) + d.Int64N(200) },
		func(row int) int64 { return scatter(row / run) },
		func(int) int64 { return scatter(d.IntN(run)) },
		func(int) int64 {
			if d.IntN(30) == 0 {
				return d.Int64N(1000)
			}
			return base
		},
	)
}

// values draws a way to turn numbers into values of a type.
func (d drawer) values(t vec.Type) func(n int64) Value {
	switch {
	case t == vec.Bool:
		return func(n int64) Value { return n&1 == 1 }
	case t.IsInteger():
		_, hi := t.Range()
		factor := oneOf[int64](d.Rand, 1, 1, 1, 1, 1, hi>>32|1)
		return func(n int64) Value { return n * factor % hi }
	case t.IsFloat():
		divisor := oneOf(d.Rand, 1, 4, 4, 100, 100, math.Pi)
		return func(n int64) Value { return narrowed(t, float64(n)/divisor) }
	case t.IsDecimal():
		factor, limit := powerOfTen(oneOf(d.Rand, 0, t.Scale()-1, t.Scale(), t.Scale(), t.Precision()-6)), powerOfTen(t.Precision())
		return func(n int64) Value {
			x := big.NewInt(n)
			return Exact(x.Rem(x.Mul(x, factor), limit), t.Scale())
		}
	case t == vec.Date || t.IsTimestamp():
		tick := max(time.Duration(t.TickNanos()), oneOf(d.Rand, 1, time.Second, d.period/12, 24*time.Hour))
		return func(n int64) Value { return floorTime(t, d.start.Add(time.Duration(n%5000)*tick)) }
	case t == vec.Interval:
		months, micros := oneOf[int64](d.Rand, 0, 0, 1), oneOf[int64](d.Rand, 1, 1e6, 3600e6)
		return func(n int64) Value { return Interval{n % 15 * months, n % 500 * micros} }
	case t.IsArray():
		return d.arrays(t.Element())
	}
	return d.identifiers(t)
}

func (d drawer) identifiers(t vec.Type) func(n int64) Value {
	switch t {
	case vec.UUID:
		return func(n int64) Value { return fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(n/2)<<29, uint32(n)) }
	case vec.IPv4:
		return func(n int64) Value { return Address(uint32(n)) }
	case vec.Binary:
		return func(n int64) Value { return Bytes(strings.Repeat(string([]byte{byte(n), byte(n >> 8)}), int(n&7))) }
	}
	word := func(n int64) Value { return words[uint64(n)%uint64(len(words))] }
	return oneOf(d.Rand, word, word,
		func(n int64) Value { return fmt.Sprint(n) },
		func(n int64) Value { return fmt.Sprintf("http://%s.example/%s/%d", word(n/3), word(n), n) },
	)
}

// Address returns the [Value] of an IPv4 address.
func Address(n uint32) Value {
	return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}).String()
}

func (d drawer) arrays(element vec.Type) func(n int64) Value {
	value := d.values(element)
	return func(n int64) Value {
		array := make([]Value, uint64(n)%5)
		for i := range array {
			if m := (n + int64(i*i)) % 100; m%7 != 6 {
				array[i] = value(m)
			}
		}
		return array
	}
}

func (d drawer) extreme(t vec.Type) Value {
	switch {
	case t.IsInteger():
		lo, hi := t.Range()
		return oneOf(d.Rand, lo, lo+1, -1, 0, hi-1, hi)
	case t.IsFloat():
		return narrowed(t, oneOf(d.Rand, extremeFloats...))
	case t.IsDecimal():
		x := powerOfTen(oneOf(d.Rand, 0, 1, t.Precision()))
		return Exact(x.Mul(x.Sub(x, big.NewInt(1)), big.NewInt(oneOf[int64](d.Rand, 1, -1))), t.Scale())
	case t == vec.Date || t.IsTimestamp():
		return floorTime(t, oneOf(d.Rand, extremeTimes...))
	case t.IsText():
		return oneOf(d.Rand, extremeTexts...)
	}
	return d.values(t)(oneOf[int64](d.Rand, 0, -1, 1, math.MaxInt32, math.MinInt32))
}

func narrowed(t vec.Type, x float64) float64 {
	if t == vec.Float {
		return float64(float32(x))
	}
	return x
}

func floorTime(t vec.Type, at time.Time) time.Time { return at.Truncate(time.Duration(t.TickNanos())) }
