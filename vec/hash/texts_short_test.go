package hash

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/vec"
)

func TestShortTextsThatDifferInOneByteAreKeptApart(t *testing.T) {
	account := memory.NewPool(1 << 30).NewAccount()
	defer account.Close()
	rng, v := rand.New(rand.NewPCG(1, 1)), vec.New(vec.Binary)
	for range 4 * vec.BatchRows {
		text := make([]byte, rng.IntN(shortBytes+3))
		if len(text) > 0 {
			text[rng.IntN(len(text))] = byte(rng.IntN(2))
		}
		v.AppendText(text)
	}
	v.SetNull(9)
	keeper, refs := new(Texts).NewKeeper(account), make([]uint64, v.Len())
	keeper.KeepAll(refs, 1, v)
	for row, ref := range refs {
		require.Equal(t, row == 9, ref == 0)
		require.True(t, row == 9 || bytes.Equal(v.Bytes(row), keeper.Bytes(ref)), "row %d", row)
	}
}
