package hash_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/hash"
	"github.com/tsdb/tsdb/vec/vectest"
)

func TestIndexNumbersKeysAsTheyFirstCome(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		types := make([]vec.Type, rng.IntN(4))
		for i := range types {
			types[i] = vectest.Types[rng.IntN(len(vectest.Types))]
		}
		index, want := hash.NewIndex(types...), map[string]uint32{}
		for range 12 {
			n := rng.IntN(1 << rng.IntN(8))
			var cols []*vec.Vector
			for _, typ := range types {
				cols = append(cols, vectest.Random(rng, typ, n))
			}
			for row, number := range index.Number(cols, n) {
				key := spell(cols, row)
				if _, known := want[key]; !known {
					want[key] = uint32(len(want))
				}
				require.Equal(t, want[key], number)
				require.Equal(t, key, spell(index.Keys.Cols, int(number)))
			}
		}
		require.Len(t, want, index.Len())
	}
}

func spell(cols []*vec.Vector, row int) (key string) {
	for _, v := range cols {
		x := v.Value(row)
		key += fmt.Sprintf("%t %d %d %q,", x.Valid, x.Int, vec.FloatKey(x.Float), x.Text)
	}
	return key
}

func TestReferencesOutliveTheirVectors(t *testing.T) {
	var texts hash.Texts
	keeper, v := texts.NewKeeper(memory.NewPool(1<<30).NewAccount()), vec.New(vec.Varchar)
	refs := make([]uint64, 5000)
	text := func(i int) string { return fmt.Sprintf("%0*d", i%300, i) }
	for i := range refs {
		v.Fill(vec.TextValue(text(i)), 1)
		refs[i] = keeper.Keep(v, 0)
	}
	for i, ref := range refs {
		require.Equal(t, text(i), string(texts.Bytes(ref)))
	}
	require.NoError(t, keeper.Err())
}

func TestCopiesCountAgainstTheLimit(t *testing.T) {
	keeper, v := new(hash.Texts).NewKeeper(memory.NewPool(100).NewAccount()), vec.New(vec.Varchar)
	v.AppendText([]byte("any text"))
	keeper.Keep(v, 0)
	require.ErrorIs(t, keeper.Err(), memory.ErrLimit)
}

func TestTableKeepsKeysWithEqualTagsApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	table, want := hash.Table{KeyWords: 1, Stride: 16}, map[uint64]uint32{}
	keys, found := make([]uint64, vec.BatchRows), make([]uint32, vec.BatchRows)
	for range 100 { // so many words leave a tag few bits
		for i := range keys {
			keys[i] = hash.Mix(0, random.Uint64N(300_000))
		}
		table.Find(found, keys, 1)
		for i, key := range keys {
			if at, known := want[key]; known && at != found[i] || table.Records[found[i]] != key || table.Records[found[i]+1] != 0 {
				t.Fatalf("key %d has the record at %d", key, found[i])
			}
			want[key] = found[i]
		}
	}
	require.Equal(t, len(want), table.Len())
}
