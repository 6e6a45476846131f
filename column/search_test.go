package column

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// haystack has a needle in few rows: at a text's start, middle and end, and across
// the prefix that it shares with the text before.
func haystack(typ vec.Type) *vec.Vector {
	v := textVector(typ, 20_000, func(i int) string {
		switch i % 2500 {
		case 1:
			return "Needle" + page(i)
		case 2, 3:
			return page(2) + "/nee" + oneIf(i%2500 == 2, "d", "dle") + strings.Repeat("!", i/2500)
		}
		return page(i)
	})
	v.SetNull(3)
	v.SetNull(7)
	return v
}

// containing is the search for texts with any of some pieces.
func containing(pieces ...string) (Search, func(text string) bool) {
	has := func(text string) bool {
		return slices.ContainsFunc(pieces, func(piece string) bool { return strings.Contains(strings.ToLower(text), piece) })
	}
	search := Search{MaxEntries: math.MaxInt, Meets: func(texts *vec.Vector) (vec.Mask, error) {
		mask := vec.Mask(nil).Cleared(texts.Len())
		for i := range texts.Len() {
			if has(string(texts.Bytes(i))) {
				mask.Set(i)
			}
		}
		return mask, nil
	}}
	for _, piece := range pieces {
		search.Pieces = append(search.Pieces, []string{piece})
	}
	return search, has
}

func TestSearchFindsEveryRow(t *testing.T) {
	for _, typ := range []vec.Type{vec.Varchar, vec.Symbol} {
		v, s := haystack(typ), new(Scratch)
		data, _ := encoded(t, v)
		for i, pieces := range [][]string{{"needle"}, {"needle"}, {"le!!!", page(19_999)[20:]}, {"absent"}, {"absent"}} {
			search, has := containing(pieces...)
			search.Negate = i%3 == 1
			r := open(t, remote(data))
			m, _, err := r.CompileSearch(search, s)
			require.NoError(t, err)
			require.NotNil(t, m, "%s in %s", pieces, typ)
			got, want := vec.Mask(nil).Cleared(v.Len()), vec.Mask(nil).Cleared(v.Len())
			for row := range v.Len() {
				if !v.IsNull(row) && has(v.Value(row).Text) != search.Negate {
					want.Set(row)
				}
			}
			for block := range r.blocks {
				require.NoError(t, m.Match(got[block*blockWords:], block, s))
			}
			require.Equal(t, want, got, "%s in %s", pieces, typ)

			var picks Picks
			picks.Set([]uint32{1, 3, 2503, 19_999})
			require.NoError(t, m.MatchPicks(got, &picks, s))
			assert.Equal(t, []bool{want.Get(1), false, want.Get(2503), want.Get(19_999)}, []bool{got.Get(0), got.Get(1), got.Get(2), got.Get(3)})
		}
	}
}

func TestSearchDeclinesWhatItCannotNarrow(t *testing.T) {
	served := func(v *vec.Vector, piece string, most int) bool {
		search, _ := containing(piece)
		search.MaxEntries = most
		m, _, err := stored(t, v).CompileSearch(search, new(Scratch))
		require.NoError(t, err)
		return m != nil
	}
	v := haystack(vec.Varchar)
	assert.True(t, served(v, "needle", v.Len()))
	assert.False(t, served(v, "needle", 10), "too many to try")
	assert.False(t, served(v, "example", v.Len()), "common")
	assert.False(t, served(textVector(vec.Varchar, 1500, page), "needle", v.Len()), "no index")
}

func TestDamagedTrigrams(t *testing.T) {
	data, _ := encoded(t, haystack(vec.Symbol))
	s := open(t, local(data)).indexes.trigrams.section
	clear(data[s.offset:][:s.length])
	search, _ := containing("needle")
	r := open(t, local(data))
	_, _, err := r.CompileSearch(search, new(Scratch))
	requireCorrupt(t, err)
	requireCorrupt(t, r.Verify())
}

// Slots are stored.
func TestTrigramSlots(t *testing.T) {
	assert.EqualValues(t, 887, trigramSlot(trigramAt([]byte("abc"))))
	assert.Equal(t, trigramSlot(trigramAt([]byte("abc"))), trigramSlot(le.Uint64([]byte("ABCDEFGH"))))
}

func TestLengths(t *testing.T) {
	for _, entries := range []int{10, 3000} {
		v := textVector(vec.Symbol, entries, func(i int) string {
			return oneIf(i < 3 && entries > 10, strings.Repeat("x", maxStoredLength-1+i), page(i)[:i%31]) + oneIf(i < 9, "", page(i))
		})
		r, got := stored(t, v), new(vec.Vector)
		require.Equal(t, entries > 10, r.Cached() != nil)
		require.NoError(t, r.Read(got, 0, nil, new(Scratch)))
		lengths := make([]int64, entries)
		require.NoError(t, r.Dictionary().(*dictionary).Lengths(lengths, got.Codes))
		for i, length := range lengths {
			require.EqualValues(t, len(v.Bytes(i)), length)
		}
	}
}

func TestTrigramsAreWithinTheWeightOfText(t *testing.T) {
	for _, repeat := range []int{1, 3, 5, 20} {
		var b Buffers
		v := textVector(vec.Varchar, 20_000, func(i int) string { return strings.Repeat(page(i)[:20]+url(i)[:4], repeat) + url(i) })
		_, err := Write(io.Discard, v, &b)
		require.NoError(t, err)
		require.NotEmpty(t, b.packer.trigrams.words)
		require.LessOrEqual(t, len(v.Heap)+8*len(b.packer.trigrams.words), TextWeight(len(v.Heap), false))
	}
}
