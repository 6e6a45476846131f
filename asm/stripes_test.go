package asm

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStripesKeepEveryLane(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for width := 8; width <= 64; width *= 2 {
		for bits := 1; bits < width; bits++ {
			lanes, whole := make([]uint64, 4096), make([]uint64, width*StripeWords)
			for i := range lanes {
				lanes[i] = rng.Uint64N(1 << bits)
				whole[i*width/64] |= lanes[i] << (i * width % 64)
			}
			packed, back := make([]uint64, bits*StripeWords), make([]uint64, len(whole))
			PackStripes(packed, whole, width, bits)
			UnpackStripes(back, packed, width, bits, 0)
			require.Equal(t, whole, back, "%d bits of %d", bits, width)
			for i, want := range lanes {
				if got := StripedLane(packed, width, bits, i); got != want {
					t.Fatalf("lane %d, in %d bits of %d: got %d, want %d", i, bits, width, got, want)
				}
			}
		}
	}
}

// The layout is stored.
func TestStripeLayout(t *testing.T) {
	whole, packed := make([]uint64, 8*StripeWords), make([]uint64, 3*StripeWords)
	whole[0], whole[StripeWords], whole[2*StripeWords] = 0b001, 0b010, 0b111
	PackStripes(packed, whole, 8, 3)
	assert.Equal(t, []uint64{0b11_010_001, 0b1}, []uint64{packed[0], packed[StripeWords]})
}
