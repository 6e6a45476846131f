package memory

import (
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
