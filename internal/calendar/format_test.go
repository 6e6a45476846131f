package calendar

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLayoutsAgreeWithElements(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, pattern := range []string{"%Y-%m-%d %H:%M:%S", "%d/%m/%Y  %H:%M ", "%Y%m%d", "%H1%M", "-%Y", "on %m-%d"} {
		format, err := PercentFormat(pattern)
		require.NoError(t, err)
		quick, plain := format.For(1e3), format.For(1e3)
		require.NotNil(t, quick.layout)
		plain.layout = nil
		for range 5000 {
			at := r.Int64N(4e17) - 1e17
			text := plain.Append(nil, at)
			require.Equal(t, string(text), string(quick.Append(nil, at)))
			if r.IntN(2) == 0 {
				text[r.IntN(len(text))] = "0369/: -"[r.IntN(8)]
			}
			want, matches := plain.Parse(text, 1900)
			got, ok := quick.Parse(text, 1900)
			require.True(t, ok == matches && (!ok || got == want), "%s by %s", text, pattern)
		}
	}
}
