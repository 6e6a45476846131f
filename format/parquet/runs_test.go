package parquet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

func TestRunsReadWhatTheLibraryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := 1; width <= maxWidth; width++ {
		var want []uint32
		for len(want) < 5000 {
			x, repeats := random.Uint32()>>(32-width), random.IntN(2) == 0
			for range random.IntN(600) {
				if want = append(want, x); !repeats {
					x = random.Uint32() >> (32 - width)
				}
			}
		}
		stored, err := (&rle.Encoding{BitWidth: width}).EncodeInt32(nil, vec.View[int32](want))
		require.NoError(t, err)

		r := runs{data: append(make([]byte, 0, len(stored)+slack), stored...), width: width}
		for rest := want; len(rest) > 0; {
			got := make([]uint32, min(len(rest), 1+random.IntN(700)))
			if r.skipAll(rest[0], len(got)) {
				got = slices.Repeat(rest[:1], len(got))
			} else {
				require.NoError(t, r.read(got))
			}
			require.Equal(t, rest[:len(got)], got, "%d bits", width)
			rest = rest[len(got):]
		}
		require.ErrorIs(t, r.read(make([]uint32, 8)), errShortPage)
	}
}

func FuzzRuns(f *testing.F) {
	f.Add(uint8(3), []byte("\x03\x88\xc6\xfa\xfe\xff\xff\xff\x0f\x05"))
	f.Fuzz(func(t *testing.T, width uint8, stored []byte) {
		r := runs{data: append(make([]byte, 0, len(stored)+slack), stored...), width: int(width) % (maxWidth + 1)}
		got := make([]uint32, 100)
		for i := 0; i < 10 && r.read(got) == nil; i++ {
			require.Less(t, uint64(slices.Max(got)), uint64(1)<<((r.width+7)&^7))
		}
	})
}
