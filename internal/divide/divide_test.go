package divide

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAgreesWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	divisors := []int64{1, 2, 3, 7, 60, 1e6, 86_400e9, 1 << 62, 1<<62 + 1, math.MaxInt64}
	for range 2000 {
		divisors = append(divisors, max(1, r.Int64()>>r.IntN(63)))
	}
	for _, d := range divisors {
		by, top := By(d), math.MaxInt64/d*d
		for _, x := range []int64{0, 1, -1, d, d - 1, -d, -d - 1, top, top - 1, -top, math.MaxInt64, math.MinInt64, int64(r.Uint64())} {
			quo, rem := new(big.Int).DivMod(big.NewInt(x), big.NewInt(d), new(big.Int))
			q, m := Floor(x, d)
			require.Equal(t, [...]int64{quo.Int64(), rem.Int64(), quo.Int64(), rem.Int64(), x / d},
				[...]int64{q, m, by.Floor(x), by.Mod(x), by.Trunc(x)}, "%d / %d", x, d)
		}
	}
}
