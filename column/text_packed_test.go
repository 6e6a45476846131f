package column

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

func textVector(t vec.Type, n int, row func(int) string) *vec.Vector {
	v := vec.New(t)
	for i := range n {
		v.AppendText([]byte(row(i)))
	}
	return v
}

func TestStoredGroup(t *testing.T) {
	var p textPacker
	var out output
	p.encoder.Learn(slices.Repeat([][]byte{[]byte("http")}, 100))
	texts := []string{"http:a", "http:bcd", ""}
	p.write(&out, tagRowGroups, textVector(vec.Varchar, len(texts), func(i int) string { return texts[i] }), true)
	section := func(i int) []byte { return out.buf[out.sections[i].offset:][:out.sections[i].length] }
	assert.Equal(t, hex.Dump(undump(t, `
		06                # 6 bytes of list
		00 02 05 02 00 00 # shared bytes and pairs, of each text
		92ab03 610010     # codes b92 "http", 03a ":"; 061 "a", 100 for nothing
		623006 640010     # "b", "c"; "d", nothing
	`)), hex.Dump(section(0)))
	assert.Equal(t, []uint64{0, 0, 19, 14}, vec.View[uint64](section(1)))
	assert.Equal(t, "http\x00\x00\x00\x00", string(section(2)[8*0xb92:][:8]))
	assert.EqualValues(t, 4, section(2)[8*asm.SymbolCount+0xb92])
}

func TestTextIsPackedOnlyWhereItPays(t *testing.T) {
	rng := seeded(1)
	packed := func(n int, row func(int) string) bool {
		return stored(t, textVector(vec.Varchar, n, row)).Cached() != nil
	}
	assert.True(t, packed(3000, page))
	assert.False(t, packed(300, page), "too little")
	assert.False(t, packed(3000, func(int) string { return noise(rng, 100, 256) }), "random")
	assert.False(t, packed(50_000, func(int) string { return noise(rng, vec.InlineBytes, 10) }), "all in headers")
	assert.False(t, packed(20, func(i int) string { return url(i) + strings.Repeat("x", 1<<20) }), "too long")

	v := textVector(vec.Symbol, 20_000, page)
	data, _ := encoded(t, v)
	assert.Less(t, len(data), len(v.Heap)/4)
}

// trace is long, and repeats passages that few rows share.
func trace(i int) string {
	return strings.Repeat("at "+noise(seeded(i/8), 50, 26), 3+i%4) + strconv.Itoa(i)
}

func TestPassagesGoInBlocks(t *testing.T) {
	inBlocks := func(typ vec.Type, row func(int) string) bool {
		return stored(t, textVector(typ, 3000, row)).text.(*packedTexts).inBlocks
	}
	assert.True(t, inBlocks(vec.Varchar, trace))
	assert.False(t, inBlocks(vec.Symbol, trace), "a dictionary is read in any order")
	assert.False(t, inBlocks(vec.Varchar, func(i int) string { return trace(i)[:100+i%20] + strconv.Itoa(i) }), "short")

	v, got := textVector(vec.Varchar, 3000, trace), new(vec.Vector)
	data, _ := encoded(t, v)
	assert.Less(t, len(data), len(v.Heap)/3)
	picks := []uint32{2999, 0, 1, 33, 1, 2998, 32}
	require.NoError(t, open(t, local(data)).text.gather(got, picks))
	for i, pick := range picks {
		assert.Equal(t, v.Value(int(pick)), got.Value(i))
	}
	sectionOf(t, data, tagPacked)[40] ^= 1
	requireCorrupt(t, readText(open(t, local(data)), got, nil))
}

func TestPackedDictionary(t *testing.T) {
	rng := seeded(1)
	v := textVector(vec.Symbol, 5000, func(i int) string {
		return rarely(rng, noise(rng, rng.IntN(3*longText), 3), page(i)[:rng.IntN(30)]+noise(rng, i%40, 2))
	})
	want := make([]string, v.Len())
	for i := range want {
		want[i] = v.Value(i).Text
	}
	slices.Sort(want)
	want = slices.Compact(want)
	data, _ := encoded(t, v)
	for _, limit := range []int64{1 << 10, 1 << 30} {
		r, pool := open(t, local(data)), memory.NewPool(limit)
		hold(t, r, pool)
		var wg sync.WaitGroup
		for seed := range 4 {
			wg.Go(func() { checkDictionary(t, r.Dictionary(), want, seed) })
		}
		wg.Wait()
		assert.Equal(t, limit > 1<<20, pool.Used() > 0)
	}
}

