package agg_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

func resolve(t *testing.T, name string, args []*vec.Vector, settings ...vec.Value) *agg.Func {
	var described []fn.Arg
	for _, v := range args {
		described = append(described, fn.Arg{Type: v.Type})
	}
	for _, x := range settings {
		described = append(described, fn.Arg{Type: x.Type, Const: &x})
	}
	f, err := agg.Resolve(name, described)
	require.NoError(t, err)
	return f
}

func newAccount(t *testing.T, limit int64) *memory.Account {
	account := memory.NewPool(limit).NewAccount()
	t.Cleanup(account.Close)
	return account
}

func doubles(n int, value func(i int) float64) *vec.Vector {
	v := vec.New(vec.Double)
	for i := range n {
		v.AppendFloat(value(i))
	}
	return v
}

// compute returns f of all rows, in a megabyte of memory.
func compute(t *testing.T, f *agg.Func, args ...*vec.Vector) vec.Value {
	var out vec.Vector
	c := f.NewComputer(false, newAccount(t, 1<<20), t.Context().Err)
	require.NoError(t, c.Compute(&out, args, []agg.Range{{Hi: args[0].Len()}}))
	return out.Value(0)
}

// inPieces returns f of all rows, merged from states of random lengths.
func inPieces(t *testing.T, rng *rand.Rand, f *agg.Func, args ...*vec.Vector) vec.Value {
	state := agg.State{Sketches: agg.NewSketches(newAccount(t, 1<<20))}
	var described []agg.Arg
	for i, v := range args {
		described = append(described, agg.Arg{Column: i, Type: v.Type})
	}
	finish := state.Add(f, described...)
	all := agg.Groups{Words: make([]uint64, state.Words()), Offsets: []uint32{0}}
	for lo, n := 0, args[0].Len(); lo < n; {
		hi := min(lo+rng.IntN(1<<rng.IntN(17)), n)
		piece := make([]uint64, state.Words())
		state.UpdateRun(agg.Groups{Words: piece}, 0, &vec.Batch{Cols: args}, lo, hi)
		state.Merge(all, piece, 0)
		state.Release(piece, len(piece))
		lo = hi
	}
	var out vec.Vector
	out.Resize(f.Result, 1)
	require.NoError(t, finish(&out, all))
	require.NoError(t, state.Sketches.Err())
	state.Release(all.Words, len(all.Words))
	require.Less(t, state.Sketches.Size(), 32<<10)
	return out.Value(0)
}

func distributions(rng *rand.Rand) map[string]func(int) float64 {
	special := []float64{math.Inf(-1), math.Inf(1), math.NaN(), 0, -math.MaxFloat64, math.MaxFloat64, 1e-300}
	return map[string]func(int) float64{
		"normal":    func(int) float64 { return rng.NormFloat64() },
		"wide":      func(int) float64 { return math.Exp(10 * rng.NormFloat64()) },
		"few":       func(int) float64 { return float64(rng.IntN(3) - 1) },
		"special":   func(int) float64 { return special[rng.IntN(len(special))] },
		"ascending": func(i int) float64 { return float64(i) },
		"outlier":   func(i int) float64 { return 1 + rng.Float64()*1e-12 + float64(1-min(i, 1))*1e100 },
	}
}

func TestPercentilesAgreeWithSorting(t *testing.T) {
	seed := new(rand.PCG)
	rng := rand.New(seed)
	for name, value := range distributions(rng) {
		seed.Seed(1, 1) // the map's order varies
		for _, n := range []int{1, 2, 9, 1000, 70_000} {
			args := []*vec.Vector{doubles(n, value)}
			keys := make([]int64, n)
			for i, x := range args[0].Floats {
				keys[i] = vec.FloatKey(x)
			}
			slices.Sort(keys)
			for _, fraction := range []float64{0, 0.125, 0.5, 0.875, 1} {
				setting := vec.FloatValue(vec.Double, fraction)
				want := vec.KeyFloat(keys[max(int(math.Ceil(fraction*float64(n))), 1)-1])
				exact := compute(t, resolve(t, "quantile_disc", args, setting), args...).Float
				require.Equal(t, vec.FloatKey(want), vec.FloatKey(exact), "%s %d %v", name, n, fraction)

				f := resolve(t, "approx_percentile", args, setting)
				near := compute(t, f, args...).Float
				require.Equal(t, vec.FloatKey(near), vec.FloatKey(inPieces(t, rng, f, args...).Float))
				if vec.FloatKey(near) != vec.FloatKey(want) {
					require.InEpsilon(t, want, near, 0.004, "%s %d %v", name, n, fraction)
				}
			}
		}
	}
}

