package column

import (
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
