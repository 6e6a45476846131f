package fn

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPowersOfTenEqualTheirLiterals(t *testing.T) {
	for n := -22; n <= 22; n++ {
		want, err := strconv.ParseFloat("1e"+strconv.Itoa(n), 64)
		require.NoError(t, err)
		got := make([]float64, 1)
		powers(got, []float64{10}, []float64{float64(n)})
		require.Equal(t, []float64{want}, got, n)
	}
}