func TestDistinctEstimatesAreCloseHoweverMerged(t *testing.T) {
	for _, n := range []int{1, 4, 5, 100, 16_000, 17_000, 100_000, 400_000} {
		args := []*vec.Vector{doubles(2*n, func(i int) float64 { return float64(i % n) })}
		for precision, tolerance := range map[int64]float64{4: 0.8, 12: 0.05, 17: 0.01} {
			rng := rand.New(rand.NewPCG(2, uint64(n)))
			f := resolve(t, "approx_count_distinct", args, vec.IntValue(vec.Long, precision))
			got := compute(t, f, args...).Int
			require.InEpsilon(t, n, got, tolerance, "%d values at precision %d", n, precision)
			require.Equal(t, got, inPieces(t, rng, f, args...).Int)
		}
	}
}

func TestMomentsIgnoreAFarOrigin(t *testing.T) {
	const n = 100_000
	rng := rand.New(rand.NewPCG(3, 1))
	near := doubles(n, func(int) float64 { return math.Round(rng.ExpFloat64()*8) / (1 << 20) })
	far := doubles(n, func(i int) float64 { return 1e9 + near.Floats[i] }) // exactly
	other := doubles(n, func(i int) float64 { return 1 + near.Floats[i]*1e5 + rng.Float64() })
	for name, arity := range map[string]int{"var_samp": 1, "skewness": 1, "kurtosis": 1, "corr": 2, "regr_slope": 2, "weighted_stddev": 2} {
		args := []*vec.Vector{far, other}[:arity]
		f := resolve(t, name, args)
		want := compute(t, f, []*vec.Vector{near, other}[:arity]...).Float
		require.InEpsilon(t, want, inPieces(t, rand.New(rand.NewPCG(3, 2)), f, args...).Float, 1e-9, name)
	}
}

func TestTrailsJoinWhereverTheyAreCut(t *testing.T) {
	const n = 100_000
	rng := rand.New(rand.NewPCG(4, 1))
	values, times := doubles(n, func(int) float64 { return float64(rng.IntN(100)) }), vec.New(vec.Timestamp)
	var increase, area float64
	times.AppendInt(0)
	for i := 1; i < n; i++ {
		before, x, step := values.Floats[i-1], values.Floats[i], rng.Int64N(3)
		times.AppendInt(times.Ints[i-1] + step)
		if area += before * float64(step); x >= before {
			x -= before
		}
		increase += x
	}
	args, span := []*vec.Vector{values, times}, float64(times.Ints[n-1])
	for name, want := range map[string]float64{"increase": increase, "rate": increase / span * 1e6, "twap": area / span} {
		require.InEpsilon(t, want, inPieces(t, rand.New(rand.NewPCG(4, 2)), resolve(t, name, args), args...).Float, 1e-12, name)
	}
}

func TestComputerStopsAndCountsMemory(t *testing.T) {
	args := []*vec.Vector{doubles(200_000, func(i int) float64 { return float64(i * 7 % 200_000) })}
	all := []agg.Range{{Hi: args[0].Len()}}
	for _, name := range []string{"median", "mode", "array_agg", "sum", "sparkline"} {
		c := resolve(t, name, args).NewComputer(false, newAccount(t, 1<<30), func() error { return context.Canceled })
		require.ErrorIs(t, c.Compute(new(vec.Vector), args, all), context.Canceled, name)
	}
	for _, name := range []string{"mode", "array_agg", "approx_count_distinct"} {
		c := resolve(t, name, args).NewComputer(false, newAccount(t, 64<<10), t.Context().Err)
		require.ErrorIs(t, c.Compute(new(vec.Vector), args, all), memory.ErrLimit, name)
	}
}

func TestExtremesOfTextThatTiesFarIn(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		v, texts := vec.New(vec.Binary), make([]string, 1+rng.IntN(20))
		for i := range texts {
			text := slices.Repeat([]byte{[]byte{0, 'a', 0xff}[len(texts)%3]}, rng.IntN(34))
			if len(text) > 0 && rng.IntN(3) > 0 {
				text[rng.IntN(len(text))] += byte(rng.IntN(3) - 1)
			}
			v.AppendText(text)
			texts[i] = string(text)
		}
		args := []*vec.Vector{v}
		require.Equal(t, slices.Min(texts), compute(t, resolve(t, "min", args), v).Text)
		require.Equal(t, slices.Max(texts), compute(t, resolve(t, "max", args), v).Text)
	}
}
