package vec_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// randomText is mostly like others, and ends near a length at which the ways to compare change.
func randomText(rng *rand.Rand) string {
	text := strings.Repeat("a", rng.IntN(20))
	for range rng.IntN(4) {
		text += []string{"\x00", "a", "b", "\xff", fmt.Sprint(rng.IntN(99))}[rng.IntN(5)]
	}
	return text
}

func TestTextsCompareAsTheirBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		a, b := []byte(randomText(rng)), []byte(randomText(rng))
		g, h := vec.MakeHeader(a, 0), vec.MakeHeader(b, 0)
		if want := bytes.Compare(a, b); vec.CompareBytes(a, b) != want || g.Compare(a, &h, b) != want {
			t.Fatalf("%q and %q", a, b)
		}
	}
}

func TestRecodingKeepsTextAndOrder(t *testing.T) {
	rng, all := rand.New(rand.NewPCG(2, 1)), map[string]bool{}
	var uniter vec.Uniter
	earlier := map[*vec.Union][]string{}
	for _, draws := range []int{1, 5, 40_000, 1, 300, 20_000, 60_000, 2} {
		own := map[string]bool{}
		for range draws {
			own[randomText(rng)] = true
		}
		maps.Copy(all, own)
		texts, entries := slices.Sorted(maps.Keys(own)), vec.New(vec.Varchar)
		for _, text := range texts {
			entries.AppendText([]byte(text))
		}
		v := &vec.Vector{Type: vec.Varchar, Dict: vec.NewDictionary(entries, true), Codes: vec.Sequence(nil, 0, len(texts))}
		v.AppendNull()

		before, codes, recoded := uniter.Union(), make([]uint32, len(texts)), new(vec.Vector)
		moved, err := uniter.Add(codes, v.Dict)
		require.NoError(t, err)
		if uniter.Union() != before {
			require.Len(t, moved, before.Len())
		}
		for old, code := range moved {
			require.Equal(t, before.At(uint32(old)), uniter.Union().At(code))
		}
		recoded.Recode(v, uniter.Union(), codes)
		for row := range v.Len() {
			require.Equal(t, v.Value(row), recoded.Value(row))
		}
		earlier[uniter.Union()] = slices.Sorted(maps.Keys(all))
	}
	for union, want := range earlier {
		got := make([]string, union.Len())
		for code := range got {
			got[code] = string(union.At(uint32(code)))
		}
		require.Equal(t, want, got)
	}
}
