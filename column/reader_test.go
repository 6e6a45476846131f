package column

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

func TestEncodingChosen(t *testing.T) {
	for _, s := range shapes {
		b := stored(t, s.vector(seeded(1), 2*vec.BatchRows)).blocks[0]
		assert.Equal(t, []int{int(s.encoding), int(s.bits)}, []int{int(b.encoding), int(b.bits)}, s.name)
	}
}

func TestShapes(t *testing.T) {
	for seed, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			rng := seeded(seed)
			for _, rows := range []int{0, 1, 2, 65, vec.BatchRows + 1 + rng.IntN(1500)} {
				v := s.vector(rng, rows)
				checkAgainstModel(t, rng, v)
				for i := range rows {
					if rng.IntN(10) == 0 || i >= vec.BatchRows && seed%2 == 0 {
						v.SetNull(i)
					}
				}
				checkAgainstModel(t, rng, v)
			}
		})
	}
}

func TestAbsent(t *testing.T) {
	for _, typ := range []vec.Type{vec.Int, vec.Double, vec.Symbol} {
		nulls := slices.Repeat([]vec.Value{{Type: typ}}, vec.BatchRows+70)
		m := &model{T: t, rng: seeded(1), typ: typ, values: nulls, reader: Absent(typ, len(nulls))}
		m.check()

		var v vec.Vector
		v.Fill(nulls[0], len(nulls))
		checkAgainstModel(t, m.rng, &v)
	}
}

func TestCodedInput(t *testing.T) {
	rng := seeded(1)
	entries := vec.New(vec.Varchar)
	for i := range 600 {
		entries.AppendText([]byte(url(i % 400)))
	}
	for _, rows := range []int{3, 50, 5000} {
		var v vec.Vector
		v.ResizeCoded(vec.Varchar, vec.NewDictionary(entries, false), rows)
		for i := range v.Codes {
			v.Codes[i] = 100 + rng.Uint32N(500)
		}
		v.SetNull(1)
		checkAgainstModel(t, rng, &v)
	}
}

func TestDictionaryHoldsOnlyUsedEntries(t *testing.T) {
	entries := vec.New(vec.Varchar)
	for _, text := range []string{"unused", "the later long value", "a", "under a NULL", "an earlier long value", "a"} {
		entries.AppendText([]byte(text))
	}
	v := &vec.Vector{Type: vec.Symbol, Dict: vec.NewDictionary(entries, false), Codes: []uint32{1, 2, 3, 4, 5}}
	v.SetNull(2)
	r := stored(t, v)

	var got vec.Vector
	require.NoError(t, r.Dictionary().Slice(&got, 0, r.Dictionary().Len()))
	assert.True(t, r.Dictionary().Sorted())
	assert.Equal(t, 3, got.Len())
	assert.Equal(t, "a", got.Value(0).Text)
	assert.Equal(t, "an earlier long valuethe later long value", string(got.Heap))
	assert.Equal(t, []string{"a", "the later long value"}, []string{r.Stats().Min.Text, r.Stats().Max.Text})

	require.NoError(t, r.Read(&got, 0, nil, new(Scratch)))
	checkAgainstModel(t, seeded(1), &got)
}

func TestDictionaryOnlyForRepeats(t *testing.T) {
	v := shapeNamed("plain text").vector(seeded(1), 500)
	assert.Nil(t, stored(t, v).Dictionary())
	v.Type = vec.Symbol
	assert.NotNil(t, stored(t, v).Dictionary())
}

func TestSearch(t *testing.T) {
	for seed, s := range shapes {
		rng := seeded(seed)
		v := s.vector(rng, 2*vec.BatchRows+100)
		if v.Type != vec.Long {
			continue
		}
		slices.Sort(v.Ints)
		r := stored(t, v)
		for i := range 300 {
			x := oneOf(rng, v.Ints...) + rng.Int64N(3) - 1
			if i < len(extremeInts) {
				x = extremeInts[i]
			}
			want, _ := slices.BinarySearch(v.Ints, x)
			got, err := r.Search(x)
			require.NoError(t, err)
			require.Equal(t, want, got, "%s: %d", s.name, x)
		}
	}
}

