package vec_test

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb/vec"
)

// randomDigits returns a number of any length, often next to a power of two.
func randomDigits(rng *rand.Rand) vec.Int128 {
	n := new(big.Int).Lsh(big.NewInt(1), rng.UintN(126))
	if rng.IntN(2) == 0 {
		n.Mod(vec.Int128{Hi: rng.Int64(), Lo: rng.Uint64()}.Big(), n)
	}
	n.Add(n, big.NewInt(rng.Int64N(2)))
	x := vec.Int128{Hi: new(big.Int).Rsh(n, 64).Int64(), Lo: n.Uint64()}
	if rng.IntN(2) == 0 {
		return x.Neg()
	}
	return x
}

func TestDecimalsAgreeWithBigInts(t *testing.T) {
	rng, wide := rand.New(rand.NewPCG(1, 2)), vec.DecimalOf(vec.MaxDigits, 0)
	for range 20_000 {
		x, y := randomDigits(rng), randomDigits(rng)
		a, b := x.Big(), y.Big()
		require.Equal(t, a.String(), string(x.Append(nil, 0)))
		sum, fits := x.Add(y)
		require.True(t, fits)
		require.Zero(t, sum.Big().Cmp(new(big.Int).Add(a, b)))
		product, fits := x.Mul(y)
		want := new(big.Int).Mul(a, b)
		require.Equal(t, want.BitLen() < 128, fits)
		require.True(t, !fits || product.Big().Cmp(want) == 0)
		if y.Sign() != 0 {
			quo, rem := x.QuoRem(y)
			wantQuo, wantRem := new(big.Int).QuoRem(a, b, new(big.Int))
			require.True(t, quo.Big().Cmp(wantQuo) == 0 && rem.Big().Cmp(wantRem) == 0, "%s / %s", a, b)
		}

		v := vec.New(wide)
		v.AppendDecimal(x)
		v.AppendValue(vec.DecimalValue(wide, y))
		require.Equal(t, []vec.Int128{x, y, x}, []vec.Int128{v.Decimal(0), v.Decimal(1), v.Value(0).Decimal()})
		require.Equal(t, vec.MakeHeader([]byte(vec.DecimalValue(wide, x).Text), 0), v.Texts[0])
		require.Equal(t, a.Cmp(b), bytes.Compare(v.Bytes(0), v.Bytes(1)))
	}
}

// These numbers and bytes are in files, and can never change.
func TestStoredForms(t *testing.T) {
	require.Equal(t, []vec.Type{13, 14, 15, 16, 0x020f11, 0x0a2612, 0x020f1113}, []vec.Type{
		vec.Interval, vec.UUID, vec.Binary, vec.IPv4, vec.DecimalOf(15, 2), vec.DecimalOf(38, 10), vec.ArrayOf(vec.DecimalOf(15, 2)),
	})
	for _, unknown := range []vec.Type{17, 20, vec.Micros, 0x2611, 0x030211, 0x2712, 0x01020f11, 0x0713<<8 | 19, 0x0c13} {
		require.False(t, unknown.Known(), "%#x", uint32(unknown))
	}
	require.Equal(t, "\x7f\xff\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xd4", vec.DecimalValue(vec.DecimalOf(20, 2), vec.Int128Of(-300)).Text)
	require.Equal(t, "\xff\x00\x00\x00\x00\x7f\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x05", vec.DecimalValue(vec.DecimalOf(38, 2), vec.Int128{Hi: 0x7f000000, Lo: 5}).Text)
	require.Equal(t, "\x80\x00\x02\x5b\x7f\x3d\x40\x05\x80\x00\x00\x01", vec.IntervalValue(1, 5).Text)
	elements := vec.New(vec.Binary)
	elements.AppendText([]byte("a\x00"))
	elements.AppendNull()
	require.Equal(t, "\x01a\x00\xff\x00\x02", string(vec.PackElement(vec.PackElement(nil, elements, 0), elements, 1)))
}

func TestDecimalsKeepTheirOrderAcrossSizes(t *testing.T) {
	previous := ""
	for _, hi := range []int64{-1 << 40, -1<<31 - 1, -0x7f000001, -0x7f000000, -1, 0, 0x7effffff, 0x7f000000, 1 << 31, 1 << 40} {
		for _, lo := range []uint64{0, 1<<64 - 1} {
			x := vec.DecimalValue(vec.DecimalOf(vec.MaxDigits, 0), vec.Int128{Hi: hi, Lo: lo})
			require.Equal(t, vec.Int128{Hi: hi, Lo: lo}, x.Decimal())
			require.Less(t, previous, x.Text)
			previous = x.Text
		}
	}
}
