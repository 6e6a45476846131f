package ascii

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// check takes text that was appended to [prefix].
func check(t *testing.T, want string, got []byte) {
	t.Helper()
	if string(got) != ">"+want {
		require.Equal(t, ">"+want, string(got))
	}
}

func prefix() []byte { return []byte{'>'} }

func TestIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	values := []int64{math.MinInt64, math.MaxInt64}
	for _, power := range powersOfTen[:19] {
		values = append(values, int64(power), int64(power)-1, -int64(power), 1-int64(power))
	}
	for range 20_000 {
		values = append(values, int64(r.Uint64())>>r.IntN(64))
	}
	for _, x := range values {
		check(t, strconv.FormatInt(x, 10), AppendInt(prefix(), x))
		if short := [12]byte{11: 1}; x >= 0 && x < 1e12 {
			width := PutShort(&short, uint64(x))
			check(t, strconv.FormatInt(x, 10)+string(make([]byte, 12-width)), append(prefix(), short[:]...))
		}
		places, width := r.IntN(20), Width(uint64(x))+r.IntN(6)
		check(t, fmt.Sprintf("%0*d", width, uint64(x)), AppendPadded(prefix(), uint64(x), width))
		check(t, new(big.Rat).SetFrac(big.NewInt(x), new(big.Int).SetUint64(powersOfTen[places])).FloatString(places), AppendScaled(prefix(), x, places))
	}
}

func TestFloats(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	values := []float64{0, 5e-324, math.MaxFloat64, math.Inf(1), math.NaN(), 1 << 63}
	for range 30_000 {
		exponent := r.IntN(100) - 35
		values = append(values, math.Ldexp(1+r.Float64(), exponent), math.Ldexp(float64(r.Uint64()>>r.IntN(64)), exponent-60),
			float64(r.Uint64()>>r.IntN(64))/math.Pow10(r.IntN(23)))
	}
	for _, x := range values {
		for _, x := range []float64{x, -x, math.Nextafter(x, 0), math.Nextafter(x, math.Inf(1))} {
			places := r.IntN(21)
			check(t, strconv.FormatFloat(x, 'f', -1, 64), AppendShortest(prefix(), x))
			check(t, strconv.FormatFloat(x, 'f', -1, 64), AppendShortest(append(make([]byte, 0, 32), prefix()...), x))
			check(t, strconv.FormatFloat(x, 'f', places, 64), AppendFixed(prefix(), x, places))
		}
	}
}

func TestBytes(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	for n := range 300 {
		src := make([]byte, n)
		_, _ = source.Read(src)
		check(t, hex.EncodeToString(src), AppendHex(prefix(), src))
		check(t, base64.StdEncoding.EncodeToString(src), AppendBase64(prefix(), src))
	}
}
