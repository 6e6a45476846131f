package partition

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSpillGoesFileByFile(t *testing.T) {
	f := newFixture(t, 1)
	s := &spill{dir: f.dir, arena: f.pool.NewAccount().NewArena()}
	var places []address
	for i := range byte(5) {
		at, err := s.put(bytes.Repeat([]byte{i}, minSpillBytes/2))
		require.NoError(t, err)
		places = append(places, at)
	}
	for i, files := range []int{3, 3, 2, 2, 1} {
		s.removeBefore(places[i])
		require.Len(t, f.files(), files)
		got := make([]byte, 2)
		require.NoError(t, s.read(got, places[i], minSpillBytes/2-2))
		require.Equal(t, []byte{byte(i), byte(i)}, got)
	}
	s.removeBefore(math.MaxInt64)
	s.close()
	require.Empty(t, f.files())
}
