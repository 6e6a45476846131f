package column

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/tsdb/tsdb/vec"
)

// shape is a kind of data, and how a full block of it should be stored.
type shape struct {
	name     string
	encoding encoding
	bits     uint8
	row      func(rng *rand.Rand, i int) vec.Value
}

func ints(name string, enc encoding, bits uint8, row func(*rand.Rand, int64) int64) shape {
	return shape{name, enc, bits, func(rng *rand.Rand, i int) vec.Value { return vec.IntValue(vec.Long, row(rng, int64(i))) }}
}

func floats(name string, enc encoding, bits uint8, row func(*rand.Rand, int) float64) shape {
	return shape{name, enc, bits, func(rng *rand.Rand, i int) vec.Value { return vec.FloatValue(vec.Double, row(rng, i)) }}
}

func text(name string, enc encoding, bits uint8, row func(*rand.Rand, int) string) shape {
	return shape{name, enc, bits, func(rng *rand.Rand, i int) vec.Value { return vec.TextValue(row(rng, i)) }}
}

// rarely returns x for about one row in 40, and otherwise usual.
func rarely[T any](rng *rand.Rand, x, usual T) T {
	if rng.IntN(40) == 0 {
		return x
	}
	return usual
}

func scramble(x int64) int64 { return int64(spread(int64(spread(x + 1)))) }

func url(n int) string { return fmt.Sprintf("%x://%s%d", n%50, strings.Repeat("w", n%30), n) }

// noise returns n random bytes, of so many values.
func noise(rng *rand.Rand, n, letters int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = byte('a' + rng.IntN(letters))
	}
	return string(text)
}

// page returns one of many long texts that have much in common.
func page(n int) string {
	return fmt.Sprintf("https://example.org/%d/%s?q=%x", n%7, strings.Repeat("страница/", n%23), scramble(int64(n)))
}

