package window

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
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
			f, err := agg.Resolve(name, []fn.Arg{{Type: arg.Type}})
			if err != nil || f.Params[0] != arg.Type {
				continue
			}
			tame(arg, name == "sum" || name == "var_samp" || trial%2 == 0)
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

// tame takes the extremes out of v.
func tame(v *vec.Vector, wanted bool) {
	for i := 0; wanted && i < len(v.Ints); i++ {
		v.Ints[i] %= 1000
	}
	for i := 0; wanted && i < len(v.Floats); i++ {
		if x := v.Floats[i]; math.IsNaN(x) || math.IsInf(x, 0) {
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
		var set orderedSet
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