func TestGatherCoarsely(t *testing.T) {
	var picks Picks
	got := vec.Vector{Type: vec.Long}
	picks.Set([]uint32{5, 4097, 5001, 8200})
	for i := range int64(9000) {
		got.Ints = append(got.Ints, i)
	}
	r := stored(t, &got)
	require.NoError(t, r.GatherCoarsely(&got, &picks, func(lo, hi int64) bool { return lo/5000 == hi/5000 }, new(Scratch)))
	assert.Equal(t, []int64{0, 4097, 5001, 8192}, got.Ints)
}

func atLeast(v vec.Value) Test { return Test{Lo: Bound{Value: v}} }

func TestVerdicts(t *testing.T) {
	v := vec.New(vec.Int)
	for i := range 3 * vec.BatchRows {
		v.AppendInt(int64(i))
	}
	r := stored(t, v)
	verdicts := func(test Test) []Verdict {
		m, err := r.Compile(test)
		require.NoError(t, err)
		return []Verdict{m.Verdict(), m.BlockVerdict(0), m.BlockVerdict(1), m.BlockVerdict(2)}
	}
	assert.Equal(t, []Verdict{Some, None, Some, All}, verdicts(atLeast(long(5000))))
	assert.Equal(t, []Verdict{All, All, All, All}, verdicts(atLeast(long(math.MinInt64))))
	assert.Equal(t, []Verdict{Some, Some, None, Some}, verdicts(Test{In: []vec.Value{long(1), long(9000)}}))
	assert.Equal(t, []Verdict{None, None, None, None}, verdicts(Test{Null: true}))

	_, err := r.Compile(atLeast(vec.TextValue("5")))
	assert.EqualError(t, err, "cannot compare a column of type INT with a value of type VARCHAR")
}

func TestKernelsAreNamed(t *testing.T) {
	var s Scratch
	assert.Empty(t, s.Kernels.String())
	m, err := stored(t, shapeNamed("u8").vector(seeded(1), 100)).Compile(atLeast(vec.IntValue(vec.Long, 0)))
	require.NoError(t, err)
	require.NoError(t, m.Match(make(vec.Mask, 2), 0, &s))
	_, err = stored(t, shapeNamed("u16").vector(seeded(1), 100)).Sum(0, nil, &s)
	require.NoError(t, err)
	assert.Equal(t, asm.Level()+" range.u8, sum.u16", s.Kernels.String())
}

func TestScansDoNotAllocate(t *testing.T) {
	for _, shape := range shapes {
		v := shape.vector(seeded(1), vec.BatchRows)
		r := stored(t, v)
		if r.Cached() != nil {
			hold(t, r, memory.NewPool(1<<30))
		}
		m, err := r.Compile(Test{In: []vec.Value{v.Value(1), v.Value(99), v.Value(999)}})
		require.NoError(t, err)
		var s Scratch
		var dst vec.Vector
		mask, rows := make(vec.Mask, blockWords), []uint32{3, 70}
		assert.Zero(t, testing.AllocsPerRun(2, func() {
			err = errors.Join(r.Read(&dst, 0, nil, &s), r.Read(&dst, 0, rows, &s), m.Match(mask, 0, &s))
			_, _ = r.Sum(0, mask, &s)
			_, _, _ = r.MinMax(0, mask, &s)
		}), shape.name)
		require.NoError(t, err)
	}
}

func TestConcurrentFirstUse(t *testing.T) {
	v := shapeNamed("repeated text").vector(seeded(1), 8*vec.BatchRows)
	r := stored(t, v)
	var wg sync.WaitGroup
	for block := range 8 {
		wg.Go(func() {
			var got vec.Vector
			if assert.NoError(t, r.Read(&got, block, nil, new(Scratch))) {
				assert.Equal(t, v.Value(block*vec.BatchRows+5), got.Value(5))
			}
		})
	}
	wg.Wait()
}
