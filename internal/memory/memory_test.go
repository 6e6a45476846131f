package memory

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAccountsShareOneLimit(t *testing.T) {
	pool := NewPool(100)
	a, b := pool.NewAccount(), pool.NewAccount()
	require.NoError(t, a.Reserve(60))
	gauge := b.NewGauge()
	require.ErrorIs(t, gauge.Set(41), ErrLimit)
	require.NoError(t, gauge.Set(40))
	require.NoError(t, gauge.Set(10))
	require.EqualValues(t, 70, pool.Used())
	a.Close()
	b.Close()
	require.Zero(t, pool.Used())
}

func TestSlabsAreReusedAndThenReturned(t *testing.T) {
	pool := NewPool(2 * slabBytes)
	defer pool.Close()
	take := func() *uint64 {
		account := pool.NewAccount()
		defer account.Close()
		arena := account.NewArena()
		words, err := arena.Words(smallArena)
		require.NoError(t, err)
		_, err = arena.Words(slabBytes)
		require.ErrorIs(t, err, ErrLimit)
		return &words[0]
	}
	first := take()
	require.Same(t, first, take())
	require.Zero(t, pool.Used())

	pool.discardUnused()
	require.Len(t, pool.free, 1, "it was used since the last trim")
	pool.discardUnused()
	require.Empty(t, pool.free)
}

func TestSmallArenaTakesNoSlab(t *testing.T) {
	account := NewPool(1 << 20).NewAccount()
	defer account.Close()
	for range 100 {
		_, err := account.NewArena().Words(1000)
		require.NoError(t, err)
	}
}

func TestBlocksAreReusedClearedAndThenReturned(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("blocks are on the Go heap")
	}
	pool := NewPool(8 * 8 * 4 * largeWords)
	defer pool.Close()
	take := func(n int) *uint64 {
		account := pool.NewAccount()
		defer account.Close()
		block, err := account.NewBlock(n)
		require.NoError(t, err)
		require.Len(t, block.Words, n)
		for piece := range block.Pieces() {
			block.Clear(piece)
		}
		require.Zero(t, slices.Max(block.Words[:cap(block.Words)]))
		block.Words[0], block.Words[n-1] = 1, 1
		return &block.Words[0]
	}
	first := take(2 * largeWords)
	require.Same(t, first, take(2*largeWords-1))
	require.Same(t, first, take(2*largeWords))
	take(largeWords)
	require.Len(t, pool.spare.blocks, 2, "the first is too large to lend for so little")
	take(3 * largeWords)
	require.EqualValues(t, 8*4*largeWords, pool.spare.bytes, "an eighth of the limit")

	pool.discardUnused()
	take(largeWords)
	pool.discardUnused()
	require.EqualValues(t, 8*largeWords, pool.spare.bytes, "it was used since the last trim")
	pool.discardUnused()
	require.Empty(t, pool.spare.blocks)
}
