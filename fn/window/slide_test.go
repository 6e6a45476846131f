package window

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/fn/agg"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/vectest"
)

// randomRanges mostly slides forwards, and sometimes jumps or changes width.
func randomRanges(rng *rand.Rand, n, first, end int) (r Ranges) {
	lo, width := first, 0
	for i := range n {
		if i == 0 || rng.IntN(60) == 0 {
			lo, width = first+rng.IntN(end-first), rng.IntN(1<<rng.IntN(15))
		}
		lo, width = min(lo+rng.IntN(3), end), max(width+rng.IntN(3)-1, 0)
		r.Lo, r.Hi = append(r.Lo, lo), append(r.Hi, min(lo+width, end))
	}
	return r
}

func TestSlidingEqualsRereading(t *testing.T) {
	const rows = 12_000
	rng := rand.New(rand.NewPCG(1, 2))
	env := Env{Memory: memory.NewPool(1 << 30).NewAccount(), Err: func() error { return nil }}
	defer env.Memory.Close()
	for _, name := range []string{"count", "sum", "avg", "min", "max", "first", "last_not_null", "var_samp", "median"} {
		for trial := range 18 {
			arg, distinct := vectest.Random(rng, vectest.Types[trial%3], rows), trial >= 12
			if arg.Type == vec.Varchar && (name == "sum" || name == "avg") || arg.Type != vec.Double && name == "var_samp" {
				continue
			}
			if name == "sum" || name == "var_samp" || trial%2 == 0 {
				tame(arg)
			}
			f := resolve(t, name, []*vec.Vector{arg}, nil, vec.Value{})
			require.Equal(t, arg.Type, f.Params[0], name)
			s, err := Slide(f, distinct && f.CountsRepeats, []*vec.Vector{arg}, env)
			require.NoError(t, err)
			slide, reread := s.NewSlider(), s.newRereader()
			for _, pieces := range [][]Ranges{
				{randomRanges(rng, 200, 0, rows)},
				{randomRanges(rng, 1, 0, rows)},
			} {
				agree(t, fmt.Sprint(name, " ", trial), slide, reread, pieces)
			}
			pieces := []Ranges{randomRanges(rng, 60, 0, rows/2), randomRanges(rng, 60, rows/2, rows)}
			agree(t, fmt.Sprint(name, " in pieces ", trial), s.NewSlider(), reread, pieces)
			s.Close()
		}
	}
}

func TestHolisticSlidingEqualsRereading(t *testing.T) {
	const rows = 6000
	rng := rand.New(rand.NewPCG(7, 8))
	env := Env{Memory: memory.NewPool(1 << 30).NewAccount(), Err: func() error { return nil }}
	defer env.Memory.Close()
	column := func(t vec.Type, value func(row int) vec.Value) *vec.Vector {
		v := vec.New(t)
		for row := range rows {
			if rng.IntN(9) == 0 {
				v.AppendNull()
			} else {
				v.AppendValue(value(row))
			}
		}
		return v
	}
	number := func(int) vec.Value { return vec.FloatValue(vec.Double, float64(rng.IntN(900))) }
	array := func(items ...float64) vec.Value {
		packed := vec.New(vec.ArrayOf(vec.Double))
		packed.AppendArray(&vec.Vector{Type: vec.Double, Floats: items}, 0, len(items))
		return packed.Value(0)
	}
	numbers, few := column(vec.Double, number), column(vec.Long, func(int) vec.Value { return vec.IntValue(vec.Long, rng.Int64N(5)) })
	texts := column(vec.Varchar, func(int) vec.Value {
		return vec.TextValue(fmt.Sprint(rng.IntN(300), strings.Repeat("long", rng.IntN(5))))
	})
	arrays := column(vec.ArrayOf(vec.Double), func(row int) vec.Value { return array([]float64{number(0).Float, 2, float64(row)}[:rng.IntN(4)]...) })
	inOrder := column(vec.Timestamp, func(row int) vec.Value { return vec.IntValue(vec.Timestamp, int64(row/2)) })
	restarting := column(vec.Timestamp, func(row int) vec.Value { return vec.IntValue(vec.Timestamp, int64(row%700)) })
	for _, c := range []struct {
		names         string
		args, orderBy []*vec.Vector
		setting       vec.Value
	}{
		{names: "mode median approx_count_distinct isordered", args: []*vec.Vector{texts}},
		{names: "mode approx_median count_distinct", args: []*vec.Vector{numbers}},
		{names: "isordered", args: []*vec.Vector{restarting}},
		{names: "isordered", args: []*vec.Vector{restarting}, orderBy: []*vec.Vector{few, inOrder}},
		{names: "isordered", args: []*vec.Vector{few}},
		{names: "increase", args: []*vec.Vector{numbers, restarting}, orderBy: []*vec.Vector{few}},
		{names: "quantile_cont quantile_disc approx_percentile", args: []*vec.Vector{numbers}, setting: array(0, 0.3, 0.9, 1)},
		{names: "twap increase delta", args: []*vec.Vector{numbers, inOrder}},
		{names: "twap increase", args: []*vec.Vector{numbers, restarting}},
		{names: "first last last_not_null", args: []*vec.Vector{texts}, orderBy: []*vec.Vector{few, numbers}},
		{names: "arg_min arg_max", args: []*vec.Vector{texts, few}, orderBy: []*vec.Vector{numbers}},
		{names: "array_elem_sum array_elem_avg array_elem_min", args: []*vec.Vector{arrays}},
	} {
		for name := range strings.FieldsSeq(c.names) {
			f := resolve(t, name, c.args, c.orderBy, c.setting)
			for _, distinct := range slices.Compact([]bool{false, f.CountsRepeats}) {
				s, err := Slide(f, distinct, slices.Concat(c.args, c.orderBy), env)
				require.NoError(t, err)
				agree(t, name, s.NewSlider(), s.newRereader(), []Ranges{randomRanges(rng, 300, 0, rows)})
				agree(t, name+" in pieces", s.NewSlider(), s.newRereader(), []Ranges{randomRanges(rng, 60, 0, rows/2), randomRanges(rng, 60, rows/2, rows)})
				s.Close()
			}
		}
	}
}

