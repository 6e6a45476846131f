package agg

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/murmur3"
)

// Stored sketches depend on it.
func TestNumbersHashAsTheirBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 1000 {
		x := rng.Uint64() >> (i % 65)
		require.Equal(t, murmur3.Sum64(binary.LittleEndian.AppendUint64(nil, x)), hashNumber(int64(x)))
	}
}

func TestSkippedHashesWouldRaiseNoRegister(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for _, width := range []int{minRegisterBits, 9, maxRegisterBits} {
		hashes, want, got := make([]uint64, 20_000), make([]uint8, 1<<width), make([]uint8, 1<<width)
		for i := range hashes {
			hashes[i] = rng.Uint64N(8)<<61 | rng.Uint64()>>(3+rng.IntN(1+i/300))
			raise(want, width, codeOfHash(hashes[i]))
		}
		hyperLogLog{sketcher{registerBits: width}}.raiseEach(got, hashes)
		require.Equal(t, want, got)
	}
}