var shapes = []shape{
	ints("constant", encConstant, 0, func(*rand.Rand, int64) int64 { return math.MinInt64 }),
	ints("flag", encOffset, 1, func(r *rand.Rand, _ int64) int64 { return r.Int64N(2) }),
	ints("two extremes", encOffset, 1, func(r *rand.Rand, _ int64) int64 { return oneOf[int64](r, math.MinInt64, math.MaxInt64) }),
	ints("u8", encOffset, 8, func(r *rand.Rand, _ int64) int64 { return r.Int64N(256) - 100 }),
	ints("u8 at the top", encOffset, 8, func(r *rand.Rand, _ int64) int64 { return math.MaxInt64 - r.Int64N(100) }),
	ints("u8 vastly scaled", encOffset, 8, func(r *rand.Rand, _ int64) int64 { return (r.Int64N(256) - 128) << 56 }),
	ints("u16", encOffset, 16, func(r *rand.Rand, _ int64) int64 { return r.Int64N(1 << 16) }),
	ints("whole seconds", encOffset, 16, func(r *rand.Rand, _ int64) int64 { return 1.7e15 + r.Int64N(50_000)*1e6 }),
	ints("u32", encOffset, 32, func(r *rand.Rand, _ int64) int64 { return math.MinInt64 + r.Int64N(1<<32) }),
	ints("u64", encOffset, 64, func(r *rand.Rand, _ int64) int64 { return rarely(r, oneOf(r, extremeInts...), int64(r.Uint64())) }),
	ints("2 bits", encOffset, 2, func(r *rand.Rand, _ int64) int64 { return r.Int64N(4) - 1 }),
	ints("11 bits", encOffset, 12, func(r *rand.Rand, _ int64) int64 { return r.Int64N(2000) * 7 }),
	ints("9 bits", encOffset, 9, func(r *rand.Rand, _ int64) int64 { return r.Int64N(500) }),
	ints("19 bits", encOffset, 19, func(r *rand.Rand, _ int64) int64 { return -r.Int64N(500_000) }),
	ints("45 bits", encOffset, 45, func(r *rand.Rand, _ int64) int64 { return math.MinInt64 + r.Int64N(1<<45) }),
	ints("masked", encMasked, 16, func(r *rand.Rand, _ int64) int64 { return oneOf(r, 5, 5, 5, 5, r.Int64N(60_000)) }),
	ints("masked u64", encMasked, 64, func(r *rand.Rand, _ int64) int64 { return oneOf(r, 0, 0, 0, 0, 0, int64(r.Uint64())) }),
	ints("large dictionary", encDictionary, 32, func(r *rand.Rand, _ int64) int64 { return scramble(r.Int64N(900)) >> 33 }),
	ints("exact line", encLine, 0, func(_ *rand.Rand, i int64) int64 { return 1.7e18 + i*1e9 }),
	ints("noisy line", encLine, 16, func(r *rand.Rand, i int64) int64 { return 1.7e15 + i*1e4 + r.Int64N(5000) }),
	ints("falling line", encLine, 2, func(_ *rand.Rand, i int64) int64 { return -i*1e12 + i%3/2*7 }),
	ints("sparse u8", encSparse, 8, func(r *rand.Rand, _ int64) int64 { return rarely(r, r.Int64N(60), 7) }),
	ints("sparse u64", encSparse, 64, func(r *rand.Rand, _ int64) int64 { return rarely(r, int64(r.Uint64()), -3) }),
	ints("runs of seconds", encRuns, 8, func(_ *rand.Rand, i int64) int64 { return 1.7e15 + i/50*1e6 }),
	ints("runs u64", encRuns, 64, func(_ *rand.Rand, i int64) int64 { return scramble(i / 21) }),
	ints("dictionary", encDictionary, 64, func(r *rand.Rand, _ int64) int64 { return scramble(r.Int64N(256)) }),
	ints("dictionary of extremes", encDictionary, 64, func(r *rand.Rand, _ int64) int64 { return oneOf(r, extremeInts...) }),

	floats("negative zero", encFloat, 0, func(*rand.Rand, int) float64 { return math.Copysign(0, -1) }),
	floats("NaN", encFloat, 0, func(*rand.Rand, int) float64 { return math.NaN() }),
	floats("prices", encOffset, 16, func(r *rand.Rand, _ int) float64 { return float64(r.IntN(40_000)-9000) / 100 }),
	floats("large decimals", encOffset, 32, func(r *rand.Rand, _ int) float64 { return float64(1e15+r.Int64N(1e9)) / 1e8 }),
	floats("decimal line", encLine, 0, func(_ *rand.Rand, i int) float64 { return float64(i) / 10 }),
	floats("sparse decimals", encSparse, 10, func(r *rand.Rand, _ int) float64 { return rarely(r, float64(r.IntN(999))/1000, 0) }),
	floats("decimals and -0", encFloat, 64, func(r *rand.Rand, _ int) float64 { return rarely(r, math.Copysign(0, -1), float64(r.IntN(99))/10) }),
	floats("f32", encFloat, 32, func(r *rand.Rand, _ int) float64 {
		return float64(float32(rarely(r, oneOf(r, extremeFloats...), r.NormFloat64())))
	}),
	floats("f64", encFloat, 64, func(r *rand.Rand, _ int) float64 { return r.NormFloat64() }),
	floats("extreme floats", encFloat, 64, func(r *rand.Rand, _ int) float64 { return oneOf(r, extremeFloats...) }),

	text("one text", encConstant, 0, func(*rand.Rand, int) string { return "" }),
	text("two texts", encOffset, 1, func(r *rand.Rand, _ int) string { return oneOf(r, "buy", "sell") }),
	text("extreme texts", encOffset, 4, func(r *rand.Rand, _ int) string { return oneOf(r, extremeTexts...) }),
	text("repeated text", encOffset, 12, func(r *rand.Rand, _ int) string { return url(r.IntN(2000)) }),
	text("sparse text", encSparse, 8, func(r *rand.Rand, _ int) string { return rarely(r, url(r.IntN(99)), "") }),
	text("text in runs", encRuns, 8, func(_ *rand.Rand, i int) string { return url(i / 64) }),
	text("cyclic text", encLine, 0, func(_ *rand.Rand, i int) string { return fmt.Sprintf("host%05d", i%vec.BatchRows) }),
	text("plain text", encConstant, 0, func(r *rand.Rand, i int) string { return rarely(r, oneOf(r, extremeTexts...), url(i)) }),
	text("packed dictionary", encOffset, 12, func(r *rand.Rand, _ int) string { return page(r.IntN(2000)) }),
	text("rows in blocks", encConstant, 0, func(r *rand.Rand, i int) string { return rarely(r, oneOf(r, extremeTexts...), trace(i)) }),
	text("packed rows", encConstant, 0, func(r *rand.Rand, i int) string { return rarely(r, oneOf(r, extremeTexts...), page(i)) }),
	text("long plain text", encConstant, 0, func(r *rand.Rand, i int) string { return rarely(r, strings.Repeat("~", 999), "") + url(i) }),
}

func (s shape) vector(rng *rand.Rand, rows int) *vec.Vector {
	v := vec.New(s.row(rng, 0).Type)
	for i := range rows {
		v.AppendValue(s.row(rng, i))
	}
	return v
}

func shapeNamed(name string) shape {
	for _, s := range shapes {
		if s.name == name {
			return s
		}
	}
	panic("no shape " + name)
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }
