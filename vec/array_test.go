package vec_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
	"github.com/tsdb/tsdb/vec/vectest"
)

func TestArraysKeepElementsAndOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	nullsLast := func(a, b vec.Value) int {
		switch {
		case a.Valid && b.Valid:
			return a.Compare(b)
		case a.Valid:
			return -1
		case b.Valid:
			return 1
		}
		return 0
	}
	for i := range 6000 {
		element, n := vectest.Types[i%len(vectest.Types)], rng.IntN(6)
		elements, cut := vectest.Random(rng, element, n), rng.IntN(n+1)
		arrays, back := vec.New(vec.ArrayOf(element)), new(vec.Vector)
		arrays.AppendArray(elements, 0, cut)
		arrays.AppendNull()
		arrays.AppendArray(elements, cut, n)
		require.Equal(t, []uint32{uint32(cut), uint32(cut), uint32(n)}, arrays.Unpack(back, nil))
		values := vectest.Values(elements)
		require.True(t, vectest.Same(values, vectest.Values(back)))
		require.Equal(t, slices.CompareFunc(values[:cut], values[cut:], nullsLast), bytes.Compare(arrays.Bytes(0), arrays.Bytes(2)))
	}
}

func TestUnpackFollowsRowsAcrossTheHeap(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for i := range 2000 {
		element := vectest.Types[i%len(vectest.Types)]
		elements := vectest.Random(rng, element, 12)
		if i%2 == 0 {
			elements.Valid = nil
		}
		arrays, shuffled, back := vec.New(vec.ArrayOf(element)), new(vec.Vector), new(vec.Vector)
		var held [][]vec.Value
		for range 8 {
			lo := rng.IntN(9)
			hi := lo + rng.IntN(4)
			arrays.AppendArray(elements, lo, hi)
			held = append(held, vectest.Values(elements)[lo:hi])
		}
		rows := []uint32{0, 1, 2, rng.Uint32N(8), 4, 5, rng.Uint32N(8), 7}
		var want []vec.Value
		var ends []uint32
		for _, row := range rows {
			want = append(want, held[row]...)
			ends = append(ends, uint32(len(want)))
		}
		shuffled.Gather(arrays, rows)
		require.Equal(t, ends, shuffled.Unpack(back, nil))
		require.True(t, vectest.Same(want, vectest.Values(back)))
	}
}
