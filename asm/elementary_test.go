//go:build amd64 && !purego && unix

package asm

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// The right values come from series and Newton's method, at this many bits.
const oracleBits = 256

func exact(x float64) *big.Float { return new(big.Float).SetPrec(oracleBits).SetFloat64(x) }

func add(a, b *big.Float) *big.Float { return exact(0).Add(a, b) }
func sub(a, b *big.Float) *big.Float { return exact(0).Sub(a, b) }
func mul(a, b *big.Float) *big.Float { return exact(0).Mul(a, b) }
func quo(a, b *big.Float) *big.Float { return exact(0).Quo(a, b) }

// exponential returns cosh and sinh of x, or with a sign of -1 its cosine and sine.
func exponential(x *big.Float, sign float64) (even, odd *big.Float) {
	halvings := max(x.MantExp(nil)+8, 0)
	x, parts, term := exact(0).SetMantExp(x, -halvings), [2]*big.Float{exact(0), exact(0)}, exact(1)
	for i := range 24 {
		parts[i%2] = add(parts[i%2], term)
		if term = quo(mul(term, x), exact(float64(i+1))); i%2 == 1 {
			term = mul(term, exact(sign))
		}
	}
	even, odd = parts[0], parts[1]
	for range halvings {
		even, odd = add(mul(even, even), mul(exact(sign), mul(odd, odd))), mul(exact(2), mul(even, odd))
	}
	return even, odd
}

func exactExp(x *big.Float) *big.Float {
	if x.Sign() < 0 {
		return quo(exact(1), exactExp(exact(0).Neg(x)))
	}
	return add(exponential(x, 1))
}

func exactLog(x float64) *big.Float {
	y := exact(ln(x, 0))
	for range 2 {
		y = add(y, sub(quo(exact(x), exactExp(y)), exact(1)))
	}
	return y
}

func exactAngle(y, x *big.Float) *big.Float {
	roughY, _ := y.Float64()
	roughX, _ := x.Float64()
	angle := exact(math.Atan2(roughY, roughX))
	cos, sin := exponential(angle, -1)
	return add(angle, quo(sub(mul(y, cos), mul(x, sin)), add(mul(x, cos), mul(y, sin))))
}

func otherLeg(x float64) *big.Float { return exact(0).Sqrt(sub(exact(1), mul(exact(x), exact(x)))) }

func TestFunctionsAreWithinAnULP(t *testing.T) {
	source := new(rand.PCG)
	r := rand.New(source)
	signed := func(lo, hi int) float64 { return math.Ldexp(2*r.Float64()-1, lo+r.IntN(hi-lo+1)) }
	positive := func() (_, _ float64) {
		return []float64{1 + signed(-40, -1), math.Abs(signed(0, 8)), math.Abs(signed(-990, 1023))}[r.IntN(3)], 0
	}
	angles := func() (_, _ float64) {
		return []float64{signed(0, 3), signed(-40, 30), float64(r.IntN(1<<20)) * math.Pi / 2}[r.IntN(3)], 0
	}
	sines := func() (_, _ float64) {
		return []float64{signed(0, 0), signed(-40, 0), 1 - 0x1p-53 - math.Abs(signed(-52, -1))}[r.IntN(3)], 0
	}
	for name, c := range map[string]struct {
		Function
		draw func() (a, b float64)
		want func(a, b float64) *big.Float
	}{
		"cbrt":  {Cbrt, positive, func(x, _ float64) *big.Float { return exactExp(quo(exactLog(x), exact(3))) }},
		"log":   {Log, positive, func(x, _ float64) *big.Float { return exactLog(x) }},
		"log2":  {Log2, positive, func(x, _ float64) *big.Float { return quo(exactLog(x), exactLog(2)) }},
		"log10": {Log10, positive, func(x, _ float64) *big.Float { return quo(exactLog(x), exactLog(10)) }},
		"exp":   {Exp, func() (_, _ float64) { return 700 * signed(-14, 0), 0 }, func(x, _ float64) *big.Float { return exactExp(exact(x)) }},
		"pow": {Pow, func() (_, _ float64) {
			x, _ := positive()
			return x, signed(-8, 0) * min(1024, 699/math.Abs(math.Log(x)))
		}, func(x, y float64) *big.Float { return exactExp(mul(exactLog(x), exact(y))) }},
		"sin":   {Sin, angles, func(x, _ float64) *big.Float { _, sin := exponential(exact(x), -1); return sin }},
		"cos":   {Cos, angles, func(x, _ float64) *big.Float { cos, _ := exponential(exact(x), -1); return cos }},
		"asin":  {Asin, sines, func(x, _ float64) *big.Float { return exactAngle(exact(x), otherLeg(x)) }},
		"acos":  {Acos, sines, func(x, _ float64) *big.Float { return exactAngle(otherLeg(x), exact(x)) }},
		"atan":  {Atan, angles, func(x, _ float64) *big.Float { return exactAngle(exact(x), exact(1)) }},
		"atan2": {Atan2, func() (_, _ float64) { return signed(-3, 3), signed(-3, 3) }, func(y, x float64) *big.Float { return exactAngle(exact(y), exact(x)) }},
		"tanh": {Tanh, func() (_, _ float64) { return signed(-12, 5), 0 }, func(x, _ float64) *big.Float {
			cosh, sinh := exponential(exact(x), 1)
			return quo(sinh, cosh)
		}},
	} {
		const rows = 1003
		source.Seed(1, 1) // so that the map's order does not choose the arguments
		a, b, want, got := make([]float64, rows), make([]float64, rows), make([]*big.Float, rows), make([]float64, rows)
		for i := range a {
			a[i], b[i] = c.draw()
			want[i] = c.want(a[i], b[i])
		}
		for _, level = range levelsToTry(t) {
			c.Apply(got, a, b)
			worst := 0.0
			for i, x := range got {
				ulps, _ := exact(0).SetMantExp(sub(exact(x), want[i]), 53-want[i].MantExp(nil)).Float64()
				worst = max(worst, math.Abs(ulps))
				require.Less(t, math.Abs(ulps), 1.0, "%s(%v, %v) with %s", name, a[i], b[i], Level())
			}
			t.Logf("%s with %s errs by up to %.2f ulp", name, Level(), worst)
		}
	}
}