func checkDictionary(t *testing.T, d vec.Dictionary, want []string, seed int) {
	rng, got, first := seeded(seed), new(vec.Vector), d.At(77)
	for range 50 {
		lo := rng.IntN(len(want))
		hi := min(lo+rng.IntN(100), len(want))
		assert.NoError(t, d.Slice(got, lo, hi))
		assert.Equal(t, hi-lo, got.Len())
		for i := range got.Len() {
			assert.Equal(t, want[lo+i], got.Value(i).Text)
		}
		codes := []uint32{uint32(lo), uint32(lo), rng.Uint32N(uint32(len(want))), uint32(lo), uint32(len(want) - 1)}
		d.Gather(got, codes)
		for i, code := range codes {
			assert.Equal(t, want[code], got.Value(i).Text)
			assert.Equal(t, want[code], string(d.At(code)))
		}
	}
	assert.Equal(t, want[77], string(first))
}

func TestRepeatsOfLongTextAreDecodedOnce(t *testing.T) {
	v := textVector(vec.Symbol, 2, func(i int) string { return strings.Repeat(page(i), 10_000) })
	r, got := stored(t, v), new(vec.Vector)
	require.NotNil(t, r.Cached())
	r.Dictionary().Gather(got, slices.Repeat([]uint32{0, 1}, 100))
	assert.Len(t, got.Heap, len(v.Heap))
}

func TestTextOutlivesEviction(t *testing.T) {
	v := textVector(vec.Varchar, 3000, page)
	r, pool, got := stored(t, v), memory.NewPool(64<<20), new(vec.Vector)
	first := hold(t, r, pool)
	require.NoError(t, r.Read(got, 0, nil, new(Scratch)))
	assert.Zero(t, pool.Used(), "one scan keeps nothing")
	first.Release()
	for range 2 {
		holder := hold(t, r, pool)
		require.NoError(t, r.Read(got, 0, nil, new(Scratch)))
		assert.Equal(t, v.Value(2999), got.Value(2999))
		assert.Positive(t, pool.Used())
		holder.Release()
		account := pool.NewAccount()
		require.NoError(t, account.Reserve(64<<20))
		assert.Nil(t, r.text.(*packedTexts).unpacked.Load())
		account.Close()
	}
}

func TestSingleEntriesLeaveTheirGroupsPacked(t *testing.T) {
	r, got := stored(t, textVector(vec.Symbol, 6400, page)), new(vec.Vector)
	d, want := r.Dictionary(), new(vec.Vector)
	require.NoError(t, d.Slice(want, 0, d.Len()))
	hold(t, r, memory.NewPool(64<<20))
	missingAfter := func(step int) int64 {
		codes := make([]uint32, d.Len()/step)
		for i := range codes {
			codes[i] = uint32(i * 37 % d.Len())
		}
		d.Gather(got, codes)
		for i, code := range codes {
			require.Equal(t, want.Bytes(int(code)), got.Bytes(i))
			require.Equal(t, want.Bytes(int(code)), d.At(code))
		}
		return r.text.(*packedTexts).unpacked.Load().missing.Load()
	}
	assert.EqualValues(t, groupCount(d.Len()), missingAfter(32))
	assert.EqualValues(t, groupCount(d.Len()), missingAfter(32))
	assert.Zero(t, missingAfter(2))
}

func TestDamagedPackedText(t *testing.T) {
	v, rng := textVector(vec.Symbol, 1500, page), seeded(1)
	data, _ := encoded(t, v)
	for _, part := range []tag{tagSymbols, tagPacked, tagCodeGroups} {
		for try := range 20 {
			damaged := slices.Clone(data)
			section := sectionOf(t, damaged, part)
			section[rng.IntN(len(section))] ^= 1 << rng.IntN(8)
			r := open(t, local(damaged))
			if try%2 == 0 {
				hold(t, r, memory.NewPool(1<<30))
			}
			requireCorrupt(t, readText(r, new(vec.Vector), nil))
			requireCorrupt(t, r.Dictionary().Slice(new(vec.Vector), 0, v.Len()))
			requireCorrupt(t, guard.Run(func() error {
				for code := range uint32(v.Len()) {
					r.Dictionary().At(code)
				}
				return nil
			}))
			requireCorrupt(t, r.Verify())
		}
	}
}
