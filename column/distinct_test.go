package column

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func TestDistinct(t *testing.T) {
	var d Distinct
	for seed, values := range []int{1, 70, 30_000} {
		rng, numbers := seeded(seed), map[string]uint32{}
		d.Reset()
		for range 20 { // each with a heap of its own, whose offsets mean other text
			v := vec.New(vec.Varchar)
			for range 1 + rng.IntN(3000) {
				if v.AppendText([]byte(url(rng.IntN(values)))); rng.IntN(50) == 0 {
					v.SetNull(v.Len() - 1)
				}
			}
			got := make([]uint32, v.Len())
			d.Number(got, v)
			dict := d.Dictionary()
			for i, number := range got {
				text := string(dict.At(number))
				if _, known := numbers[text]; !known {
					numbers[text] = uint32(len(numbers))
				}
				require.True(t, v.IsNull(i) || text == string(v.Bytes(i)) && number == numbers[text])
			}
		}
		require.Len(t, numbers, d.Len())
	}
}

func TestBriefKeepsOnlySmallDictionaries(t *testing.T) {
	sharedBuffers.Brief = true
	defer func() { sharedBuffers.Brief = false }()
	for values, coded := range map[int]bool{100: true, 3000: false} {
		rng, v := seeded(values), vec.New(vec.Symbol)
		for range 5000 {
			v.AppendText([]byte(url(rng.IntN(values))))
		}
		v.SetNull(7)
		r := stored(t, v)
		require.Equal(t, coded, r.Dictionary() != nil)
		require.Equal(t, coded, r.Stats().Min.Valid)
		checkAgainstModel(t, rng, v)
	}
}

// The sample must not take text for distinct because its repeats are neighbours, far
// apart, or all of one value.
func TestSampleSeesEveryKindOfRepeat(t *testing.T) {
	const rows = 4 * minSampledRows
	for name, c := range map[string]struct {
		value func(row int) int
		coded bool
	}{
		"distinct":   {func(row int) int { return row }, false},
		"few repeat": {func(row int) int { return row % (rows * 9 / 10) }, false},
		"neighbours": {func(row int) int { return row / 2 }, true},
		"far apart":  {func(row int) int { return row % (rows / 2) }, true},
		"one value":  {func(row int) int { return row * min(row%3, 1) }, true},
		"NULLs":      {func(row int) int { return row }, true},
	} {
		v := textVector(vec.Varchar, rows, func(row int) string { return url(c.value(row)) })
		for row := 0; name == "NULLs" && row < rows; row += 3 {
			v.SetNull(row)
		}
		require.Equal(t, c.coded, new(textCoder).code(v, rows*3/4), name)
	}
}

func TestRareRepeatsGetADictionaryOnlyBesideCommonValues(t *testing.T) {
	const rows = 16 * minSampledRows
	rng := seeded(1)
	coded := func(value func() int64) bool {
		return stored(t, textVector(vec.Varchar, rows, func(int) string { return strconv.FormatInt(value(), 10) })).Dictionary() != nil
	}
	require.False(t, coded(func() int64 { return rng.Int64N(rows * 3 / 2) }), "73% differ")
	require.True(t, coded(func() int64 { return rng.Int64N(rows / 2) }), "43% differ")
	require.True(t, coded(func() int64 { return max(rng.Int64N(1e9), 3e8) }), "70% differ, and the rest are one")
}

func TestDictionaryOfTextsThatStartAlike(t *testing.T) {
	rng := seeded(1)
	v := textVector(vec.Symbol, 3000, func(int) string {
		return "host" + strings.Map(func(r rune) rune { return []rune("\x00aé")[r-'a'] }, noise(rng, rng.IntN(14), 3))
	})
	checkAgainstModel(t, rng, v)
}