func apply(f Function, a, b float64) float64 {
	dst := make([]float64, 1)
	f.Apply(dst, []float64{a}, []float64{b})
	return dst[0]
}

var functions = map[string]Function{
	"cbrt": Cbrt, "exp": Exp, "log": Log, "log2": Log2, "log10": Log10, "pow": Pow,
	"sin": Sin, "cos": Cos, "asin": Asin, "acos": Acos, "atan": Atan, "atan2": Atan2, "tanh": Tanh,
}

func TestFunctionsAtTheirEdges(t *testing.T) {
	edges := []float64{math.NaN()}
	for _, x := range []float64{0, 5e-324, 1e-310, 0x1p-1022, 1e-200, 0.5, 1, 2, 3, 700, 709.7, 745, 1e12, 1e200, math.MaxFloat64, math.Inf(1)} {
		edges = append(edges, x, -x)
	}
	for _, level = range levelsToTry(t) {
		for name, f := range functions {
			for _, a := range edges {
				for _, b := range edges {
					want, got := f.twin(a, b), apply(f, a, b)
					if !isNaN(want) && math.Signbit(want) == math.Signbit(got) && math.Abs(got-want) <= 1e-13*math.Abs(want) && !math.IsInf(want, 0) {
						continue
					}
					require.True(t, isNaN(want) && isNaN(got) || want == got && want != 0, "%s(%v, %v) is %v, not %v, with %s", name, a, b, got, want, Level())
				}
			}
		}
	}
}

func TestFunctionsGiveExactResultsExactly(t *testing.T) {
	for _, level = range append(levelsToTry(t), portable) {
		require.InEpsilon(t, -744.4400719213812, apply(Log, 5e-324, 0), 1e-15)
		require.InEpsilon(t, 0x1p-52*math.Log2E, apply(Log2, 1+0x1p-52, 0), 1e-15)
		require.Equal(t, -math.Pi, apply(Atan2, -5e-324, -2))
		require.InEpsilon(t, -310, apply(Log10, 1e-310, 0), 1e-15)
		require.InEpsilon(t, 1e-31, apply(Pow, 1e-310, 0.1), 1e-13)
		require.InEpsilon(t, 1.6549840276802644e308, apply(Exp, 709.7, 0), 1e-15)
		for n := -307; n <= 308; n++ {
			require.Equal(t, float64(n), apply(Log10, math.Pow10(n), 0), Level())
			require.Equal(t, float64(3*n), apply(Log2, math.Ldexp(1, 3*n), 0), Level())
			require.Equal(t, math.Ldexp(1, 3*n), apply(Pow, 2, float64(3*n)), Level())
		}
		for base := 2.0; base < 2000; base++ {
			require.Equal(t, -base, apply(Cbrt, -base*base*base, 0), Level())
			require.Equal(t, base, apply(Pow, base*base, 0.5), Level())
			for n, power := 0.0, 1.0; power < 1<<53; n, power = n+1, power*base {
				require.Equal(t, power, apply(Pow, base, n), Level())
			}
		}
	}
}

func TestFunctionsIgnoreNeighbours(t *testing.T) {
	regions := guardedRegions(t)
	for _, level = range levelsToTry(t) {
		for name, f := range functions {
			for n := range 40 {
				c := &trial{rand.New(rand.NewPCG(uint64(n), 0)), n, n%4 < 2, regions}
				dst, a, b := floats[float64](c), floats[float64](c), floats[float64](c)
				f.Apply(dst, a, b)
				for i, x := range dst {
					require.Equal(t, sqlBits(apply(f, a[i], b[i])), sqlBits(x), "%s on %d rows, with %s", name, n, Level())
				}
			}
		}
	}
}