func resolve(t *testing.T, name string, args, orderBy []*vec.Vector, setting vec.Value) *agg.Func {
	var described []fn.Arg
	for _, v := range args {
		described = append(described, fn.Arg{Type: v.Type})
	}
	if setting.Valid {
		described = append(described, fn.Arg{Type: setting.Type, Const: &setting})
	}
	f, err := agg.Resolve(name, described)
	require.NoError(t, err)
	var keys []agg.Key
	var types []vec.Type
	for i, v := range orderBy {
		keys, types = append(keys, agg.Key{Arg: len(args) + i, Desc: i == 0}), append(types, v.Type)
	}
	return f.With(keys, types, false)
}

// tame takes the extremes out of v.
func tame(v *vec.Vector) {
	for i := range v.Ints {
		v.Ints[i] %= 1000
	}
	for i, x := range v.Floats {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			v.Floats[i] = 1
		}
	}
}

func agree(t *testing.T, name string, slide, reread Slider, pieces []Ranges) {
	var got, want vec.Vector
	require.NoError(t, slide(&got, pieces...), name)
	require.NoError(t, reread(&want, pieces...), name)
	require.Equal(t, want.Len(), got.Len(), name)
	for i := range want.Len() {
		a, b := want.Value(i), got.Value(i)
		if a.Valid != b.Valid || a.Compare(b) != 0 {
			require.InEpsilon(t, a.Float, b.Float, 1e-9, "%s: result %d is %v, not %v", name, i, b, a)
		}
	}
}

func TestOrderedSet(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, spread := range []int64{1, 5, 300, 1 << 40} {
		var set orderedSet[int64]
		var sorted []int64
		for step := range 40_000 {
			if growing := step/8000%2 == 0; len(sorted) == 0 || rng.IntN(10) > 0 == growing {
				key := rng.Int64N(spread)
				at, _ := slices.BinarySearch(sorted, key)
				sorted = slices.Insert(sorted, at, key)
				set.insert(key)
			} else {
				at := rng.IntN(len(sorted))
				require.True(t, set.remove(sorted[at]))
				sorted = slices.Delete(sorted, at, at+1)
			}
			if rank := rng.IntN(len(sorted) + 1); rank < len(sorted) && set.at(rank) != sorted[rank] {
				require.Equal(t, sorted[rank], set.at(rank))
			}
		}
	}
}

func TestMarks(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, rows := range []int{1, 63, 64, 256, 257, 5000} {
		for _, oneIn := range []int{1, 2, 700} {
			mask, marked := vec.Mask{}.Cleared(rows), []int{-1}
			for row := range rows {
				if rng.IntN(oneIn) == 0 {
					mask.Set(row)
					marked = append(marked, row)
				}
			}
			m, marked := newMarks(mask, rows), append(marked, rows)
			for row := range rows {
				at, _ := slices.BinarySearch(marked, row)
				after, _ := slices.BinarySearch(marked, row+1)
				require.Equal(t, [...]int{at - 1, marked[at], marked[at], marked[after-1]},
					[...]int{m.before(row), m.next(row), m.nth(at-1, rng.IntN(rows)), m.previous(row)})
			}
		}
	}
}
